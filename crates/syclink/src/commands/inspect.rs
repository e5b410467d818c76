//! `syclink inspect`: shows what a file holds.

mod json;
mod kernels;
mod labels;
mod page;
mod resources;
mod sizes;
mod text;
mod treemap;

use crate::printer::{printable, write_report};
use crate::table::RowOptions;
use clap::{ArgGroup, Args};
use kernels::{Grouping, Kernels};
use std::path::PathBuf;
use syclink_analysis::{FileContents, shares};
use syclink_files::Store;
use syclink_plan::Result;

#[derive(Debug, Args)]
#[command(groups = [
    any_of("listing", &["images", "kernels", "properties"]),
    any_of("table", &["sizes", "by", "resources"]),
    any_of("report", &["sizes", "by", "resources", "html"]),
    any_of("rows", &["top", "all", "filter", "full_names", "objects"]).requires("report"),
])]
pub struct InspectOptions {
    /// An object, archive, program, shared library, SYCLBIN file, SPIR-V or bitcode
    file: PathBuf,
    /// List the images and modules
    #[arg(long)]
    images: bool,
    /// List them with their kernels, exports and imports
    #[arg(long)]
    kernels: bool,
    /// List them with their options, their properties, and the flags that a driver would get
    #[arg(long)]
    properties: bool,
    /// Show the largest devices, source files and templates
    #[arg(long)]
    sizes: bool,
    /// Show the sizes by only one of these
    #[arg(long, value_name = "GROUP")]
    by: Option<Grouping>,
    /// Show the registers, spills and memory of the kernels that are compiled for a GPU
    #[arg(long)]
    resources: bool,
    #[command(flatten)]
    rows: RowOptions,
    /// Take the kernels' source files from these objects or archives
    #[arg(long, value_name = "FILE", num_args = 1..)]
    objects: Vec<PathBuf>,
    /// Print everything as JSON
    #[arg(long, conflicts_with_all = ["listing", "report"])]
    json: bool,
    /// Print a page with treemaps of the sizes
    #[arg(long, conflicts_with_all = ["listing", "table"])]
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

fn any_of(name: &'static str, options: &[&'static str]) -> ArgGroup {
    ArgGroup::new(name).multiple(true).args(options)
}

pub fn run(options: &InspectOptions) -> Result<()> {
    let store = std::mem::ManuallyDrop::new(Store::default());
    let contents = FileContents::read(&options.file, &store)?;
    let mut objects = Vec::new();
    for path in &options.objects {
        objects.push(FileContents::read(path, &store)?);
    }
    let text = if options.json {
        format!("{:#}\n", json::document(&contents, &shares(&contents)?))
    } else if options.html {
        page::page(
            &Kernels::read(&contents, &objects, &options.rows)?,
            &options.rows,
        )
    } else {
        printable(&for_terminal(&contents, &objects, options)?)
    };
    write_report(&options.output, &text, store.files().map(|(path, _)| path))
}

fn for_terminal(
    contents: &FileContents<'_>,
    objects: &[FileContents<'_>],
    options: &InspectOptions,
) -> Result<String> {
    let has_listing = options.images || options.kernels || options.properties;
    let has_sizes = options.sizes || options.by.is_some();
    let has_table = (has_sizes || options.resources) && !contents.items.is_empty();
    // A table has the screen to itself.
    let mut shown = if has_table && !has_listing {
        text::heading(contents) + "\n"
    } else {
        text::summary(contents)
    };
    if has_listing {
        shown += &text::items(contents, options.kernels, options.properties);
    }
    if has_table {
        let kernels = Kernels::read(contents, objects, &options.rows)?;
        if has_sizes {
            shown += &sizes::report(&kernels, options.by, &options.rows);
        }
        if options.resources {
            shown += &resources::report(&kernels, &options.rows);
        }
    }
    Ok(shown)
}
