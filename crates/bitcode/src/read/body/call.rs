//! The records of calls, and of `va_arg`.

use syclink_ir::{
    AttributeListId, Call, CallingConvention, Flags, Id, List, Op, TailCall, Type, TypeId, ValueId,
};

use super::reader::BodyReader;
use crate::codes::call;
use crate::encoding::FlagBits;
use crate::error::{Error, Result};
use crate::read::record::{Record, optional_index};

impl BodyReader<'_, '_> {
    #[inline]
    pub fn call(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let types = &self.module.types;
        let list_count = self.module.attributes.lists.len();
        let attributes = optional_index(record.number()?, list_count, "attribute list")?;
        let bits = record.number()?;
        let mut flags = Flags::empty();
        if bits & call::HAS_FLAGS != 0 {
            flags = FlagBits::FAST_MATH.decode(record.number()?);
        }
        let function_type = record.ty(types)?;
        let untyped = || Error::damaged("a call has no function type");
        if bits & call::EXPLICIT_TYPE == 0 {
            return Err(untyped());
        }
        let Type::Function {
            result,
            parameters,
            variadic,
        } = types[function_type]
        else {
            return Err(untyped());
        };
        let callee = self.values.any(record)?;
        let arguments = self.arguments(record, &types.lists[parameters], variadic)?;
        let convention = bits >> call::CONVENTION_SHIFT & call::CONVENTION_MASK;
        let call = Call {
            callee,
            function_type,
            arguments,
            attributes: attributes.map(AttributeListId::from_index),
            convention: CallingConvention(convention as u16),
            tail: tail_call(bits),
        };
        let result = match types[result] {
            Type::Void => None,
            _ => Some(result),
        };
        self.add(Op::Call(call), flags, result)
    }

    #[inline(always)]
    fn arguments(
        &mut self,
        record: &mut Record<'_, '_>,
        parameters: &[TypeId],
        variadic: bool,
    ) -> Result<List<ValueId>> {
        let types = &self.module.types;
        let mut parameters = parameters.iter().map(|&ty| types[ty]);
        let arguments = record.each(|record| match parameters.next() {
            Some(Type::Metadata) => {
                let id = self.values.distance_to_id(record.number()?);
                Ok(ValueId(self.nodes.node(id).0))
            }
            Some(Type::Label) => Err(Error::unsupported("a label as an argument")),
            Some(_) => self.values.relative(record),
            None if variadic => self.values.any(record),
            None => Err(Error::damaged("a call has too many arguments")),
        });
        let arguments = self.body.operands.try_add(arguments)?;
        if parameters.next().is_some() {
            return Err(Error::damaged("a call has too few arguments"));
        }
        Ok(arguments)
    }

    pub fn va_arg(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let _list_type = record.number()?;
        let list = self.values.relative(record)?;
        let ty = record.ty(&self.module.types)?;
        self.add(Op::VaArg { list }, Flags::empty(), Some(ty))
    }
}

#[inline]
fn tail_call(bits: u64) -> TailCall {
    if bits & call::NO_TAIL != 0 {
        TailCall::Never
    } else if bits & call::MUST_TAIL != 0 {
        TailCall::Must
    } else if bits & call::TAIL != 0 {
        TailCall::Tail
    } else {
        TailCall::None
    }
}
