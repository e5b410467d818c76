//! The values of the body being read, and the operands that refer to them.

use rustc_hash::FxHashSet;
use syclink_ir::{ConstantId, GlobalId, Id, Module, TypeId, ValueId};

use crate::encoding::decode_signed;
use crate::error::Result;
use crate::read::limits::Demand;
use crate::read::record::Record;

pub struct Values<'r> {
    module: &'r Module<'r>,
    /// The id of the body's first value.
    first: usize,
    /// The types of the body's values so far.
    pub types: Vec<TypeId>,
    used: Demand,
    globals: Vec<GlobalId>,
    /// The module's constants in use that may lead to globals.
    expressions: Vec<ConstantId>,
}

impl<'r> Values<'r> {
    pub fn new(module: &'r Module<'r>, types: Vec<TypeId>) -> Self {
        let first = module.value_count();
        Self {
            module,
            first,
            types,
            used: Demand::default(),
            globals: Vec::new(),
            expressions: Vec::new(),
        }
    }

    /// The number of values so far, which is the id of the next.
    #[inline]
    pub fn count(&self) -> usize {
        self.first + self.types.len()
    }

    #[inline]
    pub fn define(&mut self, ty: TypeId) -> ValueId {
        let id = ValueId(self.count() as u32);
        self.types.push(ty);
        id
    }

    /// Most operands are stored as the distance back from the next id, modulo 2³².
    #[inline]
    pub fn distance_to_id(&self, distance: u64) -> u64 {
        (self.count() as u32).wrapping_sub(distance as u32).into()
    }

    /// Notes that code uses the value with this id.
    #[inline(always)]
    pub fn absolute(&mut self, id: u64) -> ValueId {
        if id < self.first as u64 {
            self.note_shared(id as usize);
        }
        ValueId(self.used.note(id))
    }

    #[inline(always)]
    pub fn relative(&mut self, record: &mut Record<'_, '_>) -> Result<ValueId> {
        Ok(self.absolute(self.distance_to_id(record.number()?)))
    }

    /// The operand of a phi, whose distance has a sign.
    #[inline]
    pub fn signed(&mut self, record: &mut Record<'_, '_>) -> Result<ValueId> {
        Ok(self.absolute(self.distance_to_id(decode_signed(record.number()?) as u64)))
    }

    /// An operand that is followed by its type if it is defined later.
    #[inline(always)]
    pub fn typed(&mut self, record: &mut Record<'_, '_>) -> Result<(ValueId, TypeId)> {
        let value = self.relative(record)?;
        let ty = match value.index().checked_sub(self.first) {
            Some(local) => match self.types.get(local) {
                Some(&ty) => ty,
                None => record.ty(&self.module.types)?,
            },
            None => match value.index().checked_sub(self.module.globals.len()) {
                Some(constant) => self.module.constants.table[ConstantId(constant as u32)].ty,
                None => self.module.globals[GlobalId(value.0)].pointer_type,
            },
        };
        Ok((value, ty))
    }

    /// As [`Self::typed`], when the type is of no interest.
    #[inline(always)]
    pub fn any(&mut self, record: &mut Record<'_, '_>) -> Result<ValueId> {
        let value = self.relative(record)?;
        if value.index() >= self.count() {
            record.number()?;
        }
        Ok(value)
    }

    #[inline]
    fn note_shared(&mut self, id: usize) {
        let Some(index) = id.checked_sub(self.module.globals.len()) else {
            self.globals.push(GlobalId(id as u32));
            return;
        };
        let constant = ConstantId(index as u32);
        if self.module.constants.table[constant].kind.has_operands() {
            self.expressions.push(constant);
        }
    }

    /// The types of the body's values, and the globals that its code uses.
    pub fn finish(mut self) -> Result<(Vec<TypeId>, Vec<GlobalId>)> {
        self.used.check(self.count(), "value")?;
        let constants = &self.module.constants;
        let mut seen = FxHashSet::default();
        while let Some(constant) = self.expressions.pop() {
            if seen.insert(constant) {
                constants.for_each_operand(constants.table[constant].kind, |operand| {
                    self.note_shared(operand.index())
                });
            }
        }
        self.globals.sort_unstable();
        self.globals.dedup();
        Ok((self.types, self.globals))
    }
}
