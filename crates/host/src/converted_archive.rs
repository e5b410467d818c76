//! The archives that `syclink archive` writes, whose members bring their images with them.
//!
//! Each member refers to a symbol, the *anchor*, which the member with the images defines. So any
//! linker that takes one of them takes the images too.

use crate::choice::MemberChoice;
use crate::inputs::{Inputs, LinkItem};
use crate::object_file::{IMAGES_MEMBER, InputObject};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use syclink_formats::anchor;
use syclink_plan::{Error, InFile, Result};

/// An anchor is named by so many hexadecimal digits of its wrapper object's hash.
const ANCHOR_DIGITS: usize = 32;

/// The images of an archive that was converted before.
struct ConvertedImages<'i, 'a> {
    images: &'i InputObject<'a>,
    /// How many members refer to them now, and how many did at first if that is known.
    users: usize,
    first_users: Option<usize>,
    has_fat_member: bool,
}

impl<'a> Inputs<'a> {
    /// The images that are linked although a member that they were made from has since been
    /// replaced.
    pub fn outdated_images(&self, choice: &MemberChoice) -> Vec<&str> {
        let mut outdated = Vec::new();
        for converted in self.converted() {
            let has_lost_users = Some(converted.users) < converted.first_users;
            let is_linked = || {
                choice
                    .linked(self)
                    .any(|object| std::ptr::eq(object, converted.images))
            };
            if converted.has_fat_member && converted.users > 0 && has_lost_users && is_linked() {
                outdated.push(converted.images.name.as_str());
            }
        }
        outdated
    }

    /// The bytes of the images whose members have all been replaced.
    pub(crate) fn orphaned_images(&self) -> Vec<*const u8> {
        self.converted()
            .iter()
            .filter(|converted| converted.users == 0)
            .map(|converted| converted.images.parts.host.as_ptr())
            .collect()
    }

    fn converted(&self) -> Vec<ConvertedImages<'_, 'a>> {
        let mut found = Vec::new();
        for archive in &self.archives {
            let members = &archive.members;
            if !members.iter().any(InputObject::holds_archives_images) {
                continue;
            }
            let mut users: FxHashMap<&[u8], usize> = FxHashMap::default();
            for member in members {
                for anchor in anchor::needed_by(member.parts.host) {
                    *users.entry(anchor).or_default() += 1;
                }
            }
            let has_fat_member = members.iter().any(InputObject::is_fat);
            for images in members {
                if images.holds_archives_images()
                    && let Some(anchor) = anchor::defined_in(images.parts.host).next()
                {
                    found.push(ConvertedImages {
                        images,
                        users: users.get(anchor).copied().unwrap_or(0),
                        first_users: anchor::users(anchor),
                        has_fat_member,
                    });
                }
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
                LinkItem::Object(object) => objects.push(&**object),
                LinkItem::Archive(archive) => objects.extend(&self.archives[*archive].members),
                LinkItem::SharedLibrary(path, _) => {
                    return Err(Error::file(path.display(), "an archive cannot hold it"));
                }
            }
        }
        let orphans = self.orphaned_images();
        objects.retain(|object| !orphans.contains(&object.parts.host.as_ptr()));
        // Bare device code leaves nothing but its images.
        objects.retain(|object| !object.is_fat() || !object.parts.host.is_empty());

        let users = objects.iter().filter(|object| object.is_fat()).count();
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

fn converted_member<'a>(
    object: &InputObject<'a>,
    anchor_id: &str,
) -> Result<(String, Cow<'a, [u8]>)> {
    let path = match object.member_name {
        [] => object.name.as_str().into(),
        name => String::from_utf8_lossy(name),
    };
    let name = path.rsplit('/').next().unwrap_or_default().to_owned();
    if !object.is_fat() {
        return Ok((name, object.parts.host.into()));
    }
    let content = anchor::refer(object.parts.host, anchor_id).in_file(&object.name)?;
    Ok((name, content.into()))
}
