//! Decides what goes into an image.
//!
//! There are two steps, as in the stock tool. *Extraction* takes all that the entry points may
//! reach, together with every variable that may not be discarded, unless it must be in one image
//! only. *Clean-up* hides the functions that nothing outside the image can name, and drops what is
//! then unreachable. Delegated images are handed over between the two.

use std::borrow::Cow;

use rustc_hash::FxHashSet;
use syclink_ir::{Global, GlobalKind, Linkage, SymbolId};
use syclink_plan::Split;

use crate::group::Group;
use crate::marks::{Marked, Special};
use crate::program::Program;

/// A symbol in an image.
#[derive(Clone, Copy)]
pub(crate) struct Member {
    pub symbol: SymbolId,
    /// The linkage of its definition, or `None` if the image only declares it.
    pub linkage: Option<Linkage>,
}

/// The symbols of one image.
pub(crate) struct Closure {
    /// The entry points, in link order.
    pub entries: Vec<SymbolId>,
    /// All symbols, in link order.
    pub members: Vec<Member>,
}

impl Closure {
    pub fn position(&self, symbol: SymbolId) -> Option<usize> {
        self.members
            .binary_search_by_key(&symbol, |member| member.symbol)
            .ok()
    }

    pub fn defines(&self, symbol: SymbolId) -> bool {
        self.position(symbol)
            .is_some_and(|index| self.members[index].linkage.is_some())
    }

    pub fn definitions(&self) -> impl Iterator<Item = SymbolId> {
        self.members
            .iter()
            .filter(|member| member.linkage.is_some())
            .map(|member| member.symbol)
    }

    pub fn declarations(&self) -> impl Iterator<Item = SymbolId> {
        self.members
            .iter()
            .filter(|member| member.linkage.is_none())
            .map(|member| member.symbol)
    }

    /// The name of each member. Local symbols of different modules may clash, and then give way.
    /// That matters in SPIR-V too, whose consumers take functions of one name for the same.
    pub fn unique_names<'a>(&self, program: &Program<'a>) -> Vec<Cow<'a, str>> {
        let globals = || {
            self.members
                .iter()
                .map(|member| program.global(member.symbol))
        };
        let may_clash = |global: &Global<'_>| global.linkage.is_local() && !global.name.is_empty();
        let mut taken = FxHashSet::<Cow<'a, str>>::default();
        if globals().any(may_clash) {
            taken.extend(
                globals()
                    .filter(|global| !global.linkage.is_local())
                    .map(|global| global.name.into()),
            );
        }
        // PTX allows no dot in a name. Its code generator would choose another, which no property
        // could tell.
        let (separator, mut suffix) = (if program.is_for("nvptx") { "" } else { "." }, 0);
        let unique = globals().map(|global| {
            let mut name = Cow::Borrowed(global.name);
            while may_clash(global) && !taken.insert(name.clone()) {
                suffix += 1;
                name = format!("{}{separator}{suffix}", global.name).into();
            }
            name
        });
        unique.collect()
    }
}

/// Computes closures.
pub(crate) struct Splitter<'a> {
    pub marked: &'a Marked<'a>,
    /// What every image holds, used or not.
    pinned: Vec<SymbolId>,
    /// Whether the one image is the whole program rather than an extract of it.
    pub whole: bool,
    /// Whether `llvm.compiler.used` lets go of device globals.
    drops_device_globals: bool,
    has_several_images: bool,
}

impl<'a> Splitter<'a> {
    pub fn new(marked: &'a Marked<'a>, groups: &[Group]) -> Self {
        let (program, marks) = (marked.program, &marked.marks);
        let whole = marked.options.split() == Split::Off || groups.iter().all(Group::is_empty);
        let drops_device_globals = program.is_spir();
        let has_several_images = groups.len() > 1;

        let references_of = |wanted: fn(Special) -> bool| {
            let users = program
                .symbols
                .ids()
                .filter(move |&user| wanted(marks[user].special));
            users.flat_map(|user| program.references(user))
        };
        let mut unused: FxHashSet<_> = references_of(|user| user == Special::CompilerUsed)
            .filter(|&&symbol| drops_device_globals && marks[symbol].device_global_size.is_some())
            .collect();
        if !unused.is_empty() {
            references_of(|user| !matches!(user, Special::Used | Special::CompilerUsed))
                .for_each(|used| _ = unused.remove(used));
        }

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
            let members = self.reach(
                defined.iter().chain(&self.pinned).chain(variables).copied(),
                linkage,
                true,
            );
            // What an indirect call may reach is never left to another image.
            let callers = members
                .iter()
                .filter(|member| member.linkage.is_some() && !marks[member.symbol].importable);
            let callees = callers
                .flat_map(|caller| &marks[caller.symbol].indirect_callees)
                .copied();
            let missing: Vec<_> = callees.filter(|&callee| is_elsewhere(callee)).collect();
            if missing.is_empty() {
                return Closure { entries, members };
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
        let linkage = |Member { symbol, linkage }| {
            let (global, marks) = (program.global(symbol), &marks[symbol]);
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
        let members = extract
            .members
            .iter()
            .map(|&member| Member {
                linkage: linkage(member),
                ..member
            })
            .collect();
        let all = Closure {
            entries: Vec::new(),
            members,
        };
        let linkage_of = |symbol| all.members[all.position(symbol)?].linkage;
        let is_root = |&symbol: &SymbolId| {
            linkage_of(symbol).is_some_and(|linkage| !linkage.is_discardable())
        };

        // Usually the roots are the seeds of the extraction and the edges are the same, so nothing
        // can be dropped.
        let same_edges = |member: &Member| {
            marks[member.symbol].virtual_set.is_none()
                && marks[member.symbol].indirect_callees.is_empty()
        };
        if extract.entries.iter().chain(&self.pinned).all(is_root)
            && all.members.iter().all(same_edges)
        {
            return Closure {
                entries: extract.entries.clone(),
                ..all
            };
        }
        let members = self.reach(all.definitions().filter(is_root), linkage_of, false);
        let live = Closure {
            entries: Vec::new(),
            members,
        };
        Closure {
            entries: extract
                .entries
                .iter()
                .copied()
                .filter(|&entry| live.defines(entry))
                .collect(),
            ..live
        }
    }

    /// Whether a reference from `user` keeps `used` in an image.
    pub fn keeps(&self, user: SymbolId, used: SymbolId) -> bool {
        let marks = &self.marked.marks;
        if marks[user].special != Special::CompilerUsed || marks[used].device_global_size.is_none()
        {
            return true;
        }
        !(self.drops_device_globals || self.has_several_images && self.marked.is_image_scoped(used))
    }

    /// The symbols that `seeds` reach, going on only from those that `linkage` says are defined.
    fn reach(
        &self,
        seeds: impl Iterator<Item = SymbolId>,
        linkage: impl Fn(SymbolId) -> Option<Linkage>,
        through_indirect_calls: bool,
    ) -> Vec<Member> {
        let Marked { program, marks, .. } = self.marked;
        let mut seen = FxHashSet::with_capacity_and_hasher(28, Default::default());
        let mut visit = |symbol| {
            seen.insert(symbol).then(|| Member {
                symbol,
                linkage: linkage(symbol),
            })
        };
        let mut members: Vec<_> = seeds.filter_map(&mut visit).collect();
        let mut next = 0;
        while let Some(&Member { symbol, linkage }) = members.get(next) {
            next += 1;
            if linkage.is_some() {
                let follows_calls = through_indirect_calls && !marks[symbol].importable;
                let indirect = marks[symbol]
                    .indirect_callees
                    .iter()
                    .filter(|_| follows_calls);
                let used = program
                    .references(symbol)
                    .iter()
                    .filter(|&&used| self.keeps(symbol, used));
                members.extend(used.chain(indirect).copied().filter_map(&mut visit));
            }
        }
        members.sort_unstable_by_key(|member| member.symbol);
        members
    }
}
