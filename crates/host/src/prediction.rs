//! Plays through the host linker's choice of archive members.
//!
//! Linkers differ in which archive may provide a symbol. Take `main.o liba.a libb.a`, where
//! `main.o` needs `b`, and the member of `libb.a` that defines `b` needs `a`.
//! - GNU ld and gold search an archive only where it is named, so they do not find `a`. They walk
//!   its index again and again, and take a member when they pass a symbol that is needed at that
//!   moment.
//! - lld remembers every archive that it has passed, and takes the first member that defines a
//!   needed symbol.
//! - mold does the same, but only after it has read all objects.
//!
//! Symbols are known by a hash of their name alone. That spares comparing long names, and lets the
//! pages that hold them go. A collision could take a member too many or too few, which the linker's
//! trace then shows.

use crate::inputs::{Inputs, Item, LinkerKind};
use crate::linker_line::Mode;
use crate::object_file::Archive;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::BuildHasher;
use syclink_formats::host::{self, Role};
use syclink_plan::{Error, InFile, Result};

/// After this many members an archive's pages are given back.
const MEMBERS_PER_RELEASE: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Symbol(u64);

impl Symbol {
    fn new(name: &[u8]) -> Self {
        Self(FxBuildHasher.hash_one(name))
    }
}

/// What an archive's members define, in the order of its index.
#[derive(Default)]
struct Index {
    entries: Vec<Entry>,
    first: FxHashMap<Symbol, u32>,
}

struct Entry {
    symbol: Symbol,
    member: u32,
    /// The next entry for the same symbol.
    next: Option<u32>,
}

impl Index {
    fn read(archive: &Archive<'_>) -> Result<Self> {
        let too_many = |_| Error::file(&archive.name, "over 2^32 members or symbols");
        let mut entries = Vec::new();
        u32::try_from(archive.members.len()).map_err(too_many)?;
        archive.for_each_definition(|name, member| {
            entries.push(Entry {
                symbol: Symbol::new(name),
                member: member as u32,
                next: None,
            });
        })?;
        archive.release();
        let mut first = FxHashMap::with_capacity_and_hasher(entries.len(), FxBuildHasher);
        for (position, entry) in (0..entries.len().try_into().map_err(too_many)?)
            .zip(&mut entries)
            .rev()
        {
            entry.next = first.insert(entry.symbol, position);
        }
        Ok(Self { entries, first })
    }

    fn positions(&self, symbol: Symbol) -> impl Iterator<Item = u32> {
        std::iter::successors(self.first.get(&symbol).copied(), |&position| {
            self.entries[position as usize].next
        })
    }
}

pub(crate) struct Prediction {
    /// By archive and member.
    pub taken: Vec<Vec<bool>>,
    /// False if some symbols are not known, as those of bitcode or of `--defsym`.
    pub is_complete: bool,
}

pub(crate) fn simulate(inputs: &Inputs<'_>) -> Result<Prediction> {
    let taken = inputs
        .archives
        .iter()
        .map(|archive| vec![false; archive.members.len()])
        .collect();
    let prediction = Prediction {
        taken,
        is_complete: !inputs.line.has_unknown_symbols,
    };
    let bearing = Vec::from_iter(
        inputs
            .archives
            .iter()
            .map(|archive| archive.affects_images()),
    );
    let has_device_code = |item: &Item<'_>| matches!(item, &Item::Archive(id) if bearing[id]);
    let Some(last) = inputs
        .items
        .iter()
        .rposition(|(item, _)| has_device_code(item))
    else {
        return Ok(prediction);
    };

    let linker = inputs.linker.unwrap_or(LinkerKind::Gnu);
    let group = inputs.items[last].1.group;
    let rest_of_group = inputs.items[last + 1..]
        .iter()
        .take_while(|(_, mode)| group.is_some() && mode.group == group);
    // GNU ld never comes back to an archive, so what follows the last one with device code changes
    // nothing.
    let items = if linker == LinkerKind::Gnu {
        &inputs.items[..=last + rest_of_group.count()]
    } else {
        &inputs.items
    };
    let searched = items.iter().filter_map(|(item, _)| {
        if let Item::Archive(id) = *item {
            Some(id)
        } else {
            None
        }
    });
    let searched = FxHashSet::from_iter(searched);
    let read_index = |(id, archive): (usize, &std::sync::Arc<Archive<'_>>)| {
        if searched.contains(&id) {
            Index::read(archive)
        } else {
            Ok(Index::default())
        }
    };
    let indexes = inputs
        .archives
        .par_iter()
        .enumerate()
        .map(read_index)
        .collect::<Vec<_>>();
    let indexes = indexes.into_iter().collect::<Result<Vec<_>>>()?;

    let mut simulation = Simulation::new(inputs, &indexes, prediction);
    match linker {
        LinkerKind::Gnu => simulation.link_in_one_pass(items)?,
        LinkerKind::Lld => simulation.link_lazily(items.iter())?,
        LinkerKind::Mold => {
            let (objects, libraries): (Vec<_>, Vec<_>) = items
                .iter()
                .partition(|(item, mode)| matches!(item, Item::Object(_)) || mode.whole_archive);
            simulation.link_lazily(objects.into_iter().chain(libraries))?;
        }
    }
    inputs.archives.iter().for_each(|archive| archive.release());
    Ok(simulation.prediction)
}

struct Simulation<'s, 'a> {
    inputs: &'s Inputs<'a>,
    indexes: &'s [Index],
    /// What `--wrap` turns a reference into.
    redirected: FxHashMap<Symbol, Symbol>,
    roles: FxHashMap<Symbol, Role>,
    /// Every symbol that has been needed or common, in that order. It may have been defined since.
    wanted: Vec<Symbol>,
    members_taken: usize,
    prediction: Prediction,
}

impl<'s, 'a> Simulation<'s, 'a> {
    fn new(inputs: &'s Inputs<'a>, indexes: &'s [Index], prediction: Prediction) -> Self {
        let symbol = |prefix: &str, name: &str| Symbol::new(format!("{prefix}{name}").as_bytes());
        let redirected = inputs.line.wrapped.iter().flat_map(|name| {
            [
                (symbol("", name), symbol("__wrap_", name)),
                (symbol("__real_", name), symbol("", name)),
            ]
        });
        let wanted: Vec<Symbol> = inputs
            .line
            .undefined
            .iter()
            .map(|name| symbol("", name))
            .collect();
        let roles = wanted.iter().map(|&symbol| (symbol, Role::Needs)).collect();
        Self {
            inputs,
            indexes,
            redirected: redirected.collect(),
            roles,
            wanted,
            members_taken: 0,
            prediction,
        }
    }

    fn link_in_one_pass(&mut self, items: &[(Item<'a>, Mode)]) -> Result<()> {
        for group in items
            .chunk_by(|(_, left), (_, right)| left.group.is_some() && left.group == right.group)
        {
            for (item, mode) in group {
                match *item {
                    Item::Archive(id) if !mode.whole_archive => self.search(id)?,
                    _ => self.add(item, *mode)?,
                }
            }
            let mut searched_for = 0;
            while group.len() > 1
                && std::mem::replace(&mut searched_for, self.wanted.len()) < self.wanted.len()
            {
                for (item, _) in group {
                    if let Item::Archive(id) = *item {
                        self.search(id)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Walks an index as GNU ld does, but stops only at the entries of wanted symbols.
    fn search(&mut self, id: usize) -> Result<()> {
        let index = &self.indexes[id];
        let mut stops = BinaryHeap::new();
        let (mut queued, mut pass, mut here) = (0, 0u32, 0);
        // With many small archives, it is their entries that are few.
        if index.entries.len() < self.wanted.len() {
            let is_wanted = |entry: &Entry| {
                matches!(
                    self.roles.get(&entry.symbol),
                    Some(Role::Needs | Role::Common)
                )
            };
            stops.extend(
                (0..)
                    .zip(&index.entries)
                    .filter(|(_, entry)| is_wanted(entry))
                    .map(|(stop, _)| Reverse((0, stop))),
            );
            queued = self.wanted.len();
        }
        loop {
            for &symbol in &self.wanted[queued..] {
                stops.extend(
                    index
                        .positions(symbol)
                        .map(|stop| Reverse((pass + u32::from(stop < here), stop))),
                );
            }
            queued = self.wanted.len();
            let Some(Reverse(stop)) = stops.pop() else {
                return Ok(());
            };
            (pass, here) = stop;
            let Entry { symbol, member, .. } = index.entries[here as usize];
            let role = self.roles[&symbol];
            if role == Role::Needs
                || role == Role::Common && self.defines_variable(id, member as usize, symbol)?
            {
                self.take(id, member as usize)?;
            }
        }
    }

    fn defines_variable(&self, id: usize, member: usize, symbol: Symbol) -> Result<bool> {
        let member = &self.inputs.archives[id].members[member];
        let symbols = host::symbols(member.parts.host)
            .in_file(&member.name)?
            .unwrap_or_default();
        Ok(symbols
            .iter()
            .any(|&(name, role)| role == Role::DefinesVariable && Symbol::new(name) == symbol))
    }

    fn link_lazily(&mut self, items: impl Iterator<Item = &'s (Item<'a>, Mode)>) -> Result<()> {
        // The archive and the member that each symbol would be taken from.
        let mut providers = FxHashMap::default();
        let mut resolved = 0;
        for (item, mode) in items {
            match *item {
                Item::Archive(id) if !mode.whole_archive => {
                    for &Entry { symbol, member, .. } in &self.indexes[id].entries {
                        providers.entry(symbol).or_insert((id, member as usize));
                        if self.roles.get(&symbol) == Some(&Role::Needs) {
                            self.wanted.push(symbol);
                        }
                    }
                }
                _ => self.add(
                    item,
                    Mode {
                        as_needed: false,
                        ..*mode
                    },
                )?,
            }
            while let Some(&symbol) = self.wanted.get(resolved) {
                resolved += 1;
                if let (Role::Needs, Some(&(id, member))) =
                    (self.roles[&symbol], providers.get(&symbol))
                {
                    self.take(id, member)?;
                }
            }
        }
        Ok(())
    }

    /// Adds all of an item.
    fn add(&mut self, item: &Item<'a>, mode: Mode) -> Result<()> {
        match *item {
            Item::Object(ref object) => self.add_object(&object.name, object.parts.host),
            Item::Archive(id) => (0..self.inputs.archives[id].members.len())
                .try_for_each(|member| self.take(id, member)),
            Item::SharedLibrary(ref path, bytes) => {
                let symbols = host::symbols(bytes)
                    .in_file(path.display())?
                    .unwrap_or_default();
                let is_needed = |name| self.roles.get(&Symbol::new(name)) == Some(&Role::Needs);
                if !mode.as_needed
                    || symbols
                        .iter()
                        .any(|&(name, role)| role != Role::Needs && is_needed(name))
                {
                    self.add_symbols(&symbols);
                }
                Ok(())
            }
        }
    }

    fn take(&mut self, id: usize, member: usize) -> Result<()> {
        if std::mem::replace(&mut self.prediction.taken[id][member], true) {
            return Ok(());
        }
        let archive = &self.inputs.archives[id];
        self.members_taken += 1;
        if self.members_taken.is_multiple_of(MEMBERS_PER_RELEASE) {
            archive.release();
        }
        self.add_object(
            &archive.members[member].name,
            archive.members[member].parts.host,
        )
    }

    fn add_object(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        match host::symbols(bytes).in_file(name)? {
            Some(symbols) => self.add_symbols(&symbols),
            None => self.prediction.is_complete = false,
        }
        Ok(())
    }

    fn add_symbols(&mut self, symbols: &[(&[u8], Role)]) {
        for &(name, role) in symbols {
            let symbol = Symbol::new(name);
            let symbol = if role == Role::Needs {
                *self.redirected.get(&symbol).unwrap_or(&symbol)
            } else {
                symbol
            };
            let known = self.roles.entry(symbol).or_insert_with(|| {
                if matches!(role, Role::Needs | Role::Common) {
                    self.wanted.push(symbol);
                }
                role
            });
            if role != Role::Needs && matches!(known, Role::Needs | Role::Common) {
                *known = role;
            }
        }
    }
}
