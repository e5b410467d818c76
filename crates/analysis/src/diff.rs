//! Compares the images that two files register: their targets, options, entries and properties, but
//! not their code.
//!
//! Images that group their entries in another way are compared entry by entry.

mod facts;

use crate::contents::{FileContents, FileKind};
use facts::{ImageFacts, UngroupedFacts};
use std::collections::{HashMap, HashSet};
use syclink_formats::abi::Abi;
use syclink_formats::registered::RegisteredImage;

/// How two files compare.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Comparison {
    /// The report, if there are differences.
    pub differences: Option<String>,
    /// A sentence, if the entries are grouped in another way. That alone is no difference.
    pub grouping: Option<String>,
}

/// Compares two files.
pub fn compare(left: &FileContents<'_>, right: &FileContents<'_>) -> Comparison {
    let items = left.items.iter().chain(&right.items);
    let newest = items.map(|item| item.image.abi).max().unwrap_or_default();
    let images = compare_images(facts(left, newest), facts(right, newest));
    let mut state_lines = String::new();
    if let FileKind::Syclbin { state: left, .. } = left.kind
        && let FileKind::Syclbin { state: right, .. } = right.kind
        && left != right
    {
        let [left, right] =
            [left, right].map(|state| state.map_or("unknown".into(), |state| state.to_string()));
        state_lines = format!("- state: {left}\n+ state: {right}\n");
    }
    let lines = state_lines + &images.differences.unwrap_or_default();
    let report = format!("--- {}\n+++ {}\n{lines}", left.name, right.name);
    Comparison {
        differences: (!lines.is_empty()).then_some(report),
        ..images
    }
}

fn compare_images(left: Vec<ImageFacts>, right: Vec<ImageFacts>) -> Comparison {
    let (mut left, mut right) = without_common(left, right);
    let mut comparison = Comparison::default();
    let mut by_entry = String::new();
    if cuts_an_image(&left, &right) || cuts_an_image(&right, &left) {
        let regrouped_left = take_regrouped(&mut left, &right);
        let regrouped_right = take_regrouped(&mut right, &left);
        comparison.grouping = Some(format!(
            "the kernels are grouped in another way: {} against {} images",
            regrouped_left.len(),
            regrouped_right.len()
        ));
        by_entry = changed_lines(
            UngroupedFacts::lines(&regrouped_left),
            UngroupedFacts::lines(&regrouped_right),
        );
    }
    let text = report(&left, &right) + &by_entry;
    if !text.is_empty() {
        comparison.differences = Some(text);
    }
    comparison
}

/// Whether the entries of one of `wholes` are in different images among `parts`.
fn cuts_an_image(wholes: &[ImageFacts], parts: &[ImageFacts]) -> bool {
    let mut part_of = HashMap::new();
    for (number, part) in parts.iter().enumerate() {
        for key in part.keys() {
            part_of.entry(key).or_insert(number);
        }
    }
    wholes.iter().any(|whole| {
        let mut numbers = whole.keys().filter_map(|key| part_of.get(&key));
        let first = numbers.next();
        numbers.any(|number| Some(number) != first)
    })
}

/// Takes out the images with entries that no image among `others` has in just that group.
fn take_regrouped(images: &mut Vec<ImageFacts>, others: &[ImageFacts]) -> Vec<ImageFacts> {
    let groups: HashSet<_> = others.iter().map(ImageFacts::group).collect();
    let is_regrouped =
        |image: &mut ImageFacts| !image.entries().is_empty() && !groups.contains(&image.group());
    images.extract_if(.., is_regrouped).collect()
}

/// One way in which the stock tools' images differ from syclink's, as a part of a sentence about
/// the toolchain.
pub fn first_difference(
    stock: &[RegisteredImage<'_>],
    ours: &[RegisteredImage<'_>],
) -> Option<String> {
    let facts = |images: &[RegisteredImage<'_>]| {
        Vec::from_iter(images.iter().map(|image| ImageFacts::of(image, image.abi)))
    };
    let stock_count = stock.len();
    let own_count = ours.len();
    let (stock, ours) = without_common(facts(stock), facts(ours));
    // Both lists are sorted by their entries first.
    let stock_groups = stock.iter().map(ImageFacts::entries);
    let own_groups = ours.iter().map(ImageFacts::entries);
    if !stock_groups.eq(own_groups) {
        return Some(format!(
            "it groups the kernels in another way, into {stock_count} images where syclink makes \
            {own_count}"
        ));
    }
    let stock = stock.first()?;
    let ours = ours.first()?;
    // The presence of a set follows from its properties, which say more.
    let (only_stock, only_ours) = without_common(stock.lines(), ours.lines());
    let most_specific = |lines: Vec<String>| {
        lines
            .into_iter()
            .min_by_key(|line| line.ends_with(": present"))
    };
    match (most_specific(only_stock), most_specific(only_ours)) {
        (Some(stock), Some(ours)) => Some(format!(
            "it writes the property `{stock}`, where syclink writes `{ours}`"
        )),
        (Some(stock), None) => Some(format!(
            "it writes the property `{stock}`, and syclink does not"
        )),
        (None, ours) => Some(format!("it does not write the property `{}`", ours?)),
    }
}

fn facts(file: &FileContents<'_>, abi: Abi) -> Vec<ImageFacts> {
    let is_finished = file.is_finished();
    let mut facts = Vec::new();
    for item in &file.items {
        if item.is_linked {
            facts.push(ImageFacts::of(&item.image, abi));
        } else if !is_finished {
            facts.push(ImageFacts::of(&item.image, abi).with_imports(&item.imports));
        }
    }
    facts
}

/// Sorts two lists and takes from both what they share, counting repeats.
fn without_common<T: Ord>(mut left: Vec<T>, mut right: Vec<T>) -> (Vec<T>, Vec<T>) {
    left.sort();
    right.sort();
    let mut right = right.into_iter().peekable();
    let mut only_left = Vec::new();
    let mut only_right = Vec::new();
    for item in left {
        while let Some(smaller) = right.next_if(|other| *other < item) {
            only_right.push(smaller);
        }
        if right.next_if_eq(&item).is_none() {
            only_left.push(item);
        }
    }
    only_right.extend(right);
    (only_left, only_right)
}

/// Shows each image beside one that shares an entry with it, or else alone.
fn report(left: &[ImageFacts], right: &[ImageFacts]) -> String {
    let mut right_by_key: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, image) in right.iter().enumerate() {
        for key in image.keys() {
            right_by_key.entry(key).or_default().push(index);
        }
    }
    let mut text = String::new();
    let mut is_paired = vec![false; right.len()];
    for image in left {
        let candidates = image.keys().filter_map(|key| right_by_key.get(&key));
        match candidates.flatten().find(|&&index| !is_paired[index]) {
            Some(&index) => {
                is_paired[index] = true;
                text += &report_pair(image, &right[index]);
            }
            None => text += &format!("- image: {image}\n"),
        }
    }
    for (image, is_paired) in right.iter().zip(is_paired) {
        if !is_paired {
            text += &format!("+ image: {image}\n");
        }
    }
    text
}

fn report_pair(left: &ImageFacts, right: &ImageFacts) -> String {
    format!("@ {left}\n{}", changed_lines(left.lines(), right.lines()))
}

fn changed_lines(left: Vec<String>, right: Vec<String>) -> String {
    let mut text = String::new();
    let (only_left, only_right) = without_common(left, right);
    for line in only_left {
        text += &format!("- {line}\n");
    }
    for line in only_right {
        text += &format!("+ {line}\n");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use syclink_formats::property::{self, PropertySet, Value};

    fn image(entries: &[&str], properties: Vec<PropertySet>) -> ImageFacts {
        let image = RegisteredImage {
            target: "spir64",
            entries: entries.to_vec(),
            properties,
            ..Default::default()
        };
        ImageFacts::of(&image, Abi::V8)
    }

    fn differences(left: Vec<ImageFacts>, right: Vec<ImageFacts>) -> String {
        compare_images(left, right).differences.unwrap_or_default()
    }

    fn constants(layouts: &[(&'static str, &[u32])], defaults: &[u8]) -> Vec<ImageFacts> {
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
    fn repeats_matter() {
        let images = |count| Vec::from_iter((0..count).map(|_| image(&["a"], vec![])));
        assert_eq!(
            differences(images(2), images(1)),
            "- image: spir64 with a\n"
        );
    }

    #[test]
    fn another_grouping_is_compared_by_entry() {
        let with = |entries, level: u32, mask: u32, rest: &str| {
            let text = format!(
                "[SYCL/misc properties]\noptLevel=1|{level}\n\
                [SYCL/devicelib req mask]\nDeviceLibReqMask=1|{mask}\n{rest}"
            );
            image(entries, property::parse(&text).unwrap())
        };
        let global = "[SYCL/device globals]\ng=1|4\n";
        let whole = || vec![with(&["a", "b"], 2, 3, global)];
        let first = || with(&["a"], 2, 1, global);

        let same = compare_images(whole(), vec![first(), with(&["b"], 2, 2, "")]);
        assert_eq!(same.differences, None);
        assert!(same.grouping.unwrap().ends_with("1 against 2 images"));
        assert_eq!(
            differences(whole(), vec![first(), with(&["b"], 0, 0, "")]),
            "- spir64: [SYCL/devicelib req mask] bit 1\n\
            - spir64: b: [SYCL/misc properties] optLevel: 2\n\
            + spir64: b: [SYCL/misc properties] optLevel: 0\n"
        );
        let repeated = differences(whole(), vec![first(), first(), with(&["b"], 2, 2, "")]);
        assert!(repeated.contains("+ spir64: entry: a\n"), "{repeated}");
        let lost = differences(
            whole(),
            vec![with(&["a"], 2, 1, ""), with(&["b"], 2, 2, "")],
        );
        assert!(
            lost.contains("- spir64: [SYCL/device globals] g: 4"),
            "{lost}"
        );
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
