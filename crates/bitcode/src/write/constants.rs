//! The constants of all sources and bodies, merged into one block.

use rustc_hash::FxHashMap;
use syclink_ir::{CastOp, Constant, ConstantKind, Constants, GlobalId, List, Type, Value, ValueId};

use super::Selection;
use super::bits::StreamWriter;
use super::interner::Interner;
use super::tables::{Key, Origin};
use super::types::TypeTable;
use crate::codes::{block, constant as code};
use crate::encoding::{Coded, FlagBits, encode_binary, encode_signed};

#[derive(PartialEq, Eq, Hash)]
struct ConstantRecord {
    ty: u64,
    code: u32,
    fields: Vec<u64>,
}

/// Gives value numbers: the globals come first, and the constants after them.
pub struct ConstantTable<'s> {
    selection: &'s Selection<'s>,
    global_count: u64,
    numbers: FxHashMap<Key<ValueId>, Option<u64>>,
    records: Interner<ConstantRecord>,
}

impl<'s> ConstantTable<'s> {
    pub fn new(selection: &'s Selection<'s>, global_count: u64) -> Self {
        Self {
            selection,
            global_count,
            numbers: FxHashMap::default(),
            records: Interner::default(),
        }
    }

    /// The number of globals and constants.
    pub fn value_count(&self) -> u64 {
        self.global_count + self.records.len()
    }

    /// The number of a global or a constant that code or an initializer uses. Poison, if it is not
    /// selected.
    pub fn required(&mut self, origin: Origin<'_>, id: ValueId, types: &mut TypeTable<'_>) -> u64 {
        self.number(origin, id, types)
            .unwrap_or_else(|| self.poison(types.number(origin.source, origin.scope.type_of(id))))
    }

    /// None if the value is no constant, or needs a global that is not selected.
    pub fn number(
        &mut self,
        origin: Origin<'_>,
        id: ValueId,
        types: &mut TypeTable<'_>,
    ) -> Option<u64> {
        if let Some(&number) = self.numbers.get(&origin.value_key(id)) {
            return number;
        }
        let number = match origin.scope.value(id) {
            Value::Global(global) => self.global(origin, global, types),
            Value::Constant(constant, lists) => self.constant(origin, constant, lists, types),
            Value::Argument(_) | Value::Instruction(_) => None,
        };
        self.numbers.insert(origin.value_key(id), number);
        number
    }

    pub fn poison(&mut self, ty: u64) -> u64 {
        self.intern(ty, code::POISON, Vec::new())
    }

    pub fn undefined(&mut self, ty: u64) -> u64 {
        self.intern(ty, code::UNDEF, Vec::new())
    }

    pub fn integer(&mut self, ty: u64, bits: u32, value: u64) -> u64 {
        let spare = 64u32.saturating_sub(bits);
        self.intern(
            ty,
            code::INTEGER,
            vec![encode_signed((value << spare) as i64 >> spare)],
        )
    }

    pub fn float(&mut self, ty: u64, bits: u64) -> u64 {
        self.intern(ty, code::FLOAT, vec![bits])
    }

    pub fn aggregate(&mut self, ty: u64, members: Vec<u64>) -> u64 {
        self.intern(
            ty,
            if members.is_empty() {
                code::ZERO
            } else {
                code::AGGREGATE
            },
            members,
        )
    }

    /// A module may declare a global in another address space than that of its definition.
    fn global(
        &mut self,
        origin: Origin<'_>,
        global: GlobalId,
        types: &mut TypeTable<'_>,
    ) -> Option<u64> {
        let id = (self.selection.resolve)(origin.source, global)?;
        let item = &self.selection.items[id];
        let actual = self.selection.sources[item.source].module.globals[item.global].address_space;
        let expected = origin.scope.module.globals[global].address_space;
        if actual == expected {
            return Some(id.0.into());
        }
        let fields = vec![
            CastOp::AddressSpaceCast.encode(),
            types.pointer(actual),
            id.0.into(),
        ];
        Some(self.intern(types.pointer(expected), code::CAST, fields))
    }

    fn constant(
        &mut self,
        origin: Origin<'_>,
        constant: Constant,
        lists: &Constants,
        types: &mut TypeTable<'_>,
    ) -> Option<u64> {
        let mut typed = |id| {
            let number = self.number(origin, id, types)?;
            Some([
                types.number(origin.source, origin.scope.type_of(id)),
                number,
            ])
        };
        let bytes = |list: List<u8>| lists.bytes[list].iter().map(|&byte| u64::from(byte));
        let source_types = &origin.scope.module.types;
        let (code, fields) = match (
            constant.kind,
            source_types[source_types.scalar(constant.ty)],
        ) {
            (ConstantKind::Zero, _) => (code::ZERO, vec![]),
            (ConstantKind::Undef, _) => (code::UNDEF, vec![]),
            (ConstantKind::Poison, _) => (code::POISON, vec![]),
            (ConstantKind::Integer(value), ty) => {
                let bits = if let Type::Integer { bits } = ty {
                    bits
                } else {
                    64
                };
                return Some(self.integer(types.number(origin.source, constant.ty), bits, value));
            }
            (ConstantKind::Float(bits), _) => (code::FLOAT, vec![bits]),
            (ConstantKind::Wide(words), Type::Float(_)) => {
                (code::FLOAT, lists.numbers[words].to_vec())
            }
            (ConstantKind::Wide(words), _) => (
                code::WIDE_INTEGER,
                lists.numbers[words]
                    .iter()
                    .map(|&word| encode_signed(word as i64))
                    .collect(),
            ),
            (ConstantKind::Aggregate(members), _) => {
                let members = lists.operands[members]
                    .iter()
                    .map(|&member| self.number(origin, member, types));
                (code::AGGREGATE, members.collect::<Option<_>>()?)
            }
            (ConstantKind::Bytes(list), _) => (code::DATA, bytes(list).collect()),
            (ConstantKind::Elements(elements), _) => (code::DATA, lists.numbers[elements].to_vec()),
            (ConstantKind::Cast { op, value }, _) => {
                (code::CAST, [&[op.encode()], &typed(value)?[..]].concat())
            }
            (
                ConstantKind::Binary {
                    op,
                    left,
                    right,
                    flags,
                },
                _,
            ) => {
                let flags = FlagBits::of_binary(op).encode(flags);
                (
                    code::BINARY,
                    vec![encode_binary(op), typed(left)?[1], typed(right)?[1], flags],
                )
            }
            (
                ConstantKind::GetElementPtr {
                    source,
                    operands,
                    flags,
                },
                _,
            ) => {
                let operands: Vec<_> = lists.operands[operands]
                    .iter()
                    .map(|&id| typed(id))
                    .collect::<Option<_>>()?;
                let head = [
                    types.number(origin.source, source),
                    FlagBits::ADDRESS.encode(flags),
                ];
                (code::GEP, [&head, operands.as_flattened()].concat())
            }
            (
                ConstantKind::InlineAssembly {
                    function_type,
                    text,
                    constraints,
                    flags,
                },
                _,
            ) => {
                let counted = |list: List<u8>| [list.len() as u64].into_iter().chain(bytes(list));
                let head = [types.number(origin.source, function_type), flags.into()];
                (
                    code::INLINE_ASSEMBLY,
                    head.into_iter()
                        .chain(counted(text))
                        .chain(counted(constraints))
                        .collect(),
                )
            }
        };
        Some(self.intern(types.number(origin.source, constant.ty), code, fields))
    }

    fn intern(&mut self, ty: u64, code: u32, fields: Vec<u64>) -> u64 {
        self.global_count + self.records.intern(ConstantRecord { ty, code, fields })
    }

    pub fn write(&self, stream: &mut StreamWriter) {
        let mut current_type = None;
        stream.block_of(
            block::CONSTANTS,
            &self.records.keys(),
            |stream, _, record| {
                if current_type.replace(record.ty) != Some(record.ty) {
                    stream.record(code::SET_TYPE, &[record.ty]);
                }
                stream.record(record.code, &record.fields);
            },
        );
    }
}
