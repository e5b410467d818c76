//! A function or a variable, as the readers of SPIR-V and of bitcode hand it on.

use spirv::{Op, OpenclStd100Op};
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

/// Constants nest no deeper in bitcode, from which all SPIR-V is made.
pub(super) const MAX_CONSTANT_DEPTH: usize = 256;

/// A function or a variable of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct DefinitionId(pub usize);

/// How often each thing occurs.
pub(super) type Counts = BTreeMap<String, usize>;

/// A module of SPIR-V or of bitcode.
pub(super) trait Reader: Send + Sync {
    /// The name of each function and variable. It may be empty.
    fn names(&self) -> Vec<&str>;

    /// The kernel or the exported function of this name.
    fn entry(&self, name: &str) -> Option<DefinitionId>;

    /// Otherwise its specialization constants, if it has any, are read from a buffer.
    fn has_native_constants(&self) -> bool {
        false
    }

    /// The numbers of the aspects that the compiler has marked a function with. An image has them
    /// in its properties instead.
    fn aspects(&self, _: DefinitionId) -> Result<Vec<u32>, Unreadable> {
        Ok(Vec::new())
    }

    fn listing(&self, definition: DefinitionId) -> Result<Listing, Unreadable>;
}

/// Why there is no listing.
#[derive(Clone, Debug)]
pub(crate) enum Unreadable {
    /// With the place and the cause.
    Damaged(String),
    UnknownInstruction,
}

impl Unreadable {
    pub(super) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }
}

/// Items and blocks refer to each other by their positions.
#[derive(Default)]
pub(super) struct Listing {
    pub items: Vec<Item>,
    /// The first is the entry.
    pub blocks: Vec<Block>,
    /// Hints and requirements, such as the unrolling of a loop or the size of a work-group.
    pub remarks: Counts,
    /// In bytes of SPIR-V, or in instructions of bitcode.
    pub size: u64,
    /// Two variables that kernels may write are not the same as one, however alike they are.
    pub is_writable: bool,
}

#[derive(Default)]
pub(super) struct Block {
    /// The phis, and then the items that have effects. The parameters count as such of the entry.
    pub placed: Vec<usize>,
    /// Where its last item may lead.
    pub successors: Vec<usize>,
    /// Whether that item does nothing but lead to the one successor.
    pub ends_with_jump: bool,
}

/// An instruction, a parameter or a constant.
#[derive(Default)]
pub(super) struct Item {
    /// All that it says apart from its operands: the operation, types, literals and decorations.
    pub label: String,
    pub role: Role,
    pub operands: Vec<usize>,
    pub has_result: bool,
    /// These three let a trial compute it.
    pub operation: Operation,
    pub shape: Shape,
    pub literals: Vec<u32>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) enum Role {
    /// Its value depends on its operands alone.
    #[default]
    Pure,
    /// It matters where it stands.
    Effect,
    /// It takes each operand from one of these blocks.
    Phi(Vec<usize>),
    /// It is only another name for its first operand.
    Alias,
    /// A variable that lives as long as its function. It is known by the order of first uses.
    Local,
    /// The function that one call calls.
    Callee(DefinitionId),
    /// The address of a variable or of a function.
    Address(DefinitionId),
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) enum Operation {
    /// Each number of the value has these bits.
    Constant(u64),
    Undefined,
    Core(Op),
    Library(OpenclStd100Op),
    /// A call of the function that the stock translator has written for an intrinsic, such as
    /// `fshl`.
    Intrinsic(String),
    /// Only its label tells what it does.
    #[default]
    Opaque,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) enum Shape {
    /// Of 1 to 64 bits. A Boolean has one.
    Integer(u32),
    /// Of 16, 32 or 64 bits.
    Float(u32),
    Parts(Vec<Shape>),
    /// Equal values of it have equal 64-bit hashes.
    #[default]
    Other,
}

impl Listing {
    pub fn add(&mut self, item: Item) -> usize {
        self.items.push(item);
        self.items.len() - 1
    }

    pub fn remark(&mut self, text: String) {
        *self.remarks.entry(text).or_default() += 1;
    }

    /// Makes this the listing of a variable or of an import, which has one instruction.
    pub fn declare(&mut self, label: String, operands: Vec<usize>) {
        let declaration = self.add(Item {
            label,
            role: Role::Effect,
            operands,
            ..Item::default()
        });
        self.blocks.push(Block {
            placed: vec![declaration],
            ..Block::default()
        });
    }
}

impl Item {
    /// One without operands.
    pub fn leaf(label: String, role: Role) -> Self {
        Self {
            label,
            role,
            has_result: true,
            ..Self::default()
        }
    }

    pub fn is_placed(&self) -> bool {
        matches!(self.role, Role::Effect | Role::Phi(_))
    }
}

impl Shape {
    /// Of a number, or of a lane.
    pub fn bits(&self) -> u32 {
        match self {
            Self::Integer(bits) | Self::Float(bits) => *bits,
            Self::Parts(parts) => parts.first().map_or(64, Self::bits),
            Self::Other => 64,
        }
    }

    pub fn part(&self, index: usize) -> Option<&Self> {
        match self {
            Self::Parts(parts) => parts.get(index),
            _ => None,
        }
    }
}

/// The words that are not empty, with spaces between them.
pub(super) fn label(words: &[&str]) -> String {
    let mut label = String::with_capacity(words.iter().map(|word| word.len() + 1).sum());
    for word in words.iter().filter(|word| !word.is_empty()) {
        if !label.is_empty() {
            label.push(' ');
        }
        label += word;
    }
    label
}

/// Types share parts, so that as text one could be far larger than its file. A long text becomes
/// its start and its hash.
pub(super) fn bounded(text: String) -> String {
    const MAX_BYTES: usize = 80;
    const KEPT_LETTERS: usize = 40;
    if text.len() <= MAX_BYTES {
        return text;
    }
    let start = String::from_iter(text.chars().take(KEPT_LETTERS));
    format!("{start}...#{:016x}", hash(&text))
}

/// A float as the source might spell it. Other bits give another text.
pub(super) fn float_text(width: u32, bits: u64) -> String {
    let single = f32::from_bits(bits as u32);
    let double = f64::from_bits(bits);
    match width {
        32 if !single.is_nan() => format!("{single:?}"),
        64 if !double.is_nan() => format!("{double:?}"),
        _ => format!("{bits:#x}"),
    }
}

pub(super) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
