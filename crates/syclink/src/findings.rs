//! Gathers what a link has to tell, and shows it together.

use crate::failure::Failure;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use syclink_driver::{Choice, Inputs, Mismatch, Plan, Whereabouts};
use syclink_formats::image::Image;
use syclink_link::{Diagnostic, LeftOut};

/// A message names at most this many files.
const MAX_FILES: usize = 3;
const DEPENDENCIES: &str = "-fsycl-allow-device-image-dependencies";

#[derive(Default)]
pub struct Findings {
    /// Faults of the program, which `--strict` makes errors.
    pub diagnostics: Vec<Diagnostic>,
    pub warnings: Vec<String>,
}

impl Findings {
    /// Adds what only the inputs as a whole can tell.
    pub fn consult(&mut self, inputs: &Inputs<'_>, plan: &Plan, choice: &Choice) {
        let _phase = tracing::info_span!("check").entered();
        // Each target finds the same faults in the same source.
        let mut told = HashSet::new();
        self.diagnostics.retain(|diagnostic| told.insert(diagnostic.title.clone()));
        self.warnings.retain(|warning| told.insert(warning.clone()));

        let undefined: Vec<_> = self.diagnostics.iter().map(|diagnostic| diagnostic.undefined.clone()).collect();
        let places = inputs.whereabouts(&BTreeSet::from_iter(undefined.iter().flatten().map(String::as_str)));
        for (diagnostic, function) in self.diagnostics.iter_mut().zip(&undefined) {
            diagnostic.notes.extend(function.as_deref().map(|function| ("hint", hint(places.get(function)))));
        }
        let mismatches = inputs.mismatches(plan, choice).into_iter();
        self.diagnostics.extend(mismatches.map(|((mismatch, id), files)| describe(mismatch, &id, &files)));
    }

    /// Adds each kernel that was left out for a device, and that no other image has either.
    pub fn add_kernels_without_image<'a>(
        &mut self,
        left_out: &[(&str, LeftOut)],
        images: impl Iterator<Item = &'a Image>,
    ) {
        if left_out.is_empty() {
            return;
        }
        let present: HashSet<_> = images.flat_map(|image| &image.entries).collect();
        let mut reasons: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (device, kernel) in left_out.iter().filter(|(_, kernel)| !present.contains(&kernel.name)) {
            reasons.entry(&kernel.place).or_default().push(format!("{}, which {device} lacks", kernel.lacking));
        }
        self.diagnostics.extend(reasons.into_iter().map(|(place, reasons)| {
            Diagnostic::new(format!(
                "{place} is in no image, and cannot be launched: its code needs {}",
                reasons.join(", and ")
            ))
        }));
    }

    /// Under `--strict`, shows the diagnostics as errors and fails if there are any.
    pub fn enforce(&self, strict: bool) -> Result<(), Failure> {
        if !strict || self.diagnostics.is_empty() {
            return Ok(());
        }
        self.show("error");
        Err(Failure::Other("nothing is written, because of --strict".into()))
    }

    pub fn warn(&self) {
        self.show("warning");
    }

    fn show(&self, severity: &str) {
        self.diagnostics.iter().for_each(|diagnostic| eprintln!("syclink: {severity}: {diagnostic}"));
        self.warnings.iter().for_each(|warning| eprintln!("syclink: warning: {warning}"));
    }
}

fn hint(place: Option<&Whereabouts>) -> String {
    match place {
        Some(Whereabouts::ExportedBy(library)) => format!("{library} exports it; add {DEPENDENCIES} to this link"),
        Some(Whereabouts::OtherTargetOf(file)) => {
            format!("{file} defines it for other targets only; compile that for this one too")
        }
        Some(Whereabouts::HostCodeOf(file)) => {
            format!("{file} defines it for the host only; mark it SYCL_EXTERNAL there")
        }
        Some(Whereabouts::HostLibrary(library)) => {
            format!(
                "{library} defines it for the host only; mark it SYCL_EXTERNAL, and link that library and this with {DEPENDENCIES}"
            )
        }
        None => "no input defines it; add the object that does, and mark it SYCL_EXTERNAL there".into(),
    }
}

fn describe(mismatch: Mismatch, id: &str, files: &[&str]) -> Diagnostic {
    let target = id.trim_start_matches("sycl-").replace("-unknown-unknown", "");
    let more = files.len().checked_sub(MAX_FILES + 1).map(|more| format!(" and {} more", more + 1));
    let files = files[..files.len().min(MAX_FILES)].join(", ") + &more.unwrap_or_default();
    let title = match mismatch {
        Mismatch::NotLinked => format!("target {target} is not linked, although code was compiled for it in {files}"),
        Mismatch::NotCompiled => format!("target {target} is linked, but was not compiled for in {files}"),
    };
    Diagnostic::new(title).note("note", "that code gets no image for this target").note(
        "hint",
        "give -fsycl-targets the same value when compiling and when linking, or link with -Wno-sycl-target",
    )
}
