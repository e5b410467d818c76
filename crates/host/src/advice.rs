//! What the inputs as a whole say about faults of the device link.

use crate::choice::MemberChoice;
use crate::inputs::{Inputs, Item};
use crate::object_file::Object;
use std::collections::{BTreeMap, BTreeSet};
use syclink_formats::host::{self, Role};
use syclink_formats::property::{self, EXPORTS};
use syclink_formats::registered;
use syclink_formats::target::TargetId;
use syclink_plan::Plan;

/// Code and targets that do not meet.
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
                if !object
                    .parts
                    .device
                    .iter()
                    .any(|code| code.id.unfinished() == *id)
                {
                    add(Mismatch::NotCompiled, id);
                }
            }
        }
        found
    }

    /// Looks for each of `symbols` outside the device link. It reads much, so it is for links that
    /// have a fault.
    pub fn find_elsewhere<'n>(&self, symbols: &BTreeSet<&'n str>) -> BTreeMap<&'n str, FoundIn> {
        let mut found = BTreeMap::new();
        let mut note = |name: &[u8], place: &dyn Fn() -> FoundIn| {
            if let Some(&symbol) = str::from_utf8(name).ok().and_then(|name| symbols.get(name)) {
                found.entry(symbol).or_insert_with(place);
            }
        };
        let defined = |bytes| {
            let symbols = host::symbols(bytes).ok().flatten().into_iter().flatten();
            symbols
                .filter(|&(_, role)| role != Role::Needs)
                .map(|(name, _)| name)
        };
        let libraries = || {
            self.items.iter().filter_map(|(item, _)| match item {
                Item::SharedLibrary(path, bytes) => Some((path.display().to_string(), *bytes)),
                _ => None,
            })
        };
        if symbols.is_empty() {
            return BTreeMap::new();
        }
        for (library, bytes) in libraries() {
            for image in registered::images(bytes).unwrap_or_default() {
                let exports = property::in_set(&image.properties, EXPORTS);
                exports.for_each(|(name, _)| {
                    note(name.as_bytes(), &|| FoundIn::ExportedBy(library.clone()))
                });
            }
        }
        for object in self.objects().chain(self.members()) {
            let listed = object
                .parts
                .symbols
                .iter()
                .flat_map(|symbols| symbols.entries());
            let for_devices = listed.filter_map(|entry| Some(entry.split_once('.')?.1));
            for_devices.for_each(|name| {
                note(name.as_bytes(), &|| {
                    FoundIn::OtherTargetOf(object.name.clone())
                })
            });
            defined(object.parts.host)
                .for_each(|name| note(name, &|| FoundIn::HostCodeOf(object.name.clone())));
        }
        for (library, bytes) in libraries() {
            defined(bytes).for_each(|name| note(name, &|| FoundIn::HostLibrary(library.clone())));
        }
        found
    }
}

/// The targets that an object leaves to the link. Every source gets a module for each. An empty one
/// does not count, if the object lists its symbols.
fn targets_with_code<'o>(object: &'o Object<'_>) -> BTreeSet<&'o TargetId> {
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
