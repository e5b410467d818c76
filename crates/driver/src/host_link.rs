//! Runs the user's own linker, and learns from it what it has read.

use crate::error::{Error, InFile, Result};
use crate::inputs::{Linker, Witnesses};
use crate::trace::{self, Trace};
use crate::{Choice, Files, Inputs, Job, Plan, Scratch};
use rustc_hash::FxHashMap;
use std::io::Write;
use std::path::Path;
use std::process::{Output, Stdio};
use syclink_files::NewFile;
use syclink_formats::wrapper::{AFTER_LARGE_SECTION, LARGE_SECTION};

/// This variable tells a syclink that stands in for the linker that the link has its images already.
pub const OUTER_LINK: &str = "SYCLINK_HAS_LINKED";

/// The host link of a plan.
pub struct HostLink<'h, 'a> {
    plan: &'h Plan,
    linker: &'h str,
    inputs: &'h Inputs<'a>,
    files: &'h Files<'a>,
    scratch: &'h Scratch,
    /// The linker's line, with the host part of each bundle in its place.
    line: Vec<String>,
    originals: Originals,
}

/// Whether a run of the linker is the link itself, or only asks it something.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Run {
    Link,
    Trial,
}

impl<'h, 'a> HostLink<'h, 'a> {
    /// `None` if the plan ends with the device object.
    pub fn new(
        plan: &'h Plan,
        inputs: &'h Inputs<'a>,
        files: &'h Files<'a>,
        scratch: &'h Scratch,
    ) -> Result<Option<Self>> {
        let Some(linker) = &plan.linker else {
            return inputs.doubt.as_ref().map_or(Ok(None), |(name, cause)| Err(Error::file(name, cause)));
        };
        let mut host_parts = FxHashMap::default();
        for object in inputs.objects().filter(|object| object.is_bundle) {
            let file = Path::new(&object.name).file_name().unwrap_or_default().to_string_lossy();
            host_parts.insert(&object.name, scratch.write(&file, object.parts.host)?);
        }
        let line = plan.line.iter().map(|word| host_parts.get(word).unwrap_or(word).clone()).collect();
        let originals = host_parts.into_iter().map(|(original, part)| (part, original.clone())).collect();
        Ok(Some(Self { plan, linker, inputs, files, scratch, line, originals }))
    }

    /// Whether an input seems to be missing or of no use.
    pub fn doubts_inputs(&self) -> bool {
        self.inputs.doubt.is_some()
    }

    /// If so, asks the linker before any device code is linked. It may know better.
    pub fn check_inputs(&self) -> Result<()> {
        if !self.doubts_inputs() {
            return Ok(());
        }
        let (job, output) = self.try_with(trace::OPTIONS.map(String::from))?;
        if !output.status.success() {
            _ = std::io::stderr().write_all(&output.stderr);
        }
        job.check(output.status)?;
        self.check_files(&Trace::read(&output.stdout, &self.inputs.line))
    }

    /// The members that the linker takes, by a trial link. If that fails, it is the forecast that stands.
    pub fn confirm(&self, forecast: &Choice) -> Result<Choice> {
        let witnesses = self.witnesses()?;
        let (_, output) = self.try_with(trace_options(&witnesses))?;
        if !output.status.success() {
            return Ok(forecast.clone());
        }
        self.read_choice(forecast, &Trace::read(&output.stdout, &self.inputs.line), &witnesses)
    }

    /// Links the inputs and the device object. Gives the output, and the members that the linker has taken.
    pub fn link(&self, choice: &Choice, has_large_images: bool) -> Result<(NewFile, Choice)> {
        let phase = tracing::info_span!("host link").entered();
        let witnesses = self.witnesses()?;
        let mut line = self.line.clone();
        let finished = self.inputs.bundled_wrappers(choice).map(|(_, wrapper)| self.scratch.write("images.o", wrapper));
        let place = line.iter().position(|word| *word == self.plan.device_object).unwrap_or(0);
        line.splice(place..place, finished.collect::<Result<Vec<_>>>()?);
        // mold would put large data between code and what refers to it. So the images go to 4 GB, and the sections after
        // them come back to 512 MB, above the tables that precede them.
        if has_large_images && !self.inputs.line.relocatable && Linker::identify(self.linker) == Linker::Mold {
            let starts = [(LARGE_SECTION, 4u64 << 30), (AFTER_LARGE_SECTION, 512 << 20)];
            line.extend(starts.map(|(section, address)| format!("--section-start={section}={address:#x}")));
        }
        line.extend(trace_options(&witnesses));
        let (job, output, file) = self.run(&line, Run::Link)?;
        drop(phase);

        let _phase = tracing::info_span!("confirm members").entered();
        let trace = Trace::read(&output.stdout, &self.inputs.line);
        _ = std::io::stdout().write_all(&trace.for_user);
        job.check(output.status)?;
        let taken = self.read_choice(choice, &trace, &witnesses)?;
        self.tidy(&line, file.draft())?;
        Ok((file, taken))
    }

    fn witnesses(&self) -> Result<Witnesses<'a>> {
        if Linker::identify(self.linker) == Linker::Mold {
            Witnesses::of(self.inputs)
        } else {
            Ok(Witnesses::default())
        }
    }

    fn read_choice(&self, choice: &Choice, trace: &Trace<'_>, witnesses: &Witnesses<'_>) -> Result<Choice> {
        self.check_files(trace)?;
        if choice.is_confirmed() {
            return Ok(choice.clone());
        }
        if trace.is_empty() && self.inputs.has_members_to_choose() {
            return Err(Error::file(
                self.linker,
                "it prints nothing for --trace, so the members that it takes are not known",
            ));
        }
        let (mut taken, open) = choice.read(trace, witnesses, self.inputs);
        if !open.is_empty() {
            taken.settle(&open, self.inputs, |symbols| {
                let (job, output) =
                    self.try_with(symbols.iter().map(|it| trace_symbol(it)).chain(["--no-demangle".into()]))?;
                job.check(output.status)?;
                Ok([output.stdout, output.stderr].join(&b'\n'))
            })?;
        }
        Ok(taken)
    }

    /// Has the link start again if the linker has read device code that the search has not found.
    fn check_files(&self, trace: &Trace<'_>) -> Result<()> {
        let opened = self.files.store.files().map(|(_, id)| id);
        let unforeseen = trace.unforeseen(opened.chain(self.inputs.unopened.iter().copied()).collect(), self.scratch);
        if unforeseen.is_empty() { Ok(()) } else { Err(Error::StartAgain(unforeseen)) }
    }

    /// Runs the linker without the device object, and throws its output away.
    fn try_with(&self, options: impl IntoIterator<Item = String>) -> Result<(Job, Output)> {
        let _phase = tracing::info_span!("trial link").entered();
        let line = self.line.iter().filter(|word| **word != self.plan.device_object).cloned().chain(options);
        self.run(&Vec::from_iter(line), Run::Trial).map(|(job, output, _)| (job, output))
    }

    fn run(&self, line: &[String], run: Run) -> Result<(Job, Output, NewFile)> {
        let mut file = NewFile::reserve(self.plan.output(self.inputs))?;
        let draft = name_for_linker(file.draft());
        // Every linker takes the last `-o`. The driver keeps the real name, from which it derives those of other files.
        let line = line.iter().map(String::as_str).chain(["-o", &draft]);
        let job = match &self.plan.host_driver {
            None => Job::new(self.linker, line),
            Some((driver, own_words)) => {
                file.guard_name()?;
                let added = line.skip(*own_words).flat_map(|word| ["-Xlinker", word]);
                Job::new(&driver.program, driver.arguments.iter().map(String::as_str).chain(added))
            }
        };
        let mut command = job.command(self.scratch)?;
        command.env(OUTER_LINK, "1").env("TMPDIR", self.scratch.path());
        match run {
            Run::Link => command.stdin(Stdio::inherit()).stderr(Stdio::inherit()),
            Run::Trial => command.env("LC_ALL", "C"),
        };
        let output = command.output().in_file(&job.program)?;
        Ok((job, output, file))
    }

    fn tidy(&self, line: &[String], draft: &Path) -> Result<()> {
        let (output, draft) = (self.plan.output(self.inputs).to_string_lossy(), name_for_linker(draft));
        if let Some(path) = self.inputs.line.dependency_file.as_ref().filter(|path| Path::new(path).is_file()) {
            let mut rules = replace_dependency(&std::fs::read_to_string(path).in_file(path)?, &draft, Some(&output));
            for temporary in line.iter().filter(|word| word.starts_with(self.scratch.path())) {
                rules = replace_dependency(&rules, temporary, self.originals.get(temporary).map(String::as_str));
            }
            NewFile::with_content(path.as_ref(), rules)?.put_in_place()?;
        }
        // `ld -r` keeps the inputs' device code, which a later link would turn into images a second time.
        if let (true, Some(compiler)) = (self.inputs.line.relocatable, &self.plan.compiler) {
            // Finished images are in sections whose names end with an architecture, not with a triple.
            let options = ["--wildcard", "-R", "__CLANG_OFFLOAD_BUNDLE__*-*-*", "-R", ".llvm.offloading", "--", &draft];
            Job::new(compiler.tools.wrapper.sibling("llvm-objcopy"), options).run(self.scratch)?;
        }
        Ok(())
    }
}

/// The current folder may have a name that is not UTF-8, and the rest of the path has none such.
fn name_for_linker(draft: &Path) -> String {
    let relative = std::env::current_dir().ok().and_then(|folder| Some(draft.strip_prefix(folder).ok()?.to_owned()));
    relative.map_or(draft.into(), |path| Path::new(".").join(path)).to_string_lossy().into_owned()
}

fn trace_options(witnesses: &Witnesses<'_>) -> Vec<String> {
    trace::OPTIONS.map(String::from).into_iter().chain(witnesses.symbols.iter().map(|it| trace_symbol(it))).collect()
}

fn trace_symbol(symbol: &[u8]) -> String {
    format!("--trace-symbol={}", String::from_utf8_lossy(symbol))
}

type Originals = FxHashMap<String, String>;

/// Replaces or removes a file in the rules for `make` that a linker wrote.
fn replace_dependency(rules: &str, file: &str, replacement: Option<&str>) -> String {
    let escape = |path: &str| path.replace(' ', "\\ ").replace('#', "\\#").replace('$', "$$");
    let replacement = replacement.map(escape);
    // lld escapes names; GNU ld and mold do not.
    [escape(file), file.into()].iter().fold(rules.into(), |rules: String, file| match &replacement {
        Some(replacement) => rules.replace(file, replacement),
        None => rules.replace(&format!("\n{file}:\n"), "").replace(file, ""),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn temporaries_leave_the_dependency_file() {
        let rules = "app: \\\n  a.o \\\n  /t\\ d/w.o\n\na.o:\n\n/t\\ d/w.o:\n";
        assert_eq!(replace_dependency(rules, "/t d/w.o", None), "app: \\\n  a.o \\\n  \n\na.o:\n");
        assert_eq!(
            replace_dependency("app: /t/b.o\n\n/t/b.o:\n", "/t/b.o", Some("b c.o")),
            "app: b\\ c.o\n\nb\\ c.o:\n"
        );
    }
}
