//! The types of generated values, and the numbers at their edges.

use crate::support::random::Random;
use std::fmt;

/// A row of inputs has this many numbers of each of [`STORED`], one list after the other.
pub const INPUTS_PER_TYPE: usize = 32;
pub const STORED: [Ty; 7] = [
    Ty::int(64),
    Ty::float(64),
    Ty::int(32),
    Ty::float(32),
    Ty::int(16),
    Ty::float(16),
    Ty::int(8),
];

/// A number or a vector of numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ty {
    pub is_float: bool,
    pub bits: u32,
    pub lanes: Option<u32>,
}

impl Ty {
    pub const fn int(bits: u32) -> Self {
        Self {
            is_float: false,
            bits,
            lanes: None,
        }
    }

    pub const fn float(bits: u32) -> Self {
        Self {
            is_float: true,
            bits,
            lanes: None,
        }
    }

    pub fn any(random: &mut Random, is_float: bool) -> Self {
        let lanes = if random.one_in(3) {
            Some(random.pick(&[1, 2, 2, 3, 4, 4, 8, 16]))
        } else {
            None
        };
        Self::any_with(random, is_float, lanes)
    }

    pub fn any_with(random: &mut Random, is_float: bool, lanes: Option<u32>) -> Self {
        let widths: &[u32] = match (is_float, lanes) {
            (true, _) => &[16, 32, 32, 64, 64],
            (false, Some(_)) => &[1, 8, 16, 32, 32, 64],
            (false, None) => &[1, 8, 16, 32, 32, 32, 64, 64, 2, 7, 24, 33, 48],
        };
        Self {
            is_float,
            bits: random.pick(widths),
            lanes,
        }
    }

    pub fn scalar(self) -> Self {
        Self {
            lanes: None,
            ..self
        }
    }

    /// The integers of this width, in as many lanes.
    pub fn with_bits(self, bits: u32) -> Self {
        Self {
            is_float: false,
            bits,
            ..self
        }
    }

    /// As in the names of intrinsics.
    pub fn suffix(self) -> String {
        let lanes = self
            .lanes
            .map_or(String::new(), |lanes| format!("v{lanes}"));
        format!(
            "{lanes}{}{}",
            if self.is_float { 'f' } else { 'i' },
            self.bits
        )
    }

    /// The constant that has these bits in every lane.
    pub fn splat(self, bits: u64) -> String {
        self.constant(|| bits)
    }

    pub fn constant(self, mut bits: impl FnMut() -> u64) -> String {
        let mut number = || match (self.is_float, self.bits, bits()) {
            (false, width, bits) => {
                ((bits << (64 - width)).cast_signed() >> (64 - width)).to_string()
            }
            (true, 16, bits) => format!("0xH{:04X}", bits as u16),
            (true, 32, bits) => format!(
                "0x{:016X}",
                f64::from(f32::from_bits(bits as u32)).to_bits()
            ),
            (true, _, bits) => format!("0x{bits:016X}"),
        };
        match self.lanes {
            None => number(),
            Some(lanes) => format!(
                "<{}>",
                Vec::from_iter((0..lanes).map(|_| format!("{} {}", self.scalar(), number())))
                    .join(", ")
            ),
        }
    }

    /// The bits of a number at or near an edge of the type, or of an ordinary one.
    pub fn edge(self, random: &mut Random) -> u64 {
        let sign = 1u64 << (self.bits - 1);
        if !self.is_float {
            let power = 1 << random.below(self.bits as usize);
            let any = random.bits();
            let near = random.pick(&[
                0,
                0,
                sign,
                sign,
                power,
                power.wrapping_neg(),
                self.bits.into(),
                any,
                any >> 56,
            ]);
            return near.wrapping_add(random.pick(&[0, 0, 1, u64::MAX]));
        }
        let fraction = [10, 23, 52][self.bits.ilog2() as usize - 4];
        let unit = 1u64 << fraction;
        let infinity = (sign - 1) >> fraction << fraction;
        let one = infinity >> 1 & !(unit - 1);
        let power = (one
            + unit * random.pick(&[0, 1, 6, 7, 8, 10, 15, 16, 23, 24, 31, 32, 52, 63, 64]))
        .min(infinity - unit);
        let ordinary = one - 2 * unit + random.bits() % (12 * unit);
        let nan = infinity | unit >> 1;
        let halves = [one - unit, one | unit >> 1, (one + unit) | unit >> 2];
        let edges = [
            0,
            1,
            unit - 1,
            unit,
            infinity - 1,
            infinity,
            nan,
            power - 1,
            power,
            power + 1,
            random.pick(&halves),
        ];
        let edge = random.pick(&edges);
        random.pick(&[edge, ordinary]) | random.pick(&[0, sign])
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.lanes, self.is_float) {
            (Some(lanes), _) => write!(f, "<{lanes} x {}>", self.scalar()),
            (None, true) => {
                f.write_str(["half", "float", "double"][self.bits.ilog2() as usize - 4])
            }
            (None, false) => write!(f, "i{}", self.bits),
        }
    }
}

pub fn input_row(random: &mut Random) -> Vec<u8> {
    let numbers = STORED.iter().flat_map(|&ty| [ty; INPUTS_PER_TYPE]);
    numbers
        .flat_map(|ty| {
            ty.edge(random)
                .to_le_bytes()
                .into_iter()
                .take(ty.bits as usize / 8)
        })
        .collect()
}

/// Where the inputs of a type start in their row. For a type that has none, that is the row's
/// length.
pub fn input_offset(ty: Ty) -> usize {
    STORED
        .iter()
        .take_while(|&&other| other != ty)
        .map(|other| other.bits as usize / 8 * INPUTS_PER_TYPE)
        .sum()
}
