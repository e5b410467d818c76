//! An archive whose members bring their images with them.

use super::files::Object;
use super::{Inputs, Item};
use crate::error::{Error, InFile, Result};
use crate::{Job, Plan, Scratch};
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use syclink_formats::anchor;

/// The name of the member that is the wrapper object.
pub(super) const IMAGES_MEMBER: &str = "sycl_images.o";

impl Inputs<'_> {
    /// Makes a temporary archive of the inputs' host code and the plan's device object.
    pub fn archive(&self, plan: &Plan, scratch: &Scratch) -> Result<PathBuf> {
        let _phase = tracing::info_span!("archive").entered();
        let wrapper = std::fs::read(plan.device_object()).in_file(plan.device_object().display())?;
        let id = &blake3::hash(&wrapper).to_hex()[..32];
        let mut members: Vec<(&Object<'_>, &str)> = Vec::new();
        for (item, _) in &self.items {
            match item {
                Item::Object(object) => members.push((object, &object.name)),
                Item::Archive(archive) => {
                    let archive = &self.archives[*archive];
                    members.extend(
                        archive.members.iter().map(|it| (it, &it.name[archive.name.len() + 1..it.name.len() - 1])),
                    );
                }
                Item::SharedLibrary(path, _) => return Err(Error::file(path.display(), "an archive cannot hold it")),
            }
        }
        // Members may share a name, so each gets a folder.
        let write = |name: &str, content: &[u8]| {
            let folder = PathBuf::from(scratch.fresh("member"));
            let path = folder.join(Path::new(name).file_name().unwrap_or("member".as_ref()));
            std::fs::create_dir(folder).and_then(|()| std::fs::write(&path, content)).in_file(path.display())?;
            Ok(path.to_string_lossy().into_owned())
        };
        let convert = |&(object, name): &(&Object<'_>, &str)| match &object.parts.device[..] {
            [] => write(name, object.parts.host),
            _ if object.parts.host.is_empty() => Ok(String::new()),
            _ => write(name, &anchor::refer(object.parts.host, id).in_file(&object.name)?),
        };
        let files: Vec<_> = members.par_iter().map(convert).collect();
        let mut files = files.into_iter().collect::<Result<Vec<_>>>()?;
        files.retain(|file| !file.is_empty());
        if self.device_code().next().is_some() {
            files.push(write(IMAGES_MEMBER, &anchor::define(&wrapper, id).in_file("the wrapper object")?)?);
        }
        let archive = scratch.fresh("archive.a");
        Job::new("ar", ["qcsD".into(), archive.clone()].into_iter().chain(files)).run(scratch)?;
        Ok(archive.into())
    }
}
