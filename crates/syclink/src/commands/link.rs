//! `syclink link` and `syclink archive`: a device link without a compiler command.

use crate::settings::Settings;
use crate::{repro, session};
use clap::Args;
use std::path::{Path, PathBuf};
use syclink_files::Store;
use syclink_formats::magic::Magic;
use syclink_formats::syclbin::BundleState;
use syclink_formats::target::TargetId;
use syclink_frontend::{DirectLink, Request};
use syclink_link::Outline;
use syclink_plan::{InFile, Output, Result};

#[derive(Debug, Args)]
pub struct LinkOptions {
    #[command(flatten)]
    common: DirectOptions,
    /// Write a SYCLBIN file in this state: input, object or executable
    #[arg(long, value_name = "STATE", conflicts_with = "compress")]
    syclbin: Option<BundleState>,
    /// Take every member of each archive, as is done anyway if there are only archives
    #[arg(long)]
    whole_archive: bool,
}

#[derive(Debug, Args)]
pub struct DirectOptions {
    /// Objects, archives, bitcode, SPIR-V, and SYCLBIN files in object state
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Export SYCL_EXTERNAL functions, and leave those that are missing to the runtime
    #[arg(long)]
    image_dependencies: bool,
    /// Compress the images of a wrapper object
    #[arg(long)]
    compress: bool,
    /// Options for the JIT compiler or the back end, as after -Xs
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    back_end_options: Option<String>,
    /// The folder of the device libraries [default: that of the toolchain]
    #[arg(long, value_name = "FOLDER")]
    device_libraries: Option<PathBuf>,
}

pub fn run(options: LinkOptions, settings: &Settings) -> Result<()> {
    let path = options.common.output.clone();
    let output = match options.syclbin {
        Some(state) => Output::Syclbin { path, state },
        None => Output::Wrapper(path),
    };
    link(options.common, output, options.whole_archive, settings)
}

pub fn run_archive(options: DirectOptions, settings: &Settings) -> Result<()> {
    let output = Output::Archive(options.output.clone());
    link(options, output, true, settings)
}

fn link(
    options: DirectOptions,
    output: Output,
    whole_archives: bool,
    settings: &Settings,
) -> Result<()> {
    settings
        .reports()?
        .protect(options.inputs.iter().chain([&options.output]))?;
    let store = Store::default();
    let mut inputs = Vec::new();
    let mut has_only_archives = true;
    for path in options.inputs {
        let bytes = store.read(&path)?;
        has_only_archives &= Magic::of(bytes) == Some(Magic::Archive);
        let target = target_of_module(&path, bytes)?;
        inputs.push((path, target));
    }
    drop(store);

    let request = Request::Direct(DirectLink {
        inputs,
        whole_archives: whole_archives || has_only_archives,
        output,
        image_dependencies: options.image_dependencies,
        compress: options.compress,
        back_end_options: options.back_end_options,
        device_libraries: options.device_libraries,
        toolchain: settings.toolchain.clone(),
    });
    session::run(settings, |context| {
        if let Some(path) = &settings.repro {
            repro::write(path, &request, context)?;
        }
        syclink_pipeline::link(&request, Vec::new(), context)
    })?;
    Ok(())
}

/// The target of a file that is bare device code.
fn target_of_module(path: &Path, bytes: &[u8]) -> Result<Option<TargetId>> {
    Ok(match Magic::of(bytes) {
        Some(Magic::SpirV) => Some(TargetId::default()),
        Some(Magic::Bitcode) => match Outline::read(bytes).in_file(path.display())?.triple {
            triple if triple.is_empty() => Some(TargetId::default()),
            // The host's bitcode is an object that was compiled with `-flto`.
            triple if triple.starts_with("x86_64") => None,
            triple => Some(TargetId::of_triple(&triple)),
        },
        _ => None,
    })
}
