//! Instructions.

use crate::{Alignment, AttributeListId, CallingConvention, List, TypeId, ValueId, id};

id! {
    /// An instruction of one body.
    pub InstructionId
}

id! {
    /// A basic block of one body.
    pub BlockId
}

impl BlockId {
    /// The block with which a function starts.
    pub const ENTRY: Self = Self(0);
}

bitflags::bitflags! {
    /// The optional flags of an instruction or constant expression. Each bit has one meaning,
    /// whatever carries it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u16 {
        /// `nnan`
        const NO_NANS = 1 << 1;
        /// `ninf`
        const NO_INFINITIES = 1 << 2;
        /// `nsz`
        const NO_SIGNED_ZEROS = 1 << 3;
        /// `arcp`
        const ALLOW_RECIPROCAL = 1 << 4;
        /// `contract`
        const ALLOW_CONTRACT = 1 << 5;
        /// `afn`
        const APPROXIMATE = 1 << 6;
        /// `reassoc`
        const ALLOW_REASSOCIATION = 1 << 7;
        /// `fast`: all seven of the above.
        const FAST = 0b1111_1110;
        /// `nuw`
        const NO_UNSIGNED_WRAP = 1 << 8;
        /// `nsw`, or `nusw` on an address computation.
        const NO_SIGNED_WRAP = 1 << 9;
        /// `exact`
        const EXACT = 1 << 10;
        /// `disjoint`
        const DISJOINT = 1 << 11;
        /// `nneg`
        const NON_NEGATIVE = 1 << 12;
        /// `samesign`
        const SAME_SIGN = 1 << 13;
        /// `inbounds`
        const IN_BOUNDS = 1 << 14;
        /// `volatile`
        const VOLATILE = 1 << 15;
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
    Trunc, ZExt, SExt, FpToUi, FpToSi, UiToFp, SiToFp, FpTrunc, FpExt,
    PtrToInt, IntToPtr, BitCast, AddressSpaceCast,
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

/// Every module numbers these two alike, whether or not it lists them.
impl SyncScope {
    /// `singlethread`
    pub const SINGLE_THREAD: Self = Self(0);
    /// The whole system, which is the default.
    pub const SYSTEM: Self = Self(1);
}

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
