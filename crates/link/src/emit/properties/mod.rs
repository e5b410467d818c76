//! The property sets of an image: what the runtime needs to know before it builds the code.

mod kernels;
mod linking;
mod requirements;
pub(super) mod sets;
mod view;

use syclink_formats::image::Image;
use syclink_formats::property::{
    ASSERT_USED, CONSTANT_DEFAULTS, CONSTANTS, DEVICE_GLOBALS, EXPORTS, HOST_PIPES, IMPORTS,
    KERNEL_NAMES, LIBRARY_MASK, MISC, OMITTED_ARGUMENTS, PropertySet, PropertySets, REQUIREMENTS,
    Value,
};

use self::requirements::OPT_LEVEL;
use self::sets::{add, add_one, key, words};
use self::view::ImageView;
use crate::options::Rules;
use crate::rewrite::spec_constants::SpecConstants;
use crate::split::closure::Closure;
use crate::split::marked::Marked;

const PROGRAM_METADATA: &str = "SYCL/program metadata";
const LOCAL_ARGUMENTS: &str = "SYCL/implicit local arg";
const DYNAMIC_LOCAL_MEMORY: &str = "SYCL/work group dynamic local mem";
const VIRTUAL_FUNCTIONS: &str = "SYCL/virtual functions";
const REGISTERED_KERNELS: &str = "SYCL/registered kernels";

/// How many sets most images have.
const USUAL_SETS: usize = 5;

/// Computes the sets in the stock tool's order.
pub(super) fn properties(
    marked: &Marked<'_>,
    closure: &Closure,
    constants: &SpecConstants<'_>,
) -> PropertySets {
    let image = ImageView { marked, closure };
    let Marked { program, marks, .. } = marked;
    let wanted = &marked.options.post_link;
    // Later runtimes no longer read three of the sets.
    let is_for_2025 = marked.options.rules == Rules::Dpcpp2025;
    let mut sets = Vec::with_capacity(USUAL_SETS);

    if is_for_2025 {
        let mask = Value::Integer(image.libraries().bits());
        add_one(&mut sets, LIBRARY_MASK, "DeviceLibReqMask", mask);
    }
    add(&mut sets, REQUIREMENTS, image.requirements());
    add_spec_constants(&mut sets, constants);
    if wanted.parameter_info {
        // Unlike the others, this set exists even if it is empty.
        sets.push(PropertySet {
            name: OMITTED_ARGUMENTS.into(),
            properties: image.omitted_arguments(),
        });
    }
    if wanted.exported_symbols {
        add(&mut sets, EXPORTS, image.names(image.exports()));
    }
    if wanted.kernel_names {
        let kernels = image
            .entries()
            .filter(|&entry| program.global(entry).is_kernel());
        add(&mut sets, KERNEL_NAMES, image.names(kernels));
    }
    if wanted.imported_symbols {
        add(&mut sets, IMPORTS, image.names(image.imports()));
    }
    if wanted.program_metadata {
        add(&mut sets, PROGRAM_METADATA, image.program_metadata());
    }
    add(&mut sets, MISC, image.compile_options());
    if is_for_2025 {
        let kernels = image.kernels_that_assert();
        add(&mut sets, ASSERT_USED, image.names(kernels));
    }
    add(&mut sets, LOCAL_ARGUMENTS, image.local_arguments());
    let with_scratch = image
        .kernels()
        .filter(|&kernel| marks[kernel].needs_scratch_size);
    add(&mut sets, DYNAMIC_LOCAL_MEMORY, image.names(with_scratch));
    if wanted.device_globals {
        add(&mut sets, DEVICE_GLOBALS, image.device_globals());
    }
    if is_for_2025 {
        add(&mut sets, HOST_PIPES, image.host_pipes());
    }
    add(&mut sets, VIRTUAL_FUNCTIONS, image.virtual_functions());
    add(&mut sets, REGISTERED_KERNELS, image.registered_kernels());
    sets
}

fn add_spec_constants(sets: &mut PropertySets, constants: &SpecConstants<'_>) {
    if constants.constants.is_empty() {
        return;
    }
    for constant in &constants.constants {
        let parts = constant.descriptors.iter();
        let numbers = parts.flat_map(|part| [part.id, part.offset, part.size]);
        add(sets, CONSTANTS, [(key(constant.name), words(numbers))]);
    }
    let defaults = Value::bytes(&*constants.defaults);
    add_one(sets, CONSTANT_DEFAULTS, "all", defaults);
}

/// Makes an image state another optimisation level than its code was built at.
pub(crate) fn override_opt_level(image: &mut Image, level: u32) {
    let level = Value::Integer(level);
    for set in &mut image.properties {
        if set.name == MISC
            && let Some((_, value)) = set.properties.iter_mut().find(|(key, _)| key == OPT_LEVEL)
        {
            *value = level;
            return;
        }
    }
    if !image.entries.is_empty() {
        add_one(&mut image.properties, MISC, OPT_LEVEL, level);
    }
}

/// Makes an image state which device it is for.
pub(crate) fn name_device(image: &mut Image, device: &str) {
    if !image.has_property(syclink_formats::property::COMPILE_TARGET) {
        let device = Value::bytes(device);
        add_one(
            &mut image.properties,
            REQUIREMENTS,
            syclink_formats::property::COMPILE_TARGET,
            device,
        );
    }
}
