//! The functions that stand for specialization constants in bitcode.
//!
//! A number that the runtime may replace is a call of `__spirv_SpecConstant`, and an aggregate a
//! call of `__spirv_SpecConstantComposite`. SPIR-V translators know both by name.

use syclink_ir::{Action, FloatKind, Module, SpecType, SpecValue, Type, TypeId};

use super::interner::Interner;
use super::selection::{Selection, SourceId};
use super::types::TypeTable;

/// A function that the output declares beyond its items.
#[derive(PartialEq, Eq, Hash)]
pub struct Builtin {
    pub name: String,
    pub ty: u64,
}

/// The builtins that the replacements call. They are needed first, because constants are numbered
/// after them.
pub fn builtins<'s>(selection: &Selection<'s>, types: &mut TypeTable<'s>) -> Interner<Builtin> {
    let mut builtins = Interner::default();
    let mut pending = Vec::new();
    for item in selection.items.iter() {
        let module = selection.sources[item.source].module;
        for replacement in item.spec_calls {
            match &replacement.action {
                Action::Remove => {}
                Action::Result(value)
                | Action::Store { value, .. }
                | Action::Alloca { length: value, .. } => pending.push(value),
            }
        }
        for replacement in item.spec_calls {
            if let Action::Store { bytes, .. } = &replacement.action {
                pending.extend(bytes.iter().map(|store| &store.value));
            }
        }
        while let Some(value) = pending.pop() {
            if let Some(builtin) = builtin(item.source, module, value, types) {
                builtins.intern(builtin);
            }
            match value {
                SpecValue::Composite { members, .. } => pending.extend(members),
                SpecValue::Boolean { byte, .. } => pending.push(byte),
                _ => {}
            }
        }
    }
    builtins
}

/// The builtin that yields a value, if it takes one.
pub fn builtin(
    source: SourceId,
    module: &Module<'_>,
    value: &SpecValue,
    types: &mut TypeTable<'_>,
) -> Option<Builtin> {
    match *value {
        SpecValue::Scalar {
            ty, id: Some(_), ..
        } => {
            let number = types.of_spec_value(source, ty);
            let id = types.integer(32);
            Some(Builtin {
                name: format!("_Z20__spirv_SpecConstanti{}", mangled(module, ty)),
                ty: types.function(number, [id, number]),
            })
        }
        SpecValue::Composite { ty, ref members } => {
            let mut name = String::from("_Z29__spirv_SpecConstantComposite");
            let mut parameters = Vec::with_capacity(members.len());
            for member in members {
                name += &mangled(module, member.ty());
                parameters.push(types.of_spec_value(source, member.ty()));
            }
            name += "_R";
            name += &mangled_type(module, ty);
            let result = types.number(source, ty);
            Some(Builtin {
                name,
                ty: types.function(result, parameters),
            })
        }
        _ => None,
    }
}

fn mangled(module: &Module<'_>, ty: SpecType) -> String {
    match ty {
        SpecType::Byte => "a".into(),
        SpecType::Of(ty) => mangled_type(module, ty),
    }
}

fn mangled_type(module: &Module<'_>, ty: TypeId) -> String {
    match module.types[ty] {
        Type::Integer { bits: 1 } => "b".into(),
        Type::Integer { bits: 8 } => "a".into(),
        Type::Integer { bits: 16 } => "s".into(),
        Type::Integer { bits: 32 } => "i".into(),
        Type::Float(FloatKind::Half) => "Dh".into(),
        Type::Float(FloatKind::Single) => "f".into(),
        Type::Float(_) => "d".into(),
        Type::Array { element, len } => format!("A{len}_{}", mangled_type(module, element)),
        Type::Vector { element, len } => format!("Dv{len}_{}", mangled_type(module, element)),
        Type::Struct { .. } => module.types.struct_name(ty).escape_ascii().to_string(),
        _ => "x".into(),
    }
}
