//! Holds an image of ours against the stock one.
//!
//! The product compares their code. The tests also compare what no kernel computes with: the
//! declarations and the debug information.

mod debug;
mod declarations;

use std::path::Path;
use syclink_analysis::{
    Builds, Change, FileCode, FileContents, Obstacle, Verdict, compare_code, explain_kernel,
};
use syclink_files::Store;
use syclink_formats::spirv::SpirvModule;

const DOCUMENT: &str = include_str!("../../../../docs/differences.md");

pub const SAME_FLOW: &str = "entries with the same flow of data and control";
pub const SAME_RESULTS: &str = "entries that differ only at values which were found to agree";
pub const EXCUSED: &str = "entries that are excused a different flow";

/// Calls `count` for each entry and each explained difference. Any other difference is an error.
pub fn compare(stock: &[u8], ours: &[u8], count: impl Fn(&str)) -> Result<(), String> {
    let explained = |key: &str| {
        count(&format!("difference: {key}"));
        if DOCUMENT.contains(&format!("\n| `{key}` |")) {
            return Ok(());
        }
        Err(format!("docs/differences.md does not list `{key}`"))
    };
    for verdict in verdicts(stock, ours, |_| true).map_err(|error| error.to_string())? {
        match verdict {
            Verdict::Same => count(SAME_FLOW),
            Verdict::NotProvable(Obstacle::OtherExpansion) => count(SAME_RESULTS),
            Verdict::NotProvable(Obstacle::OtherFlow(key)) => {
                count(EXCUSED);
                explained(key)?;
            }
            other => return Err(format!("{other:?}")),
        }
    }
    let [stock, ours] = [stock, ours].map(|bytes| SpirvModule::read(bytes).unwrap());
    for key in declarations::compare(&stock, &ours)? {
        explained(key)?;
    }
    debug::compare(&stock, &ours)
}

/// An entry that differs is an error, which shows its instructions.
pub fn verdicts(
    stock: &[u8],
    ours: &[u8],
    is_compared: fn(&str) -> bool,
) -> syclink_plan::Result<Vec<Verdict>> {
    let store = Store::default();
    let stock = FileContents::of(Path::new("stock"), stock, &store)?;
    let ours = FileContents::of(Path::new("ours"), ours, &store)?;
    let stock = FileCode::read(&stock, &store)?;
    let ours = FileCode::read(&ours, &store)?;
    let mut verdicts = Vec::new();
    for entry in compare_code(&stock, &ours, Builds::OfTwoLinkers)? {
        match entry.change {
            _ if !is_compared(entry.name) => {}
            Change::Kept(verdict) if verdict != Verdict::Different => verdicts.push(verdict),
            change => {
                let instructions = explain_kernel(&stock, &ours, entry.name)?;
                let message = format!("{}: {change:?}\n{instructions}", entry.name);
                return Err(syclink_plan::Error::message(message));
            }
        }
    }
    Ok(verdicts)
}
