//! Constants.

use crate::{BinaryOp, CastOp, Flags, List, Pool, Table, TypeId, ValueId, id};

id! {
    /// A constant within one [`Constants`].
    pub ConstantId
}

/// The value of a constant. Its operands are globals or other constants, which may come later in
/// the table.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum ConstantKind {
    /// Zero of any type: `0`, `0.0`, `null`, `zeroinitializer`.
    Zero,
    Undef,
    Poison,
    /// An integer of up to 64 bits, zero-extended. With a vector type, every lane has this value.
    Integer(u64),
    /// The bits of a float of up to 64 bits. With a vector type, every lane has this value.
    Float(u64),
    /// The words of a wider integer or float, as bitcode orders them.
    Wide(List<u64>),
    /// A struct, array or vector.
    Aggregate(List<ValueId>),
    /// An array or vector of 8-bit integers. A string's final NUL is included.
    Bytes(List<u8>),
    /// An array or vector of other integers (zero-extended) or of floats (their bits).
    Elements(List<u64>),
    Cast {
        op: CastOp,
        value: ValueId,
    },
    Binary {
        op: BinaryOp,
        left: ValueId,
        right: ValueId,
        flags: Flags,
    },
    /// The operands are the base, then the indices.
    GetElementPtr {
        source: TypeId,
        operands: List<ValueId>,
        flags: Flags,
    },
    /// Inline assembly, which only a call can use. The flags are those of the bitcode record.
    InlineAssembly {
        function_type: TypeId,
        text: List<u8>,
        constraints: List<u8>,
        flags: u8,
    },
}

impl ConstantKind {
    /// Whether the constant is made of other values.
    #[inline]
    pub fn has_operands(self) -> bool {
        matches!(
            self,
            Self::Aggregate(_)
                | Self::Cast { .. }
                | Self::Binary { .. }
                | Self::GetElementPtr { .. }
        )
    }
}

/// A constant.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Constant {
    pub ty: TypeId,
    pub kind: ConstantKind,
}

/// The constants of a module, or those that only one function uses.
#[derive(Debug, Default)]
#[allow(missing_docs)]
pub struct Constants {
    pub table: Table<ConstantId, Constant>,
    pub operands: Pool<ValueId>,
    pub numbers: Pool<u64>,
    pub bytes: Pool<u8>,
}

impl Constants {
    /// Calls `visit` for each value that a constant of this table is made from.
    pub fn for_each_operand(&self, kind: ConstantKind, mut visit: impl FnMut(ValueId)) {
        match kind {
            ConstantKind::Aggregate(operands) | ConstantKind::GetElementPtr { operands, .. } => {
                for &operand in &self.operands[operands] {
                    visit(operand);
                }
            }
            ConstantKind::Cast { value, .. } => visit(value),
            ConstantKind::Binary { left, right, .. } => {
                visit(left);
                visit(right);
            }
            _ => {}
        }
    }
}
