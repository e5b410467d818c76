//! The files of a link, and the device code in them.

mod advice;
mod anchored;
mod choice;
mod files;
mod finished;
mod search;
mod selection;
mod store;
#[cfg(test)]
mod tests;

pub use advice::{Mismatch, Whereabouts};
pub use choice::Choice;
pub(crate) use choice::Witnesses;
pub use files::Files;
pub use finished::{Holder, HolderKind};
pub(crate) use selection::Linker;
pub use store::Store;

use crate::error::{Error, Result};
use crate::linker_line::{LinkerLine, Mode};
use crate::plan::SPIR64;
use crate::{Plan, Target};
use files::{Archive, Object};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use syclink_files::FileId;
use syclink_formats::fat::{DeviceCode, FINISHED_MARK};
use syclink_formats::magic::Magic;
use syclink_formats::{anchor, registered};

/// Something that the host linker reads.
#[derive(Debug)]
enum Item<'a> {
    Object(Arc<Object<'a>>),
    /// An index into [`Inputs::archives`].
    Archive(usize),
    SharedLibrary(PathBuf, &'a [u8]),
}

/// What the host linker will read, in its order.
#[derive(Debug, Default)]
pub struct Inputs<'a> {
    items: Vec<(Item<'a>, Mode)>,
    /// Each archive once, however often it is named.
    archives: Vec<Arc<Archive<'a>>>,
    /// The name and the bytes of each SYCLBIN file that is to be joined.
    pub syclbins: Vec<(String, &'a [u8])>,
    /// The first `libsycl`, which is the one that the program will call.
    pub(crate) runtime: Option<PathBuf>,
    linker: Option<String>,
    pub(crate) line: LinkerLine,
    /// The first input that seems to be missing or of no use, and why. The host linker has the last word on it.
    pub(crate) doubt: Option<(String, &'static str)>,
    /// The system's libraries and raw data, which hold no device code.
    pub(crate) unopened: Vec<FileId>,
}

/// Where a module comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// An object or a source.
    Object,
    /// An archive.
    Member {
        /// Whether the host linker takes the member.
        taken: bool,
    },
}

/// The device code of one object for one target.
#[derive(Debug)]
pub struct Module<'a> {
    /// The name in messages: `a.o`, or `libk.a(b.o)`.
    pub name: &'a str,
    /// The bundle id of its target.
    pub id: &'a str,
    /// When its object was written, if that is a file of its own.
    pub modified: Option<SystemTime>,
    /// Bitcode or SPIR-V.
    pub bytes: &'a [u8],
    /// Whether `bytes` is SPIR-V.
    pub is_spirv: bool,
    /// Where it comes from.
    pub origin: Origin,
    /// For a member, the non-local names that it defines, if it lists them.
    pub defined: Option<Vec<&'a str>>,
}

impl Module<'_> {
    /// Whether its host code is part of the output.
    pub fn is_taken(&self) -> bool {
        self.origin != Origin::Member { taken: false }
    }
}

fn is_module(code: &DeviceCode<'_>) -> bool {
    let is_readable = matches!(code.magic, Some(Magic::Bitcode | Magic::SpirV));
    is_readable && code.id.starts_with("sycl-") && !code.id.contains(FINISHED_MARK)
}

impl<'a> Inputs<'a> {
    /// Finds and opens the inputs. Sources count only once they have been compiled.
    pub fn find(plan: &Plan, files: &Files<'a>) -> Result<Self> {
        search::Search::run(plan, files)
    }

    /// The file that the host linker writes, if it runs.
    pub(crate) fn host_output(&self) -> Option<&Path> {
        self.linker.as_ref().map(|_| Path::new(self.line.output.as_deref().unwrap_or("a.out")))
    }

    pub(crate) fn objects(&self) -> impl Iterator<Item = &Object<'a>> {
        self.items.iter().filter_map(|(item, _)| if let Item::Object(object) = item { Some(&**object) } else { None })
    }

    fn members(&self) -> impl Iterator<Item = &Object<'a>> {
        self.archives.iter().flat_map(|archive| &archive.members)
    }

    /// The objects, then the members that are taken.
    fn linked(&self, choice: &Choice) -> impl Iterator<Item = &Object<'a>> {
        self.objects().chain(self.members().zip(choice.taken()).filter(|&(_, taken)| taken).map(|(member, _)| member))
    }

    /// Whether the output is a program, to which no later link adds anything.
    pub fn make_program(&self) -> bool {
        self.linker.is_some() && !self.line.shared && !self.line.relocatable
    }

    /// Whether this file is one of the archives.
    pub fn has_archive(&self, path: &Path) -> bool {
        FileId::of(path).is_some_and(|id| self.archives.iter().any(|archive| archive.id() == Some(id)))
    }

    /// Whether the images depend on the host linker's choice of members.
    pub fn has_members_to_choose(&self) -> bool {
        self.members().any(Object::bears_on_images)
    }

    /// The files that the host linker reads and that hold no code, such as version scripts.
    pub fn other_files(&self) -> impl Iterator<Item = &Path> {
        self.line.other_files.iter().map(Path::new)
    }

    pub(crate) fn device_code(&self) -> impl Iterator<Item = &DeviceCode<'a>> {
        self.objects().chain(self.members()).flat_map(|object| &object.parts.device)
    }

    pub(crate) fn first_with_device_code(&self) -> Option<String> {
        self.objects().chain(self.members()).find(|it| it.parts.device.iter().any(is_module)).map(|it| it.name.clone())
    }

    /// Adds to the refusal of a target the first file that has code for it.
    pub(crate) fn blame(&self, id: &str, error: Error) -> Error {
        let holder = self.objects().chain(self.members()).find(|it| it.parts.device.iter().any(|code| code.id == id));
        match (holder, error) {
            (Some(holder), Error::Unsupported { reason, detail }) => {
                Error::unsupported(reason, format_args!("{detail}, which {} has code for", holder.name))
            }
            (_, error) => error,
        }
    }

    /// The bundle ids that the program itself was compiled for: those of its objects, or else of its first fat archive.
    ///
    /// Libraries such as oneMKL carry code for more targets than a link wants. So another member adds a target only if it
    /// is taken and has code for none of these.
    pub(crate) fn own_targets(&self) -> Result<BTreeSet<&str>> {
        fn ids<'o>(objects: impl IntoIterator<Item = &'o Object<'o>>) -> BTreeSet<&'o str> {
            objects.into_iter().flat_map(|object| &object.parts.device).map(|code| code.id.as_str()).collect()
        }
        let whole = self.items.iter().flat_map(|(item, mode)| match item {
            Item::Archive(id) if mode.whole_archive => &self.archives[*id].members[..],
            _ => &[],
        });
        let of_archives = self.archives.iter().map(|archive| ids(&archive.members));
        let mut candidates = std::iter::once(ids(self.objects().chain(whole))).chain(of_archives);
        let mut own = candidates.find(|ids| !ids.is_empty()).unwrap_or_default();
        if self.members().any(|member| !member.parts.device.is_empty() && ids([member]).is_disjoint(&own)) {
            for compiled in self.linked(&Choice::foretell(self)?).map(|object| ids([object])) {
                if compiled.is_disjoint(&own) {
                    own.extend(compiled.iter().filter(|&&id| id == SPIR64 || !compiled.contains(SPIR64)));
                }
            }
        }
        Ok(own)
    }

    /// Whether an object, or an archive from `syclink archive`, has finished images.
    pub(crate) fn has_images(&self) -> bool {
        let indexes = self.archives.iter().filter_map(|archive| archive.file.as_ref()?.0.index().ok()?);
        self.objects().any(|object| registered::images(object.parts.host).is_ok_and(|images| !images.is_empty()))
            || indexes
                .flat_map(|index| index.map_while(std::result::Result::ok))
                .any(|(name, _)| anchor::is_anchor(name))
    }

    /// The modules for `target`: those of objects, then those of members, each in link order.
    pub fn modules(&self, target: &Target, choice: &Choice) -> Result<Vec<Module<'_>>> {
        self.modules_where(choice, |_, code| code.id == target.bundle_id)
    }

    /// The modules for all targets.
    pub fn all_modules(&self, choice: &Choice) -> Result<Vec<Module<'_>>> {
        self.modules_where(choice, |_, code| is_module(code))
    }

    /// The modules of the objects and members that have code for no target of the plan.
    pub fn unlinked_modules(&self, plan: &Plan, choice: &Choice) -> Result<Vec<Module<'_>>> {
        let is_linked = |code: &DeviceCode<'_>| plan.targets.iter().any(|target| target.bundle_id == code.id);
        self.modules_where(choice, |object, code| is_module(code) && !object.parts.device.iter().any(is_linked))
    }

    fn modules_where(
        &self,
        choice: &Choice,
        is_wanted: impl Fn(&Object<'_>, &DeviceCode<'_>) -> bool,
    ) -> Result<Vec<Module<'_>>> {
        let objects = self.objects().map(|object| (object, Origin::Object));
        let members = self.members().zip(choice.taken()).map(|(member, taken)| (member, Origin::Member { taken }));
        let mut modules = Vec::new();
        for (object, origin) in objects.chain(members) {
            // What `ld -r` joined from objects of both models has a list for only a part of its code.
            let is_listed = |code: &DeviceCode<'_>| !code.is_new_model() && code.magic == Some(Magic::Bitcode);
            for code in object.parts.device.iter().filter(|code| is_wanted(object, code)) {
                if !matches!(code.magic, Some(Magic::Bitcode | Magic::SpirV)) {
                    let cause = format_args!("its code for {} is neither bitcode nor SPIR-V", code.id);
                    return Err(Error::file(&object.name, cause));
                }
                let symbols = object.parts.symbols.as_ref().filter(|_| origin != Origin::Object && is_listed(code));
                modules.push(Module {
                    name: &object.name,
                    id: &code.id,
                    modified: object.file.map(|(_, modified)| modified),
                    bytes: code.bytes,
                    is_spirv: code.magic == Some(Magic::SpirV),
                    origin,
                    defined: symbols.map(|symbols| symbols.names(&code.id).collect()),
                });
            }
        }
        Ok(modules)
    }
}
