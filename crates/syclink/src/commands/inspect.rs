//! `syclink inspect`: shows what a file holds.

mod json;
mod labels;
mod text;
mod treemap;

use crate::printer::printable;
use clap::Args;
use std::path::PathBuf;
use syclink_analysis::FileContents;
use syclink_files::Store;
use syclink_plan::Result;

#[derive(Debug, Args)]
pub struct InspectOptions {
    /// An object, archive, program, shared library, SYCLBIN file, SPIR-V or bitcode
    file: PathBuf,
    /// List the images and modules
    #[arg(long)]
    images: bool,
    /// List them with their kernels, exports and imports
    #[arg(long)]
    kernels: bool,
    /// List them with their options and properties
    #[arg(long)]
    properties: bool,
    /// List the images, and the kernels, by size
    #[arg(long)]
    sizes: bool,
    /// Print everything as JSON
    #[arg(long, conflicts_with_all = ["images", "kernels", "properties", "sizes", "html"])]
    json: bool,
    /// Print a page with a treemap of the sizes
    #[arg(long, conflicts_with_all = ["images", "kernels", "properties", "sizes"])]
    html: bool,
    /// Write to this file instead
    #[arg(
        short,
        long,
        value_name = "FILE",
        default_value = "-",
        hide_default_value = true
    )]
    output: PathBuf,
}

pub fn run(options: &InspectOptions) -> Result<()> {
    let store = std::mem::ManuallyDrop::new(Store::default());
    let contents = FileContents::read(&options.file, &store)?;
    let write = |text: &str| {
        crate::printer::write_report(&options.output, text, store.files().map(|(path, _)| path))
    };
    if options.html {
        return write(&treemap::page(&contents, &contents.kernel_bytes()?));
    }
    if options.json {
        return write(&format!(
            "{:#}\n",
            json::document(&contents, &contents.kernel_bytes()?)
        ));
    }
    let mut shown = text::summary(&contents);
    if options.images || options.kernels || options.properties {
        shown += &text::items(&contents, options.kernels, options.properties);
    }
    if options.sizes {
        shown += &text::sizes(&contents, &contents.kernel_bytes()?);
    }
    write(&printable(&shown))
}
