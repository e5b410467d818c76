//! Which device libraries a target links, and in which form.
//!
//! Most are linked in, as far as the code needs them. The bfloat16 conversions come in two
//! libraries, a fallback and a native one. From DPC++ 2025.3 on both become images of their own,
//! and the runtime picks one for each device.

use std::path::{Path, PathBuf};
use syclink_backend::StockTools;
use syclink_host::Files;
use syclink_link::{Input, Modules, Options};
use syclink_plan::{Result, Target};

const FALLBACK_BFLOAT16: &str = "libsycl-fallback-bfloat16.bc";
const NATIVE_BFLOAT16: &str = "libsycl-native-bfloat16.bc";
/// NVIDIA's math library, which is in the bitcode of an LLVM with typed pointers.
const NVIDIA_LIBDEVICE: &str = "libdevice.10.bc";

struct Library<'a> {
    name: String,
    bitcode: &'a [u8],
}

impl<'a> Library<'a> {
    /// `None` if it has no code for the target.
    fn open(path: &Path, target: &Target, files: &Files<'a>) -> Result<Option<Self>> {
        let bitcode = files.device_library(path, &target.id)?;
        Ok(bitcode.map(|bitcode| Self {
            name: path.display().to_string(),
            bitcode,
        }))
    }

    fn input(&self) -> Input<'_> {
        Input {
            name: &self.name,
            bitcode: self.bitcode,
        }
    }
}

/// The device libraries of one target.
#[derive(Default)]
pub(crate) struct DeviceLibraries<'a> {
    linked: Vec<Library<'a>>,
    /// The fallback and the native library, if they are to become images.
    bfloat16: Option<[Library<'a>; 2]>,
}

impl<'a> DeviceLibraries<'a> {
    /// Only the bfloat16 libraries, for a module into which the others have been linked already.
    pub fn only_bfloat16(target: &Target, options: &Options, files: &Files<'a>) -> Result<Self> {
        let Some(folder) = &options.post_link.bfloat16_folder else {
            return Ok(Self::default());
        };
        let mut found = Vec::new();
        for path in [FALLBACK_BFLOAT16, NATIVE_BFLOAT16].map(|name| folder.join(name)) {
            // The link warns if it needs them and they are missing.
            if path.exists() {
                found.extend(Library::open(&path, target, files)?);
            }
        }
        Ok(Self {
            linked: Vec::new(),
            bfloat16: found.try_into().ok(),
        })
    }

    /// Opens the plan's libraries, and `extra` after them.
    pub fn open(
        target: &Target,
        options: &Options,
        extra: Option<PathBuf>,
        files: &Files<'a>,
        tools: &StockTools<'_>,
    ) -> Result<Self> {
        let mut libraries = Self::only_bfloat16(target, options, files)?;
        for path in target.libraries.iter().chain(&extra) {
            let Some(mut library) = Library::open(path, target, files)? else {
                continue;
            };
            if path.ends_with(NVIDIA_LIBDEVICE) {
                library.bitcode = files.store.keep(tools.upgrade(library.bitcode)?);
            }
            libraries.linked.push(library);
        }
        Ok(libraries)
    }

    pub fn is_empty(&self) -> bool {
        self.linked.is_empty()
    }

    /// The libraries, without any of the user's code.
    pub fn modules(&self) -> Modules<'_> {
        Modules {
            libraries: self.linked.iter().map(Library::input).collect(),
            bfloat16: self
                .bfloat16
                .as_ref()
                .map(|both| both.each_ref().map(Library::input)),
            ..Modules::default()
        }
    }
}

/// The fallback bfloat16 library, for an output from which the runtime can use no library image.
pub(crate) fn bfloat16_to_link_in(target: &Target, options: &Options) -> Option<PathBuf> {
    let path = match &options.post_link.bfloat16_folder {
        Some(folder) => folder.join(FALLBACK_BFLOAT16),
        None if options.runtime_has_bfloat16 => {
            target.libraries.first()?.with_file_name(FALLBACK_BFLOAT16)
        }
        None => return None,
    };
    path.exists().then_some(path)
}
