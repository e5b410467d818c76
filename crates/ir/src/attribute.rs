//! Attributes of functions, parameters, calls and variables.

use crate::{List, Pool, Table, TypeId, id};

id! {
    /// The attributes of one function, call or variable, for all of its places.
    pub AttributeListId
}

id! {
    /// The attributes of one place.
    pub AttributeGroupId
}

/// One of LLVM's own attributes, by its number in `LLVMBitCodes.h`. Those that the link looks at
/// have a name here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AttributeKind(pub u32);

#[allow(missing_docs)]
impl AttributeKind {
    /// Its integer is the alignment in bytes.
    pub const ALIGNMENT: Self = Self(1);
    pub const ALWAYS_INLINE: Self = Self(2);
    pub const BY_VAL: Self = Self(3);
    pub const INLINE_HINT: Self = Self(4);
    pub const MINIMIZE_SIZE: Self = Self(6);
    pub const NAKED: Self = Self(7);
    pub const NO_ALIAS: Self = Self(9);
    pub const NO_CAPTURE: Self = Self(11);
    pub const NO_INLINE: Self = Self(14);
    pub const READ_NONE: Self = Self(20);
    pub const READ_ONLY: Self = Self(21);
    pub const RETURNS_TWICE: Self = Self(23);
    pub const SIGN_EXTEND: Self = Self(24);
    pub const OPTIMIZE_FOR_SIZE: Self = Self(25);
    pub const STRUCT_RETURN: Self = Self(29);
    pub const ZERO_EXTEND: Self = Self(34);
    pub const OPTIMIZE_NONE: Self = Self(37);
    pub const IN_ALLOCA: Self = Self(38);
    pub const DEREFERENCEABLE: Self = Self(41);
    pub const SWIFT_ERROR: Self = Self(47);
    pub const PREALLOCATED: Self = Self(65);
    pub const BY_REF: Self = Self(69);
    /// Its integer has two bits (read, write) for each kind of memory.
    pub const MEMORY: Self = Self(86);
    /// Its integer is zero for `captures(none)`.
    pub const CAPTURES: Self = Self(102);
}

/// One attribute.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Attribute {
    Flag(AttributeKind),
    Integer(AttributeKind, u64),
    Type(AttributeKind, TypeId),
    /// `"key"="value"`; the value may be empty.
    Text {
        key: List<u8>,
        value: List<u8>,
    },
    /// `range(...)`, as the numbers that bitcode stores.
    Range(AttributeKind, List<u64>),
    /// `initializes(...)`, as the numbers that bitcode stores.
    RangeList(AttributeKind, List<u64>),
}

/// What a group of attributes describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// The function, call or variable as a whole.
    Whole,
    /// The returned value.
    Result,
    /// A parameter, counted from zero.
    Parameter(u32),
}

/// The attributes of one place.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct AttributeGroup {
    pub place: Place,
    pub attributes: List<Attribute>,
}

/// All attributes of one module.
#[derive(Debug, Default)]
#[allow(missing_docs)]
pub struct Attributes {
    pub lists: Table<AttributeListId, List<AttributeGroupId>>,
    pub groups: Table<AttributeGroupId, AttributeGroup>,
    pub group_ids: Pool<AttributeGroupId>,
    pub attributes: Pool<Attribute>,
    pub text: Pool<u8>,
    pub numbers: Pool<u64>,
}

impl Attributes {
    /// The groups that make up a list.
    pub fn groups_of(&self, list: AttributeListId) -> impl Iterator<Item = AttributeGroup> {
        self.group_ids[self.lists[list]]
            .iter()
            .map(|&id| self.groups[id])
    }

    /// The attributes that `list` gives to `place`.
    pub fn at(&self, list: Option<AttributeListId>, place: Place) -> AttributeSet<'_> {
        let group = list.and_then(|list| self.groups_of(list).find(|group| group.place == place));
        AttributeSet {
            all: group.map_or(&[], |group| &self.attributes[group.attributes]),
            text: &self.text,
        }
    }
}

/// A view of the attributes of one place.
#[derive(Clone, Copy)]
pub struct AttributeSet<'a> {
    /// The attributes.
    pub all: &'a [Attribute],
    text: &'a Pool<u8>,
}

impl<'a> AttributeSet<'a> {
    /// Whether the flag is set.
    pub fn has(self, kind: AttributeKind) -> bool {
        self.all
            .iter()
            .any(|attribute| matches!(*attribute, Attribute::Flag(found) if found == kind))
    }

    /// The value of an integer attribute.
    pub fn integer(self, kind: AttributeKind) -> Option<u64> {
        self.all.iter().find_map(|attribute| match *attribute {
            Attribute::Integer(found, value) if found == kind => Some(value),
            _ => None,
        })
    }

    /// The value of a type attribute.
    pub fn ty(self, kind: AttributeKind) -> Option<TypeId> {
        self.all.iter().find_map(|attribute| match *attribute {
            Attribute::Type(found, ty) if found == kind => Some(ty),
            _ => None,
        })
    }

    /// The type of an argument or a result that is passed in memory: that of `byval` or `sret`.
    pub fn type_in_memory(self) -> Option<TypeId> {
        self.ty(AttributeKind::BY_VAL)
            .or_else(|| self.ty(AttributeKind::STRUCT_RETURN))
    }

    /// The keys and values of all text attributes.
    pub fn texts(self) -> impl Iterator<Item = (&'a [u8], &'a [u8])> {
        self.all
            .iter()
            .filter_map(move |attribute| match *attribute {
                Attribute::Text { key, value } => Some((&self.text[key], &self.text[value])),
                _ => None,
            })
    }

    /// The value of a text attribute.
    pub fn text(self, key: &str) -> Option<&'a [u8]> {
        self.texts()
            .find(|&(found, _)| found == key.as_bytes())
            .map(|(_, value)| value)
    }
}
