//! Modules.

use crate::{Attributes, Comdat, ComdatId, Constants, Global, GlobalId, Table, Types};

/// A module without its function bodies and metadata.
#[derive(Debug, Default)]
#[allow(missing_docs)]
pub struct Module<'a> {
    pub triple: String,
    pub data_layout: String,
    pub source_file_name: Vec<u8>,
    pub assembly: Vec<u8>,
    pub types: Types,
    pub attributes: Attributes,
    pub comdats: Table<ComdatId, Comdat<'a>>,
    pub globals: Table<GlobalId, Global<'a>>,
    pub constants: Constants,
    pub sections: Vec<String>,
    /// The names of synchronisation scopes. The empty name is the whole system.
    pub sync_scopes: Vec<String>,
    pub bundle_tags: Vec<String>,
}

impl Module<'_> {
    /// The number of globals and constants, which is also the id of each body's first value.
    pub fn value_count(&self) -> usize {
        self.globals.len() + self.constants.table.len()
    }
}
