//! Static archives, thin ones too.

use crate::error::{Malformed, damaged};
use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember};
use object::read::archive::{self, ArchiveFile};
use std::io::{self, Seek, Write};

/// An archive. Nothing but its first headers is read until it is asked for.
#[derive(Clone, Copy, Debug)]
pub struct Archive<'a> {
    bytes: &'a [u8],
    file: ArchiveFile<'a>,
}

/// Where a member's header is. The index names members in this way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct MemberOffset(u64);

/// A file in an archive.
#[derive(Clone, Copy, Debug)]
pub struct ArchiveMember<'a> {
    /// The name; in a thin archive, the path from the archive's folder.
    pub name: &'a [u8],
    /// The place in the archive.
    pub offset: MemberOffset,
    /// The content, unless the archive is thin.
    pub bytes: Option<&'a [u8]>,
}

/// A symbol, and the member that defines it.
pub type IndexEntry<'a> = (&'a [u8], MemberOffset);

impl<'a> Archive<'a> {
    /// Reads the first headers.
    pub fn read(bytes: &'a [u8]) -> Result<Self, Malformed> {
        Ok(Self {
            bytes,
            file: ArchiveFile::parse(bytes).map_err(damaged("archive"))?,
        })
    }

    /// Whether the members are files of their own.
    pub fn is_thin(&self) -> bool {
        self.file.is_thin()
    }

    /// The members, in order.
    pub fn members(&self) -> impl Iterator<Item = Result<ArchiveMember<'a>, Malformed>> {
        self.file
            .members()
            .map(|member| self.member(&member.map_err(damaged("archive"))?))
    }

    fn member(&self, member: &archive::ArchiveMember<'a>) -> Result<ArchiveMember<'a>, Malformed> {
        let header = member
            .header()
            .ok_or_else(|| Malformed::new("an AIX archive"))?;
        let offset = (std::ptr::from_ref(header).addr() - self.bytes.as_ptr().addr()) as u64;
        let bytes = member.data(self.bytes).map_err(|_| {
            let name = String::from_utf8_lossy(member.name());
            Malformed::new(format_args!(
                "the archive is cut short in the member {name} at offset {offset}"
            ))
        })?;
        Ok(ArchiveMember {
            name: member.name(),
            offset: MemberOffset(offset),
            bytes: (!member.is_thin()).then_some(bytes),
        })
    }

    /// The symbol index, if there is one.
    pub fn index(
        &self,
    ) -> Result<Option<impl Iterator<Item = Result<IndexEntry<'a>, Malformed>>>, Malformed> {
        let Some(symbols) = self.file.symbols().map_err(damaged("archive index"))? else {
            return Ok(None);
        };
        Ok(Some(symbols.map(|symbol| {
            let symbol = symbol.map_err(damaged("archive index"))?;
            Ok((symbol.name(), MemberOffset(symbol.offset().0)))
        })))
    }
}

/// Writes an archive of named members in the GNU format, with an index and without times or owners.
pub fn write(
    members: &[(String, impl AsRef<[u8]>)],
    out: &mut (impl Write + Seek),
) -> io::Result<()> {
    let members = Vec::from_iter(members.iter().map(|(name, content)| {
        NewArchiveMember::new(content, &DEFAULT_OBJECT_READER, name.clone())
    }));
    let is_thin = false;
    let is_arm64ec = None;
    ar_archive_writer::write_archive_to_stream(out, &members, ArchiveKind::Gnu, is_thin, is_arm64ec)
}
