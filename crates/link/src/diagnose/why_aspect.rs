//! Explains why a kernel needs an aspect.

use syclink_formats::abi::Abi;
use syclink_formats::property::aspect_name;
use syclink_ir::{FloatKind, Instruction, InstructionId, Op, Scope, SymbolId, Type, TypeId};

use super::call_graph::{self, CallPaths, describe};
use crate::split::marked::Marked;

/// Whether the front end has marked a function as needing an aspect.
pub(super) fn is_marked(marked: &Marked<'_>, function: SymbolId, aspect: &str) -> bool {
    let abi = marked.options.rules.abi();
    marked.aspects(function).any(|(name, number)| {
        name == aspect.as_bytes() || aspect_name(number.cast_unsigned(), abi) == aspect
    })
}

/// The path from a kernel to the nearest instruction that needs an aspect.
pub(super) fn explain(marked: &Marked<'_>, kernel: SymbolId, aspect: &str) -> String {
    let paths = CallPaths::from(marked, kernel);
    let abi = marked.options.rules.abi();
    let heading = format!("{} needs {aspect}:", marked.place(kernel));
    for &function in &paths.order {
        let scope = marked.program.scope(function);
        if let Some((instruction, what)) = first_use(scope, aspect, abi) {
            let path = describe(marked, &paths.to(function));
            let site = call_graph::position(scope, instruction);
            let site = site.map(|site| format!(" at {site}")).unwrap_or_default();
            return format!("{heading}{path}\n  has {what}{site}");
        }
    }
    let mut reached = paths.order.iter().copied();
    let deepest = reached.rfind(|&function| is_marked(marked, function, aspect));
    let path = describe(marked, &paths.to(deepest.unwrap_or(kernel)));
    format!(
        "{heading}{path}\n  is marked with it, for something that the compiler has since inlined \
         or removed; -O0 -g shows what"
    )
}

/// The first instruction that computes with a type of the aspect, or else any that names one.
fn first_use(scope: Scope<'_>, aspect: &str, abi: Abi) -> Option<(InstructionId, String)> {
    let body = scope.body?;
    let describe = |(id, instruction): (InstructionId, &Instruction)| {
        let mut types = Vec::from_iter(instruction.result.map(|result| scope.type_of(result)));
        scope.for_each_operand(instruction.op, |operand| types.push(scope.type_of(operand)));
        if let Op::Alloca { allocated: ty, .. } | Op::GetElementPtr { source: ty, .. } =
            instruction.op
        {
            types.push(ty);
        }
        let name = types
            .into_iter()
            .find_map(|ty| type_with(scope, ty, aspect, abi, 0))?;
        // An instruction of a lower rank is the better explanation.
        let (rank, operation) = match instruction.op {
            Op::Binary { op, .. } => (0, format!("{op:?}").to_lowercase()),
            Op::Call(_) => (1, "call".into()),
            Op::Cast { .. } => (2, "conversion".into()),
            Op::Compare { .. } => (2, "comparison".into()),
            Op::Load { .. } => (3, "load".into()),
            Op::Store { .. } => (3, "store".into()),
            Op::Alloca { .. } => (4, "variable".into()),
            _ => (5, "operation".into()),
        };
        Some((rank, id, format!("the {operation} of a {name}")))
    };
    body.instructions
        .entries()
        .filter_map(describe)
        .min()
        .map(|(_, id, what)| (id, what))
}

/// The name of the part of a type that needs the aspect.
fn type_with(scope: Scope<'_>, ty: TypeId, aspect: &str, abi: Abi, depth: usize) -> Option<String> {
    const MAX_DEPTH: usize = 4;
    let types = &scope.module.types;
    if depth > MAX_DEPTH {
        return None;
    }
    let inner = |ty| type_with(scope, ty, aspect, abi, depth + 1);
    match types[ty] {
        Type::Float(FloatKind::Double) if aspect == "fp64" => Some("double".into()),
        Type::Float(FloatKind::Half) if aspect == "fp16" => Some("half".into()),
        Type::Vector { element, .. } | Type::Array { element, .. } => inner(element),
        Type::Struct { fields, .. } => {
            let name = types.struct_name(ty);
            if is_listed(scope, name, aspect, abi) {
                return Some(String::from_utf8_lossy(name).replacen('.', " ", 1));
            }
            types.lists[fields].iter().find_map(|&field| inner(field))
        }
        _ => None,
    }
}

/// The front end lists the aspects of classes such as `atomic_ref`, by number.
fn is_listed(scope: Scope<'_>, class: &[u8], aspect: &str, abi: Abi) -> bool {
    for &row in scope.metadata.named("sycl_types_that_use_aspects") {
        if let Some((&name, numbers)) = scope.tuple(row).split_first()
            && scope.node_text(name) == Some(class)
        {
            let mut numbers = numbers
                .iter()
                .filter_map(|&number| scope.node_integer(number));
            if numbers.any(|number| aspect_name(number as u32, abi) == aspect) {
                return true;
            }
        }
    }
    false
}
