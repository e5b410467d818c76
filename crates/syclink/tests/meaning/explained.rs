//! The known ways in which our SPIR-V differs from the stock translator's. `docs/differences.md`
//! gives their reasons.

use std::collections::BTreeSet;

const DOCUMENT: &str = include_str!("../../../../docs/differences.md");

/// A way of differing. Its texts are patterns, separated by bars, in which `*` stands for anything.
struct Class {
    key: &'static str,
    /// The class applies if one of these is among the differences.
    signs: &'static str,
    /// It then explains these too.
    effects: &'static str,
}

const fn class(key: &'static str, signs: &'static str, effects: &'static str) -> Class {
    Class {
        key,
        signs,
        effects,
    }
}

/// What a module or a function may declare in another way.
const HINTS: &[Class] = &[
    class(
        "kernel-wrappers",
        "stock function Linkage[0]|stock capability Linkage",
        "",
    ),
    class("byte-pointers", "* capability Int8", ""),
    class(
        "lowest-version",
        "ours extension SPV_KHR_no_integer_wrap_decoration",
        "",
    ),
    class(
        "idle-alias-lists",
        "stock alias lists|stock extension SPV_INTEL_memory_access_aliasing|\
        stock capability MemoryAccessAliasingINTEL",
        "",
    ),
    class(
        "built-in-variables",
        "stock Variable * BuiltIn[*",
        "ours Variable * BuiltIn[*",
    ),
    class("contraction", "ours mode ContractionOff*", ""),
    class(
        "matrix-capabilities",
        "ours capability 6436|ours capability 6437",
        "",
    ),
    class(
        "intrinsics",
        "stock function llvm.*|stock function llvm_*|stock function spirv.llvm_*",
        "",
    ),
    class("annotations", "stock * UserSemantic[*", ""),
    class(
        "loop-exits",
        "ours capability UnstructuredLoopControlsINTEL",
        "ours extension SPV_INTEL_unstructured_loop_controls",
    ),
];

/// What may differ in one instruction that has the same operands on both sides: the key, the stock
/// form, and ours.
const LABELS: &[[&str; 3]] = &[
    ["copy-alignment", "CopyMemorySized *", "CopyMemorySized *"],
    ["constant-alignment", "Load * [2, *]", "Load * [0]"],
    ["constant-alignment", "Store   [2, *]", "Store   [0]"],
];

const LOOP: &str = "ours Branch*|ours Phi *|ours IAdd  i64 []|ours ULessThan *|\
    ours InBoundsPtrAccessChain i8 *|ours Store   [2, 1]|ours UConvert  i64 []";

/// What gives a function other instructions with effects. Then only the number of each operation
/// can be compared, so a sign must be in the function itself, and the tests pin how many such
/// functions there are.
const OTHER_FLOWS: &[Class] = &[
    class(
        "annotations",
        "stock * UserSemantic[*",
        "ours PtrCastToGeneric *",
    ),
    class(
        "prefetch-hints",
        "ours copy * CacheControlLoadINTEL[*",
        "stock * CacheControlLoadINTEL[*|ours FunctionParameter *|ours Load *|* PtrCast*|\
        ours InBoundsPtrAccessChain *",
    ),
    class(
        "copy-alignment",
        "stock CopyMemorySized *",
        "ours CopyMemorySized *",
    ),
    class("fills", "stock FunctionCall spirv.llvm_memset*", LOOP),
    class(
        "matrix-length",
        "ours CooperativeMatrixLengthKHR  i32 *",
        "stock CooperativeMatrixLengthKHR *|ours UConvert *",
    ),
    class(
        "matrix-layouts",
        "ours Variable i32 p7 *",
        "ours Load  i32 *|ours Store   [2, 4]|ours PtrCastToGeneric *",
    ),
];

pub struct Findings {
    /// Of the classes that apply.
    pub keys: BTreeSet<&'static str>,
    pub unexplained: Vec<String>,
}

impl Findings {
    /// What is not explained, here or in the manual.
    pub fn rest(mut self) -> Vec<String> {
        for key in self.keys {
            if !DOCUMENT.contains(&format!("\n| `{key}` |")) {
                self.unexplained
                    .push(format!("docs/differences.md does not list `{key}`"));
            }
        }
        self.unexplained
    }
}

pub fn hints(differences: &BTreeSet<String>) -> Findings {
    classify(HINTS, differences)
}

pub fn other_label(theirs: &str, ours: &str) -> Option<&'static str> {
    let fits = |[_, their_form, our_form]: &&[&str; 3]| {
        matches(their_form, theirs) && matches(our_form, ours)
    };
    LABELS.iter().find(fits).map(|[key, ..]| *key)
}

pub fn other_flow(differences: &BTreeSet<String>) -> Findings {
    let mut findings = classify(OTHER_FLOWS, differences);
    if differences.is_empty() {
        findings
            .unexplained
            .push("the same operations, connected in another way".into());
    }
    findings
}

fn classify(classes: &[Class], differences: &BTreeSet<String>) -> Findings {
    let applies = |class: &&Class| {
        differences
            .iter()
            .any(|difference| matches(class.signs, difference))
    };
    let classes = Vec::from_iter(classes.iter().filter(applies));
    let is_explained = |text: &&String| {
        classes
            .iter()
            .any(|class| matches(class.signs, text) || matches(class.effects, text))
    };
    Findings {
        keys: classes.iter().map(|class| class.key).collect(),
        unexplained: differences
            .iter()
            .filter(|text| !is_explained(text))
            .cloned()
            .collect(),
    }
}

fn matches(patterns: &str, text: &str) -> bool {
    let fits = |pattern: &str| {
        let mut pieces = pattern.split('*');
        let rest = pieces.next().and_then(|first| text.strip_prefix(first));
        let rest = pieces.fold(rest, |rest, piece| Some(rest?.split_once(piece)?.1));
        rest.is_some_and(|rest| rest.is_empty() || pattern.ends_with('*'))
    };
    patterns.split('|').any(fits)
}
