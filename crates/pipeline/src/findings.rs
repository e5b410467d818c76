//! Gathers what a link has to report, and shows it together.

use crate::context::{Config, Context, Severity};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use syclink_formats::image::Image;
use syclink_formats::target::TargetId;
use syclink_host::{FoundIn, Inputs, Mismatch};
use syclink_link::{Diagnostic, Fault, LeftOut};
use syclink_plan::{Error, Result};

/// A message names at most this many files.
const MAX_FILES: usize = 3;
/// At most this many errors are shown, and as many warnings.
const MAX_MESSAGES: usize = 20;
const DEPENDENCIES: &str = "-fsycl-allow-device-image-dependencies";

#[derive(Default)]
pub(crate) struct Findings {
    /// Faults are errors unless `--allow` names them. The others are warnings, which `--strict`
    /// makes errors.
    pub diagnostics: Vec<Diagnostic>,
    pub warnings: Vec<String>,
}

impl Findings {
    /// Each target finds the same faults in the same source.
    pub fn remove_repeats(&mut self) {
        let mut seen = HashSet::new();
        self.diagnostics
            .retain(|diagnostic| seen.insert(diagnostic.title.clone()));
        self.warnings.retain(|warning| seen.insert(warning.clone()));
    }

    /// Says of each undefined symbol where else it is. `imports` is whether the link leaves such
    /// symbols to the runtime.
    pub fn add_hints(&mut self, inputs: &Inputs<'_>, imports: bool) {
        let undefined = |diagnostic: &Diagnostic| match &diagnostic.fault {
            Some((Fault::Undefined, symbol)) => Some(symbol.clone()),
            _ => None,
        };
        let symbols = Vec::from_iter(self.diagnostics.iter().map(undefined));
        let places = inputs.find_elsewhere(&BTreeSet::from_iter(
            symbols.iter().flatten().map(String::as_str),
        ));
        for (diagnostic, symbol) in self.diagnostics.iter_mut().zip(&symbols) {
            if let Some(symbol) = symbol {
                diagnostic
                    .notes
                    .push(("hint", hint(symbol, places.get(symbol.as_str()), imports)));
            }
        }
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
        for (device, kernel) in left_out {
            if !present.contains(&kernel.name) {
                let reason = format!("{}, which {device} lacks", kernel.lacking);
                reasons.entry(&kernel.place).or_default().push(reason);
            }
        }
        for (place, reasons) in reasons {
            let reasons = reasons.join(", and ");
            self.diagnostics.push(Diagnostic::new(format!(
                "{place} is in no image, and cannot be launched: its code needs {reasons}"
            )));
        }
    }

    pub fn has_errors(&self, config: &Config) -> bool {
        self.diagnostics
            .iter()
            .any(|diagnostic| is_error(diagnostic, config))
    }

    /// If there are errors, shows all and fails.
    pub fn enforce(&self, context: &Context<'_>) -> Result<()> {
        if !self.has_errors(context.config) {
            return Ok(());
        }
        self.show(context);
        let is_fault = |diagnostic: &Diagnostic| {
            diagnostic.fault.is_some() && is_error(diagnostic, context.config)
        };
        if self.diagnostics.iter().any(is_fault) {
            return Err(Error::message("nothing is written"));
        }
        Err(Error::message("nothing is written, because of --strict"))
    }

    pub fn show(&self, context: &Context<'_>) {
        let mut errors = Vec::new();
        let mut warnings = Vec::new();
        for diagnostic in &self.diagnostics {
            if is_error(diagnostic, context.config) {
                errors.push(with_allow_option(diagnostic));
            } else {
                warnings.push(diagnostic.to_string());
            }
        }
        warnings.extend_from_slice(&self.warnings);
        show_some(Severity::Error, &errors, context);
        show_some(Severity::Warning, &warnings, context);
    }
}

fn is_error(diagnostic: &Diagnostic, config: &Config) -> bool {
    match &diagnostic.fault {
        Some((fault, symbol)) => !config
            .allow
            .iter()
            .any(|allowed| allowed.covers(*fault, symbol)),
        None => config.strict,
    }
}

fn with_allow_option(diagnostic: &Diagnostic) -> String {
    let Some((fault, symbol)) = &diagnostic.fault else {
        return diagnostic.to_string();
    };
    let value = format!(
        "{}={}",
        fault.name(),
        shlex::try_quote(symbol).unwrap_or_default()
    );
    format!(
        "{diagnostic}\n  = note: to link it all the same, give --allow {value}, or set \
        SYCLINK_ALLOW"
    )
}

fn show_some(severity: Severity, messages: &[String], context: &Context<'_>) {
    for message in messages.iter().take(MAX_MESSAGES) {
        context.reporter.report(severity, message);
    }
    if messages.len() > MAX_MESSAGES {
        context.reporter.report(
            severity,
            &format!("{} more are not shown", messages.len() - MAX_MESSAGES),
        );
    }
}

fn hint(symbol: &str, place: Option<&FoundIn>, imports: bool) -> String {
    match place {
        // The Itanium C++ ABI emits a vtable with its key function: the first virtual one that is
        // not inline.
        _ if symbol.starts_with("_ZTV") => {
            "no device code has this vtable; define the class's first virtual function inline, or \
            for the device"
                .into()
        }
        Some(FoundIn::ExportedBy(library)) => {
            format!("{library} exports it; add {DEPENDENCIES} to this link")
        }
        Some(FoundIn::OtherTargetOf(file)) => {
            format!("{file} defines it for other targets only; compile that for this one too")
        }
        Some(FoundIn::HostCodeOf(file)) => {
            format!(
                "{file} defines it for the host only; compile that with -fsycl, and as \
                SYCL_EXTERNAL"
            )
        }
        Some(FoundIn::HostLibrary(library)) => {
            let links = if imports {
                "that library"
            } else {
                "both that library and this"
            };
            format!(
                "{library} has it, but no image of that exports it; link its object here, or \
                {links} with {DEPENDENCIES}"
            )
        }
        None => "no input defines it; add the object that does".into(),
    }
}

pub(crate) fn describe(mismatch: Mismatch, id: &TargetId, files: &[&str]) -> Diagnostic {
    let target = id.short_name();
    let files = if files.len() > MAX_FILES {
        let more = files.len() - MAX_FILES;
        format!("{} and {more} more", files[..MAX_FILES].join(", "))
    } else {
        files.join(", ")
    };
    let title = match mismatch {
        Mismatch::NotLinked => {
            format!("target {target} is not linked, although code was compiled for it in {files}")
        }
        Mismatch::NotCompiled => {
            format!("target {target} is linked, but was not compiled for in {files}")
        }
    };
    Diagnostic::new(title)
        .note("note", "that code gets no image for this target")
        .note(
            "hint",
            "give -fsycl-targets the same value when compiling and when linking, or link with \
        -Wno-sycl-target",
        )
}
