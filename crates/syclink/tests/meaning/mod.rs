//! Compares an image of ours with the stock one by meaning.

mod binary;
mod debug;
mod edges;
mod explained;
mod module;

use self::module::{Meaning, differences};
use std::collections::BTreeSet;

pub const SAME_FLOW: &str = "functions with the same flow of data and control";

/// Calls `count` for each function and each explained difference. Any other difference is an error.
pub fn compare(theirs: &[u8], ours: &[u8], count: impl Fn(&str)) -> Result<(), String> {
    let (theirs, ours) = (Meaning::of(theirs), Meaning::of(ours));
    let of_module = differences(&theirs.facts, &ours.facts);
    let mut unexplained = Vec::new();
    let mut explain = |place: &str, differences: &BTreeSet<String>, has_same_flow| {
        let (classes, rest) = explained::classify(differences, &of_module, has_same_flow);
        classes.iter().for_each(|class| count(&format!("difference: {class}")));
        unexplained.extend(rest.iter().map(|difference| format!("{place}: {difference}")));
    };
    explain("module", &of_module, true);
    for (name, their_code) in &theirs.functions {
        let Some(our_code) = ours.functions.get(name) else { continue };
        let has_same_flow = their_code.flow == our_code.flow;
        count(if has_same_flow { SAME_FLOW } else { "functions whose instructions differ" });
        explain(name, &differences(&their_code.operations, &our_code.operations), has_same_flow);
    }
    if unexplained.is_empty() { Ok(()) } else { Err(unexplained.join("\n")) }
}
