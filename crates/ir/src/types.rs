//! Types.

use crate::{List, Pool, Table, id};

id! {
    /// A type of one module. Equal ids mean equal types; named structs may be equal in shape and
    /// differ in id.
    pub TypeId
}

/// An address space, in the target's numbering.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AddressSpace(pub u32);

/// The address spaces of SPIR targets.
impl AddressSpace {
    /// The memory of one work-item.
    pub const PRIVATE: Self = Self(0);
    /// The memory that all work-groups share.
    pub const GLOBAL: Self = Self(1);
    /// Global memory that does not change.
    pub const CONSTANT: Self = Self(2);
    /// The memory of one work-group.
    pub const LOCAL: Self = Self(3);
    /// Private, local or global memory.
    pub const GENERIC: Self = Self(4);
    /// Global memory that was allocated on the device.
    pub const GLOBAL_DEVICE: Self = Self(5);
    /// Global memory that was allocated on the host.
    pub const GLOBAL_HOST: Self = Self(6);
    /// Functions whose address is taken.
    pub const CODE: Self = Self(9);
}

/// A floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum FloatKind {
    Half,
    BFloat,
    Single,
    Double,
    X86Extended,
    Quad,
}

impl FloatKind {
    /// The width of a value.
    pub fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Single => 32,
            Self::Double => 64,
            Self::X86Extended => 80,
            Self::Quad => 128,
        }
    }
}

/// A type. It refers only to types with lower ids.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Type {
    Void,
    Label,
    Metadata,
    Token,
    Integer {
        bits: u32,
    },
    Float(FloatKind),
    Pointer(AddressSpace),
    Vector {
        element: TypeId,
        len: u32,
    },
    Array {
        element: TypeId,
        len: u64,
    },
    /// A literal struct has no name; an identified one has a name, which may be empty.
    Struct {
        name: Option<List<u8>>,
        fields: List<TypeId>,
        packed: bool,
    },
    /// A struct without a body.
    Opaque {
        name: List<u8>,
    },
    Function {
        result: TypeId,
        parameters: List<TypeId>,
        variadic: bool,
    },
    /// `target("name", types..., integers...)`, such as an image or an event.
    Target {
        name: List<u8>,
        types: List<TypeId>,
        integers: List<u32>,
    },
}

/// The types of one module.
#[derive(Debug, Default)]
pub struct Types {
    /// Every type.
    pub table: Table<TypeId, Type>,
    /// Fields and parameters.
    pub lists: Pool<TypeId>,
    /// The integer parameters of target types.
    pub integers: Pool<u32>,
    /// The names of structs and target types.
    pub names: Pool<u8>,
}

impl Types {
    /// The type of element or field `index` of an aggregate or vector.
    pub fn member(&self, aggregate: TypeId, index: u64) -> Option<TypeId> {
        match self[aggregate] {
            Type::Vector { element, .. } | Type::Array { element, .. } => Some(element),
            Type::Struct { fields, .. } => {
                let index = usize::try_from(index).ok()?;
                self.lists[fields].get(index).copied()
            }
            _ => None,
        }
    }

    /// The parameters of a function type; any other type has none.
    pub fn parameters(&self, function: TypeId) -> &[TypeId] {
        match self[function] {
            Type::Function { parameters, .. } => &self.lists[parameters],
            _ => &[],
        }
    }

    /// The name of an identified struct; any other type has an empty one.
    pub fn struct_name(&self, ty: TypeId) -> &[u8] {
        match self[ty] {
            Type::Struct {
                name: Some(name), ..
            } => &self.names[name],
            _ => &[],
        }
    }

    /// The element type of a vector; any other type is its own scalar.
    pub fn scalar(&self, ty: TypeId) -> TypeId {
        match self[ty] {
            Type::Vector { element, .. } => element,
            _ => ty,
        }
    }
}

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    #[inline]
    fn index(&self, id: TypeId) -> &Type {
        &self.table[id]
    }
}
