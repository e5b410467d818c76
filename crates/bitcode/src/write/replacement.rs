//! Encodes what the link put in the place of an instruction.
//!
//! The results of a body are numbered before its code is drafted, so each replacement first becomes
//! a list of steps, which can be counted.

use syclink_ir::{
    Action, AddressSpace, Alignment, ByteStore, CallingConvention, CastOp, Location, SpecType,
    SpecValue, Type, TypeId, ValueId,
};

use super::body::BodyWriter;
use super::draft::{Operand, ValueRef};
use super::instruction::{alloca_alignment, call_bits};
use super::spec_builtins::builtin;
use super::tables::{Origin, Tables};
use crate::codes::function as code;
use crate::encoding::Coded;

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

impl Step {
    fn has_result(&self) -> bool {
        !matches!(self, Self::Store { .. })
    }

    /// Drafts the record. `first` is the number of the first result of the replacement.
    fn draft(&self, writer: &mut BodyWriter<'_, '_>, first: u32) {
        const NO_ATTRIBUTES: u64 = 0;
        const NO_FLAGS: u64 = 0;
        let operand =
            |writer: &mut BodyWriter<'_, '_>, form: fn(ValueRef) -> Operand, term| match term {
                Term::Constant(number) => writer.draft.code.push(form(ValueRef::Shared(number))),
                Term::Step(index) => writer.draft.code.push(form(ValueRef::Own(first + index))),
                Term::Original(id) => writer.typed(id),
            };
        match *self {
            Self::Call {
                callee,
                ty,
                ref arguments,
            } => {
                let bits = call_bits(CallingConvention::SPIR_FUNC);
                writer.numbers([NO_ATTRIBUTES, bits, ty]);
                operand(writer, Operand::Relative, Term::Constant(callee));
                for &argument in arguments {
                    operand(writer, Operand::Relative, argument);
                }
                writer.end(code::CALL);
            }
            Self::Cast { op, value, to } => {
                operand(writer, Operand::Relative, value);
                writer.numbers([to, op.encode()]).end(code::CAST);
            }
            Self::AddBytes {
                pointer,
                byte,
                count,
            } => {
                writer.numbers([NO_FLAGS, byte]);
                operand(writer, Operand::Relative, pointer);
                operand(writer, Operand::Relative, count);
                writer.end(code::GEP);
            }
            Self::Load {
                pointer,
                ty,
                alignment,
            } => {
                operand(writer, Operand::Relative, pointer);
                writer.numbers([ty, Some(alignment).encode(), NO_FLAGS]);
                writer.end(code::LOAD);
            }
            Self::Store { pointer, value } => {
                operand(writer, Operand::Relative, pointer);
                operand(writer, Operand::Relative, value);
                // The memory for a result need not be aligned.
                writer.numbers([Some(Alignment::BYTE).encode(), NO_FLAGS]);
                writer.end(code::STORE);
            }
            Self::Alloca {
                element,
                count_type,
                count,
                alignment,
            } => {
                writer.numbers([element, count_type]);
                operand(writer, Operand::Absolute, count);
                writer.numbers([alloca_alignment(Some(alignment))]);
                writer.end(code::ALLOCA);
            }
        }
    }
}

/// The instructions that are written in the place of one.
#[derive(Default)]
pub struct Steps {
    steps: Vec<Step>,
    /// The number of steps that have a result.
    pub value_count: u32,
    /// What stands for the result of the original instruction.
    result: Option<Term>,
}

impl Steps {
    /// `result` is the type of the original instruction's result.
    pub fn new<'s>(
        action: &Action,
        result: Option<TypeId>,
        origin: Origin<'s>,
        tables: &mut Tables<'s>,
    ) -> Self {
        let mut encoder = Encoder {
            origin,
            tables,
            out: Self::default(),
        };
        encoder.out.result = encoder.action(action, result);
        encoder.out
    }

    pub fn instruction_count(&self) -> u32 {
        self.steps.len() as u32
    }

    /// What stands for the original result, if the first step defines the value `first`.
    pub fn result(&self, first: u32) -> Option<ValueRef> {
        match self.result? {
            Term::Constant(number) => Some(ValueRef::Shared(number)),
            Term::Step(index) => Some(ValueRef::Own(first + index)),
            Term::Original(_) => None,
        }
    }

    /// Drafts the steps, each with the source position of the original instruction.
    pub fn draft(&self, writer: &mut BodyWriter<'_, '_>, location: Option<Location>) {
        let first = writer.draft.code.next_value;
        for step in &self.steps {
            step.draft(writer, first);
            if step.has_result() {
                writer.draft.code.next_value += 1;
            }
            if let Some(location) = location {
                writer.location(location);
            }
        }
    }
}

/// Makes the steps of one action. Types and constants get their numbers as they are met.
struct Encoder<'t, 's> {
    origin: Origin<'s>,
    tables: &'t mut Tables<'s>,
    out: Steps,
}

impl Encoder<'_, '_> {
    fn action(&mut self, action: &Action, result: Option<TypeId>) -> Option<Term> {
        match action {
            Action::Remove => None,
            Action::Result(value) => Some(self.value(value)),
            Action::Store {
                pointer,
                value,
                bytes,
            } => {
                let pointer = Term::Original(*pointer);
                let value = self.value(value);
                self.add(Step::Store { pointer, value });
                for store in bytes {
                    self.store_byte(pointer, store);
                }
                None
            }
            Action::Alloca {
                element,
                alignment,
                length,
            } => {
                let step = Step::Alloca {
                    count: self.value(length),
                    element: self.ty(SpecType::Of(*element)),
                    count_type: self.ty(length.ty()),
                    alignment: *alignment,
                };
                let array = self.add(step);
                if let Some(result) = result
                    && let Type::Pointer(space) = self.origin.scope.module.types[result]
                    && space != AddressSpace::PRIVATE
                {
                    return Some(self.cast(CastOp::AddressSpaceCast, array, result));
                }
                Some(array)
            }
        }
    }

    fn store_byte(&mut self, destination: Term, store: &ByteStore) {
        // The constant for the id is numbered before the one for the default value here.
        if let SpecValue::Scalar { id: Some(id), .. } = store.value {
            self.integer(32, id.into());
        }
        let value = self.value(&store.value);
        let pointer = self.add_bytes(destination, store.offset);
        self.add(Step::Store { pointer, value });
    }

    fn value(&mut self, value: &SpecValue) -> Term {
        match *value {
            SpecValue::Scalar { ty, bits, id } => {
                let default = self.number(ty, bits);
                let Some(id) = id else { return default };
                let id = self.integer(32, id.into());
                self.call_builtin(value, vec![id, default])
            }
            SpecValue::Padding { ty } => {
                let ty = self.ty(SpecType::Of(ty));
                Term::Constant(self.tables.constants.undefined(ty))
            }
            SpecValue::Composite { ref members, .. } => {
                let arguments = members.iter().map(|member| self.value(member)).collect();
                self.call_builtin(value, arguments)
            }
            SpecValue::Load {
                ty,
                buffer,
                offset,
                alignment,
            } => {
                let step = Step::Load {
                    pointer: self.add_bytes(Term::Original(buffer), offset),
                    ty: self.ty(ty),
                    alignment,
                };
                self.add(step)
            }
            SpecValue::Boolean { ty, ref byte } => {
                let byte = self.value(byte);
                self.cast(CastOp::Trunc, byte, ty)
            }
        }
    }

    fn call_builtin(&mut self, value: &SpecValue, arguments: Vec<Term>) -> Term {
        let Origin { source, scope, .. } = self.origin;
        let builtin = builtin(source, scope.module, value, &mut self.tables.types);
        let builtin = builtin.expect("numbers with an id and composites have a builtin");
        let ty = builtin.ty;
        let callee = self.tables.builtin_number(builtin);
        self.add(Step::Call {
            callee,
            ty,
            arguments,
        })
    }

    fn cast(&mut self, op: CastOp, value: Term, to: TypeId) -> Term {
        let to = self.ty(SpecType::Of(to));
        self.add(Step::Cast { op, value, to })
    }

    fn add_bytes(&mut self, pointer: Term, offset: u32) -> Term {
        let byte = self.ty(SpecType::Byte);
        let count = self.integer(32, offset.into());
        self.add(Step::AddBytes {
            pointer,
            byte,
            count,
        })
    }

    fn add(&mut self, step: Step) -> Term {
        let result = Term::Step(self.out.value_count);
        if step.has_result() {
            self.out.value_count += 1;
        }
        self.out.steps.push(step);
        result
    }

    fn ty(&mut self, ty: SpecType) -> u64 {
        self.tables.types.of_spec_value(self.origin.source, ty)
    }

    fn number(&mut self, ty: SpecType, bits: u64) -> Term {
        let SpecType::Of(id) = ty else {
            return self.integer(8, bits);
        };
        if let Type::Integer { bits: width } = self.origin.scope.module.types[id] {
            return self.integer(width, bits);
        }
        let ty = self.ty(ty);
        Term::Constant(self.tables.constants.float(ty, bits))
    }

    fn integer(&mut self, bits: u32, value: u64) -> Term {
        let ty = self.tables.types.integer(bits);
        Term::Constant(self.tables.constants.integer(ty, bits, value))
    }
}
