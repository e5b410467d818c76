//! The instructions that take the place of a call that reads a specialization constant.
//!
//! A constant that the runtime may replace is a call of `__spirv_SpecConstant`, and an aggregate
//! one of `__spirv_SpecConstantComposite`, which SPIR-V translators know by name.

use syclink_ir::{
    Alignment, CallingConvention, CastOp, FloatKind, HiddenByte, Module, SpecCall, SpecDestination,
    SpecSource, SpecValue, Type, TypeId, ValueId,
};

use super::body::BodyWriter;
use super::draft::{Operand, ValueRef};
use super::instruction::alloca_alignment;
use super::interner::Interner;
use super::tables::{Origin, Tables};
use super::types::TypeTable;
use super::{Selection, SourceId};
use crate::codes::{call, function as code};
use crate::encoding::Coded;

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
    for item in selection.items.iter() {
        let module = selection.sources[item.source].module;
        let mut pending = Vec::from_iter(item.spec_calls.iter().filter_map(
            |call| match &call.source {
                SpecSource::Constant(value) => Some((value, true)),
                SpecSource::Buffer { .. } | SpecSource::Name => None,
            },
        ));
        if item
            .spec_calls
            .iter()
            .flat_map(|call| &call.hidden_bytes)
            .any(|byte| byte.id.is_some())
        {
            builtins.intern(byte_builtin(types));
        }
        while let Some((value, is_whole)) = pending.pop() {
            if let Some(builtin) = builtin(item.source, module, value, is_whole, types) {
                builtins.intern(builtin);
            }
            if let SpecValue::Composite { members, .. } = value {
                pending.extend(members.iter().map(|member| (member, false)));
            }
        }
    }
    builtins
}

/// The builtin that yields a value, unless that is a plain constant.
fn builtin(
    source: SourceId,
    module: &Module<'_>,
    value: &SpecValue,
    is_whole: bool,
    types: &mut TypeTable<'_>,
) -> Option<Builtin> {
    match *value {
        SpecValue::Scalar {
            ty, id: Some(_), ..
        } => {
            if is_whole && is_bool(module, ty) {
                return Some(byte_builtin(types));
            }
            let number = types.number(source, ty);
            Some(number_builtin(&mangled(module, ty), number, types))
        }
        SpecValue::Composite { ty, ref members } => {
            let codes: String = members
                .iter()
                .map(|member| mangled(module, member.ty()))
                .collect();
            let parameters: Vec<_> = members
                .iter()
                .map(|member| types.number(source, member.ty()))
                .collect();
            let name = format!(
                "_Z29__spirv_SpecConstantComposite{codes}_R{}",
                mangled(module, ty)
            );
            let ty = types.number(source, ty);
            Some(Builtin {
                name,
                ty: types.function(ty, parameters),
            })
        }
        SpecValue::Scalar { id: None, .. } | SpecValue::Padding { .. } => None,
    }
}

fn number_builtin(mangled_type: &str, ty: u64, types: &mut TypeTable<'_>) -> Builtin {
    let id = types.integer(32);
    Builtin {
        name: format!("_Z20__spirv_SpecConstanti{mangled_type}"),
        ty: types.function(ty, [id, ty]),
    }
}

fn byte_builtin(types: &mut TypeTable<'_>) -> Builtin {
    let byte = types.integer(8);
    number_builtin("a", byte, types)
}

fn is_bool(module: &Module<'_>, ty: TypeId) -> bool {
    matches!(module.types[ty], Type::Integer { bits: 1 })
}

fn mangled(module: &Module<'_>, ty: TypeId) -> String {
    match module.types[ty] {
        Type::Integer { bits: 1 } => "b".into(),
        Type::Integer { bits: 8 } => "a".into(),
        Type::Integer { bits: 16 } => "s".into(),
        Type::Integer { bits: 32 } => "i".into(),
        Type::Float(FloatKind::Half) => "Dh".into(),
        Type::Float(FloatKind::Single) => "f".into(),
        Type::Float(_) => "d".into(),
        Type::Array { element, len } => format!("A{len}_{}", mangled(module, element)),
        Type::Vector { element, len } => format!("Dv{len}_{}", mangled(module, element)),
        Type::Struct { name, .. } => name
            .map_or(&[][..], |name| &module.types.names[name])
            .escape_ascii()
            .to_string(),
        _ => "x".into(),
    }
}

/// An operand of a step.
#[derive(Clone, Copy)]
enum Term {
    Constant(u64),
    Original(ValueId),
    /// The result of an earlier step, by its number among the results.
    Step(u32),
}

/// One instruction. Types and callees have their numbers in the output.
enum Step {
    Call {
        callee: u64,
        ty: u64,
        arguments: Vec<Term>,
    },
    Cast {
        op: CastOp,
        value: Term,
        to: u64,
    },
    AddBytes {
        pointer: Term,
        byte: u64,
        count: Term,
    },
    Load {
        pointer: Term,
        ty: u64,
        alignment: Alignment,
    },
    Store {
        pointer: Term,
        value: Term,
    },
    Alloca {
        element: u64,
        count_type: u64,
        count: Term,
        alignment: Alignment,
    },
}

/// What is written for one call.
pub struct Replacement {
    steps: Vec<Step>,
    result: Option<Term>,
}

impl Replacement {
    /// `result` is the type of the call's result.
    pub fn new<'s>(
        call: &SpecCall,
        result: Option<TypeId>,
        origin: Origin<'s>,
        tables: &mut Tables<'s>,
    ) -> Self {
        let mut planner = Planner {
            origin,
            tables,
            steps: Vec::new(),
            values: 0,
        };
        let Some((value, ty)) = planner.read(&call.source) else {
            return Self {
                steps: Vec::new(),
                result: None,
            };
        };
        let result = match call.destination {
            SpecDestination::Result => Some(value),
            SpecDestination::Memory(pointer) => {
                planner.add(Step::Store {
                    pointer: Term::Original(pointer),
                    value,
                });
                for &hidden in &call.hidden_bytes {
                    planner.store_hidden_byte(hidden, &call.source, pointer);
                }
                None
            }
            SpecDestination::ArrayLength { element, alignment } => {
                let element = planner.ty(element);
                let count_type = planner.ty(ty);
                let array = planner.add(Step::Alloca {
                    element,
                    count_type,
                    count: value,
                    alignment,
                });
                let elsewhere = result.filter(
                    |&ty| matches!(origin.scope.module.types[ty], Type::Pointer(it) if it.0 != 0),
                );
                let to = elsewhere.map(|ty| planner.ty(ty));
                Some(to.map_or(array, |to| {
                    planner.add(Step::Cast {
                        op: CastOp::AddressSpaceCast,
                        value: array,
                        to,
                    })
                }))
            }
        };
        Self {
            steps: planner.steps,
            result,
        }
    }

    pub fn instruction_count(&self) -> u32 {
        self.steps.len() as u32
    }

    pub fn value_count(&self) -> u32 {
        self.steps
            .iter()
            .filter(|step| !matches!(step, Step::Store { .. }))
            .count() as u32
    }

    /// What stands for the call's result, if the first step defines the value `first`.
    pub fn result(&self, first: u32) -> Option<ValueRef> {
        match self.result? {
            Term::Constant(number) => Some(ValueRef::Shared(number)),
            Term::Step(index) => Some(ValueRef::Own(first + index)),
            Term::Original(_) => None,
        }
    }

    /// Drafts the steps, and calls `after_each` for what belongs to every instruction.
    pub fn draft(
        &self,
        writer: &mut BodyWriter<'_, '_>,
        after_each: impl Fn(&mut BodyWriter<'_, '_>),
    ) {
        let first = writer.draft.code.next_value;
        let operand =
            |writer: &mut BodyWriter<'_, '_>, form: fn(ValueRef) -> Operand, term| match term {
                Term::Constant(number) => writer.draft.code.push(form(ValueRef::Shared(number))),
                Term::Step(index) => writer.draft.code.push(form(ValueRef::Own(first + index))),
                Term::Original(id) => writer.typed(id),
            };
        // A result's memory need not be aligned.
        let access = [Some(Alignment(0)).encode(), 0];
        for step in &self.steps {
            let (code, head, terms, tail): (_, &[u64], &[Term], &[u64]) = match *step {
                Step::Call {
                    callee,
                    ty,
                    ref arguments,
                } => {
                    let bits = u64::from(CallingConvention::SPIR_FUNC.0) << call::CONVENTION_SHIFT
                        | call::EXPLICIT_TYPE;
                    (
                        code::CALL,
                        &[0, bits, ty],
                        &[&[Term::Constant(callee)], &arguments[..]].concat(),
                        &[],
                    )
                }
                Step::Cast { op, value, to } => (code::CAST, &[], &[value], &[to, op.encode()]),
                Step::AddBytes {
                    pointer,
                    byte,
                    count,
                } => (code::GEP, &[0, byte], &[pointer, count], &[]),
                Step::Load {
                    pointer,
                    ty,
                    alignment,
                } => (
                    code::LOAD,
                    &[],
                    &[pointer],
                    &[ty, Some(alignment).encode(), 0],
                ),
                Step::Store { pointer, value } => (code::STORE, &[], &[pointer, value], &access),
                Step::Alloca {
                    element,
                    count_type,
                    count,
                    alignment,
                } => (
                    code::ALLOCA,
                    &[element, count_type],
                    &[count],
                    &[alloca_alignment(Some(alignment))],
                ),
            };
            let form = if code == code::ALLOCA {
                Operand::Absolute
            } else {
                Operand::Relative
            };
            writer.draft.code.numbers(head.iter().copied());
            terms.iter().for_each(|&term| operand(writer, form, term));
            writer.draft.code.numbers(tail.iter().copied());
            writer.draft.code.end(code);
            writer.draft.code.next_value += u32::from(code != code::STORE);
            after_each(writer);
        }
    }
}

struct Planner<'t, 's> {
    origin: Origin<'s>,
    tables: &'t mut Tables<'s>,
    steps: Vec<Step>,
    /// The number of steps that have a result.
    values: u32,
}

impl Planner<'_, '_> {
    fn add(&mut self, step: Step) -> Term {
        let result = Term::Step(self.values);
        self.values += u32::from(!matches!(step, Step::Store { .. }));
        self.steps.push(step);
        result
    }

    fn ty(&mut self, ty: TypeId) -> u64 {
        self.tables.types.number(self.origin.source, ty)
    }

    fn integer(&mut self, bits: u32, value: u64) -> Term {
        let ty = self.tables.types.integer(bits);
        Term::Constant(self.tables.constants.integer(ty, bits, value))
    }

    /// The value of a constant, and its type. The runtime sets a `bool` as a byte.
    fn read(&mut self, source: &SpecSource) -> Option<(Term, TypeId)> {
        let module = self.origin.scope.module;
        let (stored, ty) = match *source {
            SpecSource::Name => return None,
            SpecSource::Constant(ref value) => (self.value(value, true), value.ty()),
            SpecSource::Buffer {
                buffer,
                offset,
                alignment,
                ty,
            } => {
                let byte = self.tables.types.integer(8);
                let count = self.integer(32, offset.into());
                let pointer = self.add(Step::AddBytes {
                    pointer: Term::Original(buffer),
                    byte,
                    count,
                });
                let stored = if is_bool(module, ty) {
                    byte
                } else {
                    self.ty(ty)
                };
                (
                    self.add(Step::Load {
                        pointer,
                        ty: stored,
                        alignment,
                    }),
                    ty,
                )
            }
        };
        let to = self.ty(ty);
        let value = if is_bool(module, ty) {
            self.add(Step::Cast {
                op: CastOp::Trunc,
                value: stored,
                to,
            })
        } else {
            stored
        };
        Some((value, ty))
    }

    /// A store of a struct leaves its padding undefined, but in a union another member may lie
    /// there.
    fn store_hidden_byte(&mut self, hidden: HiddenByte, source: &SpecSource, destination: ValueId) {
        let byte = self.tables.types.integer(8);
        let value = match (source, hidden.id) {
            (&SpecSource::Buffer { buffer, offset, .. }, _) => {
                let count = self.integer(32, (offset + hidden.offset).into());
                let pointer = self.add(Step::AddBytes {
                    pointer: Term::Original(buffer),
                    byte,
                    count,
                });
                self.add(Step::Load {
                    pointer,
                    ty: byte,
                    alignment: Alignment(0),
                })
            }
            (_, Some(id)) => {
                let arguments = vec![
                    self.integer(32, id.into()),
                    self.integer(8, hidden.default.into()),
                ];
                let builtin = byte_builtin(&mut self.tables.types);
                let ty = builtin.ty;
                let callee = self.tables.builtin_number(builtin);
                self.add(Step::Call {
                    callee,
                    ty,
                    arguments,
                })
            }
            (_, None) => self.integer(8, hidden.default.into()),
        };
        let count = self.integer(32, hidden.offset.into());
        let pointer = self.add(Step::AddBytes {
            pointer: Term::Original(destination),
            byte,
            count,
        });
        self.add(Step::Store { pointer, value });
    }

    fn value(&mut self, value: &SpecValue, is_whole: bool) -> Term {
        let module = self.origin.scope.module;
        let ty = self.ty(value.ty());
        let arguments = match *value {
            SpecValue::Padding { .. } => {
                return Term::Constant(self.tables.constants.undefined(ty));
            }
            SpecValue::Composite { ref members, .. } => {
                members.iter().map(|it| self.value(it, false)).collect()
            }
            SpecValue::Scalar { bits, id, .. } => {
                let default = match module.types[value.ty()] {
                    Type::Integer { bits: 1 } if is_whole => self.integer(8, bits),
                    Type::Integer { bits: width } => self.integer(width, bits),
                    _ => Term::Constant(self.tables.constants.float(ty, bits)),
                };
                let Some(id) = id else { return default };
                vec![self.integer(32, id.into()), default]
            }
        };
        let builtin = builtin(
            self.origin.source,
            module,
            value,
            is_whole,
            &mut self.tables.types,
        );
        let builtin = builtin.expect("plain constants have returned");
        let ty = builtin.ty;
        let callee = self.tables.builtin_number(builtin);
        self.add(Step::Call {
            callee,
            ty,
            arguments,
        })
    }
}
