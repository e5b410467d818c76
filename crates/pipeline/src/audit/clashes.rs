//! Finds the kernels that have other code in a library or in a finished object.

use super::copies::{self, ByStockTools, SharedKernels};
use super::image_ref::Likeness;
use std::collections::BTreeMap;
use syclink_formats::host;
use syclink_formats::image::Image;
use syclink_host::{FinishedInput, FinishedKind};
use syclink_link::{Diagnostic, Fault, demangled, is_local};
use syclink_plan::{Plan, Target};

/// A search for clashes that no longer needs the new images. A library such as oneMKL has thousands
/// of images to read, so this runs beside the host linker.
pub(crate) struct ClashCheck<'a> {
    finished: &'a [FinishedInput<'a>],
    /// For each input, whether the link's compiler has made it.
    has_same_compiler: Vec<bool>,
    shared: SharedKernels<'a>,
}

impl<'a> ClashCheck<'a> {
    /// `groups` must not have been through a back end.
    pub fn new(
        plan: &Plan,
        finished: &'a [FinishedInput<'a>],
        groups: &[(&'a Target, Vec<Image>)],
    ) -> Self {
        let _phase = tracing::info_span!("check").entered();
        let mut has_same_compiler = vec![false; finished.len()];
        if let Some(compiler) = &plan.compiler {
            let banner = compiler.release.banner.as_bytes();
            for (is_same, input) in has_same_compiler.iter_mut().zip(finished) {
                *is_same = compilers(input).any(|own| own == banner);
            }
        }
        let may_clash = |input: usize, kernel: &str| {
            finished[input].kind != FinishedKind::Wrapper
                && is_clash(kernel, Likeness::Different, has_same_compiler[input])
        };
        let shared = SharedKernels::find(finished, groups, may_clash);
        Self {
            finished,
            has_same_compiler,
            shared,
        }
    }

    pub fn run(self, by_stock_tools: &ByStockTools<'_>) -> Vec<Diagnostic> {
        let _step = tracing::debug_span!("compare with earlier images").entered();
        let mut found = Vec::new();
        for ((input, kernel), likeness) in self.shared.compare(by_stock_tools) {
            if is_clash(kernel, likeness, self.has_same_compiler[input]) {
                found.push(clash(
                    kernel,
                    likeness,
                    "this link",
                    &self.finished[input].name,
                ));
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
