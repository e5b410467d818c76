//! The steps that compile an image ahead of time, read from the plan's runs of `llvm-foreach`.

use std::cmp::Reverse;
use std::path::Path;
use syclink_formats::image::FILE_STEM;
use syclink_plan::{BackEnd, Invocation};

/// Options of `clang -cc1` that only matter for a source, and name places or the link's own
/// command. Left in, they would keep two users from sharing a result.
const WITH_PLACE: &str = "-dumpdir -main-file-name -resource-dir -internal-isystem \
    -internal-externc-isystem -dwarf-debug-flags -record-command-line";
const JOINED_TO_PLACE: [&str; 2] = ["-fdebug-compilation-dir=", "-fcoverage-compilation-dir="];
const MAX_STEPS: usize = 16;
const MAX_EXTENSION_LENGTH: usize = 32;

/// A back end that is being read.
#[derive(Default)]
pub(super) struct BackEndReader {
    pub back_end: BackEnd,
    /// The plan's name for each of the back end's files. Under `llvm-foreach` it names a list of
    /// such files.
    lists: Vec<String>,
}

impl BackEndReader {
    /// Adds the command `inner` of a run of `llvm-foreach`. `None` if the run has an unknown form.
    pub fn add(&mut self, outer: &Invocation, mut inner: Invocation, is_spirv: bool) -> Option<()> {
        let list = |option| {
            outer
                .value(option)
                .filter(|name| !name.is_empty())
                .map(String::from)
        };
        let extension = outer.value("--out-ext")?;
        let BackEnd { steps, files } = &mut self.back_end;
        if steps.len() == MAX_STEPS || extension.len() > MAX_EXTENSION_LENGTH {
            return None;
        }
        if steps.is_empty() {
            self.lists.push(list("--in-replace")?);
            files.push(format!(
                "{FILE_STEM}{}",
                if is_spirv { "spv" } else { "bc" }
            ));
        }
        self.lists.push(list("--out-replace")?);
        files.push(format!("{FILE_STEM}{}.{extension}", files.len()));
        if inner.has("-cc1") {
            inner.arguments = without_places(inner.arguments);
        }
        for word in &mut inner.arguments {
            *word = self.with_files(&real_path(word));
        }
        self.back_end.steps.push(inner);
        Some(())
    }

    /// Replaces the longest name at each place. What is put in is not searched again, or it could
    /// grow with each step.
    fn with_files(&self, mut word: &str) -> String {
        let mut renamed = String::new();
        while let Some(letter) = word.chars().next() {
            let named = self
                .lists
                .iter()
                .zip(&self.back_end.files)
                .filter(|(list, _)| word.starts_with(*list));
            let (old, new) = match named.min_by_key(|(list, _)| Reverse(list.len())) {
                Some((list, file)) => (list.len(), file.as_str()),
                None => (letter.len_utf8(), &word[..letter.len_utf8()]),
            };
            renamed.push_str(new);
            word = &word[old..];
        }
        renamed
    }
}

fn without_places(words: Vec<String>) -> Vec<String> {
    let mut words = words.into_iter();
    let mut kept = Vec::new();
    while let Some(word) = words.next() {
        let has_joined_place = JOINED_TO_PLACE.iter().any(|start| word.starts_with(start));
        if WITH_PLACE.split(' ').any(|option| option == word) {
            words.next();
        } else if !has_joined_place {
            kept.push(word);
        }
    }
    kept
}

/// Under `-###` the driver prints the first place in which it would look for libspirv, not the one
/// that has it.
pub(super) fn real_path(word: &str) -> String {
    if word.contains("libspirv") && !Path::new(word).exists() {
        return word.replace("/../lib/clc/", "/../../lib/clc/");
    }
    word.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The arguments of the last step, where each step writes one of `outputs` and has the argument
    /// `word`.
    fn last_arguments(outputs: &[&str], extension: &str, word: &str) -> Option<Vec<String>> {
        let mut reader = BackEndReader::default();
        for output in outputs {
            let outer = Invocation::new(
                "each",
                [
                    "--in-replace=/in",
                    "--out-replace",
                    output,
                    "--out-ext",
                    extension,
                ],
            );
            reader.add(&outer, Invocation::new("tool", [word]), true)?;
        }
        Some(reader.back_end.steps.pop()?.arguments)
    }

    #[test]
    fn replaces_each_name_once() {
        let renamed = |outputs: &[&str], word| last_arguments(outputs, "o", word).unwrap().concat();
        assert_eq!(
            renamed(&["/out"], "é=/in,/out,/in"),
            "é=syclink-image.spv,syclink-image.1.o,syclink-image.spv"
        );
        // The name is also part of what replaces it.
        assert_eq!(renamed(&["i", "i", "i"], "i"), "syclink-image.1.o");
        assert_eq!(
            renamed(&["/out", "/out2"], "/out,/out2"),
            "syclink-image.1.o,syclink-image.2.o"
        );
    }

    #[test]
    fn declines_steps_that_could_grow_without_bound() {
        assert_eq!(last_arguments(&[""], "o", "word"), None);
        assert_eq!(last_arguments(&["/out"], &"o".repeat(33), "word"), None);
        assert_eq!(last_arguments(&["/out"; 17], "o", "word"), None);
        assert!(last_arguments(&["/out"; 16], &"o".repeat(32), "word").is_some());
    }
}
