//! The plan of one command of DPC++.

use super::hidden_inputs::HiddenInputs;
use super::jobs::read_jobs;
use super::listing::{installed_folder, split_listing};
use super::probe::{Planner, Probe};
use crate::arguments::{DriverArgument, DriverArguments};
use std::collections::BTreeSet;
use std::path::Path;
use syclink_formats::target::TargetId;
use syclink_host::response_file;
use syclink_plan::{
    Error, Family, Plan, Reason, Release, ReleaseVersion, Result, Split, Target, split_option,
};

/// Options that only the stock tools can honour, by prefix.
const UNSUPPORTED: [(&str, Reason); 7] = [
    ("-fopenmp-targets", Reason::OpenmpOffload),
    ("-save-temps", Reason::SaveTemps),
    ("--save-temps", Reason::SaveTemps),
    ("-fsycl-embed-ir", Reason::EmbedIr),
    ("-foffload-lto", Reason::OffloadLto),
    ("-foffload-static-lib", Reason::OffloadStaticLib),
    ("--rsp-quoting=windows", Reason::ResponseFile),
];

/// Some compilers default to the new offload model, whose plan is one job and shows nothing.
const OLD_MODEL: &str = "--no-offload-new-driver";

/// How a compiler links a program of SPIR-V when it is given no options.
pub fn default_plan(compiler: &Path, planner: Planner<'_>) -> Result<Plan> {
    let arguments = DriverArguments::group(vec!["-fsycl".into(), "-lsycl".into()]);
    Query::new(compiler, &arguments, planner)?.plan(&BTreeSet::from([&TargetId::default()]))
}

/// A command of DPC++, ready to be asked for its plan.
pub(crate) struct Query<'a> {
    compiler: String,
    arguments: &'a DriverArguments,
    pub hidden: HiddenInputs,
    planner: Planner<'a>,
}

impl<'a> Query<'a> {
    /// Declines a command that only the stock tools can carry out.
    pub fn check(compiler: &Path, arguments: &DriverArguments) -> Result<()> {
        let mut words = arguments.words();
        words.push(compiler.to_string_lossy().into());
        response_file::check_encoding(&words)?;
        for DriverArgument { word, .. } in arguments.iter() {
            for (prefix, reason) in UNSUPPORTED {
                if word.starts_with(prefix) {
                    return Err(Error::unsupported(
                        reason,
                        format_args!("the command has {word}"),
                    ));
                }
            }
        }
        Ok(())
    }

    pub fn new(
        compiler: &Path,
        arguments: &'a DriverArguments,
        planner: Planner<'a>,
    ) -> Result<Self> {
        Self::check(compiler, arguments)?;
        let hidden = HiddenInputs::of(arguments);
        Ok(Self {
            compiler: compiler.to_string_lossy().into(),
            arguments,
            hidden,
            planner,
        })
    }

    /// The plan for inputs that have code for `ids`.
    pub fn plan(&self, ids: &BTreeSet<&TargetId>) -> Result<Plan> {
        self.plan_with(&self.hidden, ids, || ())
    }

    /// The same for a variant of the command. Calls `meanwhile` while the compiler runs.
    pub fn plan_with(
        &self,
        hidden: &HiddenInputs,
        ids: &BTreeSet<&TargetId>,
        meanwhile: impl FnOnce(),
    ) -> Result<Plan> {
        let probe = Probe::new(&self.compiler, hidden, &[OLD_MODEL], ids, self.planner)?;
        let answer = probe.answer(meanwhile)?;
        let release = Release::read(&answer.listing);
        release.check_age()?;
        let is_verbose = self.arguments.has("-v") || self.arguments.has("--verbose");
        let (jobs, messages) = split_listing(&answer.listing, is_verbose);
        if let Some(status) = answer.failure {
            return Err(Error::Rejected { status, messages });
        }
        let mut plan = match read_jobs(jobs, &probe.stub, self.planner.scratch) {
            // Upstream LLVM has only the new model, and a format of its own for the runtime.
            Err(Error::NoDeviceLink)
                if release.family != Family::OneApi && self.uses_new_model()? =>
            {
                let detail = format_args!(
                    "{} does not link SYCL with the tools of DPC++",
                    self.compiler
                );
                return Err(Error::unsupported(Reason::UnknownJob, detail));
            }
            plan => plan?,
        };
        // The answer for a source cannot be used again, since each compilation gets a random prefix
        // for its private names.
        if plan.compilations.is_empty() {
            probe.remember(&answer);
        }

        if let Some(compiler) = &mut plan.compiler {
            let lacks_split = |target: &Target| target.post_link.options.split.is_none();
            if plan.targets.iter().any(lacks_split) {
                compiler.splits_by_default = self.splits_by_default(&release)?;
            }
            compiler.folder = installed_folder(&answer.listing)
                .map(Path::to_owned)
                .unwrap_or_default();
            compiler.release = release;
        }
        plan.messages = messages;
        plan.checks_targets = !self
            .arguments
            .iter()
            .any(|given| permits_other_targets(&given.word));
        hidden.put_back(&mut plan)?;
        // Build systems learn the compiler's own libraries from this line.
        if is_verbose && let Some(host_link) = plan.host_link() {
            plan.messages += &format!(" \"{}\" {}\n", host_link.linker, plan.line.join(" "));
        }
        Ok(plan)
    }

    /// Whether the stock link would take the new offload model, by an option or by the compiler's
    /// default.
    pub fn uses_new_model(&self) -> Result<bool> {
        if let Some(is_new) = self.arguments.switch("--offload-new-driver", OLD_MODEL) {
            return Ok(is_new);
        }
        let default = TargetId::default();
        let ids = BTreeSet::from([&default]);
        let jobs = Probe::new(&self.compiler, &self.hidden, &[], &ids, self.planner)?.jobs()?;
        Ok(jobs.iter().any(|job| job.name() == "clang-linker-wrapper"))
    }

    /// Whether a plan without `-split` means `auto`. Before 2026.2 it meant `off`, and the driver
    /// spelled `auto` out.
    fn splits_by_default(&self, release: &Release) -> Result<bool> {
        const OPTION: &str = "-fsycl-device-code-split";
        let mode = self
            .arguments
            .iter()
            .rev()
            .find_map(|given| given.word.strip_prefix(OPTION));
        if mode == Some("=off") {
            return Ok(false);
        }
        if !release.is_before(ReleaseVersion::V2026_2) {
            return Ok(true);
        }
        // A configuration file or a wrapper script may have turned splitting off.
        let auto = format!("{OPTION}={}", Split::Auto.compiler_value());
        let default = TargetId::default();
        let ids = BTreeSet::from([&default]);
        let hidden = self.hidden.lenient();
        let overrides = [OLD_MODEL, &auto];
        let jobs = Probe::new(&self.compiler, &hidden, &overrides, &ids, self.planner)?.jobs()?;
        let mut words = jobs.iter().flat_map(|job| &job.arguments);
        Ok(!words.any(|word| matches!(split_option(word), Some(("split", Some(_))))))
    }
}

/// Whether the user says with this option that the objects' targets may differ from the link's.
fn permits_other_targets(word: &str) -> bool {
    matches!(word, "-w" | "-Wno-sycl-target" | "-fno-sycl-link-spirv")
        || word.starts_with("-fsycl-force-target")
}
