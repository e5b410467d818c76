//! The records of instructions that allocate or access memory. Fields are taken in the order in
//! which they are named.

use syclink_ir::{Access, AddressSpace, Flags, Op, Ordering, SyncScope};

use super::reader::BodyReader;
use crate::codes::{alloca, function as code};
use crate::encoding::{Coded, FlagBits};
use crate::error::{Error, Result};
use crate::read::index::Implied;
use crate::read::record::{Record, narrow};

impl BodyReader<'_, '_> {
    pub fn alloca(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let allocated = record.ty(&self.module.types)?;
        let _count_type = record.number()?;
        let count = self.values.absolute(record.number()?);
        let bits = record.number()?;
        if bits & !(alloca::ALIGNMENT_LOW | alloca::ALIGNMENT_HIGH) != alloca::EXPLICIT_TYPE {
            return Err(Error::unknown("form of alloca", bits));
        }
        let low = bits & alloca::ALIGNMENT_LOW;
        let high = (bits & alloca::ALIGNMENT_HIGH) >> alloca::ALIGNMENT_HIGH_SHIFT;
        let alignment = Coded::decode(low | high)?;
        let space = if record.fields.is_empty() {
            self.index.stack
        } else {
            AddressSpace(record.narrow()?)
        };
        let pointer = self.index.type_id(Implied::Pointer(space))?;
        let op = Op::Alloca {
            allocated,
            count,
            alignment,
        };
        self.add(op, Flags::empty(), Some(pointer))
    }

    #[inline(always)]
    pub fn load(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let pointer = self.values.any(record)?;
        let ty = record.ty(&self.module.types)?;
        let (access, flags) = self.access(record, record.code == code::ATOMIC_LOAD)?;
        self.add(Op::Load { pointer, access }, flags, Some(ty))
    }

    #[inline(always)]
    pub fn store(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let pointer = self.values.any(record)?;
        let value = self.values.any(record)?;
        let (access, flags) = self.access(record, record.code == code::ATOMIC_STORE)?;
        let op = Op::Store {
            pointer,
            value,
            access,
        };
        self.add(op, flags, None)
    }

    #[inline(always)]
    fn access(&self, record: &mut Record<'_, '_>, is_atomic: bool) -> Result<(Access, Flags)> {
        let mut access = Access {
            alignment: record.coded()?,
            ordering: Ordering::NotAtomic,
            scope: SyncScope::SYSTEM,
        };
        let flags = FlagBits::ACCESS.decode(record.number()?);
        if is_atomic {
            access.ordering = record.coded()?;
            access.scope = self.sync_scope(record)?;
        }
        Ok((access, flags))
    }

    fn sync_scope(&self, record: &mut Record<'_, '_>) -> Result<SyncScope> {
        let index = record.index(self.module.sync_scopes.len(), "synchronisation scope")?;
        Ok(SyncScope(narrow(index as u64)?))
    }

    pub fn fence(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let ordering = record.coded()?;
        let scope = self.sync_scope(record)?;
        self.add(Op::Fence { ordering, scope }, Flags::empty(), None)
    }

    pub fn atomic_rmw(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let pointer = self.values.any(record)?;
        let (value, ty) = self.values.typed(record)?;
        let op = record.coded()?;
        let flags = FlagBits::ACCESS.decode(record.number()?);
        let access = Access {
            ordering: record.coded()?,
            scope: self.sync_scope(record)?,
            alignment: record.coded()?,
        };
        let op = Op::AtomicRmw {
            op,
            pointer,
            value,
            access,
        };
        self.add(op, flags, Some(ty))
    }

    pub fn compare_exchange(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let pointer = self.values.any(record)?;
        let (expected, ty) = self.values.typed(record)?;
        let new = self.values.relative(record)?;
        let flags = FlagBits::ACCESS.decode(record.number()?);
        let ordering = record.coded()?;
        let scope = self.sync_scope(record)?;
        let failure = record.coded()?;
        let weak = record.flag()?;
        let access = Access {
            ordering,
            scope,
            alignment: record.coded()?,
        };
        let result = self.index.type_id(Implied::WithFlag(ty))?;
        let op = Op::CompareExchange {
            pointer,
            expected,
            new,
            access,
            failure,
            weak,
        };
        self.add(op, flags, Some(result))
    }
}
