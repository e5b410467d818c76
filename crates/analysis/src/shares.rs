//! Shares the stored size of each image out among its kernels and devices.

use crate::contents::FileContents;
use crate::item::{AnyError, CodeFormat, DeviceItem};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use syclink_formats::native::{NativeImage, NativeKernel};
use syclink_formats::spirv::SpirvOutline;
use syclink_plan::{InFile, Result};

/// Stands for a device where a native image keeps its input for the devices that it has no code
/// for.
const PORTABLE: &str = "kept SPIR-V or PTX";

/// The part of one kernel, for one device, in the size of one image or module.
#[derive(Clone, Debug)]
pub struct Share<'a> {
    /// The number of the image or the module.
    pub item: usize,
    /// `None` if that has no kernel.
    pub kernel: Option<&'a str>,
    /// The device of machine code, and else the target.
    pub device: String,
    /// The shares of an item add up to its stored size.
    pub bytes: usize,
    /// Its machine code.
    pub native: Option<NativeKernel>,
}

/// The shares of all items, in their order.
pub fn shares<'a>(contents: &FileContents<'a>) -> Result<Vec<Share<'a>>> {
    let items = contents.items.par_iter().zip(contents.native_images()?);
    let by_item: Vec<_> = items
        .enumerate()
        .map(|(number, (item, native))| {
            let mut shares =
                weighed(number, item, native).in_file(contents.place_of_item(number))?;
            scale(&mut shares, item.image.code.len());
            Ok(shares)
        })
        .collect();
    let by_item: Result<Vec<_>> = by_item.into_iter().collect();
    Ok(by_item?.into_iter().flatten().collect())
}

/// Shares whose bytes are only in the right proportion to each other.
fn weighed<'a>(
    number: usize,
    item: &DeviceItem<'a>,
    native: NativeImage,
) -> Result<Vec<Share<'a>>, AnyError> {
    let share = |kernel, device: &str, bytes| Share {
        item: number,
        kernel,
        device: device.into(),
        bytes,
        native: None,
    };
    let listed = FxHashSet::from_iter(item.kernels.iter().copied());
    let mut shares = Vec::new();
    let mut portable = Vec::new();
    for code in native.devices {
        let mut own = Vec::new();
        for kernel in code.kernels {
            if let Some(&name) = listed.get(kernel.name.as_str()) {
                let weighed = share(Some(name), &code.device, kernel.code_bytes as usize);
                own.push(Share {
                    native: Some(kernel),
                    ..weighed
                });
            }
        }
        if own.is_empty() {
            own.push(share(None, &code.device, 1));
        }
        if portable.is_empty() && native.portable_bytes > 0 {
            portable.extend(own.iter().map(|own| share(own.kernel, PORTABLE, own.bytes)));
        }
        scale(&mut own, code.bytes);
        shares.extend(own);
    }
    scale(&mut portable, native.portable_bytes);
    shares.extend(portable);

    if shares.is_empty() {
        let device = item.device();
        for (&kernel, weight) in item.kernels.iter().zip(reached_bytes(item)?) {
            shares.push(share(Some(kernel), &device, weight));
        }
        if shares.is_empty() {
            shares.push(share(None, &device, 1));
        }
    }
    Ok(shares)
}

/// For each kernel, the size of the SPIR-V that it reaches. The kernels of other code weigh alike.
fn reached_bytes(item: &DeviceItem<'_>) -> Result<Vec<usize>, AnyError> {
    if item.kernels.len() <= 1 || item.format() != CodeFormat::Spirv {
        return Ok(vec![1; item.kernels.len()]);
    }
    let code = item.image.plain_code()?;
    let outline = SpirvOutline::read(&code)?;
    let functions: FxHashMap<_, _> = outline.kernels.iter().copied().collect();
    let weight = |kernel| {
        functions
            .get(kernel)
            .map_or(1, |&function| outline.reached_bytes(function))
    };
    Ok(item.kernels.iter().map(weight).collect())
}

/// Makes the shares add up to `size`. For that it rounds their running sum, and not each share.
fn scale(shares: &mut [Share<'_>], size: usize) {
    let weight = |share: &Share<'_>| share.bytes.max(1) as u128;
    let total: u128 = shares.iter().map(weight).sum();
    let mut sum = 0;
    let mut start = 0;
    for share in shares {
        sum += weight(share);
        let end = size as u128 * sum / total;
        share.bytes = (end - start) as usize;
        start = end;
    }
}
