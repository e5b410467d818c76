//! `syclink diff`: compares the images that two files register, or the code of their kernels.

mod limits;
mod report;

use crate::printer::{print, printable};
use crate::table::RowOptions;
use clap::Args;
use limits::Limit;
use std::collections::HashSet;
use std::path::PathBuf;
use std::process::ExitCode;
use syclink_analysis::{
    Builds, CodeFormat, ComparedKernel, FileCode, FileContents, KernelNames, compare_code,
    compare_resources, explain_kernel,
};
use syclink_files::Store;
use syclink_formats::kernel_sources::KernelHash;
use syclink_plan::{Error, Result};

/// A message names at most this many kernels.
const MAX_CANDIDATES: usize = 5;

const NO_INSTRUCTIONS: &str = "Only its machine code differs. `syclink extract` writes the \
    images, for the vendor's disassembler.\n";

#[derive(Debug, Args)]
pub struct DiffOptions {
    /// The old file
    left: PathBuf,
    /// The new file
    right: PathBuf,
    /// Compare the kernels' code, in place of the images' options and properties
    #[arg(long)]
    code: bool,
    /// Show the instructions in which this kernel differs
    #[arg(long, value_name = "NAME", conflicts_with_all = ["fail_on", "filter"])]
    kernel: Option<String>,
    /// Compare the code, and exit with 1 only if one of these gets worse: spills, registers, simd,
    /// private, local, size=N%
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    fail_on: Vec<Limit>,
    #[command(flatten)]
    rows: RowOptions,
}

/// What is printed, and whether the exit status is 1.
struct Report {
    text: String,
    fails: bool,
}

pub fn run(options: &DiffOptions) -> Result<ExitCode> {
    let store = Store::default();
    let left = FileContents::read(&options.left, &store)?;
    let right = FileContents::read(&options.right, &store)?;
    let files = [&left, &right];
    let report = if options.code || options.kernel.is_some() || !options.fail_on.is_empty() {
        of_code(files, &store, options)?
    } else {
        of_images(files, &store, &options.rows)?
    };
    print(&printable(&report.text))?;
    Ok(if report.fails {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}

/// Other resources are shown, but are no difference of the images.
fn of_images<'a>(
    files: [&'a FileContents<'a>; 2],
    store: &'a Store,
    rows: &RowOptions,
) -> Result<Report> {
    let comparison = syclink_analysis::compare(files[0], files[1]);
    let mut text = String::new();
    if let Some(grouping) = comparison.grouping {
        text += &format!("note: {grouping}\n");
    }
    text += comparison.differences.as_deref().unwrap_or_default();

    let has_native = |file: &&FileContents<'_>| {
        file.items
            .iter()
            .any(|item| item.format() == CodeFormat::Native)
    };
    if files.iter().all(has_native) {
        let [left, right] = read_code(files, store)?;
        let mut kernels = compare_resources(&left, &right)?;
        if !kernels.is_empty() {
            let names = KernelNames::new(left.names().chain(right.names()));
            filter(&mut kernels, files, &names, rows);
            text += "note: some kernels need other resources\n";
            text += &report::changes(&kernels, &rows.shown(names), rows);
        }
    }
    Ok(Report {
        text,
        fails: comparison.differences.is_some(),
    })
}

fn of_code<'a>(
    files: [&'a FileContents<'a>; 2],
    store: &'a Store,
    options: &DiffOptions,
) -> Result<Report> {
    if files.iter().all(|file| file.items.is_empty()) {
        let cause = format!("neither it nor {} has SYCL device code", files[1].name);
        return Err(Error::file(&files[0].name, cause));
    }
    let [left, right] = read_code(files, store)?;
    let mut kernels = compare_code(&left, &right, Builds::Any)?;
    let names = KernelNames::new(kernels.iter().map(|kernel| kernel.name));
    filter(&mut kernels, files, &names, &options.rows);
    if kernels.is_empty() && options.rows.is_filtered() {
        return Err(Error::file(
            "--filter",
            "no kernel has this in its name, source or device",
        ));
    }
    let mut instructions = String::new();
    if let Some(wanted) = &options.kernel {
        let symbol = one_kernel(wanted, &kernels, &names)?;
        kernels.retain(|kernel| kernel.name == symbol);
        instructions = explain_kernel(&left, &right, symbol)?;
        if instructions.is_empty() && kernels.iter().any(report::has_changed) {
            instructions = NO_INSTRUCTIONS.into();
        }
    }

    let names = options.rows.shown(names);
    let mut text = format!("--- {}\n+++ {}\n", files[0].name, files[1].name);
    let mut fails = kernels.iter().any(|kernel| kernel.change.is_difference());
    if options.fail_on.is_empty() {
        text += &report::changes(&kernels, &names, &options.rows);
        text += &instructions;
    } else {
        let stored = files.map(|file| {
            file.items
                .iter()
                .map(|item| item.image.code.len() as u64)
                .sum()
        });
        let whole = (!options.rows.is_filtered()).then_some(stored);
        let breaches = limits::breaches(&options.fail_on, &kernels, whole, &names)
            .map_err(|cause| Error::file(&files[1].name, cause))?;
        text += &report::breaches(&breaches, &options.rows);
        fails = !breaches.is_empty();
    }
    text += &report::totals(&kernels);
    Ok(Report { text, fails })
}

fn read_code<'a>(files: [&'a FileContents<'a>; 2], store: &'a Store) -> Result<[FileCode<'a>; 2]> {
    Ok([
        FileCode::read(files[0], store)?,
        FileCode::read(files[1], store)?,
    ])
}

fn filter(
    kernels: &mut Vec<ComparedKernel<'_>>,
    files: [&FileContents<'_>; 2],
    names: &KernelNames<'_>,
    rows: &RowOptions,
) {
    if !rows.is_filtered() {
        return;
    }
    let mut sources = files[0].kernel_sources();
    sources.extend(files[1].kernel_sources());
    kernels.retain(|kernel| {
        let source = sources.get(&KernelHash::of(kernel.name)).unwrap_or(&"");
        rows.admits(|text| {
            names[kernel.name].contains(text)
                || source.contains(text)
                || kernel.device.contains(text)
        })
    });
}

/// The symbol of the kernel that a user means. Of several, one that alone differs is meant.
fn one_kernel<'a>(
    wanted: &str,
    kernels: &[ComparedKernel<'a>],
    names: &KernelNames<'a>,
) -> Result<&'a str> {
    let mut candidates = names.find(wanted);
    let differing = kernels
        .iter()
        .filter(|kernel| kernel.change.is_difference());
    let differing = HashSet::<_>::from_iter(differing.map(|kernel| kernel.name));
    if candidates.iter().any(|symbol| differing.contains(symbol)) {
        candidates.retain(|symbol| differing.contains(symbol));
    }
    let cause = match candidates[..] {
        [symbol] => return Ok(symbol),
        [] => format!("no kernel has '{wanted}' in its name"),
        _ => {
            let shown = candidates.iter().take(MAX_CANDIDATES);
            let shown =
                String::from_iter(shown.map(|symbol| format!("\n  {}", names[symbol].short)));
            format!(
                "{} kernels have '{wanted}' in their names, such as:{shown}",
                candidates.len()
            )
        }
    };
    Err(Error::file("--kernel", cause))
}
