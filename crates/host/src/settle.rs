//! Decides about the archive members that a trace leaves open, by the symbols that they define.
//!
//! The linker runs once more, with `--trace-symbol`, and names the file of each definition that it
//! has loaded. A name may fit several members: two can have one name, GNU ld leaves out the archive
//! of a bitcode member, and gold leaves out the member. So each reported definition has some
//! *candidates*, of which one was loaded.
//!
//! - If there is one candidate, it was taken.
//! - If a candidate is known to be taken, it explains the definition.
//! - Otherwise the candidates cannot be told apart by any report, and the prediction decides. If
//!   that has none of them, and their device code differs, the link fails rather than guess.

use crate::inputs::Inputs;
use crate::object_file::InputObject;
use crate::symbols;
use crate::trace::{self, TracedFile};
use rustc_hash::{FxHashMap, FxHashSet};
use syclink_files::FileIdentity;
use syclink_formats::host::Role;
use syclink_plan::{Error, InFile, Result};

/// An archive's position among the inputs, and a member's position in it.
pub(crate) type MemberId = (usize, usize);

/// An object that the linker may have loaded.
struct Candidate<'i, 'a> {
    object: &'i InputObject<'a>,
    archive: Option<FileIdentity>,
    /// `None` if it is known to be loaded.
    undecided: Option<MemberId>,
    was_predicted: bool,
    strong: Vec<&'a [u8]>,
    weak: Vec<&'a [u8]>,
}

/// Sets `taken` for the `undecided` members, where it has the prediction so far. `ask` has the
/// linker report the symbols that it is given, and gives its report.
pub(crate) fn settle(
    taken: &mut [Vec<bool>],
    undecided: &[MemberId],
    inputs: &Inputs<'_>,
    ask: impl FnOnce(&[&[u8]]) -> Result<Vec<u8>>,
) -> Result<()> {
    let candidates = candidates(taken, undecided, inputs)?;
    // A linker reports a strong definition whenever it loads it. A weak one is only needed for a
    // member that has no other.
    let mut traced = FxHashSet::default();
    for candidate in candidates
        .iter()
        .filter(|candidate| candidate.undecided.is_some())
    {
        traced.extend(if candidate.strong.is_empty() {
            &candidate.weak
        } else {
            &candidate.strong
        });
    }
    let report = ask(&Vec::from_iter(traced))?;

    let mut is_loaded = Vec::from_iter(
        candidates
            .iter()
            .map(|candidate| candidate.undecided.is_none()),
    );
    for Definition {
        is_weak,
        mut fitting,
    } in reported_definitions(&report, &candidates)
    {
        if fitting.iter().any(|&number| is_loaded[number]) {
            continue;
        }
        if is_weak {
            // The others would have shown a strong definition too.
            fitting.retain(|&number| candidates[number].strong.is_empty());
        }
        if let Some(number) = choose(&fitting, &candidates)? {
            is_loaded[number] = true;
        }
    }
    for (candidate, is_loaded) in candidates.iter().zip(is_loaded) {
        if let Some((archive, member)) = candidate.undecided {
            taken[archive][member] = is_loaded;
        }
    }
    Ok(())
}

/// The undecided members, and the bitcode that is known to be loaded, since a report may name that
/// alike.
fn candidates<'i, 'a>(
    taken: &[Vec<bool>],
    undecided: &[MemberId],
    inputs: &'i Inputs<'a>,
) -> Result<Vec<Candidate<'i, 'a>>> {
    let undecided = FxHashSet::from_iter(undecided);
    let mut candidates = Vec::new();
    for object in inputs.objects().filter(|object| object.is_bitcode()) {
        candidates.push(Candidate::new(object)?);
    }
    for (archive_number, archive) in inputs.archives.iter().enumerate() {
        for (member_number, member) in archive.members.iter().enumerate() {
            let id = (archive_number, member_number);
            let is_taken = taken[archive_number][member_number];
            let is_undecided = undecided.contains(&id);
            if is_undecided || is_taken && member.is_bitcode() {
                candidates.push(Candidate {
                    archive: archive.id(),
                    undecided: is_undecided.then_some(id),
                    was_predicted: is_taken,
                    ..Candidate::new(member)?
                });
            }
        }
    }
    Ok(candidates)
}

impl<'i, 'a> Candidate<'i, 'a> {
    fn new(object: &'i InputObject<'a>) -> Result<Self> {
        let Some(symbols) = symbols::of_object(object.parts.host).in_file(&object.name)? else {
            return Err(Error::file(
                &object.name,
                "its symbols cannot be read, so it is not known whether the linker takes it",
            ));
        };
        let mut strong = Vec::new();
        let mut weak = Vec::new();
        for (name, role) in symbols {
            match role {
                Role::Defines | Role::DefinesVariable => strong.push(name),
                Role::DefinesWeakly | Role::Common => weak.push(name),
                Role::Needs => {}
            }
        }
        Ok(Self {
            object,
            archive: None,
            undecided: None,
            was_predicted: true,
            strong,
            weak,
        })
    }

    fn fits(&self, file: &TracedFile<'_>) -> bool {
        file.may_be(self.archive, self.object)
    }
}

/// One definition in the linker's report.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Definition {
    is_weak: bool,
    /// The positions of the candidates that it may be from.
    fitting: Vec<usize>,
}

/// Those that leave the least doubt come first.
fn reported_definitions(report: &[u8], candidates: &[Candidate<'_, '_>]) -> Vec<Definition> {
    let reported = trace::definers(report);
    let mut fitting: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    for (number, candidate) in candidates.iter().enumerate() {
        for (is_weak, symbols) in [(false, &candidate.strong), (true, &candidate.weak)] {
            for &symbol in symbols {
                for (line, file) in reported.get(symbol).into_iter().flatten().enumerate() {
                    if candidate.fits(file) {
                        fitting
                            .entry((is_weak, symbol, line))
                            .or_default()
                            .push(number);
                    }
                }
            }
        }
    }
    let mut definitions = Vec::from_iter(
        fitting
            .into_iter()
            .map(|((is_weak, ..), fitting)| Definition { is_weak, fitting }),
    );
    definitions.sort();
    definitions.sort_by_key(|definition| (definition.is_weak, definition.fitting.len()));
    definitions
}

/// The one of some candidates that has given a definition.
fn choose(fitting: &[usize], candidates: &[Candidate<'_, '_>]) -> Result<Option<usize>> {
    if let Some(&predicted) = fitting
        .iter()
        .find(|&&number| candidates[number].was_predicted)
    {
        return Ok(Some(predicted));
    }
    let Some((&first, others)) = fitting.split_first() else {
        return Ok(None);
    };
    let device_code = |number: usize| {
        candidates[number]
            .object
            .parts
            .device
            .iter()
            .map(|code| code.bytes)
    };
    match others
        .iter()
        .find(|&&other| !device_code(other).eq(device_code(first)))
    {
        None => Ok(Some(first)),
        Some(&other) => {
            let other = &candidates[other].object.name;
            let cause = format!(
                "the linker does not show whether it takes this or {other}, which defines the same \
                symbol with other device code; remove one of the two"
            );
            Err(Error::file(&candidates[first].object.name, cause))
        }
    }
}
