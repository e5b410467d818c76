//! The types of all sources, merged.
//!
//! Two identified structs become one if they have the same fields and their names are of one
//! *family*. A family is a name without the `.N` that LLVM appends to tell namesakes apart.
//! Families are joined where a call would otherwise differ in type from its callee. Structs that
//! remain apart may share a name: LLVM gives them suffixes as it reads.

use rustc_hash::FxHashMap;
use syclink_ir::{AddressSpace, FloatKind, List, Type, TypeId, Types};

use super::bits::StreamWriter;
use super::interner::Interner;
use super::{Contents, Selection, SourceId};
use crate::codes::{block, ty as code};

#[derive(PartialEq, Eq, Hash)]
struct TypeRecord<'s> {
    family: &'s [u8],
    code: u32,
    fields: Vec<u64>,
}

pub struct TypeTable<'s> {
    selection: &'s Selection<'s>,
    families: Families<'s>,
    numbers: FxHashMap<(SourceId, TypeId), u64>,
    records: Interner<TypeRecord<'s>>,
    /// By number: the name that the type had where it was first seen.
    names: Vec<&'s [u8]>,
}

impl<'s> TypeTable<'s> {
    pub fn new(selection: &'s Selection<'s>) -> Self {
        let families = Families::of(selection);
        Self {
            selection,
            families,
            numbers: FxHashMap::default(),
            records: Interner::default(),
            names: Vec::new(),
        }
    }

    pub fn number(&mut self, source: SourceId, ty: TypeId) -> u64 {
        if let Some(&number) = self.numbers.get(&(source, ty)) {
            return number;
        }
        let number = self.convert(source, ty);
        self.numbers.insert((source, ty), number);
        number
    }

    pub fn pointer(&mut self, space: AddressSpace) -> u64 {
        self.intern(code::POINTER, vec![space.0.into()], b"")
    }

    pub fn integer(&mut self, bits: u32) -> u64 {
        self.intern(code::INTEGER, vec![bits.into()], b"")
    }

    pub fn function(&mut self, result: u64, parameters: impl IntoIterator<Item = u64>) -> u64 {
        self.intern(
            code::FUNCTION,
            [0, result].into_iter().chain(parameters).collect(),
            b"",
        )
    }

    pub fn array(&mut self, element: u64, len: u64) -> u64 {
        self.intern(code::ARRAY, vec![len, element], b"")
    }

    fn convert(&mut self, source: SourceId, ty: TypeId) -> u64 {
        let types = &self.selection.sources[source].module.types;
        let mut list = |first: u64, single: Option<TypeId>, members: List<TypeId>| -> Vec<u64> {
            let members = single
                .iter()
                .chain(&types.lists[members])
                .map(|&member| self.number(source, member));
            std::iter::once(first).chain(members).collect()
        };
        let (code, fields, name) = match types[ty] {
            Type::Void => (code::VOID, vec![], None),
            Type::Label => (code::LABEL, vec![], None),
            Type::Metadata => (code::METADATA, vec![], None),
            Type::Token => (code::TOKEN, vec![], None),
            Type::Integer { bits } => return self.integer(bits),
            Type::Float(kind) => (float_code(kind), vec![], None),
            Type::Pointer(space) => return self.pointer(space),
            Type::Vector { element, len } => (
                code::VECTOR,
                list(len.into(), Some(element), List::EMPTY),
                None,
            ),
            Type::Array { element, len } => {
                (code::ARRAY, list(len, Some(element), List::EMPTY), None)
            }
            Type::Struct {
                name,
                fields,
                packed,
            } => {
                let code = if name.is_some() {
                    code::NAMED_STRUCT
                } else {
                    code::LITERAL_STRUCT
                };
                (code, list(packed.into(), None, fields), name)
            }
            Type::Opaque { name } => (code::OPAQUE, vec![0], Some(name)),
            Type::Function {
                result,
                parameters,
                variadic,
            } => (
                code::FUNCTION,
                list(variadic.into(), Some(result), parameters),
                None,
            ),
            Type::Target {
                name,
                types: parameters,
                integers,
            } => {
                let mut fields = list(parameters.len() as u64, None, parameters);
                fields.extend(
                    types.integers[integers]
                        .iter()
                        .map(|&integer| u64::from(integer)),
                );
                (code::TARGET, fields, Some(name))
            }
        };
        self.intern(code, fields, &types.names[name.unwrap_or(List::EMPTY)])
    }

    fn intern(&mut self, code: u32, fields: Vec<u64>, name: &'s [u8]) -> u64 {
        let family = if code == code::NAMED_STRUCT {
            self.families.find(name)
        } else {
            name
        };
        let number = self.records.intern(TypeRecord {
            family,
            code,
            fields,
        });
        if number == self.names.len() as u64 {
            let is_anonymous = code == code::NAMED_STRUCT && self.selection.anonymity.is_some();
            self.names.push(if is_anonymous {
                without_suffixes(name)
            } else {
                name
            });
        }
        number
    }

    pub fn write(&self, stream: &mut StreamWriter) {
        stream.block(block::TYPES, |stream| {
            stream.record(code::COUNT, &[self.records.len()]);
            for (record, name) in self.records.keys().into_iter().zip(&self.names) {
                if !name.is_empty() {
                    stream.text(code::NAME, name);
                }
                stream.record(record.code, &record.fields);
            }
        });
    }
}

fn float_code(kind: FloatKind) -> u32 {
    match kind {
        FloatKind::Half => code::HALF,
        FloatKind::BFloat => code::BFLOAT,
        FloatKind::Single => code::FLOAT,
        FloatKind::Double => code::DOUBLE,
        FloatKind::X86Extended => code::X86_EXTENDED,
        FloatKind::Quad => code::QUAD,
    }
}

/// For each family that was joined to another, that other.
#[derive(Default)]
struct Families<'s>(FxHashMap<&'s [u8], &'s [u8]>);

impl<'s> Families<'s> {
    fn of(selection: &'s Selection<'s>) -> Self {
        let mut families = Self::default();
        let type_of = |source: SourceId, global| {
            let module = selection.sources[source].module;
            (&module.types, module.globals[global].value_type)
        };
        for user in selection.items.iter() {
            let Contents::Body(body) = user.contents else {
                continue;
            };
            for &global in &body.references {
                let target =
                    (selection.resolve)(user.source, global).map(|item| &selection.items[item]);
                if let Some(target) = target.filter(|target| target.source != user.source) {
                    let (used, defined) = (
                        type_of(user.source, global),
                        type_of(target.source, target.global),
                    );
                    if let Type::Function { .. } = used.0[used.1] {
                        families.join(used, defined);
                    }
                }
            }
        }
        families
    }

    fn find(&self, name: &'s [u8]) -> &'s [u8] {
        let mut family = without_suffixes(name);
        while let Some(joined) = self.0.get(family) {
            family = joined;
        }
        family
    }

    /// Joins the families of the structs that have the same place in two types.
    fn join(
        &mut self,
        (left, left_type): (&'s Types, TypeId),
        (right, right_type): (&'s Types, TypeId),
    ) {
        let (left_members, right_members) = match (left[left_type], right[right_type]) {
            (Type::Array { element: a, .. }, Type::Array { element: b, .. }) => {
                return self.join((left, a), (right, b));
            }
            (
                Type::Function {
                    result: a,
                    parameters,
                    ..
                },
                Type::Function {
                    result: b,
                    parameters: others,
                    ..
                },
            ) => {
                self.join((left, a), (right, b));
                (parameters, others)
            }
            (
                Type::Struct {
                    name: a, fields, ..
                },
                Type::Struct {
                    name: b,
                    fields: others,
                    ..
                },
            ) => {
                if let (Some(a), Some(b)) = (a, b) {
                    let (a, b) = (self.find(&left.names[a]), self.find(&right.names[b]));
                    if a != b {
                        self.0.insert(a, b);
                    }
                }
                (fields, others)
            }
            (Type::Target { types, .. }, Type::Target { types: others, .. }) => (types, others),
            _ => return,
        };
        for (&a, &b) in left.lists[left_members]
            .iter()
            .zip(&right.lists[right_members])
        {
            self.join((left, a), (right, b));
        }
    }
}

fn without_suffixes(mut name: &[u8]) -> &[u8] {
    loop {
        let digits = name
            .iter()
            .rev()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        match name[..name.len() - digits].strip_suffix(b".") {
            Some(stem) if digits > 0 => name = stem,
            _ => return name,
        }
    }
}
