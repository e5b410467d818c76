//! How bitcode numbers the IR's enums and flags. Reader and writer share each table.

use syclink_ir::{
    Alignment, AtomicOp, BinaryOp, CastOp, ComdatSelection, Flags, Linkage, Ordering, Predicate,
    UnnamedAddress, Visibility,
};

use crate::error::{Error, Result};

/// An enum that bitcode stores as a number.
pub trait Coded: Sized {
    fn decode(code: u64) -> Result<Self>;
    fn encode(self) -> u64;
}

/// A number after `|` is read but never written.
macro_rules! coded {
    ($type:ident, $what:literal: $($variant:ident = $code:literal $(| $other:literal)*),+) => {
        impl Coded for $type {
            #[inline]
            fn decode(code: u64) -> Result<Self> {
                match code {
                    $($code $(| $other)* => Ok(Self::$variant),)+
                    _ => Err(Error::unknown($what, code)),
                }
            }

            fn encode(self) -> u64 {
                match self {
                    $(Self::$variant => $code,)+
                }
            }
        }
    };
}

coded! {
    Linkage, "linkage":
    External = 0, Appending = 2, Internal = 3, ExternWeak = 7, Common = 8, Private = 9,
    AvailableExternally = 12, WeakAny = 16, WeakOdr = 17, LinkOnceAny = 18, LinkOnceOdr = 19
}
coded! {
    Visibility, "visibility":
    Default = 0, Hidden = 1, Protected = 2
}
coded! {
    UnnamedAddress, "kind of unnamed address":
    No = 0, Global = 1, Local = 2
}
coded! {
    ComdatSelection, "comdat selection":
    Any = 1, ExactMatch = 2, Largest = 3, NoDeduplicate = 4, SameSize = 5
}
// 13 is `ptrtoaddr`, which differs from `ptrtoint` only in what an optimiser may assume.
coded! {
    CastOp, "cast":
    Trunc = 0, ZExt = 1, SExt = 2, FpToUi = 3, FpToSi = 4, UiToFp = 5, SiToFp = 6, FpTrunc = 7,
    FpExt = 8, PtrToInt = 9 | 13, IntToPtr = 10, BitCast = 11, AddressSpaceCast = 12
}
coded! {
    Predicate, "predicate":
    False = 0, FOeq = 1, FOgt = 2, FOge = 3, FOlt = 4, FOle = 5, FOne = 6, FOrd = 7,
    FUno = 8, FUeq = 9, FUgt = 10, FUge = 11, FUlt = 12, FUle = 13, FUne = 14, True = 15,
    Eq = 32, Ne = 33, Ugt = 34, Uge = 35, Ult = 36, Ule = 37, Sgt = 38, Sge = 39, Slt = 40, Sle = 41
}
coded! {
    AtomicOp, "atomic operation":
    Exchange = 0, Add = 1, Sub = 2, And = 3, Nand = 4, Or = 5, Xor = 6, Max = 7, Min = 8,
    UMax = 9, UMin = 10, FAdd = 11, FSub = 12, FMax = 13, FMin = 14, UIncWrap = 15, UDecWrap = 16,
    USubCond = 17, USubSat = 18, FMaximum = 19, FMinimum = 20
}
coded! {
    Ordering, "memory order":
    NotAtomic = 0, Unordered = 1, Monotonic = 2, Acquire = 3, Release = 4, AcquireRelease = 5,
    SequentiallyConsistent = 6
}

/// An alignment is stored as its logarithm plus one, and zero means none.
impl Coded for Option<Alignment> {
    #[inline]
    fn decode(code: u64) -> Result<Self> {
        match code {
            0 => Ok(None),
            1..=33 => Ok(Some(Alignment(code as u8 - 1))),
            _ => Err(Error::damaged("an alignment is above 4 GiB")),
        }
    }

    fn encode(self) -> u64 {
        self.map_or(0, |alignment| u64::from(alignment.0) + 1)
    }
}

/// By number: the operation on integers, and the one on floats.
const BINARY_OPS: [(BinaryOp, Option<BinaryOp>); 13] = [
    (BinaryOp::Add, Some(BinaryOp::FAdd)),
    (BinaryOp::Sub, Some(BinaryOp::FSub)),
    (BinaryOp::Mul, Some(BinaryOp::FMul)),
    (BinaryOp::UDiv, None),
    (BinaryOp::SDiv, Some(BinaryOp::FDiv)),
    (BinaryOp::URem, None),
    (BinaryOp::SRem, Some(BinaryOp::FRem)),
    (BinaryOp::Shl, None),
    (BinaryOp::LShr, None),
    (BinaryOp::AShr, None),
    (BinaryOp::And, None),
    (BinaryOp::Or, None),
    (BinaryOp::Xor, None),
];

#[inline]
pub fn decode_binary(code: u64, on_floats: bool) -> Result<BinaryOp> {
    let op = match BINARY_OPS.get(code as usize) {
        Some(&(_, float)) if on_floats => float,
        Some(&(integer, _)) => Some(integer),
        None => None,
    };
    op.ok_or_else(|| Error::unknown("binary operation", code))
}

pub fn encode_binary(op: BinaryOp) -> u64 {
    let position = BINARY_OPS
        .iter()
        .position(|&(integer, float)| integer == op || float == Some(op));
    position.expect("the table has every operation") as u64
}

/// Moves the sign to the lowest bit, so that small negative numbers stay short.
pub fn encode_signed(value: i64) -> u64 {
    value.unsigned_abs() << 1 | u64::from(value < 0)
}

#[inline]
pub fn decode_signed(code: u64) -> i64 {
    let magnitude = (code >> 1) as i64;
    let is_negative = code & 1 != 0;
    if !is_negative {
        magnitude
    } else if magnitude == 0 {
        // The magnitude of this number does not fit beside a sign, so "minus zero" stands for it.
        i64::MIN
    } else {
        -magnitude
    }
}

/// What each bit of a record's flags field means, from the lowest.
#[derive(Clone, Copy)]
pub struct FlagBits(&'static [Flags]);

impl FlagBits {
    pub const FAST_MATH: Self = Self(&[
        // Old bitcode has one bit for all of them.
        Flags::FAST,
        Flags::NO_NANS,
        Flags::NO_INFINITIES,
        Flags::NO_SIGNED_ZEROS,
        Flags::ALLOW_RECIPROCAL,
        Flags::ALLOW_CONTRACT,
        Flags::APPROXIMATE,
        Flags::ALLOW_REASSOCIATION,
    ]);
    pub const ADDRESS: Self = Self(&[
        Flags::IN_BOUNDS,
        Flags::NO_SIGNED_WRAP,
        Flags::NO_UNSIGNED_WRAP,
    ]);
    pub const ACCESS: Self = Self(&[Flags::VOLATILE]);
    const WRAP: Self = Self(&[Flags::NO_UNSIGNED_WRAP, Flags::NO_SIGNED_WRAP]);

    #[inline]
    pub fn of_binary(op: BinaryOp) -> Self {
        use BinaryOp::*;
        match op {
            Add | Sub | Mul | Shl => Self::WRAP,
            UDiv | SDiv | LShr | AShr => Self(&[Flags::EXACT]),
            Or => Self(&[Flags::DISJOINT]),
            FAdd | FSub | FMul | FDiv | FRem => Self::FAST_MATH,
            URem | SRem | And | Xor => Self(&[]),
        }
    }

    #[inline]
    pub fn of_cast(op: CastOp) -> Self {
        match op {
            CastOp::Trunc => Self::WRAP,
            CastOp::ZExt | CastOp::UiToFp => Self(&[Flags::NON_NEGATIVE]),
            CastOp::FpTrunc | CastOp::FpExt => Self::FAST_MATH,
            _ => Self(&[]),
        }
    }

    #[inline]
    pub fn of_compare(predicate: Predicate) -> Self {
        let compares_floats = predicate.encode() < Predicate::Eq.encode();
        if compares_floats {
            Self::FAST_MATH
        } else {
            Self(&[Flags::SAME_SIGN])
        }
    }

    /// Unknown bits are dropped, as LLVM drops them: a flag only ever permits more.
    #[inline]
    pub fn decode(self, bits: u64) -> Flags {
        if bits == 0 {
            return Flags::empty();
        }
        let mut flags = Flags::empty();
        for (bit, &flag) in self.0.iter().enumerate() {
            if bits >> bit & 1 != 0 {
                flags |= flag;
            }
        }
        flags
    }

    pub fn encode(self, flags: Flags) -> u64 {
        let mut bits = 0;
        for (bit, &flag) in self.0.iter().enumerate() {
            if flags.contains(flag) {
                bits |= 1 << bit;
            }
        }
        bits
    }
}
