//! The records of the module block: globals and what describes the module as a whole.

use syclink_ir::{
    AddressSpace, AttributeListId, CallingConvention, Comdat, ComdatId, Global, GlobalKind, Id,
    Module, Type, TypeId, ValueId,
};

use super::directory::{Directory, Symbol};
use super::limits::Demand;
use super::record::{Record, narrow, optional_index};
use super::stream::Entry;
use super::{attributes, constants, types};
use crate::codes::{block, call, module as code, variable};
use crate::encoding::Coded;
use crate::error::{Error, Result};

pub fn read<'a>(directory: &Directory<'a>) -> Result<Module<'a>> {
    let stream = &directory.stream;
    let types = types::read(stream, directory.block(block::TYPES))?;
    let groups = directory.block(block::ATTRIBUTE_GROUPS);
    let lists = directory.block(block::ATTRIBUTE_LISTS);
    let module = Module {
        triple: directory.triple.clone(),
        attributes: attributes::read(stream, groups, lists, &types)?,
        types,
        sync_scopes: read_names(directory, block::SYNC_SCOPES)?,
        bundle_tags: read_names(directory, block::BUNDLE_TAGS)?,
        ..Module::default()
    };

    let mut reader = ModuleReader {
        module,
        values: Demand::default(),
        pointers: Default::default(),
    };
    reader.module.globals.reserve(directory.symbols.len());
    for (id, &ty) in reader.module.types.table.entries() {
        if let Type::Pointer(space) = ty {
            reader.pointers.insert(space, id);
        }
    }
    let mut cursor = stream.enter(directory.file.module);
    cursor.visit_while(|entry| match entry {
        Entry::Block(block) => Ok(block.id != block::FUNCTION),
        Entry::Record(record) => {
            reader.record(directory, record)?;
            Ok(true)
        }
    })?;

    let ModuleReader {
        mut module, values, ..
    } = reader;
    if let Some(block) = directory.block(block::CONSTANTS) {
        let globals = module.globals.len();
        module.constants = constants::read(stream, block, &module.types, globals..globals)?;
    }
    values.check(module.value_count(), "value")?;
    Ok(module)
}

fn read_names(directory: &Directory<'_>, block: u32) -> Result<Vec<String>> {
    let mut names = Vec::new();
    directory.records(block, |record| {
        names.push(record.text()?);
        Ok(())
    })?;
    Ok(names)
}

struct ModuleReader<'a> {
    module: Module<'a>,
    /// Initializers and the targets of aliases.
    values: Demand,
    pointers: rustc_hash::FxHashMap<AddressSpace, TypeId>,
}

impl<'a> ModuleReader<'a> {
    fn record(&mut self, directory: &Directory<'a>, mut record: Record<'_, 'a>) -> Result<()> {
        match record.code {
            code::DATA_LAYOUT => self.module.data_layout = record.text()?,
            code::SOURCE_FILE_NAME => self.module.source_file_name = record.bytes().collect(),
            code::ASSEMBLY => self.module.assembly = record.bytes().collect(),
            code::SECTION_NAME => self.module.sections.push(record.text()?),
            code::COMDAT => {
                self.module.comdats.push(Comdat {
                    name: directory.file.name(&mut record)?,
                    selection: record.coded()?,
                });
            }
            code::VARIABLE | code::FUNCTION | code::ALIAS => {
                let symbol = Symbol::read(&directory.file, &mut record)?;
                let value_type = record.ty(&self.module.types)?;
                let global = match record.code {
                    code::VARIABLE => self.variable(symbol, value_type, record.fields),
                    code::FUNCTION => self.function(symbol, value_type, record.fields),
                    _ => self.alias(symbol, value_type, record.fields),
                }?;
                self.module.globals.push(global);
            }
            code::VERSION | code::TRIPLE | code::SYMBOL_TABLE_OFFSET | code::HASH => {}
            code::ASSEMBLY_PROPERTY | code::GUID_LIST | code::INTEL_GUID_LIST => {}
            unknown => return Err(Error::unknown("module record", unknown)),
        }
        Ok(())
    }

    /// Later fields say nothing about device code, and are ignored. Intel's compiler appends two of
    /// its own.
    fn variable(
        &mut self,
        symbol: Symbol<'a>,
        value_type: TypeId,
        fields: &[u64],
    ) -> Result<Global<'a>> {
        let [
            bits,
            initializer,
            _linkage,
            alignment,
            section,
            visibility,
            thread_local,
            unnamed,
            external,
            _dll_storage,
            comdat,
            attributes,
            dso_local,
        ] = padded(fields);
        if bits & variable::EXPLICIT_TYPE == 0 || thread_local != 0 {
            return Err(Error::unsupported(format!(
                "`{}` is thread-local or has a typed pointer",
                symbol.name
            )));
        }
        let kind = GlobalKind::Variable {
            initializer: initializer
                .checked_sub(1)
                .map(|id| ValueId(self.values.note(id))),
            constant: bits & variable::CONSTANT != 0,
            externally_initialized: external != 0,
        };
        let space = bits >> variable::ADDRESS_SPACE_SHIFT;
        let common = CommonFields {
            space,
            visibility,
            unnamed,
            dso_local,
            alignment,
            section,
            comdat,
            attributes,
        };
        self.global(symbol, kind, value_type, common)
    }

    fn function(
        &mut self,
        symbol: Symbol<'a>,
        value_type: TypeId,
        fields: &[u64],
    ) -> Result<Global<'a>> {
        let [
            convention,
            _is_prototype,
            _linkage,
            attributes,
            alignment,
            section,
            visibility,
            collector,
            unnamed,
            prologue,
            _dll_storage,
            comdat,
            prefix,
            personality,
            dso_local,
            space,
        ] = padded(fields);
        if collector | prologue | prefix | personality != 0 {
            let what = "a personality, a garbage collector, or prefix or prologue data";
            return Err(Error::unsupported(format!("`{}` has {what}", symbol.name)));
        }
        if !matches!(self.module.types[value_type], Type::Function { .. })
            || convention > call::CONVENTION_MASK
        {
            return Err(Error::damaged(format!(
                "`{}` has no function type or calling convention",
                symbol.name
            )));
        }
        let convention = CallingConvention(convention as u16);
        let kind = GlobalKind::Function {
            convention,
            has_body: symbol.is_definition,
        };
        let common = CommonFields {
            space,
            visibility,
            unnamed,
            dso_local,
            alignment,
            section,
            comdat,
            attributes,
        };
        self.global(symbol, kind, value_type, common)
    }

    fn alias(
        &mut self,
        symbol: Symbol<'a>,
        value_type: TypeId,
        fields: &[u64],
    ) -> Result<Global<'a>> {
        let [
            space,
            target,
            _linkage,
            visibility,
            _dll_storage,
            _thread_local,
            unnamed,
            dso_local,
        ] = padded(fields);
        let kind = GlobalKind::Alias {
            target: ValueId(self.values.note(target)),
        };
        let common = CommonFields {
            space,
            visibility,
            unnamed,
            dso_local,
            ..CommonFields::default()
        };
        self.global(symbol, kind, value_type, common)
    }

    fn global(
        &mut self,
        symbol: Symbol<'a>,
        kind: GlobalKind,
        ty: TypeId,
        fields: CommonFields,
    ) -> Result<Global<'a>> {
        let module = &mut self.module;
        let address_space = AddressSpace(narrow(fields.space)?);
        let add_pointer = || module.types.table.push(Type::Pointer(address_space));
        let pointer_type = *self
            .pointers
            .entry(address_space)
            .or_insert_with(add_pointer);
        let visibility = Coded::decode(fields.visibility)?;
        let unnamed_address = Coded::decode(fields.unnamed)?;
        let alignment = Coded::decode(fields.alignment)?;
        let section = optional_index(fields.section, module.sections.len(), "section")?;
        let comdat = optional_index(fields.comdat, module.comdats.len(), "comdat")?;
        let list_count = module.attributes.lists.len();
        let attributes = optional_index(fields.attributes, list_count, "attribute list")?;
        Ok(Global {
            name: symbol.name,
            kind,
            value_type: ty,
            pointer_type,
            address_space,
            linkage: symbol.linkage,
            visibility,
            unnamed_address,
            dso_local: fields.dso_local != 0,
            alignment,
            section: section.map(|index| index as u32),
            comdat: comdat.map(ComdatId::from_index),
            attributes: attributes.map(AttributeListId::from_index),
        })
    }
}

/// The fields that globals of several kinds have, each in another place.
#[derive(Default)]
struct CommonFields {
    space: u64,
    visibility: u64,
    unnamed: u64,
    dso_local: u64,
    alignment: u64,
    section: u64,
    comdat: u64,
    attributes: u64,
}

/// The first fields of a record. Those that a writer left out are zero.
fn padded<const COUNT: usize>(fields: &[u64]) -> [u64; COUNT] {
    std::array::from_fn(|index| fields.get(index).copied().unwrap_or(0))
}
