//! The code of a function as a graph of values, in which the two sides are compared.

use spirv::{Op, OpenclStd100Op};
use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

/// How often each thing occurs.
pub type Counts = BTreeMap<String, usize>;

#[derive(Default)]
pub struct Code {
    /// The placed instructions, then the values that each edge gives to phis.
    pub flow: Vec<Value>,
    pub nodes: Nodes,
    /// Each operation with its type, literals and decorations, but without its operands.
    pub operations: Counts,
    /// Hints, decorations of the function, and debug information.
    pub remarks: Counts,
}

/// The hash of an operation and its operands.
pub type Value = u64;
/// The values of one function.
pub type Nodes = HashMap<Value, Node>;

pub struct Node {
    /// The instruction without its operands, with its type, literals and decorations.
    pub label: String,
    pub operation: Operation,
    pub shape: Shape,
    pub literals: Vec<u32>,
    pub operands: Vec<Value>,
}

pub enum Operation {
    /// Each number of the value has these bits.
    Constant(u64),
    Core(Op),
    Library(OpenclStd100Op),
    /// A call of the function that the stock translator has written for an intrinsic, such as
    /// `fshl`.
    Intrinsic(String),
    /// Only its label tells what it does.
    Opaque,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Shape {
    /// A Boolean has one bit.
    Integer(u32),
    Float(u32),
    Parts(Vec<Shape>),
    /// Equal values of it have equal 64-bit hashes.
    Other,
}

impl Shape {
    /// Of a number, or of a lane.
    pub fn bits(&self) -> u32 {
        match self {
            Self::Integer(bits) | Self::Float(bits) => *bits,
            Self::Parts(parts) => parts.first().map_or(64, Self::bits),
            Self::Other => 64,
        }
    }

    pub fn part(&self, index: usize) -> Option<&Self> {
        if let Self::Parts(parts) = self {
            parts.get(index)
        } else {
            None
        }
    }
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
