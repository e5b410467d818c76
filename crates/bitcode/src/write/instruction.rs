//! The records of instructions, in the layouts of `writeInstruction` in LLVM's `BitcodeWriter.cpp`.
//!
//! Each chain of calls lists the fields of one record, and `end` gives its code.

use syclink_ir::{
    Access, Alignment, BlockId, Call, CallingConvention, Flags, Instruction, NodeId, Op, Ordering,
    SyncScope, TailCall, Type, TypeId, ValueId,
};

use super::body::BodyWriter;
use super::draft::{Operand, ValueRef};
use crate::codes::{alloca, call, function as code, unary};
use crate::encoding::{Coded, FlagBits, encode_binary};

/// The field of an `alloca` that holds its alignment.
pub fn alloca_alignment(alignment: Option<Alignment>) -> u64 {
    let alignment = alignment.encode();
    let low = alignment & alloca::ALIGNMENT_LOW;
    let high = alignment << alloca::ALIGNMENT_HIGH_SHIFT & alloca::ALIGNMENT_HIGH;
    low | high | alloca::EXPLICIT_TYPE
}

/// The second field of a call that is no tail call and has no fast-math flags.
pub fn call_bits(convention: CallingConvention) -> u64 {
    u64::from(convention.0) << call::CONVENTION_SHIFT | call::EXPLICIT_TYPE
}

impl BodyWriter<'_, '_> {
    pub fn instruction(&mut self, instruction: &Instruction) {
        let Instruction { op, flags, result } = *instruction;
        let body = self.body;
        let result = result.map(|result| self.origin.scope.type_of(result));
        let volatile = FlagBits::ACCESS.encode(flags);
        match op {
            Op::Return(value) => self.values(value).end(code::RETURN),
            Op::Jump(target) => self.block(target).end(code::BRANCH),
            Op::Branch {
                condition,
                then,
                otherwise,
            } => {
                self.block(then)
                    .block(otherwise)
                    .untyped(condition)
                    .end(code::BRANCH);
            }
            Op::Switch {
                value,
                default,
                cases,
            } => {
                self.types([self.origin.scope.type_of(value)])
                    .untyped(value)
                    .block(default);
                self.edges(Operand::Absolute, &body.edges[cases])
                    .end(code::SWITCH);
            }
            Op::Unreachable => self.end(code::UNREACHABLE),
            Op::Phi(edges) => {
                self.types(result)
                    .edges(Operand::Signed, &body.edges[edges]);
                self.flags(FlagBits::FAST_MATH, flags).end(code::PHI);
            }
            Op::Negate(value) => {
                self.values([value]).numbers([unary::NEGATE]);
                self.flags(FlagBits::FAST_MATH, flags).end(code::UNARY);
            }
            Op::Binary { op, left, right } => {
                self.values([left])
                    .untyped(right)
                    .numbers([encode_binary(op)]);
                self.flags(FlagBits::of_binary(op), flags).end(code::BINARY);
            }
            Op::Cast { op, value } => {
                self.values([value]).types(result).numbers([op.encode()]);
                self.flags(FlagBits::of_cast(op), flags).end(code::CAST);
            }
            Op::Compare {
                predicate,
                left,
                right,
            } => {
                self.values([left])
                    .untyped(right)
                    .numbers([predicate.encode()]);
                self.flags(FlagBits::of_compare(predicate), flags)
                    .end(code::COMPARE);
            }
            Op::Select {
                condition,
                then,
                otherwise,
            } => {
                self.values([then]).untyped(otherwise).values([condition]);
                self.flags(FlagBits::FAST_MATH, flags).end(code::SELECT);
            }
            Op::Freeze(value) => self.values([value]).end(code::FREEZE),
            Op::ExtractElement { vector, index } => {
                self.values([vector, index]).end(code::EXTRACT_ELEMENT)
            }
            Op::InsertElement {
                vector,
                element,
                index,
            } => {
                self.values([vector])
                    .untyped(element)
                    .values([index])
                    .end(code::INSERT_ELEMENT);
            }
            Op::Shuffle { left, right, mask } => self
                .values([left])
                .untyped(right)
                .values([mask])
                .end(code::SHUFFLE),
            Op::ExtractValue { aggregate, indices } => {
                self.values([aggregate])
                    .indices(&body.indices[indices])
                    .end(code::EXTRACT_VALUE);
            }
            Op::InsertValue {
                aggregate,
                element,
                indices,
            } => {
                self.values([aggregate, element])
                    .indices(&body.indices[indices])
                    .end(code::INSERT_VALUE);
            }
            Op::Alloca {
                allocated,
                count,
                alignment,
            } => self.alloca(allocated, count, alignment, result),
            Op::GetElementPtr { source, operands } => {
                self.numbers([FlagBits::ADDRESS.encode(flags)])
                    .types([source]);
                self.values(body.operands[operands].iter().copied())
                    .end(code::GEP);
            }
            Op::Load { pointer, access } => {
                self.values([pointer]).types(result);
                self.end_access(access, volatile, code::LOAD, code::ATOMIC_LOAD);
            }
            Op::Store {
                pointer,
                value,
                access,
            } => {
                self.values([pointer, value]);
                self.end_access(access, volatile, code::STORE, code::ATOMIC_STORE);
            }
            Op::AtomicRmw {
                op,
                pointer,
                value,
                access,
            } => {
                self.values([pointer, value])
                    .numbers([op.encode(), volatile])
                    .order(access.ordering, access.scope);
                self.numbers([access.alignment.encode()])
                    .end(code::ATOMIC_RMW);
            }
            Op::CompareExchange {
                pointer,
                expected,
                new,
                access,
                failure,
                weak,
            } => {
                self.values([pointer, expected])
                    .untyped(new)
                    .numbers([volatile])
                    .order(access.ordering, access.scope);
                self.numbers([failure.encode(), weak.into(), access.alignment.encode()])
                    .end(code::COMPARE_EXCHANGE);
            }
            Op::Fence { ordering, scope } => self.order(ordering, scope).end(code::FENCE),
            Op::VaArg { list } => {
                self.types([self.origin.scope.type_of(list)])
                    .untyped(list)
                    .types(result)
                    .end(code::VA_ARG);
            }
            Op::Call(call) => self.call(call, flags),
        }
    }

    fn alloca(
        &mut self,
        allocated: TypeId,
        count: ValueId,
        alignment: Option<Alignment>,
        result: Option<TypeId>,
    ) {
        let scope = self.origin.scope;
        self.types([allocated, scope.type_of(count)])
            .operand(Operand::Absolute, count);
        self.numbers([alloca_alignment(alignment)]);
        if let Some(Type::Pointer(space)) = result.map(|ty| scope.module.types[ty]) {
            self.numbers([space.0.into()]);
        }
        self.end(code::ALLOCA);
    }

    fn call(&mut self, call: Call, flags: Flags) {
        let tail = match call.tail {
            TailCall::None => 0,
            TailCall::Tail => call::TAIL,
            TailCall::Must => call::TAIL | call::MUST_TAIL,
            TailCall::Never => call::NO_TAIL,
        };
        let mut bits = call_bits(call.convention) | tail;
        if FlagBits::FAST_MATH.encode(flags) != 0 {
            bits |= call::HAS_FLAGS;
        }
        let attributes = self.tables.attribute_list(self.origin, call.attributes);
        self.numbers([attributes, bits])
            .flags(FlagBits::FAST_MATH, flags);
        self.types([call.function_type]).values([call.callee]);

        let types = &self.origin.scope.module.types;
        let parameters = types.parameters(call.function_type);
        for (index, &argument) in self.body.operands[call.arguments].iter().enumerate() {
            match parameters.get(index).map(|&ty| types[ty]) {
                Some(Type::Metadata) => {
                    let node = self.node(NodeId(argument.0));
                    self.draft.code.push(Operand::NodeArgument(node));
                }
                Some(_) => self.operand(Operand::Relative, argument),
                None => self.typed(argument),
            }
        }
        self.end(code::CALL);
    }

    fn end_access(&mut self, access: Access, volatile: u64, plain_code: u32, atomic_code: u32) {
        self.numbers([access.alignment.encode(), volatile]);
        match access.ordering {
            Ordering::NotAtomic => self.end(plain_code),
            ordering => self.order(ordering, access.scope).end(atomic_code),
        }
    }

    fn order(&mut self, ordering: Ordering, scope: SyncScope) -> &mut Self {
        let name = &self.origin.scope.module.sync_scopes[usize::from(scope.0)];
        let scope = self.tables.sync_scopes.intern(name);
        self.numbers([ordering.encode(), scope])
    }

    fn edges(&mut self, form: fn(ValueRef) -> Operand, edges: &[(ValueId, BlockId)]) -> &mut Self {
        for &(value, block) in edges {
            self.operand(form, value);
            self.block(block);
        }
        self
    }

    fn values(&mut self, values: impl IntoIterator<Item = ValueId>) -> &mut Self {
        for value in values {
            self.typed(value);
        }
        self
    }

    /// An operand whose type follows from the others.
    fn untyped(&mut self, value: ValueId) -> &mut Self {
        self.operand(Operand::Relative, value);
        self
    }

    fn types(&mut self, types: impl IntoIterator<Item = TypeId>) -> &mut Self {
        for ty in types {
            let number = self.ty(ty);
            self.numbers([number]);
        }
        self
    }

    fn block(&mut self, block: BlockId) -> &mut Self {
        self.numbers([block.0.into()])
    }

    fn indices(&mut self, indices: &[u32]) -> &mut Self {
        self.numbers(indices.iter().map(|&index| index.into()))
    }

    /// A field that is left out when it is zero.
    fn flags(&mut self, bits: FlagBits, flags: Flags) -> &mut Self {
        let field = bits.encode(flags);
        if field != 0 {
            self.numbers([field]);
        }
        self
    }

    pub fn numbers(&mut self, numbers: impl IntoIterator<Item = u64>) -> &mut Self {
        self.draft.code.numbers(numbers);
        self
    }

    pub fn end(&mut self, code: u32) {
        self.draft.code.end(code);
    }
}
