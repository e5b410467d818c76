//! Decides whether a value of ours is the same as a stock one.
//!
//! Two values are the same if they come from the same operation on the same operands. Where the two
//! translators have expanded an intrinsic in their own ways, the two expressions are computed
//! instead, on many inputs at the edges of their types. So a difference is excused at just those
//! values, and only if they agree.

use super::evaluate::{Datum, evaluate, fraction_bits, infinity, mask};
use super::explained;
use super::graph::{Node, Nodes, Operation, Shape, Value, hash};
use spirv::Op;
use std::collections::{BTreeSet, HashMap, HashSet};

/// The number of sets of inputs on which two expressions must agree.
const ROUNDS: u64 = 1024;

pub struct Matcher<'a> {
    stock: &'a Nodes,
    ours: &'a Nodes,
    decided: HashMap<(Value, Value), bool>,
    /// The keys of the differences that were excused.
    pub excuses: BTreeSet<&'static str>,
}

impl<'a> Matcher<'a> {
    pub fn new(stock: &'a Nodes, ours: &'a Nodes) -> Self {
        Self {
            stock,
            ours,
            decided: HashMap::new(),
            excuses: BTreeSet::new(),
        }
    }

    pub fn is_same(&mut self, theirs: Value, ours: Value) -> bool {
        if theirs == ours {
            return true;
        }
        if let Some(&decided) = self.decided.get(&(theirs, ours)) {
            return decided;
        }
        let is_same = match (self.stock.get(&theirs), self.ours.get(&ours)) {
            (Some(their_node), Some(our_node)) if their_node.shape == our_node.shape => {
                self.is_same_operation(their_node, our_node) || self.agree(theirs, ours)
            }
            _ => false,
        };
        self.decided.insert((theirs, ours), is_same);
        is_same
    }

    fn is_same_operation(&mut self, theirs: &Node, ours: &Node) -> bool {
        // A value without operands is known by its hash alone.
        if theirs.operands.is_empty() || theirs.operands.len() != ours.operands.len() {
            return false;
        }
        if theirs.label != ours.label {
            let Some(key) = explained::other_label(&theirs.label, &ours.label) else {
                return false;
            };
            self.excuses.insert(key);
        }
        theirs
            .operands
            .iter()
            .zip(&ours.operands)
            .all(|(&theirs, &ours)| self.is_same(theirs, ours))
    }

    fn agree(&mut self, theirs: Value, ours: Value) -> bool {
        if matches!(
            (&self.stock[&theirs].operation, &self.ours[&ours].operation),
            (Operation::Opaque, Operation::Opaque)
        ) {
            return false;
        }
        let trial = Trial::new(self.stock, self.ours, theirs, ours);
        let agrees = (0..ROUNDS).all(|round| {
            let mut data = HashMap::new();
            trial.compute(theirs, round, &mut data) == trial.compute(ours, round, &mut data)
        });
        if agrees {
            self.excuses.insert("intrinsics");
        }
        agrees
    }
}

/// Two expressions, down to the values that both start from.
struct Trial<'a> {
    nodes: HashMap<Value, &'a Node>,
    /// What may have any value, whatever it is computed from.
    inputs: HashSet<Value>,
    /// The constants of the expressions, near which a comparison changes its result.
    constants: Vec<u64>,
}

impl<'a> Trial<'a> {
    fn new(stock: &'a Nodes, ours: &'a Nodes, their_value: Value, our_value: Value) -> Self {
        let stock = operands_of(stock, their_value);
        let ours = operands_of(ours, our_value);
        let is_shared = |value: &Value| stock.contains_key(value) && ours.contains_key(value);
        let nodes: HashMap<_, _> = stock
            .iter()
            .chain(&ours)
            .map(|(&value, &node)| (value, node))
            .collect();

        let mut used = HashSet::from([their_value, our_value]);
        for (value, node) in &nodes {
            if !is_shared(value) {
                used.extend(&node.operands);
            }
        }
        let mut constants = vec![0];
        used.retain(|value| match nodes[value].operation {
            Operation::Constant(bits) => {
                constants.push(bits);
                false
            }
            _ => is_shared(value),
        });
        constants.sort_unstable();

        // A shared value that is computed from another, as a sum is in a test for its overflow, is
        // not free.
        let mut trial = Self {
            nodes,
            inputs: HashSet::new(),
            constants,
        };
        let mut dependent = HashMap::new();
        for value in Vec::from_iter(trial.nodes.keys().copied().filter(is_shared)) {
            if !trial.is_constant(value) && !trial.depends_on(value, &used, &mut dependent) {
                trial.inputs.insert(value);
            }
        }
        trial
    }

    fn is_constant(&self, value: Value) -> bool {
        let node = self.nodes[&value];
        match node.operation {
            Operation::Constant(_) => true,
            Operation::Core(Op::ConstantComposite) => {
                node.operands.iter().all(|&part| self.is_constant(part))
            }
            _ => false,
        }
    }

    fn depends_on(
        &self,
        value: Value,
        others: &HashSet<Value>,
        known: &mut HashMap<Value, bool>,
    ) -> bool {
        if let Some(&depends) = known.get(&value) {
            return depends;
        }
        let is_other = |operand| others.contains(operand) && !self.is_constant(*operand);
        let depends = self.nodes[&value]
            .operands
            .iter()
            .any(|operand| is_other(operand) || self.depends_on(*operand, others, known));
        known.insert(value, depends);
        depends
    }

    fn compute(&self, value: Value, round: u64, data: &mut HashMap<Value, Datum>) -> Datum {
        if let Some(datum) = data.get(&value) {
            return datum.clone();
        }
        let node = self.nodes[&value];
        let datum = if let Operation::Constant(bits) = node.operation {
            Datum::of(&node.shape, &mut |_| bits)
        } else if self.inputs.contains(&value) || node.operands.is_empty() {
            self.sample(&node.shape, hash((value, round)), round)
        } else {
            let operands = Vec::from_iter(
                node.operands
                    .iter()
                    .map(|&operand| self.compute(operand, round, data)),
            );
            // An operation that is not known gives equal results for equal operands.
            evaluate(node, &self.nodes[&node.operands[0]].shape, &operands).unwrap_or_else(|| {
                self.sample(&node.shape, hash((&node.label, &operands, round)), round)
            })
        };
        data.insert(value, datum.clone());
        datum
    }

    fn sample(&self, shape: &Shape, mut seed: u64, round: u64) -> Datum {
        let mut random = || {
            seed = hash(seed);
            seed
        };
        Datum::of(shape, &mut |shape| {
            let bits = shape.bits();
            let sign = 1 << (shape.bits() - 1);
            let constant = self.constants[random() as usize % self.constants.len()];
            // The hash of the round is the same for all inputs, so that they are sometimes equal.
            let mut edges = vec![
                0,
                sign,
                constant,
                constant.wrapping_neg(),
                hash(round),
                hash(round),
            ];
            match shape {
                Shape::Other => return random(),
                Shape::Float(_) => {
                    let unit = 1 << fraction_bits(bits);
                    let with_any_sign = [unit, infinity(bits), infinity(bits) + unit / 2]
                        .map(|magnitude| magnitude | random() & sign);
                    edges.extend(with_any_sign);
                }
                _ => edges.extend([
                    1 << (random() % u64::from(bits)),
                    random() & mask(bits) >> (random() % 64),
                ]),
            }
            edges.extend([random(), random()]);
            let offset = [0, 0, 1, u64::MAX][random() as usize % 4];
            edges[random() as usize % edges.len()].wrapping_add(offset)
        })
    }
}

/// A value with all that it is computed from.
fn operands_of(nodes: &Nodes, value: Value) -> HashMap<Value, &Node> {
    let mut found = HashMap::new();
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        if found.insert(value, &nodes[&value]).is_none() {
            pending.extend(&nodes[&value].operands);
        }
    }
    found
}

/// `llvm-spirv` tests for a subnormal number with `bits - 1 < fraction mask`, and so misses the
/// negative ones. This gives those comparisons the meaning that `llvm.is.fpclass` has.
pub fn mend_subnormal_tests(stock: &mut Nodes) {
    let parts = |value: Value, op: Op| {
        let node = &stock[&value];
        match node.operation {
            Operation::Core(own) if own == op => Some(&node.operands[..]),
            _ => None,
        }
    };
    let is_constant = |value: Value, bits| match stock[&value].operation {
        Operation::Constant(own) => own == bits,
        _ => false,
    };
    let tested_float = |value: Value| {
        let &[difference, limit] = parts(value, Op::ULessThan)? else {
            return None;
        };
        let &[bits, one] = parts(difference, Op::ISub)? else {
            return None;
        };
        let &[float] = parts(bits, Op::Bitcast)? else {
            return None;
        };
        let Shape::Float(width) = stock[&float].shape else {
            return None;
        };
        if is_constant(one, 1) && is_constant(limit, mask(fraction_bits(width))) {
            Some((value, float))
        } else {
            None
        }
    };
    for (value, float) in Vec::from_iter(stock.keys().copied().filter_map(tested_float)) {
        let node = stock.get_mut(&value).unwrap();
        node.operation = Operation::Intrinsic("is_subnormal".into());
        node.operands = vec![float];
    }
}
