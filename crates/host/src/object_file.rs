//! The kinds of file that a linker reads.

use crate::script::Statement;
use std::sync::Arc;
use std::time::SystemTime;
use syclink_files::{FileIdentity, Mapping};
use syclink_formats::archive::{self, MemberOffset};
use syclink_formats::fat::FatObject;
use syclink_formats::host::{self, Role};
use syclink_formats::magic::Magic;
use syclink_plan::{Error, InFile, Result};

/// The name of the member in which `syclink archive` puts the images.
pub(crate) const IMAGES_MEMBER: &str = "sycl_images.o";

#[derive(Clone, Debug, Default)]
pub(crate) struct InputObject<'a> {
    pub name: String,
    /// The name that it has in its archive.
    pub member_name: &'a [u8],
    /// Its own file and that file's time. The member of an ordinary archive has none.
    pub file: Option<(FileIdentity, SystemTime)>,
    pub parts: FatObject<'a>,
    /// Whether the file is a bundle, which the host linker cannot read.
    pub is_bundle: bool,
}

impl InputObject<'_> {
    /// Whether its host code is LLVM's bitcode, as after `-flto`.
    pub fn is_bitcode(&self) -> bool {
        Magic::of(self.parts.host) == Some(Magic::Bitcode)
    }

    /// Whether it has device code that is yet to be linked, or that `-fno-sycl-rdc` has finished.
    pub fn is_fat(&self) -> bool {
        !self.parts.device.is_empty()
    }

    /// Whether it is the member in which `syclink archive` has put the images.
    pub fn holds_archives_images(&self) -> bool {
        self.member_name == IMAGES_MEMBER.as_bytes()
    }

    /// Whether a device link has to know if the host linker takes it.
    pub fn affects_images(&self) -> bool {
        self.is_fat() || self.holds_archives_images()
    }
}

#[derive(Debug, Default)]
pub(crate) struct InputArchive<'a> {
    pub name: String,
    pub members: Vec<InputObject<'a>>,
    /// The place of each member, in ascending order.
    pub offsets: Vec<MemberOffset>,
    /// Absent for an object that only acts as an archive.
    pub file: Option<(archive::Archive<'a>, &'a Mapping)>,
}

impl<'a> InputArchive<'a> {
    pub fn affects_images(&self) -> bool {
        self.members.iter().any(InputObject::affects_images)
    }

    pub fn id(&self) -> Option<FileIdentity> {
        match &self.file {
            Some((_, mapping)) => Some(mapping.id),
            None => self.members.first()?.file.map(|(id, _)| id),
        }
    }

    /// Gives `visit` each symbol that a member defines, with the member's position, in the order of
    /// the index.
    pub fn for_each_definition(&self, mut visit: impl FnMut(&'a [u8], usize)) -> Result<()> {
        let index = match &self.file {
            Some((file, _)) => file.index().in_file(&self.name)?,
            None => None,
        };
        let Some(index) = index else {
            for (position, member) in self.members.iter().enumerate() {
                let symbols = host::symbols(member.parts.host)
                    .in_file(&member.name)?
                    .unwrap_or_default();
                for (name, role) in symbols {
                    if role != Role::Needs {
                        visit(name, position);
                    }
                }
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

    /// Gives back the memory of the pages that were read.
    pub fn release(&self) {
        if let Some((_, mapping)) = &self.file {
            mapping.release();
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum InputFile<'a> {
    Object(Arc<InputObject<'a>>),
    Archive(Arc<InputArchive<'a>>),
    SharedLibrary(&'a [u8]),
    Syclbin(&'a [u8]),
    /// The statements, if the text is a linker script.
    Text(Option<Arc<[Statement]>>),
}

impl InputFile<'_> {
    /// A linker that searches for a library passes such a file by.
    pub fn is_for_other_machine(&self) -> bool {
        match self {
            Self::Object(object) => host::is_for_other_machine(object.parts.host),
            Self::Archive(archive) => archive
                .members
                .first()
                .is_some_and(|first| host::is_for_other_machine(first.parts.host)),
            Self::SharedLibrary(bytes) => host::is_for_other_machine(bytes),
            Self::Syclbin(_) | Self::Text(_) => false,
        }
    }
}
