//! The device code in a file of any kind.

use rayon::prelude::*;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use syclink_files::Store;
use syclink_formats::archive::Archive;
use syclink_formats::fat::FatObject;
use syclink_formats::magic::Magic;
use syclink_formats::property::{self, EXPORTS, IMPORTS};
use syclink_formats::registered::{self, RegisteredImage};
use syclink_formats::syclbin::{self, State, Syclbin};
use syclink_formats::target::{Architecture, TargetId};
use syclink_formats::{host, spirv};
use syclink_link::{Outline, is_users};
use syclink_plan::{Error, InFile, Result};

/// The device code in a file.
pub struct Contents<'a> {
    /// The file's name in messages.
    pub name: String,
    /// The whole file.
    pub bytes: &'a [u8],
    /// What kind of file it is.
    pub kind: FileKind,
    /// Its images and modules.
    pub items: Vec<Item<'a>>,
}

/// The kinds of file that can hold device code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum FileKind {
    Object,
    Archive,
    /// A program or a shared library.
    Linked,
    Syclbin {
        version: u32,
        state: Option<State>,
    },
    Spirv,
    Bitcode,
}

impl FileKind {
    /// Its name in the JSON schema.
    pub fn name(self) -> &'static str {
        match self {
            Self::Object => "object",
            Self::Archive => "archive",
            Self::Linked => "linked",
            Self::Syclbin { .. } => "syclbin",
            Self::Spirv => "spirv",
            Self::Bitcode => "bitcode",
        }
    }
}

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
pub struct Item<'a> {
    /// The archive member that has it.
    pub member: Option<String>,
    /// False for a module.
    pub is_linked: bool,
    /// Of a module, this has the target, the code and the entries.
    pub image: RegisteredImage<'a>,
    /// The symbols of its kernels.
    pub kernels: Vec<&'a str>,
    /// Those that it offers to other images or modules.
    pub exports: Vec<String>,
    /// Those that it needs from them.
    pub imports: Vec<String>,
}

impl<'a> Contents<'a> {
    /// Reads a file of any kind.
    pub fn read(path: &Path, store: &'a Store) -> Result<Self> {
        let name = path.display().to_string();
        let bytes = store.read(path)?;
        let (kind, items) = match Magic::of(bytes) {
            _ if syclbin::is_syclbin(bytes) => {
                let file = Syclbin::read(bytes).in_file(&name)?;
                let kind = FileKind::Syclbin {
                    version: file.version,
                    state: file.state(),
                };
                (kind, file.images().into_iter().map(Item::linked).collect())
            }
            Some(Magic::Archive) => (FileKind::Archive, members(path, bytes, store)?),
            Some(magic) => {
                let items = items(bytes, store).in_file(&name)?;
                // Other bitcode is an object from `-flto`.
                let is_module = items
                    .first()
                    .is_some_and(|item| item.image.code.len() == bytes.len());
                let kind = match magic {
                    Magic::SpirV => FileKind::Spirv,
                    Magic::Bitcode if is_module => FileKind::Bitcode,
                    Magic::Elf if host::is_linked(bytes) => FileKind::Linked,
                    _ => FileKind::Object,
                };
                (kind, items)
            }
            None => {
                let cause = "at offset 0, expected the start of an ELF file, an archive, SYCLBIN, SPIR-V or bitcode";
                return Err(Error::file(name, cause));
            }
        };
        Ok(Self {
            name,
            bytes,
            kind,
            items,
        })
    }

    /// For each item, the share of each of its kernels in its stored size.
    pub fn kernel_bytes(&self) -> Result<Vec<Vec<usize>>> {
        let measured: Vec<_> = self
            .items
            .par_iter()
            .map(|item| item.kernel_bytes().in_file(self.place(item)))
            .collect();
        measured.into_iter().collect()
    }

    /// Names an item in a message.
    pub fn place(&self, item: &Item<'_>) -> String {
        item.member.as_ref().map_or(self.name.clone(), |member| {
            format!("{}({member})", self.name)
        })
    }
}

type Cause = Box<dyn std::error::Error + Send + Sync>;

fn members<'a>(path: &Path, bytes: &'a [u8], store: &'a Store) -> Result<Vec<Item<'a>>> {
    let members =
        Archive::read(bytes).and_then(|archive| archive.members().collect::<Result<Vec<_>, _>>());
    let members = members.map_err(|cause| Error::file(path.display(), cause))?;
    let read = |member: &syclink_formats::archive::Member<'a>| {
        let name = String::from_utf8_lossy(member.name);
        let bytes = member.bytes.map_or_else(
            || store.read(&path.with_file_name(OsStr::from_bytes(member.name))),
            Ok,
        )?;
        let items = items(bytes, store)
            .map_err(|cause| Error::file(format_args!("{}({name})", path.display()), cause))?;
        Ok(Vec::from_iter(items.into_iter().map(|item| Item {
            member: Some(name.clone().into()),
            ..item
        })))
    };
    let all: Vec<Result<_>> = members.par_iter().map(read).collect();
    Ok(all
        .into_iter()
        .collect::<Result<Vec<_>, _>>()?
        .into_iter()
        .flatten()
        .collect())
}

fn items<'a>(bytes: &'a [u8], store: &'a Store) -> Result<Vec<Item<'a>>, Cause> {
    let object = FatObject::unpack(bytes, |buffer| store.keep(buffer))?;
    let images = |bytes| {
        Ok::<_, Cause>(Vec::from_iter(
            registered::images(bytes)?.into_iter().map(Item::linked),
        ))
    };
    let mut items = match Magic::of(bytes) {
        Some(Magic::Elf) => images(bytes)?,
        Some(Magic::SpirV | Magic::Bitcode) if object.device.is_empty() => {
            Vec::from_iter(Item::module(None, bytes, store)?)
        }
        _ => Vec::new(),
    };
    for code in &object.device {
        if code.id.is_finished() {
            items.extend(images(code.bytes)?);
        } else {
            items.extend(Item::module(Some(&code.id), code.bytes, store).in_file(&code.id)?);
        }
    }
    Ok(items)
}

impl<'a> Item<'a> {
    fn linked(image: RegisteredImage<'a>) -> Self {
        let keys = |set| {
            Vec::from_iter(property::in_set(&image.properties, set).map(|(key, _)| key.to_owned()))
        };
        let (exports, imports) = (keys(EXPORTS), keys(IMPORTS));
        let exported: HashSet<&str> = exports.iter().map(String::as_str).collect();
        let kernels = image
            .entries
            .iter()
            .copied()
            .filter(|entry| !exported.contains(entry))
            .collect();
        Self {
            member: None,
            is_linked: true,
            image,
            kernels,
            exports,
            imports,
        }
    }

    /// `None` for the host's own bitcode. A file without an `id` names its target itself.
    fn module(
        id: Option<&TargetId>,
        code: &'a [u8],
        store: &'a Store,
    ) -> Result<Option<Self>, Cause> {
        let outline = match Magic::of(code) {
            Some(Magic::Bitcode) => Outline::read(code)?,
            Some(Magic::SpirV) => {
                let outline = spirv::Outline::read(code)?;
                let (kernels, exports, mut imports) =
                    (outline.kernels, outline.exports, outline.imports);
                imports.retain(|name| is_users(name));
                Outline {
                    triple: "spir64".into(),
                    kernels: kernels.iter().map(|&(name, _)| name).collect(),
                    exports,
                    imports,
                }
            }
            _ => Outline::default(),
        };
        let Outline {
            triple,
            kernels,
            exports,
            imports,
        } = outline;
        if id.is_none() && triple.starts_with("x86_64") {
            return Ok(None);
        }
        let whole = id.map_or(triple.as_str(), TargetId::triple_and_device);
        let target = ["-unknown-unknown", "-nvidia-cuda", "-amd-amdhsa"]
            .iter()
            .fold(whole.to_owned(), |it, rest| it.replace(rest, ""));
        let (target, entries) = (
            str::from_utf8(store.keep(target.into()))?,
            [&kernels[..], &exports].concat(),
        );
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
            is_linked: false,
            image,
            kernels,
            exports,
            imports,
        }))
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
        let device = property::find(
            &self.image.properties,
            property::REQUIREMENTS,
            "compile_target",
        );
        device.map_or(self.image.target.into(), |device| device.text().into())
    }

    /// Shares the stored size out among the kernels: by the code that each reaches in SPIR-V, and
    /// otherwise evenly.
    fn kernel_bytes(&self) -> Result<Vec<usize>, Cause> {
        let mut weights = vec![1; self.kernels.len()];
        if self.kernels.len() > 1 && self.format() == CodeFormat::Spirv {
            let code = self.image.plain_code()?;
            let outline = spirv::Outline::read(&code)?;
            let functions: std::collections::HashMap<_, _> =
                outline.kernels.iter().copied().collect();
            let weight = |kernel| {
                functions
                    .get(kernel)
                    .map_or(1, |&function| outline.reached_bytes(function) as u128)
            };
            weights = self.kernels.iter().map(weight).collect();
        }
        let (total, size, mut sum, mut given) = (
            weights.iter().sum::<u128>(),
            self.image.code.len() as u128,
            0,
            0,
        );
        let share = |weight| {
            sum += weight;
            let earlier = std::mem::replace(&mut given, size * sum / total);
            (given - earlier) as usize
        };
        Ok(weights.into_iter().map(share).collect())
    }
}
