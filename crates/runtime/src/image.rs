//! One image of a loaded file.

use crate::error::{Error, Result};
use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;
use syclink_formats::abi::Abi;
use syclink_formats::property::{self, LIBRARY_METADATA, PropertySets, Value};
use syclink_formats::registered::RegisteredImage;

/// A loaded file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub(crate) usize);

/// One unit of device code. It is shown as its number in its file, as `syclink inspect` counts.
pub struct Image {
    pub(crate) id: (FileId, usize),
    file: Arc<str>,
    pub(crate) target: String,
    pub(crate) compile_options: String,
    pub(crate) link_options: String,
    code: Vec<u8>,
    compressed: bool,
    pub(crate) entries: Vec<String>,
    pub(crate) properties: PropertySets,
    /// It decides the numbers of aspects.
    pub(crate) abi: Abi,
}

impl Image {
    pub(crate) fn new(image: RegisteredImage<'_>, id: (FileId, usize), file: &Arc<str>) -> Self {
        Self {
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
        }
    }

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
