//! What a trial knows of each byte of a value.

use smallvec::SmallVec;

/// A value as it lies in memory. Each lane of a vector takes whole bytes.
pub(super) type Bytes = SmallVec<[Byte; 8]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Byte {
    Unknown,
    Known(u8),
    /// The byte that was at this address when the kernel started. It may be part of a number or of
    /// a pointer.
    Input(Address),
    /// One byte of a pointer.
    Pointer(Address, u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Address {
    pub region: Region,
    pub offset: i64,
}

impl Address {
    pub fn start_of(region: Region) -> Self {
        Self { region, offset: 0 }
    }
}

/// A piece of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Region {
    /// What the host passes. The number stands for the way in which a kernel reaches it, and so is
    /// the same for both copies.
    Shared(u64),
    /// A parameter that is passed by value, by its position. The host does not see what is written
    /// to it.
    Parameter(u64),
    /// A variable of a function or of the module.
    Own(u32),
}

/// What the memory of the host is filled with.
#[derive(Clone, Copy)]
pub(super) enum Filling {
    Integers,
    Floats,
    Doubles,
}

impl Filling {
    /// Each number is from 1 to 7. These make valid indices, and keep arithmetic exact.
    pub fn byte_at(self, Address { region, offset }: Address) -> u8 {
        let size = if let Self::Doubles = self { 8 } else { 4 };
        let (Region::Shared(seed) | Region::Parameter(seed)) = region else {
            return 0;
        };
        let number = small_number(seed.wrapping_add(offset.div_euclid(size).cast_unsigned()));
        let bits = match self {
            Self::Integers => number.into(),
            Self::Floats => f32::from(number).to_bits().into(),
            Self::Doubles => f64::from(number).to_bits(),
        };
        bits.to_le_bytes()[offset.rem_euclid(size) as usize]
    }
}

/// Neighbouring seeds give different numbers.
pub(super) fn small_number(seed: u64) -> u8 {
    (seed % 7 * 3 % 7 + 1) as u8
}
