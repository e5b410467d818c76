//! What the inputs as a whole say about faults of the device link.

use super::files::Object;
use super::{Choice, Inputs, Item};
use crate::Plan;
use std::collections::{BTreeMap, BTreeSet};
use syclink_formats::fat::FINISHED_MARK;
use syclink_formats::host::{self, Role};
use syclink_formats::property::{self, EXPORTS};
use syclink_formats::registered;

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
pub enum Whereabouts {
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
    /// The files of each mismatch, by the target's bundle id.
    pub fn mismatches(&self, plan: &Plan, choice: &Choice) -> BTreeMap<(Mismatch, String), Vec<&str>> {
        let mut found: BTreeMap<_, Vec<&str>> = BTreeMap::new();
        let linked: BTreeSet<_> = plan.targets.iter().map(|target| target.bundle_id.clone()).collect();
        let members = self.members().zip(choice.taken()).filter(|&(_, taken)| taken).map(|(member, _)| (member, true));
        for (object, is_member) in self.objects().map(|object| (object, false)).chain(members) {
            let compiled = targets_with_code(object);
            // A library serves many programs, and has code for more targets or fewer than one of them wants.
            if !plan.checks_targets || compiled.is_empty() || is_member && !compiled.is_disjoint(&linked) {
                continue;
            }
            let not_linked = compiled.difference(&linked).filter(|_| !is_member).map(|id| (Mismatch::NotLinked, id));
            let has_bundle =
                |id: &&String| object.parts.device.iter().any(|code| code.id.replace(FINISHED_MARK, "-") == **id);
            let not_compiled =
                linked.difference(&compiled).filter(|id| !has_bundle(id)).map(|id| (Mismatch::NotCompiled, id));
            for (mismatch, id) in not_linked.chain(not_compiled) {
                found.entry((mismatch, id.clone())).or_default().push(&object.name);
            }
        }
        found
    }

    /// Looks for each of `symbols` outside the device link. It reads much, so it is for links that have a fault.
    pub fn whereabouts<'n>(&self, symbols: &BTreeSet<&'n str>) -> BTreeMap<&'n str, Whereabouts> {
        let mut found = BTreeMap::new();
        let mut note = |name: &[u8], place: &dyn Fn() -> Whereabouts| {
            if let Some(&symbol) = str::from_utf8(name).ok().and_then(|name| symbols.get(name)) {
                found.entry(symbol).or_insert_with(place);
            }
        };
        let defined = |bytes| {
            let symbols = host::symbols(bytes).ok().flatten().into_iter().flatten();
            symbols.filter(|&(_, role)| role != Role::Needs).map(|(name, _)| name)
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
                exports.for_each(|(name, _)| note(name.as_bytes(), &|| Whereabouts::ExportedBy(library.clone())));
            }
        }
        for object in self.objects().chain(self.members()) {
            let listed = object.parts.symbols.iter().flat_map(|symbols| symbols.entries());
            let for_devices = listed.filter_map(|entry| Some(entry.split_once('.')?.1));
            for_devices.for_each(|name| note(name.as_bytes(), &|| Whereabouts::OtherTargetOf(object.name.clone())));
            defined(object.parts.host).for_each(|name| note(name, &|| Whereabouts::HostCodeOf(object.name.clone())));
        }
        for (library, bytes) in libraries() {
            defined(bytes).for_each(|name| note(name, &|| Whereabouts::HostLibrary(library.clone())));
        }
        found
    }
}

/// The targets that an object leaves to the link. Every source gets a module for each. An empty one does not count, if the object lists its symbols.
fn targets_with_code(object: &Object<'_>) -> BTreeSet<String> {
    let is_empty = |id: &str| object.parts.symbols.as_ref().is_some_and(|symbols| symbols.names(id).next().is_none());
    let ids = object.parts.device.iter().map(|code| &code.id).filter(|id| id.starts_with("sycl-"));
    ids.filter(|id| !id.contains(FINISHED_MARK) && !is_empty(id)).cloned().collect()
}
