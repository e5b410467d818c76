//! The known ways in which our SPIR-V differs from the stock translator's. `docs/differences.md` gives their reasons.

use std::collections::BTreeSet;

const DOCUMENT: &str = include_str!("../../../../docs/differences.md");

/// A way of differing. Its texts are patterns, separated by bars, in which `*` stands for anything.
struct Class {
    key: &'static str,
    /// The class applies if one of these is among the differences.
    signs: &'static str,
    /// It then explains these too.
    effects: &'static str,
    /// Whether it explains another flow of data or control.
    changes_flow: bool,
}

const fn hint(key: &'static str, signs: &'static str, effects: &'static str) -> Class {
    Class { key, signs, effects, changes_flow: false }
}

const fn rewrite(key: &'static str, signs: &'static str, effects: &'static str) -> Class {
    Class { key, signs, effects, changes_flow: true }
}

const ARITHMETIC: &str = "* IAdd *|* ISub *|* UMod *|* Shift*|* Bitwise*|* Logical*|* Select *|* IEqual *|* INotEqual *|\
    * ULess*|* UGreater*|* SLess*|* SGreater*|* UConvert *|* Bitcast *|* Composite*|stock Is*|stock SignBitSet *|\
    stock FunctionCall spirv.llvm_*";
const LOOP: &str = "ours Branch*|ours Phi *|ours IAdd *|ours ISub *|ours ULessThan *|ours Select *|ours ConvertPtrToU *|\
    ours InBoundsPtrAccessChain i8 *|ours Load  i8 *|ours Store   [2, 1]|ours UConvert *";

const CLASSES: &[Class] = &[
    hint("kernel-wrappers", "stock function Linkage[0]|stock capability Linkage", ""),
    hint("byte-pointers", "* capability Int8", ""),
    hint("lowest-version", "ours extension SPV_KHR_no_integer_wrap_decoration", ""),
    hint(
        "idle-alias-lists",
        "stock alias lists|stock extension SPV_INTEL_memory_access_aliasing|stock capability MemoryAccessAliasingINTEL",
        "",
    ),
    hint("built-in-variables", "stock Variable * BuiltIn[*", "ours Variable * BuiltIn[*"),
    hint("contraction", "ours mode ContractionOff*", ""),
    hint("matrix-capabilities", "ours capability 6436|ours capability 6437", ""),
    rewrite("intrinsics", "stock function llvm.*|stock function spirv.llvm_*", ARITHMETIC),
    rewrite("annotations", "stock * UserSemantic[*", "ours PtrCastToGeneric *"),
    rewrite(
        "prefetch-hints",
        "ours copy * CacheControlLoadINTEL[*",
        "stock * CacheControlLoadINTEL[*|ours FunctionParameter *|ours Load *|* PtrCast*|ours InBoundsPtrAccessChain *",
    ),
    hint(
        "loop-exits",
        "ours capability UnstructuredLoopControlsINTEL",
        "ours extension SPV_INTEL_unstructured_loop_controls",
    ),
    rewrite("scalar-conditions", "ours CompositeConstruct  <*xBool()> []", ""),
    rewrite("moves", "stock LifetimeStart *", "stock LifetimeStop *"),
    rewrite("pairs", "ours CompositeConstruct  Struct(f*,i32) []", "ours CompositeExtract *"),
    rewrite("fills", "stock FunctionCall spirv.llvm_memset*", LOOP),
    rewrite("copy-alignment", "stock CopyMemorySized *", "ours CopyMemorySized *"),
    rewrite("constant-alignment", "ours Load * [0]|ours Store   [0]", "stock Load *|stock Store *"),
    rewrite(
        "matrix-length",
        "ours CooperativeMatrixLengthKHR  i32 *",
        "stock CooperativeMatrixLengthKHR *|ours UConvert *",
    ),
    rewrite("matrix-layouts", "ours Variable i32 p7 *", "ours Load  i32 *|ours Store   [2, 4]|ours PtrCastToGeneric *"),
];

fn matches(patterns: &str, text: &str) -> bool {
    let fits = |pattern: &str| {
        let mut pieces = pattern.split('*');
        let rest = pieces.next().and_then(|first| text.strip_prefix(first));
        let rest = pieces.fold(rest, |rest, piece| Some(rest?.split_once(piece)?.1));
        rest.is_some_and(|rest| rest.is_empty() || pattern.ends_with('*'))
    };
    patterns.split('|').any(fits)
}

/// The keys of the classes that apply, and the differences that they leave. `around` are those of the whole module.
pub fn classify(
    differences: &BTreeSet<String>,
    around: &BTreeSet<String>,
    has_same_flow: bool,
) -> (Vec<&'static str>, Vec<String>) {
    let applies = |class: &&Class| {
        let around = around.iter().filter(|_| class.changes_flow && !has_same_flow);
        differences.iter().chain(around).any(|difference| matches(class.signs, difference))
    };
    let classes: Vec<_> = CLASSES.iter().filter(applies).collect();
    let is_explained =
        |text: &&String| classes.iter().any(|class| matches(class.signs, text) || matches(class.effects, text));
    let mut rest: Vec<_> = differences.iter().filter(|text| !is_explained(text)).cloned().collect();
    if !has_same_flow && rest.is_empty() && !classes.iter().any(|class| class.changes_flow) {
        rest.push("the same operations, connected in another way".into());
    }
    let undocumented = classes.iter().filter(|class| !DOCUMENT.contains(&format!("\n| `{}` |", class.key)));
    rest.extend(undocumented.map(|class| format!("docs/differences.md does not list `{}`", class.key)));
    (classes.iter().map(|class| class.key).collect(), rest)
}
