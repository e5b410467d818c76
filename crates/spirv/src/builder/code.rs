//! The builder's state, and the writing of instructions.

use rustc_hash::FxHashMap;
use spirv::{Decoration, Op, OpenclStd100Op, StorageClass};
use syclink_ir::SymbolId;

use super::value::{Operands, Shape, Ty, Val, words};
use crate::debug::item::Item;
use crate::debug::set::Instruction;
use crate::error::{Result, unsupported};
use crate::feature::Feature;
use crate::fragment::{Declaration, Fragment, Identity, SECTIONS, Section, Summary, Word};
use crate::options::Options;
use crate::words::{MAX_WORDS, first_word};

/// A fragment under construction. Its buffers serve one fragment after another.
#[derive(Default)]
pub(crate) struct Builder {
    pub summary: Summary,
    sections: [Vec<Word>; SECTIONS],
    declarations: Vec<Declaration>,
    /// The shape of each declaration that is a type.
    pub(super) shapes: Vec<Shape>,
    pub(super) simple_types: FxHashMap<Shape, Ty>,
    pub(super) compound_types: FxHashMap<Operands, Ty>,
    pub(super) numbers: FxHashMap<(Ty, u128), Word>,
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
        for section in &mut self.sections {
            section.clear();
        }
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

    pub(super) fn declaration(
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

    pub(super) fn add(&mut self, declaration: Declaration, shape: Shape) -> u32 {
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
        self.has_overlong_instruction |= count > MAX_WORDS;
        let words = &mut self.sections[section as usize];
        words.reserve(count);
        words.push(Word::Literal(first_word(opcode, count)));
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
        let set = match self.open_cl {
            Some(set) => set,
            None => Word::Declared(self.add(Declaration::OpenCl, Shape::Other)),
        };
        self.open_cl = Some(set);
        let id = self.local();
        let head = words![ty, id, set, function as u32];
        self.write(Section::Code, Op::ExtInst, &head, operands);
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
        self.decorate_by_number(target, decoration as u32, operands);
    }

    /// For decorations that the Khronos grammar may not list.
    pub fn decorate_by_number(&mut self, target: impl Into<Word>, kind: u32, operands: &[Word]) {
        let head = words![target.into(), kind];
        self.write(Section::Decorations, Op::Decorate, &head, operands);
    }

    /// A variable of the function.
    pub fn variable(&mut self, pointee: Ty) -> Val {
        let ty = self.pointer(StorageClass::Function, pointee);
        let id = self.local();
        let operands = words![ty, id, StorageClass::Function as u32];
        let opening = first_word(Op::Variable, 1 + operands.len());
        self.variables.push(Word::Literal(opening));
        self.variables.extend(operands);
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
