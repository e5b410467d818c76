//! What the bodies of one module share. It is worked out when the first of them is read.

use rustc_hash::FxHashMap;
use syclink_ir::{AddressSpace, GlobalId, Module, Table, Type, TypeId};

use super::directory::{Directory, Symbol};
use super::stream::{Block, Entry};
use crate::codes::block;
use crate::error::{Error, Result};

/// A result type that the record of an instruction implies, rather than states.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Implied {
    Boolean,
    Pointer(AddressSpace),
    Vector {
        element: TypeId,
        len: u32,
    },
    /// `{ T, i1 }`
    WithFlag(TypeId),
}

pub struct BodyIndex {
    bodies: Table<GlobalId, Option<Block>>,
    implied: FxHashMap<Implied, TypeId>,
    /// Where an `alloca` allocates unless it says otherwise.
    pub stack: AddressSpace,
}

impl BodyIndex {
    pub fn new(directory: &Directory<'_>, module: &Module<'_>) -> Result<Self> {
        // The specification `A<n>` names the address space of `alloca`.
        let mut specifications = module.data_layout.split('-');
        let stack = specifications.find_map(|part| part.strip_prefix('A')?.parse().ok());
        Ok(Self {
            bodies: find_bodies(directory)?,
            implied: find_implied(module),
            stack: AddressSpace(stack.unwrap_or(0)),
        })
    }

    pub fn body(&self, function: GlobalId) -> Result<Block> {
        let block = self.bodies.get(function).copied().flatten();
        block.ok_or_else(|| Error::missing("function", function.0.into()))
    }

    /// LLVM lists the type of every instruction in the type table, so none has to be added.
    #[inline]
    pub fn type_id(&self, ty: Implied) -> Result<TypeId> {
        let unlisted = || Error::unsupported("the type of an instruction is not in the type table");
        self.implied.get(&ty).copied().ok_or_else(unlisted)
    }
}

/// Bodies come in the order of the functions that have one.
fn find_bodies(directory: &Directory<'_>) -> Result<Table<GlobalId, Option<Block>>> {
    let has_body = |symbol: &Symbol<'_>| symbol.is_function && symbol.is_definition;
    let symbols = &directory.symbols;
    let expected = symbols.iter().filter(|symbol| has_body(symbol)).count();
    let mut blocks = Vec::from_iter(directory.block(block::FUNCTION));
    if expected > 1
        && let Some(rest) = directory.after_first_body
    {
        let mut cursor = directory.stream.enter(rest);
        cursor.visit_while(|entry| match entry {
            Entry::Block(block) if block.id == block::FUNCTION => {
                blocks.push(block);
                Ok(blocks.len() < expected)
            }
            _ => Ok(false),
        })?;
    }
    let found = blocks.len();
    if found != expected {
        return Err(Error::damaged(format!(
            "{expected} functions have {found} bodies"
        )));
    }
    let mut blocks = blocks.into_iter();
    let mut bodies = Vec::with_capacity(symbols.len());
    for symbol in symbols.iter() {
        bodies.push(if has_body(symbol) {
            blocks.next()
        } else {
            None
        });
    }
    Ok(bodies.into())
}

fn find_implied(module: &Module<'_>) -> FxHashMap<Implied, TypeId> {
    let types = &module.types;
    let implied = |ty| match ty {
        Type::Integer { bits: 1 } => Some(Implied::Boolean),
        Type::Pointer(space) => Some(Implied::Pointer(space)),
        Type::Vector { element, len } => Some(Implied::Vector { element, len }),
        Type::Struct {
            name: None,
            fields,
            packed: false,
        } => match types.lists[fields] {
            [value, flag] if matches!(types[flag], Type::Integer { bits: 1 }) => {
                Some(Implied::WithFlag(value))
            }
            _ => None,
        },
        _ => None,
    };
    let mut ids = FxHashMap::default();
    for (id, &ty) in types.table.entries() {
        if let Some(implied) = implied(ty) {
            ids.insert(implied, id);
        }
    }
    ids
}
