//! Writes a module's bytes. Fragments are renumbered straight into their places, those of a large
//! module on all cores.

use std::ops::Range;

use crate::fragment::{Fragment, SECTIONS, Section, Word};
use crate::words::Words;

/// Less than this is not worth another thread.
const PARALLEL_BYTES: usize = 128 << 10;

/// A fragment with its final ids.
struct Placement<'a> {
    fragment: &'a Fragment,
    /// The id of its first local.
    base: u32,
    /// Where the ids of its declarations are.
    ids: Range<usize>,
    /// The words of the earlier placements, in each section.
    starts: [usize; SECTIONS],
}

/// Fragments in the order in which they are written.
#[derive(Default)]
pub(super) struct Placements<'a> {
    all: Vec<Placement<'a>>,
    ids: Vec<u32>,
    lengths: [usize; SECTIONS],
}

/// A stretch of a module.
pub(super) enum Stretch<'s, 'a> {
    Words(&'s Words),
    /// One section of each of these fragments.
    Fragments(&'s Placements<'a>, Section),
}

impl<'a> Placements<'a> {
    pub fn add(&mut self, fragment: &'a Fragment, base: u32, ids: &[u32]) {
        let first = self.ids.len();
        self.ids.extend_from_slice(ids);
        self.all.push(Placement {
            fragment,
            base,
            ids: first..self.ids.len(),
            starts: self.lengths,
        });
        for section in [
            Section::ExecutionModes,
            Section::Aliasing,
            Section::Decorations,
            Section::Code,
        ] {
            self.lengths[section as usize] += fragment.section(section).len();
        }
    }

    fn write(&self, placements: &[Placement<'_>], section: Section, mut out: &mut [[u8; 4]]) {
        if placements.len() > 1 && size_of_val(out) > PARALLEL_BYTES {
            let (left, right) = placements.split_at(placements.len() / 2);
            let start = |half: &[Placement<'_>]| half[0].starts[section as usize];
            let (left_out, right_out) = out.split_at_mut(start(right) - start(left));
            rayon::join(
                || self.write(left, section, left_out),
                || self.write(right, section, right_out),
            );
            return;
        }
        for placement in placements {
            let words = placement.fragment.section(section);
            let ids = &self.ids[placement.ids.clone()];
            let place = out
                .split_off_mut(..words.len())
                .expect("the section was measured");
            for (out, &word) in place.iter_mut().zip(words) {
                *out = relocate(word, placement.base, ids).to_le_bytes();
            }
        }
    }
}

impl Stretch<'_, '_> {
    fn len(&self) -> usize {
        match *self {
            Self::Words(words) => words.0.len(),
            Self::Fragments(placements, section) => placements.lengths[section as usize],
        }
    }
}

pub(super) fn bytes(stretches: &[Stretch<'_, '_>]) -> Vec<u8> {
    let mut bytes = vec![0; 4 * stretches.iter().map(Stretch::len).sum::<usize>()];
    let mut rest = bytes.as_chunks_mut().0;
    for stretch in stretches {
        let out = rest
            .split_off_mut(..stretch.len())
            .expect("the module was measured");
        match *stretch {
            _ if out.is_empty() => {}
            Stretch::Words(words) => {
                for (out, word) in out.iter_mut().zip(&words.0) {
                    *out = word.to_le_bytes();
                }
            }
            Stretch::Fragments(placements, section) => {
                placements.write(&placements.all, section, out)
            }
        }
    }
    bytes
}

#[inline]
pub(super) fn relocate(word: Word, base: u32, ids: &[u32]) -> u32 {
    match word {
        Word::Literal(literal) => literal,
        Word::Local(local) => base + local,
        Word::Declared(index) => ids[index as usize],
    }
}
