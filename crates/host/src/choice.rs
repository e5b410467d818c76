//! The archive members that count as part of the program: first as predicted, then as the host
//! linker reports.
//!
//! A trace names each member that the linker has loaded. That is not enough where several members
//! have one name, where gold hands a member to its plugin, or under mold, whose trace has all
//! members. Such a member is known by the symbols that it defines, which a linker reports under
//! `--trace-symbol`.

use crate::inputs::{Inputs, LinkerKind};
use crate::object_file::{InputArchive, InputObject};
use crate::prediction;
use crate::settle::settle;
use crate::trace::{Trace, base_name};
use rustc_hash::{FxHashMap, FxHashSet};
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

/// What a trace shows of the members of one [`SameNameGroup`].
#[derive(Clone, Copy, PartialEq, Eq)]
enum Evidence {
    AllTaken,
    NoneTaken,
    /// It has as many lines for them as the prediction calls for.
    AsPredicted,
    Undecided,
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
        // No linker will correct the guess, and a member too many only makes the output larger.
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

    /// Whether the host linker has reported it.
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
    ) -> impl Iterator<Item = &'i InputObject<'a>> {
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

    /// The choice that a trace shows, and the members that it leaves undecided.
    pub(crate) fn read(
        &self,
        trace: &Trace<'_>,
        traced_symbols: &TracedSymbols<'_>,
        inputs: &Inputs<'_>,
    ) -> (Self, Vec<SameNameGroup>) {
        let mut taken = self.taken.clone();
        let mut undecided = Vec::new();
        let whole = FxHashSet::from_iter(inputs.whole_archives());
        for group in same_name_groups(inputs) {
            let evidence = if whole.contains(&group.archive) {
                Evidence::AllTaken
            } else {
                self.evidence(&group, trace, traced_symbols, inputs)
            };
            let taken = &mut taken[group.archive];
            match evidence {
                Evidence::AllTaken | Evidence::NoneTaken => {
                    for &member in &group.members {
                        taken[member] = evidence == Evidence::AllTaken;
                    }
                }
                Evidence::AsPredicted => {}
                Evidence::Undecided => undecided.push(group),
            }
        }
        let basis = Basis::Linker;
        (Self { taken, basis }, undecided)
    }

    fn evidence(
        &self,
        group: &SameNameGroup,
        trace: &Trace<'_>,
        traced_symbols: &TracedSymbols<'_>,
        inputs: &Inputs<'_>,
    ) -> Evidence {
        let archive = &inputs.archives[group.archive];
        let members = || group.members.iter().map(|&member| &archive.members[member]);

        // gold does not name the bitcode that it hands to its plugin.
        let is_gold =
            inputs.linker != Some(LinkerKind::Lld) && !trace.lists_all && !trace.names_archives;
        let is_unreadable = members().any(|member| member.name.contains('\n'))
            || trace.lists_all && traced_symbols.symbols.is_empty()
            || is_gold && members().any(InputObject::is_bitcode);
        if is_unreadable {
            return Evidence::Undecided;
        }

        let own_files = members().filter_map(|member| member.file).map(|(id, _)| id);
        let name = short_name(archive, group.members[0]);
        let lines = trace.lines_for(archive.id(), name, own_files);
        if lines == 0 {
            return Evidence::NoneTaken;
        }
        if group.members.len() == 1 {
            return Evidence::AllTaken;
        }
        // A map names members too, so with one the lines cannot be counted.
        if inputs.line.prints_map {
            return Evidence::Undecided;
        }
        if !trace.lists_all && lines == group.members.len() {
            return Evidence::AllTaken;
        }

        // Under mold a member causes a line for each traced symbol that it defines.
        let lines_of = |&member: &usize| {
            if trace.lists_all {
                traced_symbols.counts.get(&(group.archive, member)).copied()
            } else {
                Some(1)
            }
        };
        let taken = &self.taken[group.archive];
        let predicted = group.members.iter().filter(|&&member| taken[member]);
        let predicted_lines: Option<usize> = predicted.map(lines_of).sum();
        if self.basis == Basis::Prediction && predicted_lines == Some(lines) {
            Evidence::AsPredicted
        } else {
            Evidence::Undecided
        }
    }

    /// Decides about undecided members. `ask` has the linker report the symbols that it is given,
    /// and gives its report.
    pub(crate) fn settle(
        &mut self,
        undecided: &[SameNameGroup],
        inputs: &Inputs<'_>,
        ask: impl FnOnce(&[&[u8]]) -> Result<Vec<u8>>,
    ) -> Result<()> {
        let mut members = Vec::new();
        for group in undecided {
            members.extend(group.members.iter().map(|&member| (group.archive, member)));
        }
        settle(&mut self.taken, &members, inputs, ask)
    }
}

impl<'a> TracedSymbols<'a> {
    /// One symbol of each member. mold reports it whenever the member is loaded, whichever
    /// definition wins.
    pub fn of(inputs: &Inputs<'a>) -> Result<Self> {
        let defined = definitions(&same_name_groups(inputs), inputs)?;
        let first_symbols = defined.values().filter_map(|symbols| symbols.first());
        let chosen = FxHashSet::from_iter(first_symbols.copied());
        let mut counts = FxHashMap::default();
        for (&member, symbols) in &defined {
            let traced = symbols.iter().filter(|symbol| chosen.contains(*symbol));
            counts.insert(member, traced.count());
        }
        Ok(Self {
            symbols: chosen.into_iter().collect(),
            counts,
        })
    }
}

/// A member's name without its folder, which linkers spell in different ways.
fn short_name<'a>(archive: &'a InputArchive<'_>, member: usize) -> &'a [u8] {
    base_name(if archive.file.is_some() {
        archive.members[member].member_name
    } else {
        archive.name.as_bytes()
    })
}

/// The groups of which some member affects the images.
fn same_name_groups(inputs: &Inputs<'_>) -> Vec<SameNameGroup> {
    let mut groups = Vec::new();
    for (number, archive) in inputs.archives.iter().enumerate() {
        if !archive.affects_images() {
            continue;
        }
        let mut by_name: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for member in 0..archive.members.len() {
            let name = short_name(archive, member);
            by_name.entry(name).or_default().push(member);
        }
        let affects_images = |&member: &usize| archive.members[member].affects_images();
        for members in by_name.into_values() {
            if members.iter().any(affects_images) {
                groups.push(SameNameGroup {
                    archive: number,
                    members,
                });
            }
        }
    }
    groups
}

/// The symbols that members define, by archive and member.
type Definitions<'a> = FxHashMap<(usize, usize), Vec<&'a [u8]>>;

fn definitions<'a>(groups: &[SameNameGroup], inputs: &Inputs<'a>) -> Result<Definitions<'a>> {
    let mut defined = Definitions::default();
    for group in groups {
        for &member in &group.members {
            defined.insert((group.archive, member), Vec::new());
        }
    }
    for archive in FxHashSet::from_iter(groups.iter().map(|group| group.archive)) {
        inputs.archives[archive].for_each_definition(|symbol, member| {
            if let Some(symbols) = defined.get_mut(&(archive, member)) {
                symbols.push(symbol);
            }
        })?;
    }
    Ok(defined)
}
