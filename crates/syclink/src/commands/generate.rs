//! `syclink generate`: the manual page, and the completions for shells.

use clap::ValueEnum;
use clap_complete::Shell;
use clap_mangen::roff::{Roff, roman};
use syclink_plan::Result;

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Generated {
    Man,
    Bash,
    Fish,
    Zsh,
}

pub fn run(what: Generated, mut command: clap::Command) -> Result<()> {
    let mut text = Vec::new();
    let mut complete = |shell| clap_complete::generate(shell, &mut command, "syclink", &mut text);
    match what {
        Generated::Bash => complete(Shell::Bash),
        Generated::Fish => complete(Shell::Fish),
        Generated::Zsh => complete(Shell::Zsh),
        Generated::Man => manual(command, &mut text).expect("a vector takes every write"),
    }
    crate::printer::print(&String::from_utf8_lossy(&text))
}

/// One page, with a section for each command in place of pages of their own.
fn manual(command: clap::Command, out: &mut Vec<u8>) -> std::io::Result<()> {
    let page = clap_mangen::Man::new(command.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    let usage = command
        .clone()
        .render_usage()
        .to_string()
        .replacen("Usage: ", "", 1);
    let mut synopsis = Roff::new();
    synopsis.control("SH", ["SYNOPSIS"]);
    for line in usage.lines() {
        synopsis.control("PP", []).text([roman(line.trim())]);
    }
    synopsis.to_writer(out)?;
    page.render_options_section(out)?;
    let mut rest = Roff::new();
    for action in command.get_subcommands() {
        if action.is_hide_set() {
            continue;
        }
        let name = format!("syclink {}", action.get_name());
        let help = action.clone().bin_name(&name).render_help().to_string();
        rest.control("SH", [name.to_uppercase().as_str()]);
        // Between `.nf` and `.fi`, roff keeps the lines as they are.
        rest.control("nf", []);
        rest.text([roman(help.trim_end())]);
        rest.control("fi", []);
    }
    let status = command
        .get_after_help()
        .map(ToString::to_string)
        .unwrap_or_default();
    rest.control("SH", ["NOTES"])
        .text([roman(status)])
        .to_writer(out)
}
