//! What a module asks of a device, and what it offers to others or needs from them.

use spirv::{Capability, Decoration, Op};
use std::collections::{BTreeSet, HashSet};
use syclink_formats::spirv::SpirvModule;

/// The starts of the declarations that one side may have alone, with their keys in
/// `docs/differences.md`.
const EXPLAINED: &[(&str, &str)] = &[
    ("kernel-wrappers", "stock capability Linkage"),
    ("byte-pointers", "stock capability Int8"),
    ("byte-pointers", "ours capability Int8"),
    (
        "lowest-version",
        "ours extension SPV_KHR_no_integer_wrap_decoration",
    ),
    (
        "idle-alias-lists",
        "stock extension SPV_INTEL_memory_access_aliasing",
    ),
    (
        "idle-alias-lists",
        "stock capability MemoryAccessAliasingINTEL",
    ),
    ("matrix-capabilities", "ours capability 6436"),
    ("matrix-capabilities", "ours capability 6437"),
    (
        "loop-exits",
        "ours capability UnstructuredLoopControlsINTEL",
    ),
    (
        "loop-exits",
        "ours extension SPV_INTEL_unstructured_loop_controls",
    ),
];

/// The keys of the differences. One without a key is an error.
pub fn compare(stock: &SpirvModule, ours: &SpirvModule) -> Result<BTreeSet<&'static str>, String> {
    let stock = declarations(stock);
    let ours = declarations(ours);
    let only_stock = stock.difference(&ours).map(|text| format!("stock {text}"));
    let only_ours = ours.difference(&stock).map(|text| format!("ours {text}"));
    let mut keys = BTreeSet::new();
    for text in only_stock.chain(only_ours) {
        let explanation = EXPLAINED.iter().find(|(_, start)| text.starts_with(start));
        keys.insert(explanation.ok_or(text)?.0);
    }
    Ok(keys)
}

/// Whether a function is one that the stock translator writes or declares for an intrinsic.
fn is_stock_only(name: &str) -> bool {
    ["llvm.", "llvm_", "spirv.llvm_"]
        .iter()
        .any(|start| name.starts_with(start))
}

fn declarations(module: &SpirvModule) -> BTreeSet<String> {
    let mut declarations = BTreeSet::new();
    let mut kernels = HashSet::new();
    let mut has_debug = false;
    for instruction in module.instructions() {
        match (instruction.op(), instruction.operands) {
            (Op::Capability, &[number]) => {
                let name = Capability::from_u32(number)
                    .map_or(number.to_string(), |known| format!("{known:?}"));
                declarations.insert(format!("capability {name}"));
            }
            (Op::Extension, _) => {
                _ = declarations.insert(format!("extension {}", instruction.text(0).0))
            }
            (Op::ExtInstImport, _) => has_debug |= instruction.text(0).0.contains("DebugInfo"),
            (Op::EntryPoint, _) => {
                let (name, _) = instruction.text(2);
                declarations.insert(format!("kernel {name}"));
                kernels.insert(name);
            }
            (Op::Decorate, &[id, kind, ..]) if kind == Decoration::LinkageAttributes as u32 => {
                let (name, linkage) = instruction.text(2);
                // The stock translator exports each kernel, and may declare a built-in twice.
                if !kernels.contains(&name)
                    && !is_stock_only(&name)
                    && !name.starts_with("__spirv_BuiltIn")
                {
                    let kind = module.definition(id).unwrap().name();
                    declarations.insert(format!("{kind} {name} with the linkage {linkage:?}"));
                }
            }
            _ => {}
        }
    }
    // The stock translator declares the types of values that only debug records mention.
    if has_debug {
        for capability in ["GenericPointer", "Int8", "Int64"] {
            declarations.remove(&format!("capability {capability}"));
        }
    }
    declarations
}
