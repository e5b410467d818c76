//! The types of all sources, merged.
//!
//! Two identified structs become one if they have the same fields and their names are of one
//! [family](super::families). Structs that remain apart may share a name: LLVM gives them suffixes
//! as it reads.

use rustc_hash::FxHashMap;
use syclink_ir::{AddressSpace, FloatKind, List, SpecType, Type, TypeId};

use super::bits::StreamWriter;
use super::families::{Families, without_suffixes};
use super::interner::Interner;
use super::{Selection, SourceId};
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

    pub fn of_spec_value(&mut self, source: SourceId, ty: SpecType) -> u64 {
        match ty {
            SpecType::Byte => self.integer(8),
            SpecType::Of(ty) => self.number(source, ty),
        }
    }

    pub fn pointer(&mut self, space: AddressSpace) -> u64 {
        self.intern(code::POINTER, vec![space.0.into()], b"")
    }

    pub fn integer(&mut self, bits: u32) -> u64 {
        self.intern(code::INTEGER, vec![bits.into()], b"")
    }

    pub fn function(&mut self, result: u64, parameters: impl IntoIterator<Item = u64>) -> u64 {
        let is_variadic = false;
        let mut fields = vec![is_variadic.into(), result];
        fields.extend(parameters);
        self.intern(code::FUNCTION, fields, b"")
    }

    pub fn array(&mut self, element: u64, len: u64) -> u64 {
        self.intern(code::ARRAY, vec![len, element], b"")
    }

    fn convert(&mut self, source: SourceId, ty: TypeId) -> u64 {
        let types = &self.selection.sources[source].module.types;
        let mut name = List::EMPTY;
        let (code, fields) = match types[ty] {
            Type::Void => (code::VOID, vec![]),
            Type::Label => (code::LABEL, vec![]),
            Type::Metadata => (code::METADATA, vec![]),
            Type::Token => (code::TOKEN, vec![]),
            Type::Integer { bits } => return self.integer(bits),
            Type::Float(kind) => (float_code(kind), vec![]),
            Type::Pointer(space) => return self.pointer(space),
            Type::Vector { element, len } => {
                (code::VECTOR, vec![len.into(), self.number(source, element)])
            }
            Type::Array { element, len } => (code::ARRAY, vec![len, self.number(source, element)]),
            Type::Struct {
                name: own_name,
                fields,
                packed,
            } => {
                let fields = self.with_types(&[packed.into()], source, &types.lists[fields]);
                match own_name {
                    Some(own_name) => {
                        name = own_name;
                        (code::NAMED_STRUCT, fields)
                    }
                    None => (code::LITERAL_STRUCT, fields),
                }
            }
            Type::Opaque { name: own_name } => {
                name = own_name;
                let is_packed = false;
                (code::OPAQUE, vec![is_packed.into()])
            }
            Type::Function {
                result,
                parameters,
                variadic,
            } => {
                let head = [variadic.into(), self.number(source, result)];
                let fields = self.with_types(&head, source, &types.lists[parameters]);
                (code::FUNCTION, fields)
            }
            Type::Target {
                name: own_name,
                types: parameters,
                integers,
            } => {
                name = own_name;
                let head = [parameters.len() as u64];
                let mut fields = self.with_types(&head, source, &types.lists[parameters]);
                for &integer in &types.integers[integers] {
                    fields.push(integer.into());
                }
                (code::TARGET, fields)
            }
        };
        self.intern(code, fields, &types.names[name])
    }

    /// The fields in `head`, followed by the numbers of some types.
    fn with_types(&mut self, head: &[u64], source: SourceId, types: &[TypeId]) -> Vec<u64> {
        let mut fields = Vec::with_capacity(head.len() + types.len());
        fields.extend_from_slice(head);
        for &ty in types {
            fields.push(self.number(source, ty));
        }
        fields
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
            if is_anonymous {
                self.names.push(without_suffixes(name));
            } else {
                self.names.push(name);
            }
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
