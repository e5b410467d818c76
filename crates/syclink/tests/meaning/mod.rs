//! Compares an image of ours with the stock one by meaning.

pub mod binary;
mod debug;
mod edges;
mod evaluate;
mod explained;
mod function;
mod graph;
mod module;
mod values;

use self::graph::Code;
use self::module::{Meaning, differences};
use self::values::Matcher;
use std::collections::BTreeSet;

pub const SAME_FLOW: &str = "functions with the same flow of data and control";
pub const SAME_RESULTS: &str = "functions that differ only at values which were found to agree";
pub const EXCUSED: &str = "functions that are excused a different flow";

/// Calls `count` for each function and each explained difference. Any other difference is an error.
pub fn compare(theirs: &[u8], ours: &[u8], count: impl Fn(&str)) -> Result<(), String> {
    let mut theirs = Meaning::of(theirs);
    let ours = Meaning::of(ours);
    if theirs
        .facts
        .keys()
        .any(|fact| fact.starts_with("function llvm.is.fpclass"))
    {
        for code in theirs.functions.values_mut() {
            values::mend_subnormal_tests(&mut code.nodes);
        }
    }
    let mut unexplained = Vec::new();
    let mut report = |place: &str, found: explained::Findings| {
        for key in &found.keys {
            count(&format!("difference: {key}"));
        }
        unexplained.extend(
            found
                .rest()
                .iter()
                .map(|difference| format!("{place}: {difference}")),
        );
    };
    report(
        "module",
        explained::hints(&differences(&theirs.facts, &ours.facts)),
    );
    for (name, their_code) in &theirs.functions {
        let Some(our_code) = ours.functions.get(name) else {
            continue;
        };
        report(
            name,
            explained::hints(&differences(&their_code.remarks, &our_code.remarks)),
        );
        if their_code.flow == our_code.flow {
            count(SAME_FLOW);
        } else if let Some(keys) = excuses_at_values(their_code, our_code) {
            count(SAME_RESULTS);
            report(
                name,
                explained::Findings {
                    keys,
                    unexplained: Vec::new(),
                },
            );
        } else {
            count(EXCUSED);
            report(
                name,
                explained::other_flow(&differences(&their_code.operations, &our_code.operations)),
            );
        }
    }
    if unexplained.is_empty() {
        Ok(())
    } else {
        Err(unexplained.join("\n"))
    }
}

/// The keys of the differences, if the two functions do the same things in the same order with the
/// same values.
fn excuses_at_values(theirs: &Code, ours: &Code) -> Option<BTreeSet<&'static str>> {
    let mut matcher = Matcher::new(&theirs.nodes, &ours.nodes);
    let is_same = theirs.flow.len() == ours.flow.len()
        && theirs
            .flow
            .iter()
            .zip(&ours.flow)
            .all(|(&theirs, &ours)| matcher.is_same(theirs, ours));
    if is_same { Some(matcher.excuses) } else { None }
}
