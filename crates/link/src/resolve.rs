//! Chooses one definition for each name, and finds all that the program needs.
//!
//! The objects give the roots: every definition that may not be discarded. So do the archive
//! members that the host linker takes. From there the search follows references in waves. Each wave
//! decodes its modules and function bodies in parallel, and then binds their references, which
//! yields the next wave. A member or library that no wave reaches costs only its list of names.
//!
//! Among objects the usual rules of linkage decide. Of the members that are taken the first
//! provider wins, unless it is weak and a later one is not. Other members and the libraries only
//! provide what is still missing, so the device runs the code that the host does. Unlike the stock
//! tools, we also look back to earlier files.

use std::collections::hash_map::Entry;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use syclink_ir::{
    ComdatSelection, GlobalId, GlobalKind, Id, Linkage, Pool, SymbolId, Table, Value, id,
};
use syclink_plan::Reason;

use crate::file::{Contents, File};
use crate::names::demangled;
use crate::program::{Program, Symbol, Unit, UnitId};
use crate::{Diagnostic, Error, Modules, TASK_ITEMS, clash, first_error};

id! {
    /// An open module, in the order of opening.
    FileId
}

/// A global of one file.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Site {
    file: FileId,
    global: GlobalId,
}

/// Where the definition of a name is.
#[derive(Clone, Copy)]
enum Provider {
    Open(Site),
    /// In a member that is not open yet, by its index in [`Modules::members`].
    Listed(usize),
}

/// What the search knows of one global of one file.
#[derive(Clone, Copy, Default)]
struct State {
    binding: Option<Site>,
    kept: bool,
}

struct Resolver<'i, 'a> {
    inputs: &'i Modules<'a>,
    files: Vec<File<'a>>,
    states: Table<FileId, Table<GlobalId, State>>,
    providers: FxHashMap<&'a str, Provider>,
    undefined: FxHashMap<&'a str, Site>,
    /// The definitions in the members that were opened on demand.
    late_members: FxHashMap<usize, FxHashMap<&'a str, Site>>,
    /// Globals that are kept and not yet read.
    wave: Vec<Site>,
    /// The definitions that may be kernels and that another of their name has come before.
    repeated: Vec<Site>,
}

/// The program, and the kernels whose names clash.
pub(crate) fn resolve<'a>(inputs: &Modules<'a>) -> Result<(Program<'a>, Vec<Diagnostic>), Error> {
    let mut resolver = Resolver {
        inputs,
        files: Vec::new(),
        states: Table::default(),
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
        for (site, contents) in &read {
            for &global in contents.references() {
                resolver.bind(Site {
                    file: site.file,
                    global,
                })?;
            }
        }
        kept.extend(read);
    }
    let clashes = resolver.compare_repeated()?;
    Ok((resolver.into_program(kept), clashes))
}

impl<'a> Resolver<'_, 'a> {
    /// Notes the provider of every name, and returns the roots.
    fn open_inputs(&mut self) -> Result<Vec<Site>, Error> {
        let Modules {
            objects,
            members,
            libraries,
            merged,
            ..
        } = self.inputs;
        let member_at = |order: usize| members.get(order.checked_sub(objects.len())?);
        let listed = |order| {
            member_at(order)
                .filter(|member| !member.taken)
                .and_then(|member| member.defined)
        };
        let all = objects
            .iter()
            .chain(members.iter().map(|member| &member.input))
            .chain(libraries);
        let opened = first_error(all.collect::<Vec<_>>().into_par_iter().enumerate().map(
            |(order, &input)| {
                let mut files = if listed(order).is_some() {
                    Vec::new()
                } else {
                    File::open(input, order)?
                };
                if order < objects.len() {
                    files.iter_mut().try_for_each(File::decode)?;
                }
                Ok(files)
            },
        ))?;
        self.providers.reserve(
            opened
                .iter()
                .flatten()
                .map(|file| file.bitcode.symbols().len())
                .sum(),
        );

        let is_whole =
            |order| order < objects.len() || member_at(order).is_some_and(|member| member.taken);
        let (linked, providers): (Vec<_>, Vec<_>) = opened
            .into_iter()
            .enumerate()
            .partition(|&(order, _)| is_whole(order));
        let mut roots = Vec::new();
        for (order, files) in linked.into_iter().chain(providers) {
            for &name in listed(order).unwrap_or_default() {
                self.providers
                    .entry(name)
                    .or_insert(Provider::Listed(order - objects.len()));
            }
            let (is_object, whole) = (order < objects.len(), is_whole(order));
            for file in files {
                let file = self.add(file);
                for global in self.states[file].ids() {
                    let (site, symbol) =
                        (Site { file, global }, self.symbol(Site { file, global }));
                    if symbol.is_definition && has_shared_name(&symbol) {
                        let is_first = self
                            .offer(site, is_object || whole && self.outranks_provider(&symbol))?;
                        if whole && !is_first && clash::may_be_kernel(&symbol) {
                            self.repeated.push(site);
                        }
                    }
                    let is_root = whole
                        && symbol.is_definition
                        && (*merged || !symbol.linkage.is_discardable());
                    roots.extend((is_root || symbol.linkage == Linkage::Appending).then_some(site));
                }
            }
        }
        Ok(roots)
    }

    fn add(&mut self, file: File<'a>) -> FileId {
        let states = vec![State::default(); file.bitcode.symbols().len()];
        self.files.push(file);
        self.states.push(states.into())
    }

    fn symbol(&self, site: Site) -> syclink_bitcode::Symbol<'a> {
        self.files[site.file.index()].bitcode.symbols()[site.global]
    }

    /// Whether a member's definition may replace an earlier one. This is asked before any module is
    /// decoded for it.
    fn outranks_provider(&self, symbol: &syclink_bitcode::Symbol<'_>) -> bool {
        let is_weak = |provider: &Provider| matches!(*provider, Provider::Open(site) if self.symbol(site).linkage != Linkage::External);
        symbol.linkage == Linkage::Common
            || symbol.linkage == Linkage::External
                && self.providers.get(symbol.name).is_some_and(is_weak)
    }

    /// Whether the name is new.
    fn offer(&mut self, new: Site, may_replace: bool) -> Result<bool, Error> {
        let name = self.symbol(new).name;
        match self.providers.entry(name) {
            Entry::Vacant(entry) => {
                entry.insert(Provider::Open(new));
                return Ok(true);
            }
            Entry::Occupied(mut entry) => {
                if let (true, Provider::Open(old)) = (may_replace, *entry.get()) {
                    self.files[new.file.index()].decode()?;
                    self.files[old.file.index()].decode()?;
                    if replaces(&self.files, new, old)? {
                        entry.insert(Provider::Open(new));
                    }
                }
            }
        }
        Ok(false)
    }

    fn compare_repeated(&mut self) -> Result<Vec<Diagnostic>, Error> {
        let pair = |&site: &Site| {
            let served = self.states[site.file][site.global]
                .binding
                .filter(|&served| served != site)?;
            Some([served, site].map(|site| (site.file.index(), site.global)))
        };
        let pairs = Vec::from_iter(self.repeated.iter().filter_map(pair));
        clash::compare(&mut self.files, &pairs)
    }

    /// Decides what a global stands for, and keeps that.
    fn bind(&mut self, site: Site) -> Result<(), Error> {
        if self.states[site.file][site.global].binding.is_none() {
            let target = self.provider(site)?;
            self.states[site.file][site.global].binding = Some(target);
            let state = &mut self.states[target.file][target.global];
            if !state.kept {
                *state = State {
                    binding: Some(target),
                    kept: true,
                };
                self.wave.push(target);
            }
        }
        Ok(())
    }

    fn provider(&mut self, site: Site) -> Result<Site, Error> {
        let symbol = self.symbol(site);
        if !has_shared_name(&symbol) {
            return Ok(site);
        }
        let found = match self.providers.get(symbol.name) {
            Some(&Provider::Open(provider)) => return Ok(provider),
            Some(&Provider::Listed(member)) => self.find_in_member(member, symbol.name)?,
            None => None,
        };
        Ok(match found.or(symbol.is_definition.then_some(site)) {
            Some(provider) => {
                self.providers.insert(symbol.name, Provider::Open(provider));
                provider
            }
            None => *self.undefined.entry(symbol.name).or_insert(site),
        })
    }

    fn find_in_member(&mut self, member: usize, name: &str) -> Result<Option<Site>, Error> {
        if !self.late_members.contains_key(&member) {
            let files = File::open(
                self.inputs.members[member].input,
                self.inputs.objects.len() + member,
            )?;
            let mut definitions = FxHashMap::default();
            for file in files {
                let file = self.add(file);
                for site in self.states[file].ids().map(|global| Site { file, global }) {
                    let symbol = self.symbol(site);
                    if symbol.is_definition && has_shared_name(&symbol) {
                        definitions.entry(symbol.name).or_insert(site);
                    }
                }
            }
            self.late_members.insert(member, definitions);
        }
        Ok(self.late_members[&member].get(name).copied())
    }

    fn read_wave(&mut self) -> Result<Vec<(Site, Contents<'a>)>, Error> {
        let wave = std::mem::take(&mut self.wave);
        let mut wanted = vec![false; self.files.len()];
        wave.iter()
            .for_each(|site| wanted[site.file.index()] = true);
        let files = self
            .files
            .iter_mut()
            .zip(wanted)
            .filter(|(file, wanted)| *wanted && file.decoded.is_none());
        first_error(
            files
                .collect::<Vec<_>>()
                .into_par_iter()
                .map(|(file, _)| file.decode()),
        )?;
        let read = |site: Site| Ok((site, self.files[site.file.index()].read(site.global)?));
        first_error(wave.into_par_iter().with_max_len(TASK_ITEMS).map(read))
    }

    /// What a site comes to after aliases. An alias of an expression, or in a cycle, stands for
    /// itself.
    fn behind_aliases(&self, start: Site) -> Site {
        const MAX_ALIAS_CHAIN: usize = 64;
        let mut site = start;
        for _ in 0..MAX_ALIAS_CHAIN {
            let scope = self.files[site.file.index()].scope();
            let GlobalKind::Alias { target } = scope.module.globals[site.global].kind else {
                return site;
            };
            let Value::Global(target) = scope.value(target) else {
                return site;
            };
            site = self.states[site.file][target].binding.unwrap_or(site);
        }
        start
    }

    /// Numbers the kept globals in link order.
    fn into_program(self, mut kept: Vec<(Site, Contents<'a>)>) -> Program<'a> {
        let position = |file: FileId| (self.files[file.index()].order, file);
        kept.par_sort_unstable_by_key(|(site, _)| (position(site.file), site.global));
        let mut numbers: Table<FileId, Table<GlobalId, Option<SymbolId>>> = self
            .states
            .iter()
            .map(|states| vec![None; states.len()].into())
            .collect();
        for (index, (site, _)) in kept.iter().enumerate() {
            numbers[site.file][site.global] = Some(SymbolId::from_index(index));
        }
        let number = |state: &State| {
            let site = self.behind_aliases(state.binding?);
            numbers[site.file][site.global]
        };
        let bindings: Vec<Table<GlobalId, _>> = self
            .states
            .par_iter()
            .map(|all| all.iter().map(number).collect())
            .collect();

        let mut files: Vec<_> = self.files.into_iter().zip(bindings).enumerate().collect();
        files.sort_by_key(|(_, (file, _))| file.order);
        let mut unit_of = vec![UnitId(0); files.len()];
        let mut units = Table::default();
        for (index, (file, bindings)) in files {
            if let Some((module, metadata)) = file.decoded {
                unit_of[index] = units.push(Unit {
                    name: file.name,
                    module,
                    metadata,
                    bindings,
                });
            }
        }

        let mut references = Pool::default();
        let symbols = kept.into_iter().map(|(site, contents)| {
            let unit = unit_of[site.file.index()];
            let bindings = &units[unit].bindings;
            let references = references.add(
                contents
                    .references()
                    .iter()
                    .filter_map(|&global| bindings[global]),
            );
            let body = match contents {
                Contents::Function(body) => Some(body),
                Contents::Data(_) => None,
            };
            Symbol {
                unit,
                global: site.global,
                body,
                references,
            }
        });
        Program {
            symbols: symbols.collect(),
            units,
            references,
            merged: self.inputs.merged,
        }
    }
}

/// Whether globals of one name in different modules are one symbol. Appending arrays are joined
/// only in the output.
fn has_shared_name(symbol: &syclink_bitcode::Symbol<'_>) -> bool {
    !symbol.linkage.is_local() && symbol.linkage != Linkage::Appending && !symbol.name.is_empty()
}

/// Whether a definition in a later object replaces one in an earlier object.
fn replaces(files: &[File<'_>], new: Site, old: Site) -> Result<bool, Error> {
    const COMMON: u8 = 3;
    const STRONG: u8 = 4;
    let describe = |site: Site| {
        let file = &files[site.file.index()];
        let module = file.scope().module;
        let global = module.globals[site.global];
        let strength = match global.linkage {
            Linkage::AvailableExternally => 0,
            Linkage::LinkOnceAny | Linkage::LinkOnceOdr => 1,
            Linkage::WeakAny | Linkage::WeakOdr => 2,
            Linkage::Common => COMMON,
            _ => STRONG,
        };
        let comdat = global.comdat.map(|comdat| module.comdats[comdat]);
        let merged = comdat.filter(|comdat| comdat.selection != ComdatSelection::NoDeduplicate);
        (
            file.name,
            global.name,
            strength,
            merged.map(|comdat| comdat.name),
        )
    };
    let (new_file, name, new_strength, new_comdat) = describe(new);
    let (old_file, _, old_strength, old_comdat) = describe(old);
    if new_comdat.is_some() && new_comdat == old_comdat {
        // The first copy of a comdat wins, unless nothing obliges its module to keep it.
        return Ok(old_strength <= 1 && new_strength > 1);
    }
    if new_strength == COMMON && old_strength == COMMON {
        return replaces_common(files, new, old);
    }
    // The compiler makes the kernel of a free function strong, even that of a template. Its copies
    // are compared later.
    let is_kernel =
        |site: Site| files[site.file.index()].scope().module.globals[site.global].is_kernel();
    if new_strength == STRONG && old_strength == STRONG && !(is_kernel(new) && is_kernel(old)) {
        let name = demangled(name);
        return Err(Error::Input(format!(
            "duplicate device symbol '{name}': defined in {old_file} and in {new_file}"
        )));
    }
    Ok(new_strength > old_strength)
}

/// Common symbols of one name become one, with the largest size and the largest alignment
/// (`LinkModules.cpp`).
fn replaces_common(files: &[File<'_>], new: Site, old: Site) -> Result<bool, Error> {
    let measure = |site: Site| {
        let module = files[site.file.index()].scope().module;
        let global = module.globals[site.global];
        let layout = module.layout(global.value_type);
        let alignment = global
            .alignment
            .map(|it| it.bytes())
            .or(layout.map(|layout| layout.alignment));
        (layout.map(|layout| layout.size), alignment)
    };
    let ((new_size, new_alignment), (old_size, old_alignment)) = (measure(new), measure(old));
    if new_size <= old_size && new_alignment <= old_alignment {
        return Ok(false);
    }
    if new_size >= old_size && new_alignment >= old_alignment {
        return Ok(true);
    }
    let file = &files[new.file.index()];
    let name = demangled(file.scope().module.globals[new.global].name);
    let detail = format!(
        "{}: the common symbol '{name}' has its largest size and alignment in different files",
        file.name
    );
    Err(Error::Unsupported {
        reason: Reason::Bitcode,
        detail,
    })
}
