//! Joins fragments into a module.

mod layout;

use smallvec::SmallVec;
use spirv::{
    AddressingModel, Decoration, ExecutionMode, ExecutionModel, LinkageType, MemoryModel, Op,
};
use syclink_ir::{Linkage, Scope, SymbolId};

use self::layout::{Placements, Stretch, relocate};
use crate::debug::writer::DebugWriter;
use crate::declarations::Declarations;
use crate::error::{Unsupported, unsupported};
use crate::feature::{Feature, Version};
use crate::fragment::{Declaration, Fragment, Identity, Kind, Section, Summary, Word};
use crate::lower::builtin_variable_name;
use crate::options::Options;
use crate::words::{MAX_WORDS, Words, string_words};

/// How many variables may wait for each other's addresses. Each is a level of recursion.
const MAX_VARIABLE_CHAIN: usize = 4096;

/// A symbol that a module may hold.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    /// The symbol, by which other fragments refer to it.
    pub symbol: SymbolId,
    /// Its name.
    pub name: &'a str,
    /// The linkage of its definition, or `None` if the fragment is a declaration.
    pub linkage: Option<Linkage>,
    /// Its code, or why it has none. That matters only if it is needed, which builtins and the
    /// names of specialization constants no longer are.
    pub fragment: std::result::Result<&'a Fragment, &'a Unsupported>,
    /// What the fragment was translated from. Debug records are read from it.
    pub scope: Scope<'a>,
}

impl<'a> Part<'a> {
    fn translated(&self) -> Result<&'a Fragment> {
        self.fragment.map_err(|cause| (self.symbol, cause.clone()))
    }

    /// Whether the module offers it to others.
    fn is_visible(&self) -> bool {
        self.linkage
            .is_some_and(|linkage| !linkage.is_local() && linkage != Linkage::AvailableExternally)
    }
}

/// A failure, and the symbol to blame.
type Result<T> = std::result::Result<T, (SymbolId, Unsupported)>;

/// The module of all visible definitions in `parts`, which are sorted by symbol, and of what they
/// refer to.
pub fn assemble(parts: &[Part<'_>], options: &Options) -> Result<Vec<u8>> {
    let mut module = Module::new(parts, options);
    for (index, _) in parts
        .iter()
        .enumerate()
        .filter(|(_, part)| part.is_visible())
    {
        module.id_of(index)?;
    }
    let mut next = 0;
    while let Some(&function) = module.functions.get(next) {
        module.place(function)?;
        next += 1;
    }
    module.finish()
}

/// What is known of a part once something refers to it.
#[derive(Clone, Default)]
struct Placed {
    id: u32,
    summary: Summary,
    written: bool,
    /// The parts that it refers to.
    uses: SmallVec<[u32; 4]>,
    /// The variables without a symbol that it uses.
    variables: SmallVec<[u32; 4]>,
}

struct Module<'a> {
    parts: &'a [Part<'a>],
    options: &'a Options,
    placed: Vec<Placed>,
    /// The functions that have an id, in the order in which they are written.
    functions: Vec<usize>,
    variable_chain: usize,
    open_cl: Option<u32>,
    debug: Option<DebugWriter>,

    execution_modes: Words,
    names: Words,
    decorations: Words,
    declarations: Declarations,
    imported: Placements<'a>,
    defined: Placements<'a>,
}

impl<'a> Module<'a> {
    fn new(parts: &'a [Part<'a>], options: &'a Options) -> Self {
        Self {
            parts,
            options,
            placed: vec![Placed::default(); parts.len()],
            functions: Vec::new(),
            variable_chain: 0,
            open_cl: None,
            debug: None,
            execution_modes: Words::default(),
            names: Words::with_capacity(128),
            decorations: Words::with_capacity(128),
            declarations: Declarations::new(),
            imported: Placements::default(),
            defined: Placements::default(),
        }
    }

    /// The id of a part. A variable is written at once, since it must precede its users; a function
    /// is queued.
    fn id_of(&mut self, index: usize) -> Result<u32> {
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

    fn place(&mut self, index: usize) -> Result<()> {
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
                    fragment
                        .section(section)
                        .iter()
                        .map(|&word| relocate(word, base, &ids))
                };
                self.decorations.0.extend(relocated(Section::Decorations));
                self.declarations.words.0.extend(relocated(Section::Code));
            }
            (_, None) => self.imported.add(fragment, base, &ids),
            (_, Some(_)) => self.defined.add(fragment, base, &ids),
        }
        self.declarations.features = self.declarations.features.union(fragment.summary.features);
        self.placed[index].written = true;
        // A kernel has its name and linkage through its entry point.
        if fragment.summary.kind == Kind::Kernel {
            return Ok(());
        }
        self.name(part, ids[0])
            .ok_or_else(|| blame(part, "a name that is too long for SPIR-V"))
    }

    /// Gives a part its name and linkage.
    fn name(&mut self, part: Part<'_>, id: u32) -> Option<()> {
        let linkage = match part.linkage {
            None => Some(LinkageType::Import),
            // Nothing can import it, and consumers would take two of them for one.
            Some(_) if part.name.is_empty() => None,
            Some(Linkage::LinkOnceOdr) if self.options.allows(Feature::LinkOnceOdr) => {
                self.declarations.features.insert(Feature::LinkOnceOdr);
                Some(LinkageType::LinkOnceODR)
            }
            Some(_) => part.is_visible().then_some(LinkageType::Export),
        };
        self.name_as(id, part.name, linkage)
    }

    fn name_as(&mut self, id: u32, name: &str, linkage: Option<LinkageType>) -> Option<()> {
        let text = || string_words(name.as_bytes());
        if let Some(linkage) = linkage {
            self.declarations.features.insert(Feature::Linkage);
            let operands = [id, Decoration::LinkageAttributes as u32]
                .into_iter()
                .chain(text())
                .chain([linkage as u32]);
            self.decorations.write(Op::Decorate, operands)?;
        }
        if name.is_empty() {
            Some(())
        } else {
            self.names.write(Op::Name, [id].into_iter().chain(text()))
        }
    }

    /// The id of a declaration of part `user`, given the ids of the earlier ones.
    fn declare(&mut self, user: usize, declaration: &Declaration, ids: &[u32]) -> Result<u32> {
        let part = self.parts[user];
        match *declaration {
            Declaration::Symbol(symbol) => {
                let used = self.parts.binary_search_by_key(&symbol, |part| part.symbol);
                let used = used.map_err(|_| blame(part, "a symbol that no image can hold"))?;
                let id = self.id_of(used)?;
                self.placed[user].uses.push(used as u32);
                match self.placed[used].summary.kind {
                    Kind::Kernel => Err(blame(part, "a kernel as an ordinary function")),
                    Kind::Variable if !self.placed[used].written => {
                        Err(blame(part, "a cycle or long chain of initializers"))
                    }
                    _ => Ok(id),
                }
            }
            Declaration::OpenCl => Ok(*self
                .open_cl
                .get_or_insert_with(|| self.declarations.new_id())),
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
                let operands = &part.translated()?.section(Section::Operands)
                    [operands.start as usize..operands.end as usize];
                if operands.len() > MAX_WORDS - 2 - usize::from(ty.is_some()) {
                    self.options
                        .check([Feature::LongComposites].into_iter().collect())
                        .map_err(|it| (part.symbol, it))?;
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
                self.placed[user]
                    .variables
                    .extend((opcode == Op::Variable as u16).then_some(declared.id));
                Ok(declared.id)
            }
        }
    }

    fn identify(&mut self, id: u32, identity: Identity) {
        match identity {
            Identity::None => {}
            Identity::PackedStruct => self
                .decorations
                .short(Op::Decorate, [id, Decoration::CPacked as u32]),
            Identity::SideEffects => self
                .decorations
                .short(Op::Decorate, [id, Decoration::SideEffectsINTEL as u32]),
            Identity::SpecId(spec_id) => self
                .decorations
                .short(Op::Decorate, [id, Decoration::SpecId as u32, spec_id]),
            Identity::BuiltIn(builtin) => {
                self.name_as(
                    id,
                    builtin_variable_name(builtin),
                    Some(LinkageType::Import),
                );
                self.decorations
                    .short(Op::Decorate, [id, Decoration::Constant as u32]);
                self.decorations
                    .short(Op::Decorate, [id, Decoration::BuiltIn as u32, builtin]);
            }
            Identity::ConstantData { alignment } => {
                self.decorations
                    .short(Op::Decorate, [id, Decoration::Constant as u32]);
                self.decorations
                    .short(Op::Decorate, [id, Decoration::Alignment as u32, alignment]);
            }
        }
    }

    /// Writes an entry point for each kernel, from all that it reaches.
    fn entry_points(&mut self, version: Version) -> Result<Words> {
        let mut entry_points = Words::default();
        let mut visited_by = vec![usize::MAX; self.parts.len()];
        let (mut pending, mut interface) = (Vec::new(), Vec::new());
        for &kernel in self
            .functions
            .iter()
            .filter(|&&index| self.placed[index].summary.kind == Kind::Kernel)
        {
            let mut forbids_contraction = false;
            pending.push(kernel);
            while let Some(index) = pending.pop() {
                let (summary, placed) = (self.placed[index].summary, &self.placed[index]);
                forbids_contraction |= summary.forbids_contraction;
                interface.extend(
                    placed
                        .variables
                        .iter()
                        .chain((summary.kind == Kind::Variable).then_some(&placed.id)),
                );
                let uses = placed.uses.iter().map(|&used| used as usize);
                pending.extend(
                    uses.filter(|&used| std::mem::replace(&mut visited_by[used], kernel) != kernel),
                );
            }
            // Before 1.4 the interface lists only input and output variables, which kernels do not
            // have.
            interface.retain(|_| version >= Version(4));
            interface.sort_unstable();
            interface.dedup();
            let (part, id) = (self.parts[kernel], self.placed[kernel].id);
            let head = [ExecutionModel::Kernel as u32, id]
                .into_iter()
                .chain(string_words(part.name.as_bytes()));
            let written = entry_points.write(Op::EntryPoint, head.chain(interface.drain(..)));
            written.ok_or_else(|| blame(part, "more variables than an entry point can list"))?;
            if forbids_contraction {
                self.execution_modes.short(
                    Op::ExecutionMode,
                    [id, ExecutionMode::ContractionOff as u32],
                );
            }
        }
        Ok(entry_points)
    }

    fn finish(mut self) -> Result<Vec<u8>> {
        let Declarations {
            mut features,
            bound,
            ..
        } = self.declarations;
        let version = features
            .requirements()
            .map(|it| it.version)
            .max()
            .unwrap_or_default();
        let entry_points = self.entry_points(version)?;
        if entry_points.0.is_empty() {
            features.insert(Feature::Linkage);
        }
        if version >= Version(4) {
            features = features.without([Feature::NoWrap].into_iter().collect());
        }

        const GENERATOR: u32 = 0;
        let mut head = Words::with_capacity(96);
        head.0.extend([
            spirv::MAGIC_NUMBER,
            1 << 16 | u32::from(version.0) << 8,
            GENERATOR,
            bound,
            0,
        ]);
        features
            .requirements()
            .filter_map(|it| it.capability)
            .for_each(|it| head.short(Op::Capability, [it]));
        let mut previous = None;
        for extension in features.requirements().filter_map(|it| it.extension) {
            if previous.replace(extension) != Some(extension) {
                head.write(Op::Extension, string_words(extension.as_bytes()));
            }
        }
        let debug_set = self.debug.as_ref().map(|debug| debug.set);
        for (id, name) in [
            (self.open_cl, "OpenCL.std"),
            (debug_set, "NonSemantic.Shader.DebugInfo.200"),
        ] {
            if let Some(id) = id {
                head.write(
                    Op::ExtInstImport,
                    [id].into_iter().chain(string_words(name.as_bytes())),
                );
            }
        }
        head.short(
            Op::MemoryModel,
            [
                AddressingModel::Physical64 as u32,
                MemoryModel::OpenCL as u32,
            ],
        );

        let mut source = Words::default();
        if let Some(language) = self
            .parts
            .iter()
            .find_map(|part| part.fragment.ok()?.summary.source)
        {
            source.short(Op::Source, language);
        }
        let (strings, records) = self
            .debug
            .map(|debug| (debug.strings, debug.records))
            .unwrap_or_default();
        Ok(layout::bytes(&[
            Stretch::Words(&head),
            Stretch::Words(&entry_points),
            Stretch::Fragments(&self.defined, Section::ExecutionModes),
            Stretch::Words(&self.execution_modes),
            Stretch::Words(&strings),
            Stretch::Words(&source),
            Stretch::Words(&self.names),
            Stretch::Fragments(&self.defined, Section::Aliasing),
            Stretch::Words(&self.decorations),
            Stretch::Fragments(&self.imported, Section::Decorations),
            Stretch::Fragments(&self.defined, Section::Decorations),
            Stretch::Words(&self.declarations.words),
            Stretch::Words(&records),
            Stretch::Fragments(&self.imported, Section::Code),
            Stretch::Fragments(&self.defined, Section::Code),
        ]))
    }
}

fn blame(part: Part<'_>, what: &'static str) -> (SymbolId, Unsupported) {
    (part.symbol, unsupported(what))
}
