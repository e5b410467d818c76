//! Numbers at any bit position.

/// Where a number of more than 64 bits leaves the position: beyond the end of every file.
const OVERFLOWED: usize = usize::MAX / 2;

/// A position in a run of bytes. Beyond their end all bits are zero, so nothing here fails, and
/// callers check the position once per record.
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    pub bytes: &'a [u8],
    pub position: usize,
}

impl Bits<'_> {
    /// The next 57 bits or more.
    #[inline(always)]
    fn window(&self) -> u64 {
        let byte = self.position / 8;
        let word = match self.bytes.get(byte..byte + 8).and_then(<[u8]>::first_chunk) {
            Some(&word) => word,
            None => last_word(self.bytes, byte),
        };
        u64::from_le_bytes(word) >> (self.position % 8)
    }

    /// A number of up to 32 bits.
    #[inline(always)]
    pub fn fixed(&mut self, width: u32) -> u64 {
        let value = self.window() & low_bits(width);
        self.position += width as usize;
        value
    }

    /// A number in chunks of 2 to 32 bits, where the top bit of each says that another follows.
    #[inline(always)]
    pub fn vbr(&mut self, width: u32) -> u64 {
        self.chunks(width, 1 << (width - 1))
    }

    /// As [`Self::vbr`] if `more` is the top bit of a chunk, and as [`Self::fixed`] if it is zero.
    #[inline(always)]
    pub fn chunks(&mut self, width: u32, more: u64) -> u64 {
        let mut chunk = self.fixed(width);
        let mut value = chunk & !more;
        let mut shift = 0;
        while chunk & more != 0 {
            shift += width - 1;
            if shift >= u64::BITS {
                self.position = OVERFLOWED;
                break;
            }
            chunk = self.fixed(width);
            value |= (chunk & !more) << shift;
        }
        value
    }

    /// Reads numbers in 6-bit chunks. Most of a file has this form, so the ends of all numbers in a
    /// window are found at once, and short numbers are put together without a branch on their
    /// length.
    #[inline(always)]
    pub fn vbr6_run(&mut self, numbers: &mut [u64]) {
        // The top bit of each of nine chunks. Where it is clear, a number ends.
        const TOP_BITS: u64 = 0o40_40_40_40_40_40_40_40_40;
        const SHORT: u32 = 4 * 6;
        let mut window = 0;
        let mut ends = 0u64;
        for number in numbers {
            if ends == 0 {
                window = self.window();
                ends = !window & TOP_BITS;
            }
            let len = ends.trailing_zeros() + 1;
            if len <= SHORT {
                // Keep the bits up to the first end, and close the gaps that the top bits leave.
                let chunks = window & (ends ^ (ends - 1));
                *number = chunks & 0x1F
                    | chunks >> 1 & 0x3E0
                    | chunks >> 2 & 0x7C00
                    | chunks >> 3 & 0xF_8000;
                window >>= len;
                ends >>= len;
                self.position += len as usize;
            } else {
                *number = self.vbr(6);
                ends = 0;
            }
        }
    }

    /// Moves to the next multiple of 32 bits.
    pub fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }
}

#[inline(always)]
fn low_bits(count: u32) -> u64 {
    (1 << count) - 1
}

#[cold]
fn last_word(bytes: &[u8], start: usize) -> [u8; 8] {
    let rest = bytes.get(start..).unwrap_or_default();
    let mut word = [0; 8];
    word[..rest.len()].copy_from_slice(rest);
    word
}
