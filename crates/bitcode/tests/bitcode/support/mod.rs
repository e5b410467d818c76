//! What the tests and the `corpus` example share.

pub mod text;

use std::error::Error as StdError;

use syclink_bitcode::{
    Bitcode, Contents, Error, Item, ItemId, Selection, Source, SourceId, split_modules, write,
};
use syclink_formats::archive::Archive;
use syclink_formats::fat::FatObject;
use syclink_formats::magic::Magic;
use syclink_ir::{Body, GlobalId, Metadata, Module, Table};
pub use text::first_difference;

/// The bitcode modules in a file of bitcode, a fat object or an archive. `keep` chooses among
/// bundle ids.
pub fn device_modules<'a>(
    file: &'a [u8],
    keep: &dyn Fn(&str) -> bool,
) -> Result<Vec<&'a [u8]>, Box<dyn StdError>> {
    let mut modules = Vec::new();
    match Magic::of(file) {
        Some(Magic::Archive) => {
            for member in Archive::read(file)?.members() {
                modules.extend(device_modules(
                    member?.bytes.ok_or("the archive is thin")?,
                    keep,
                )?);
            }
        }
        Some(Magic::Elf | Magic::Bundle) => {
            for code in FatObject::read(file)?.device {
                if code.magic == Some(Magic::Bitcode) && keep(code.id.as_str()) {
                    modules.extend(split_modules(code.bytes)?);
                }
            }
        }
        _ => modules = split_modules(file)?,
    }
    Ok(modules)
}

/// All parts of a module.
pub struct Decoded<'a> {
    pub module: Module<'a>,
    pub metadata: Metadata<'a>,
    pub bodies: Table<GlobalId, Option<Body<'a>>>,
}

impl<'a> Decoded<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self, Error> {
        let bitcode = Bitcode::open(bytes)?;
        let module = bitcode.read_module()?;
        let metadata = bitcode.read_metadata(&module)?;
        let mut bodies = Vec::new();
        for (id, symbol) in bitcode.symbols().entries() {
            if symbol.is_function && symbol.is_definition {
                bodies.push(Some(bitcode.read_body(&module, &metadata, id)?));
            } else {
                bodies.push(None);
            }
        }
        Ok(Self {
            bodies: bodies.into(),
            module,
            metadata,
        })
    }

    pub fn source(&self) -> Source<'_> {
        Source {
            module: &self.module,
            metadata: &self.metadata,
        }
    }

    /// A global as it is.
    pub fn item(&self, source: SourceId, id: GlobalId) -> Item<'_> {
        let global = self.module.globals[id];
        Item {
            source,
            global: id,
            name: global.name,
            linkage: global.linkage,
            visibility: global.visibility,
            comdat: global.comdat.map(|comdat| self.module.comdats[comdat]),
            contents: match &self.bodies[id] {
                Some(body) => Contents::Body(body),
                None if global.is_definition() => Contents::Initializer,
                None => Contents::Declaration,
            },
            spec_calls: &[],
        }
    }

    /// The whole module, written again.
    pub fn rewrite(&self) -> Vec<u8> {
        write(&Selection {
            anonymity: None,
            sources: vec![self.source()].into(),
            items: self
                .module
                .globals
                .ids()
                .map(|id| self.item(SourceId(0), id))
                .collect(),
            resolve: &|_, global| Some(ItemId(global.0)),
        })
    }
}
