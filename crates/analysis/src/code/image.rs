//! The code of one image or module, which is decoded when it is first needed.

use super::listing::{DefinitionId, hash};
use super::program::Program;
use super::spirv::ConstantNames;
use crate::item::DeviceItem;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::OnceLock;
use syclink_files::Store;
use syclink_formats::magic::Magic;
use syclink_formats::names::without_unique_prefix;
use syclink_formats::property::{self, CONSTANTS, ConstantPart};
use syclink_formats::spirv;
use syclink_plan::{Error, InFile, Result};

pub(crate) struct ImageCode<'a> {
    pub item: &'a DeviceItem<'a>,
    /// Names it in messages.
    place: String,
    store: &'a Store,
    stored_digest: OnceLock<u64>,
    portable: OnceLock<Result<Portable<'a>, String>>,
}

/// The image itself, or the SPIR-V that a back end has kept in it.
#[derive(Default)]
struct Portable<'a> {
    /// `ld -r` joins several modules of bitcode.
    programs: Vec<Program<'a>>,
    /// Of the SPIR-V in a native image.
    kept_digest: Option<u64>,
}

impl<'a> ImageCode<'a> {
    pub fn new(item: &'a DeviceItem<'a>, place: String, store: &'a Store) -> Self {
        Self {
            item,
            place,
            store,
            stored_digest: OnceLock::new(),
            portable: OnceLock::new(),
        }
    }

    /// Equal digests mean the same bytes, for the same specialization constants.
    pub(super) fn stored_digest(&self) -> u64 {
        *self.stored_digest.get_or_init(|| {
            let constants = BTreeMap::from_iter(self.constant_names());
            hash((self.item.image.code, constants))
        })
    }

    /// None if it has only machine code.
    pub fn programs(&self) -> Result<&[Program<'a>]> {
        Ok(&self.portable()?.programs)
    }

    /// A kernel or an exported function, unless there is only machine code.
    pub fn entry(&self, name: &str) -> Result<Option<(&Program<'a>, DefinitionId)>> {
        let mut programs = self.programs()?.iter();
        Ok(programs.find_map(|program| Some((program, program.entry(name)?))))
    }

    /// Whether a back end has made both images of the very same SPIR-V.
    pub(super) fn has_same_input(&self, other: &ImageCode<'_>) -> Result<bool> {
        let digest = self.portable()?.kept_digest;
        Ok(digest.is_some() && digest == other.portable()?.kept_digest)
    }

    /// Emulated specialization constants are in a buffer, at these offsets.
    pub(super) fn constant_offsets(&self) -> BTreeMap<&str, usize> {
        let mut offsets = BTreeMap::new();
        let mut offset = 0;
        for (name, layout) in property::in_set(&self.item.image.properties, CONSTANTS) {
            offsets.insert(without_unique_prefix(name), offset);
            offset += ConstantPart::all(layout)
                .last()
                .map_or(0, |part| part.range().end);
        }
        offsets
    }

    fn portable(&self) -> Result<&Portable<'a>> {
        let read = || self.read().map_err(|error| error.to_string());
        self.portable
            .get_or_init(read)
            .as_ref()
            .map_err(Error::message)
    }

    fn read(&self) -> Result<Portable<'a>> {
        let place = &self.place;
        let code = self.item.image.plain_code().in_file(place)?;
        let mut portable = Portable::default();
        if let Some(module) = spirv::in_image(&code) {
            let program = Program::of_spirv(place.clone(), module, &self.constant_names())?;
            portable.programs.push(program);
            if module.len() < code.len() {
                portable.kept_digest = Some(hash(module));
            }
        } else if Magic::of(&code) == Some(Magic::Bitcode) {
            let bitcode = match code {
                Cow::Borrowed(bytes) => bytes,
                Cow::Owned(bytes) => self.store.keep(bytes),
            };
            for module in syclink_bitcode::split_modules(bitcode).in_file(place)? {
                portable
                    .programs
                    .push(Program::of_bitcode(place.clone(), module)?);
            }
        }
        Ok(portable)
    }

    fn constant_names(&self) -> ConstantNames {
        let mut names = ConstantNames::default();
        for (name, layout) in property::in_set(&self.item.image.properties, CONSTANTS) {
            for part in ConstantPart::all(layout) {
                if let Some(id) = part.id {
                    names.insert(
                        id,
                        format!("{}+{}", without_unique_prefix(name), part.offset),
                    );
                }
            }
        }
        names
    }
}
