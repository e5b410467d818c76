//! One image, or one module that is yet to be linked.

use std::collections::{BTreeSet, HashSet};
use syclink_files::Store;
use syclink_formats::magic::Magic;
use syclink_formats::native::NativeImage;
use syclink_formats::property::{self, EXPORTS, IMPORTS};
use syclink_formats::registered::RegisteredImage;
use syclink_formats::spirv;
use syclink_formats::target::{Architecture, TargetId};
use syclink_link::{Outline, is_users};
use syclink_plan::Result;

pub(crate) type AnyError = Box<dyn std::error::Error + Send + Sync>;

/// The form of an image's or a module's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum CodeFormat {
    Bitcode,
    Native,
    Spirv,
}

impl CodeFormat {
    /// Its name in the JSON schema.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bitcode => "bitcode",
            Self::Native => "native",
            Self::Spirv => "spirv",
        }
    }

    /// The suffix of a file of this format.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Bitcode => "bc",
            Self::Native => "bin",
            Self::Spirv => "spv",
        }
    }
}

/// An image, or a module that is yet to be linked.
pub struct DeviceItem<'a> {
    /// The archive member that has it.
    pub member: Option<String>,
    /// The object or the program that has it.
    pub host_file: &'a [u8],
    /// False for a module.
    pub is_linked: bool,
    /// Of a module, this has the target, the code and the entries.
    pub image: RegisteredImage<'a>,
    /// The symbols of its kernels.
    pub kernels: Vec<&'a str>,
    /// The source file of each. Only a module of bitcode knows them.
    pub sources: Vec<String>,
    /// Those that it offers to other images or modules.
    pub exports: Vec<String>,
    /// Those that it needs from them.
    pub imports: Vec<String>,
}

impl<'a> DeviceItem<'a> {
    pub(crate) fn linked(image: RegisteredImage<'a>) -> Self {
        let keys = |set| {
            Vec::from_iter(property::in_set(&image.properties, set).map(|(key, _)| key.to_owned()))
        };
        let exports = keys(EXPORTS);
        let imports = keys(IMPORTS);
        let exported: HashSet<&str> = exports.iter().map(String::as_str).collect();
        let kernels = image
            .entries
            .iter()
            .copied()
            .filter(|entry| !exported.contains(entry))
            .collect();
        Self {
            member: None,
            host_file: &[],
            is_linked: true,
            image,
            kernels,
            sources: Vec::new(),
            exports,
            imports,
        }
    }

    /// `None` for the host's own bitcode. A file without an `id` names its target itself.
    pub(crate) fn module(
        id: Option<&TargetId>,
        code: &'a [u8],
        store: &'a Store,
    ) -> Result<Option<Self>, AnyError> {
        let outline = match Magic::of(code) {
            Some(Magic::Bitcode) => Outline::read(code)?,
            Some(Magic::SpirV) => {
                let outline = spirv::SpirvOutline::read(code)?;
                let spirv::SpirvOutline {
                    kernels,
                    exports,
                    mut imports,
                    ..
                } = outline;
                imports.retain(|name| is_users(name));
                Outline {
                    triple: "spir64".into(),
                    kernels: kernels.iter().map(|&(name, _)| name).collect(),
                    sources: Vec::new(),
                    exports,
                    imports,
                }
            }
            _ => Outline::default(),
        };
        let Outline {
            triple,
            kernels,
            sources,
            exports,
            imports,
        } = outline;
        if id.is_none() && triple.starts_with("x86_64") {
            return Ok(None);
        }
        let mut target = id
            .map_or(triple.as_str(), TargetId::triple_and_device)
            .to_owned();
        for vendor_and_system in ["-unknown-unknown", "-nvidia-cuda", "-amd-amdhsa"] {
            target = target.replace(vendor_and_system, "");
        }
        let target = str::from_utf8(store.keep(target.into()))?;
        let entries = [&kernels[..], &exports].concat();
        let image = RegisteredImage {
            target,
            code,
            entries,
            ..RegisteredImage::default()
        };
        let [exports, imports] =
            [exports, imports].map(|names| names.into_iter().map(Into::into).collect());
        Ok(Some(Self {
            member: None,
            host_file: &[],
            is_linked: false,
            image,
            kernels,
            sources,
            exports,
            imports,
        }))
    }

    /// A native image by itself. No record says which runtime it is for, so it counts as a module.
    pub(crate) fn machine_code(code: &'a [u8], store: &'a Store) -> Result<Self, AnyError> {
        let devices = NativeImage::read(code)?.devices;
        let names = devices
            .iter()
            .flat_map(|device| &device.kernels)
            .map(|kernel| &kernel.name);
        let mut kernels = Vec::new();
        for name in BTreeSet::from_iter(names) {
            kernels.push(str::from_utf8(store.keep(name.clone().into()))?);
        }
        let image = RegisteredImage {
            target: CodeFormat::Native.name(),
            code,
            entries: kernels,
            ..RegisteredImage::default()
        };
        Ok(Self {
            is_linked: false,
            ..Self::linked(image)
        })
    }

    /// The form of its code. A compressed image is known by its target.
    pub fn format(&self) -> CodeFormat {
        let is_jit = Architecture::named(self.image.target).is_some_and(Architecture::is_jit);
        match Magic::of(self.image.code) {
            Some(Magic::Bitcode) => CodeFormat::Bitcode,
            Some(Magic::SpirV) => CodeFormat::Spirv,
            _ if self.image.compressed && is_jit => CodeFormat::Spirv,
            _ => CodeFormat::Native,
        }
    }

    /// The target, with the device if the image is for one.
    pub fn device(&self) -> String {
        let device = property::compile_target(&self.image.properties);
        device.map_or(self.image.target.into(), |device| device.text().into())
    }
}
