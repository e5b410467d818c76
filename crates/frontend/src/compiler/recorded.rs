//! The targets and options that objects of the new offload model record.

use syclink_formats::fat::DeviceCode;
use syclink_host::Inputs;
use syclink_plan::{Error, Plan, Result, Target};

/// Recorded words that the old model gives the back end in another form, or derives from `-g`.
const DERIVED: [&str; 4] = ["-options", "--bo=-g", "-g", "-cl-opt-disable"];

/// The new model links every target that the inputs have code for, with the options that they have
/// recorded. This declines a plan that would do less.
pub(crate) fn check_new_model_targets(plan: &Plan, inputs: &Inputs<'_>) -> Result<()> {
    for code in inputs.device_code().filter(|code| code.is_new_model()) {
        let links_it = |target: &Target| target.id == code.id && has_recorded_options(target, code);
        if !plan.targets.iter().any(links_it) {
            return Err(inputs.blame(&code.id, Error::unsupported_target(&code.id)));
        }
    }
    Ok(())
}

fn has_recorded_options(target: &Target, code: &DeviceCode<'_>) -> bool {
    // For NVIDIA and AMD the options only name the device, which is part of the target's id.
    if !target.is_aot() || !target.architecture.takes_spirv() {
        return true;
    }
    let steps = target.back_end.steps.iter();
    let command = Vec::from_iter(steps.map(|step| step.arguments.join(" "))).join(" ");
    let mut recorded = code
        .compile_options
        .as_deref()
        .unwrap_or_default()
        .split(['"', ' ']);
    recorded.all(|word| DERIVED.contains(&word) || command.contains(word))
}
