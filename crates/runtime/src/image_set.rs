//! The images of all files that are loaded.

use crate::{Error, Result, names};
use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::Path;
use std::sync::Arc;
use syclink_formats::abi::Abi;
use syclink_formats::magic::Magic;
use syclink_formats::property::{self, EXPORTS, LIBRARY_METADATA, PropertySets, Value};
use syclink_formats::registered::{self, RegisteredImage};
use syclink_formats::syclbin::{self, Syclbin};

/// A loaded file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(usize);

/// One unit of device code. It is shown as its number in its file, as `syclink inspect` counts.
pub struct Image {
    pub(crate) id: (FileId, usize),
    file: Arc<str>,
    pub(crate) target: String,
    pub(crate) compile_options: String,
    pub(crate) link_options: String,
    code: Vec<u8>,
    compressed: bool,
    entries: Vec<String>,
    pub(crate) properties: PropertySets,
    /// It decides the numbers of aspects.
    pub(crate) abi: Abi,
}

/// The images of any number of files, which share their kernels' names and their exports.
#[derive(Debug, Default)]
pub struct ImageSet {
    files: BTreeMap<FileId, Vec<Arc<Image>>>,
    loads: usize,
    /// In the order of loading.
    kernels: HashMap<String, Vec<Arc<Image>>>,
    exports: HashMap<String, Vec<Arc<Image>>>,
}

impl Image {
    /// The architecture that it is for, such as `spir64`.
    pub fn target(&self) -> &str {
        &self.target
    }

    pub(crate) fn is_spirv(&self) -> bool {
        matches!(self.target.as_str(), "spir64" | "spirv64")
    }

    pub(crate) fn property(&self, set: &str, key: &str) -> Option<&Value> {
        property::find(&self.properties, set, key)
    }

    /// For a bfloat16 library, whether it is the native one.
    pub(crate) fn is_native_library(&self) -> Option<bool> {
        self.property(LIBRARY_METADATA, "bfloat16")?
            .integer()
            .map(|kind| kind == 1)
    }

    pub(crate) fn code(&self) -> Result<Cow<'_, [u8]>> {
        let stored = RegisteredImage {
            code: &self.code,
            compressed: self.compressed,
            ..RegisteredImage::default()
        };
        stored
            .plain_code()
            .map_err(|cause| Error::File(format!("{self}: {cause}")))
    }
}

impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.is_native_library() {
            Some(true) => "the native bfloat16 library",
            Some(false) => "the fallback bfloat16 library",
            None => &self.target,
        };
        write!(f, "image {} of {} ({kind})", self.id.1, self.file)
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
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
        let (path, name) = (path.as_ref(), path.as_ref().display().to_string());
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
        let (id, file) = (FileId(self.loads), Arc::from(name));
        let images: Vec<_> = images
            .into_iter()
            .enumerate()
            .map(|(number, it)| self.adopt(it, (id, number), &file))
            .collect();
        self.loads += 1;
        images.iter().for_each(|image| self.index(image));
        self.files.insert(id, images);
        id
    }

    /// The symbol of the first kernel of each image that is `wanted`.
    pub(crate) fn one_kernel_of_each(&self, wanted: impl Fn(&Image) -> bool) -> Vec<String> {
        let first_kernel = |image: &Arc<Image>| {
            image
                .entries
                .iter()
                .find(|&it| self.kernels.contains_key(it))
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
        (self.kernels, self.exports) = Default::default();
        Vec::from_iter(self.images().cloned())
            .iter()
            .for_each(|image| self.index(image));
    }

    fn adopt(
        &self,
        image: RegisteredImage<'_>,
        id: (FileId, usize),
        file: &Arc<str>,
    ) -> Arc<Image> {
        let image = Image {
            id,
            file: file.clone(),
            target: image.target.into(),
            compile_options: image.compile_options.into(),
            link_options: image.link_options.into(),
            code: image.code.into(),
            compressed: image.compressed,
            entries: image.entries.into_iter().map(Into::into).collect(),
            properties: image.properties,
            abi: image.abi,
        };
        let kind = image.is_native_library();
        let known = kind.and_then(|_| {
            self.images()
                .find(|known| known.is_native_library() == kind)
        });
        known.cloned().unwrap_or_else(|| image.into())
    }

    fn index(&mut self, image: &Arc<Image>) {
        let add = |holders: &mut Vec<Arc<Image>>| {
            if image.is_native_library().is_none()
                || !holders.iter().any(|known| Arc::ptr_eq(known, image))
            {
                holders.push(image.clone());
            }
        };
        let exports: std::collections::HashSet<_> = property::in_set(&image.properties, EXPORTS)
            .map(|(name, _)| name)
            .collect();
        exports
            .iter()
            .for_each(|&name| add(self.exports.entry(name.into()).or_default()));
        let kernels = image
            .entries
            .iter()
            .filter(|entry| !exports.contains(entry.as_str()));
        kernels.for_each(|name| add(self.kernels.entry(name.clone()).or_default()));
    }

    pub(crate) fn images(&self) -> impl Iterator<Item = &Arc<Image>> {
        self.files.values().flatten()
    }

    pub(crate) fn exporters(&self, function: &str) -> &[Arc<Image>] {
        self.exports.get(function).map_or(&[], Vec::as_slice)
    }

    /// The symbol of the kernel that a user calls `name`, and its images.
    pub(crate) fn holders(&self, name: &str) -> Result<(&str, &[Arc<Image>])> {
        let known = [name, &format!("{}{name}", names::FREE_FUNCTION)]
            .into_iter()
            .find_map(|it| self.kernels.get_key_value(it));
        let symbol = match known {
            Some((symbol, _)) => symbol,
            None => names::find("kernel", name, self.kernels.keys().map(String::as_str))?,
        };
        Ok((symbol, &self.kernels[symbol]))
    }
}
