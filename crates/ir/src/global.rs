//! Functions, variables and aliases.

use crate::{AddressSpace, AttributeListId, TypeId, ValueId, id};

id! {
    /// A function, variable or alias of one module.
    pub GlobalId
}

id! {
    /// A comdat of one module.
    pub ComdatId
}

/// How a name takes part in linking. A declaration is `External` or `ExternWeak`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Linkage {
    External,
    AvailableExternally,
    LinkOnceAny,
    LinkOnceOdr,
    WeakAny,
    WeakOdr,
    Appending,
    Internal,
    Private,
    ExternWeak,
    Common,
}

impl Linkage {
    /// Whether the name is invisible outside its module.
    pub fn is_local(self) -> bool {
        matches!(self, Self::Internal | Self::Private)
    }

    /// Whether a definition may be dropped when nothing refers to it.
    pub fn is_discardable(self) -> bool {
        self.is_local()
            || matches!(
                self,
                Self::LinkOnceAny | Self::LinkOnceOdr | Self::AvailableExternally
            )
    }
}

/// ELF-style visibility.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Visibility {
    Default,
    Hidden,
    Protected,
}

/// How much a global's address matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum UnnamedAddress {
    No,
    Global,
    Local,
}

/// How a linker chooses among comdats of one name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum ComdatSelection {
    Any,
    ExactMatch,
    Largest,
    NoDeduplicate,
    SameSize,
}

/// A group of globals that are kept or dropped together.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Comdat<'a> {
    pub name: &'a str,
    pub selection: ComdatSelection,
}

/// A calling convention, by LLVM's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallingConvention(pub u16);

#[allow(missing_docs)]
impl CallingConvention {
    pub const C: Self = Self(0);
    pub const PTX_KERNEL: Self = Self(71);
    pub const SPIR_FUNC: Self = Self(75);
    pub const SPIR_KERNEL: Self = Self(76);
    pub const AMDGPU_KERNEL: Self = Self(91);

    /// Whether the host can launch a function of this convention.
    pub fn is_kernel(self) -> bool {
        matches!(
            self,
            Self::PTX_KERNEL | Self::SPIR_KERNEL | Self::AMDGPU_KERNEL
        )
    }
}

/// An alignment, stored as its logarithm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Alignment(pub u8);

impl Alignment {
    /// That of a single byte.
    pub const BYTE: Self = Self(0);

    /// The largest alignment of at most `bytes`, unless that is zero.
    pub fn from_bytes(bytes: u64) -> Option<Self> {
        Some(Self(bytes.checked_ilog2()? as u8))
    }

    /// The alignment in bytes.
    pub fn bytes(self) -> u64 {
        1 << self.0
    }
}

/// What is particular to each kind of global.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum GlobalKind {
    Function {
        convention: CallingConvention,
        has_body: bool,
    },
    Variable {
        initializer: Option<ValueId>,
        constant: bool,
        externally_initialized: bool,
    },
    Alias {
        target: ValueId,
    },
}

/// A function, variable or alias.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Global<'a> {
    /// Empty for an unnamed global, which is always local.
    pub name: &'a str,
    pub kind: GlobalKind,
    /// The function's type, or the type of what the variable holds.
    pub value_type: TypeId,
    /// The type of the global as an operand: a pointer into `address_space`.
    pub pointer_type: TypeId,
    pub address_space: AddressSpace,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub unnamed_address: UnnamedAddress,
    pub dso_local: bool,
    pub alignment: Option<Alignment>,
    /// An index into [`Module::sections`](crate::Module::sections).
    pub section: Option<u32>,
    pub comdat: Option<ComdatId>,
    pub attributes: Option<AttributeListId>,
}

impl Global<'_> {
    /// Whether the module defines the global, rather than declares it.
    pub fn is_definition(&self) -> bool {
        match self.kind {
            GlobalKind::Function { has_body, .. } => has_body,
            GlobalKind::Variable { initializer, .. } => initializer.is_some(),
            GlobalKind::Alias { .. } => true,
        }
    }

    /// The initializer of a variable, or the target of an alias.
    pub fn initializer_or_target(&self) -> Option<ValueId> {
        match self.kind {
            GlobalKind::Function { .. } => None,
            GlobalKind::Variable { initializer, .. } => initializer,
            GlobalKind::Alias { target } => Some(target),
        }
    }

    /// Whether this is a function.
    pub fn is_function(&self) -> bool {
        matches!(self.kind, GlobalKind::Function { .. })
    }

    /// Whether this is a function that the host can launch.
    pub fn is_kernel(&self) -> bool {
        matches!(self.kind, GlobalKind::Function { convention, .. } if convention.is_kernel())
    }
}
