//! The functions and variables of one module, and the walk through two of them at once.

use super::bitcode::BitcodeReader;
use super::graph::{Graph, Uses};
use super::listing::{DefinitionId, Reader, Role, Unreadable};
use super::spirv::{ConstantNames, SpirvReader};
use super::translators;
use super::verdict::{CodeSize, Obstacle, Verdict};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::{Mutex, OnceLock};
use syclink_formats::names::demangled;
use syclink_formats::spirv;
use syclink_plan::{Error, InFile, Result};

/// A module of SPIR-V or of bitcode. A definition is decoded when it is first needed.
pub(crate) struct Program<'a> {
    /// Names the module in messages.
    place: String,
    reader: Box<dyn Reader + 'a>,
    pub(super) writer: Writer,
    names: Vec<String>,
    summaries: Vec<OnceLock<Result<Summary, Unreadable>>>,
}

/// What has written a module.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Writer {
    Llvm,
    StockTranslator,
    Syclink,
}

/// What is kept of a definition's graph.
struct Summary {
    digest: u64,
    uses: Uses,
    size: u64,
    is_writable: bool,
}

/// A definition of each side.
pub(super) type Pair = (DefinitionId, DefinitionId);

/// The verdicts on pairs of functions from two translators, by the left writer and their
/// digests. Many kernels reach
/// the same functions, and a trial takes long.
#[derive(Default)]
pub(super) struct KnownVerdicts(Mutex<FxHashMap<(Writer, u64, u64), Verdict>>);

pub(super) struct EntryComparison {
    pub verdict: Verdict,
    /// The definitions that it reaches and that are not the same.
    pub differing: Vec<Pair>,
}

impl<'a> Program<'a> {
    pub(super) fn of_spirv(place: String, bytes: &[u8], constants: &ConstantNames) -> Result<Self> {
        let reader = SpirvReader::new(bytes, constants).in_file(&place)?;
        let writer = if spirv::is_from_syclink(bytes) {
            Writer::Syclink
        } else {
            Writer::StockTranslator
        };
        Ok(Self::new(place, Box::new(reader), writer))
    }

    pub(super) fn of_bitcode(place: String, bytes: &'a [u8]) -> Result<Self> {
        let reader = BitcodeReader::new(bytes).in_file(&place)?;
        Ok(Self::new(place, Box::new(reader), Writer::Llvm))
    }

    fn new(place: String, reader: Box<dyn Reader + 'a>, writer: Writer) -> Self {
        let names = Vec::from_iter(reader.names().into_iter().map(String::from));
        Self {
            place,
            summaries: names.iter().map(|_| OnceLock::new()).collect(),
            names,
            reader,
            writer,
        }
    }

    /// The kernel or the exported function of this name.
    pub fn entry(&self, name: &str) -> Option<DefinitionId> {
        self.reader.entry(name)
    }

    pub fn definitions(&self) -> impl Iterator<Item = DefinitionId> + use<> {
        (0..self.names.len()).map(DefinitionId)
    }

    pub(super) fn has_native_constants(&self) -> bool {
        self.reader.has_native_constants()
    }

    /// It may be empty, or a number that stands for a private name.
    pub fn name(&self, definition: DefinitionId) -> &str {
        &self.names[definition.0]
    }

    /// What a definition calls or takes the address of.
    pub fn used_by(&self, definition: DefinitionId) -> Result<Vec<DefinitionId>> {
        Ok(match self.summary(definition)? {
            Some(Summary { uses, .. }) => [&uses.callees[..], &uses.addresses].concat(),
            None => Vec::new(),
        })
    }

    /// The numbers of the aspects that a function of bitcode is marked with.
    pub fn aspects(&self, function: DefinitionId) -> Result<Vec<u32>> {
        match self.reader.aspects(function) {
            Ok(aspects) => Ok(aspects),
            Err(fault) => Ok(self.unreadable(function, &fault)?.unwrap_or_default()),
        }
    }

    /// The labels of the instructions of a definition.
    pub fn operations(&self, definition: DefinitionId) -> Result<Vec<String>> {
        let Some(graph) = self.graph(definition)? else {
            return Ok(Vec::new());
        };
        let items = graph
            .nodes
            .iter()
            .map(|node| &graph.listing.items[node.item]);
        let instructions =
            items.filter(|item| item.role != Role::Pure || !item.operands.is_empty());
        Ok(instructions.map(|item| item.label.clone()).collect())
    }

    /// The size of an entry with all that it reaches.
    pub(super) fn size(&self, entry: DefinitionId) -> Result<CodeSize> {
        let mut amount = 0;
        let mut seen = FxHashSet::default();
        let mut pending = vec![entry];
        while let Some(definition) = pending.pop() {
            if seen.insert(definition) {
                amount += self.summary(definition)?.map_or(0, |summary| summary.size);
                pending.extend(self.used_by(definition)?);
            }
        }
        Ok(CodeSize {
            amount,
            is_bitcode: self.writer == Writer::Llvm,
        })
    }

    /// `None` if it has an unknown instruction.
    pub(super) fn graph(&self, definition: DefinitionId) -> Result<Option<Graph>> {
        match self.reader.listing(definition).and_then(Graph::of) {
            Ok(graph) => Ok(Some(graph)),
            Err(fault) => self.unreadable(definition, &fault),
        }
    }

    /// `None` if it has an unknown instruction.
    fn summary(&self, definition: DefinitionId) -> Result<Option<&Summary>> {
        let summary = self.summaries[definition.0].get_or_init(|| {
            let graph = Graph::of(self.reader.listing(definition)?)?;
            Ok(Summary {
                digest: graph.digest(),
                size: graph.listing.size,
                is_writable: graph.listing.is_writable,
                uses: graph.uses,
            })
        });
        match summary {
            Ok(summary) => Ok(Some(summary)),
            Err(fault) => self.unreadable(definition, fault),
        }
    }

    fn unreadable<T>(&self, definition: DefinitionId, fault: &Unreadable) -> Result<Option<T>> {
        match fault {
            Unreadable::UnknownInstruction => Ok(None),
            Unreadable::Damaged(cause) => {
                let name = demangled(self.name(definition));
                Err(Error::file(
                    &self.place,
                    format_args!("in '{name}': {cause}"),
                ))
            }
        }
    }
}

/// Compares two entries, with all that they reach.
pub(super) fn compare_entries(
    left: &Program<'_>,
    right: &Program<'_>,
    entries: Pair,
    known: &KnownVerdicts,
) -> Result<EntryComparison> {
    let mut comparison = EntryComparison {
        verdict: Verdict::Same,
        differing: Vec::new(),
    };
    if (left.writer == Writer::Llvm) != (right.writer == Writer::Llvm) {
        comparison.verdict = Verdict::NotProvable(Obstacle::OtherFormat);
        return Ok(comparison);
    }
    let mut variables = Bijection::default();
    let mut seen = FxHashSet::default();
    let mut pending = vec![entries];
    while let Some(pair) = pending.pop() {
        if !seen.insert(pair) {
            continue;
        }
        let (Some(one), Some(other)) = (left.summary(pair.0)?, right.summary(pair.1)?) else {
            let verdict = Verdict::NotProvable(Obstacle::UnknownInstruction);
            comparison.verdict = comparison.verdict.max(verdict);
            continue;
        };
        let mut verdict = Verdict::Same;
        if one.digest != other.digest {
            verdict = known.get_or_find((one.digest, other.digest), left, right, pair)?;
        }
        if one.is_writable && !variables.add(pair) {
            verdict = Verdict::Different;
        }

        if one.uses.callees.len() == other.uses.callees.len() {
            pending.extend(pairs(&one.uses.callees, &other.uses.callees));
        } else {
            verdict = Verdict::Different;
        }
        // Other steps may come upon the variables in another order.
        if !matches!(verdict, Verdict::NotProvable(Obstacle::OtherFlow(_))) {
            if one.uses.addresses.len() == other.uses.addresses.len() {
                pending.extend(pairs(&one.uses.addresses, &other.uses.addresses));
            } else {
                verdict = Verdict::Different;
            }
        }
        if verdict != Verdict::Same {
            comparison.verdict = comparison.verdict.max(verdict);
            comparison.differing.push(pair);
        }
    }
    Ok(comparison)
}

/// In the order in which they come off a stack.
fn pairs(left: &[DefinitionId], right: &[DefinitionId]) -> impl Iterator<Item = Pair> {
    left.iter().copied().zip(right.iter().copied()).rev()
}

impl KnownVerdicts {
    /// For two definitions whose digests differ.
    fn get_or_find(
        &self,
        digests: (u64, u64),
        left: &Program<'_>,
        right: &Program<'_>,
        pair: Pair,
    ) -> Result<Verdict> {
        if left.writer == right.writer {
            return Ok(Verdict::Different);
        }
        let key = (left.writer, digests.0, digests.1);
        let known = || self.0.lock().expect("nothing panics under the lock");
        if let Some(&verdict) = known().get(&key) {
            return Ok(verdict);
        }
        let verdict = match (left.graph(pair.0)?, right.graph(pair.1)?, left.writer) {
            (Some(ours), Some(stock), Writer::Syclink) | (Some(stock), Some(ours), _) => {
                translators::compare(stock, &ours).unwrap_or(Verdict::Different)
            }
            _ => Verdict::NotProvable(Obstacle::UnknownInstruction),
        };
        known().insert(key, verdict);
        Ok(verdict)
    }
}

/// Pairs in which each definition has only one partner.
#[derive(Default)]
struct Bijection {
    left: FxHashSet<DefinitionId>,
    right: FxHashSet<DefinitionId>,
}

impl Bijection {
    /// Takes a pair that it has not had yet. False if either definition has another partner.
    fn add(&mut self, (left, right): Pair) -> bool {
        self.left.insert(left) && self.right.insert(right)
    }
}
