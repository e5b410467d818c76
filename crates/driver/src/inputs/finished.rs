//! Images that an earlier device link has finished, and that the host linker copies as they are.

use super::anchored::IMAGES_MEMBER;
use super::files::Object;
use super::{Inputs, Item};
use crate::error::{Error, Result};
use crate::{Plan, Runtime};
use rayon::prelude::*;
use syclink_formats::registered;

impl Inputs<'_> {
    /// Fails if an input has images for another runtime, which would crash on them before `main`.
    pub fn check_finished_images(&self, plan: &Plan, runtime: &Runtime) -> Result<()> {
        if !plan.links_host() && plan.archive.is_none() {
            return Ok(());
        }
        let is_foreign = |&(name, wrapper): &(_, _)| match registered::abi(wrapper) {
            Ok(Some(abi)) if abi != runtime.abi => Some((name, abi)),
            _ => None,
        };
        let Some((name, abi)) = self.possible_wrappers(plan).par_iter().find_map_first(is_foreign) else {
            return Ok(());
        };
        let cause = format_args!(
            "its images were linked for {abi}, and would crash {runtime}, which this link takes; \
            build the file again with this release, or link with a {abi}"
        );
        Err(Error::file(name, cause))
    }

    /// The name and the bytes of each object that may register images.
    fn possible_wrappers(&self, plan: &Plan) -> Vec<(&str, &[u8])> {
        let images_member = format!("({IMAGES_MEMBER})");
        let mut wrappers = Vec::new();
        for (item, mode) in &self.items {
            let objects = match item {
                Item::Object(object) => std::slice::from_ref(&**object),
                Item::Archive(id) => &self.archives[*id].members[..],
                Item::SharedLibrary(..) => continue,
            };
            // A plain wrapper object defines no symbol, so only `--whole-archive` takes it from an archive.
            let takes_all = matches!(item, Item::Object(_)) || mode.whole_archive;
            let taken = objects.iter().filter(|object| takes_all || object.name.ends_with(&images_member));
            wrappers.extend(taken.map(|object| (object.name.as_str(), object.parts.host)));
            // oneMKL has thousands of members with these, all from one compiler.
            wrappers.extend(objects.iter().find_map(|object| bundled_wrapper(object, plan)));
        }
        wrappers
    }
}

/// The wrapper object that `-fno-sycl-rdc` has put into a fat object.
fn bundled_wrapper<'o>(object: &'o Object<'_>, plan: &Plan) -> Option<(&'o str, &'o [u8])> {
    let code = object.parts.device.iter().find(|code| plan.finished_ids.contains(&code.id))?;
    Some((&object.name, code.bytes))
}
