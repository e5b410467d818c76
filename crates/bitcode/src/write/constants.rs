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
        if let Some(number) = self.number(origin, id, types) {
            return number;
        }
        self.poison(types.number(origin.source, origin.scope.type_of(id)))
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
        // Bitcode stores an integer extended with its sign.
        let unused = 64u32.saturating_sub(bits);
        let extended = (value << unused) as i64 >> unused;
        self.intern(ty, code::INTEGER, vec![encode_signed(extended)])
    }

    pub fn float(&mut self, ty: u64, bits: u64) -> u64 {
        self.intern(ty, code::FLOAT, vec![bits])
    }

    pub fn aggregate(&mut self, ty: u64, members: Vec<u64>) -> u64 {
        if members.is_empty() {
            return self.intern(ty, code::ZERO, members);
        }
        self.intern(ty, code::AGGREGATE, members)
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
        let source_types = &origin.scope.module.types;
        let scalar = source_types[source_types.scalar(constant.ty)];
        let bytes = |list: List<u8>| lists.bytes[list].iter().map(|&byte| u64::from(byte));
        let (code, fields) = match constant.kind {
            ConstantKind::Zero => (code::ZERO, vec![]),
            ConstantKind::Undef => (code::UNDEF, vec![]),
            ConstantKind::Poison => (code::POISON, vec![]),
            ConstantKind::Integer(value) => {
                let bits = match scalar {
                    Type::Integer { bits } => bits,
                    _ => 64,
                };
                let ty = types.number(origin.source, constant.ty);
                return Some(self.integer(ty, bits, value));
            }
            ConstantKind::Float(bits) => (code::FLOAT, vec![bits]),
            ConstantKind::Wide(words) if matches!(scalar, Type::Float(_)) => {
                (code::FLOAT, lists.numbers[words].to_vec())
            }
            ConstantKind::Wide(words) => {
                let words = lists.numbers[words].iter();
                let encoded = words.map(|&word| encode_signed(word as i64));
                (code::WIDE_INTEGER, encoded.collect())
            }
            ConstantKind::Aggregate(members) => {
                let mut fields = Vec::with_capacity(members.len());
                for &member in &lists.operands[members] {
                    fields.push(self.number(origin, member, types)?);
                }
                (code::AGGREGATE, fields)
            }
            ConstantKind::Bytes(list) => (code::DATA, bytes(list).collect()),
            ConstantKind::Elements(elements) => (code::DATA, lists.numbers[elements].to_vec()),
            ConstantKind::Cast { op, value } => {
                let [ty, value] = self.typed(origin, value, types)?;
                (code::CAST, vec![op.encode(), ty, value])
            }
            ConstantKind::Binary {
                op,
                left,
                right,
                flags,
            } => {
                let [_, left] = self.typed(origin, left, types)?;
                let [_, right] = self.typed(origin, right, types)?;
                let flags = FlagBits::of_binary(op).encode(flags);
                (code::BINARY, vec![encode_binary(op), left, right, flags])
            }
            ConstantKind::GetElementPtr {
                source,
                operands,
                flags,
            } => {
                let mut typed_operands = Vec::with_capacity(2 * operands.len());
                for &operand in &lists.operands[operands] {
                    typed_operands.extend(self.typed(origin, operand, types)?);
                }
                let source = types.number(origin.source, source);
                let head = [source, FlagBits::ADDRESS.encode(flags)];
                (code::GEP, [&head, &typed_operands[..]].concat())
            }
            ConstantKind::InlineAssembly {
                function_type,
                text,
                constraints,
                flags,
            } => {
                let mut fields = vec![types.number(origin.source, function_type), flags.into()];
                for list in [text, constraints] {
                    fields.push(list.len() as u64);
                    fields.extend(bytes(list));
                }
                (code::INLINE_ASSEMBLY, fields)
            }
        };
        Some(self.intern(types.number(origin.source, constant.ty), code, fields))
    }

    /// The numbers of an operand's type and of the operand.
    fn typed(
        &mut self,
        origin: Origin<'_>,
        id: ValueId,
        types: &mut TypeTable<'_>,
    ) -> Option<[u64; 2]> {
        let value = self.number(origin, id, types)?;
        let ty = types.number(origin.source, origin.scope.type_of(id));
        Some([ty, value])
    }

    fn intern(&mut self, ty: u64, code: u32, fields: Vec<u64>) -> u64 {
        self.global_count + self.records.intern(ConstantRecord { ty, code, fields })
    }

    pub fn write(&self, stream: &mut StreamWriter) {
        let records = self.records.keys();
        let mut current_type = None;
        stream.block_of(block::CONSTANTS, &records, |stream, _, record| {
            if current_type != Some(record.ty) {
                current_type = Some(record.ty);
                stream.record(code::SET_TYPE, &[record.ty]);
            }
            stream.record(record.code, &record.fields);
        });
    }
}
