//! `inspect --resources`: what the machine code of each kernel needs of its device.

use super::kernels::{Grouping, Kernels, count_kernels, spills};
use crate::table::{RowOptions, SCREEN_ROWS, counted, table};
use std::cmp::Reverse;
use syclink_analysis::{CodeFormat, DeviceItem, Share};
use syclink_formats::native::NativeKernel;

pub const HEADINGS: [&str; 8] = [
    "device", "code", "simd", "regs", "spills", "private", "local", "kernel",
];
/// The summary names this many devices.
const MAX_DEVICES: usize = 4;

pub fn report(kernels: &Kernels<'_>, options: &RowOptions) -> String {
    let all = worst_first(kernels);
    if all.is_empty() {
        let is_native = |item: &DeviceItem<'_>| item.format() == CodeFormat::Native;
        let answer = if kernels.contents.items.iter().any(is_native) {
            "Its machine code has an unknown format, such as that of ocloc 22."
        } else {
            "It has no machine code. Only a link ahead of time, for a GPU, \
            settles registers and spills."
        };
        return format!("{answer}\n");
    }
    let mut lines = vec![summary(kernels, &all), String::new()];
    let shown = &all[..options.limit(SCREEN_ROWS).min(all.len())];
    let rows = Vec::from_iter(
        shown
            .iter()
            .map(|&(share, native)| row(kernels, share, native)),
    );
    lines.extend(table(HEADINGS, &rows));
    if all.len() > shown.len() {
        lines.push(format!(
            "and {} more; --all lists them",
            all.len() - shown.len()
        ));
    }
    lines.join("\n") + "\n"
}

/// The kernels that have machine code: by their spills, and then by their size.
pub fn worst_first<'k>(kernels: &'k Kernels<'k>) -> Vec<(&'k Share<'k>, &'k NativeKernel)> {
    let native = |share: &'k Share<'k>| Some((share, share.native.as_ref()?));
    let mut all = Vec::from_iter(kernels.shares.iter().filter_map(native));
    all.sort_by_key(|(_, native)| {
        Reverse((
            native.spills().map(|spills| spills.amount),
            native.code_bytes,
        ))
    });
    all
}

/// The cells under [`HEADINGS`].
pub fn row(kernels: &Kernels<'_>, share: &Share<'_>, native: &NativeKernel) -> [String; 8] {
    let [simd, registers, spills, private, local] = match native.resources {
        Some(resources) => [
            resources.simd_width.to_string(),
            resources.registers.to_string(),
            resources.spills.to_string(),
            resources.private_bytes.to_string(),
            resources.local_bytes.to_string(),
        ],
        None => ["-"; 5].map(String::from),
    };
    let code = native.code_bytes.to_string();
    let name = kernels.group_name(share, Grouping::Kernel);
    [
        share.device.clone(),
        code,
        simd,
        registers,
        spills,
        private,
        local,
        name,
    ]
}

/// Such as `3 of 40 kernels spill: 3 on pvc, 1 on bmg-g21`.
fn summary(kernels: &Kernels<'_>, all: &[(&Share<'_>, &NativeKernel)]) -> String {
    let known = all.iter().filter(|(_, native)| native.resources.is_some());
    let known = Vec::from_iter(known.map(|&(share, _)| share));
    if known.is_empty() {
        return "Its machine code states no registers or spills.".into();
    }
    let spilling = Vec::from_iter(known.iter().copied().filter(|share| spills(share)));
    let mut devices = Vec::new();
    for group in kernels.groups(spilling.iter().copied(), Grouping::Device) {
        devices.push(format!("{} on {}", count_kernels(group.shares), group.name));
    }
    if devices.len() > MAX_DEVICES {
        devices.splice(MAX_DEVICES.., ["and others".into()]);
    }
    let total = counted(count_kernels(known), "kernel");
    match count_kernels(spilling) {
        0 => format!("No spills in {total}."),
        count => format!("Spills in {count} of {total}: {}", devices.join(", ")),
    }
}
