//! Finds the kernels that the host code of a linked file can launch.

use super::error::Error;
use super::image::RegisteredImage;
use super::loaded_data::LoadedData;
use crate::names::FREE_FUNCTION;
use crate::property::Value;
use memchr::memmem::find_iter;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// What the symbol of a type's name starts with, in the Itanium C++ ABI.
const TYPE_NAME_PREFIX: &[u8] = b"_ZTS";

/// The names of the kernels that the host code of a linked file can launch, and that are not among
/// its `images`.
///
/// The compiler stores each as a string. That starts like the symbol of a type's name, or has the
/// mark of a free-function kernel. No other string of a program does.
pub fn kernels_named<'a>(
    file: &'a [u8],
    images: &[RegisteredImage<'a>],
) -> Result<BTreeSet<&'a str>, Error> {
    let mut code = Vec::from_iter(images.iter().map(|image| image.code.as_ptr_range()));
    code.sort_unstable_by_key(|range| range.start);
    let is_in_code = |name: &str| {
        let after = code.partition_point(|range| range.start <= name.as_ptr());
        code[..after]
            .last()
            .is_some_and(|range| range.contains(&name.as_ptr()))
    };
    let in_records = names_in_records(images);

    let mut names = BTreeSet::new();
    for data in LoadedData::new(file)?.constants() {
        for start in find_iter(data, TYPE_NAME_PREFIX).chain(free_function_starts(data)) {
            if let Some(name) = whole_name(data, start)
                && !is_in_code(name)
                && !in_records.contains(name)
            {
                names.insert(name);
            }
        }
    }
    Ok(names)
}

/// The strings that the images' own records have put into the file.
fn names_in_records<'i>(images: &'i [RegisteredImage<'_>]) -> FxHashSet<&'i str> {
    let mut names = FxHashSet::default();
    for image in images {
        names.extend(image.entries.iter().copied());
        for (key, value) in image.properties.iter().flat_map(|set| &set.properties) {
            names.insert(&**key);
            // The sets of virtual functions are named after types too.
            if let Value::Bytes { data, .. } = value {
                let list = str::from_utf8(data).unwrap_or_default();
                names.extend(list.trim_end_matches('\0').split(','));
            }
        }
    }
    names
}

/// The mark starts the name of an `extern "C"` function, and is within a mangled one.
fn free_function_starts(data: &[u8]) -> impl Iterator<Item = usize> {
    let mut end_of_last = 0;
    find_iter(data, FREE_FUNCTION).filter_map(move |mark| {
        let before = data[end_of_last..mark].iter().rev();
        let start = mark - before.take_while(|byte| is_letter(byte)).count();
        end_of_last = mark + FREE_FUNCTION.len();
        let has_name = data.get(end_of_last).is_some_and(is_letter);
        (has_name && (start == mark || data[start..].starts_with(b"_Z"))).then_some(start)
    })
}

fn is_letter(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_$".contains(byte)
}

/// The name at `start`, unless it is the tail of a longer one or no NUL follows it.
fn whole_name(data: &[u8], start: usize) -> Option<&str> {
    let (before, rest) = data.split_at(start);
    if before.last().is_some_and(is_letter) {
        return None;
    }
    let length = rest.iter().position(|byte| !is_letter(byte))?;
    if rest[length] != 0 || length <= TYPE_NAME_PREFIX.len() {
        return None;
    }
    str::from_utf8(&rest[..length]).ok()
}
