//! Small expressions, for the operations that SPIR-V lacks. They work on scalars and vectors alike.

use spirv::Op;

use super::code::Builder;
use super::value::{Operands, Shape, Ty, Val, words};
use crate::feature::Feature;
use crate::fragment::Word;

impl Builder {
    pub fn unary(&mut self, op: Op, value: Val) -> Val {
        self.op(op, value.ty, &words![value])
    }

    pub fn binary(&mut self, op: Op, left: Val, right: Val) -> Val {
        self.op(op, left.ty, &words![left, right])
    }

    /// An operation whose right operand is a constant.
    pub fn binary_with(&mut self, op: Op, left: Val, right: impl Into<u128>) -> Val {
        let right = self.number(left.ty, right);
        self.binary(op, left, right)
    }

    pub fn compare(&mut self, op: Op, left: Val, right: Val) -> Val {
        let ty = self.int_like(left.ty, 1);
        self.op(op, ty, &words![left, right])
    }

    /// A comparison with a constant.
    pub fn compare_with(&mut self, op: Op, left: Val, right: impl Into<u128>) -> Val {
        let right = self.number(left.ty, right);
        self.compare(op, left, right)
    }

    pub fn select(&mut self, mut condition: Val, then: Val, otherwise: Val) -> Val {
        match (self.shape(then.ty), self.lanes(condition.ty)) {
            // Before SPIR-V 1.4 the condition needs a lane for each lane of the result.
            (Shape::Vector(_, lanes), None) => condition = self.splat(condition, lanes),
            (Shape::Aggregate, _) => self.need(Feature::Version1_4),
            _ => {}
        }
        self.op(Op::Select, then.ty, &words![condition, then, otherwise])
    }

    /// One constant or another.
    pub fn choose(&mut self, condition: Val, ty: Ty, then: u128, otherwise: u128) -> Val {
        let then = self.number(ty, then);
        let otherwise = self.number(ty, otherwise);
        self.select(condition, then, otherwise)
    }

    /// The value that wins a comparison.
    pub fn pick(&mut self, wins: Op, left: Val, right: Val) -> Val {
        let condition = self.compare(wins, left, right);
        self.select(condition, left, right)
    }

    pub fn splat(&mut self, value: Val, lanes: u32) -> Val {
        self.vector_of(&vec![value; lanes as usize])
    }

    /// The lanes of a vector, or a scalar as its own single lane.
    pub fn lanes_of(&mut self, value: Val) -> Vec<Val> {
        match self.shape(value.ty) {
            Shape::Vector(element, lanes) => (0..lanes)
                .map(|lane| self.op(Op::CompositeExtract, element, &words![value, lane]))
                .collect(),
            _ => vec![value],
        }
    }

    /// The reverse of [`Self::lanes_of`].
    pub fn vector_of(&mut self, lanes: &[Val]) -> Val {
        if let [scalar] = *lanes {
            return scalar;
        }
        let ty = self.vector(lanes[0].ty, lanes.len() as u32);
        self.composite_of(ty, &lanes.iter().map(|lane| lane.id).collect::<Operands>())
    }

    /// A struct, an array or a vector. Its members are inserted one by one, because
    /// `OpCompositeConstruct` is not safe in the Khronos readers (`SPIRVReader.cpp`). Old ones
    /// crash unless all members are constants. Newer ones make an `alloca` in place for a struct or
    /// an array, which overflows the stack in a loop.
    pub fn composite_of(&mut self, ty: Ty, members: &[Word]) -> Val {
        let mut aggregate = self.undefined(ty);
        for (index, &member) in (0u32..).zip(members) {
            aggregate = self.op(Op::CompositeInsert, ty, &words![member, aggregate, index]);
        }
        aggregate
    }

    pub fn bitcast(&mut self, value: Val, ty: Ty) -> Val {
        if value.ty == ty {
            value
        } else {
            self.op(Op::Bitcast, ty, &words![value])
        }
    }

    /// Truncates an integer or Boolean, or extends it with zeros.
    pub fn resize(&mut self, value: Val, bits: u32) -> Val {
        self.convert_width(Op::UConvert, value, bits)
    }

    /// Truncates an integer or Boolean, or extends it with its sign.
    pub fn resize_signed(&mut self, value: Val, bits: u32) -> Val {
        self.convert_width(Op::SConvert, value, bits)
    }

    fn convert_width(&mut self, op: Op, value: Val, bits: u32) -> Val {
        let ty = self.int_like(value.ty, bits);
        match (self.bits(value.ty), bits) {
            (from, to) if from == to => value,
            // Constants have at most 128 bits here, so this takes two steps.
            (1, 129..) => {
                let narrow = self.convert_width(op, value, 32);
                self.convert_width(op, narrow, bits)
            }
            (1, _) if op == Op::SConvert => self.choose(value, ty, u128::MAX, 0),
            (1, _) => self.choose(value, ty, 1, 0),
            (_, 1) => {
                let lowest = self.binary_with(Op::BitwiseAnd, value, 1u8);
                self.compare_with(Op::INotEqual, lowest, 0u8)
            }
            _ => self.op(op, ty, &words![value]),
        }
    }

    /// The bits of a float, as an integer.
    pub fn bits_of(&mut self, value: Val) -> Val {
        let ty = self.int_like(value.ty, self.bits(value.ty));
        self.bitcast(value, ty)
    }
}
