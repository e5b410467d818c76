//! Images that an earlier device link has finished, and that will register beside the new ones.

use crate::choice::MemberChoice;
use crate::files::Files;
use crate::inputs::{Inputs, LinkItem};
use crate::object_file::InputObject;
use rayon::prelude::*;
use std::path::Path;
use std::time::SystemTime;
use syclink_formats::anchor;
use syclink_formats::host::{self, Role};
use syclink_formats::registered::{self, RegisteredImage};
use syclink_plan::{Error, Output, Plan, Result, SyclRuntime};

/// An input that may register images.
#[derive(Debug)]
pub struct FinishedInput<'a> {
    /// The name in messages.
    pub name: String,
    /// The ELF file.
    pub bytes: &'a [u8],
    /// Whose kernels its images have.
    pub kind: FinishedKind,
    /// When it was written, if it is a file of its own.
    pub modified: Option<SystemTime>,
    /// Its images. One that cannot be read is left to the runtime.
    pub images: Vec<RegisteredImage<'a>>,
}

/// Whose kernels a [`FinishedInput`] has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FinishedKind {
    /// Those of other inputs, which may have changed since. It has no host code.
    Wrapper,
    /// Those of the host code that comes with it into the output.
    Object,
    /// Those of its own host code, in a shared library.
    Library,
}

impl<'a> FinishedInput<'a> {
    fn of_library(path: &Path, bytes: &'a [u8]) -> Self {
        Self::new(path.display().to_string(), bytes, FinishedKind::Library)
    }

    fn new(name: String, bytes: &'a [u8], kind: FinishedKind) -> Self {
        Self {
            name,
            bytes,
            kind,
            modified: None,
            images: registered::images(bytes).unwrap_or_default(),
        }
    }

    /// Fails if it has images for another runtime, which would crash on them before `main`.
    pub fn check_runtime(&self, runtime: &SyclRuntime) -> Result<()> {
        let mut abis = self.images.iter().map(|image| image.abi);
        let Some(abi) = abis.find(|&abi| abi != runtime.abi) else {
            return Ok(());
        };
        let cause = format_args!(
            "its images were linked for {abi}, and would crash {runtime}, which this link takes; \
            build the file again with this release, or link with a {abi}"
        );
        Err(Error::file(&self.name, cause))
    }
}

impl<'a> Files<'a> {
    /// The shared libraries that have been opened, with their images.
    pub fn libraries(&self) -> Vec<FinishedInput<'a>> {
        self.shared_libraries()
            .iter()
            .map(|(path, bytes)| FinishedInput::of_library(path, bytes))
            .collect()
    }
}

impl<'a> Inputs<'a> {
    /// The inputs with images, of those that go into the output or that it loads.
    pub fn finished(&self, plan: &Plan, choice: &MemberChoice) -> Vec<FinishedInput<'a>> {
        if !plan.keeps_host_code() {
            return Vec::new();
        }
        let _phase = tracing::info_span!("check").entered();
        let orphans = self.orphaned_images();
        let is_archive = matches!(plan.output, Output::Archive(_));
        let objects = choice
            .linked(self)
            .filter(|object| !is_archive || !orphans.contains(&object.parts.host.as_ptr()));
        let of_object = |object: &InputObject<'a>| {
            let images = registered::images(object.parts.host)
                .ok()
                .filter(|images| !images.is_empty())?;
            let kind = if self.is_wrapper(object) {
                FinishedKind::Wrapper
            } else {
                FinishedKind::Object
            };
            let modified = object.file.map(|(_, modified)| modified);
            Some(FinishedInput {
                name: object.name.clone(),
                bytes: object.parts.host,
                kind,
                modified,
                images,
            })
        };
        let mut finished: Vec<_> = Vec::from_iter(objects)
            .into_par_iter()
            .filter_map(of_object)
            .collect();
        if !is_archive {
            let bundled = Vec::from_iter(self.bundled_wrappers(choice)).into_par_iter();
            let read = |(name, bytes): (&str, _)| {
                FinishedInput::new(name.into(), bytes, FinishedKind::Object)
            };
            finished.par_extend(bundled.map(read));
        }
        finished.par_extend(self.items.par_iter().filter_map(|(item, _)| match item {
            LinkItem::SharedLibrary(path, bytes) => Some(FinishedInput::of_library(path, bytes)),
            _ => None,
        }));
        finished.retain(|input| !input.images.is_empty());
        finished
    }

    fn is_wrapper(&self, object: &InputObject<'_>) -> bool {
        if object.holds_archives_images() {
            // The members that these images were made from have lost their device code. So a fat
            // member was added later, and the images may be out of date.
            let is_here = |member: &InputObject<'_>| std::ptr::eq(member, object);
            let archive = self
                .archives
                .iter()
                .find(|archive| archive.members.iter().any(is_here));
            return archive.is_some_and(|archive| archive.members.iter().any(InputObject::is_fat));
        }
        let symbols = host::symbols(object.parts.host)
            .ok()
            .flatten()
            .unwrap_or_default();
        symbols
            .iter()
            .all(|&(name, role)| role == Role::Needs || anchor::is_anchor(name))
    }

    /// The wrapper objects that `-fno-sycl-rdc` has put into fat objects, each with the name of its
    /// object.
    pub(crate) fn bundled_wrappers(
        &self,
        choice: &MemberChoice,
    ) -> impl Iterator<Item = (&str, &'a [u8])> {
        choice.linked(self).flat_map(|object| {
            let finished = object
                .parts
                .device
                .iter()
                .filter(|code| code.id.is_finished());
            finished.map(|code| (object.name.as_str(), code.bytes))
        })
    }
}
