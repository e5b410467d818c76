//! Simulates the host linker's choice of archive members.
//!
//! Linkers differ in which archive may provide a symbol. Take `main.o liba.a libb.a`, where
//! `main.o` needs `b`, and the member of `libb.a` that defines `b` needs `a`.
//! - GNU ld and gold search an archive only where it is named, so they do not find `a`. They walk
//!   its index again and again, and take a member when they pass a symbol that is needed at that
//!   moment.
//! - lld remembers every archive that it has passed, and takes the first member that defines a
//!   needed symbol.
//! - mold does the same, but only after it has read all objects.

use crate::archive_index::{ArchiveIndex, IndexSlot, SymbolHash};
use crate::inputs::{Inputs, LinkItem, LinkerKind};
use crate::linker_line::InputMode;
use crate::symbols;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use syclink_formats::host::{self, Role};
use syclink_plan::{InFile, Result};

/// After this many members an archive's pages are given back.
const MEMBERS_PER_RELEASE: usize = 256;

pub(crate) struct Prediction {
    /// By archive and member.
    pub taken: Vec<Vec<bool>>,
    /// False if some symbols are not known, as those that a linker script assigns.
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
    let linker = inputs.linker.unwrap_or(LinkerKind::Gnu);
    let Some(items) = relevant_items(inputs, linker) else {
        return Ok(prediction);
    };
    let indexes = read_indexes(inputs, items)?;

    let mut simulation = Simulation::new(inputs, &indexes, prediction);
    match linker {
        LinkerKind::Gnu => simulation.link_in_one_pass(items)?,
        LinkerKind::Lld => simulation.link_lazily(items.iter())?,
        LinkerKind::Mold => {
            let (objects, libraries): (Vec<_>, Vec<_>) = items.iter().partition(|(item, mode)| {
                matches!(item, LinkItem::Object(_)) || mode.whole_archive
            });
            simulation.link_lazily(objects.into_iter().chain(libraries))?;
        }
    }
    for archive in &inputs.archives {
        archive.release();
    }
    Ok(simulation.prediction)
}

/// The inputs that can decide about a member with device code. `None` if there is no such member.
fn relevant_items<'i, 'a>(
    inputs: &'i Inputs<'a>,
    linker: LinkerKind,
) -> Option<&'i [(LinkItem<'a>, InputMode)]> {
    let archives = inputs.archives.iter();
    let affects_images = Vec::from_iter(archives.map(|archive| archive.affects_images()));
    let last = inputs
        .items
        .iter()
        .rposition(|(item, _)| matches!(item, &LinkItem::Archive(id) if affects_images[id]))?;
    if linker != LinkerKind::Gnu {
        return Some(&inputs.items);
    }
    // GNU ld comes back to an archive only within its group, so what follows changes nothing.
    let (_, InputMode { group, .. }) = inputs.items[last];
    let rest_of_group = inputs.items[last + 1..]
        .iter()
        .take_while(|(_, mode)| group.is_some() && mode.group == group);
    Some(&inputs.items[..=last + rest_of_group.count()])
}

/// The index of each archive of the link. It is left empty for those that are not among `items`.
fn read_indexes(
    inputs: &Inputs<'_>,
    items: &[(LinkItem<'_>, InputMode)],
) -> Result<Vec<ArchiveIndex>> {
    let mut is_searched = vec![false; inputs.archives.len()];
    for (item, _) in items {
        if let LinkItem::Archive(id) = *item {
            is_searched[id] = true;
        }
    }
    let indexes: Vec<_> = inputs
        .archives
        .par_iter()
        .zip(is_searched)
        .map(|(archive, is_searched)| {
            if is_searched {
                ArchiveIndex::read(archive)
            } else {
                Ok(ArchiveIndex::default())
            }
        })
        .collect();
    indexes.into_iter().collect()
}

struct Simulation<'s, 'a> {
    inputs: &'s Inputs<'a>,
    indexes: &'s [ArchiveIndex],
    /// What `--wrap` turns a reference into.
    redirected: FxHashMap<SymbolHash, SymbolHash>,
    roles: FxHashMap<SymbolHash, Role>,
    /// Every symbol that has been needed or common, in that order. It may have been defined since.
    wanted: Vec<SymbolHash>,
    members_taken: usize,
    prediction: Prediction,
}

impl<'s, 'a> Simulation<'s, 'a> {
    fn new(inputs: &'s Inputs<'a>, indexes: &'s [ArchiveIndex], prediction: Prediction) -> Self {
        let symbol =
            |prefix: &str, name: &str| SymbolHash::new(format!("{prefix}{name}").as_bytes());
        let redirected = inputs.line.wrapped.iter().flat_map(|name| {
            [
                (symbol("", name), symbol("__wrap_", name)),
                (symbol("__real_", name), symbol("", name)),
            ]
        });
        let wanted: Vec<SymbolHash> = inputs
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

    fn link_in_one_pass(&mut self, items: &[(LinkItem<'a>, InputMode)]) -> Result<()> {
        let groups = items
            .chunk_by(|(_, left), (_, right)| left.group.is_some() && left.group == right.group);
        for group in groups {
            for (item, mode) in group {
                match *item {
                    LinkItem::Archive(id) if !mode.whole_archive => self.search(id)?,
                    _ => self.add(item, *mode)?,
                }
            }
            // A group is searched again for as long as new symbols are wanted.
            let mut searched_for = 0;
            while group.len() > 1 && searched_for < self.wanted.len() {
                searched_for = self.wanted.len();
                for (item, _) in group {
                    if let LinkItem::Archive(id) = *item {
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
        // Each stop is a pass over the index and a position in it. The earliest comes first.
        let mut stops = BinaryHeap::new();
        let mut pass = 0u32;
        let mut here = 0;
        // How many of the wanted symbols have their stops.
        let mut queued = 0;
        // With many small archives, it is their entries that are few.
        if index.entries.len() < self.wanted.len() {
            for (position, entry) in (0..).zip(&index.entries) {
                if let Some(Role::Needs | Role::Common) = self.roles.get(&entry.symbol) {
                    stops.push(Reverse((0, position)));
                }
            }
            queued = self.wanted.len();
        }
        loop {
            for &symbol in &self.wanted[queued..] {
                for position in index.positions(symbol) {
                    let is_passed = position < here;
                    stops.push(Reverse((pass + u32::from(is_passed), position)));
                }
            }
            queued = self.wanted.len();
            let Some(Reverse((stop_pass, position))) = stops.pop() else {
                return Ok(());
            };
            pass = stop_pass;
            here = position;
            let IndexSlot { symbol, member, .. } = index.entries[here as usize];
            let role = self.roles[&symbol];
            if role == Role::Needs
                || role == Role::Common && self.defines_variable(id, member as usize, symbol)?
            {
                self.take(id, member as usize)?;
            }
        }
    }

    fn defines_variable(&self, id: usize, member: usize, symbol: SymbolHash) -> Result<bool> {
        let member = &self.inputs.archives[id].members[member];
        let symbols = symbols::of_object(member.parts.host)
            .in_file(&member.name)?
            .unwrap_or_default();
        Ok(symbols
            .iter()
            .any(|&(name, role)| role == Role::DefinesVariable && SymbolHash::new(name) == symbol))
    }

    fn link_lazily(
        &mut self,
        items: impl Iterator<Item = &'s (LinkItem<'a>, InputMode)>,
    ) -> Result<()> {
        // The archive and the member that each symbol would be taken from.
        let mut providers = FxHashMap::default();
        let mut resolved = 0;
        for (item, mode) in items {
            match *item {
                LinkItem::Archive(id) if !mode.whole_archive => {
                    for &IndexSlot { symbol, member, .. } in &self.indexes[id].entries {
                        providers.entry(symbol).or_insert((id, member as usize));
                        if self.roles.get(&symbol) == Some(&Role::Needs) {
                            self.wanted.push(symbol);
                        }
                    }
                }
                _ => {
                    // These linkers take the symbols of every shared library, needed or not.
                    let mut mode = *mode;
                    mode.as_needed = false;
                    self.add(item, mode)?;
                }
            }
            while let Some(&symbol) = self.wanted.get(resolved) {
                resolved += 1;
                if self.roles[&symbol] == Role::Needs
                    && let Some(&(id, member)) = providers.get(&symbol)
                {
                    self.take(id, member)?;
                }
            }
        }
        Ok(())
    }

    /// Adds all of an item.
    fn add(&mut self, item: &LinkItem<'a>, mode: InputMode) -> Result<()> {
        match *item {
            LinkItem::Object(ref object) => self.add_object(&object.name, object.parts.host),
            LinkItem::Archive(id) => {
                for member in 0..self.inputs.archives[id].members.len() {
                    self.take(id, member)?;
                }
                Ok(())
            }
            LinkItem::SharedLibrary(ref path, bytes) => {
                let symbols = host::symbols(bytes)
                    .in_file(path.display())?
                    .unwrap_or_default();
                let is_needed = |name| self.roles.get(&SymbolHash::new(name)) == Some(&Role::Needs);
                let is_provided = |&(name, role)| role != Role::Needs && is_needed(name);
                if !mode.as_needed || symbols.iter().any(is_provided) {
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
        let object = &archive.members[member];
        self.add_object(&object.name, object.parts.host)
    }

    fn add_object(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        match symbols::of_object(bytes).in_file(name)? {
            Some(symbols) => self.add_symbols(&symbols),
            None => self.prediction.is_complete = false,
        }
        Ok(())
    }

    fn add_symbols(&mut self, symbols: &[(&[u8], Role)]) {
        for &(name, role) in symbols {
            let symbol = SymbolHash::new(name);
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
