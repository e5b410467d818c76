//! The options of the device link for one target.

use crate::context::{Config, SplitChoice};
use syclink_formats::abi::Abi;
use syclink_link::{Code, Options, Rules};
use syclink_plan::{ReleaseVersion, Result, Split, Target, Toolchain};

/// What the plan and the toolchain ask for, before the options that the user gives syclink.
pub(crate) fn for_target(target: &Target, toolchain: &Toolchain) -> Result<Options> {
    let translator_arguments = target
        .translator
        .as_ref()
        .map_or(&[][..], |translator| &translator.arguments);
    let mut options = Options::new(toolchain.device_options(target), translator_arguments)?;
    options.code = if target.translator.is_some() {
        Code::Spirv
    } else {
        Code::BareBitcode
    };
    options.device.clone_from(&target.device);
    options.rules = rules(toolchain);
    options.runtime_has_bfloat16 = toolchain.runtime_loads_bfloat16(target);
    Ok(options)
}

/// Applies `--split`, and decides whether large images are cut into parts.
pub(crate) fn apply_split(
    options: &mut Options,
    target: &Target,
    toolchain: &Toolchain,
    config: &Config,
) {
    if let Some(split) = config.split.overriding() {
        options.post_link.split = toolchain.split_option(split);
    }
    let is_balanced = match config.split {
        SplitChoice::Auto => target.is_aot() && options.post_link.split == Some(Split::Auto),
        SplitChoice::Balanced => true,
        SplitChoice::Stock | SplitChoice::Named(_) => false,
    };
    if is_balanced {
        options.part_size = Some(config.part_size);
    }
}

/// The runtime reads the properties, so it decides first.
fn rules(toolchain: &Toolchain) -> Rules {
    match toolchain.runtime.abi {
        Abi::V8 => Rules::Dpcpp2025,
        Abi::V9 if toolchain.is_before(ReleaseVersion::V2026_2) => Rules::Dpcpp2026_0,
        Abi::V9 => Rules::Dpcpp2026_2,
    }
}
