//! What the inputs as a whole say about faults of the device link.

use crate::choice::MemberChoice;
use crate::inputs::{Inputs, LinkItem};
use crate::object_file::InputObject;
use std::collections::{BTreeMap, BTreeSet};
use syclink_formats::fat::DeviceSymbols;
use syclink_formats::host::{self, Role};
use syclink_formats::property::{self, EXPORTS};
use syclink_formats::registered;
use syclink_formats::target::TargetId;
use syclink_plan::Plan;

/// A difference between the targets that were compiled and those that are linked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mismatch {
    /// The files have code for a target that is not linked.
    NotLinked,
    /// The files have device code, but none for a target that is linked.
    NotCompiled,
}

/// Where a function or a variable is that the device link lacks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FoundIn {
    /// An image of this shared library exports it.
    ExportedBy(String),
    /// This object has it for other targets only.
    OtherTargetOf(String),
    /// This object has it for the host only.
    HostCodeOf(String),
    /// This shared library has it, and no image of that exports it.
    HostLibrary(String),
}

impl Inputs<'_> {
    /// The files of each mismatch, by target.
    pub fn mismatches(
        &self,
        plan: &Plan,
        choice: &MemberChoice,
    ) -> BTreeMap<(Mismatch, TargetId), Vec<&str>> {
        let mut found: BTreeMap<_, Vec<&str>> = BTreeMap::new();
        if !plan.checks_targets {
            return found;
        }
        let linked = BTreeSet::from_iter(plan.targets.iter().map(|target| &target.id));
        let object_count = self.objects().count();
        for (position, object) in choice.linked(self).enumerate() {
            let is_member = position >= object_count;
            let compiled = targets_with_code(object);
            // A library serves many programs, and has code for more targets or fewer than one of
            // them wants.
            if compiled.is_empty() || is_member && !compiled.is_disjoint(&linked) {
                continue;
            }
            let mut add = |mismatch, id: &TargetId| {
                found
                    .entry((mismatch, id.clone()))
                    .or_default()
                    .push(&object.name)
            };
            if !is_member {
                for id in compiled.difference(&linked) {
                    add(Mismatch::NotLinked, id);
                }
            }
            for &id in linked.difference(&compiled) {
                let has_finished_code = object
                    .parts
                    .device
                    .iter()
                    .any(|code| code.id.unfinished() == *id);
                if !has_finished_code {
                    add(Mismatch::NotCompiled, id);
                }
            }
        }
        found
    }

    /// Looks for each of `symbols` outside the device link. It reads much, so it is for links that
    /// have a fault.
    pub fn find_elsewhere<'n>(&self, symbols: &BTreeSet<&'n str>) -> BTreeMap<&'n str, FoundIn> {
        if symbols.is_empty() {
            return BTreeMap::new();
        }
        // The first place in which a symbol is found counts.
        let mut found = BTreeMap::new();
        let mut note = |name: &[u8], place: fn(String) -> FoundIn, file: &str| {
            if let Ok(name) = str::from_utf8(name)
                && let Some(&symbol) = symbols.get(name)
            {
                found
                    .entry(symbol)
                    .or_insert_with(|| place(file.to_owned()));
            }
        };
        let mut libraries = Vec::new();
        for (item, _) in &self.items {
            if let LinkItem::SharedLibrary(path, bytes) = item {
                libraries.push((path.display().to_string(), *bytes));
            }
        }

        for (library, bytes) in &libraries {
            for image in registered::images(bytes).unwrap_or_default() {
                for (name, _) in property::in_set(&image.properties, EXPORTS) {
                    note(name.as_bytes(), FoundIn::ExportedBy, library);
                }
            }
        }
        for object in self.objects().chain(self.members()) {
            for entry in object.parts.symbols.iter().flat_map(DeviceSymbols::entries) {
                if let Some((_target, name)) = entry.split_once('.') {
                    note(name.as_bytes(), FoundIn::OtherTargetOf, &object.name);
                }
            }
            for name in host_definitions(object.parts.host) {
                note(name, FoundIn::HostCodeOf, &object.name);
            }
        }
        for (library, bytes) in &libraries {
            for name in host_definitions(bytes) {
                note(name, FoundIn::HostLibrary, library);
            }
        }
        found
    }
}

/// The targets that an object leaves to the link. Every source gets a module for each. An empty one
/// does not count, if the object lists its symbols.
fn targets_with_code<'o>(object: &'o InputObject<'_>) -> BTreeSet<&'o TargetId> {
    let is_empty = |id| {
        object
            .parts
            .symbols
            .as_ref()
            .is_some_and(|symbols| symbols.names(id).next().is_none())
    };
    let ids = object.parts.device.iter().map(|code| &code.id);
    ids.filter(|id| id.is_sycl() && !id.is_finished() && !is_empty(id))
        .collect()
}

/// The symbols that an ELF file defines. Nothing if it cannot be read.
fn host_definitions(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let symbols = host::symbols(bytes).ok().flatten().unwrap_or_default();
    symbols
        .into_iter()
        .filter(|&(_, role)| role != Role::Needs)
        .map(|(name, _)| name)
}
