//! Checks the program as a whole: that each kernel of the host code has an image, and only one that
//! is right.
//!
//! The device link sees the modules of one target. What shows only beside the other targets, and
//! beside the images that earlier links have made, is found here.

mod clashes;
mod copies;
mod image_ref;

pub(crate) use clashes::{ClashCheck, clashes_among};

use crate::findings::describe;
use copies::ByStockTools;
use image_ref::Likeness;
use rayon::prelude::*;
use std::collections::{BTreeMap, HashSet};
use syclink_formats::image::Image;
use syclink_formats::property::{self, EXPORTS, IMPORTS};
use syclink_formats::registered::RegisteredImage;
use syclink_formats::spirv;
use syclink_formats::wrapper::{self, SourceDigest};
use syclink_host::{DeviceModule, FinishedInput, FinishedKind, Inputs, MemberChoice, Mismatch};
use syclink_link::{Diagnostic, Fault, Outline, demangled, is_users};
use syclink_plan::{InFile, Plan, Result, Target};

/// A link whose device code is linked, and not yet compiled by any back end.
pub(crate) struct Audit<'a> {
    pub plan: &'a Plan,
    pub inputs: &'a Inputs<'a>,
    pub choice: &'a MemberChoice,
    pub groups: &'a [(&'a Target, Vec<Image>)],
    pub finished: &'a [FinishedInput<'a>],
    pub by_stock_tools: &'a ByStockTools<'a>,
}

impl Audit<'_> {
    pub fn run(&self) -> Result<Vec<Diagnostic>> {
        let _phase = tracing::info_span!("check").entered();
        let mut found = self.target_faults()?;
        found.extend(self.unresolved_imports());
        for name in self.inputs.outdated_images(self.choice) {
            found.push(stale(
                name,
                "a member that it was made from has been replaced",
            ));
        }
        let is_wrapper = |input: &FinishedInput<'_>| input.kind == FinishedKind::Wrapper;
        if !self.finished.iter().any(is_wrapper) {
            return Ok(found);
        }
        let matters = |input: usize, _: &str| is_wrapper(&self.finished[input]);
        let compared = copies::beside_new(self.finished, self.groups, matters, self.by_stock_tools);
        for (input, kernels) in self.finished.iter().zip(compared) {
            if is_wrapper(input) {
                found.extend(self.staleness(input, &kernels)?);
            }
        }
        Ok(found)
    }

    fn new_images(&self) -> impl Iterator<Item = &Image> {
        self.groups.iter().flat_map(|(_, images)| images)
    }

    fn earlier_images(&self) -> impl Iterator<Item = &RegisteredImage<'_>> {
        self.finished.iter().flat_map(|input| &input.images)
    }

    /// Kernels whose targets are all unlinked, and targets that are compiled or linked but not
    /// both.
    fn target_faults(&self) -> Result<Vec<Diagnostic>> {
        let mut found = Vec::new();
        let reported_files = self.find_kernels_without_image(&mut found)?;

        let mut earlier_targets = HashSet::new();
        for input in self.finished {
            if input.kind == FinishedKind::Wrapper {
                earlier_targets.extend(input.images.iter().map(|image| image.target));
            }
        }
        for ((mismatch, id), mut files) in self.inputs.mismatches(self.plan, self.choice) {
            files.retain(|file| !reported_files.contains(file));
            let is_linked_earlier = id
                .architecture()
                .is_some_and(|architecture| earlier_targets.contains(architecture.name()));
            if !files.is_empty() && (mismatch == Mismatch::NotCompiled || !is_linked_earlier) {
                found.push(describe(mismatch, &id, &files));
            }
        }
        Ok(found)
    }

    /// Adds a fault for each kernel that has code for no linked target, and no earlier image. Gives
    /// the files whose kernels were looked at, which need no further message.
    fn find_kernels_without_image(&self, found: &mut Vec<Diagnostic>) -> Result<HashSet<&str>> {
        let mut files = HashSet::new();
        let mut unlinked = self.inputs.unlinked_modules(self.plan, self.choice)?;
        unlinked.retain(DeviceModule::is_taken);
        // Without a host link, another wrapper object may have the other targets.
        if unlinked.is_empty() || !self.plan.keeps_host_code() {
            return Ok(files);
        }
        let mut present = HashSet::new();
        for image in self.new_images() {
            present.extend(image.entries.iter().map(String::as_str));
        }
        for image in self.earlier_images() {
            present.extend(image.entries.iter().copied());
        }
        for module in &unlinked {
            let kernels = kernels_of(module)?;
            if kernels.is_empty() || !files.insert(module.name) {
                continue;
            }
            for kernel in kernels {
                if !present.contains(kernel) {
                    found.push(without_image(kernel, module));
                }
            }
        }
        Ok(files)
    }

    /// A program's images can only import what it or its libraries export.
    fn unresolved_imports(&self) -> Vec<Diagnostic> {
        if !self.inputs.is_for_program() {
            return Vec::new();
        }
        let mut imports = BTreeMap::new();
        for image in self.new_images() {
            for (name, _) in property::in_set(&image.properties, IMPORTS) {
                if !name.starts_with("__") {
                    imports.insert(name, image);
                }
            }
        }
        if imports.is_empty() {
            return Vec::new();
        }
        let new = self.new_images().map(|image| &image.properties);
        let earlier = self.earlier_images().map(|image| &image.properties);
        for properties in new.chain(earlier) {
            for (name, _) in property::in_set(properties, EXPORTS) {
                imports.remove(name);
            }
        }
        imports.retain(|name, _| is_users(name));

        let mut found = Vec::new();
        for (name, image) in imports {
            let user = demangled(image.entries.first().map_or("", String::as_str));
            let title = format!(
                "no image exports '{}', which the image of '{user}' imports",
                demangled(name)
            );
            found.push(Diagnostic::of_fault(Fault::Undefined, name, title));
        }
        found
    }

    /// Whether a wrapper object has a kernel of this link from other code. `compared` are those
    /// that have new images.
    fn staleness(
        &self,
        wrapper: &FinishedInput<'_>,
        compared: &BTreeMap<&str, Likeness>,
    ) -> Result<Option<Diagnostic>> {
        let modules = self.inputs.all_modules(self.choice)?;
        let sources = wrapper::sources(wrapper.bytes).map(HashSet::<&SourceDigest>::from_iter);
        if let Some(sources) = &sources {
            let digests = source_digests(&modules);
            let present = HashSet::from_iter(&digests);
            let has_no_other = modules
                .iter()
                .zip(&digests)
                .all(|(module, digest)| !module.is_taken() || sources.contains(digest));
            if sources.is_subset(&present) || has_no_other {
                return Ok(None);
            }
        }
        let entries: HashSet<_> = wrapper
            .images
            .iter()
            .flat_map(|image| &image.entries)
            .collect();
        for module in modules.iter().filter(|module| module.is_taken()) {
            // The stock tools do not say what they made an object from. If its code cannot be
            // compared, only its time is left.
            let is_newer = wrapper.modified.is_some() && wrapper.modified < module.modified;
            for kernel in kernels_of(module)? {
                if !entries.contains(&kernel) {
                    continue;
                }
                let cause = match compared.get(kernel) {
                    Some(Likeness::Same) => continue,
                    Some(Likeness::Different | Likeness::OtherOptions) => "has other code than",
                    _ if sources.is_some() => "was made from another object than",
                    _ if is_newer => "is older than",
                    _ => continue,
                };
                let cause = format!("its '{}' {cause} {}", demangled(kernel), module.name);
                return Ok(Some(stale(&wrapper.name, &cause)));
            }
        }
        Ok(None)
    }
}

pub(crate) fn source_digests(modules: &[DeviceModule<'_>]) -> Vec<SourceDigest> {
    modules
        .par_iter()
        .map(|module| blake3::hash(module.bytes).into())
        .collect()
}

fn kernels_of<'m>(module: &DeviceModule<'m>) -> Result<Vec<&'m str>> {
    if module.is_spirv {
        let outline = spirv::SpirvOutline::read(module.bytes).in_file(module.name)?;
        return Ok(outline.kernels.into_iter().map(|(name, _)| name).collect());
    }
    Ok(Outline::read(module.bytes).in_file(module.name)?.kernels)
}

fn without_image(kernel: &str, module: &DeviceModule<'_>) -> Diagnostic {
    let name = demangled(kernel);
    let target = module.id.short_name();
    let title = format!(
        "{}: kernel '{name}' has no image, since its target {target} is not linked",
        module.name
    );
    Diagnostic::of_fault(Fault::Target, kernel, title).note(
        "hint",
        "give -fsycl-targets the same value when compiling and when linking",
    )
}

fn stale(input: &str, cause: &str) -> Diagnostic {
    let hint = if input.ends_with("(sycl_images.o)") {
        "remove the archive, make it anew from all its objects, and convert it again"
    } else {
        "make it again from the objects as they are now, or take it off the link"
    };
    Diagnostic::of_fault(
        Fault::Stale,
        input,
        format!("{input} is out of date: {cause}"),
    )
    .note("hint", hint)
}
