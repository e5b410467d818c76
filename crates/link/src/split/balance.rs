//! The balanced split: cuts large groups of entry points into parts of about the best size.
//!
//! A vendor's compiler takes more than linear time in the size of an image, uses one core for it,
//! and has a fixed cost for each run. So parts of a middle size compile soonest, and after an edit
//! only one of them has to.
//!
//! That needs boundaries which stay where they are. Filling one part after another would not do: a
//! new kernel would push one kernel out of each later part. So each kernel gets a key from a hash
//! of its name, and a set that is too heavy is halved at the first bit in which its keys differ:
//!
//! ```text
//!              all (weight 9)
//!            0/              \1          The limit is 4. A new kernel with the key 01...
//!     0... (5)               1... (4)    changes the part 01, and at worst cuts it in two.
//!    0/      \1
//! 00... (2)  01... (3)
//! ```
//!
//! Entry points that share state form a *cluster*, which has one key. Kernels that use one large
//! function get keys that start alike, so that few parts copy it; and a set stays whole if its
//! halves would have too much in common.

use std::collections::hash_map::Entry;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use syclink_ir::{Id, SymbolId, Table};

use super::group::Group;
use super::marked::Marked;
use super::marks::{Special, StockOnly};
use super::state::{SharedState, StateFinder};

/// The weight above which a group is cut, unless the user names another.
pub const DEFAULT_PART_SIZE: usize = 5000;

/// A weight is a number of instructions. A back end spends as long on an empty kernel as on this
/// many.
const KERNEL_WEIGHT: usize = 100;
/// Data is quick to compile, but makes each part that holds it larger.
const DATA_BYTES_PER_WEIGHT: u64 = 32;
/// Halving a set may copy at most one in this many of its instructions.
const COPIED_SHARE: usize = 4;
/// A function or variable is large if this many would fill a part.
const LARGE_SYMBOLS_PER_PART: usize = 8;

/// Entry points that must stay together.
#[derive(Default)]
struct Cluster {
    key: u128,
    entries: Vec<SymbolId>,
    /// All that they reach, with repeats.
    symbols: Vec<SymbolId>,
}

struct Balancer<'a> {
    marked: &'a Marked<'a>,
    limit: usize,
    weights: Table<SymbolId, usize>,
    state: Table<SymbolId, Vec<SharedState>>,
    /// What every image holds, used or not.
    pinned: Vec<SymbolId>,
}

/// Cuts each group that weighs more than `limit`. A limit of zero cuts wherever that is safe.
pub(crate) fn cut(marked: &Marked<'_>, groups: Vec<Group>, limit: usize) -> Vec<Group> {
    let pinned = pinned_symbols(marked);
    // A sanitizer has one table of all kernels. And a variable with `device_image_scope` would be
    // in every part, if another variable that is in every part points to it.
    let mut features = marked.marks.iter().map(|marks| marks.stock_only);
    if features.any(|feature| feature == Some(StockOnly::Sanitizer))
        || pinned.iter().any(|&symbol| marked.is_image_scoped(symbol))
    {
        return groups;
    }
    let symbols = || {
        (0..marked.marks.len())
            .into_par_iter()
            .map(SymbolId::from_index)
    };
    let finder = StateFinder::new(marked);
    let weights: Vec<_> = symbols().map(|symbol| weight_of(marked, symbol)).collect();
    let state: Vec<_> = symbols().map(|symbol| finder.of(symbol)).collect();
    let balancer = Balancer {
        marked,
        limit,
        weights: weights.into(),
        state: state.into(),
        pinned,
    };
    let parts = groups.into_par_iter().flat_map_iter(|group| {
        let clusters = balancer.clusters(&group);
        let mut parts = Vec::new();
        balancer.halve(&clusters, balancer.weight(&clusters), &mut parts);
        parts
    });
    parts.collect()
}

impl Balancer<'_> {
    /// Adds the parts of some clusters, which are sorted by key and have this weight together.
    fn halve(&self, clusters: &[Cluster], weight: usize, parts: &mut Vec<Group>) {
        if let [first, .., last] = clusters
            && let Some(bit) = (first.key ^ last.key).checked_ilog2()
            && weight > self.limit
        {
            let middle = clusters.partition_point(|cluster| cluster.key >> bit & 1 == 0);
            let (left, right) = clusters.split_at(middle);
            let left_weight = self.weight(left);
            let right_weight = self.weight(right);
            let copied = left_weight + right_weight - weight;
            if copied <= weight / COPIED_SHARE || self.limit == 0 {
                self.halve(left, left_weight, parts);
                self.halve(right, right_weight, parts);
                return;
            }
        }
        let mut part = Group::new();
        for cluster in clusters {
            part.extend_from_slice(&cluster.entries);
        }
        part.sort_unstable();
        parts.push(part);
    }

    /// The weight of an image of these clusters.
    fn weight(&self, clusters: &[Cluster]) -> usize {
        let reached = clusters.iter().flat_map(|cluster| &cluster.symbols);
        let symbols: FxHashSet<_> = reached.chain(&self.pinned).collect();
        symbols.iter().map(|&&symbol| self.weights[symbol]).sum()
    }

    /// The clusters of a group, sorted by key.
    fn clusters(&self, group: &Group) -> Vec<Cluster> {
        let reached: Vec<_> = group
            .par_iter()
            .map(|&entry| reach(self.marked, &[entry]))
            .collect();
        let mut partition = Partition::new(group.len());
        let mut first_users = FxHashMap::default();
        for (user, symbols) in reached.iter().enumerate() {
            for &symbol in symbols {
                let is_entry = group.binary_search(&symbol).is_ok();
                let as_entry = is_entry.then_some(SharedState::Symbol(symbol));
                for state in self.state[symbol].iter().copied().chain(as_entry) {
                    partition.join(user, *first_users.entry(state).or_insert(user));
                }
            }
        }

        let mut clusters: FxHashMap<usize, Cluster> = FxHashMap::default();
        for (user, (&entry, symbols)) in group.iter().zip(reached).enumerate() {
            let key = self.key(entry, &symbols);
            let cluster = match clusters.entry(partition.leader(user)) {
                Entry::Occupied(cluster) => cluster.into_mut(),
                Entry::Vacant(place) => place.insert(Cluster {
                    key,
                    ..Cluster::default()
                }),
            };
            cluster.key = cluster.key.min(key);
            cluster.entries.push(entry);
            cluster.symbols.extend(symbols);
        }
        let mut clusters = Vec::from_iter(clusters.into_values());
        clusters.sort_unstable_by_key(|cluster| cluster.key);
        clusters
    }

    /// The high half comes from the heaviest large symbol that the entry point reaches, and the low
    /// half from its own name.
    fn key(&self, entry: SymbolId, reached: &[SymbolId]) -> u128 {
        let program = self.marked.program;
        let own = hash(program.name(entry).as_bytes());
        let mut heaviest = None;
        for &symbol in reached {
            let weight = self.weights[symbol];
            if symbol == entry || weight <= self.limit / LARGE_SYMBOLS_PER_PART {
                continue;
            }
            // A private name may change with other code.
            let global = program.global(symbol);
            let identity = if global.linkage.is_local() {
                hash(&(weight as u64).to_le_bytes())
            } else {
                hash(global.name.as_bytes())
            };
            heaviest = heaviest.max(Some((weight, identity)));
        }
        let high = heaviest.map_or(own, |(_, identity)| identity);
        u128::from(high) << u64::BITS | u128::from(own)
    }
}

fn hash(bytes: &[u8]) -> u64 {
    let mut start = [0; size_of::<u64>()];
    blake3::Hasher::new()
        .update(bytes)
        .finalize_xof()
        .fill(&mut start);
    u64::from_le_bytes(start)
}

fn weight_of(marked: &Marked<'_>, symbol: SymbolId) -> usize {
    let program = marked.program;
    let global = program.global(symbol);
    if let Some(body) = &program.symbols[symbol].body {
        let fixed = if global.is_kernel() { KERNEL_WEIGHT } else { 0 };
        return fixed + body.instructions.len();
    }
    if program.initializer(symbol).is_none() {
        return 0;
    }
    let layout = program.unit(symbol).module.layout(global.value_type);
    let weight = layout.map_or(0, |layout| layout.size / DATA_BYTES_PER_WEIGHT);
    // No sum of such weights can overflow.
    weight.min(u32::MAX.into()) as usize
}

/// The variables that may not be discarded, and all that they reach.
fn pinned_symbols(marked: &Marked<'_>) -> Vec<SymbolId> {
    let program = marked.program;
    let is_pinned = |&symbol: &SymbolId| {
        program.initializer(symbol).is_some()
            && !program.global(symbol).linkage.is_discardable()
            && marked.marks[symbol].special == Special::None
            && !marked.is_image_scoped(symbol)
    };
    reach(
        marked,
        &Vec::from_iter(program.symbols.ids().filter(is_pinned)),
    )
}

/// The seeds, and all that they may use.
fn reach(marked: &Marked<'_>, seeds: &[SymbolId]) -> Vec<SymbolId> {
    let mut seen: FxHashSet<_> = seeds.iter().copied().collect();
    let mut reached = seeds.to_vec();
    let mut next = 0;
    while let Some(&symbol) = reached.get(next) {
        next += 1;
        let references = marked.program.references(symbol).iter();
        for &used in references.chain(&marked.marks[symbol].indirect_callees) {
            if seen.insert(used) {
                reached.push(used);
            }
        }
    }
    reached
}

/// Disjoint sets of positions (union-find).
struct Partition {
    parents: Vec<usize>,
}

impl Partition {
    fn new(len: usize) -> Self {
        Self {
            parents: Vec::from_iter(0..len),
        }
    }

    fn leader(&mut self, mut position: usize) -> usize {
        while self.parents[position] != position {
            self.parents[position] = self.parents[self.parents[position]];
            position = self.parents[position];
        }
        position
    }

    fn join(&mut self, one: usize, other: usize) {
        let leader = self.leader(one);
        self.parents[leader] = self.leader(other);
    }
}
