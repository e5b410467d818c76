//! Gives each fragment its ids in the module, and merges the declarations of all.

use smallvec::SmallVec;
use spirv::{Decoration, LinkageType, Op};
use syclink_ir::{Linkage, SymbolId};

use super::layout::{Placements, relocate};
use super::part::{Part, Result, blame};
use crate::debug::writer::DebugWriter;
use crate::declarations::{Declarations, max_operands};
use crate::feature::{Feature, Features};
use crate::fragment::{Declaration, Identity, Kind, Section, Summary, Word};
use crate::lower::builtin_variable_name;
use crate::options::Options;
use crate::words::{Words, string_words};

/// Room for the names or the decorations of a small image.
const RESERVED_WORDS: usize = 128;

/// How many variables may wait for each other's addresses. Each is a level of recursion.
const MAX_VARIABLE_CHAIN: usize = 4096;

/// What is known of a part once something refers to it.
#[derive(Clone, Default)]
pub(super) struct Placed {
    /// Zero until then.
    pub id: u32,
    pub summary: Summary,
    written: bool,
    /// The parts that it refers to.
    pub uses: SmallVec<[u32; 4]>,
    /// The variables without a symbol that it uses.
    pub variables: SmallVec<[u32; 4]>,
}

pub(super) struct Module<'a> {
    pub parts: &'a [Part<'a>],
    options: &'a Options,
    pub placed: Vec<Placed>,
    /// The functions that have an id, in the order in which they are written.
    pub functions: Vec<usize>,
    variable_chain: usize,
    pub open_cl: Option<u32>,
    pub debug: Option<DebugWriter>,

    pub execution_modes: Words,
    pub names: Words,
    pub decorations: Words,
    pub declarations: Declarations,
    pub imported: Placements<'a>,
    pub defined: Placements<'a>,
}

impl<'a> Module<'a> {
    pub fn new(parts: &'a [Part<'a>], options: &'a Options) -> Self {
        Self {
            parts,
            options,
            placed: vec![Placed::default(); parts.len()],
            functions: Vec::new(),
            variable_chain: 0,
            open_cl: None,
            debug: None,
            execution_modes: Words::default(),
            names: Words::with_capacity(RESERVED_WORDS),
            decorations: Words::with_capacity(RESERVED_WORDS),
            declarations: Declarations::new(),
            imported: Placements::default(),
            defined: Placements::default(),
        }
    }

    /// The id of a part. A variable is written at once, since it must precede its users; a function
    /// is queued.
    pub fn id_of(&mut self, index: usize) -> Result<u32> {
        if self.placed[index].id == 0 {
            self.placed[index].id = self.declarations.new_id();
            self.placed[index].summary = self.parts[index].translated()?.summary;
            if self.placed[index].summary.kind != Kind::Variable {
                self.functions.push(index);
            } else if self.variable_chain < MAX_VARIABLE_CHAIN {
                self.variable_chain += 1;
                self.place(index)?;
                self.variable_chain -= 1;
            }
        }
        Ok(self.placed[index].id)
    }

    pub fn place(&mut self, index: usize) -> Result<()> {
        let part = self.parts[index];
        let fragment = part.translated()?;
        let mut ids = SmallVec::<[u32; 64]>::with_capacity(fragment.declarations.len());
        ids.push(self.placed[index].id);
        for declaration in &fragment.declarations[1..] {
            ids.push(self.declare(index, declaration, &ids)?);
        }
        let base = self.declarations.bound;
        self.declarations.bound = base
            .checked_add(fragment.summary.locals)
            .ok_or_else(|| blame(part, "more ids than SPIR-V has"))?;
        match (fragment.summary.kind, part.linkage) {
            // A variable stands among the types and constants, which may refer to it.
            (Kind::Variable, _) => {
                let relocated = |section| {
                    let words = fragment.section(section).iter();
                    words.map(|&word| relocate(word, base, &ids))
                };
                self.decorations.0.extend(relocated(Section::Decorations));
                self.declarations.words.0.extend(relocated(Section::Code));
            }
            (_, None) => self.imported.add(fragment, base, &ids),
            (_, Some(_)) => self.defined.add(fragment, base, &ids),
        }
        self.declarations.features = self.declarations.features.union(fragment.summary.features);
        self.placed[index].written = true;
        // A kernel has its name through its entry point, and must have no linkage (section 2.16.1).
        if fragment.summary.kind == Kind::Kernel {
            return Ok(());
        }
        self.name(part, ids[0])
            .ok_or_else(|| blame(part, "a name that is too long for SPIR-V"))
    }

    /// Gives a part its name and linkage.
    fn name(&mut self, part: Part<'_>, id: u32) -> Option<()> {
        // It still gets a name, since drivers make a symbol of it in their native code.
        if part.is_anonymous && part.linkage.is_some() {
            return self.name_as(id, &format!("private.{id}"), None);
        }
        let linkage = match part.linkage {
            None => Some(LinkageType::Import),
            // Nothing can import it, and consumers would take two of them for one.
            Some(_) if part.name.is_empty() => None,
            Some(Linkage::LinkOnceOdr) if self.options.allows(Feature::LinkOnceOdr) => {
                self.declarations.features.insert(Feature::LinkOnceOdr);
                Some(LinkageType::LinkOnceODR)
            }
            Some(_) if part.is_visible() => Some(LinkageType::Export),
            Some(_) => None,
        };
        self.name_as(id, part.name, linkage)
    }

    fn name_as(&mut self, id: u32, name: &str, linkage: Option<LinkageType>) -> Option<()> {
        if let Some(linkage) = linkage {
            self.declarations.features.insert(Feature::Linkage);
            let operands = [id, Decoration::LinkageAttributes as u32]
                .into_iter()
                .chain(string_words(name.as_bytes()))
                .chain([linkage as u32]);
            self.decorations.write(Op::Decorate, operands)?;
        }
        if !name.is_empty() {
            self.names.write_named(Op::Name, id, name.as_bytes())?;
        }
        Some(())
    }

    /// The id of a declaration of part `user`, given the ids of the earlier ones.
    fn declare(&mut self, user: usize, declaration: &Declaration, ids: &[u32]) -> Result<u32> {
        let part = self.parts[user];
        match *declaration {
            Declaration::Symbol(symbol) => self.use_symbol(user, symbol),
            Declaration::OpenCl => {
                let new_id = || self.declarations.new_id();
                Ok(*self.open_cl.get_or_insert_with(new_id))
            }
            Declaration::Debug(item) => {
                let debug = self.debug.get_or_insert_with(|| {
                    DebugWriter::new(&mut self.declarations, self.options.debug)
                });
                Ok(debug.item(&mut self.declarations, part.scope, ids[0], item))
            }
            Declaration::Instruction {
                opcode,
                ty,
                ref operands,
                identity,
            } => {
                let all_operands = part.translated()?.section(Section::Operands);
                let operands = &all_operands[operands.start as usize..operands.end as usize];
                if operands.len() > max_operands(ty.is_some()) {
                    let allowed = self
                        .options
                        .check(Features::from_iter([Feature::LongComposites]));
                    allowed.map_err(|cause| (part.symbol, cause))?;
                }
                let relocate = |&word: &Word| relocate(word, 0, ids);
                let declared = self.declarations.declare(
                    opcode,
                    ty.as_ref().map(relocate),
                    operands.iter().map(relocate),
                    identity,
                );
                let declared = declared
                    .ok_or_else(|| blame(part, "a declaration of more than 65,535 words"))?;
                if declared.is_new {
                    self.identify(declared.id, identity);
                }
                if opcode == Op::Variable as u16 {
                    self.placed[user].variables.push(declared.id);
                }
                Ok(declared.id)
            }
        }
    }

    fn use_symbol(&mut self, user: usize, symbol: SymbolId) -> Result<u32> {
        let part = self.parts[user];
        let used = self.parts.binary_search_by_key(&symbol, |part| part.symbol);
        let used = used.map_err(|_| blame(part, "a symbol that no image can hold"))?;
        let id = self.id_of(used)?;
        self.placed[user].uses.push(used as u32);
        match self.placed[used].summary.kind {
            // An entry point must not be called (section 2.16.1).
            Kind::Kernel => Err(blame(part, "a kernel as an ordinary function")),
            Kind::Variable if !self.placed[used].written => {
                Err(blame(part, "a cycle or long chain of initializers"))
            }
            _ => Ok(id),
        }
    }

    /// Writes the decorations that set a declaration apart.
    fn identify(&mut self, id: u32, identity: Identity) {
        match identity {
            Identity::None => {}
            Identity::PackedStruct => self.decorate(id, Decoration::CPacked, None),
            Identity::SideEffects => self.decorate(id, Decoration::SideEffectsINTEL, None),
            Identity::SpecId(spec_id) => self.decorate(id, Decoration::SpecId, Some(spec_id)),
            Identity::BuiltIn(builtin) => {
                let name = builtin_variable_name(builtin);
                self.name_as(id, name, Some(LinkageType::Import));
                self.decorate(id, Decoration::Constant, None);
                self.decorate(id, Decoration::BuiltIn, Some(builtin));
            }
            Identity::ConstantData { alignment } => {
                self.decorate(id, Decoration::Constant, None);
                self.decorate(id, Decoration::Alignment, Some(alignment));
            }
        }
    }

    fn decorate(&mut self, id: u32, decoration: Decoration, operand: Option<u32>) {
        let operands = [id, decoration as u32].into_iter().chain(operand);
        self.decorations.write(Op::Decorate, operands);
    }
}
