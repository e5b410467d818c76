//! `syclink doctor`: what a link would find on this machine, as text for a bug report.
//!
//! It prints paths and versions, and never the value of a variable.

use crate::failure::Failure;
use crate::inspect::printable;
use crate::session::Session;
use crate::{output, self_check};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::{Command as Process, Stdio};
use syclink_driver::{Command, Compiler, Family, KeptPlans, Plan, Scratch, Toolchain, find_compiler, tidy};

/// Each back end, and the devices that it compiles for.
const BACK_ENDS: [(&str, &str); 4] =
    [("opencl-aot", "the CPU"), ("ocloc", "Intel GPUs"), ("ptxas", "NVIDIA GPUs"), ("ld.lld", "AMD GPUs")];

#[derive(Default)]
struct Report(String);

impl Report {
    fn line(&mut self, label: &str, text: impl Display) {
        let text = text.to_string().replace('\n', &format!("\n{:18}", ""));
        self.0 += &format!("{label:17} {text}\n");
    }
}

/// Prints the report, and tells whether syclink would link for the toolchain.
pub fn run(session: &Session<'_>) -> Result<bool, Failure> {
    let mut report = Report::default();
    report.line("syclink", env!("CARGO_PKG_VERSION"));
    report.line("cache", session.settings.cache.describe());
    let examined = examine(&mut report, session);
    match &examined {
        Ok(()) => report.line("verdict", "syclink links for this toolchain"),
        Err(failure @ Failure::Unsupported { .. }) => {
            report.line("verdict", format_args!("links are handed over: {failure}"));
        }
        Err(failure) => report.line("verdict", format_args!("the toolchain is not in order: {failure}")),
    }
    output::print(&printable(&report.0))?;
    Ok(examined.is_ok())
}

/// Reports each part as it is found, so that a failure leaves those before it.
fn examine(report: &mut Report, session: &Session<'_>) -> Result<(), Failure> {
    let program = find_compiler(session.settings.toolchain.as_deref(), None)?;
    report.line("compiler", program.display());
    let plan = Command::default_plan(&program, &Scratch::new()?, &KeptPlans::default())?;
    let (Some(compiler), [target, ..]) = (&plan.compiler, &plan.targets[..]) else { return Err(Failure::NoDeviceLink) };
    describe_compiler(report, compiler);
    describe_programs(report, compiler, &plan);

    let toolchain = Toolchain::of(&plan, session.settings.runtime.as_ref())?;
    let record_size = toolchain.runtime.abi.record_size();
    report.line("runtime", format_args!("{}, with image records of {record_size} bytes", toolchain.runtime));

    // A link would not check a tested release, but a damaged installation of one shows here.
    let verdict = self_check::verdict(&toolchain, compiler, target, session)?;
    report.line("self-check", verdict.as_ref().map_or("passed".into(), |difference| format!("failed: {difference}")));
    match verdict {
        None => Ok(()),
        Some(_) if compiler.release.is_tested() => {
            Err(Failure::file(&compiler.release, "its tools are not those that syclink was tested with"))
        }
        Some(_) => Err(Failure::Unsupported { reason: "self-check", detail: "the self-check fails".into() }),
    }
}

fn describe_compiler(report: &mut Report, compiler: &Compiler) {
    let release = &compiler.release;
    report.line("banner", &release.banner);
    let mut text = release.to_string();
    if let (Family::OpenSource, Some(version)) = (release.family, release.version) {
        text += &format!(", taken for oneAPI {version}");
    }
    text += if release.is_tested() { "; tested with syclink" } else { "; not tested with syclink" };
    report.line("release", text);
    report.line("tools", tidy(&compiler.folder).display());
    match &compiler.library_folder {
        Some(folder) => report.line("device libraries", tidy(folder).display()),
        None => report.line("device libraries", "none in the compiler's plan"),
    }
    report.line("without -split", if compiler.splits_by_default { "auto" } else { "one image" });
}

fn describe_programs(report: &mut Report, compiler: &Compiler, plan: &Plan) {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let mut folders = vec![compiler.folder.clone(), compiler.folder.join("..")];
    folders.extend(std::env::split_paths(&search_path));
    for (name, devices) in BACK_ENDS {
        match folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file()) {
            Some(path) => report.line(name, with_version(&path)),
            None => report.line(name, format_args!("not found; it compiles ahead of time for {devices}")),
        }
    }
    if let Some(linker) = plan.host_linker() {
        report.line("host linker", with_version(&PathBuf::from(linker)));
    }
}

fn with_version(program: &Path) -> String {
    let version = match Process::new(program).arg("--version").stdin(Stdio::null()).output() {
        Ok(output) => {
            let text = String::from_utf8_lossy(&output.stdout);
            let has_number = |line: &&str| line.split('.').skip(1).any(|rest| rest.starts_with(char::is_numeric));
            text.lines().find(has_number).unwrap_or("it states no version").trim().to_owned()
        }
        Err(error) => format!("it does not start: {error}"),
    };
    format!("{} ({version})", tidy(program).display())
}
