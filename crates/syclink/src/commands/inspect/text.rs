//! What `inspect` prints for people.

use super::{size, title};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use syclink_analysis::{Contents, FileKind, Item};
use syclink_formats::property::{self, Meaning, REQUIREMENTS, aspect_name};
use syclink_link::demangled;

/// The summary names this many kernels, and cuts their names to this width.
const SHOWN_KERNELS: usize = 8;
const WIDTH: usize = 110;

/// It fits a screen, whatever the file.
pub fn summary(contents: &Contents<'_>) -> String {
    let kind = match contents.kind {
        FileKind::Syclbin { version, state } => {
            format!(
                "SYCLBIN version {version}, {} state",
                state.map_or("unknown".into(), |it| it.to_string())
            )
        }
        FileKind::Linked => "program or shared library".into(),
        FileKind::Spirv => "SPIR-V".into(),
        kind => kind.name().into(),
    };
    let mut lines = vec![format!(
        "{}: {kind}, {}",
        contents.name,
        size(contents.bytes.len())
    )];
    if contents.items.is_empty() {
        return format!("{}\nIt has no SYCL device code.\n", lines[0]);
    }
    let mut groups: BTreeMap<_, Vec<&Item<'_>>> = BTreeMap::new();
    for item in &contents.items {
        groups
            .entry((item.device(), !item.is_linked, item.format().name()))
            .or_default()
            .push(item);
    }
    let row = |cells: [&str; 6]| {
        format!(
            "{:20} {:16} {:>7} {:>8} {:>10} {:>11}",
            cells[0], cells[1], cells[2], cells[3], cells[4], cells[5]
        )
    };
    lines.extend([
        String::new(),
        row(["target", "holds", "count", "kernels", "size", "compressed"]),
    ]);
    for ((target, is_module, format), items) in &groups {
        let holds = format!("{format} {}", if *is_module { "modules" } else { "images" });
        let sum = |part: fn(&Item<'_>) -> usize| items.iter().map(|item| part(item)).sum::<usize>();
        let [kernels, compressed] = [
            sum(|item| item.kernels.len()),
            sum(|item| item.image.compressed.into()),
        ]
        .map(|it| it.to_string());
        lines.push(row([
            target,
            &holds,
            &items.len().to_string(),
            &kernels,
            &size(sum(|item| item.image.code.len())),
            &compressed,
        ]));
    }

    let items = || contents.items.iter();
    let (mut aspects, mut runtimes) = (BTreeSet::new(), BTreeSet::new());
    for Item { image, .. } in items().filter(|item| item.is_linked) {
        runtimes.insert(image.abi.to_string());
        if let Some(numbers) = property::find(&image.properties, REQUIREMENTS, "aspects") {
            aspects.extend(
                numbers
                    .words()
                    .into_iter()
                    .map(|number| (number, image.abi)),
            );
        }
    }
    let aspects = Vec::from_iter(
        aspects
            .into_iter()
            .map(|(number, abi)| aspect_name(number, abi)),
    );
    let (exports, imports) = (
        items().map(|it| it.exports.len()).sum::<usize>(),
        items().map(|it| it.imports.len()).sum::<usize>(),
    );
    lines.push(String::new());
    if !runtimes.is_empty() {
        lines.push(format!(
            "linked for: {}",
            Vec::from_iter(runtimes).join(", ")
        ));
    }
    lines.extend((!aspects.is_empty()).then(|| format!("aspects needed: {}", aspects.join(", "))));
    lines.extend(
        (exports + imports > 0)
            .then(|| format!("exported functions: {exports}; imported: {imports}")),
    );
    let mut kernels = Vec::new();
    for kernel in items().flat_map(|item| &item.kernels) {
        if kernels.len() <= SHOWN_KERNELS && !kernels.contains(kernel) {
            kernels.push(*kernel);
        }
    }
    lines.extend((!kernels.is_empty()).then(|| "kernels:".into()));
    lines.extend(
        kernels
            .iter()
            .take(SHOWN_KERNELS)
            .map(|kernel| match demangled(kernel) {
                // The kernels of one function differ only at the end.
                name if name.chars().count() > WIDTH => {
                    let letters = Vec::from_iter(name.chars());
                    let [start, end] =
                        [&letters[..WIDTH / 2], &letters[letters.len() - WIDTH / 2..]]
                            .map(String::from_iter);
                    format!("  {start}...{end}")
                }
                name => format!("  {name}"),
            }),
    );
    lines.extend(
        (kernels.len() > SHOWN_KERNELS).then(|| "  and more; --kernels lists them all".into()),
    );
    lines.join("\n").trim_end().to_owned() + "\n"
}

pub fn items(contents: &Contents<'_>, with_names: bool, with_properties: bool) -> String {
    let mut lines = vec![String::new()];
    for (number, item) in contents.items.iter().enumerate() {
        let image = &item.image;
        let plain = image
            .plain_size()
            .filter(|_| image.compressed)
            .map(|it| format!(", {} uncompressed", size(it as usize)));
        let (heading, format, stored) = (
            title(number, item),
            item.format().name(),
            size(image.code.len()),
        );
        lines.push(format!(
            "{heading}: {}, {format}, {stored}{}, {} kernels",
            item.device(),
            plain.unwrap_or_default(),
            item.kernels.len()
        ));
        if with_names {
            lines.extend(
                item.kernels
                    .iter()
                    .map(|name| format!("  kernel {}", demangled(name))),
            );
            lines.extend(
                item.exports
                    .iter()
                    .map(|name| format!("  export {}", demangled(name))),
            );
            lines.extend(
                item.imports
                    .iter()
                    .map(|name| format!("  import {}", demangled(name))),
            );
        }
        if with_properties {
            let options = [
                ("compile", image.compile_options),
                ("link", image.link_options),
            ]
            .into_iter();
            lines.extend(
                options
                    .filter(|(_, it)| !it.is_empty())
                    .map(|(step, options)| format!("  {step} options: {options}")),
            );
            for set in &image.properties {
                lines.push(format!("  [{}]", set.name));
                let line = |(key, value): &(std::borrow::Cow<'_, str>, _)| {
                    format!(
                        "    {}: {}",
                        demangled(key),
                        Meaning::of(&set.name, key, value, image.abi)
                    )
                };
                lines.extend(set.properties.iter().map(line));
            }
        }
    }
    lines.join("\n") + "\n"
}

pub fn sizes(contents: &Contents<'_>, kernel_bytes: &[Vec<usize>]) -> String {
    let (mut images, mut kernels) = (Vec::new(), Vec::new());
    for ((number, item), shares) in contents.items.iter().enumerate().zip(kernel_bytes) {
        let (title, device) = (title(number, item), item.device());
        let named = item.kernels.iter().zip(shares);
        kernels.extend(
            named.map(|(kernel, &bytes)| (bytes, format!("{}  [{title}]", demangled(kernel)))),
        );
        images.push((item.image.code.len(), format!("{title}, {device}")));
    }
    let table = |(heading, mut rows): (&str, Vec<(usize, String)>)| {
        rows.sort_by_key(|&(bytes, _)| Reverse(bytes));
        format!("\n{:>12}  {heading}\n", "bytes")
            + &String::from_iter(
                rows.iter()
                    .map(|(bytes, name)| format!("{bytes:>12}  {name}\n")),
            )
    };
    [("image", images), ("kernel", kernels)].map(table).concat()
}
