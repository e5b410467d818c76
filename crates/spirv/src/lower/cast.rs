//! Conversions.

use spirv::{Op, StorageClass};
use syclink_ir::{CastOp, TypeId, ValueId};

use super::lowering::Lowering;
use crate::builder::{Shape, Ty, Val, words};
use crate::error::{Result, unsupported};

impl Lowering<'_, '_> {
    pub(super) fn cast(&mut self, op: CastOp, value: ValueId, to: TypeId) -> Result<Val> {
        let value = self.value(value)?;
        let ty = self.ty(to)?;
        let from_bool = self.out.is_bool(value.ty);
        let to_bool = self.out.is_bool(ty);
        if (from_bool || to_bool) && self.flow.label.is_none() {
            return Err(unsupported("a conversion of a Boolean in an initializer"));
        }
        let opcode = match op {
            CastOp::Trunc | CastOp::ZExt if from_bool || to_bool => {
                return Ok(self.out.resize(value, self.out.bits(ty)));
            }
            CastOp::SExt if from_bool => {
                return Ok(self.out.resize_signed(value, self.out.bits(ty)));
            }
            CastOp::BitCast if from_bool || to_bool => return Ok(self.bitcast_booleans(value, ty)),
            CastOp::BitCast if self.pointer_parts(ty).is_ok() || value.ty == ty => {
                return Ok(value);
            }
            CastOp::AddressSpaceCast => return self.change_class(value, self.pointer_parts(ty)?.0),
            CastOp::BitCast => Op::Bitcast,
            CastOp::Trunc | CastOp::ZExt => Op::UConvert,
            CastOp::SExt => Op::SConvert,
            CastOp::FpToUi => Op::ConvertFToU,
            CastOp::FpToSi => Op::ConvertFToS,
            CastOp::UiToFp => Op::ConvertUToF,
            CastOp::SiToFp => Op::ConvertSToF,
            CastOp::FpTrunc | CastOp::FpExt => Op::FConvert,
            CastOp::PtrToInt => Op::ConvertPtrToU,
            CastOp::IntToPtr => Op::ConvertUToPtr,
        };
        // SPIR-V converts only numbers, so a Boolean goes through a 32-bit integer.
        let value = match op {
            CastOp::SiToFp if from_bool => self.out.resize_signed(value, 32),
            _ if from_bool => self.out.resize(value, 32),
            _ => value,
        };
        if !to_bool {
            return Ok(self.compute(opcode, ty, &words![value]));
        }
        let wide = self.out.int_like(ty, 32);
        let result = self.compute(opcode, wide, &words![value]);
        Ok(self.out.resize(result, 1))
    }

    /// Packs a vector of Booleans into bits, or unpacks one. Lane 0 is the lowest bit.
    fn bitcast_booleans(&mut self, value: Val, ty: Ty) -> Val {
        let out = &mut *self.out;
        if value.ty == ty {
            value
        } else if out.is_bool(ty) {
            let lanes = out.lanes(ty).unwrap_or(1);
            let packed = out.int(lanes);
            let packed = out.bitcast(value, packed);
            let mut bits = Vec::new();
            for lane in 0..lanes {
                let shifted = out.binary_with(Op::ShiftRightLogical, packed, lane);
                bits.push(out.resize(shifted, 1));
            }
            out.vector_of(&bits)
        } else {
            let lanes = out.lanes_of(value);
            let packed = out.int(lanes.len() as u32);
            let mut packed = out.zero(packed);
            for (index, &lane) in (0u32..).zip(&lanes) {
                let bit = out.resize(lane, lanes.len() as u32);
                let bit = out.binary_with(Op::ShiftLeftLogical, bit, index);
                packed = out.binary(Op::BitwiseOr, packed, bit);
            }
            out.bitcast(packed, ty)
        }
    }

    /// The same address in another storage class.
    pub(super) fn change_class(&mut self, pointer: Val, class: StorageClass) -> Result<Val> {
        use StorageClass::{CodeSectionINTEL, CrossWorkgroup, Function, Generic, Workgroup};
        let (from, pointee) = self.pointer_parts(pointer.ty)?;
        let op = match (from, class) {
            _ if from == class => return Ok(pointer),
            (Function | CrossWorkgroup | Workgroup | CodeSectionINTEL, Generic) => {
                Op::PtrCastToGeneric
            }
            (Generic, Function | CrossWorkgroup | Workgroup | CodeSectionINTEL) => {
                Op::GenericCastToPtr
            }
            _ => {
                return Err(unsupported(format!(
                    "a cast of a pointer from {from:?} to {class:?} memory"
                )));
            }
        };
        let ty = self.pointer_like(pointer.ty, class, pointee);
        Ok(self.compute(op, ty, &words![pointer]))
    }

    /// The address in a pointer; any other value as it is.
    pub(super) fn address_as_integer(&mut self, value: Val) -> Val {
        let Shape::Pointer(..) = self.out.shape(self.out.scalar(value.ty)) else {
            return value;
        };
        let ty = self.out.int_like(value.ty, 64);
        self.compute(Op::ConvertPtrToU, ty, &words![value])
    }
}
