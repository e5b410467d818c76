//! The stand-in for `syclbin-dump`.

use crate::printer::{printable, write_report};
use clap::Parser;
use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};
use syclink_formats::abi::Abi;
use syclink_formats::property::Meaning;
use syclink_formats::syclbin::{self, Binary, Syclbin};
use syclink_plan::{InFile, Result};

pub const NAME: &str = "syclbin-dump";

/// Prints the structure and the metadata of a SYCLBIN file
#[derive(Parser)]
#[command(name = NAME, version)]
struct DumpOptions {
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Write to this file
    #[arg(short, default_value = "-")]
    output: PathBuf,
}

pub fn run(arguments: &[OsString]) -> Result<()> {
    let DumpOptions { file, output } = DumpOptions::parse_from(arguments);
    let mut bytes = Vec::new();
    let path = if file == Path::new("-") {
        Path::new("/dev/stdin")
    } else {
        &file
    };
    let read = std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes));
    read.in_file(file.display())?;
    let syclbin = Syclbin::read(&bytes).in_file(file.display())?;
    write_report(&output, &printable(&layout(&syclbin)), [path])
}

fn layout(file: &Syclbin<'_>) -> String {
    let mut text = format!(
        "Version: {}\nGlobal metadata:\n{}",
        file.version,
        metadata(file.metadata, 2, file.abi)
    );
    text += &format!("Number of Abstract Modules: {}\n", file.modules.len());
    for (number, module) in file.modules.iter().enumerate() {
        text += &format!(
            "Abstract Module {number}:\n  Metadata:\n{}",
            metadata(module.metadata, 4, file.abi)
        );
        text += &binaries(
            &module.ir,
            file.abi,
            ["IR Modules", "IR module", "Raw IR bytes"],
        );
        text += &binaries(
            &module.native,
            file.abi,
            [
                "Native Device Code Images",
                "Native device code image",
                "Raw native device code image bytes",
            ],
        );
    }
    text
}

fn binaries(all: &[Binary<'_>], abi: Abi, [plural, singular, code]: [&str; 3]) -> String {
    let mut text = format!("  Number of {plural}: {}\n", all.len());
    for (number, binary) in all.iter().enumerate() {
        text += &format!("  {singular} {number}:\n    Metadata:\n");
        text += &metadata(binary.metadata, 6, abi);
        text += &format!("    {code}: <Binary blob of {} bytes>\n", binary.code.len());
    }
    text
}

fn metadata(text: &str, indent: usize, abi: Abi) -> String {
    let mut lines = String::new();
    for set in syclbin::properties(text) {
        lines += &format!("{:indent$}{}:\n", "", set.name);
        for (key, value) in &set.properties {
            let meaning = Meaning::of(&set.name, key, value, abi);
            lines += &format!("{:indent$}  {key}: {meaning}\n", "");
        }
    }
    lines
}
