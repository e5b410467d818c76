//! The types and constants of a module, each written once.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::Op;

use crate::feature::{Feature, Features};
use crate::fragment::Identity;
use crate::words::{MAX_WORDS, Words};

/// Room for the declarations of a small image, so that the tables seldom grow.
const RESERVED_WORDS: usize = 256;
const RESERVED_DECLARATIONS: usize = 56;

/// The most operands that fit in one declaration, after its opcode, its id and any type.
pub(crate) fn max_operands(has_type: bool) -> usize {
    MAX_WORDS - 2 - usize::from(has_type)
}

/// The section of types, constants and variables, with the module's ids and features, which most
/// additions affect.
pub(crate) struct Declarations {
    pub words: Words,
    pub features: Features,
    /// The next unused id.
    pub bound: u32,
    known: FxHashMap<SmallVec<[u32; 8]>, u32>,
}

/// A declaration's id, and whether this request was the first for it.
pub(crate) struct Declared {
    pub id: u32,
    pub is_new: bool,
}

impl Declarations {
    pub fn new() -> Self {
        Self {
            words: Words::with_capacity(RESERVED_WORDS),
            features: [Feature::Addresses, Feature::Kernel].into_iter().collect(),
            bound: 1,
            known: FxHashMap::with_capacity_and_hasher(RESERVED_DECLARATIONS, Default::default()),
        }
    }

    pub fn new_id(&mut self) -> u32 {
        self.bound += 1;
        self.bound - 1
    }

    /// Writes a declaration unless an equal one exists. `None` if it is too long.
    pub fn declare(
        &mut self,
        opcode: u16,
        ty: Option<u32>,
        operands: impl IntoIterator<Item = u32>,
        identity: Identity,
    ) -> Option<Declared> {
        let (tag, number) = match identity {
            Identity::None => (0, 0),
            Identity::PackedStruct => (1, 0),
            Identity::SpecId(id) => (2, id),
            Identity::BuiltIn(builtin) => (3, builtin),
            Identity::ConstantData { alignment } => (4, alignment),
            Identity::SideEffects => (5, 0),
        };
        let head = [tag << 16 | u32::from(opcode), number, ty.unwrap_or(0)];
        let mut key = SmallVec::from_slice(&head);
        key.extend(operands);
        let entry = match self.known.entry(key) {
            Entry::Occupied(entry) => {
                return Some(Declared {
                    id: *entry.get(),
                    is_new: false,
                });
            }
            Entry::Vacant(entry) => entry,
        };
        let id = self.bound;
        let operands = &entry.key()[head.len()..];
        self.bound += 1;
        let fitting = operands.len().min(max_operands(ty.is_some()));
        let (first, rest) = operands.split_at(fitting);
        let words = ty.into_iter().chain([id]).chain(first.iter().copied());
        self.words.write(opcode, words)?;
        for more in rest.chunks(MAX_WORDS - 1) {
            let continued = match Op::from_u32(opcode.into())? {
                Op::TypeStruct => Op::TypeStructContinuedINTEL,
                Op::ConstantComposite => Op::ConstantCompositeContinuedINTEL,
                Op::SpecConstantComposite => Op::SpecConstantCompositeContinuedINTEL,
                _ => return None,
            };
            self.features.insert(Feature::LongComposites);
            self.words.write(continued, more.iter().copied())?;
        }
        entry.insert(id);
        Some(Declared { id, is_new: true })
    }

    /// The id of a type or a number.
    pub fn short(&mut self, op: Op, ty: Option<u32>, operands: &[u32]) -> u32 {
        let declared = self.declare(op as u16, ty, operands.iter().copied(), Identity::None);
        declared.expect("a few words are not too many").id
    }
}
