//! Decides what goes into an image.
//!
//! There are two steps, as in the stock tool. *Extraction* takes all that the entry points may
//! reach, together with every variable that may not be discarded, unless it must be in one image
//! only. *Clean-up* hides the functions that nothing outside the image can name, and drops what is
//! then unreachable. Delegated images are handed over between the two.

use rustc_hash::{FxBuildHasher, FxHashSet};
use syclink_ir::{GlobalKind, Linkage, SymbolId};
use syclink_plan::Split;

use super::closure::{Closure, ImageSymbol};
use super::group::Group;
use super::marked::Marked;
use super::marks::Special;

/// Room for the symbols of a small image.
const RESERVED_SYMBOLS: usize = 28;

/// Computes closures.
pub(crate) struct Splitter<'a> {
    pub marked: &'a Marked<'a>,
    /// What every image holds, used or not.
    pinned: Vec<SymbolId>,
    /// Whether the one image is the whole program rather than an extract of it.
    pub whole: bool,
    /// Whether a device global is dropped if only `llvm.compiler.used` refers to it.
    drops_device_globals: bool,
    has_several_images: bool,
}

impl<'a> Splitter<'a> {
    pub fn new(marked: &'a Marked<'a>, groups: &[Group]) -> Self {
        let program = marked.program;
        let marks = &marked.marks;
        let whole = marked.options.split() == Split::Off || groups.iter().all(Group::is_empty);
        let drops_device_globals = program.is_spir();
        let has_several_images = groups.len() > 1;

        let unused = if drops_device_globals {
            unused_device_globals(marked)
        } else {
            FxHashSet::default()
        };

        let is_pinned = |symbol: &SymbolId| {
            let global = program.global(*symbol);
            let stays = match global.kind {
                // The stock tool copies such a variable too, and the host may then write to a copy
                // that no kernel reads.
                GlobalKind::Variable { .. }
                    if has_several_images && marked.is_image_scoped(*symbol) =>
                {
                    false
                }
                GlobalKind::Variable { .. } => !global.linkage.is_discardable(),
                GlobalKind::Function { .. } => whole,
                GlobalKind::Alias { .. } => false,
            };
            stays
                && global.is_definition()
                && marks[*symbol].special != Special::Used
                && !unused.contains(symbol)
        };
        Self {
            marked,
            pinned: program.symbols.ids().filter(is_pinned).collect(),
            whole,
            drops_device_globals,
            has_several_images,
        }
    }

    /// All that `entries` may need, with the linkage that it has in the program.
    pub fn extract(&self, entries: Vec<SymbolId>) -> Closure {
        self.extract_with(entries, &[])
    }

    /// The same, with some more variables.
    pub fn extract_with(&self, entries: Vec<SymbolId>, variables: &[SymbolId]) -> Closure {
        let Marked { program, marks, .. } = self.marked;
        let mut defined = entries.clone();
        loop {
            let is_elsewhere = |symbol| {
                !self.whole && marks[symbol].importable && defined.binary_search(&symbol).is_err()
            };
            let linkage = |symbol| {
                let global = program.global(symbol);
                (global.is_definition() && !is_elsewhere(symbol)).then_some(global.linkage)
            };
            let seeds = defined.iter().chain(&self.pinned).chain(variables);
            let symbols = self.reach(seeds.copied(), linkage, true);
            // What an indirect call may reach is never left to another image.
            let mut missing = Vec::new();
            for caller in &symbols {
                let marks = &marks[caller.symbol];
                if caller.linkage.is_some() && !marks.importable {
                    let callees = marks.indirect_callees.iter().copied();
                    missing.extend(callees.filter(|&callee| is_elsewhere(callee)));
                }
            }
            if missing.is_empty() {
                return Closure { entries, symbols };
            }
            defined.extend(missing);
            defined.sort_unstable();
        }
    }

    /// What is left of an extract in the finished image.
    pub fn clean_up(&self, extract: &Closure) -> Closure {
        let Marked {
            program,
            marks,
            options,
            ..
        } = self.marked;
        let holds_virtual_functions = extract
            .entries
            .iter()
            .any(|&entry| marks[entry].virtual_set.is_some());
        let linkage = |ImageSymbol { symbol, linkage }| {
            let global = program.global(symbol);
            let marks = &marks[symbol];
            let is_virtual = marks.virtual_set.is_some();
            let preserved = if options.post_link.image_dependencies {
                global.is_kernel() || marks.importable
            } else {
                is_virtual
                    || marks.referenced_indirectly
                    || extract.entries.binary_search(&symbol).is_ok()
            };
            match linkage? {
                _ if is_virtual && !holds_virtual_functions => None,
                _ if is_virtual && preserved => Some(Linkage::External),
                linkage if preserved || !global.is_function() => Some(linkage),
                Linkage::AvailableExternally => Some(Linkage::AvailableExternally),
                _ => Some(Linkage::Internal),
            }
        };
        let symbols = extract
            .symbols
            .iter()
            .map(|&included| ImageSymbol {
                linkage: linkage(included),
                ..included
            })
            .collect();
        let all = Closure {
            entries: Vec::new(),
            symbols,
        };
        let linkage_of = |symbol| all.symbols[all.position(symbol)?].linkage;
        let is_root = |&symbol: &SymbolId| {
            linkage_of(symbol).is_some_and(|linkage| !linkage.is_discardable())
        };

        // Usually the roots are the seeds of the extraction and the edges are the same, so nothing
        // can be dropped.
        let same_edges = |included: &ImageSymbol| {
            marks[included.symbol].virtual_set.is_none()
                && marks[included.symbol].indirect_callees.is_empty()
        };
        if extract.entries.iter().chain(&self.pinned).all(is_root)
            && all.symbols.iter().all(same_edges)
        {
            return Closure {
                entries: extract.entries.clone(),
                ..all
            };
        }
        let symbols = self.reach(all.definitions().filter(is_root), linkage_of, false);
        let live = Closure {
            entries: Vec::new(),
            symbols,
        };
        let mut entries = extract.entries.clone();
        entries.retain(|&entry| live.defines(entry));
        Closure { entries, ..live }
    }

    /// Whether a reference from `user` keeps `used` in an image.
    pub fn keeps(&self, user: SymbolId, used: SymbolId) -> bool {
        let marks = &self.marked.marks;
        if marks[user].special != Special::CompilerUsed || marks[used].device_global_size.is_none()
        {
            return true;
        }
        let must_be_in_one_image = self.has_several_images && self.marked.is_image_scoped(used);
        !self.drops_device_globals && !must_be_in_one_image
    }

    /// The symbols that `seeds` reach, going on only from those that `linkage` says are defined.
    fn reach(
        &self,
        seeds: impl Iterator<Item = SymbolId>,
        linkage: impl Fn(SymbolId) -> Option<Linkage>,
        through_indirect_calls: bool,
    ) -> Vec<ImageSymbol> {
        let Marked { program, marks, .. } = self.marked;
        let mut seen = FxHashSet::with_capacity_and_hasher(RESERVED_SYMBOLS, FxBuildHasher);
        let mut visit = |symbols: &mut Vec<ImageSymbol>, symbol| {
            if seen.insert(symbol) {
                let linkage = linkage(symbol);
                symbols.push(ImageSymbol { symbol, linkage });
            }
        };
        let mut symbols = Vec::new();
        for seed in seeds {
            visit(&mut symbols, seed);
        }
        let mut next = 0;
        while let Some(&ImageSymbol { symbol, linkage }) = symbols.get(next) {
            next += 1;
            if linkage.is_none() {
                continue;
            }
            for &used in program.references(symbol) {
                if self.keeps(symbol, used) {
                    visit(&mut symbols, used);
                }
            }
            if through_indirect_calls && !marks[symbol].importable {
                for &callee in &marks[symbol].indirect_callees {
                    visit(&mut symbols, callee);
                }
            }
        }
        symbols.sort_unstable_by_key(|included| included.symbol);
        symbols
    }
}

/// The device globals that `llvm.compiler.used` lists, and that no code or variable refers to.
fn unused_device_globals(marked: &Marked<'_>) -> FxHashSet<SymbolId> {
    let Marked { program, marks, .. } = marked;
    let mut unused = FxHashSet::default();
    for user in program.symbols.ids() {
        if marks[user].special == Special::CompilerUsed {
            let listed = program.references(user).iter().copied();
            unused.extend(listed.filter(|&symbol| marks[symbol].device_global_size.is_some()));
        }
    }
    if unused.is_empty() {
        return unused;
    }
    for user in program.symbols.ids() {
        if !matches!(marks[user].special, Special::Used | Special::CompilerUsed) {
            for used in program.references(user) {
                unused.remove(used);
            }
        }
    }
    unused
}
