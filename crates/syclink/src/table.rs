//! Tables for a terminal, and the options that choose their rows.

use clap::Args;
use syclink_analysis::KernelNames;

/// With its headings, a report of this many rows fits a screen of 24 lines.
pub const SCREEN_ROWS: usize = 15;

#[derive(Debug, Args)]
pub struct RowOptions {
    /// Show this many rows
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Show all rows
    #[arg(long, conflicts_with = "top")]
    all: bool,
    /// Take only the kernels with this text in their name, source or device; may be repeated
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Do not shorten the names of kernels
    #[arg(long)]
    full_names: bool,
}

impl RowOptions {
    /// How many rows to show.
    pub fn limit(&self, default: usize) -> usize {
        if self.all {
            return usize::MAX;
        }
        self.top.unwrap_or(default)
    }

    /// The names to show, once the short ones have served the filters.
    pub fn shown<'a>(&self, names: KernelNames<'a>) -> KernelNames<'a> {
        if self.full_names {
            names.unshortened()
        } else {
            names
        }
    }

    pub fn is_filtered(&self) -> bool {
        !self.filter.is_empty()
    }

    /// Whether a row has all the texts that are asked for.
    pub fn admits(&self, has: impl Fn(&str) -> bool) -> bool {
        self.filter.iter().all(|text| has(text))
    }
}

/// The last column is flush left, and the others flush right.
pub fn table<const COLUMNS: usize>(
    headings: [&str; COLUMNS],
    rows: &[[String; COLUMNS]],
) -> Vec<String> {
    let mut all = vec![headings];
    all.extend(rows.iter().map(|row| row.each_ref().map(String::as_str)));
    let width = |column: usize| {
        all.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    };
    let widths = Vec::from_iter((0..COLUMNS - 1).map(width));
    let mut lines = Vec::new();
    for row in &all {
        let mut line = String::new();
        for (cell, width) in row.iter().zip(&widths) {
            line += &format!("{cell:>width$}  ");
        }
        lines.push(line + row[COLUMNS - 1]);
    }
    lines
}

/// Such as `1 kernel` or `2 kernels`.
pub fn counted(count: usize, noun: &str) -> String {
    let ending = if count == 1 { "" } else { "s" };
    format!("{count} {noun}{ending}")
}
