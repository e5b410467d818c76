//! The steps that compile an image ahead of time, read from the plan's runs of `llvm-foreach`.

use crate::Job;
use std::path::Path;
use syclink_formats::image::FILE_STEM;

/// Options of `clang -cc1` that only matter for a source, and name places or the link's own command. Left in, they would
/// keep two users from sharing a result.
const WITH_PLACE: &str = "-dumpdir -main-file-name -resource-dir -internal-isystem -internal-externc-isystem \
    -dwarf-debug-flags -record-command-line";
const JOINED_TO_PLACE: [&str; 2] = ["-fdebug-compilation-dir=", "-fcoverage-compilation-dir="];

/// The programs that turn each image into native code. A JIT target has none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BackEnd {
    /// Their arguments name the files.
    pub steps: Vec<Job>,
    /// The image, then the output of each step. The names start with [`FILE_STEM`].
    pub files: Vec<String>,
}

impl BackEnd {
    /// Adds the command `inner` of a run of `llvm-foreach`. `lists` are the plan's names for [`Self::files`] so far.
    pub(super) fn add(&mut self, outer: &Job, mut inner: Job, lists: &mut Vec<String>, is_spirv: bool) -> Option<()> {
        if self.steps.is_empty() {
            lists.push(outer.value("--in-replace")?.into());
            self.files.push(format!("{}{}", FILE_STEM, if is_spirv { "spv" } else { "bc" }));
        }
        lists.push(outer.value("--out-replace")?.into());
        self.files.push(format!("{}{}.{}", FILE_STEM, self.files.len(), outer.value("--out-ext")?));
        if inner.has("-cc1") {
            inner.arguments = without_places(inner.arguments);
        }
        for word in &mut inner.arguments {
            *word = lists.iter().zip(&self.files).fold(real_path(word), |word, (list, file)| word.replace(list, file));
        }
        self.steps.push(inner);
        Some(())
    }
}

fn without_places(words: Vec<String>) -> Vec<String> {
    let (mut words, mut kept) = (words.into_iter(), Vec::new());
    while let Some(word) = words.next() {
        if WITH_PLACE.split(' ').any(|option| option == word) {
            words.next();
        } else if !JOINED_TO_PLACE.iter().any(|option| word.starts_with(option)) {
            kept.push(word);
        }
    }
    kept
}

/// Under `-###` the driver prints the first place in which it would look for libspirv, not the one that has it.
pub(super) fn real_path(word: &str) -> String {
    match word.contains("libspirv") && !Path::new(word).exists() {
        true => word.replace("/../lib/clc/", "/../../lib/clc/"),
        false => word.into(),
    }
}
