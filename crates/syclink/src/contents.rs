//! The device code in a file of any kind.

use crate::failure::Failure;
use rayon::prelude::*;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::fmt::Display;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use syclink_driver::Store;
use syclink_formats::archive::Archive;
use syclink_formats::fat::{FINISHED_MARK, FatObject};
use syclink_formats::magic::Magic;
use syclink_formats::property::{self, EXPORTS, IMPORTS};
use syclink_formats::registered::{self, RegisteredImage};
use syclink_formats::syclbin::{self, State, Syclbin};
use syclink_formats::{bundle, host, offload_binary, spirv};
use syclink_link::{Outline, is_users};

pub struct Contents<'a> {
    pub name: String,
    pub bytes: &'a [u8],
    /// `object`, `archive`, `linked`, `syclbin`, `spirv` or `bitcode`.
    pub kind: &'static str,
    /// The version and the state of a SYCLBIN file.
    pub syclbin: Option<(u32, Option<State>)>,
    pub items: Vec<Item<'a>>,
}

/// An image, or a module that is yet to be linked.
pub struct Item<'a> {
    pub member: Option<String>,
    pub is_linked: bool,
    /// Of a module, this has the target, the code and the entries.
    pub image: RegisteredImage<'a>,
    pub kernels: Vec<&'a str>,
    pub exports: Vec<String>,
    pub imports: Vec<String>,
}

impl<'a> Contents<'a> {
    pub fn read(path: &Path, store: &'a Store) -> Result<Self, Failure> {
        let (name, bytes) = (path.display().to_string(), store.read(path)?);
        let fail = |cause: &dyn Display| Failure::file(&name, cause);
        let mut state = None;
        let (kind, items) = match Magic::of(bytes) {
            _ if syclbin::is_syclbin(bytes) => {
                let file = Syclbin::read(bytes).map_err(|cause| fail(&cause))?;
                state = Some((file.version, file.state()));
                ("syclbin", file.images().into_iter().map(Item::linked).collect())
            }
            Some(Magic::Archive) => ("archive", members(path, bytes, store)?),
            Some(magic) => {
                let items = items(bytes, store).map_err(|cause| fail(&cause))?;
                let is_host =
                    magic == Magic::Bitcode && items.first().is_none_or(|item| item.image.code.len() != bytes.len());
                let kind = match magic {
                    Magic::SpirV => "spirv",
                    Magic::Bitcode if !is_host => "bitcode",
                    Magic::Elf if host::is_linked(bytes) => "linked",
                    _ => "object",
                };
                (kind, items)
            }
            None => {
                return Err(fail(
                    &"at offset 0, expected the start of an ELF file, an archive, SYCLBIN, SPIR-V or bitcode",
                ));
            }
        };
        Ok(Self { name, bytes, kind, syclbin: state, items })
    }

    /// Names an item in a message.
    pub fn place(&self, item: &Item<'_>) -> String {
        item.member.as_ref().map_or(self.name.clone(), |member| format!("{}({member})", self.name))
    }
}

type Cause = Box<dyn std::error::Error + Send + Sync>;

fn members<'a>(path: &Path, bytes: &'a [u8], store: &'a Store) -> Result<Vec<Item<'a>>, Failure> {
    let members = Archive::read(bytes).and_then(|archive| archive.members().collect::<Result<Vec<_>, _>>());
    let members = members.map_err(|cause| Failure::file(path.display(), cause))?;
    let read = |member: &syclink_formats::archive::Member<'a>| {
        let name = String::from_utf8_lossy(member.name);
        let bytes =
            member.bytes.map_or_else(|| store.read(&path.with_file_name(OsStr::from_bytes(member.name))), Ok)?;
        let items =
            items(bytes, store).map_err(|cause| Failure::file(format_args!("{}({name})", path.display()), cause))?;
        Ok(Vec::from_iter(items.into_iter().map(|item| Item { member: Some(name.clone().into()), ..item })))
    };
    let all: Vec<Result<_, Failure>> = members.par_iter().map(read).collect();
    Ok(all.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}

fn items<'a>(mut bytes: &'a [u8], store: &'a Store) -> Result<Vec<Item<'a>>, Cause> {
    if Magic::of(bytes) == Some(Magic::CompressedBundle) {
        bytes = store.keep(bundle::decompress(bytes)?);
    }
    let mut object = FatObject::read(bytes)?;
    if let Some(binaries) = offload_binary::embedded_in(object.host) {
        object.device.extend(offload_binary::read_all(store.keep(binaries))?);
    }
    let images = |bytes| Ok::<_, Cause>(Vec::from_iter(registered::images(bytes)?.into_iter().map(Item::linked)));
    let mut items = match Magic::of(bytes) {
        Some(Magic::Elf) => images(bytes)?,
        Some(Magic::SpirV | Magic::Bitcode) if object.device.is_empty() => {
            Vec::from_iter(Item::module("", bytes, store)?)
        }
        _ => Vec::new(),
    };
    for code in &object.device {
        match code.id.contains(FINISHED_MARK) {
            true => items.extend(images(code.bytes)?),
            false => {
                items.extend(Item::module(&code.id, code.bytes, store).map_err(|it| format!("{}: {it}", code.id))?)
            }
        }
    }
    Ok(items)
}

impl<'a> Item<'a> {
    fn linked(image: RegisteredImage<'a>) -> Self {
        let keys = |set| Vec::from_iter(property::in_set(&image.properties, set).map(|(key, _)| key.to_owned()));
        let (exports, imports) = (keys(EXPORTS), keys(IMPORTS));
        let exported: HashSet<&str> = exports.iter().map(String::as_str).collect();
        let kernels = image.entries.iter().copied().filter(|entry| !exported.contains(entry)).collect();
        Self { member: None, is_linked: true, image, kernels, exports, imports }
    }

    /// `None` for the host's own bitcode. A file without a bundle `id` names its target itself.
    fn module(id: &str, code: &'a [u8], store: &'a Store) -> Result<Option<Self>, Cause> {
        let outline = match Magic::of(code) {
            Some(Magic::Bitcode) => Outline::read(code)?,
            Some(Magic::SpirV) => {
                let outline = spirv::Outline::read(code)?;
                let (kernels, exports, mut imports) = (outline.kernels, outline.exports, outline.imports);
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
        let Outline { triple, kernels, exports, imports } = outline;
        if id.is_empty() && triple.starts_with("x86_64") {
            return Ok(None);
        }
        let whole = if id.is_empty() { &triple } else { id.trim_start_matches("sycl-") };
        let target = ["-unknown-unknown", "-nvidia-cuda", "-amd-amdhsa"]
            .iter()
            .fold(whole.to_owned(), |it, rest| it.replace(rest, ""));
        let (target, entries) = (str::from_utf8(store.keep(target.into()))?, [&kernels[..], &exports].concat());
        let image = RegisteredImage { target, code, entries, ..RegisteredImage::default() };
        let [exports, imports] = [exports, imports].map(|names| names.into_iter().map(Into::into).collect());
        Ok(Some(Self { member: None, is_linked: false, image, kernels, exports, imports }))
    }

    /// `spirv`, `bitcode` or `native`, and the suffix of a file of that format.
    pub fn format(&self) -> (&'static str, &'static str) {
        let is_jit = matches!(self.image.target, "spir64" | "spirv64");
        match Magic::of(self.image.code) {
            Some(Magic::Bitcode) => ("bitcode", "bc"),
            Some(Magic::SpirV) => ("spirv", "spv"),
            _ if self.image.compressed && is_jit => ("spirv", "spv"),
            _ => ("native", "bin"),
        }
    }

    /// The target, with the device if the image is for one.
    pub fn device(&self) -> String {
        let device = property::find(&self.image.properties, property::REQUIREMENTS, "compile_target");
        device.map_or(self.image.target.into(), |device| device.text().into())
    }

    /// Shares the stored size out among the kernels: by the code that each reaches in SPIR-V, and otherwise evenly.
    pub fn kernel_bytes(&self) -> Result<Vec<usize>, Cause> {
        let mut weights = vec![1; self.kernels.len()];
        if self.kernels.len() > 1 && self.format().0 == "spirv" {
            let code = self.image.plain_code()?;
            let outline = spirv::Outline::read(&code)?;
            let functions: std::collections::HashMap<_, _> = outline.kernels.iter().copied().collect();
            let weight = |kernel| functions.get(kernel).map_or(1, |&function| outline.reached_bytes(function) as u128);
            weights = self.kernels.iter().map(weight).collect();
        }
        let (total, size, mut sum, mut given) = (weights.iter().sum::<u128>(), self.image.code.len() as u128, 0, 0);
        let share = |weight| {
            sum += weight;
            let earlier = std::mem::replace(&mut given, size * sum / total);
            (given - earlier) as usize
        };
        Ok(weights.into_iter().map(share).collect())
    }
}
