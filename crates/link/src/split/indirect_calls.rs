//! The functions that a call through a pointer may reach: those of its type whose address is taken.

use syclink_ir::{Module, SymbolId, Type, TypeId};

use crate::resolve::program::Program;

/// A type, with the module that holds it.
type TypeIn<'a> = (&'a Module<'a>, TypeId);

/// The candidates that have the type of an indirect call in `caller`.
pub(super) fn indirect_callees(
    program: &Program<'_>,
    caller: SymbolId,
    candidates: &[SymbolId],
) -> Vec<SymbolId> {
    let mut types = Vec::new();
    for (_, call, callee) in program.calls(caller) {
        if callee.is_none() {
            types.push(call.function_type);
        }
    }
    types.sort_unstable();
    types.dedup();
    let module = &program.unit(caller).module;
    let fits = |&callee: &SymbolId| {
        let signature = (
            &program.unit(callee).module,
            program.global(callee).value_type,
        );
        types.iter().any(|&ty| same_shape((module, ty), signature))
    };
    candidates.iter().copied().filter(fits).collect()
}

/// Whether types of two modules would be one type after merging.
fn same_shape((left, left_type): TypeIn<'_>, (right, right_type): TypeIn<'_>) -> bool {
    let same = |a, b| same_shape((left, a), (right, b));
    let all_same = |a: &[TypeId], b: &[TypeId]| {
        a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| same(a, b))
    };
    match (left.types[left_type], right.types[right_type]) {
        (Type::Integer { bits: a }, Type::Integer { bits: b }) => a == b,
        (Type::Float(a), Type::Float(b)) => a == b,
        (Type::Pointer(a), Type::Pointer(b)) => a == b,
        (Type::Vector { element: a, len: m }, Type::Vector { element: b, len: n }) => {
            m == n && same(a, b)
        }
        (Type::Array { element: a, len: m }, Type::Array { element: b, len: n }) => {
            m == n && same(a, b)
        }
        (
            Type::Struct {
                fields: a,
                packed: a_is_packed,
                ..
            },
            Type::Struct {
                fields: b,
                packed: b_is_packed,
                ..
            },
        ) => a_is_packed == b_is_packed && all_same(&left.types.lists[a], &right.types.lists[b]),
        (
            Type::Function {
                result: a,
                variadic: a_is_variadic,
                ..
            },
            Type::Function {
                result: b,
                variadic: b_is_variadic,
                ..
            },
        ) => {
            a_is_variadic == b_is_variadic
                && same(a, b)
                && all_same(
                    left.types.parameters(left_type),
                    right.types.parameters(right_type),
                )
        }
        (Type::Target { name: a, .. }, Type::Target { name: b, .. }) => {
            left.types.names[a] == right.types.names[b]
        }
        (a, b) => std::mem::discriminant(&a) == std::mem::discriminant(&b),
    }
}
