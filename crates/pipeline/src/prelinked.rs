//! Links whose inputs the build has device-linked already, as PyTorch's does with `-fsycl-link`.

use crate::device::DeviceImages;
use crate::findings::Findings;
use std::collections::HashMap;
use syclink_formats::image::Image;
use syclink_formats::property::{self, DEVICE_GLOBALS, PropertySets, Value};
use syclink_formats::registered::RegisteredImage;
use syclink_formats::wrapper;
use syclink_host::{FinishedInput, FinishedKind};
use syclink_plan::{Plan, Target};

/// The images that wrapper objects register, by their entries.
type Registered<'a> = HashMap<&'a str, Vec<(&'a FinishedInput<'a>, &'a RegisteredImage<'a>)>>;

/// Removes the images that would register nothing beyond what the wrapper objects among the inputs
/// do.
pub(crate) fn drop_registered(
    linked: &mut DeviceImages<'_>,
    finished: &[FinishedInput<'_>],
    plan: &Plan,
) {
    let registered = registered(finished);
    if registered.is_empty() && !plan.may_repeat_device_link {
        return;
    }
    let mut has_dropped = false;
    let mut stock_wrapper = None;
    for (target, images) in &mut linked.groups {
        // A bfloat16 library has no entries.
        images.retain(|image| {
            let wrapper_of = |entry: &String| {
                let mut earlier = registered.get(entry.as_str())?.iter();
                let (wrapper, _) = earlier.find(|(_, old)| serves(old, image, target, plan))?;
                Some(*wrapper)
            };
            let wrappers: Option<Vec<_>> = image.entries.iter().map(wrapper_of).collect();
            let Some(&[wrapper, ..]) = wrappers.as_deref() else {
                return true;
            };
            if wrapper::sources(wrapper.bytes).is_none() {
                stock_wrapper.get_or_insert(wrapper);
            }
            has_dropped = true;
            false
        });
    }
    // A command that asks for a device link keeps even an empty image, as in the stock link.
    if !has_dropped && !plan.may_repeat_device_link {
        return;
    }

    let has_new_variable = |image: &Image| {
        let mut variables = property::in_set(&image.properties, DEVICE_GLOBALS);
        registered.is_empty() && variables.next().is_some()
    };
    linked.groups.retain(|(_, images)| {
        images
            .iter()
            .any(|image| !image.entries.is_empty() || has_new_variable(image))
    });
    // The faults of code that the build has linked itself are not ours to report.
    if linked.groups.is_empty() {
        linked.findings = Findings::default();
    }
    if let Some(wrapper) = stock_wrapper {
        linked.findings.warnings.push(format!(
            "{} has this link's kernels already, from the stock tools\n  \
            = hint: to speed up the step that made it, run `syclink overlay FOLDER` and build \
            with FOLDER/bin first on PATH",
            wrapper.name
        ));
    }
}

fn registered<'a>(finished: &'a [FinishedInput<'a>]) -> Registered<'a> {
    let mut registered = Registered::new();
    for input in finished {
        if input.kind != FinishedKind::Wrapper {
            continue;
        }
        for image in &input.images {
            for &entry in &image.entries {
                registered.entry(entry).or_default().push((input, image));
            }
        }
    }
    registered
}

/// Whether an earlier image will do in place of a new one.
fn serves(earlier: &RegisteredImage<'_>, new: &Image, target: &Target, plan: &Plan) -> bool {
    if earlier.target != target.architecture.name()
        || device(&earlier.properties) != device(&new.properties)
    {
        return false;
    }
    // A command that asks for a device link may ask for other options, and a native image does not
    // show what its back end was given.
    plan.may_repeat_device_link
        || !target.is_aot()
            && earlier.compile_options == target.compile_options
            && earlier.link_options == target.link_options
}

fn device(properties: &PropertySets) -> Option<&Value> {
    property::compile_target(properties)
}
