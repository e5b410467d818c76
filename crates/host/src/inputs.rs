//! The files of a link, in the host linker's order.

use crate::linker_line::{InputMode, LinkerLine};
use crate::object_file::{InputArchive, InputObject};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use syclink_files::FileIdentity;
use syclink_formats::fat::DeviceCode;
use syclink_formats::target::TargetId;
use syclink_formats::{anchor, registered};
use syclink_plan::{Error, Output, Plan};

/// Something that the host linker reads.
#[derive(Debug)]
pub(crate) enum LinkItem<'a> {
    Object(Arc<InputObject<'a>>),
    /// An index into [`Inputs::archives`].
    Archive(usize),
    SharedLibrary(PathBuf, &'a [u8]),
}

/// What the host linker will read, in its order.
#[derive(Debug, Default)]
pub struct Inputs<'a> {
    pub(crate) items: Vec<(LinkItem<'a>, InputMode)>,
    /// Each archive once, however often it is named.
    pub(crate) archives: Vec<Arc<InputArchive<'a>>>,
    /// The name and the bytes of each SYCLBIN file that is to be joined.
    pub syclbins: Vec<(String, &'a [u8])>,
    /// The first `libsycl`, which is the one that the program will call.
    pub runtime: Option<PathBuf>,
    /// `None` if there is no host link.
    pub(crate) linker: Option<LinkerKind>,
    /// The linker's arguments, with what its scripts add.
    pub line: LinkerLine,
    /// The first input that seems to be missing or of no use.
    pub problem: Option<Problem>,
    /// The system's libraries and raw data, which hold no device code.
    pub(crate) unopened: Vec<FileIdentity>,
}

/// An input that the search could not use. The host linker may still find it, so it is asked.
#[derive(Debug)]
pub struct Problem {
    pub(crate) input: String,
    pub(crate) cause: &'static str,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.input, self.cause)
    }
}

/// Linkers that choose archive members in the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LinkerKind {
    /// GNU ld and gold.
    Gnu,
    Lld,
    /// mold and wild.
    Mold,
}

impl LinkerKind {
    pub fn of(program: &str) -> Self {
        let path = std::fs::canonicalize(program).unwrap_or_else(|_| program.into());
        match path.file_name().unwrap_or_default().to_string_lossy() {
            name if name.contains("lld") => Self::Lld,
            name if name.contains("mold") || name.contains("wild") => Self::Mold,
            _ => Self::Gnu,
        }
    }
}

impl<'a> Inputs<'a> {
    /// The file that the user asks for.
    pub fn output_path<'p>(&'p self, plan: &'p Plan) -> &'p Path {
        match &plan.output {
            Output::Wrapper(path) | Output::Syclbin { path, .. } | Output::Archive(path) => path,
            Output::Linked(_) | Output::Modules => {
                Path::new(self.line.output.as_deref().unwrap_or("a.out"))
            }
        }
    }

    pub(crate) fn objects(&self) -> impl Iterator<Item = &InputObject<'a>> {
        self.items.iter().filter_map(|(item, _)| match item {
            LinkItem::Object(object) => Some(&**object),
            _ => None,
        })
    }

    pub(crate) fn members(&self) -> impl Iterator<Item = &InputObject<'a>> {
        self.archives.iter().flat_map(|archive| &archive.members)
    }

    /// The archives of which every member is linked.
    pub(crate) fn whole_archives(&self) -> impl Iterator<Item = usize> {
        self.items.iter().filter_map(|(item, mode)| match *item {
            LinkItem::Archive(archive) if mode.whole_archive => Some(archive),
            _ => None,
        })
    }

    /// Whether the output is a program, to which no later link adds anything.
    pub fn is_for_program(&self) -> bool {
        self.linker.is_some() && !self.line.shared && !self.line.relocatable
    }

    /// Whether this file is one of the archives.
    pub fn has_archive(&self, path: &Path) -> bool {
        FileIdentity::of(path)
            .is_some_and(|id| self.archives.iter().any(|archive| archive.id() == Some(id)))
    }

    /// Whether the images depend on the host linker's choice of members.
    pub fn has_members_to_choose(&self) -> bool {
        self.members().any(InputObject::affects_images)
    }

    /// The files that the host linker reads and that hold no code, such as version scripts.
    pub fn other_files(&self) -> impl Iterator<Item = &Path> {
        self.line.other_files.iter().map(Path::new)
    }

    /// The device code of all objects and members, whether they are taken or not.
    pub fn device_code(&self) -> impl Iterator<Item = &DeviceCode<'a>> {
        self.objects()
            .chain(self.members())
            .flat_map(|object| &object.parts.device)
    }

    /// The name of the first object or member with device code that `is_wanted` accepts.
    pub fn first_with(&self, is_wanted: impl Fn(&DeviceCode<'a>) -> bool) -> Option<&str> {
        let mut objects = self.objects().chain(self.members());
        objects
            .find(|object| object.parts.device.iter().any(&is_wanted))
            .map(|object| object.name.as_str())
    }

    /// Adds to the refusal of a target the first file that has code for it.
    pub fn blame(&self, id: &TargetId, error: Error) -> Error {
        match (self.first_with(|code| code.id == *id), error) {
            (Some(file), Error::Unsupported { reason, detail }) => {
                Error::unsupported(reason, format_args!("{detail}, which {file} has code for"))
            }
            (_, error) => error,
        }
    }

    /// Whether an object, or an archive from `syclink archive`, has finished images.
    pub fn has_images(&self) -> bool {
        let has_images = |object: &InputObject<'_>| {
            registered::images(object.parts.host).is_ok_and(|images| !images.is_empty())
        };
        if self.objects().any(has_images) {
            return true;
        }
        for archive in &self.archives {
            if let Some((file, _)) = &archive.file
                && let Ok(Some(index)) = file.index()
            {
                let mut names = index.map_while(Result::ok).map(|(name, _)| name);
                if names.any(anchor::is_anchor) {
                    return true;
                }
            }
        }
        false
    }
}
