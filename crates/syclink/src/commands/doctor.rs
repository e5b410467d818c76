//! `syclink doctor`: what a link would find on this machine, as text for a bug report.
//!
//! It prints paths and versions, and never the value of a variable.

use crate::printer::{print, printable};
use crate::session;
use crate::settings::Settings;
use std::fmt::Display;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use syclink_frontend::toolchain::{self, find_compiler, tidy};
use syclink_frontend::{PlanCache, Planner, default_plan};
use syclink_host::Scratch;
use syclink_pipeline::{Context, Outcome, self_check};
use syclink_plan::{Compiler, Error, Family, Plan, Reason, Result};

/// Each back end, and the devices that it compiles for.
const BACK_ENDS: [(&str, &str); 4] = [
    ("opencl-aot", "the CPU"),
    ("ocloc", "Intel GPUs"),
    ("ptxas", "NVIDIA GPUs"),
    ("ld.lld", "AMD GPUs"),
];

#[derive(Default)]
struct DoctorReport(String);

impl DoctorReport {
    fn line(&mut self, label: &str, text: impl Display) {
        let text = text.to_string().replace('\n', &format!("\n{:18}", ""));
        self.0 += &format!("{label:17} {text}\n");
    }
}

/// Prints the report. The exit status shows whether syclink would link for the toolchain.
pub fn run(settings: &Settings) -> Result<ExitCode> {
    let mut report = DoctorReport::default();
    report.line("syclink", env!("CARGO_PKG_VERSION"));
    report.line("cache", settings.cache.describe());
    let mut examined = Ok(());
    session::run(settings, |context| {
        examined = examine(&mut report, context);
        Ok(Outcome::default())
    })?;
    match &examined {
        Ok(()) => report.line("verdict", "syclink links for this toolchain"),
        Err(error @ Error::Unsupported { .. }) => {
            report.line("verdict", format_args!("links are handed over: {error}"))
        }
        Err(error) => report.line(
            "verdict",
            format_args!("the toolchain is not in order: {error}"),
        ),
    }
    print(&printable(&report.0))?;
    Ok(if examined.is_ok() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

/// Reports each part as it is found, so that a failure leaves those before it.
fn examine(report: &mut DoctorReport, context: &Context<'_>) -> Result<()> {
    let program = find_compiler(context.config.toolchain.as_deref(), None)?;
    report.line("compiler", program.display());
    let plan = default_plan(
        &program,
        Planner {
            scratch: &Scratch::new()?,
            cache: &PlanCache::default(),
        },
    )?;
    let (Some(compiler), [target, ..]) = (&plan.compiler, &plan.targets[..]) else {
        return Err(Error::NoDeviceLink);
    };
    describe_compiler(report, compiler);
    describe_programs(report, compiler, &plan);

    let toolchain = toolchain::describe(&plan, context.config.runtime.as_ref())?;
    let record_size = toolchain.runtime.abi.record_size();
    report.line(
        "runtime",
        format_args!(
            "{}, with image records of {record_size} bytes",
            toolchain.runtime
        ),
    );

    // A link would not check a tested release, but a damaged installation of one shows here.
    let verdict = self_check::verdict(&toolchain, compiler, target, context)?;
    match &verdict {
        None => report.line("self-check", "passed"),
        Some(difference) => report.line("self-check", format_args!("failed: {difference}")),
    }
    match verdict {
        None => Ok(()),
        Some(_) if compiler.release.is_tested() => Err(Error::file(
            &compiler.release,
            "its tools are not those that syclink was tested with",
        )),
        Some(_) => Err(Error::Unsupported {
            reason: Reason::SelfCheck,
            detail: "the self-check fails".into(),
        }),
    }
}

fn describe_compiler(report: &mut DoctorReport, compiler: &Compiler) {
    let release = &compiler.release;
    report.line("banner", &release.banner);
    let mut text = release.to_string();
    if release.family == Family::OpenSource
        && let Some(version) = release.version
    {
        text += &format!(", taken for oneAPI {version}");
    }
    text += if release.is_tested() {
        "; tested with syclink"
    } else {
        "; not tested with syclink"
    };
    report.line("release", text);
    report.line("tools", tidy(&compiler.folder).display());
    match &compiler.library_folder {
        Some(folder) => report.line("device libraries", tidy(folder).display()),
        None => report.line("device libraries", "none in the compiler's plan"),
    }
    let default_split = if compiler.splits_by_default {
        "auto"
    } else {
        "one image"
    };
    report.line("without -split", default_split);
}

fn describe_programs(report: &mut DoctorReport, compiler: &Compiler, plan: &Plan) {
    for (name, devices) in BACK_ENDS {
        // The compiler looks beside itself first.
        let beside = [".", ".."].map(|folder| compiler.folder.join(folder).join(name));
        let found = beside.into_iter().find(|path| path.is_file());
        match found.or_else(|| which::which(name).ok()) {
            Some(path) => report.line(name, with_version(&path)),
            None => report.line(
                name,
                format_args!("not found; it compiles ahead of time for {devices}"),
            ),
        }
    }
    if let Some(host_link) = plan.host_link() {
        report.line("host linker", with_version(host_link.linker.as_ref()));
    }
}

fn with_version(program: &Path) -> String {
    let mut command = Command::new(program);
    command.arg("--version").stdin(Stdio::null());
    let version = match command.output() {
        Ok(output) => {
            let text = String::from_utf8_lossy(&output.stdout);
            let has_number = |line: &&str| {
                line.split('.')
                    .skip(1)
                    .any(|rest| rest.starts_with(char::is_numeric))
            };
            text.lines()
                .find(has_number)
                .unwrap_or("it states no version")
                .trim()
                .to_owned()
        }
        Err(error) => format!("it does not start: {error}"),
    };
    format!("{} ({version})", tidy(program).display())
}
