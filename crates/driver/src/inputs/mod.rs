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
pub use files::Files;
pub(crate) use selection::Linker;
pub use store::Store;

use crate::error::{Error, Result};
use crate::linker_line::{LinkerLine, Mode};
use crate::{Plan, Target};
use files::{Archive, Object};
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use syclink_formats::fat::DeviceCode;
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
    /// The first input that seems to be missing or of no use. The host linker has the last word on it.
    pub(crate) doubt: Option<Error>,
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
    /// Bitcode or SPIR-V.
    pub bytes: &'a [u8],
    /// Whether `bytes` is SPIR-V.
    pub is_spirv: bool,
    /// Where it comes from.
    pub origin: Origin,
    /// For a member, the non-local names that it defines, if it lists them.
    pub defined: Option<Vec<&'a str>>,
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

    pub(crate) fn device_code(&self) -> impl Iterator<Item = &DeviceCode<'a>> {
        self.objects().chain(self.members()).flat_map(|object| &object.parts.device)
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
    /// Libraries such as oneMKL carry code for more targets than a link wants.
    pub(crate) fn own_targets(&self) -> BTreeSet<&str> {
        fn ids<'o>(objects: impl IntoIterator<Item = &'o Object<'o>>) -> BTreeSet<&'o str> {
            objects.into_iter().flat_map(|object| &object.parts.device).map(|code| code.id.as_str()).collect()
        }
        let whole = self.items.iter().flat_map(|(item, mode)| match item {
            Item::Archive(id) if mode.whole_archive => &self.archives[*id].members[..],
            _ => &[],
        });
        let of_archives = self.archives.iter().map(|archive| ids(&archive.members));
        std::iter::once(ids(self.objects().chain(whole)))
            .chain(of_archives)
            .find(|ids| !ids.is_empty())
            .unwrap_or_default()
    }

    /// The target and the name of each entry that needs no new image, because the build has linked its code itself.
    pub fn registered_entries(&self, plan: &Plan) -> HashSet<(&'a str, &'a str)> {
        let images =
            self.objects().filter(|_| plan.is_unasked).flat_map(|it| registered::images(it.parts.host)).flatten();
        images.flat_map(|image| image.entries.into_iter().map(move |entry| (image.target, entry))).collect()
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
        let objects = self.objects().map(|object| (object, Origin::Object));
        let members = self.members().zip(choice.taken()).map(|(member, taken)| (member, Origin::Member { taken }));
        let mut modules = Vec::new();
        for (object, origin) in objects.chain(members) {
            // What `ld -r` joined from objects of both models has a list for only a part of its code.
            let is_listed = |code: &DeviceCode<'_>| !code.is_new_model() && code.magic == Some(Magic::Bitcode);
            for code in object.parts.device.iter().filter(|code| code.id == target.bundle_id) {
                if !matches!(code.magic, Some(Magic::Bitcode | Magic::SpirV)) {
                    let cause = format_args!("its code for {} is neither bitcode nor SPIR-V", code.id);
                    return Err(Error::file(&object.name, cause));
                }
                let symbols = object.parts.symbols.as_ref().filter(|_| origin != Origin::Object && is_listed(code));
                modules.push(Module {
                    name: &object.name,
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
