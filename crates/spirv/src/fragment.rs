//! Relocatable SPIR-V.

use std::ops::Range;

use syclink_ir::SymbolId;

use crate::debug::item::Item;
use crate::feature::Features;

/// One word of an instruction, before ids are final.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Word {
    Literal(u32),
    /// An id that the fragment's own instructions define, counted from zero.
    Local(u32),
    /// The id of one of the fragment's declarations, by its index.
    Declared(u32),
}

impl From<u32> for Word {
    fn from(literal: u32) -> Self {
        Self::Literal(literal)
    }
}
/// Something at module level that a fragment needs. Assembly makes equal ones one.
#[derive(Clone, Debug)]
pub(crate) enum Declaration {
    /// A function or variable, which has a fragment of its own.
    Symbol(SymbolId),
    /// The `OpenCL.std` instruction set.
    OpenCl,
    /// A part of the debug information.
    Debug(Item),
    /// A type, a constant or a variable without a symbol. Its operands are earlier declarations and
    /// literals.
    Instruction {
        opcode: u16,
        ty: Option<Word>,
        operands: Range<u32>,
        identity: Identity,
    },
}

/// What sets a declaration apart from others with the same words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Identity {
    None,
    PackedStruct,
    SpecId(u32),
    /// A built-in variable, by its number.
    BuiltIn(u32),
    /// Inline assembly that may not be moved or dropped.
    SideEffects,
    /// A variable that never changes.
    ConstantData {
        alignment: u32,
    },
}

/// The parts of a fragment's words, which go to different sections of a module.
#[derive(Clone, Copy)]
pub(crate) enum Section {
    /// The operands of declarations.
    Operands,
    ExecutionModes,
    /// Alias domains, scopes and lists.
    Aliasing,
    Decorations,
    /// A whole function, or the `OpVariable` of a variable.
    Code,
}

pub(crate) const SECTIONS: usize = Section::Code as usize + 1;

/// What a fragment stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    #[default]
    Function,
    Kernel,
    Variable,
}

/// What assembly must know of a fragment beyond its words.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Summary {
    pub kind: Kind,
    pub features: Features,
    /// The number of local ids.
    pub locals: u32,
    /// Whether the code has arithmetic that must not be fused, or calls code that might.
    pub forbids_contraction: bool,
    /// The language and version of its module.
    pub source: Option<[u32; 2]>,
}

/// The SPIR-V of one function or variable, in a form that can go into any module.
#[derive(Debug)]
pub struct Fragment {
    pub(crate) summary: Summary,
    /// The first one is the fragment's own symbol.
    pub(crate) declarations: Box<[Declaration]>,
    words: Box<[Word]>,
    ends: [usize; SECTIONS],
}

impl Fragment {
    pub(crate) fn new(
        summary: Summary,
        declarations: &[Declaration],
        sections: &[Vec<Word>; SECTIONS],
    ) -> Self {
        let mut end = 0;
        let ends = sections.each_ref().map(|section| {
            end += section.len();
            end
        });
        Self {
            summary,
            declarations: declarations.into(),
            words: sections.concat().into(),
            ends,
        }
    }

    pub(crate) fn section(&self, section: Section) -> &[Word] {
        let start = match (section as usize).checked_sub(1) {
            Some(previous) => self.ends[previous],
            None => 0,
        };
        &self.words[start..self.ends[section as usize]]
    }
}
