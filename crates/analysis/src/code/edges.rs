//! The edges between a function's blocks, without the blocks that only pass control and values on.
//! The stock translator adds such blocks around loops, and syclink after a switch.

use super::listing::{Listing, Role};
use rustc_hash::FxHashMap;

/// An edge passes through at most this many blocks. Empty blocks may form a loop.
const MAX_PASSED: usize = 16;

pub(super) struct Edges<'l> {
    listing: &'l Listing,
    /// The block of each placed item.
    homes: Vec<Option<usize>>,
    only_passes_on: Vec<bool>,
    /// What each phi takes from each predecessor.
    incoming: FxHashMap<(usize, usize), usize>,
}

/// A way from one block to the next one that does something.
pub(super) struct Edge {
    /// The block that it leaves, those that it passes through, and the one that it ends at.
    path: Vec<usize>,
}

impl Edge {
    pub fn target(&self) -> usize {
        self.path[self.path.len() - 1]
    }
}

impl<'l> Edges<'l> {
    pub fn new(listing: &'l Listing) -> Self {
        let mut homes = vec![None; listing.items.len()];
        for (number, block) in listing.blocks.iter().enumerate() {
            for &item in &block.placed {
                homes[item] = Some(number);
            }
        }
        // Whether a value has another use than to be handed to a phi as control leaves its block.
        let mut is_used = vec![false; listing.items.len()];
        let mut incoming = FxHashMap::default();
        for (number, item) in listing.items.iter().enumerate() {
            if let Role::Phi(predecessors) = &item.role {
                for (&value, &predecessor) in item.operands.iter().zip(predecessors) {
                    incoming.insert((number, predecessor), value);
                    is_used[value] |= homes[value] != Some(predecessor);
                }
            } else {
                for &operand in &item.operands {
                    is_used[operand] = true;
                }
            }
        }

        let is_idle_phi =
            |&item: &usize| matches!(listing.items[item].role, Role::Phi(_)) && !is_used[item];
        let mut only_passes_on = Vec::new();
        for block in &listing.blocks {
            let before_jump = &block.placed[..block.placed.len().saturating_sub(1)];
            only_passes_on.push(block.ends_with_jump && before_jump.iter().all(is_idle_phi));
        }
        Self {
            listing,
            homes,
            only_passes_on,
            incoming,
        }
    }

    /// One for each successor of a block.
    pub fn from(&self, origin: usize) -> Vec<Edge> {
        let mut edges = Vec::new();
        for &successor in &self.listing.blocks[origin].successors {
            let mut path = vec![origin, successor];
            let mut last = successor;
            while self.only_passes_on[last] && path.len() < MAX_PASSED {
                last = self.listing.blocks[last].successors[0];
                path.push(last);
            }
            edges.push(Edge { path });
        }
        edges
    }

    /// The values that an edge gives to the phis of its target. `None` if a phi has none for it.
    pub fn values(&self, edge: &Edge) -> Option<Vec<usize>> {
        let is_phi = |&item: &usize| matches!(self.listing.items[item].role, Role::Phi(_));
        let placed = self.listing.blocks[edge.target()].placed.iter().copied();
        let mut values = Vec::new();
        for mut value in placed.take_while(is_phi) {
            for step in edge.path.windows(2).rev() {
                if is_phi(&value) && self.homes[value] == Some(step[1]) {
                    value = *self.incoming.get(&(value, step[0]))?;
                }
            }
            values.push(value);
        }
        Some(values)
    }
}
