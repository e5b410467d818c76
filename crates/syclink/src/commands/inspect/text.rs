//! What `inspect` prints for people.

use super::labels::{size, title};
use std::collections::{BTreeMap, BTreeSet};
use syclink_analysis::{CodeFormat, DeviceItem, FileContents, FileKind, KernelNames};
use syclink_formats::property::{self, JitCompiler, Meaning, REQUIREMENTS, aspect_name};
use syclink_formats::registered::RegisteredImage;
use syclink_link::demangled;

/// The summary names this many kernels.
const SHOWN_KERNELS: usize = 8;

/// The file's name, kind and size.
pub fn heading(contents: &FileContents<'_>) -> String {
    let kind = match contents.kind {
        FileKind::Syclbin { version, state } => {
            format!(
                "SYCLBIN version {version}, {} state",
                state.map_or("unknown".into(), |state| state.to_string())
            )
        }
        FileKind::Linked => "program or shared library".into(),
        FileKind::Spirv => "SPIR-V".into(),
        FileKind::Native => "machine code".into(),
        kind => kind.name().into(),
    };
    format!("{}: {kind}, {}", contents.name, size(contents.bytes.len()))
}

/// It fits a screen, whatever the file.
pub fn summary(contents: &FileContents<'_>) -> String {
    let heading = heading(contents);
    if contents.items.is_empty() {
        return format!("{heading}\nIt has no SYCL device code.\n");
    }
    let mut lines = vec![heading, String::new()];
    lines.extend(target_table(&contents.items));
    lines.push(String::new());
    lines.extend(needs(&contents.items));
    lines.extend(first_kernels(&contents.items));
    lines.join("\n").trim_end().to_owned() + "\n"
}

/// One row for each device and form of code.
fn target_table(items: &[DeviceItem<'_>]) -> Vec<String> {
    let mut groups: BTreeMap<_, Vec<&DeviceItem<'_>>> = BTreeMap::new();
    for item in items {
        let is_module = !item.is_linked;
        let key = (item.device(), is_module, item.format().name());
        groups.entry(key).or_default().push(item);
    }
    let mut rows = vec![row([
        "target",
        "holds",
        "count",
        "kernels",
        "size",
        "compressed",
    ])];
    for ((target, is_module, format), items) in &groups {
        let noun = if *is_module { "modules" } else { "images" };
        let kernels: usize = items.iter().map(|item| item.kernels.len()).sum();
        let bytes: usize = items.iter().map(|item| item.image.code.len()).sum();
        let compressed = items.iter().filter(|item| item.image.compressed).count();
        rows.push(row([
            target,
            &format!("{format} {noun}"),
            &items.len().to_string(),
            &kernels.to_string(),
            &size(bytes),
            &compressed.to_string(),
        ]));
    }
    rows
}

fn row([target, holds, count, kernels, size, compressed]: [&str; 6]) -> String {
    format!("{target:20} {holds:16} {count:>7} {kernels:>8} {size:>10} {compressed:>11}")
}

/// What the items need of the runtime, of a device and of other files.
fn needs(items: &[DeviceItem<'_>]) -> Vec<String> {
    let mut runtimes = BTreeSet::new();
    let mut aspects = BTreeSet::new();
    for DeviceItem { image, .. } in items.iter().filter(|item| item.is_linked) {
        runtimes.insert(image.abi.to_string());
        if let Some(numbers) = property::find(&image.properties, REQUIREMENTS, "aspects") {
            for number in numbers.words() {
                aspects.insert((number, image.abi));
            }
        }
    }
    let exports: usize = items.iter().map(|item| item.exports.len()).sum();
    let imports: usize = items.iter().map(|item| item.imports.len()).sum();

    let mut lines = Vec::new();
    if !runtimes.is_empty() {
        let runtimes = Vec::from_iter(runtimes).join(", ");
        lines.push(format!("linked for: {runtimes}"));
    }
    if !aspects.is_empty() {
        let names = aspects
            .into_iter()
            .map(|(number, abi)| aspect_name(number, abi));
        let names = Vec::from_iter(names).join(", ");
        lines.push(format!("aspects needed: {names}"));
    }
    if exports + imports > 0 {
        lines.push(format!(
            "exported functions: {exports}; imported: {imports}"
        ));
    }
    lines
}

fn first_kernels(items: &[DeviceItem<'_>]) -> Vec<String> {
    // One more than is shown, to know whether there are more.
    let mut kernels = Vec::new();
    for kernel in items.iter().flat_map(|item| &item.kernels) {
        if kernels.len() <= SHOWN_KERNELS && !kernels.contains(kernel) {
            kernels.push(*kernel);
        }
    }
    if kernels.is_empty() {
        return Vec::new();
    }
    let mut lines = vec!["kernels:".to_owned()];
    let names = KernelNames::new(kernels.iter().copied());
    for kernel in kernels.iter().take(SHOWN_KERNELS) {
        lines.push(format!("  {}", names[kernel].short));
    }
    if kernels.len() > SHOWN_KERNELS {
        lines.push("  and more; --kernels lists them all".into());
    }
    lines
}

pub fn items(contents: &FileContents<'_>, with_names: bool, with_properties: bool) -> String {
    let mut lines = vec![String::new()];
    for (number, item) in contents.items.iter().enumerate() {
        lines.push(item_heading(number, item));
        if with_names {
            for name in &item.kernels {
                lines.push(format!("  kernel {}", demangled(name)));
            }
            for name in &item.exports {
                lines.push(format!("  export {}", demangled(name)));
            }
            for name in &item.imports {
                lines.push(format!("  import {}", demangled(name)));
            }
        }
        if with_properties {
            if item.is_linked && item.format() == CodeFormat::Spirv {
                lines.extend(driver_flags(&item.image));
            }
            lines.extend(options_and_properties(&item.image));
        }
    }
    lines.join("\n") + "\n"
}

fn item_heading(number: usize, item: &DeviceItem<'_>) -> String {
    let mut sizes = size(item.image.code.len());
    if item.image.compressed
        && let Some(plain) = item.image.plain_size()
    {
        sizes += &format!(", {} uncompressed", size(plain as usize));
    }
    format!(
        "{}: {}, {}, {sizes}, {} kernels",
        title(number, item),
        item.device(),
        item.format().name(),
        item.kernels.len()
    )
}

/// What the runtime would pass to each driver's compiler. A line for one kind of device comes only
/// if it says something else than the one for Intel's GPUs.
fn driver_flags(image: &RegisteredImage<'_>) -> Vec<String> {
    let mut lines = Vec::new();
    for (driver, is_level_zero) in [("OpenCL", false), ("Level Zero", true)] {
        let flags = |is_intel_gpu, is_pvc| {
            let compiler = JitCompiler {
                is_level_zero,
                is_intel_gpu,
                is_pvc,
            };
            match compiler.flags(image.compile_options, &image.properties) {
                flags if flags.is_empty() => "none".into(),
                flags => flags,
            }
        };
        let usual = flags(true, false);
        lines.push(format!("  {driver} flags: {usual}"));
        let on_pvc = flags(true, true);
        if on_pvc != usual {
            lines.push(format!("  {driver} flags on pvc: {on_pvc}"));
        }
        // Level Zero drives only Intel's GPUs.
        let elsewhere = flags(false, false);
        if elsewhere != usual && !is_level_zero {
            lines.push(format!(
                "  {driver} flags on other devices than Intel's GPUs: {elsewhere}"
            ));
        }
    }
    lines
}

fn options_and_properties(image: &RegisteredImage<'_>) -> Vec<String> {
    let mut lines = Vec::new();
    if !image.compile_options.is_empty() {
        lines.push(format!("  compile options: {}", image.compile_options));
    }
    if !image.link_options.is_empty() {
        lines.push(format!("  link options: {}", image.link_options));
    }
    for set in &image.properties {
        lines.push(format!("  [{}]", set.name));
        for (key, value) in &set.properties {
            let meaning = Meaning::of(&set.name, key, value, image.abi);
            lines.push(format!("    {}: {meaning}", demangled(key)));
        }
    }
    lines
}
