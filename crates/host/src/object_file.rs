//! The kinds of file that a linker reads.

use crate::script::Statement;
use std::sync::Arc;
use std::time::SystemTime;
use syclink_files::{FileId, Mapping};
use syclink_formats::archive::{self, MemberOffset};
use syclink_formats::fat::FatObject;
use syclink_formats::host::{self, Role};
use syclink_plan::{Error, InFile, Result};

/// The name of the member in which `syclink archive` puts the images.
pub(crate) const IMAGES_MEMBER: &str = "sycl_images.o";

#[derive(Clone, Debug, Default)]
pub(crate) struct Object<'a> {
    pub name: String,
    /// The name that it has in its archive.
    pub member_name: &'a [u8],
    /// Its own file and that file's time. The member of an ordinary archive has none.
    pub file: Option<(FileId, SystemTime)>,
    pub parts: FatObject<'a>,
    /// Whether the file is a bundle, which the host linker cannot read.
    pub is_bundle: bool,
}

impl Object<'_> {
    pub fn holds_archives_images(&self) -> bool {
        self.member_name == IMAGES_MEMBER.as_bytes()
    }

    /// Whether a device link has to know if the host linker takes it.
    pub fn affects_images(&self) -> bool {
        !self.parts.device.is_empty() || self.holds_archives_images()
    }
}

#[derive(Debug, Default)]
pub(crate) struct Archive<'a> {
    pub name: String,
    pub members: Vec<Object<'a>>,
    /// The place of each member, in ascending order.
    pub offsets: Vec<MemberOffset>,
    /// Absent for an object that only acts as an archive.
    pub file: Option<(archive::Archive<'a>, &'a Mapping)>,
}

impl<'a> Archive<'a> {
    pub fn affects_images(&self) -> bool {
        self.members.iter().any(Object::affects_images)
    }

    pub fn id(&self) -> Option<FileId> {
        match &self.file {
            Some((_, mapping)) => Some(mapping.id),
            None => self.members.first()?.file.map(|(id, _)| id),
        }
    }

    /// Gives `visit` each symbol that a member defines, with the member's position, in the order of
    /// the index.
    pub fn for_each_definition(&self, mut visit: impl FnMut(&'a [u8], usize)) -> Result<()> {
        let index = self
            .file
            .as_ref()
            .map(|(file, _)| file.index())
            .transpose()
            .in_file(&self.name)?
            .flatten();
        let Some(index) = index else {
            for (position, member) in self.members.iter().enumerate() {
                let symbols = host::symbols(member.parts.host)
                    .in_file(&member.name)?
                    .unwrap_or_default();
                symbols
                    .iter()
                    .filter(|(_, role)| *role != Role::Needs)
                    .for_each(|(name, _)| visit(name, position));
            }
            return Ok(());
        };
        let mut position = 0;
        for entry in index {
            let (name, offset) = entry.in_file(&self.name)?;
            if self.offsets.get(position) != Some(&offset) {
                let absent = |_| {
                    Error::file(
                        &self.name,
                        "cut short or damaged: its index names an absent member",
                    )
                };
                position = self.offsets.binary_search(&offset).map_err(absent)?;
            }
            visit(name, position);
        }
        Ok(())
    }

    pub fn release(&self) {
        self.file.iter().for_each(|(_, mapping)| mapping.release());
    }
}

#[derive(Clone, Debug)]
pub(crate) enum File<'a> {
    Object(Arc<Object<'a>>),
    Archive(Arc<Archive<'a>>),
    SharedLibrary(&'a [u8]),
    Syclbin(&'a [u8]),
    /// The statements, if the text is a linker script.
    Text(Option<Arc<[Statement]>>),
}

impl File<'_> {
    /// A linker that searches for a library passes such a file by.
    pub fn is_for_other_machine(&self) -> bool {
        match self {
            Self::Object(object) => host::is_for_other_machine(object.parts.host),
            Self::Archive(archive) => archive
                .members
                .first()
                .is_some_and(|it| host::is_for_other_machine(it.parts.host)),
            Self::SharedLibrary(bytes) => host::is_for_other_machine(bytes),
            Self::Syclbin(_) | Self::Text(_) => false,
        }
    }
}
