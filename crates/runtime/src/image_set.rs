//! The images of all files that are loaded.

use crate::error::{Error, Result};
use crate::image::{FileId, Image};
use crate::names;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::path::Path;
use std::sync::Arc;
use syclink_formats::magic::Magic;
use syclink_formats::names::FREE_FUNCTION;
use syclink_formats::property::{self, EXPORTS};
use syclink_formats::registered::{self, RegisteredImage};
use syclink_formats::syclbin::{self, Syclbin};

/// The images of any number of files, which share their kernels' names and their exports.
#[derive(Debug, Default)]
pub struct ImageSet {
    files: BTreeMap<FileId, Vec<Arc<Image>>>,
    loads: usize,
    /// In the order of loading.
    kernels: HashMap<String, Vec<Arc<Image>>>,
    exports: HashMap<String, Vec<Arc<Image>>>,
}

impl ImageSet {
    /// Adds a SYCLBIN file in any state, or a program, shared library or wrapper object.
    ///
    /// # Safety
    ///
    /// The images must be sound, as the code of a shared library must be. Drivers parse them inside
    /// this process, and may do anything with a damaged one. Nothing can check that for native
    /// code.
    #[allow(unsafe_code)]
    pub unsafe fn load(&mut self, path: impl AsRef<Path>) -> Result<FileId> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let bytes = std::fs::read(path).map_err(|cause| Error::File(format!("{name}: {cause}")))?;
        // SAFETY: the caller vouches for the images.
        unsafe { self.load_bytes(&name, &bytes) }
    }

    /// Adds the content of such a file. `name` is for messages.
    ///
    /// # Safety
    ///
    /// As for [`Self::load`].
    #[allow(unsafe_code)]
    pub unsafe fn load_bytes(&mut self, name: &str, bytes: &[u8]) -> Result<FileId> {
        let fail = |cause: &dyn fmt::Display| Error::File(format!("{name}: {cause}"));
        let images = match Magic::of(bytes) {
            _ if syclbin::is_syclbin(bytes) => {
                Syclbin::read(bytes).map_err(|cause| fail(&cause))?.images()
            }
            Some(Magic::Elf) => registered::images(bytes).map_err(|cause| fail(&cause))?,
            _ => Vec::new(),
        };
        if images.is_empty() {
            return Err(fail(
                &"it has no linked SYCL images; `syclink link` makes them from objects",
            ));
        }
        Ok(self.add(name, images))
    }

    pub(crate) fn add(&mut self, name: &str, images: Vec<RegisteredImage<'_>>) -> FileId {
        let id = FileId(self.loads);
        self.loads += 1;
        let file = Arc::from(name);
        let mut adopted = Vec::new();
        for (number, image) in images.into_iter().enumerate() {
            let image = self.adopt(Image::new(image, (id, number), &file));
            self.index(&image);
            adopted.push(image);
        }
        self.files.insert(id, adopted);
        id
    }

    /// The symbol of the first kernel of each image that is `wanted`.
    pub(crate) fn one_kernel_of_each(&self, wanted: impl Fn(&Image) -> bool) -> Vec<String> {
        let first_kernel = |image: &Arc<Image>| {
            image
                .entries
                .iter()
                .find(|&entry| self.kernels.contains_key(entry))
                .cloned()
        };
        self.images()
            .filter(|image| wanted(image))
            .filter_map(first_kernel)
            .collect()
    }

    /// Removes a file. A bfloat16 library stays for as long as another file that has brought it.
    pub fn unload(&mut self, file: FileId) {
        self.files.remove(&file);
        self.kernels.clear();
        self.exports.clear();
        for image in Vec::from_iter(self.images().cloned()) {
            self.index(&image);
        }
    }

    /// Every file may bring the bfloat16 libraries. They share the copy that came first.
    fn adopt(&self, image: Image) -> Arc<Image> {
        let kind = image.is_native_library();
        if kind.is_some()
            && let Some(known) = self
                .images()
                .find(|known| known.is_native_library() == kind)
        {
            return known.clone();
        }
        image.into()
    }

    fn index(&mut self, image: &Arc<Image>) {
        let add_to = |images: &mut Vec<Arc<Image>>| {
            let is_shared_copy = image.is_native_library().is_some()
                && images.iter().any(|known| Arc::ptr_eq(known, image));
            if !is_shared_copy {
                images.push(image.clone());
            }
        };
        let exports: HashSet<_> = property::in_set(&image.properties, EXPORTS)
            .map(|(name, _)| name)
            .collect();
        for &name in &exports {
            add_to(self.exports.entry(name.into()).or_default());
        }
        for entry in &image.entries {
            if !exports.contains(entry.as_str()) {
                add_to(self.kernels.entry(entry.clone()).or_default());
            }
        }
    }

    pub(crate) fn images(&self) -> impl Iterator<Item = &Arc<Image>> {
        self.files.values().flatten()
    }

    pub(crate) fn exporters(&self, function: &str) -> &[Arc<Image>] {
        self.exports.get(function).map_or(&[], Vec::as_slice)
    }

    /// The symbol of the kernel that a user calls `name`, and its images.
    pub(crate) fn images_of_kernel(&self, name: &str) -> Result<(&str, &[Arc<Image>])> {
        let known = [name, &format!("{}{name}", FREE_FUNCTION)]
            .into_iter()
            .find_map(|symbol| self.kernels.get_key_value(symbol));
        let symbol = match known {
            Some((symbol, _)) => symbol,
            None => names::find("kernel", name, self.kernels.keys().map(String::as_str))?,
        };
        Ok((symbol, &self.kernels[symbol]))
    }
}
