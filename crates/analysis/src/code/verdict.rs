//! What a comparison can find.

use std::fmt;

/// How two copies of a kernel compare. A later one outweighs an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// They compute the same.
    Same,
    /// No difference was found, but there may be one.
    NotProvable(Obstacle),
    /// Their code differs, and not in a way in which two linkers are known to.
    Different,
}

/// Why a kernel could not be proved to be the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Obstacle {
    OtherExpansion,
    /// With its key in `docs/differences.md`.
    OtherFlow(&'static str),
    OtherMachineCode,
    MovedConstants,
    SharedData,
    UnknownInstruction,
    OtherFormat,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OtherExpansion => {
                "the linkers expand an intrinsic in their own ways; trials agree"
            }
            Self::OtherFlow(key) => return write!(f, "the linkers are known to differ: {key}"),
            Self::OtherMachineCode => {
                "a back end has made other machine code of each linker's image"
            }
            Self::MovedConstants => {
                "the linkers have laid out specialization constants differently"
            }
            Self::SharedData => "its machine code is the same, but not all data of its image",
            Self::UnknownInstruction => "it has an instruction that syclink does not know",
            Self::OtherFormat => "the formats of its code cannot be compared",
        })
    }
}

/// The size of a kernel with all that it reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CodeSize {
    /// In bytes, unless it is bitcode.
    pub amount: u64,
    /// Bitcode is measured in instructions.
    pub is_bitcode: bool,
}

impl fmt::Display for CodeSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit = if self.is_bitcode { "instr" } else { "B" };
        write!(f, "{} {unit}", self.amount)
    }
}
