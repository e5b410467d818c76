//! The user's command, and how the compiler driver is asked for its plan.

mod arguments;
mod disguise;

pub(crate) use arguments::{Argument, Arguments, add_options};
pub(crate) use disguise::Disguise;

use crate::error::{Error, InFile, Result};
use crate::plan::{self, Memo, SPIR64};
use crate::{Files, Inputs, Job, Plan, Scratch, Target, response_file};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use syclink_cache::Cache;
use syclink_formats::fat;
use syclink_formats::syclbin::State;

/// Options that only the stock tools can honour, by prefix, with the reason.
const UNSUPPORTED: [(&str, &str); 7] = [
    ("-fopenmp-targets", "openmp-offload"),
    ("-save-temps", "save-temps"),
    ("--save-temps", "save-temps"),
    ("-fsycl-embed-ir", "embed-ir"),
    ("-foffload-lto", "offload-lto"),
    ("-foffload-static-lib", "offload-static-lib"),
    ("--rsp-quoting=windows", "response-file"),
];

/// A compiler command that may link SYCL device code.
#[derive(Debug)]
pub struct Command {
    compiler: String,
    arguments: Arguments,
    /// The arguments with which the stock tools write the same kind of output.
    for_stock: Arguments,
    syclbin: Option<State>,
}

impl Command {
    /// Reads a command. The error is [`Error::NoDeviceLink`] if it plainly links no device code.
    pub fn parse(compiler: &Path, words: &[OsString]) -> Result<Self> {
        if Arguments::group(response_file::lossy(words).collect()).stops_early() {
            return Err(Error::NoDeviceLink);
        }
        let words = response_file::expanded(words)?;
        let (compiler, arguments) = (compiler.to_string_lossy().into_owned(), Arguments::group(words.clone()));
        let command = Self { compiler, for_stock: arguments.clone(), arguments, syclbin: None }.with_syclbin()?;
        if !command.links_device_code() {
            return Err(Error::NoDeviceLink);
        }
        response_file::check_encoding(words.iter().chain([&command.compiler]))?;
        for Argument { word, .. } in command.arguments.iter() {
            if let Some((_, reason)) = UNSUPPORTED.iter().find(|(prefix, _)| word.starts_with(prefix)) {
                return Err(Error::unsupported(reason, format_args!("the command has {word}")));
            }
        }
        Ok(command)
    }

    /// Only the new model writes SYCLBIN files. The old one is asked for the same device link.
    fn with_syclbin(mut self) -> Result<Self> {
        let is_option = |given: &mut Argument| given.word == "-fsyclbin" || given.word.starts_with("-fsyclbin=");
        let Some(Argument { word, .. }) = self.arguments.0.extract_if(.., is_option).last() else { return Ok(self) };
        let state = word.split_once('=').map_or(Ok(State::Executable), |(_, state)| state.parse()).in_file(&word)?;
        let names_output = self.arguments.iter().any(Argument::names_output);
        let (mut ours, mut stock) = (self.arguments.words(), self.for_stock.words());
        add_options(&mut ours, ["-fsycl", "-fsycl-link"].into_iter().chain((!names_output).then_some("-oa.syclbin")));
        add_options(&mut stock, ["--offload-new-driver"]);
        (self.arguments, self.for_stock) = (Arguments::group(ours), Arguments::group(stock));
        Ok(Self { syclbin: Some(state), ..self })
    }

    fn links_device_code(&self) -> bool {
        let implied = Path::new(&self.compiler).file_name().is_some_and(|name| name == "dpcpp");
        self.arguments.switch("-fsycl", "-fno-sycl").unwrap_or(implied) && self.arguments.links()
    }

    /// Asks the compiler driver for its plan, and opens the inputs meanwhile.
    pub fn plan(&self, files: &Files<'_>, scratch: &Scratch, cache: &Cache) -> Result<Plan> {
        let _phase = tracing::info_span!("plan").entered();
        let disguise = Disguise::of(&self.arguments);
        // The plan depends on the targets that the inputs have code for. The usual answer need not wait for them.
        let mut targets = self.arguments.iter().filter_map(|given| given.word.strip_prefix("-fsycl-targets="));
        let expects_other_code = targets.any(|targets| !matches!(targets, "spir64" | "spir64-unknown-unknown"));
        let first = if expects_other_code { &disguise.lenient() } else { &disguise };
        let plan = self.ask(first, &BTreeSet::from([SPIR64]), scratch, cache, || {
            let hidden = disguise.hidden.iter().flat_map(|(_, words)| words).chain(&disguise.device_line);
            files.preload(hidden.filter(|word| !word.starts_with('-')).map(PathBuf::from));
        })?;
        let inputs = Inputs::find(&plan, files)?;
        let found: BTreeSet<&str> = inputs.device_code().map(|code| code.id.as_str()).collect();
        let guessed_right = !expects_other_code
            && plan.targets.iter().all(|target| target.bundle_id == SPIR64)
            && (found.is_empty() || found.contains(SPIR64))
            && found.iter().all(|id| id.starts_with("sycl-"));
        let plan = if guessed_right { plan } else { self.ask(&disguise, &found, scratch, cache, || ())? };
        if self.arguments.switch("--offload-new-driver", "--no-offload-new-driver") == Some(true) {
            plan.check_new_model(&inputs)?;
        }
        let for_stock = self.for_stock.iter().filter(|given| !given.names_output()).flat_map(Argument::words);
        Ok(Plan { stock_command: Some(Job::new(&self.compiler, for_stock)), ..plan })
    }

    /// The plan for inputs that have code for `ids`.
    pub(crate) fn plan_for(&self, ids: &BTreeSet<&str>, scratch: &Scratch, cache: &Cache) -> Result<Plan> {
        self.ask(&Disguise::of(&self.arguments), ids, scratch, cache, || ())
    }

    /// The plan's device link for code with the bundle id `id`.
    pub(crate) fn target(&self, id: &str, scratch: &Scratch, cache: &Cache) -> Result<Target> {
        let plan = match self.plan_for(&BTreeSet::from([id]), scratch, cache) {
            Err(Error::Rejected { .. }) => Plan::default(),
            plan => plan?,
        };
        plan.targets.into_iter().find(|target| target.bundle_id == id).ok_or_else(|| plan::unsupported_target(id))
    }

    fn ask(
        &self,
        disguise: &Disguise,
        ids: &BTreeSet<&str>,
        scratch: &Scratch,
        cache: &Cache,
        meanwhile: impl FnOnce(),
    ) -> Result<Plan> {
        let stub = scratch.write("stub.o", fat::stub(ids.iter().copied()))?;
        let mut job = Job::new(&self.compiler, &disguise.visible);
        add_options(&mut job.arguments, ["-###", &stub]);
        let memo = Memo::new(cache, &job, ids, scratch);
        let (listing, status) = match memo.as_ref().and_then(Memo::recall) {
            Some(listing) => (listing, None),
            None => {
                let mut command = job.command(scratch)?;
                command.env("TMPDIR", scratch.path()).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
                let driver = command.spawn().in_file(&self.compiler)?;
                meanwhile();
                let output = driver.wait_with_output().in_file(&self.compiler)?;
                (String::from_utf8_lossy(&output.stderr).into_owned(), Some(output.status))
            }
        };
        plan::check_release(&listing)?;
        let verbose = self.arguments.has("-v") || self.arguments.has("--verbose");
        let (jobs, messages) = plan::split_listing(&listing, verbose);
        if let Some(status) = status.filter(|status| !status.success()) {
            return Err(Error::Rejected { status, messages });
        }
        let mut plan = Plan::from_jobs(jobs.clone(), &stub, scratch)?;
        // Each compilation of a source is given a random prefix for its private names.
        if let Some(memo) = memo.filter(|_| status.is_some() && plan.compilations.is_empty()) {
            memo.keep(&listing, &jobs);
        }
        (plan.messages, plan.syclbin) = (messages, self.syclbin);
        let is_deliberate = |word: &str| {
            matches!(word, "-w" | "-Wno-sycl-target" | "-fno-sycl-link-spirv")
                || word.starts_with("-fsycl-force-target")
        };
        plan.checks_targets = !self.arguments.iter().any(|given| is_deliberate(&given.word));
        if self.syclbin.is_some() {
            // No host code shares the private names, so they need no random prefix.
            let jobs = plan.compilations.iter_mut().flat_map(|compilation| &mut compilation.jobs);
            jobs.for_each(|job| job.arguments.retain(|word| !word.starts_with("-fsycl-unique-prefix=")));
        }
        plan.reveal(&disguise.hidden, &disguise.device_line)?;
        // Build systems learn the compiler's own libraries from this line.
        if let Some(linker) = plan.linker.as_ref().filter(|_| verbose) {
            plan.messages += &format!(" \"{linker}\" {}\n", plan.line.join(" "));
        }
        Ok(plan)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Command> {
        let words: Vec<OsString> = response_file::split(line).into_iter().map(Into::into).collect();
        Command::parse(Path::new(&words[0]), &words[1..])
    }

    #[test]
    fn knows_which_commands_link_device_code() {
        for line in ["icpx -fsycl a.o", "/bin/dpcpp a.o", "icpx -fsycl -lk", "icpx -fsycl a.o -Xlinker -E -o -c"] {
            assert!(parse(line).is_ok(), "{line}");
        }
        for line in ["icpx a.o", "icpx -fsycl -fno-sycl a.o", "icpx -fsycl -c a.cpp", "icpx -fsycl -o a", "dpcpp -v"] {
            assert!(matches!(parse(line), Err(Error::NoDeviceLink)), "{line}");
        }
        let openmp = parse("icpx -fsycl -fiopenmp -fopenmp-targets=spir64 a.o");
        assert!(matches!(openmp, Err(Error::Unsupported { reason: "openmp-offload", .. })));
    }

    #[test]
    fn hides_inputs_but_not_outputs_or_sources() {
        let scratch = Scratch::new().unwrap();
        let object = scratch.write("a.o", fat::stub([SPIR64])).unwrap();
        let line = format!("icpx -fsycl '{object}' '-Wl,-z,now,{object}' s.cpp -lm -o '{object}' -xHost '{object}'");
        let disguise = Disguise::of(&parse(&line).unwrap().arguments);
        let [(first, run), (second, _)] = &disguise.hidden[..] else { panic!("{disguise:?}") };
        assert_eq!(run, &[&object, "-z", "now", &object]);
        let visible = ["-fsycl", "-Xlinker", first, "s.cpp", "-lm", "-o", &object, "-xHost", "-Xlinker", second];
        assert_eq!(disguise.visible, visible);
    }
}
