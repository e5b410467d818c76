//! `syclink run`: launches one kernel and prints its outputs.

mod number;
mod value;

use crate::printer;
use clap::{Args, ValueEnum};
use std::path::PathBuf;
use syclink_plan::{Error, Result};
use syclink_runtime::{Backend, Description, Device, ImageSet, Kernel, Kind, Runtime};
use value::{GivenArgument, NamedValue};

const ARGUMENTS: &str = "\
Each --arg is one of the kernel's parameters, or of a lambda's captures, in order:
  TYPE:VALUE           a number; several, with commas, are a struct or an array
  out:TYPE:COUNT       memory that starts as zeros, and is printed
  in:TYPE:LIST         memory with these numbers; @FILE reads them from a text file
  inout:TYPE:LIST      the same, and it is printed
  local:TYPE:COUNT     memory that each work-group shares
TYPE is one of i8, i16, i32, i64, u8, u16, u32, u64, f32 and f64.";

#[derive(Debug, Args)]
#[command(after_help = ARGUMENTS)]
pub struct RunOptions {
    /// SYCLBIN files, programs, shared libraries and wrapper objects
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// The kernel's symbol, or its name in the source
    #[arg(long, value_name = "NAME")]
    kernel: String,
    /// The number of work-items in each dimension, in SYCL's order
    #[arg(long, value_name = "N[,N[,N]]", value_delimiter = ',', required = true)]
    range: Vec<usize>,
    /// The size of a work-group
    #[arg(long, value_name = "N[,N[,N]]", value_delimiter = ',')]
    local: Option<Vec<usize>>,
    /// The next argument
    #[arg(long = "arg", value_name = "ARGUMENT")]
    arguments: Vec<GivenArgument>,
    /// Set a specialization constant
    #[arg(long = "constant", value_name = "NAME=TYPE:LIST")]
    constants: Vec<NamedValue>,
    /// Set a device global
    #[arg(long = "global", value_name = "NAME=TYPE:LIST")]
    globals: Vec<NamedValue>,
    /// The sort of device [default: the first that an image fits, GPUs before others]
    #[arg(long, value_name = "SORT")]
    device: Option<DeviceSort>,
    /// Show the device, the image, its libraries and the build options on standard error
    #[arg(long)]
    explain: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum DeviceSort {
    Cpu,
    Gpu,
    Opencl,
    Cuda,
}

impl DeviceSort {
    fn includes(self, device: &Description) -> bool {
        match self {
            Self::Cpu => device.kind == Kind::Cpu,
            Self::Gpu => device.kind == Kind::Gpu,
            Self::Opencl => device.backend == Backend::OpenCl,
            Self::Cuda => device.backend == Backend::Cuda,
        }
    }
}

pub fn run(options: &RunOptions) -> Result<()> {
    launch(options).map_err(Error::message)
}

/// Loads the files, and chooses the device.
fn prepare(options: &RunOptions) -> Result<(ImageSet, Device), Box<dyn std::error::Error>> {
    // Drivers are slow to start, so the files are read meanwhile.
    let (images, devices) = std::thread::scope(|scope| {
        let images = scope.spawn(|| load(&options.files));
        let devices = Device::all();
        let images = images
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        (images, devices)
    });
    let images = images?;
    let mut devices = devices?;
    if let Some(sort) = options.device {
        devices.retain(|device| sort.includes(device.description()));
    }
    // If none fits, the first is taken, and its error then says why.
    let device = devices
        .iter()
        .find(|device| images.choose(&options.kernel, device.description()).is_ok())
        .or(devices.first());
    let device = device.ok_or_else(|| Error::message("no device of that sort is found"))?;

    Ok((images, device.clone()))
}

fn launch(options: &RunOptions) -> Result<(), Box<dyn std::error::Error>> {
    let (images, device) = prepare(options)?;
    let mut runtime = Runtime::with_images(&device, images)?;
    for constant in &options.constants {
        runtime.set_constant(&constant.name, &constant.bytes)?;
    }
    for global in &options.globals {
        runtime.write_global(&global.name, &global.bytes)?;
    }
    let kernel = runtime.kernel(&options.kernel)?;
    if options.explain {
        let text = explanation(device.description(), &kernel);
        printer::remark(&printer::printable(&text));
    }

    let mut memory = Vec::new();
    for given in &options.arguments {
        memory.push(match given.content()? {
            Some(content) => Some(runtime.buffer(&content)?),
            None => None,
        });
    }
    let mut arguments = Vec::new();
    for (given, memory) in options.arguments.iter().zip(&memory) {
        arguments.push(given.argument(memory.as_ref()));
    }
    // SAFETY: running the kernel that the user names, as the user says, is the command's purpose.
    // The process holds nothing else.
    #[allow(unsafe_code)]
    unsafe {
        runtime.launch(
            &kernel,
            &options.range,
            options.local.as_deref(),
            &arguments,
        )
    }?;

    for (given, memory) in options.arguments.iter().zip(&memory) {
        if let Some(ty) = given.printed()
            && let Some(memory) = memory
        {
            printer::print(&(ty.show(&memory.read()?) + "\n"))?;
        }
    }
    Ok(())
}

fn load(files: &[PathBuf]) -> Result<ImageSet, syclink_runtime::Error> {
    let mut images = ImageSet::default();
    for file in files {
        // SAFETY: as for the launch, the user asks to run the code of these files.
        #[allow(unsafe_code)]
        unsafe { images.load(file) }?;
    }
    Ok(images)
}

fn explanation(device: &Description, kernel: &Kernel) -> String {
    let choice = kernel.choice();
    let mut libraries = String::new();
    for library in &choice.libraries {
        libraries += &format!("library: {library}\n");
    }
    format!(
        "device: {} ({:?})\nkernel: {}\nimage: {}\n{libraries}compile options: {}\n\
        link options: {}\n",
        device.name,
        device.backend,
        choice.kernel,
        choice.image,
        choice.options.compile,
        choice.options.link
    )
}
