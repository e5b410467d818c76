//! The attributes and the metadata that syclink knows, and what becomes of each.
//!
//! A name that is not here may stand for a feature of a new release, so its image goes to the stock
//! tools. A name that ends with `*` stands for all that start so.

use syclink_ir::AttributeKind;

/// Names that share a treatment.
pub(crate) struct Known {
    /// What syclink does with them, or why a device has no use for them.
    #[cfg_attr(
        not(test),
        expect(
            dead_code,
            reason = "it is for readers, and a test checks it against the manual"
        )
    )]
    pub reason: &'static str,
    pub names: &'static [&'static str],
}

const READ: &str = "syclink reads it";
const LOWERED: &str = "the front end has turned it into metadata or code already";
const OPTIMISER: &str = "it only informs LLVM's optimiser";
const FLOAT_MODEL: &str =
    "it permits less exact arithmetic, which each instruction's own flags say too";
const HOST: &str = "it concerns the host's code generator, linker or tools";
const DESCRIPTION: &str = "it describes the source, and no driver needs it to run a kernel";
const DELEGATED: &str = "only code that is delegated anyway gives it a meaning";

/// The attributes that have a text as their key.
pub(crate) const ATTRIBUTES: &[Known] = &[
    Known {
        reason: READ,
        names: &[
            "calls-indirectly",
            "fpbuiltin-max-error",
            "indirectly-callable",
            "referenced-indirectly",
            "sycl-device-global-size",
            "sycl-device-image-scope",
            "sycl-grf-size",
            "sycl-host-pipe",
            "sycl-host-pipe-size",
            "sycl-implicit-local-arg",
            "sycl-module-id",
            "sycl-optlevel",
            "sycl-register-alloc-mode",
            "sycl-unique-id",
            "sycl-work-group-scratch",
            "sycl-work-group-static",
        ],
    },
    Known {
        reason: LOWERED,
        names: &[
            "sycl-alignment",
            "sycl-cache-read-assertion",
            "sycl-cache-read-hint",
            "sycl-cache-write-hint",
            "sycl-device-has",
            "sycl-floating-point-control",
            "sycl-host-access",
            "sycl-joint-matrix-*",
            "sycl-max-linear-work-group-size",
            "sycl-max-work-group-size",
            "sycl-maximum-registers",
            "sycl-nd-range-kernel",
            "sycl-single-task",
            "sycl-single-task-kernel",
            "sycl-sub-group-size",
            "sycl-unaliased",
            "sycl-usm-kind",
            "sycl-work-group-size",
            "sycl-work-group-size-hint",
            "virtual-call",
        ],
    },
    Known {
        reason: FLOAT_MODEL,
        names: &[
            "approx-func-fp-math",
            "denormal-fp-math",
            "denormal-fp-math-f32",
            "less-precise-fpmad",
            "no-infs-fp-math",
            "no-nans-fp-math",
            "no-signed-zeros-fp-math",
            "no-trapping-math",
            "reciprocal-estimates",
            "unsafe-fp-math",
        ],
    },
    Known {
        reason: OPTIMISER,
        names: &[
            "alloc-family",
            "memory(*",
            "no-builtin-*",
            "no-builtins",
            "no-jump-tables",
            "uniform-work-group-size",
        ],
    },
    Known {
        reason: HOST,
        names: &[
            "disable-tail-calls",
            "frame-pointer",
            "imf-*",
            "instrument-function-*",
            "loopopt-pipeline",
            "min-legal-vector-width",
            "pre_loopopt",
            "prefer-vector-width",
            "stack-protector-buffer-size",
            "stackrealign",
            "target-cpu",
            "target-features",
            "tune-cpu",
        ],
    },
    Known {
        reason: DESCRIPTION,
        names: &["sycl-entry-point"],
    },
    Known {
        reason: DELEGATED,
        names: &["genx_byte_offset", "genx_volatile"],
    },
];

/// What is attached to functions, variables and instructions.
pub(crate) const ATTACHMENTS: &[Known] = &[
    Known {
        reason: READ,
        names: &[
            "MaximumRegisters",
            "RegisterAllocMode",
            "alias.scope",
            "dbg",
            "fpmath",
            "intel_reqd_sub_group_size",
            "kernel_arg_buffer_location",
            "llvm.loop",
            "max_linear_work_group_size",
            "max_work_group_size",
            "noalias",
            "nontemporal",
            "reqd_work_group_size",
            "spirv.DecorationCacheControlINTEL",
            "spirv.Decorations",
            "spirv.ParameterDecorations",
            "sycl_explicit_simd",
            "sycl_fixed_targets",
            "sycl_joint_matrix",
            "sycl_joint_matrix_mad",
            "sycl_kernel_omit_args",
            "sycl_used_aspects",
            "work_group_num_dim",
            "work_group_size_hint",
        ],
    },
    Known {
        reason: LOWERED,
        names: &[
            "parallel_for_work_item",
            "sycl_declared_aspects",
            "work_group_scope",
            "work_item_scope",
        ],
    },
    Known {
        reason: OPTIMISER,
        names: &[
            "align",
            "callees",
            "captures",
            "dereferenceable",
            "dereferenceable_or_null",
            "inline_history",
            "intel-tbaa",
            "invariant.group",
            "invariant.load",
            "irr_loop",
            "llvm.access.group",
            "noalias.addrspace",
            "nofpclass",
            "nonnull",
            "noundef",
            "prof",
            "range",
            "tbaa",
            "tbaa.struct",
            "type",
            "unpredictable",
            "vcall_visibility",
        ],
    },
    Known {
        reason: HOST,
        names: &[
            "DIAssignID",
            "annotation",
            "guid",
            "heapallocsite",
            "nosanitize",
            "srcloc",
        ],
    },
    Known {
        reason: DESCRIPTION,
        names: &[
            "kernel_arg_access_qual",
            "kernel_arg_accessor_ptr",
            "kernel_arg_addr_space",
            "kernel_arg_base_type",
            "kernel_arg_exclusive_ptr",
            "kernel_arg_name",
            "kernel_arg_runtime_aligned",
            "kernel_arg_type",
            "kernel_arg_type_qual",
        ],
    },
];

/// The metadata that a module has by name.
pub(crate) const NAMED_METADATA: &[Known] = &[
    Known {
        reason: READ,
        names: &[
            "llvm.dbg.cu",
            "llvm.module.flags",
            "opencl.ocl.version",
            "spirv.ExecutionMode",
            "spirv.Source",
            "sycl_registered_kernels",
            "sycl_types_that_use_aspects",
        ],
    },
    Known {
        reason: LOWERED,
        names: &["sycl_aspects"],
    },
    Known {
        reason: OPTIMISER,
        names: &["llvm.errno.tbaa"],
    },
    Known {
        reason: FLOAT_MODEL,
        names: &["opencl.enable.FP_CONTRACT"],
    },
    Known {
        reason: HOST,
        names: &[
            "intel.module.optreport",
            "llvm.commandline",
            "llvm.dependent-libraries",
            "llvm.ident",
            "llvm.linker.options",
        ],
    },
    Known {
        reason: DESCRIPTION,
        names: &[
            "opencl.compiler.options",
            "opencl.spir.version",
            "opencl.used.extensions",
            "opencl.used.optional.core.features",
            "spirv.Generator",
            "spirv.MemoryModel",
        ],
    },
];

/// The last of LLVM 23's own attributes, by its number in bitcode (`LLVMBitCodes.h`).
const LAST_ATTRIBUTE_KIND: u32 = 108;

/// LLVM's own attributes that change how a function is called, and that SPIR-V cannot express. The
/// emitter writes `byval`, `sret`, `zeroext` and `signext`. All others are promises or hints, which
/// may be dropped.
const CALLING_ATTRIBUTES: [(AttributeKind, &str); 6] = [
    (AttributeKind::NAKED, "naked"),
    (AttributeKind::RETURNS_TWICE, "returns_twice"),
    (AttributeKind::IN_ALLOCA, "inalloca"),
    (AttributeKind::SWIFT_ERROR, "swifterror"),
    (AttributeKind::PREALLOCATED, "preallocated"),
    (AttributeKind::BY_REF, "byref"),
];

pub(crate) fn is_among(table: &[Known], name: &[u8]) -> bool {
    let mut patterns = table.iter().flat_map(|known| known.names);
    patterns.any(|pattern| match pattern.as_bytes() {
        [prefix @ .., b'*'] => name.starts_with(prefix),
        exact => name == exact,
    })
}

/// What to call one of LLVM's own attributes in a message, unless it is translated or may be
/// dropped.
pub(crate) fn unknown_attribute_kind(kind: AttributeKind) -> Option<String> {
    if kind.0 > LAST_ATTRIBUTE_KIND {
        return Some(format!("number {}", kind.0));
    }
    let &(_, name) = CALLING_ATTRIBUTES
        .iter()
        .find(|&&(listed, _)| listed == kind)?;
    Some(name.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_all_that_is_dropped() {
        let manual = include_str!("../../../../docs/differences.md");
        for Known { reason, names } in ATTRIBUTES.iter().chain(ATTACHMENTS).chain(NAMED_METADATA) {
            if *reason == READ {
                continue;
            }
            let row = manual
                .lines()
                .find(|line| line.contains(reason))
                .unwrap_or_else(|| panic!("no row for: {reason}"));
            for name in *names {
                assert!(
                    row.contains(&format!("`{name}`")),
                    "{name} is not in the row for: {reason}"
                );
            }
        }
    }
}
