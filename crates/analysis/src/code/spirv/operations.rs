//! What is known of SPIR-V's operations beyond their grammar.

use spirv::{Op, OpenclStd100Op};

/// Whether an instruction's value depends on its operands alone. The ranges are classes of the
/// specification's section 3.3, "Instructions".
pub(super) fn is_pure(op: Op) -> bool {
    use Op::*;
    let ranges = [
        (ConstantTrue, SpecConstantOp),
        (AccessChain, PtrAccessChain),
        (VectorExtractDynamic, CopyObject),
        (ConvertFToU, Bitcast),
        (SNegate, SMulExtended),
        (Any, FUnordGreaterThanEqual),
        (ShiftRightLogical, BitCount),
        (PtrEqual, PtrDiff),
    ];
    let is_within = |&(first, last): &(Op, Op)| (first as u32..=last as u32).contains(&(op as u32));
    ranges.iter().any(is_within)
        || matches!(
            op,
            Undef
                | InBoundsPtrAccessChain
                | PtrCastToCrossWorkgroupALTERA
                | CrossWorkgroupCastToPtrALTERA
                | ConvertFToBF16INTEL
                | ConvertBF16ToFINTEL
                | ConstantFunctionPointerINTEL
                | ExpectKHR
                | AsmTargetINTEL
                | AsmINTEL
        )
}

/// Whether an instruction counts in elements of what its first operand points to.
pub(super) fn needs_pointee(op: Op) -> bool {
    is_access_chain(op)
        || matches!(
            op,
            Op::AccessChain | Op::InBoundsAccessChain | Op::CopyMemory
        )
}

pub(super) fn is_access_chain(op: Op) -> bool {
    matches!(op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain)
}

/// Whether the last operand of a function of `OpenCL.std` is a literal: a width or a rounding mode.
pub(super) fn ends_with_literal(function: OpenclStd100Op) -> bool {
    use OpenclStd100Op::*;
    matches!(
        function,
        vloadn | vload_halfn | vloada_halfn | vstore_half_r | vstore_halfn_r | vstorea_halfn_r
    )
}

/// The stock translator expands some intrinsics into functions, such as `spirv.llvm_fshl_i32` for
/// `fshl`. No user's function can have a dot in its name, or is likely to have one of the others.
pub fn expanded_intrinsic(function: &str) -> Option<&str> {
    let name = match function.strip_prefix("spirv.llvm_") {
        Some(name) => name,
        None if function.contains("_with_overflow_") || function.contains("_bitreverse_") => {
            function.strip_prefix("llvm_")?
        }
        None => return None,
    };
    Some(name.rsplit_once('_')?.0)
}
