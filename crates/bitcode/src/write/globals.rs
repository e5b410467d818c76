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
    records: Vec<GlobalRecord>,
}

/// The code and the fields of a record.
type GlobalRecord = (u32, Vec<u64>);

/// The fields that globals of several kinds have. Each kind has them in its own order, which is
/// that of `writeModuleInfo` in LLVM's `BitcodeWriter.cpp`.
#[derive(Default)]
struct CommonFields {
    /// Its offset and length in the string table.
    name: [u64; 2],
    ty: u64,
    linkage: u64,
    visibility: u64,
    unnamed: u64,
    alignment: u64,
    space: u64,
    dso_local: u64,
    section: u64,
    comdat: u64,
    attributes: u64,
}

impl CommonFields {
    fn function(&self, convention: CallingConvention, is_prototype: bool) -> GlobalRecord {
        let fields = vec![
            self.name[0],
            self.name[1],
            self.ty,
            convention.0.into(),
            is_prototype.into(),
            self.linkage,
            self.attributes,
            self.alignment,
            self.section,
            self.visibility,
            0, // garbage collector
            self.unnamed,
            0, // prologue data
            0, // DLL storage class
            self.comdat,
            0, // prefix data
            0, // personality
            self.dso_local,
            self.space,
        ];
        (code::FUNCTION, fields)
    }

    fn variable(
        &self,
        initializer: Option<u64>,
        is_constant: bool,
        is_externally_initialized: bool,
    ) -> GlobalRecord {
        let mut bits = self.space << variable::ADDRESS_SPACE_SHIFT | variable::EXPLICIT_TYPE;
        if is_constant {
            bits |= variable::CONSTANT;
        }
        let fields = vec![
            self.name[0],
            self.name[1],
            self.ty,
            bits,
            initializer.map_or(0, |value| value + 1),
            self.linkage,
            self.alignment,
            self.section,
            self.visibility,
            0, // thread-local mode
            self.unnamed,
            is_externally_initialized.into(),
            0, // DLL storage class
            self.comdat,
            self.attributes,
            self.dso_local,
        ];
        (code::VARIABLE, fields)
    }

    fn alias(&self, target: u64) -> GlobalRecord {
        let fields = vec![
            self.name[0],
            self.name[1],
            self.ty,
            self.space,
            target,
            self.linkage,
            self.visibility,
            0, // DLL storage class
            0, // thread-local mode
            self.unnamed,
            self.dso_local,
        ];
        (code::ALIAS, fields)
    }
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
            let fields = CommonFields {
                name: globals.name(&builtin.name),
                ty: builtin.ty,
                linkage: Linkage::External.encode(),
                ..CommonFields::default()
            };
            let declaration = fields.function(CallingConvention::SPIR_FUNC, true);
            globals.records.push(declaration);
        }
        globals
    }

    fn record(
        &mut self,
        selection: &'s Selection<'s>,
        item: &Item<'s>,
        tables: &mut Tables<'s>,
    ) -> GlobalRecord {
        let origin = Origin::of_source(selection, item.source);
        let module = origin.scope.module;
        let global = module.globals[item.global];
        let is_declaration = matches!(item.contents, Contents::Declaration);
        let (ty, contents) = type_and_contents(selection, item, tables);

        let linkage = if is_declaration && item.linkage != Linkage::ExternWeak {
            Linkage::External
        } else {
            item.linkage
        };
        // Sections are counted from one, and zero means none.
        let section = match global.section {
            Some(index) => self.sections.intern(&module.sections[index as usize]) + 1,
            None => 0,
        };
        let fields = CommonFields {
            name: self.name(item.name),
            ty,
            linkage: linkage.encode(),
            visibility: item.visibility.encode(),
            unnamed: global.unnamed_address.encode(),
            alignment: global.alignment.encode(),
            space: global.address_space.0.into(),
            dso_local: global.dso_local.into(),
            section,
            comdat: if is_declaration { 0 } else { self.comdat(item) },
            attributes: tables.attribute_list(origin, global.attributes),
        };
        match global.kind {
            GlobalKind::Function { convention, .. } => fields.function(convention, is_declaration),
            GlobalKind::Variable {
                constant,
                externally_initialized,
                ..
            } => fields.variable(contents, constant, externally_initialized),
            // An alias cannot be declared, so it becomes the declaration of what it stands for.
            GlobalKind::Alias { .. } => match (contents, module.types[global.value_type]) {
                (Some(target), _) => fields.alias(target),
                (None, Type::Function { .. }) => {
                    fields.function(CallingConvention::C, is_declaration)
                }
                (None, _) => fields.variable(None, false, false),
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
        for name in self.sections.keys() {
            stream.text(code::SECTION_NAME, name);
        }
        for comdat in &self.comdats {
            stream.record(code::COMDAT, comdat);
        }
        for (code, fields) in &self.records {
            stream.record(*code, fields);
        }
    }
}

/// The numbers of an item's value type, and of its initializer or target.
fn type_and_contents<'s>(
    selection: &Selection<'s>,
    item: &Item<'s>,
    tables: &mut Tables<'s>,
) -> (u64, Option<u64>) {
    if let Contents::Appended(elements) = &item.contents {
        let (ty, array) = appended_array(selection, item, elements, tables);
        return (ty, Some(array));
    }
    let origin = Origin::of_source(selection, item.source);
    let global = origin.scope.module.globals[item.global];
    let mut contents = None;
    if let Contents::Initializer = item.contents
        && let Some(value) = global.initializer_or_target()
    {
        contents = Some(tables.constant(origin, value));
    }
    let ty = tables.types.number(item.source, global.value_type);
    (ty, contents)
}

/// The numbers of the type and of the initializer of a variable with appending linkage.
fn appended_array<'s>(
    selection: &Selection<'s>,
    item: &Item<'s>,
    elements: &[(SourceId, ValueId)],
    tables: &mut Tables<'s>,
) -> (u64, u64) {
    let mut members = Vec::with_capacity(elements.len());
    for &(source, element) in elements {
        members.push(tables.constant(Origin::of_source(selection, source), element));
    }
    let element_type = if let Some(&(source, first)) = elements.first() {
        let scope = Origin::of_source(selection, source).scope;
        tables.types.number(source, scope.type_of(first))
    } else {
        let module = selection.sources[item.source].module;
        let array = module.globals[item.global].value_type;
        let element = module.types.member(array, 0).unwrap_or(array);
        tables.types.number(item.source, element)
    };
    let array = tables.types.array(element_type, members.len() as u64);
    (array, tables.constants.aggregate(array, members))
}
