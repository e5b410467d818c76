//! What one function computes, in a form that has no ids and no needless order.

use super::edges::{Edge, Edges};
use super::listing::{DefinitionId, Item, Listing, Role, Unreadable, hash};
use rustc_hash::FxHashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

/// Two functions with equal steps, whose operands have equal hashes, compute the same.
pub(super) struct Graph {
    pub listing: Listing,
    /// The results of the steps come first, in their order. Any other node follows its operands.
    pub nodes: Vec<Node>,
    pub steps: Vec<Step>,
    pub uses: Uses,
}

/// The other definitions that one refers to. In the hashes, their order stands for their names.
#[derive(Clone, Default)]
pub(crate) struct Uses {
    /// One for each call.
    pub callees: Vec<DefinitionId>,
    /// The variables, and the functions whose addresses are taken; each once.
    pub addresses: Vec<DefinitionId>,
}

/// A value.
pub(super) struct Node {
    /// Of its place if it is the result of a step, and else of its label and its operands.
    pub hash: u64,
    pub item: usize,
    /// The result of a step has none.
    pub operands: Vec<usize>,
}

/// A phi, or an instruction that has effects.
pub(super) struct Step {
    pub item: usize,
    /// Blocks are numbered by a walk from the entry.
    pub block: usize,
    /// Of the last step of a block, these end with the values for the phis of its targets.
    pub operands: Vec<usize>,
    pub targets: Vec<usize>,
    /// The nodes before this one are needed by this step or by an earlier one.
    pub end_of_nodes: usize,
}

/// A block of the listing, and the edges that leave it.
type Visited = (usize, Vec<Edge>);

#[derive(Clone, Copy)]
enum Visit {
    New,
    /// Its operands are being visited.
    Open,
    Done {
        node: usize,
    },
}

struct Builder<'l> {
    items: &'l [Item],
    visits: Vec<Visit>,
    nodes: Vec<Node>,
    node_of_hash: FxHashMap<u64, usize>,
    /// How many local variables have been met.
    locals: usize,
    uses: Uses,
}

impl Graph {
    pub fn of(listing: Listing) -> Result<Self, Unreadable> {
        let edges = Edges::new(&listing);
        let (order, numbers) = walk(&listing, &edges);
        let mut builder = Builder {
            items: &listing.items,
            visits: vec![Visit::New; listing.items.len()],
            nodes: Vec::new(),
            node_of_hash: FxHashMap::default(),
            locals: 0,
            uses: Uses::default(),
        };
        for (number, (block, _)) in order.iter().enumerate() {
            for (index, &item) in listing.blocks[*block].placed.iter().enumerate() {
                builder.add_node(item, hash((number, index)), Vec::new());
            }
        }

        let mut steps = Vec::new();
        for (number, (block, leaving)) in order.iter().enumerate() {
            let placed = &listing.blocks[*block].placed;
            for &item in placed {
                let mut values = Vec::new();
                if listing.items[item].role == Role::Effect {
                    values.extend(&listing.items[item].operands);
                }
                let mut targets = Vec::new();
                if placed.last() == Some(&item) {
                    for edge in leaving {
                        let missing = || Unreadable::damaged("a phi lacks a value for a branch");
                        values.extend(edges.values(edge).ok_or_else(missing)?);
                        targets.push(numbers[&edge.target()]);
                    }
                }
                let operands = values.into_iter().map(|value| builder.node(value));
                steps.push(Step {
                    item,
                    block: number,
                    operands: operands.collect::<Result<_, _>>()?,
                    targets,
                    end_of_nodes: builder.nodes.len(),
                });
            }
        }
        let Builder { nodes, uses, .. } = builder;
        Ok(Self {
            listing,
            nodes,
            steps,
            uses,
        })
    }

    /// A hash of all that the function says, apart from what it refers to.
    pub fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.listing.remarks.hash(&mut hasher);
        for step in &self.steps {
            (
                &self.listing.items[step.item].label,
                step.block,
                &step.targets,
            )
                .hash(&mut hasher);
            step.operands.len().hash(&mut hasher);
            for &operand in &step.operands {
                self.nodes[operand].hash.hash(&mut hasher);
            }
        }
        hasher.finish()
    }

    pub fn item_of(&self, node: usize) -> &Item {
        &self.listing.items[self.nodes[node].item]
    }
}

/// The blocks that control can reach, each with its edges; and the position of each in that list.
fn walk(listing: &Listing, edges: &Edges<'_>) -> (Vec<Visited>, FxHashMap<usize, usize>) {
    let mut order = Vec::new();
    let mut numbers = FxHashMap::default();
    let mut pending = Vec::from_iter(0..listing.blocks.len().min(1));
    while let Some(block) = pending.pop() {
        if *numbers.entry(block).or_insert(order.len()) == order.len() {
            let leaving = edges.from(block);
            pending.extend(leaving.iter().map(Edge::target));
            order.push((block, leaving));
        }
    }
    (order, numbers)
}

impl Builder<'_> {
    /// The node of an item. An expression can be too deep for recursion.
    fn node(&mut self, root: usize) -> Result<usize, Unreadable> {
        let items = self.items;
        let mut pending = vec![root];
        while let Some(&number) = pending.last() {
            let item = &items[number];
            match self.visits[number] {
                Visit::Done { node } if pending.len() == 1 => return Ok(node),
                Visit::Done { .. } => _ = pending.pop(),
                Visit::New if item.is_placed() => {
                    return Err(Unreadable::damaged(
                        "a value comes from a block that never runs",
                    ));
                }
                Visit::New => {
                    self.visits[number] = Visit::Open;
                    pending.extend(item.operands.iter().rev());
                }
                Visit::Open => self.finish(number)?,
            }
        }
        unreachable!("the root stays until it is done")
    }

    /// Gives an item its node, once its operands have theirs.
    fn finish(&mut self, number: usize) -> Result<(), Unreadable> {
        let item = &self.items[number];
        let mut operands = Vec::with_capacity(item.operands.len());
        let mut hasher = DefaultHasher::new();
        item.label.hash(&mut hasher);
        for &operand in &item.operands {
            let Visit::Done { node } = self.visits[operand] else {
                return Err(Unreadable::damaged("a value is computed from itself"));
            };
            self.nodes[node].hash.hash(&mut hasher);
            operands.push(node);
        }
        let known = match item.role {
            Role::Alias => operands.first().copied(),
            Role::Callee(function) => {
                self.uses.callees.push(function);
                None
            }
            Role::Address(definition) => {
                self.uses.addresses.len().hash(&mut hasher);
                self.uses.addresses.push(definition);
                None
            }
            Role::Local => {
                self.locals += 1;
                self.locals.hash(&mut hasher);
                None
            }
            _ => self.node_of_hash.get(&hasher.finish()).copied(),
        };
        match known {
            Some(node) => self.visits[number] = Visit::Done { node },
            None => self.add_node(number, hasher.finish(), operands),
        }
        Ok(())
    }

    fn add_node(&mut self, item: usize, hash: u64, operands: Vec<usize>) {
        let node = self.nodes.len();
        self.visits[item] = Visit::Done { node };
        self.node_of_hash.insert(hash, node);
        self.nodes.push(Node {
            hash,
            item,
            operands,
        });
    }
}
