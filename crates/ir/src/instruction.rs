//! Instructions.

use crate::{Alignment, AttributeListId, CallingConvention, List, TypeId, ValueId, id};

id! {
    /// An instruction of one body.
    pub InstructionId
}

id! {
    /// A basic block of one body. Block 0 is the entry.
    pub BlockId
}

/// The optional flags of an instruction or constant expression. Each bit has one meaning, whatever
/// carries it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags(pub u16);

#[allow(missing_docs)]
impl Flags {
    pub const NONE: Self = Self(0);
    pub const NO_NANS: Self = Self(1 << 1);
    pub const NO_INFINITIES: Self = Self(1 << 2);
    pub const NO_SIGNED_ZEROS: Self = Self(1 << 3);
    pub const ALLOW_RECIPROCAL: Self = Self(1 << 4);
    pub const ALLOW_CONTRACT: Self = Self(1 << 5);
    pub const APPROXIMATE: Self = Self(1 << 6);
    pub const ALLOW_REASSOCIATION: Self = Self(1 << 7);
    /// All seven of the above, which have the positions that bitcode gives them.
    pub const FAST: Self = Self(0xFE);
    pub const NO_UNSIGNED_WRAP: Self = Self(1 << 8);
    /// `nsw`, or `nusw` on an address computation.
    pub const NO_SIGNED_WRAP: Self = Self(1 << 9);
    pub const EXACT: Self = Self(1 << 10);
    pub const DISJOINT: Self = Self(1 << 11);
    pub const NON_NEGATIVE: Self = Self(1 << 12);
    pub const SAME_SIGN: Self = Self(1 << 13);
    pub const IN_BOUNDS: Self = Self(1 << 14);
    pub const VOLATILE: Self = Self(1 << 15);

    /// Whether all of `other` are set.
    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl std::ops::BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// An operation on two values of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
#[rustfmt::skip]
pub enum BinaryOp {
    Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor,
    FAdd, FSub, FMul, FDiv, FRem,
}

/// A conversion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
#[rustfmt::skip]
pub enum CastOp {
    Trunc, ZExt, SExt, FpToUi, FpToSi, UiToFp, SiToFp, FpTrunc, FpExt, PtrToInt, IntToPtr, BitCast, AddressSpaceCast,
}

/// The test of an `fcmp` (first row) or an `icmp` (second row).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
#[rustfmt::skip]
pub enum Predicate {
    False, FOeq, FOgt, FOge, FOlt, FOle, FOne, FOrd, FUno, FUeq, FUgt, FUge, FUlt, FUle, FUne, True,
    Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle,
}

/// The operation of an `atomicrmw`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
#[rustfmt::skip]
pub enum AtomicOp {
    Exchange, Add, Sub, And, Nand, Or, Xor, Max, Min, UMax, UMin, FAdd, FSub, FMax, FMin,
    UIncWrap, UDecWrap, USubCond, USubSat, FMaximum, FMinimum,
}

/// The memory order of an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Ordering {
    NotAtomic,
    Unordered,
    Monotonic,
    Acquire,
    Release,
    AcquireRelease,
    SequentiallyConsistent,
}

/// An index into [`Module::sync_scopes`](crate::Module::sync_scopes).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyncScope(pub u8);

/// How memory is accessed. Volatility is among the instruction's [`Flags`].
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Access {
    pub alignment: Option<Alignment>,
    pub ordering: Ordering,
    /// Meaningful only for an atomic access.
    pub scope: SyncScope,
}

/// The marker before a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum TailCall {
    None,
    Tail,
    Must,
    Never,
}

/// A call.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Call {
    pub callee: ValueId,
    pub function_type: TypeId,
    /// An argument whose parameter has the type `metadata` holds the number of a
    /// [`NodeId`](crate::NodeId) instead.
    pub arguments: List<ValueId>,
    pub attributes: Option<AttributeListId>,
    pub convention: CallingConvention,
    pub tail: TailCall,
}

/// What an instruction does.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Op {
    Return(Option<ValueId>),
    Jump(BlockId),
    Branch {
        condition: ValueId,
        then: BlockId,
        otherwise: BlockId,
    },
    /// Each case is a constant and its target.
    Switch {
        value: ValueId,
        default: BlockId,
        cases: List<(ValueId, BlockId)>,
    },
    Unreachable,
    Phi(List<(ValueId, BlockId)>),
    Negate(ValueId),
    Binary {
        op: BinaryOp,
        left: ValueId,
        right: ValueId,
    },
    Cast {
        op: CastOp,
        value: ValueId,
    },
    Compare {
        predicate: Predicate,
        left: ValueId,
        right: ValueId,
    },
    Select {
        condition: ValueId,
        then: ValueId,
        otherwise: ValueId,
    },
    Freeze(ValueId),
    ExtractElement {
        vector: ValueId,
        index: ValueId,
    },
    InsertElement {
        vector: ValueId,
        element: ValueId,
        index: ValueId,
    },
    Shuffle {
        left: ValueId,
        right: ValueId,
        mask: ValueId,
    },
    ExtractValue {
        aggregate: ValueId,
        indices: List<u32>,
    },
    InsertValue {
        aggregate: ValueId,
        element: ValueId,
        indices: List<u32>,
    },
    Alloca {
        allocated: TypeId,
        count: ValueId,
        alignment: Option<Alignment>,
    },
    /// The operands are the base, then the indices.
    GetElementPtr {
        source: TypeId,
        operands: List<ValueId>,
    },
    Load {
        pointer: ValueId,
        access: Access,
    },
    Store {
        pointer: ValueId,
        value: ValueId,
        access: Access,
    },
    AtomicRmw {
        op: AtomicOp,
        pointer: ValueId,
        value: ValueId,
        access: Access,
    },
    CompareExchange {
        pointer: ValueId,
        expected: ValueId,
        new: ValueId,
        access: Access,
        failure: Ordering,
        weak: bool,
    },
    Fence {
        ordering: Ordering,
        scope: SyncScope,
    },
    VaArg {
        list: ValueId,
    },
    Call(Call),
}

/// An instruction.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Instruction {
    pub op: Op,
    pub flags: Flags,
    /// The value that the instruction defines, unless its type is `void`.
    pub result: Option<ValueId>,
}

/// An operand bundle of a call.
#[derive(Clone, Copy, Debug)]
pub struct OperandBundle {
    /// The call.
    pub call: InstructionId,
    /// An index into [`Module::bundle_tags`](crate::Module::bundle_tags).
    pub tag: u32,
    /// The bundle's values.
    pub operands: List<ValueId>,
}
