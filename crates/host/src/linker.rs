//! Runs the user's own linker, and learns from it what it has read.

use crate::choice::{MemberChoice, TracedSymbols};
use crate::dependency_file::replace_dependency;
use crate::files::Files;
use crate::inputs::{Inputs, LinkerKind};
use crate::process;
use crate::scratch::Scratch;
use crate::trace::{self, Trace};
use rustc_hash::FxHashMap;
use std::path::Path;
use std::process::{Output, Stdio};
use syclink_files::NewFile;
use syclink_formats::wrapper::{AFTER_LARGE_SECTION, LARGE_SECTION};
use syclink_plan::{Error, HostDriver, HostLink, InFile, Invocation, Plan, Result};

/// The host link of a plan.
pub struct HostLinker<'h, 'a> {
    plan: &'h Plan,
    link: &'h HostLink,
    inputs: &'h Inputs<'a>,
    files: &'h Files<'a>,
    scratch: &'h Scratch,
    /// The linker's line, with the host part of each bundle in its place.
    line: Vec<String>,
    /// The bundle that each temporary host part comes from.
    originals: FxHashMap<String, String>,
}

/// Whether a run of the linker is the link itself, or only asks it something.
#[derive(Clone, Copy, PartialEq, Eq)]
enum RunKind {
    Link,
    Trial,
}

impl<'h, 'a> HostLinker<'h, 'a> {
    /// `None` if the plan has no host link.
    pub fn new(
        plan: &'h Plan,
        inputs: &'h Inputs<'a>,
        files: &'h Files<'a>,
        scratch: &'h Scratch,
    ) -> Result<Option<Self>> {
        let Some(link) = plan.host_link() else {
            return match &inputs.problem {
                Some(problem) => Err(Error::message(problem)),
                None => Ok(None),
            };
        };
        let mut host_parts = FxHashMap::default();
        for object in inputs.objects().filter(|object| object.is_bundle) {
            let file = Path::new(&object.name)
                .file_name()
                .unwrap_or_default()
                .to_string_lossy();
            host_parts.insert(&object.name, scratch.write(&file, object.parts.host)?);
        }
        let line = plan
            .line
            .iter()
            .map(|word| host_parts.get(word).unwrap_or(word).clone())
            .collect();
        let originals = host_parts
            .into_iter()
            .map(|(original, part)| (part, original.clone()))
            .collect();
        Ok(Some(Self {
            plan,
            link,
            inputs,
            files,
            scratch,
            line,
            originals,
        }))
    }

    /// If an input seems to be missing, asks the linker before any device code is linked. It may
    /// know better.
    pub fn check_inputs(&self) -> Result<()> {
        if self.inputs.problem.is_none() {
            return Ok(());
        }
        let (job, output) = self.try_with(trace::OPTIONS.map(String::from))?;
        job.check(output.status, &output.stderr)?;
        self.check_files(&Trace::read(&output.stdout, &self.inputs.line))
    }

    /// The members that the linker takes, by a trial link. If that fails, it is the prediction that
    /// stands.
    pub fn confirm(&self, prediction: &MemberChoice) -> Result<MemberChoice> {
        let traced_symbols = self.traced_symbols()?;
        let (_, output) = self.try_with(trace_options(&traced_symbols))?;
        if !output.status.success() {
            return Ok(prediction.clone());
        }
        self.read_choice(
            prediction,
            &Trace::read(&output.stdout, &self.inputs.line),
            &traced_symbols,
        )
    }

    /// Links the inputs and the wrapper object. Gives the output, and the members that the linker
    /// has taken. `show` is given what the user has asked the linker to print.
    pub fn link_program(
        &self,
        choice: &MemberChoice,
        has_large_images: bool,
        show: &dyn Fn(&[u8]),
    ) -> Result<(NewFile, MemberChoice)> {
        let phase = tracing::info_span!("host link").entered();
        let traced_symbols = self.traced_symbols()?;
        let mut line = self.line.clone();
        let mut finished = Vec::new();
        for (_, wrapper) in self.inputs.bundled_wrappers(choice) {
            finished.push(self.scratch.write("images.o", wrapper)?);
        }
        let place = line
            .iter()
            .position(|word| *word == self.link.wrapper_object)
            .unwrap_or(0);
        line.splice(place..place, finished);
        // mold would put large data between code and what refers to it. So the images go to 4 GB,
        // and the sections after them come back to 512 MB, above the tables that precede them.
        if has_large_images
            && !self.inputs.line.relocatable
            && self.inputs.linker == Some(LinkerKind::Mold)
        {
            let starts = [
                (LARGE_SECTION, 4u64 << 30),
                (AFTER_LARGE_SECTION, 512 << 20),
            ];
            line.extend(
                starts.map(|(section, address)| format!("--section-start={section}={address:#x}")),
            );
        }
        line.extend(trace_options(&traced_symbols));
        let (job, output, file) = self.run(&line, RunKind::Link)?;
        drop(phase);

        let _phase = tracing::info_span!("confirm members").entered();
        let trace = Trace::read(&output.stdout, &self.inputs.line);
        show(&trace.for_user);
        job.check(output.status, b"")?;
        let taken = self.read_choice(choice, &trace, &traced_symbols)?;
        let draft = name_for_linker(file.draft());
        self.correct_dependency_file(&line, &draft)?;
        self.remove_device_code(&draft)?;
        Ok((file, taken))
    }

    fn traced_symbols(&self) -> Result<TracedSymbols<'a>> {
        if self.inputs.linker == Some(LinkerKind::Mold) {
            TracedSymbols::of(self.inputs)
        } else {
            Ok(TracedSymbols::default())
        }
    }

    fn read_choice(
        &self,
        choice: &MemberChoice,
        trace: &Trace<'_>,
        traced_symbols: &TracedSymbols<'_>,
    ) -> Result<MemberChoice> {
        self.check_files(trace)?;
        if choice.is_confirmed() {
            return Ok(choice.clone());
        }
        if trace.is_empty() && self.inputs.has_members_to_choose() {
            return Err(Error::file(
                &self.link.linker,
                "it prints nothing for --trace, so the members that it takes are not known",
            ));
        }
        let (mut taken, undecided) = choice.read(trace, traced_symbols, self.inputs);
        if !undecided.is_empty() {
            taken.settle(&undecided, self.inputs, |symbols| {
                let options = symbols.iter().copied().map(trace_symbol);
                let (job, output) = self.try_with(options.chain(["--no-demangle".into()]))?;
                job.check(output.status, b"")?;
                Ok([output.stdout, output.stderr].join(&b'\n'))
            })?;
        }
        Ok(taken)
    }

    /// Has the link start again if the linker has read device code that the search has not found.
    fn check_files(&self, trace: &Trace<'_>) -> Result<()> {
        let opened = self.files.store.files().map(|(_, id)| id);
        let unpredicted = trace.unpredicted(
            opened.chain(self.inputs.unopened.iter().copied()).collect(),
            self.scratch,
        );
        if unpredicted.is_empty() {
            Ok(())
        } else {
            Err(Error::StartAgain(unpredicted))
        }
    }

    /// Runs the linker without the wrapper object, and throws its output away.
    fn try_with(&self, options: impl IntoIterator<Item = String>) -> Result<(Invocation, Output)> {
        let _phase = tracing::info_span!("trial link").entered();
        let line = self
            .line
            .iter()
            .filter(|word| **word != self.link.wrapper_object)
            .cloned()
            .chain(options);
        self.run(&Vec::from_iter(line), RunKind::Trial)
            .map(|(job, output, _)| (job, output))
    }

    fn run(&self, line: &[String], run: RunKind) -> Result<(Invocation, Output, NewFile)> {
        let mut file = NewFile::reserve(self.inputs.output_path(self.plan))?;
        let draft = name_for_linker(file.draft());
        // Every linker takes the last `-o`. The driver keeps the real name, from which it derives
        // those of other files.
        let line = line.iter().map(String::as_str).chain(["-o", &draft]);
        let job = match &self.link.driver {
            None => Invocation::new(&self.link.linker, line),
            Some(HostDriver {
                invocation: driver,
                own_words,
            }) => {
                file.guard_name()?;
                let added = line.skip(*own_words).flat_map(|word| ["-Xlinker", word]);
                Invocation::new(
                    &driver.program,
                    driver.arguments.iter().map(String::as_str).chain(added),
                )
            }
        };
        let mut command = process::command(&job, self.scratch)?;
        command.env("TMPDIR", self.scratch.path());
        match run {
            RunKind::Link => command.stdin(Stdio::inherit()).stderr(Stdio::inherit()),
            RunKind::Trial => command.env("LC_ALL", "C"),
        };
        let output = command.output().in_file(&job.program)?;
        Ok((job, output, file))
    }

    /// Replaces syclink's temporary files in the rules by the user's own.
    fn correct_dependency_file(&self, line: &[String], draft: &str) -> Result<()> {
        let Some(path) = &self.inputs.line.dependency_file else {
            return Ok(());
        };
        if !Path::new(path).is_file() {
            return Ok(());
        }
        let output = self.inputs.output_path(self.plan).to_string_lossy();
        let mut rules = std::fs::read_to_string(path).in_file(path)?;
        rules = replace_dependency(&rules, draft, Some(&output));
        for word in line {
            if word.starts_with(self.scratch.path()) {
                let original = self.originals.get(word).map(String::as_str);
                rules = replace_dependency(&rules, word, original);
            }
        }
        Ok(NewFile::with_content(path.as_ref(), rules)?.put_in_place()?)
    }

    /// `ld -r` keeps the inputs' device code, which a later link would turn into images a second
    /// time.
    fn remove_device_code(&self, draft: &str) -> Result<()> {
        if self.inputs.line.relocatable
            && let Some(compiler) = &self.plan.compiler
        {
            // Finished images are in sections whose names end with an architecture, not with a
            // triple.
            let options = [
                "--wildcard",
                "-R",
                "__CLANG_OFFLOAD_BUNDLE__*-*-*",
                "-R",
                ".llvm.offloading",
                "--",
                draft,
            ];
            let objcopy = compiler.tools.wrapper.sibling("llvm-objcopy");
            process::run(&Invocation::new(objcopy, options), self.scratch)?;
        }
        Ok(())
    }
}

/// A path relative to the current folder if it can be, since that folder's name may not be UTF-8.
fn name_for_linker(draft: &Path) -> String {
    let relative = std::env::current_dir()
        .ok()
        .and_then(|folder| Some(draft.strip_prefix(folder).ok()?.to_owned()));
    relative
        .map_or(draft.into(), |path| Path::new(".").join(path))
        .to_string_lossy()
        .into_owned()
}

fn trace_options(traced_symbols: &TracedSymbols<'_>) -> Vec<String> {
    let mut options = Vec::from(trace::OPTIONS.map(String::from));
    options.extend(traced_symbols.symbols.iter().copied().map(trace_symbol));
    options
}

fn trace_symbol(symbol: &[u8]) -> String {
    format!("--trace-symbol={}", String::from_utf8_lossy(symbol))
}
