//! Programs that read SPIR-V as drivers do. What they take from the stock tools, they must take
//! from syclink.

use super::{Result, process};
use spirv::Op;
use std::fs;
use std::process::Command;

#[derive(Clone, Copy, Debug)]
pub enum Reader {
    Validator,
    /// Drivers that people have installed contain Khronos readers of this age.
    OldKhronos,
    IntelGpu,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    Taken,
    RefusedFromBoth,
}

impl Reader {
    /// Fails if only our image is refused. `stock` gives the stock images that correspond to it.
    pub fn judge(
        self,
        ours: &[u8],
        stock: impl FnOnce() -> Result<Vec<Vec<u8>>>,
    ) -> Result<Verdict> {
        let Some(complaint) = self.complaint(ours)? else {
            return Ok(Verdict::Taken);
        };
        let mut others = Vec::new();
        for mut image in stock()? {
            if let Self::Validator = self {
                image = at_least_1_2(image);
            }
            others.extend(self.complaint(&image)?);
        }
        // The validator stops at its first complaint, so another one about the stock image says
        // nothing about this.
        let is_excused = match self {
            Self::Validator => others.iter().any(|other| kind(other) == kind(&complaint)),
            Self::OldKhronos | Self::IntelGpu => !others.is_empty(),
        };
        if is_excused {
            return Ok(Verdict::RefusedFromBoth);
        }
        Err(format!(
            "{self:?} refuses our image: {complaint}\nof the stock one it says: {others:?}"
        )
        .into())
    }

    pub fn complaint(self, image: &[u8]) -> Result<Option<String>> {
        let folder = tempfile::tempdir()?;
        let image = if let Self::Validator = self {
            without_debug_records(image)
        } else {
            image.into()
        };
        fs::write(folder.path().join("image.spv"), image)?;
        let (program, options): (_, &[&str]) = match self {
            Self::Validator => ("spirv-val", &[]),
            Self::OldKhronos => ("llvm-spirv-14", &["-r"]),
            Self::IntelGpu => ("ocloc", &["-device", "pvc", "-spirv_input", "-file"]),
        };
        let outcome = process::run(
            Command::new(program)
                .args(options)
                .arg("image.spv")
                .current_dir(&folder),
        )?;
        if outcome.status.success() {
            return Ok(None);
        }
        Ok(Some(outcome.stderr + &outcome.stdout))
    }
}

/// The words of a complaint's first line, without those that have ids, names or positions in them.
fn kind(complaint: &str) -> Vec<&str> {
    let words = complaint.lines().next().unwrap_or_default().split(' ');
    words
        .filter(|word| !word.contains(|letter: char| letter.is_ascii_digit()))
        .collect()
}

/// The stock translator writes `OpDecorateId` into older versions too. That complaint would hide
/// all others.
fn at_least_1_2(mut image: Vec<u8>) -> Vec<u8> {
    const MINOR_VERSION: usize = 5;
    image[MINOR_VERSION] = image[MINOR_VERSION].max(2);
    image
}

/// The validator does not know the compiler's form of debug information, and would stop at its
/// first record.
fn without_debug_records(image: &[u8]) -> Vec<u8> {
    const HEADER_BYTES: usize = 20;
    let mut kept = image[..HEADER_BYTES].to_vec();
    let mut rest = &image[HEADER_BYTES..];
    let mut debug_set = None;
    while let [low, high, words_low, words_high, ..] = *rest {
        let instruction = rest
            .split_off(..4 * usize::from(u16::from_le_bytes([words_low, words_high])))
            .unwrap();
        let word = |index: usize| &instruction[4 * index..][..4];
        match Op::from_u32(u16::from_le_bytes([low, high]).into()) {
            Some(Op::ExtInstImport) if instruction[8..].starts_with(b"NonSemantic") => {
                debug_set = Some(word(1))
            }
            Some(Op::ExtInst) if debug_set == Some(word(3)) => {}
            _ => kept.extend(instruction),
        }
    }
    kept
}
