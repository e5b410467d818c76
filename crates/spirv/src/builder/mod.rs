//! Writes a fragment. This layer knows SPIR-V and nothing of LLVM.

mod arithmetic;
mod types;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{Decoration, Op, OpenclStd100Op};
use syclink_ir::SymbolId;

pub(crate) use self::types::{Shape, Ty, number_words};
use crate::debug::item::Item;
use crate::debug::set::Instruction;
use crate::error::{Result, unsupported};
use crate::feature::Feature;
use crate::fragment::{Declaration, Fragment, Identity, SECTIONS, Section, Summary, Word};
use crate::options::Options;

/// An array of words, from ids, values, types and numbers.
macro_rules! words {
    ($($word:expr),* $(,)?) => { [$($crate::fragment::Word::from($word)),*] };
}
pub(crate) use words;

/// The operands of one instruction.
pub(crate) type Operands = SmallVec<[Word; 8]>;

/// A value and its type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Val {
    pub id: Word,
    pub ty: Ty,
}

impl From<Val> for Word {
    fn from(value: Val) -> Self {
        value.id
    }
}

impl From<u32> for Word {
    fn from(literal: u32) -> Self {
        Self::Literal(literal)
    }
}

/// A fragment under construction. Its buffers serve one fragment after another.
#[derive(Default)]
pub(crate) struct Builder {
    pub summary: Summary,
    sections: [Vec<Word>; SECTIONS],
    declarations: Vec<Declaration>,
    /// The shape of each declaration that is a type.
    shapes: Vec<Shape>,
    simple_types: FxHashMap<Shape, Ty>,
    compound_types: FxHashMap<Operands, Ty>,
    numbers: FxHashMap<(Ty, u128), Word>,
    symbols: FxHashMap<SymbolId, Word>,
    open_cl: Option<Word>,
    debug_items: FxHashMap<Item, Word>,
    /// The function's `OpVariable`s, which must open its first block.
    variables: Vec<Word>,
    has_overlong_instruction: bool,
}

impl Builder {
    /// Starts the fragment of a symbol, and returns its id.
    pub fn start(&mut self, symbol: SymbolId) -> Word {
        self.summary = Summary::default();
        self.sections.iter_mut().for_each(Vec::clear);
        self.declarations.clear();
        self.shapes.clear();
        self.simple_types.clear();
        self.compound_types.clear();
        self.numbers.clear();
        self.symbols.clear();
        self.open_cl = None;
        self.debug_items.clear();
        self.variables.clear();
        self.has_overlong_instruction = false;
        self.symbol(symbol)
    }

    pub fn finish(&mut self, options: &Options) -> Result<Fragment> {
        if self.has_overlong_instruction {
            return Err(unsupported("an instruction of more than 65,535 words"));
        }
        options.check(self.summary.features)?;
        Ok(Fragment::new(
            self.summary,
            &self.declarations,
            &self.sections,
        ))
    }

    pub fn need(&mut self, feature: Feature) {
        self.summary.features.insert(feature);
    }

    /// A new id, for an instruction that is still to be written.
    pub fn local(&mut self) -> Word {
        self.summary.locals += 1;
        Word::Local(self.summary.locals - 1)
    }

    pub fn symbol(&mut self, symbol: SymbolId) -> Word {
        if let Some(&id) = self.symbols.get(&symbol) {
            return id;
        }
        let id = Word::Declared(self.add(Declaration::Symbol(symbol), Shape::Other));
        self.symbols.insert(symbol, id);
        id
    }

    /// Declares a constant, or a variable without a symbol.
    pub fn declare(&mut self, op: Op, ty: Ty, operands: &[Word], identity: Identity) -> Val {
        let declaration = self.declaration(op, Some(ty), operands, identity);
        Val {
            id: Word::Declared(self.add(declaration, Shape::Other)),
            ty,
        }
    }

    fn declaration(
        &mut self,
        op: Op,
        ty: Option<Ty>,
        operands: &[Word],
        identity: Identity,
    ) -> Declaration {
        let all = &mut self.sections[Section::Operands as usize];
        let start = all.len() as u32;
        all.extend_from_slice(operands);
        Declaration::Instruction {
            opcode: op as u16,
            ty: ty.map(Word::from),
            operands: start..all.len() as u32,
            identity,
        }
    }

    fn add(&mut self, declaration: Declaration, shape: Shape) -> u32 {
        self.declarations.push(declaration);
        self.shapes.push(shape);
        self.shapes.len() as u32 - 1
    }

    /// Writes an instruction whose operands come in two runs.
    #[inline]
    pub fn write(
        &mut self,
        section: Section,
        opcode: impl Into<u32>,
        first: &[Word],
        rest: &[Word],
    ) {
        let count = 1 + first.len() + rest.len();
        self.has_overlong_instruction |= count > usize::from(u16::MAX);
        let words = &mut self.sections[section as usize];
        words.reserve(count);
        words.push(Word::Literal((count as u32) << 16 | opcode.into()));
        words.extend_from_slice(first);
        words.extend_from_slice(rest);
    }

    /// Writes an instruction without a result.
    pub fn statement(&mut self, opcode: impl Into<u32>, operands: &[Word]) {
        self.write(Section::Code, opcode, operands, &[]);
    }

    /// Writes an instruction with a result.
    #[inline]
    pub fn op(&mut self, opcode: impl Into<u32>, ty: Ty, operands: &[Word]) -> Val {
        let id = self.local();
        self.write(Section::Code, opcode, &words![ty, id], operands);
        Val { id, ty }
    }

    /// Calls a function of `OpenCL.std`.
    pub fn open_cl(&mut self, function: OpenclStd100Op, ty: Ty, operands: &[Word]) -> Val {
        let set = self
            .open_cl
            .unwrap_or_else(|| Word::Declared(self.add(Declaration::OpenCl, Shape::Other)));
        self.open_cl = Some(set);
        let id = self.local();
        self.write(
            Section::Code,
            Op::ExtInst,
            &words![ty, id, set, function as u32],
            operands,
        );
        Val { id, ty }
    }

    /// Asks for a part of the image's debug information.
    pub fn debug_item(&mut self, item: Item) -> Word {
        if let Some(&id) = self.debug_items.get(&item) {
            return id;
        }
        self.need(Feature::NonSemanticInfo);
        let id = Word::Declared(self.add(Declaration::Debug(item), Shape::Other));
        self.debug_items.insert(item, id);
        id
    }

    /// Writes a debug instruction among the code.
    pub fn debug(&mut self, instruction: Instruction, operands: &[Word]) {
        let head = words![
            self.void(),
            self.local(),
            self.debug_item(Item::InstructionSet),
            instruction as u32
        ];
        self.write(Section::Code, Op::ExtInst, &head, operands);
    }

    pub fn decorate(&mut self, target: impl Into<Word>, decoration: Decoration, operands: &[Word]) {
        self.write(
            Section::Decorations,
            Op::Decorate,
            &words![target.into(), decoration as u32],
            operands,
        );
    }

    /// A variable of the function.
    pub fn variable(&mut self, pointee: Ty) -> Val {
        let (ty, id) = (
            self.pointer(spirv::StorageClass::Function, pointee),
            self.local(),
        );
        self.variables.extend(words![
            4 << 16 | Op::Variable as u32,
            ty,
            id,
            spirv::StorageClass::Function as u32
        ]);
        Val { id, ty }
    }

    /// The position of the next word of code.
    pub fn position(&self) -> usize {
        self.sections[Section::Code as usize].len()
    }

    /// Changes a word of code that is already written.
    pub fn patch(&mut self, position: usize, word: Word) {
        self.sections[Section::Code as usize][position] = word;
    }

    /// Inserts the function's variables. Later positions are no longer valid.
    pub fn place_variables(&mut self, position: usize) {
        self.sections[Section::Code as usize].splice(position..position, self.variables.drain(..));
    }
}
