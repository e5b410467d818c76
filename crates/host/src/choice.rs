//! The archive members that count as part of the program: first as predicted, then as the host
//! linker tells.
//!
//! A trace names each member that the linker has loaded. That is not enough where several members
//! have one name, where gold hands a member to its plugin, or under mold, whose trace has all
//! members. Such a member is known by the symbols that it defines, which a linker reports under
//! `--trace-symbol`.

use crate::inputs::{Inputs, LinkerKind};
use crate::object_file::{Archive, Object};
use crate::prediction;
use crate::trace::{Trace, base_name};
use rustc_hash::{FxHashMap, FxHashSet};
use syclink_formats::magic::Magic;
use syclink_plan::Result;

/// For every member of every archive, whether the host linker takes it.
#[derive(Clone, Debug)]
pub struct MemberChoice {
    taken: Vec<Vec<bool>>,
    basis: Basis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Basis {
    /// A prediction that lacked some symbols.
    Guess,
    Prediction,
    Linker,
}

/// The members of one archive that a trace cannot tell apart.
pub(crate) struct SameNameGroup {
    archive: usize,
    members: Vec<usize>,
}

/// The symbols that mold is asked to report, and how many of them each member of each archive
/// defines.
#[derive(Default)]
pub(crate) struct TracedSymbols<'a> {
    pub symbols: Vec<&'a [u8]>,
    counts: FxHashMap<(usize, usize), usize>,
}

impl MemberChoice {
    /// Predicts the host linker's choice, as far as members with device code are concerned.
    pub fn predict(inputs: &Inputs<'_>) -> Result<Self> {
        let _phase = tracing::info_span!("choose members").entered();
        let prediction::Prediction {
            mut taken,
            is_complete,
        } = prediction::simulate(inputs)?;
        // The simulation stops at the last archive with device code. A later one may have finished
        // images.
        for archive in inputs.whole_archives() {
            taken[archive].fill(true);
        }
        // No linker will tell, and a member too many only makes the output larger.
        if !is_complete && inputs.linker.is_none() {
            for (member, taken) in inputs.members().zip(taken.iter_mut().flatten()) {
                *taken |= member.affects_images();
            }
        }
        Ok(Self {
            taken,
            basis: if is_complete {
                Basis::Prediction
            } else {
                Basis::Guess
            },
        })
    }

    /// Whether the host linker has told it.
    pub fn is_confirmed(&self) -> bool {
        self.basis == Basis::Linker
    }

    /// Whether two choices call for the same images.
    pub fn agrees_with(&self, other: &Self, inputs: &Inputs<'_>) -> bool {
        let mut members = inputs.members().zip(self.taken().zip(other.taken()));
        members.all(|(member, (one, other))| one == other || !member.affects_images())
    }

    /// The objects, then the members that are taken.
    pub(crate) fn linked<'i, 'a>(
        &self,
        inputs: &'i Inputs<'a>,
    ) -> impl Iterator<Item = &'i Object<'a>> {
        let members = inputs
            .members()
            .zip(self.taken())
            .filter(|&(_, taken)| taken);
        inputs.objects().chain(members.map(|(member, _)| member))
    }

    /// For each of [`Inputs::members`], whether it is taken.
    pub(crate) fn taken(&self) -> impl Iterator<Item = bool> {
        self.taken.iter().flatten().copied()
    }

    /// The choice that a trace shows, and the members that it leaves open.
    pub(crate) fn read(
        &self,
        trace: &Trace<'_>,
        traced_symbols: &TracedSymbols<'_>,
        inputs: &Inputs<'_>,
    ) -> (Self, Vec<SameNameGroup>) {
        let (mut taken, mut open) = (self.taken.clone(), Vec::new());
        let whole = FxHashSet::from_iter(inputs.whole_archives());
        let is_lld = inputs.linker == Some(LinkerKind::Lld);
        for group in same_name_groups(inputs) {
            let (archive, taken) = (&inputs.archives[group.archive], &mut taken[group.archive]);
            let members = || group.members.iter().map(|&member| &archive.members[member]);
            let lines = trace.lines_for(
                archive.id(),
                short_name(archive, group.members[0]),
                members().filter_map(|it| Some(it.file?.0)),
            );
            // How many lines of the trace the members would cause that are predicted.
            let weight = |member| {
                if trace.lists_all {
                    traced_symbols.counts.get(&(group.archive, member)).copied()
                } else {
                    Some(1)
                }
            };
            let predicted: Option<usize> = group
                .members
                .iter()
                .filter(|&&member| taken[member])
                .map(|&it| weight(it))
                .sum();
            let may_be_hidden =
                |member: &Object<'_>| Magic::of(member.parts.host) == Some(Magic::Bitcode);
            let is_unreadable = members().any(|member| member.name.contains('\n'))
                || trace.lists_all && traced_symbols.symbols.is_empty()
                || !is_lld
                    && !trace.lists_all
                    && !trace.names_archives
                    && members().any(may_be_hidden);
            // A map names members too, so with one the lines cannot be counted.
            let is_counted = !is_unreadable && !inputs.line.prints_map;
            let has_all = !is_unreadable && group.members.len() == 1
                || is_counted && !trace.lists_all && lines == group.members.len();
            if whole.contains(&group.archive) || lines > 0 && has_all {
                group
                    .members
                    .iter()
                    .for_each(|&member| taken[member] = true);
            } else if lines == 0 && !is_unreadable {
                group
                    .members
                    .iter()
                    .for_each(|&member| taken[member] = false);
            } else if !is_counted || self.basis != Basis::Prediction || Some(lines) != predicted {
                open.push(group);
            }
        }
        (
            Self {
                taken,
                basis: Basis::Linker,
            },
            open,
        )
    }

    /// Decides about open members. `ask` has the linker report the symbols that it is given, and
    /// gives its report.
    pub(crate) fn settle(
        &mut self,
        open: &[SameNameGroup],
        inputs: &Inputs<'_>,
        ask: impl FnOnce(&[&[u8]]) -> Result<Vec<u8>>,
    ) -> Result<()> {
        let defined = definitions(open, inputs)?;
        let report = ask(&Vec::from_iter(FxHashSet::from_iter(
            defined.values().flatten().copied(),
        )))?;
        let definers = crate::trace::definers(&report);
        for group in open {
            let (archive, taken) = (
                &inputs.archives[group.archive],
                &mut self.taken[group.archive],
            );
            let name = short_name(archive, group.members[0]);
            let is_reported = |symbol| {
                definers
                    .get(symbol)
                    .is_some_and(|files| files.iter().any(|file| file.is(archive.id(), name)))
            };
            // The members that might have given each reported symbol, those that were predicted
            // first.
            let mut candidates: FxHashMap<&[u8], Vec<usize>> = FxHashMap::default();
            let mut members = group.members.clone();
            members.sort_by_key(|&member| !taken[member]);
            for member in members {
                taken[member] = false;
                let symbols = defined.get(&(group.archive, member)).into_iter().flatten();
                symbols
                    .filter(|&symbol| is_reported(symbol))
                    .for_each(|symbol| candidates.entry(symbol).or_default().push(member));
            }
            // A symbol that only one member has is certain. Any other counts only if those do not
            // explain it.
            let mut candidates = Vec::from_iter(candidates.into_values());
            candidates.sort_by(|left, right| (left.len(), left).cmp(&(right.len(), right)));
            for members in candidates {
                if !members.iter().any(|&member| taken[member]) {
                    taken[members[0]] = true;
                }
            }
        }
        Ok(())
    }
}

impl<'a> TracedSymbols<'a> {
    /// One symbol of each member. mold reports it whenever the member is loaded, whichever
    /// definition wins.
    pub fn of(inputs: &Inputs<'a>) -> Result<Self> {
        let defined = definitions(&same_name_groups(inputs), inputs)?;
        let chosen = FxHashSet::from_iter(
            defined
                .values()
                .filter_map(|symbols| symbols.first().copied()),
        );
        let count = |symbols: &[&[u8]]| {
            symbols
                .iter()
                .filter(|symbol| chosen.contains(*symbol))
                .count()
        };
        let counts = defined
            .iter()
            .map(|(&member, symbols)| (member, count(symbols)))
            .collect();
        Ok(Self {
            symbols: chosen.into_iter().collect(),
            counts,
        })
    }
}

/// A member's name without its folder, which linkers spell in different ways.
fn short_name<'a>(archive: &'a Archive<'_>, member: usize) -> &'a [u8] {
    base_name(if archive.file.is_some() {
        archive.members[member].member_name
    } else {
        archive.name.as_bytes()
    })
}

/// The groups of which some member bears on the images.
fn same_name_groups(inputs: &Inputs<'_>) -> Vec<SameNameGroup> {
    let mut groups = Vec::new();
    for (number, archive) in inputs
        .archives
        .iter()
        .enumerate()
        .filter(|(_, archive)| archive.affects_images())
    {
        let mut by_name: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        (0..archive.members.len()).for_each(|member| {
            by_name
                .entry(short_name(archive, member))
                .or_default()
                .push(member)
        });
        let bearing = by_name.into_values().filter(|members| {
            members
                .iter()
                .any(|&it| archive.members[it].affects_images())
        });
        groups.extend(bearing.map(|members| SameNameGroup {
            archive: number,
            members,
        }));
    }
    groups
}

/// The symbols that members define, by archive and member.
type Definitions<'a> = FxHashMap<(usize, usize), Vec<&'a [u8]>>;

fn definitions<'a>(groups: &[SameNameGroup], inputs: &Inputs<'a>) -> Result<Definitions<'a>> {
    let members = groups
        .iter()
        .flat_map(|group| group.members.iter().map(|&member| (group.archive, member)));
    let mut defined: Definitions<'a> = members.map(|member| (member, Vec::new())).collect();
    for archive in FxHashSet::from_iter(groups.iter().map(|group| group.archive)) {
        inputs.archives[archive].for_each_definition(|symbol, member| {
            if let Some(symbols) = defined.get_mut(&(archive, member)) {
                symbols.push(symbol);
            }
        })?;
    }
    Ok(defined)
}
