//! An archive whose members bring their images with them.

use super::files::{IMAGES_MEMBER, Object};
use super::{Choice, Inputs, Item};
use crate::error::{Error, InFile, Result};
use crate::{Job, Plan, Scratch};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};
use syclink_formats::anchor;

/// The images of an archive that was converted before.
struct Converted<'i, 'a> {
    images: &'i Object<'a>,
    /// How many members refer to them now, and how many did at first if that is known.
    users: usize,
    first_users: Option<usize>,
    has_fat_member: bool,
}

impl<'a> Inputs<'a> {
    /// The images that are linked although a member that they were made from has since been replaced.
    pub fn outdated_images(&self, choice: &Choice) -> Vec<&str> {
        let is_outdated = |it: &Converted<'_, '_>| it.has_fat_member && it.users > 0 && Some(it.users) < it.first_users;
        let outdated = self.converted().into_iter().filter(is_outdated).map(|converted| converted.images);
        let is_linked = |images: &&Object<'_>| self.linked(choice).any(|object| std::ptr::eq(object, *images));
        outdated.filter(is_linked).map(|images| images.name.as_str()).collect()
    }

    /// The bytes of the images whose members have all been replaced.
    pub(super) fn orphaned_images(&self) -> Vec<*const u8> {
        self.converted().iter().filter(|it| it.users == 0).map(|it| it.images.parts.host.as_ptr()).collect()
    }

    fn converted(&self) -> Vec<Converted<'_, 'a>> {
        let mut found = Vec::new();
        for archive in self.archives.iter().filter(|archive| archive.members.iter().any(Object::holds_archives_images))
        {
            let mut users: FxHashMap<&[u8], usize> = FxHashMap::default();
            for anchor in archive.members.iter().flat_map(|member| anchor::in_object(member.parts.host, false)) {
                *users.entry(anchor).or_default() += 1;
            }
            let has_fat_member = archive.members.iter().any(|member| !member.parts.device.is_empty());
            for images in archive.members.iter().filter(|member| member.holds_archives_images()) {
                let Some(anchor) = anchor::in_object(images.parts.host, true).next() else { continue };
                let (users, first_users) = (users.get(anchor).copied().unwrap_or(0), anchor::users(anchor));
                found.push(Converted { images, users, first_users, has_fat_member });
            }
        }
        found
    }

    /// Makes a temporary archive of the inputs' host code and the plan's device object.
    pub fn archive(&self, plan: &Plan, scratch: &Scratch) -> Result<PathBuf> {
        let _phase = tracing::info_span!("archive").entered();
        let wrapper = std::fs::read(plan.device_object()).in_file(plan.device_object().display())?;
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
        let orphans = self.orphaned_images();
        members.retain(|(member, _)| !orphans.contains(&member.parts.host.as_ptr()));
        let is_user = |member: &Object<'_>| !member.parts.device.is_empty() && !member.parts.host.is_empty();
        let id =
            &anchor::id(&blake3::hash(&wrapper).to_hex()[..32], members.iter().filter(|(it, _)| is_user(it)).count());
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
