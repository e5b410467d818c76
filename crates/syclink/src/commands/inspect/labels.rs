//! How the text and the treemap name items and sizes.

use syclink_analysis::DeviceItem;

pub fn size(bytes: usize) -> String {
    bytesize::ByteSize(bytes as u64).display().si().to_string()
}

/// What an item is called: `image 3`, or `module 0 (a.o)`.
pub fn title(number: usize, item: &DeviceItem<'_>) -> String {
    let noun = if item.is_linked { "image" } else { "module" };
    match &item.member {
        Some(member) => format!("{noun} {number} ({member})"),
        None => format!("{noun} {number}"),
    }
}
