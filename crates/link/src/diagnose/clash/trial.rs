//! Tries two copies of a kernel on the same made-up inputs, to show that they cannot be from one
//! source.
//!
//! One work-item of each is interpreted. Whatever an optimiser or a floating-point option could
//! change is *unknown*, and a trial that depends on it is given up. So a difference in the memory
//! that they write is a difference in their sources. No difference proves nothing.

use syclink_ir::GlobalId;

use super::byte::Filling;
use super::machine::Machine;
use crate::resolve::file::File;

/// Whether two copies of a kernel leave different values in the host's memory.
pub(super) fn compute_other_values(copies: [(&File<'_>, GlobalId); 2]) -> bool {
    let _step = tracing::debug_span!("try kernels").entered();
    let [(first_file, first_kernel), (second_file, second_kernel)] = copies;
    let mut first = Machine::new(first_file);
    let mut second = Machine::new(second_file);
    for filling in [Filling::Integers, Filling::Floats, Filling::Doubles] {
        let both_finish = first.launch(first_kernel, filling).is_some()
            && second.launch(second_kernel, filling).is_some();
        if !both_finish {
            continue;
        }
        for address in first.memory.written().chain(second.memory.written()) {
            if let Some(one) = first.memory.number_at(address)
                && let Some(other) = second.memory.number_at(address)
                && one != other
            {
                return true;
            }
        }
    }
    false
}
