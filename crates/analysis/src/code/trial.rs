//! Computes two expressions on many inputs at the edges of their types.
//!
//! The two translators expand some intrinsics in their own ways. A trial that finds other results
//! shows that the expressions differ. One that finds none proves nothing.

use super::evaluate::{Datum, evaluate, fraction_bits, infinity, mask};
use super::graph::Graph;
use super::listing::{Item, Operation, Shape, hash};
use super::stock_faults;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;
use std::collections::BTreeSet;

/// The most sets of inputs on which two expressions are computed, and the fewest.
const MAX_ROUNDS: usize = 1024;
const MIN_ROUNDS: usize = 16;
/// The trials of a function end after about this many operations.
const BUDGET: usize = 1 << 21;

/// Two expressions as one list, in which each value follows its operands.
struct Trial<'g> {
    values: Vec<Value<'g>>,
    roots: [usize; 2],
    /// The constants of the expressions, near which a comparison changes its result.
    constants: Vec<u64>,
}

pub(super) struct Value<'g> {
    hash: u64,
    pub item: &'g Item,
    pub operands: Vec<usize>,
    /// Whether the stock expression has it, and whether ours does.
    sides: [bool; 2],
    usage: Usage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Usage {
    Unused,
    /// It may have any value, whatever it is computed from.
    Input,
    Computed,
}

/// False if the values of some pair of nodes are found to differ.
pub(super) fn all_agree(stock: &Graph, ours: &Graph, pairs: &BTreeSet<(usize, usize)>) -> bool {
    let mut spent = 0;
    for &(theirs, own) in pairs {
        if stock.item_of(theirs).shape != ours.item_of(own).shape {
            return false;
        }
        let trial = Trial::new([(stock, theirs), (ours, own)]);
        if trial.differs_only_in_constants() {
            return false;
        }
        let used = trial
            .values
            .iter()
            .filter(|value| value.usage != Usage::Unused);
        let size = used.count();
        let rounds = (BUDGET / pairs.len() / size).clamp(MIN_ROUNDS, MAX_ROUNDS);
        if !(0..rounds as u64).all(|round| trial.agrees(round)) {
            return false;
        }
        spent += trial.values.len() + rounds * size;
        if spent > 2 * BUDGET {
            break;
        }
    }
    true
}

impl<'g> Trial<'g> {
    fn new(expressions: [(&'g Graph, usize); 2]) -> Self {
        let mut values: Vec<Value<'g>> = Vec::new();
        let mut positions = FxHashMap::default();
        let mut roots = [0; 2];
        for (side, (graph, root)) in expressions.into_iter().enumerate() {
            for number in operands_of(graph, root) {
                let node = &graph.nodes[number];
                if !positions.contains_key(&node.hash) {
                    let position = |&operand: &usize| positions[&graph.nodes[operand].hash];
                    values.push(Value {
                        hash: node.hash,
                        item: graph.item_of(number),
                        operands: node.operands.iter().map(position).collect(),
                        sides: [false; 2],
                        usage: Usage::Unused,
                    });
                    positions.insert(node.hash, values.len() - 1);
                }
                values[positions[&node.hash]].sides[side] = true;
            }
            roots[side] = positions[&graph.nodes[root].hash];
        }
        let mut trial = Self {
            values,
            roots,
            constants: vec![0],
        };
        trial.choose_inputs();
        trial
    }

    /// The inputs are the values that both expressions share. But one that is computed from
    /// another, as a sum is in a test for its overflow, is not free.
    fn choose_inputs(&mut self) {
        let mut at_border = FxHashSet::from_iter(self.roots);
        for value in self.values.iter().filter(|value| !value.is_shared()) {
            at_border.extend(&value.operands);
        }
        let mut is_constant: Vec<bool> = Vec::new();
        let mut is_bound: Vec<bool> = Vec::new();
        for value in &self.values {
            is_constant.push(match value.item.operation {
                Operation::Constant(_) | Operation::Undefined => true,
                Operation::Core(Op::ConstantComposite) => {
                    value.operands.iter().all(|&part| is_constant[part])
                }
                _ => false,
            });
            let binds = |&operand: &usize| {
                at_border.contains(&operand) && !is_constant[operand] || is_bound[operand]
            };
            is_bound.push(value.operands.iter().any(binds));
        }

        let mut pending = self.roots.to_vec();
        while let Some(position) = pending.pop() {
            let value = &mut self.values[position];
            if value.usage != Usage::Unused {
                continue;
            }
            let is_free = value.is_shared() && !is_bound[position] || value.operands.is_empty();
            if is_free && !is_constant[position] {
                value.usage = Usage::Input;
                continue;
            }
            value.usage = Usage::Computed;
            pending.extend(&value.operands);
            if let Operation::Constant(bits) = value.item.operation {
                self.constants.push(bits);
            }
        }
        self.constants.sort_unstable();
    }

    /// Then no intrinsic explains the difference, even if it shows only for rare inputs.
    fn differs_only_in_constants(&self) -> bool {
        let mut outlines: Vec<u64> = Vec::new();
        for value in &self.values {
            let operands = Vec::from_iter(value.operands.iter().map(|&operand| outlines[operand]));
            outlines.push(match value.item.operation {
                Operation::Constant(_) => 0,
                _ if operands.is_empty() => value.hash,
                _ => hash((&value.item.label, operands)),
            });
        }
        outlines[self.roots[0]] == outlines[self.roots[1]]
    }

    fn agrees(&self, round: u64) -> bool {
        let mut data = FxHashMap::default();
        for (position, value) in self.values.iter().enumerate() {
            let datum = match value.usage {
                Usage::Unused => continue,
                Usage::Input => self.sample(&value.item.shape, hash((value.hash, round)), round),
                Usage::Computed => self.compute(value, &data, round),
            };
            data.insert(position, datum);
        }
        data[&self.roots[0]] == data[&self.roots[1]]
    }

    fn compute(&self, value: &Value<'_>, data: &FxHashMap<usize, Datum>, round: u64) -> Datum {
        let item = value.item;
        let Some(&first) = value.operands.first() else {
            let bits = match item.operation {
                Operation::Constant(bits) => bits,
                _ => 0,
            };
            return Datum::of(&item.shape, &mut |_| bits);
        };
        if let Some(meant) = stock_faults::meant(&self.values, value, data) {
            return meant;
        }
        let operands = Vec::from_iter(value.operands.iter().map(|operand| data[operand].clone()));
        match evaluate(item, &self.values[first].item.shape, &operands) {
            Some(result) if result.fits(&item.shape) => result,
            // An operation that is not known gives equal results for equal operands.
            _ => self.sample(&item.shape, hash((&item.label, &operands, round)), round),
        }
    }

    fn sample(&self, shape: &Shape, mut seed: u64, round: u64) -> Datum {
        let mut random = || {
            seed = hash(seed);
            seed
        };
        Datum::of(shape, &mut |shape| {
            if *shape == Shape::Other {
                return random();
            }
            let bits = shape.bits();
            let sign = 1 << (bits - 1);
            let constant = self.constants[random() as usize % self.constants.len()];
            let unit = 1 << fraction_bits(bits);
            let is_float = matches!(shape, Shape::Float(_));
            let edge = match random() % 11 {
                0 => 0,
                1 => sign,
                2 => constant,
                3 => constant.wrapping_neg(),
                // This is the same for all inputs, so that they are sometimes equal.
                4 | 5 => hash(round),
                6 if is_float => unit | random() & sign,
                7 if is_float => infinity(bits) | random() & sign,
                8 if is_float => (infinity(bits) + unit / 2) | random() & sign,
                6 => 1 << (random() % u64::from(bits)),
                7 => random() & mask(bits) >> (random() % 64),
                _ => random(),
            };
            let offset = [0, 0, 1, u64::MAX][random() as usize % 4];
            edge.wrapping_add(offset)
        })
    }
}

impl Value<'_> {
    fn is_shared(&self) -> bool {
        self.sides == [true; 2]
    }
}

/// A node with all that it is computed from, in their order.
fn operands_of(graph: &Graph, root: usize) -> BTreeSet<usize> {
    let mut found = BTreeSet::new();
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        if found.insert(node) {
            pending.extend(&graph.nodes[node].operands);
        }
    }
    found
}
