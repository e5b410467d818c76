//! Compares the images that two files register: their targets, options, entries and properties, but
//! not their code.

mod facts;

use crate::contents::{Contents, FileKind};
use facts::Facts;
use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;
use syclink_files::Store;
use syclink_formats::abi::Abi;
use syclink_formats::registered::RegisteredImage;
use syclink_plan::Result;

/// The report, if there are differences. It calls the left file `left_name`, if that is given.
pub fn differences(left: &Path, right: &Path, left_name: Option<&str>) -> Result<Option<String>> {
    let store = Store::default();
    let (left, right) = (
        Contents::read(left, &store)?,
        Contents::read(right, &store)?,
    );
    let newest = left
        .items
        .iter()
        .chain(&right.items)
        .map(|item| item.image.abi)
        .max()
        .unwrap_or_default();
    let (only_left, only_right) = without_common(facts(&left, newest), facts(&right, newest));
    let mut state_lines = String::new();
    if let (FileKind::Syclbin { state: left, .. }, FileKind::Syclbin { state: right, .. }) =
        (left.kind, right.kind)
        && left != right
    {
        let [left, right] =
            [left, right].map(|state| state.map_or("unknown".into(), |state| state.to_string()));
        state_lines = format!("- state: {left}\n+ state: {right}\n");
    }
    if only_left.is_empty() && only_right.is_empty() && state_lines.is_empty() {
        return Ok(None);
    }
    let mut text = format!(
        "--- {}\n+++ {}\n{state_lines}",
        left_name.unwrap_or(&left.name),
        right.name
    )
    .into_bytes();
    report(only_left, only_right, &mut text).expect("a vector takes every write");
    Ok(Some(String::from_utf8_lossy(&text).into()))
}

/// One way in which the stock tools' images differ from syclink's, as a part of a sentence about
/// the toolchain.
pub fn first_difference(
    stock: &[RegisteredImage<'_>],
    ours: &[RegisteredImage<'_>],
) -> Option<String> {
    let facts = |images: &[RegisteredImage<'_>]| {
        Vec::from_iter(images.iter().map(|image| Facts::of(image, image.abi)))
    };
    let counts = (stock.len(), ours.len());
    let (stock, ours) = without_common(facts(stock), facts(ours));
    // Both lists are sorted by their entries first.
    if !stock
        .iter()
        .map(Facts::entries)
        .eq(ours.iter().map(Facts::entries))
    {
        return Some(format!(
            "it groups the kernels in another way, into {} images where syclink makes {}",
            counts.0, counts.1
        ));
    }
    let (stock, ours) = (stock.first()?, ours.first()?);
    // The presence of a set follows from its properties, which say more.
    let (only_stock, only_ours) = without_common(stock.lines(), ours.lines());
    let telling = |lines: Vec<String>| {
        lines
            .into_iter()
            .min_by_key(|line| line.ends_with(": present"))
    };
    match (telling(only_stock), telling(only_ours)) {
        (Some(stock), Some(ours)) => Some(format!(
            "it writes the property `{stock}`, where syclink writes `{ours}`"
        )),
        (Some(stock), None) => Some(format!(
            "it writes the property `{stock}`, and syclink does not"
        )),
        (None, ours) => Some(format!("it does not write the property `{}`", ours?)),
    }
}

/// An object that registers images may also hold the modules that they were made from, which then
/// mean nothing.
fn facts(file: &Contents<'_>, abi: Abi) -> Vec<Facts> {
    let is_finished =
        file.kind != FileKind::Archive && file.items.iter().any(|item| item.is_linked);
    let items = file
        .items
        .iter()
        .filter(|item| item.is_linked || !is_finished);
    items
        .map(|item| {
            Facts::of(&item.image, abi).with_imports(if item.is_linked {
                &[]
            } else {
                &item.imports
            })
        })
        .collect()
}

/// Sorts two lists and takes from both what they share, counting repeats.
fn without_common<T: Ord>(mut left: Vec<T>, mut right: Vec<T>) -> (Vec<T>, Vec<T>) {
    left.sort();
    right.sort();
    let mut right = right.into_iter().peekable();
    let mut only_right = Vec::new();
    left.retain(|item| {
        only_right.extend(std::iter::from_fn(|| right.next_if(|other| other < item)));
        right.next_if_eq(item).is_none()
    });
    only_right.extend(right);
    (left, only_right)
}

/// Shows each image beside one that shares an entry with it, or else alone.
fn report(left: Vec<Facts>, right: Vec<Facts>, out: &mut impl Write) -> io::Result<()> {
    let mut holders: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, image) in right.iter().enumerate() {
        image
            .keys()
            .for_each(|key| holders.entry(key).or_default().push(index));
    }
    let mut paired = vec![false; right.len()];
    for image in &left {
        match image
            .keys()
            .filter_map(|key| holders.get(&key))
            .flatten()
            .find(|&&index| !paired[index])
        {
            Some(&index) => {
                paired[index] = true;
                report_pair(image, &right[index], out)?;
            }
            None => writeln!(out, "- image: {image}")?,
        }
    }
    let mut unpaired = right.iter().zip(paired).filter(|(_, paired)| !paired);
    unpaired.try_for_each(|(image, _)| writeln!(out, "+ image: {image}"))
}

fn report_pair(left: &Facts, right: &Facts, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "@ {left}")?;
    let (only_left, only_right) = without_common(left.lines(), right.lines());
    only_left
        .iter()
        .try_for_each(|line| writeln!(out, "- {line}"))?;
    only_right
        .iter()
        .try_for_each(|line| writeln!(out, "+ {line}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use syclink_formats::property::{self, PropertySet, Value};

    fn image(entries: &[&str], properties: Vec<PropertySet>) -> Facts {
        let image = RegisteredImage {
            target: "spir64",
            entries: entries.to_vec(),
            properties,
            ..Default::default()
        };
        Facts::of(&image, Abi::V8)
    }

    fn differences(left: Vec<Facts>, right: Vec<Facts>) -> String {
        let (left, right) = without_common(left, right);
        let mut out = Vec::new();
        report(left, right, &mut out).unwrap();
        String::from_utf8(out).unwrap()
    }

    fn constants(layouts: &[(&'static str, &[u32])], defaults: &[u8]) -> Vec<Facts> {
        let bytes = |words: &[u32]| {
            Value::bytes(
                words
                    .iter()
                    .flat_map(|word| word.to_le_bytes())
                    .collect::<Vec<_>>(),
            )
        };
        let properties = layouts
            .iter()
            .map(|&(name, layout)| (name.into(), bytes(layout)))
            .collect();
        let defaults = vec![("all".into(), Value::bytes(defaults))];
        let sets = vec![
            PropertySet {
                name: "SYCL/specialization constants".into(),
                properties,
            },
            PropertySet {
                name: "SYCL/specialization constants default values".into(),
                properties: defaults,
            },
        ];
        vec![image(&["k"], sets)]
    }

    #[test]
    fn order_does_not_matter() {
        let sets = |text| property::parse(text).unwrap();
        let left = vec![
            image(&["a", "b"], sets("[s]\nx=1|1\ny=1|2\n[t]\n")),
            image(&["c"], vec![]),
        ];
        let right = vec![
            image(&["c"], vec![]),
            image(&["b", "a"], sets("[t]\n[s]\ny=1|2\nx=1|1\n")),
        ];
        assert_eq!(differences(left, right), "");
    }

    #[test]
    fn grouping_and_repeats_matter() {
        let left = vec![
            image(&["a", "b"], vec![]),
            image(&[], vec![]),
            image(&[], vec![]),
        ];
        let right = vec![
            image(&["a"], vec![]),
            image(&["b"], vec![]),
            image(&[], vec![]),
        ];
        let expected = "- image: spir64 without entries\n@ spir64 with a and 1 more\n- entry: b\n+ image: spir64 with b\n";
        assert_eq!(differences(left, right), expected);
    }

    #[test]
    fn values_and_empty_sets_matter() {
        let with = |text| vec![image(&["k"], property::parse(text).unwrap())];
        let expected = "@ spir64 with k\n- [s] x: 1\n- [t]: present\n+ [s] x: 2\n";
        assert_eq!(
            differences(with("[s]\nx=1|1\n[t]\n"), with("[s]\nx=1|2\n")),
            expected
        );
    }

    #[test]
    fn constants_are_compared_by_layout_and_default() {
        let first = || {
            constants(
                &[
                    ("a", &[0, 0, 1, 1, 2, 2, u32::MAX, 4, 1]),
                    ("b", &[2, 0, 1]),
                ],
                &[1, 0, 2, 3, 0, 4],
            )
        };
        let swapped = |defaults| {
            constants(
                &[
                    ("b", &[0, 0, 1]),
                    ("a", &[1, 0, 1, 2, 2, 2, u32::MAX, 4, 1]),
                ],
                defaults,
            )
        };
        assert_eq!(differences(first(), swapped(&[4, 1, 0, 2, 3, 0])), "");
        let wrong_default = differences(first(), swapped(&[5, 1, 0, 2, 3, 0]));
        assert!(
            wrong_default.contains("+ [SYCL/specialization constants] b: 0..1 = 05\n"),
            "{wrong_default}"
        );
    }
}
