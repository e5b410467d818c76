//! The memory of a trial. Only what has been written takes room.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::byte::{Address, Byte, Bytes, Filling, Region};

const POINTER_BYTES: u8 = 8;
/// A trial that writes more is given up.
const MAX_WRITTEN_BYTES: usize = 1 << 18;

pub(super) struct Memory {
    filling: Filling,
    written: FxHashMap<Address, Byte>,
    /// The size of each variable.
    own: Vec<u64>,
}

impl Memory {
    pub fn new(filling: Filling) -> Self {
        Self {
            filling,
            written: FxHashMap::default(),
            own: Vec::new(),
        }
    }

    pub fn allocate(&mut self, size: u64) -> Address {
        self.own.push(size);
        Address::start_of(Region::Own(self.own.len() as u32 - 1))
    }

    /// A new variable with the content of one from the address in `pointer_to_original` to its end.
    pub fn copy_of(&mut self, pointer_to_original: &[Byte]) -> Option<Bytes> {
        let original = address(pointer_to_original)?;
        let Region::Own(number) = original.region else {
            return None;
        };
        let size = self.own[number as usize].checked_sub(original.offset.try_into().ok()?)?;
        if size >= MAX_WRITTEN_BYTES as u64 {
            return None;
        }
        let content = self.read(original, size as usize);
        let copy = self.allocate(size);
        self.write(copy, &content)?;
        Some(pointer(copy))
    }

    pub fn read(&self, start: Address, size: usize) -> Bytes {
        addresses(start)
            .take(size)
            .map(|address| self.byte_at(address))
            .collect()
    }

    /// `None` for a write outside a variable, after which a kernel may do anything.
    pub fn write(&mut self, start: Address, bytes: &[Byte]) -> Option<()> {
        if let Region::Own(number) = start.region
            && u64::try_from(start.offset).ok()? + bytes.len() as u64 > self.own[number as usize]
        {
            return None;
        }
        self.written
            .extend(addresses(start).zip(bytes.iter().copied()));
        if self.written.len() > MAX_WRITTEN_BYTES {
            return None;
        }
        Some(())
    }

    /// The addresses that have been written, of those that the host can see.
    pub fn written(&self) -> impl Iterator<Item = Address> {
        self.written
            .keys()
            .copied()
            .filter(|address| matches!(address.region, Region::Shared(_)))
    }

    pub fn number_at(&self, address: Address) -> Option<u8> {
        self.numeric(self.byte_at(address))
    }

    /// The bits of a scalar.
    pub fn number(&self, bytes: &[Byte]) -> Option<u64> {
        let mut number = [0; 8];
        for (index, &byte) in bytes.iter().enumerate() {
            *number.get_mut(index)? = self.numeric(byte)?;
        }
        // One byte of input may be a `bool`, and optimised code relies on that being 0 or 1.
        let is_invalid = matches!(bytes, [Byte::Input(_)]) && number[0] > 1;
        if is_invalid {
            return None;
        }
        Some(u64::from_le_bytes(number))
    }

    fn byte_at(&self, address: Address) -> Byte {
        match (self.written.get(&address), address.region) {
            (Some(&byte), _) => byte,
            (None, Region::Own(_)) => Byte::Unknown,
            (None, Region::Shared(_) | Region::Parameter(_)) => Byte::Input(address),
        }
    }

    fn numeric(&self, byte: Byte) -> Option<u8> {
        match byte {
            Byte::Known(number) => Some(number),
            Byte::Input(address) => Some(self.filling.byte_at(address)),
            Byte::Unknown | Byte::Pointer(..) => None,
        }
    }
}

fn addresses(start: Address) -> impl Iterator<Item = Address> {
    (0..).map(move |distance| Address {
        offset: start.offset.wrapping_add(distance),
        ..start
    })
}

pub(super) fn known(bits: u64, size: usize) -> Bytes {
    if size <= size_of::<u64>() {
        bits.to_le_bytes()[..size]
            .iter()
            .copied()
            .map(Byte::Known)
            .collect()
    } else {
        unknown(size)
    }
}

pub(super) fn unknown(size: usize) -> Bytes {
    Bytes::from_elem(Byte::Unknown, size)
}

/// A value, if there is one and it has the expected size.
pub(super) fn sized_or_unknown(bytes: Option<Bytes>, size: usize) -> Bytes {
    match bytes {
        Some(bytes) if bytes.len() == size => bytes,
        _ => unknown(size),
    }
}

pub(super) fn pointer(address: Address) -> Bytes {
    (0..POINTER_BYTES)
        .map(|index| Byte::Pointer(address, index))
        .collect()
}

/// Where a pointer leads. One that the host has stored leads to a region of its own.
pub(super) fn address(bytes: &[Byte]) -> Option<Address> {
    match *bytes.first()? {
        Byte::Pointer(address, _) if *bytes == *pointer(address) => Some(address),
        Byte::Input(place) => {
            let stored = addresses(place).take(POINTER_BYTES.into()).map(Byte::Input);
            if !bytes.iter().copied().eq(stored) {
                return None;
            }
            let region = Region::Shared(FxBuildHasher.hash_one(place));
            Some(Address::start_of(region))
        }
        _ => None,
    }
}
