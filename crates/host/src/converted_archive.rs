//! The archives that `syclink archive` writes, whose members bring their images with them.
//!
//! Each member refers to a symbol, the *anchor*, which the member with the images defines. So any
//! linker that takes one of them takes the images too.

use crate::choice::MemberChoice;
use crate::inputs::{Inputs, Item};
use crate::object_file::{IMAGES_MEMBER, Object};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use syclink_formats::anchor;
use syclink_plan::{Error, InFile, Result};

/// An anchor is named by so many hexadecimal digits of its wrapper object's hash.
const ANCHOR_DIGITS: usize = 32;

/// The images of an archive that was converted before.
struct Converted<'i, 'a> {
    images: &'i Object<'a>,
    /// How many members refer to them now, and how many did at first if that is known.
    users: usize,
    first_users: Option<usize>,
    has_fat_member: bool,
}

impl<'a> Inputs<'a> {
    /// The images that are linked although a member that they were made from has since been
    /// replaced.
    pub fn outdated_images(&self, choice: &MemberChoice) -> Vec<&str> {
        let is_outdated = |it: &Converted<'_, '_>| {
            it.has_fat_member && it.users > 0 && Some(it.users) < it.first_users
        };
        let outdated = self
            .converted()
            .into_iter()
            .filter(is_outdated)
            .map(|converted| converted.images);
        let is_linked = |images: &&Object<'_>| {
            choice
                .linked(self)
                .any(|object| std::ptr::eq(object, *images))
        };
        outdated
            .filter(is_linked)
            .map(|images| images.name.as_str())
            .collect()
    }

    /// The bytes of the images whose members have all been replaced.
    pub(crate) fn orphaned_images(&self) -> Vec<*const u8> {
        self.converted()
            .iter()
            .filter(|it| it.users == 0)
            .map(|it| it.images.parts.host.as_ptr())
            .collect()
    }

    fn converted(&self) -> Vec<Converted<'_, 'a>> {
        let mut found = Vec::new();
        for archive in self
            .archives
            .iter()
            .filter(|archive| archive.members.iter().any(Object::holds_archives_images))
        {
            let mut users: FxHashMap<&[u8], usize> = FxHashMap::default();
            for anchor in archive
                .members
                .iter()
                .flat_map(|member| anchor::in_object(member.parts.host, false))
            {
                *users.entry(anchor).or_default() += 1;
            }
            let has_fat_member = archive
                .members
                .iter()
                .any(|member| !member.parts.device.is_empty());
            for images in archive
                .members
                .iter()
                .filter(|member| member.holds_archives_images())
            {
                let Some(anchor) = anchor::in_object(images.parts.host, true).next() else {
                    continue;
                };
                let (users, first_users) = (
                    users.get(anchor).copied().unwrap_or(0),
                    anchor::users(anchor),
                );
                found.push(Converted {
                    images,
                    users,
                    first_users,
                    has_fat_member,
                });
            }
        }
        found
    }

    /// The names and contents of the members of an archive with the inputs' host code and
    /// `wrapper`.
    pub fn converted_members(&self, wrapper: &[u8]) -> Result<Vec<(String, Cow<'a, [u8]>)>> {
        let mut objects = Vec::new();
        for (item, _) in &self.items {
            match item {
                Item::Object(object) => objects.push(&**object),
                Item::Archive(archive) => objects.extend(&self.archives[*archive].members),
                Item::SharedLibrary(path, _) => {
                    return Err(Error::file(path.display(), "an archive cannot hold it"));
                }
            }
        }
        let orphans = self.orphaned_images();
        objects.retain(|object| !orphans.contains(&object.parts.host.as_ptr()));
        // Bare device code leaves nothing but its images.
        objects.retain(|object| object.parts.device.is_empty() || !object.parts.host.is_empty());

        let users = objects
            .iter()
            .filter(|object| !object.parts.device.is_empty())
            .count();
        let id = anchor::id(&blake3::hash(wrapper).to_hex()[..ANCHOR_DIGITS], users);
        let members: Vec<_> = objects
            .par_iter()
            .map(|object| converted_member(object, &id))
            .collect();
        let mut members = members.into_iter().collect::<Result<Vec<_>>>()?;
        if self.device_code().next().is_some() {
            let images = anchor::define(wrapper, &id).in_file("the wrapper object")?;
            members.push((IMAGES_MEMBER.into(), images.into()));
        }
        Ok(members)
    }
}

fn converted_member<'a>(object: &Object<'a>, anchor_id: &str) -> Result<(String, Cow<'a, [u8]>)> {
    let path = match object.member_name {
        [] => object.name.as_str().into(),
        name => String::from_utf8_lossy(name),
    };
    let name = path.rsplit('/').next().unwrap_or_default().to_owned();
    if object.parts.device.is_empty() {
        return Ok((name, object.parts.host.into()));
    }
    Ok((
        name,
        anchor::refer(object.parts.host, anchor_id)
            .in_file(&object.name)?
            .into(),
    ))
}
