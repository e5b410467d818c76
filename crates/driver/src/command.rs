//! The user's command, and how the compiler driver is asked for its plan.

mod arguments;
mod disguise;
mod question;

pub(crate) use arguments::{Argument, Arguments, add_options};
pub(crate) use disguise::{Disguise, is_probed};
use question::Question;

use crate::error::{Error, InFile, Result};
use crate::plan::{self, SPIR64};
use crate::{Compiler, Family, Files, Inputs, Job, KeptPlans, Plan, Release, Scratch, Target, Version, response_file};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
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

/// Some compilers default to the new offload model, whose plan is one job and tells nothing.
const OLD_MODEL: &str = "--no-offload-new-driver";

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
    pub fn plan(&self, files: &Files<'_>, scratch: &Scratch, plans: &KeptPlans<'_>) -> Result<Plan> {
        let _phase = tracing::info_span!("plan").entered();
        let disguise = Disguise::of(&self.arguments);
        // The plan depends on the targets that the inputs have code for. The usual answer need not wait for them.
        let mut targets = self.arguments.iter().filter_map(|given| given.word.strip_prefix("-fsycl-targets="));
        let expects_other_code = targets.any(|targets| !matches!(targets, "spir64" | "spir64-unknown-unknown"));
        let first = if expects_other_code { &disguise.lenient() } else { &disguise };
        let plan = self.ask(first, &BTreeSet::from([SPIR64]), scratch, plans, || {
            let hidden = disguise.hidden.iter().flat_map(|(_, words)| words).chain(&disguise.device_line);
            files.preload(hidden.filter(|word| !word.starts_with('-')).map(PathBuf::from));
        })?;
        let inputs = Inputs::find(&plan, files)?;
        let found: BTreeSet<&str> = inputs.device_code().map(|code| code.id.as_str()).collect();
        let guessed_right = !expects_other_code
            && plan.targets.iter().all(|target| target.bundle_id == SPIR64)
            && (found.is_empty() || found.contains(SPIR64))
            && found.iter().all(|id| id.starts_with("sycl-"));
        let plan = if guessed_right { plan } else { self.ask(&disguise, &found, scratch, plans, || ())? };
        if let Err(error) = plan.check_new_model(&inputs)
            && self.uses_new_model(&disguise, scratch, plans)?
        {
            return Err(error);
        }
        let for_stock = self.for_stock.iter().filter(|given| !given.names_output()).flat_map(Argument::words);
        let stock_command = Some(Job::new(&self.compiler, for_stock));
        Ok(Plan { stock_command, runtime: inputs.runtime.clone(), ..plan })
    }

    /// The plan for inputs that have code for `ids`.
    pub(crate) fn plan_for(&self, ids: &BTreeSet<&str>, scratch: &Scratch, plans: &KeptPlans<'_>) -> Result<Plan> {
        self.ask(&Disguise::of(&self.arguments), ids, scratch, plans, || ())
    }

    /// The plan's device link for code with the bundle id `id`, and the compiler that has made the plan.
    pub(crate) fn target(
        &self,
        id: &str,
        scratch: &Scratch,
        plans: &KeptPlans<'_>,
    ) -> Result<(Target, Option<Compiler>)> {
        let plan = match self.plan_for(&BTreeSet::from([id]), scratch, plans) {
            Err(Error::Rejected { .. }) if id != SPIR64 => Plan::default(),
            plan => plan?,
        };
        let target = plan.targets.into_iter().find(|target| target.bundle_id == id);
        Ok((target.ok_or_else(|| plan::unsupported_target(id))?, plan.compiler))
    }

    /// How a compiler links a program of SPIR-V when it is given no options.
    pub fn default_plan(compiler: &Path, scratch: &Scratch, plans: &KeptPlans<'_>) -> Result<Plan> {
        let command = Self::parse(compiler, &["-fsycl".into(), "-lsycl".into()])?;
        command.plan_for(&BTreeSet::from([SPIR64]), scratch, plans)
    }

    /// Whether the stock link would take the new offload model, by an option or by the compiler's default.
    fn uses_new_model(&self, disguise: &Disguise, scratch: &Scratch, plans: &KeptPlans<'_>) -> Result<bool> {
        if let Some(is_new) = self.arguments.switch("--offload-new-driver", OLD_MODEL) {
            return Ok(is_new);
        }
        let question = Question::new(&self.compiler, disguise, &[], &BTreeSet::from([SPIR64]), scratch, plans)?;
        Ok(question.jobs()?.iter().any(|job| job.name() == "clang-linker-wrapper"))
    }

    /// Whether a plan without `-split` means `auto`. Before 2026.2 it meant `off`, and the driver spelled `auto` out.
    fn splits_by_default(
        &self,
        release: &Release,
        disguise: &Disguise,
        scratch: &Scratch,
        plans: &KeptPlans<'_>,
    ) -> Result<bool> {
        let mode = self.arguments.iter().rev().find_map(|given| given.word.strip_prefix("-fsycl-device-code-split"));
        if mode == Some("=off") {
            return Ok(false);
        }
        if !release.is_before(Version::V2026_2) {
            return Ok(true);
        }
        // A configuration file or a wrapper script may have turned splitting off.
        let (options, ids) = ([OLD_MODEL, "-fsycl-device-code-split=auto"], BTreeSet::from([SPIR64]));
        let jobs = Question::new(&self.compiler, &disguise.lenient(), &options, &ids, scratch, plans)?.jobs()?;
        Ok(!jobs.iter().any(|job| job.has_value("split")))
    }

    fn ask(
        &self,
        disguise: &Disguise,
        ids: &BTreeSet<&str>,
        scratch: &Scratch,
        plans: &KeptPlans<'_>,
        meanwhile: impl FnOnce(),
    ) -> Result<Plan> {
        let question = Question::new(&self.compiler, disguise, &[OLD_MODEL], ids, scratch, plans)?;
        let answer = question.answer(meanwhile)?;
        let release = Release::read(&answer.listing);
        release.check_age()?;
        let verbose = self.arguments.has("-v") || self.arguments.has("--verbose");
        let (jobs, messages) = plan::split_listing(&answer.listing, verbose);
        if let Some(status) = answer.failure {
            return Err(Error::Rejected { status, messages });
        }
        let mut plan = match Plan::from_jobs(jobs, &question.stub, scratch) {
            // Upstream LLVM has only the new model, and a format of its own for the runtime.
            Err(Error::NoDeviceLink)
                if release.family != Family::OneApi && self.uses_new_model(disguise, scratch, plans)? =>
            {
                let detail = format_args!("{} does not link SYCL with the tools of DPC++", self.compiler);
                return Err(Error::unsupported("unknown-job", detail));
            }
            plan => plan?,
        };
        // Each compilation of a source is given a random prefix for its private names.
        if plan.compilations.is_empty() {
            question.remember(&answer);
        }
        if let Some(compiler) = &mut plan.compiler {
            if !plan.targets.iter().all(Target::names_split) {
                compiler.splits_by_default = self.splits_by_default(&release, disguise, scratch, plans)?;
            }
            compiler.folder = plan::installed_folder(&answer.listing).map(Path::to_owned).unwrap_or_default();
            compiler.release = release;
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
    use syclink_formats::fat;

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
