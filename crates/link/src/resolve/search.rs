//! The search from the roots, which binds each reference to the definition that provides its name.

use std::collections::hash_map::Entry;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use syclink_bitcode::Symbol;
use syclink_ir::{Id, Linkage};

use super::file::{Contents, File};
use super::files::{Files, GlobalRef, State};
use super::program::Program;
use super::{numbering, precedence};
use crate::diagnose::clash;
use crate::diagnose::diagnostic::Diagnostic;
use crate::error::Error;
use crate::input::{Input, Modules};
use crate::parallel::{TASK_ITEMS, first_error};

/// How an input takes part in the link.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role<'a> {
    Object,
    /// An archive member that the host linker takes.
    TakenMember,
    /// A library or another member. It only provides what is missing.
    OnDemand,
    /// The same, for a member that lists the names that it defines, and so need not be opened yet.
    Listed(&'a [&'a str]),
}

impl Role<'_> {
    /// Whether its definitions are roots.
    fn is_linked_whole(self) -> bool {
        matches!(self, Self::Object | Self::TakenMember)
    }
}

/// Where the definition of a name is.
#[derive(Clone, Copy)]
enum Provider {
    Open(GlobalRef),
    /// In a member that is not open yet, by its index in [`Modules::members`].
    Listed(usize),
}

struct Resolver<'i, 'a> {
    inputs: &'i Modules<'a>,
    files: Files<'a>,
    providers: FxHashMap<&'a str, Provider>,
    undefined: FxHashMap<&'a str, GlobalRef>,
    /// The definitions in the members that were opened on demand.
    late_members: FxHashMap<usize, FxHashMap<&'a str, GlobalRef>>,
    /// Globals that are kept and not yet read.
    wave: Vec<GlobalRef>,
    /// The definitions that may be kernels, and whose name an earlier file defines too.
    repeated: Vec<GlobalRef>,
}

/// The program, and the kernels whose names clash.
pub(crate) fn resolve<'a>(inputs: &Modules<'a>) -> Result<(Program<'a>, Vec<Diagnostic>), Error> {
    let mut resolver = Resolver {
        inputs,
        files: Files::default(),
        providers: FxHashMap::default(),
        undefined: FxHashMap::default(),
        late_members: FxHashMap::default(),
        wave: Vec::new(),
        repeated: Vec::new(),
    };
    for root in resolver.open_inputs()? {
        resolver.bind(root)?;
    }
    let mut kept = Vec::new();
    while !resolver.wave.is_empty() {
        let read = resolver.read_wave()?;
        for (user, contents) in &read {
            for &global in contents.references() {
                resolver.bind(GlobalRef { global, ..*user })?;
            }
        }
        kept.extend(read);
    }
    // Only here are the definitions that lost still at hand.
    let clashes = resolver.compare_repeated()?;
    let program = numbering::program(resolver.files, kept, inputs.merged);
    Ok((program, clashes))
}

impl<'a> Resolver<'_, 'a> {
    /// Notes the provider of every name, and returns the roots.
    fn open_inputs(&mut self) -> Result<Vec<GlobalRef>, Error> {
        let roles = roles(self.inputs);
        let open_one = |(order, &(input, role))| open(input, role, order);
        let opened = first_error(roles.par_iter().enumerate().map(open_one))?;
        let symbol_counts = opened
            .iter()
            .flatten()
            .map(|file| file.bitcode.symbols().len());
        self.providers.reserve(symbol_counts.sum());

        // What is linked whole gets the first chance to provide each name.
        let role_of = |order: usize| roles[order].1;
        let (whole, on_demand): (Vec<_>, Vec<_>) = opened
            .into_iter()
            .enumerate()
            .partition(|&(order, _)| role_of(order).is_linked_whole());
        let mut roots = Vec::new();
        for (order, files) in whole.into_iter().chain(on_demand) {
            if let Role::Listed(names) = role_of(order) {
                let member = Provider::Listed(order - self.inputs.objects.len());
                for &name in names {
                    self.providers.entry(name).or_insert(member);
                }
            }
            for file in files {
                self.add_file(file, role_of(order), &mut roots)?;
            }
        }
        Ok(roots)
    }

    fn add_file(
        &mut self,
        file: File<'a>,
        role: Role<'a>,
        roots: &mut Vec<GlobalRef>,
    ) -> Result<(), Error> {
        let is_whole = role.is_linked_whole();
        for global in self.files.add(file) {
            let symbol = self.files.symbol(global);
            if symbol.is_definition && has_shared_name(&symbol) {
                let may_replace = match role {
                    Role::Object => true,
                    Role::TakenMember => self.outranks_provider(&symbol),
                    Role::OnDemand | Role::Listed(_) => false,
                };
                let is_first = self.offer(global, may_replace)?;
                if is_whole && !is_first && clash::may_be_kernel(&symbol) {
                    self.repeated.push(global);
                }
            }
            let must_stay = self.inputs.merged || !symbol.linkage.is_discardable();
            let is_root = is_whole && symbol.is_definition && must_stay;
            if is_root || symbol.linkage == Linkage::Appending {
                roots.push(global);
            }
        }
        Ok(())
    }

    /// Whether a member's definition may replace an earlier one. This is asked before any module is
    /// decoded for it.
    fn outranks_provider(&self, symbol: &Symbol<'_>) -> bool {
        match symbol.linkage {
            Linkage::Common => true,
            Linkage::External => match self.providers.get(symbol.name) {
                Some(&Provider::Open(old)) => self.files.symbol(old).linkage != Linkage::External,
                _ => false,
            },
            _ => false,
        }
    }

    /// Offers a definition as the provider of its name, and says whether it is the first.
    fn offer(&mut self, new: GlobalRef, may_replace: bool) -> Result<bool, Error> {
        let provider = match self.providers.entry(self.files.symbol(new).name) {
            Entry::Vacant(entry) => {
                entry.insert(Provider::Open(new));
                return Ok(true);
            }
            Entry::Occupied(entry) => entry.into_mut(),
        };
        if may_replace && let Provider::Open(old) = *provider {
            self.files.file_mut(new).decode()?;
            self.files.file_mut(old).decode()?;
            if precedence::replaces(&self.files, new, old)? {
                *provider = Provider::Open(new);
            }
        }
        Ok(false)
    }

    fn compare_repeated(&mut self) -> Result<Vec<Diagnostic>, Error> {
        let definition = |global: GlobalRef| (global.file.index(), global.global);
        let mut pairs = Vec::new();
        for &repeated in &self.repeated {
            if let Some(winner) = self.files.binding(repeated)
                && winner != repeated
            {
                pairs.push([definition(winner), definition(repeated)]);
            }
        }
        clash::compare(&mut self.files.all, &pairs)
    }

    /// Decides what a global stands for, and keeps that.
    fn bind(&mut self, global: GlobalRef) -> Result<(), Error> {
        if self.files.binding(global).is_some() {
            return Ok(());
        }
        let target = self.provider(global)?;
        self.files.state(global).binding = Some(target);
        let state = self.files.state(target);
        if !state.kept {
            *state = State {
                binding: Some(target),
                kept: true,
            };
            self.wave.push(target);
        }
        Ok(())
    }

    /// The definition that a global stands for, or else the first declaration of its name.
    fn provider(&mut self, global: GlobalRef) -> Result<GlobalRef, Error> {
        let symbol = self.files.symbol(global);
        if !has_shared_name(&symbol) {
            return Ok(global);
        }
        let in_member = match self.providers.get(symbol.name) {
            Some(&Provider::Open(provider)) => return Ok(provider),
            Some(&Provider::Listed(member)) => self.find_in_member(member, symbol.name)?,
            None => None,
        };
        let provider = match in_member {
            Some(definition) => definition,
            None if symbol.is_definition => global,
            None => return Ok(*self.undefined.entry(symbol.name).or_insert(global)),
        };
        self.providers.insert(symbol.name, Provider::Open(provider));
        Ok(provider)
    }

    fn find_in_member(&mut self, member: usize, name: &str) -> Result<Option<GlobalRef>, Error> {
        if !self.late_members.contains_key(&member) {
            let order = self.inputs.objects.len() + member;
            let mut definitions = FxHashMap::default();
            for file in File::open(self.inputs.members[member].input, order)? {
                for global in self.files.add(file) {
                    let symbol = self.files.symbol(global);
                    if symbol.is_definition && has_shared_name(&symbol) {
                        definitions.entry(symbol.name).or_insert(global);
                    }
                }
            }
            self.late_members.insert(member, definitions);
        }
        Ok(self.late_members[&member].get(name).copied())
    }

    /// Decodes the files of the wave, and then its globals.
    fn read_wave(&mut self) -> Result<Vec<(GlobalRef, Contents<'a>)>, Error> {
        let wave = std::mem::take(&mut self.wave);
        let mut is_in_wave = vec![false; self.files.all.len()];
        for global in &wave {
            is_in_wave[global.file.index()] = true;
        }
        let mut undecoded = Vec::new();
        for (file, is_in_wave) in self.files.all.iter_mut().zip(is_in_wave) {
            if is_in_wave && file.decoded.is_none() {
                undecoded.push(file);
            }
        }
        first_error(undecoded.into_par_iter().map(File::decode))?;
        let read = |global: GlobalRef| Ok((global, self.files.file(global).read(global.global)?));
        first_error(wave.into_par_iter().with_max_len(TASK_ITEMS).map(read))
    }
}

/// All inputs in link order.
fn roles<'a>(inputs: &Modules<'a>) -> Vec<(Input<'a>, Role<'a>)> {
    let mut roles = Vec::new();
    for &object in &inputs.objects {
        roles.push((object, Role::Object));
    }
    for member in &inputs.members {
        let role = match member.defined {
            _ if member.taken => Role::TakenMember,
            Some(names) => Role::Listed(names),
            None => Role::OnDemand,
        };
        roles.push((member.input, role));
    }
    for &library in &inputs.libraries {
        roles.push((library, Role::OnDemand));
    }
    roles
}

/// Reads as much of an input as every link needs.
fn open<'a>(input: Input<'a>, role: Role<'a>, order: usize) -> Result<Vec<File<'a>>, Error> {
    if let Role::Listed(_) = role {
        return Ok(Vec::new());
    }
    let mut files = File::open(input, order)?;
    if role == Role::Object {
        for file in &mut files {
            file.decode()?;
        }
    }
    Ok(files)
}

/// Whether globals of one name in different modules are one symbol. Appending arrays are joined
/// only in the output.
fn has_shared_name(symbol: &Symbol<'_>) -> bool {
    !symbol.linkage.is_local() && symbol.linkage != Linkage::Appending && !symbol.name.is_empty()
}
