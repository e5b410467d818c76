//! Finds the kernels that have other code in a library or in a finished object.

use super::copies::{self, ByStockTools};
use super::image_ref::Likeness;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use syclink_formats::host;
use syclink_formats::image::Image;
use syclink_host::{FinishedInput, FinishedKind};
use syclink_link::{Diagnostic, Fault, demangled, is_local};
use syclink_plan::{Plan, Target};

/// A search for clashes with the images of earlier links. A library such as oneMKL has thousands of
/// them to read, so this runs beside the host linker.
pub(crate) struct ClashCheck<'a> {
    plan: &'a Plan,
    finished: &'a [FinishedInput<'a>],
    /// Copies of the new images that have a kernel of an earlier one. The originals go to a back
    /// end, or are freed.
    groups: Vec<(&'a Target, Vec<Image>)>,
}

impl<'a> ClashCheck<'a> {
    pub fn new(
        plan: &'a Plan,
        finished: &'a [FinishedInput<'a>],
        groups: &[(&'a Target, Vec<Image>)],
    ) -> Self {
        let _phase = tracing::info_span!("check").entered();
        let mut earlier: FxHashSet<&str> = FxHashSet::default();
        for input in finished {
            if input.kind != FinishedKind::Wrapper {
                earlier.extend(input.images.iter().flat_map(|image| &image.entries));
            }
        }
        let is_shared = |image: &&Image| {
            image
                .entries
                .iter()
                .any(|entry| earlier.contains(entry.as_str()))
        };
        let mut shared = Vec::new();
        for (target, images) in groups {
            shared.push((*target, images.iter().filter(is_shared).cloned().collect()));
        }
        Self {
            plan,
            finished,
            groups: shared,
        }
    }

    pub fn run(self, by_stock_tools: &ByStockTools<'_>) -> Vec<Diagnostic> {
        let _step = tracing::debug_span!("compare with earlier images").entered();
        let compiler = self.plan.compiler.as_ref();
        let banner = compiler.map(|compiler| compiler.release.banner.as_bytes());
        let mut has_same_compiler = Vec::new();
        for input in self.finished {
            has_same_compiler.push(compilers(input).any(|own| Some(own) == banner));
        }
        let may_clash = |input: usize, kernel: &str| {
            self.finished[input].kind != FinishedKind::Wrapper
                && is_clash(kernel, Likeness::Different, has_same_compiler[input])
        };
        let compared = copies::beside_new(self.finished, &self.groups, may_clash, by_stock_tools);

        let mut found = Vec::new();
        for (input, kernels) in compared.into_iter().enumerate() {
            for (kernel, likeness) in kernels {
                if is_clash(kernel, likeness, has_same_compiler[input]) {
                    found.push(clash(
                        kernel,
                        likeness,
                        "this link",
                        &self.finished[input].name,
                    ));
                }
            }
        }
        found.extend(clashes_among(self.finished));
        found
    }
}

/// The clashes between files that each have their images already.
pub(crate) fn clashes_among(finished: &[FinishedInput<'_>]) -> Vec<Diagnostic> {
    let mut found = BTreeMap::new();
    for (kernel, [first, second], likeness) in copies::among(finished) {
        let has_same_compiler =
            compilers(first).any(|one| compilers(second).any(|other| one == other));
        if is_clash(kernel, likeness, has_same_compiler) {
            found
                .entry(kernel)
                .or_insert_with(|| clash(kernel, likeness, &first.name, &second.name));
        }
    }
    found.into_values().collect()
}

/// The rules are those for modules, in the `link` crate.
fn is_clash(kernel: &str, likeness: Likeness, has_same_compiler: bool) -> bool {
    match likeness {
        Likeness::Same => false,
        Likeness::Different if has_same_compiler => true,
        _ => is_local(kernel),
    }
}

/// The banners of the SYCL compilers that have made a file's host code.
fn compilers<'h>(input: &FinishedInput<'h>) -> impl Iterator<Item = &'h [u8]> {
    let banners = host::section(input.bytes, ".comment")
        .unwrap_or_default()
        .split(|&byte| byte == 0);
    banners.filter(|banner| {
        ["DPC++", "clang version"]
            .iter()
            .any(|mark| memchr::memmem::find(banner, mark.as_bytes()).is_some())
    })
}

fn clash(kernel: &str, likeness: Likeness, first: &str, second: &str) -> Diagnostic {
    let name = demangled(kernel);
    let title = match likeness {
        Likeness::Unknown => format!(
            "kernel '{name}' is in {first} and in {second}, and its code cannot be compared"
        ),
        _ => format!("kernel '{name}' has different code in {first} and in {second}"),
    };
    let note =
        "the runtime has one table of kernel names for all files, so both may launch the same one";
    Diagnostic::of_fault(Fault::Clash, kernel, title)
        .note("note", note)
        .note("hint", "give each kernel a name of its own")
}
