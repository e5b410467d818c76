//! What an installation needs beside the program: links under other names, a manual page and completions.

use crate::cli::Cli;
use crate::failure::Failure;
use clap::{CommandFactory, ValueEnum};
use clap_complete::Shell;
use std::path::Path;
use syclink_driver::{LinkerWrapper, PostLink};

/// Called by this and a compiler's name, syclink is the launcher of that compiler.
pub const LAUNCHER_PREFIX: &str = "syclink-";
const COMPILERS: [&str; 9] = ["icpx", "icx", "dpclang++", "cc", "c++", "gcc", "g++", "clang", "clang++"];
const LINKERS: [&str; 5] = ["ld", "ld.bfd", "ld.gold", "ld.lld", "ld.mold"];

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Generated {
    Man,
    Bash,
    Fish,
    Zsh,
}

/// Whether what follows the prefix is a compiler, and not syclink's own version or platform.
pub fn is_compiler(name: &str) -> bool {
    name.split('-').any(|part| COMPILERS.contains(&part) || part.starts_with("mpi"))
}

/// Only links to a syclink are replaced. Another link that leads nowhere may lead to a disk that is not mounted.
pub fn make_stand_ins(folder: &Path) -> Result<(), Failure> {
    let own = std::env::current_exe().map_err(|error| Failure::file("syclink", error))?;
    let others = [LinkerWrapper::NAME, PostLink::NAME, crate::inspect::dump::NAME].into_iter().chain(LINKERS);
    let names = others.map(String::from).chain(COMPILERS.map(|compiler| format!("{LAUNCHER_PREFIX}{compiler}")));
    let links = Vec::from_iter(names.map(|name| folder.join(name)));
    let is_foreign = |link: &&std::path::PathBuf| {
        (link.exists() || link.is_symlink()) && !link.read_link().is_ok_and(|it| it.ends_with("syclink"))
    };
    if let Some(taken) = links.iter().find(is_foreign) {
        return Err(Failure::file(taken.display(), "another file has this name; choose an empty folder"));
    }
    std::fs::create_dir_all(folder).map_err(|error| Failure::file(folder.display(), error))?;
    links.iter().try_for_each(|link| {
        _ = std::fs::remove_file(link);
        std::os::unix::fs::symlink(&own, link).map_err(|error| Failure::file(link.display(), error))
    })
}

pub fn generate(what: Generated) -> Result<(), Failure> {
    let (mut command, mut text) = (Cli::command(), Vec::new());
    let mut complete = |shell| clap_complete::generate(shell, &mut command, "syclink", &mut text);
    match what {
        Generated::Bash => complete(Shell::Bash),
        Generated::Fish => complete(Shell::Fish),
        Generated::Zsh => complete(Shell::Zsh),
        Generated::Man => manual(command, &mut text).expect("a vector takes every write"),
    }
    crate::output::print(&String::from_utf8_lossy(&text))
}

/// One page, with a section for each command in place of pages of their own.
fn manual(command: clap::Command, out: &mut Vec<u8>) -> std::io::Result<()> {
    let page = clap_mangen::Man::new(command.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    let usage = command.clone().render_usage().to_string().replacen("Usage: ", "", 1);
    let mut synopsis = clap_mangen::roff::Roff::new();
    synopsis.control("SH", ["SYNOPSIS"]);
    usage.lines().for_each(|line| _ = synopsis.control("PP", []).text([clap_mangen::roff::roman(line.trim())]));
    synopsis.to_writer(out)?;
    page.render_options_section(out)?;
    let mut rest = clap_mangen::roff::Roff::new();
    for action in command.get_subcommands().filter(|action| !action.is_hide_set()) {
        let help = action.clone().bin_name(format!("syclink {}", action.get_name())).render_help().to_string();
        rest.control("SH", [format!("SYCLINK {}", action.get_name().to_uppercase()).as_str()]).control("nf", []);
        rest.text([clap_mangen::roff::roman(help.trim_end())]).control("fi", []);
    }
    let status = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    rest.control("SH", ["NOTES"]).text([clap_mangen::roff::roman(status)]).to_writer(out)
}
