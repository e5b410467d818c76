//! The options of `syclink link` and `syclink archive`.

use crate::cli::Settings;
use crate::failure::Failure;
use clap::{Args, ValueEnum};
use std::path::PathBuf;
use syclink_driver::{DirectLink, Store};
use syclink_formats::magic::Magic;
use syclink_formats::syclbin::State;
use syclink_link::Outline;

#[derive(Debug, Args)]
pub struct LinkOptions {
    #[command(flatten)]
    common: DirectOptions,
    /// Write a SYCLBIN file in this state: input, object or executable
    #[arg(long, value_name = "STATE", conflicts_with = "compress")]
    syclbin: Option<State>,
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
    /// Which kernels share an image
    #[arg(long, value_name = "HOW", default_value = "source")]
    split: Split,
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

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Split {
    #[value(alias = "per_source", alias = "auto")]
    Source,
    #[value(alias = "per_kernel")]
    Kernel,
    Off,
}

impl LinkOptions {
    pub fn read(self, settings: &Settings) -> Result<DirectLink, Failure> {
        let link = self.common.read(settings)?;
        Ok(DirectLink { syclbin: self.syclbin, whole_archives: self.whole_archive || link.whole_archives, ..link })
    }
}

impl DirectOptions {
    pub fn read_archive(self, settings: &Settings) -> Result<DirectLink, Failure> {
        Ok(DirectLink { is_archive: true, whole_archives: true, ..self.read(settings)? })
    }

    /// Looks at the inputs, to tell bare device code from the rest.
    fn read(self, settings: &Settings) -> Result<DirectLink, Failure> {
        let (store, mut only_archives) = (Store::default(), true);
        let mut classify = |path: PathBuf| {
            let bytes = store.read(&path)?;
            only_archives &= Magic::of(bytes) == Some(Magic::Archive);
            let triple = match Magic::of(bytes) {
                Some(Magic::SpirV) => Some(String::new()),
                Some(Magic::Bitcode) => {
                    Some(Outline::read(bytes).map_err(|it| Failure::file(path.display(), it))?.triple)
                }
                _ => None,
            };
            // The host's bitcode is an object that was compiled with `-flto`.
            Ok::<_, Failure>((path, triple.filter(|triple| !triple.starts_with("x86_64"))))
        };
        Ok(DirectLink {
            inputs: self.inputs.into_iter().map(&mut classify).collect::<Result<_, _>>()?,
            whole_archives: only_archives,
            output: self.output,
            split: match self.split {
                Split::Source => Some("per_source"),
                Split::Kernel => Some("per_kernel"),
                Split::Off => Some("off"),
            },
            image_dependencies: self.image_dependencies,
            compress: self.compress,
            back_end_options: self.back_end_options,
            device_libraries: self.device_libraries,
            toolchain: settings.toolchain.clone(),
            ..DirectLink::default()
        })
    }
}
