//! The records of functions, variables and aliases.

use syclink_ir::{CallingConvention, GlobalKind, Linkage, Type, ValueId};

use super::bits::StreamWriter;
use super::draft::Draft;
use super::interner::Interner;
use super::tables::{Origin, Tables};
use super::{Contents, Item, Selection, SourceId};
use crate::codes::{metadata, module as code, variable};
use crate::encoding::Coded;

#[derive(Default)]
pub struct Globals<'s> {
    /// The names of globals and comdats.
    pub strings: Vec<u8>,
    /// The attachments of variables and declarations.
    pub attachments: Draft,
    sections: Interner<&'s str>,
    comdat_names: Interner<&'s str>,
    comdats: Vec<[u64; 3]>,
    records: Vec<(u32, Vec<u64>)>,
}

impl<'s> Globals<'s> {
    pub fn draft(selection: &'s Selection<'s>, tables: &mut Tables<'s>) -> Self {
        let mut globals = Self::default();
        for (id, item) in selection.items.entries() {
            let origin = Origin::of_source(selection, item.source);
            let record = globals.record(selection, item, tables);
            globals.records.push(record);

            let lost_definition = matches!(item.contents, Contents::Declaration)
                && origin.scope.module.globals[item.global].is_definition();
            if !lost_definition {
                let start = (metadata::GLOBAL_ATTACHMENT, Some(id.0.into()));
                let attachments = origin.scope.metadata.attached_to(item.global);
                tables.attachments(origin, start, attachments, &mut globals.attachments);
            }
        }
        for builtin in tables.builtins.keys() {
            let ([start, len], convention) = (
                globals.name(&builtin.name),
                CallingConvention::SPIR_FUNC.0.into(),
            );
            let head = [
                start,
                len,
                builtin.ty,
                convention,
                true.into(),
                Linkage::External.encode(),
            ];
            globals
                .records
                .push((code::FUNCTION, [&head[..], &[0; 13]].concat()));
        }
        globals
    }

    fn record(
        &mut self,
        selection: &'s Selection<'s>,
        item: &Item<'s>,
        tables: &mut Tables<'s>,
    ) -> (u32, Vec<u64>) {
        let origin = Origin::of_source(selection, item.source);
        let module = origin.scope.module;
        let global = module.globals[item.global];
        let declared = matches!(item.contents, Contents::Declaration);
        let (ty, contents) = type_and_contents(selection, item, tables);

        let [start, len] = self.name(item.name);
        let linkage = if declared && item.linkage != Linkage::ExternWeak {
            Linkage::External
        } else {
            item.linkage
        };
        let (linkage, visibility) = (linkage.encode(), item.visibility.encode());
        let (unnamed, alignment) = (global.unnamed_address.encode(), global.alignment.encode());
        let (space, dso_local) = (u64::from(global.address_space.0), global.dso_local.into());
        let section = global.section.map_or(0, |index| {
            self.sections.intern(&module.sections[index as usize]) + 1
        });
        let comdat = if declared { 0 } else { self.comdat(item) };
        let attributes = tables
            .attributes
            .number(origin, global.attributes, &mut tables.types);

        let function = |convention: CallingConvention| {
            let (convention, declared) = (convention.0.into(), declared.into());
            let head = [
                start, len, ty, convention, declared, linkage, attributes, alignment, section,
                visibility,
            ];
            (
                code::FUNCTION,
                [
                    &head[..],
                    &[0, unnamed, 0, 0, comdat, 0, 0, dso_local, space],
                ]
                .concat(),
            )
        };
        let variable = |constant: bool, external: bool| {
            let bits = space << variable::ADDRESS_SPACE_SHIFT
                | variable::EXPLICIT_TYPE
                | if constant { variable::CONSTANT } else { 0 };
            let head = [
                start,
                len,
                ty,
                bits,
                contents.map_or(0, |value| value + 1),
                linkage,
                alignment,
                section,
            ];
            let rest = [
                visibility,
                0,
                unnamed,
                external.into(),
                0,
                comdat,
                attributes,
                dso_local,
            ];
            (code::VARIABLE, [head, rest].concat())
        };
        match (global.kind, contents) {
            (GlobalKind::Function { convention, .. }, _) => function(convention),
            (
                GlobalKind::Variable {
                    constant,
                    externally_initialized,
                    ..
                },
                _,
            ) => variable(constant, externally_initialized),
            (GlobalKind::Alias { .. }, Some(target)) => (
                code::ALIAS,
                vec![
                    start, len, ty, space, target, linkage, visibility, 0, 0, unnamed, dso_local,
                ],
            ),
            // There is no declaration of an alias.
            (GlobalKind::Alias { .. }, None) => match module.types[global.value_type] {
                Type::Function { .. } => function(CallingConvention(0)),
                _ => variable(false, false),
            },
        }
    }

    fn name(&mut self, name: &str) -> [u64; 2] {
        let start = self.strings.len();
        self.strings.extend_from_slice(name.as_bytes());
        [start as u64, name.len() as u64]
    }

    /// The number of the item's comdat. They count from one, and zero means none.
    fn comdat(&mut self, item: &Item<'s>) -> u64 {
        let Some(comdat) = item.comdat else { return 0 };
        let index = self.comdat_names.intern(comdat.name);
        if index == self.comdats.len() as u64 {
            let [start, len] = self.name(comdat.name);
            self.comdats.push([start, len, comdat.selection.encode()]);
        }
        index + 1
    }

    pub fn write(&self, stream: &mut StreamWriter) {
        self.sections
            .keys()
            .into_iter()
            .for_each(|name| stream.text(code::SECTION_NAME, name));
        self.comdats
            .iter()
            .for_each(|comdat| stream.record(code::COMDAT, comdat));
        self.records
            .iter()
            .for_each(|(code, fields)| stream.record(*code, fields));
    }
}

/// The numbers of an item's value type, and of its initializer or target.
fn type_and_contents<'s>(
    selection: &Selection<'s>,
    item: &Item<'s>,
    tables: &mut Tables<'s>,
) -> (u64, Option<u64>) {
    let module = selection.sources[item.source].module;
    let global = module.globals[item.global];
    let Tables {
        types, constants, ..
    } = tables;
    let mut value = |&(source, id): &(SourceId, ValueId)| {
        constants.required(Origin::of_source(selection, source), id, types)
    };
    let contents = match (&item.contents, global.kind) {
        (
            Contents::Initializer,
            GlobalKind::Variable {
                initializer: Some(id),
                ..
            },
        )
        | (Contents::Initializer, GlobalKind::Alias { target: id }) => {
            Some(value(&(item.source, id)))
        }
        (Contents::Appended(elements), _) => {
            let members: Vec<_> = elements.iter().map(value).collect();
            let (source, element) = match elements.first() {
                Some(&(source, first)) => (
                    source,
                    Origin::of_source(selection, source).scope.type_of(first),
                ),
                None => (
                    item.source,
                    module
                        .types
                        .member(global.value_type, 0)
                        .unwrap_or(global.value_type),
                ),
            };
            let element = types.number(source, element);
            let array = types.array(element, members.len() as u64);
            return (array, Some(constants.aggregate(array, members)));
        }
        _ => None,
    };
    (types.number(item.source, global.value_type), contents)
}
