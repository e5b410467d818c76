//! What an image means to the runtime, without what may vary from link to link: bytes, orders and
//! ids.

use std::collections::BTreeSet;
use std::fmt;
use syclink_formats::abi::Abi;
use syclink_formats::property::{
    self, CONSTANT_DEFAULTS as DEFAULTS, CONSTANTS, ConstantPart, HAS_DEFAULT_CONSTANTS,
    KERNEL_NAMES, LIBRARY_MASK, MISC, OMITTED_ARGUMENTS, PropertySet, REQUIREMENTS, RETIRED_SETS,
    Value,
};
use syclink_formats::registered::RegisteredImage;

const DEFAULTS_KEY: &str = "all";
const VIRTUAL_FUNCTION_SETS_KEY: &str = "uses-virtual-functions-set";
const VARIABLE_NAME_KEY: &str = "@global_id_mapping";

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ImageFacts {
    target: String,
    /// Sorted.
    entries: Vec<String>,
    /// Options and properties as sorted lines of the form `subject: value`.
    settings: Vec<(String, Reach)>,
    /// The fallback libraries that it needs.
    libraries: u32,
    has_default_constants: bool,
}

/// What becomes of a setting when an image is cut into parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    /// Every part has it.
    EachEntry,
    /// The parts that need it have it.
    SomePart,
    /// It is the mask of libraries, of which each part has some bits.
    Mask,
}

/// What some images mean together, however their entries are grouped.
#[derive(Default)]
pub(super) struct UngroupedFacts {
    /// An entry that two images have counts twice.
    of_entries: Vec<String>,
    of_all: BTreeSet<String>,
}

impl UngroupedFacts {
    pub(super) fn lines(images: &[ImageFacts]) -> Vec<String> {
        let mut facts = Self::default();
        for image in images {
            facts.add(image);
        }
        facts.of_entries.extend(facts.of_all);
        facts.of_entries
    }

    fn add(&mut self, image: &ImageFacts) {
        let target = &image.target;
        // Only the parts that have specialization constants get such a second image.
        let entries = if image.has_default_constants {
            &[][..]
        } else {
            &image.entries
        };
        for entry in entries {
            self.of_entries.push(format!("{target}: entry: {entry}"));
        }
        for (setting, reach) in &image.settings {
            match reach {
                Reach::EachEntry => {
                    for entry in entries {
                        self.of_entries
                            .push(format!("{target}: {entry}: {setting}"));
                    }
                }
                Reach::SomePart => _ = self.of_all.insert(format!("{target}: {setting}")),
                Reach::Mask => {}
            }
        }
        for bit in (0..u32::BITS).filter(|bit| image.libraries >> bit & 1 == 1) {
            self.of_all
                .insert(format!("{target}: [{LIBRARY_MASK}] bit {bit}"));
        }
    }
}

impl ImageFacts {
    /// What a runtime of `abi` reads of the image.
    pub(super) fn of(image: &RegisteredImage<'_>, abi: Abi) -> Self {
        let mut settings = vec![
            (
                format!("compile options: {:?}", image.compile_options),
                Reach::EachEntry,
            ),
            (
                format!("link options: {:?}", image.link_options),
                Reach::EachEntry,
            ),
        ];
        let mut libraries = 0;
        let is_entry: BTreeSet<&str> = image.entries.iter().copied().collect();
        for set in &image.properties {
            // The kernel names are the entries of an image in a SYCLBIN file.
            if set.name == KERNEL_NAMES || abi != Abi::V8 && RETIRED_SETS.contains(&&*set.name) {
                continue;
            }
            settings.push((format!("[{}]: present", set.name), Reach::SomePart));
            let mut defaults = default_values(&image.properties);
            for (key, value) in &set.properties {
                let meaning = match (&*set.name, &**key, value) {
                    (CONSTANTS, _, Value::Bytes { .. }) => constant(value, &mut defaults),
                    (DEFAULTS, DEFAULTS_KEY, _) => continue,
                    (_, key, Value::Bytes { data, .. }) if key.ends_with(VARIABLE_NAME_KEY) => {
                        without_number(&String::from_utf8_lossy(data), image.target).into()
                    }
                    (_, VIRTUAL_FUNCTION_SETS_KEY, Value::Bytes { data, .. }) => sorted_list(data),
                    (_, _, Value::Bytes { bits, data }) => array(*bits, data),
                    (_, _, Value::Integer(number)) => number.to_string(),
                };
                let is_of_function = set.name == OMITTED_ARGUMENTS && !is_entry.contains(&**key);
                let key = if is_of_function {
                    without_number(key, image.target)
                } else {
                    key
                };
                let reach = match (&*set.name, value) {
                    (REQUIREMENTS | MISC, _) => Reach::EachEntry,
                    (LIBRARY_MASK, Value::Integer(bits)) => {
                        libraries |= bits;
                        Reach::Mask
                    }
                    _ => Reach::SomePart,
                };
                settings.push((format!("[{}] {key}: {meaning}", set.name), reach));
            }
        }
        settings.sort();
        let mut entries: Vec<_> = image
            .entries
            .iter()
            .map(|&entry| entry.to_owned())
            .collect();
        entries.sort();
        Self {
            target: image.target.into(),
            entries,
            settings,
            libraries,
            has_default_constants: property::find(&image.properties, MISC, HAS_DEFAULT_CONSTANTS)
                .is_some(),
        }
    }

    /// Adds the imports of a module, which has no property that lists them.
    pub(super) fn with_imports(mut self, imports: &[String]) -> Self {
        self.settings.extend(
            imports
                .iter()
                .map(|name| (format!("import: {name}"), Reach::SomePart)),
        );
        self.settings.sort();
        self
    }

    /// What another image must share with this one to be its counterpart.
    pub(super) fn keys(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        let entries = self.entries.iter().map(|entry| Some(entry.as_str()));
        entries
            .chain(self.entries.is_empty().then_some(None))
            .map(|entry| (self.target.as_str(), entry))
    }

    /// What it has in common with an image of the same grouping.
    pub(super) fn group(&self) -> (&str, &[String]) {
        (&self.target, &self.entries)
    }

    pub(super) fn entries(&self) -> &[String] {
        &self.entries
    }

    pub(super) fn lines(&self) -> Vec<String> {
        self.entries
            .iter()
            .map(|entry| format!("entry: {entry}"))
            .chain(self.settings.iter().map(|(line, _)| line.clone()))
            .collect()
    }
}

impl fmt::Display for ImageFacts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.entries[..] {
            [] => write!(f, "{} without entries", self.target),
            [only] => write!(f, "{} with {only}", self.target),
            [first, rest @ ..] => write!(f, "{} with {first} and {} more", self.target, rest.len()),
        }
    }
}

/// A local function's name without the number that a linker has added to make it unique.
fn without_number<'a>(name: &'a str, target: &str) -> &'a str {
    if target == "nvptx64" && name.starts_with("_Z") {
        return name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    }
    name.rsplit_once('.')
        .filter(|(_, number)| number.parse::<u32>().is_ok())
        .map_or(name, |(stem, _)| stem)
}

fn default_values(sets: &[PropertySet]) -> &[u8] {
    let mut properties = sets
        .iter()
        .filter(|set| set.name == DEFAULTS)
        .flat_map(|set| &set.properties);
    match properties.find(|(key, _)| key == DEFAULTS_KEY) {
        Some((_, Value::Bytes { data, .. })) => data,
        _ => &[],
    }
}

/// Describes a constant's scalars by range and default, and steps over it in `defaults`, as the
/// runtime does.
fn constant(layout: &Value, defaults: &mut &[u8]) -> String {
    let mut scalars = Vec::new();
    let mut end = 0;
    for part in ConstantPart::all(layout) {
        end = part.range().end;
        if part.id.is_some() {
            let default = defaults.get(part.range()).map_or("no default".into(), hex);
            scalars.push(format!("{}..{end} = {default}", part.offset));
        }
    }
    *defaults = defaults.get(end..).unwrap_or_default();
    scalars.join(", ")
}

fn sorted_list(text: &[u8]) -> String {
    let mut names: Vec<_> = text.split(|&byte| byte == b',').collect();
    names.sort();
    names.join(&b',').escape_ascii().to_string()
}

fn array(bits: u64, data: &[u8]) -> String {
    let is_text = bits.is_multiple_of(8) && data.len() > 1 && data.iter().all(u8::is_ascii_graphic);
    if is_text {
        format!("\"{}\"", data.escape_ascii())
    } else {
        format!("{bits} bits [{}]", hex(data))
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect::<Vec<_>>()
        .join(" ")
}
