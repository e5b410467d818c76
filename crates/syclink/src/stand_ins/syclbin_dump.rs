//! The stand-in for `syclbin-dump`.

use crate::printer::{printable, write_report};
use clap::Parser;
use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};
use syclink_formats::abi::Abi;
use syclink_formats::property::Meaning;
use syclink_formats::syclbin::{self, Binary, Syclbin};
use syclink_plan::{Error, Result};

pub const NAME: &str = "syclbin-dump";

/// Prints the structure and the metadata of a SYCLBIN file
#[derive(Parser)]
#[command(name = NAME, version)]
struct Options {
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Write to this file
    #[arg(short, default_value = "-")]
    output: PathBuf,
}

pub fn run(arguments: &[OsString]) -> Result<()> {
    let Options { file, output } = Options::parse_from(arguments);
    let mut bytes = Vec::new();
    let path = if file == Path::new("-") {
        Path::new("/dev/stdin")
    } else {
        &file
    };
    let read = std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes));
    read.map_err(|cause| Error::file(file.display(), cause))?;
    let syclbin = Syclbin::read(&bytes).map_err(|cause| Error::file(file.display(), cause))?;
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
    let describe = |(number, binary): (usize, &Binary<'_>)| {
        let (metadata, size) = (metadata(binary.metadata, 6, abi), binary.code.len());
        format!(
            "  {singular} {number}:\n    Metadata:\n{metadata}    {code}: <Binary blob of {size} bytes>\n"
        )
    };
    format!("  Number of {plural}: {}\n", all.len())
        + &String::from_iter(all.iter().enumerate().map(describe))
}

fn metadata(text: &str, indent: usize, abi: Abi) -> String {
    let mut lines = String::new();
    for set in syclbin::properties(text) {
        lines += &format!("{:indent$}{}:\n", "", set.name);
        lines.extend(set.properties.iter().map(|(key, it)| {
            format!(
                "{:indent$}  {key}: {}\n",
                "",
                Meaning::of(&set.name, key, it, abi)
            )
        }));
    }
    lines
}
