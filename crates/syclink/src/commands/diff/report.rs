//! What `diff` prints of kernels.

use super::limits::Resource;
use crate::table::{RowOptions, SCREEN_ROWS, counted, table};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use syclink_analysis::{Change, CodeSize, ComparedKernel, KernelNames, Verdict};

pub fn has_changed(kernel: &ComparedKernel<'_>) -> bool {
    kernel.change == Change::Kept(Verdict::Different)
}

/// The kernels that are not known to be the same. Differences come first, the largest at the top.
pub fn changes(
    kernels: &[ComparedKernel<'_>],
    names: &KernelNames<'_>,
    options: &RowOptions,
) -> String {
    let mut kernels = Vec::from_iter(
        kernels
            .iter()
            .filter(|kernel| kernel.change != Change::Kept(Verdict::Same)),
    );
    if kernels.is_empty() {
        return String::new();
    }
    kernels.sort_by_cached_key(|kernel| {
        let has_other_spills = Resource::Spills.change(kernel).is_some();
        Reverse((
            kernel.change.is_difference(),
            has_other_spills,
            growth(kernel).map(i64::abs),
        ))
    });
    // Then a kernel may take a second line.
    let has_resources = kernels
        .iter()
        .any(|kernel| !resource_changes(kernel).is_empty());
    let limit = options.limit(if has_resources {
        SCREEN_ROWS / 2
    } else {
        SCREEN_ROWS
    });
    let shown = &kernels[..limit.min(kernels.len())];

    let size = |size: Option<CodeSize>| size.map_or(String::new(), |size| size.to_string());
    let mut rows = Vec::new();
    for kernel in shown {
        rows.push([
            word(kernel.change).into(),
            kernel.device.clone(),
            size(kernel.before.size),
            size(kernel.after.size),
            growth(kernel).map_or(String::new(), |growth| format!("{growth:+}")),
            names[kernel.name].short.clone(),
        ]);
    }
    let lines = table(["", "device", "before", "after", "change", "kernel"], &rows);
    let mut text = format!("{}\n", lines[0]);
    for (line, kernel) in lines[1..].iter().zip(shown) {
        text += &format!("{line}\n");
        let changes = resource_changes(kernel);
        if !changes.is_empty() {
            text += &format!("{:9}{}\n", "", changes.join(", "));
        }
    }
    text + &rest(kernels.len() - shown.len())
}

pub fn breaches(lines: &[String], options: &RowOptions) -> String {
    let shown = &lines[..options.limit(SCREEN_ROWS).min(lines.len())];
    String::from_iter(shown.iter().map(|line| format!("worse: {line}\n")))
        + &rest(lines.len() - shown.len())
}

pub fn totals(kernels: &[ComparedKernel<'_>]) -> String {
    let mut obstacles = BTreeMap::new();
    for kernel in kernels {
        if let Change::Kept(Verdict::NotProvable(obstacle)) = kernel.change {
            *obstacles.entry(obstacle).or_insert(0) += 1;
        }
    }
    let mut text = String::new();
    for (obstacle, count) in &obstacles {
        text += &format!("{count} not provable: {obstacle}\n");
    }
    let count = |change| {
        kernels
            .iter()
            .filter(|kernel| kernel.change == change)
            .count()
    };
    let has_several_devices = kernels
        .iter()
        .any(|kernel| kernel.device != kernels[0].device);
    text + &format!(
        "{}{}: {} same, {} changed, {} added, {} removed, {} not provable\n",
        counted(kernels.len(), "kernel"),
        if has_several_devices {
            ", counted for each device"
        } else {
            ""
        },
        count(Change::Kept(Verdict::Same)),
        count(Change::Kept(Verdict::Different)),
        count(Change::Added),
        count(Change::Removed),
        obstacles.values().sum::<usize>()
    )
}

fn rest(count: usize) -> String {
    match count {
        0 => String::new(),
        _ => format!("and {count} more; --all lists them\n"),
    }
}

fn word(change: Change) -> &'static str {
    match change {
        Change::Kept(Verdict::Same) => "same",
        Change::Kept(Verdict::NotProvable(_)) => "not provable",
        Change::Kept(Verdict::Different) => "changed",
        Change::Added => "added",
        Change::Removed => "removed",
    }
}

/// `None` if the sizes are not known, or not in one unit.
fn growth(kernel: &ComparedKernel<'_>) -> Option<i64> {
    match (kernel.before.size, kernel.after.size, kernel.change) {
        (Some(before), Some(after), _) if before.is_bitcode == after.is_bitcode => {
            Some(after.amount.wrapping_sub(before.amount).cast_signed())
        }
        (None, Some(after), Change::Added) => Some(after.amount.cast_signed()),
        (Some(before), None, Change::Removed) => Some(before.amount.cast_signed().wrapping_neg()),
        _ => None,
    }
}

fn resource_changes(kernel: &ComparedKernel<'_>) -> Vec<String> {
    Resource::ALL
        .into_iter()
        .filter_map(|resource| resource.change(kernel))
        .collect()
}
