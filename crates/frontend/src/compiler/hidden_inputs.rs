//! Hides the inputs from the compiler driver.
//!
//! `-###` makes the driver print its jobs, but it first starts several processes for each object
//! and archive that it sees. So they are hidden behind `-Xlinker <token>`, and one stub object
//! stands for all their device code.

use crate::arguments::DriverArguments;
use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use syclink_formats::magic::Magic;
use syclink_host::response_file;
use syclink_plan::{Error, Plan, Reason, Result};

/// Libraries that the driver replaces or adds to, and so must see.
const REWRITTEN_LIBRARIES: [&str; 4] = ["m", "stdc++", "c++", "imf"];

/// The command as the driver is to see it.
#[derive(Clone, Debug, Default)]
pub(crate) struct HiddenInputs {
    pub visible: Vec<String>,
    /// For each token, the linker arguments that it stands for.
    runs: Vec<(String, Vec<String>)>,
    /// With `-fsycl-link`: the inputs, as the linker would get them if it ran.
    device_line: Vec<String>,
}

impl HiddenInputs {
    pub fn of(arguments: &DriverArguments) -> Self {
        let device_only = arguments.has("-fsycl-link");
        let folders: Vec<&str> = arguments
            .iter()
            .filter_map(|argument| argument.short("-L"))
            .collect();
        let mut command = Self::default();
        let mut forced_language = false;
        let mut only_files = false;
        // The new model drops or garbles options, so the old one is asked. Its plan serves objects
        // of both.
        for argument in arguments.iter() {
            if argument.word == "--offload-new-driver" {
                continue;
            }
            only_files |= argument.word == "--";
            if let Some(language) = argument.short("-x")
                && is_language(language)
            {
                forced_language = language != "none";
            }
            let hidden = match argument.for_linker() {
                _ if only_files => None,
                Some(words) if device_only => Some(words),
                Some(words) if words.iter().any(|word| is_inspected(word, &folders)) => Some(words),
                None if argument.is_file()
                    && !forced_language
                    && is_inspected(&argument.word, &[]) =>
                {
                    Some(vec![argument.word.clone()])
                }
                _ => None,
            };
            match hidden {
                // The driver refuses `-fsycl-link` together with anything for the linker.
                Some(words) if device_only => command.device_line.extend(words),
                Some(words) => command.hide(words),
                None => {
                    command.visible.extend(argument.words());
                    if device_only && (argument.is_file() || argument.short("-L").is_some()) {
                        command.device_line.extend(argument.words());
                    }
                }
            }
        }
        command
    }

    /// The command without the options under which the driver rejects a stub that lacks some
    /// target.
    pub fn lenient(&self) -> Self {
        let visible = self
            .visible
            .iter()
            .filter(|word| *word != "-fno-sycl-rdc" && !word.starts_with("-Werror"));
        Self {
            visible: visible.cloned().collect(),
            ..self.clone()
        }
    }

    /// The hidden words that may name files.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        let words = self
            .runs
            .iter()
            .flat_map(|(_, words)| words)
            .chain(&self.device_line);
        words
            .filter(|word| !word.starts_with('-'))
            .map(PathBuf::from)
    }

    /// Replaces the tokens in the plan's line by what they stand for.
    pub fn put_back(&self, plan: &mut Plan) -> Result<()> {
        if plan.host_link().is_none() {
            plan.line.clone_from(&self.device_line);
        }
        let mut unseen =
            HashMap::<_, _>::from_iter(self.runs.iter().map(|(token, words)| (token, words)));
        let mut line = Vec::new();
        for word in std::mem::take(&mut plan.line) {
            match unseen.remove(&word) {
                Some(words) => line.extend_from_slice(words),
                None => line.push(word),
            }
        }
        let mut runs = self.runs.iter();
        if let Some((_, words)) = runs.find(|(token, _)| unseen.contains_key(token)) {
            return Err(Error::unsupported(
                Reason::UnknownJob,
                format_args!("{} is not given to the linker", words[0]),
            ));
        }
        plan.line = response_file::expand(line)?;
        response_file::check_encoding(&plan.line)
    }

    /// Neighbours share a token, so that the driver's work does not grow with the number of inputs.
    fn hide(&mut self, words: Vec<String>) {
        match self.runs.last_mut() {
            Some((token, run)) if self.visible.last() == Some(token) => run.extend(words),
            _ => {
                let token = format!("--syclink-inputs-{}", self.runs.len());
                self.visible.extend(["-Xlinker".into(), token.clone()]);
                self.runs.push((token, words));
            }
        }
    }
}

/// Intel's `-x` also names instruction sets, as in `-xHost` and `-xcore-avx2`.
fn is_language(name: &str) -> bool {
    ["none", "c", "ir", "cl", "cpp-output"].contains(&name)
        || name.starts_with("c++")
        || name.starts_with("assembler")
}

/// Whether the driver would look for device code in what this linker argument names.
pub(crate) fn is_inspected(word: &str, folders: &[&str]) -> bool {
    if let Some(name) = word.strip_prefix("-l")
        && !REWRITTEN_LIBRARIES.contains(&name)
    {
        let file = name
            .strip_prefix(':')
            .map_or_else(|| format!("lib{name}.a"), Into::into);
        return folders
            .iter()
            .any(|folder| Path::new(folder).join(&file).is_file());
    }
    let path = Path::new(word.strip_prefix('@').unwrap_or(word));
    if !path.is_file() {
        return false;
    }
    let mut start = Vec::with_capacity(Magic::LENGTH);
    let read = std::fs::File::open(path)
        .and_then(|file| file.take(Magic::LENGTH as u64).read_to_end(&mut start));
    // Bitcode is an object after `-flto`, but under its own suffix it is a source.
    word.starts_with('@') || read.is_ok() && Magic::of(&start).is_some() && !word.ends_with(".bc")
}

#[cfg(test)]
mod tests {
    use super::*;
    use syclink_formats::fat;
    use syclink_formats::target::TargetId;
    use syclink_host::Scratch;

    #[test]
    fn hides_inputs_but_not_outputs_or_sources() {
        let scratch = Scratch::new().unwrap();
        let object = scratch
            .write("a.o", fat::stub([&TargetId::default()]))
            .unwrap();
        let line = format!(
            "-fsycl '{object}' '-Wl,-z,now,{object}' s.cpp -lm -o '{object}' -xHost '{object}'"
        );
        let hidden = HiddenInputs::of(&DriverArguments::group(response_file::split(&line)));
        let [(first, run), (second, _)] = &hidden.runs[..] else {
            panic!("{hidden:?}")
        };
        assert_eq!(run, &[&object, "-z", "now", &object]);
        let visible = [
            "-fsycl", "-Xlinker", first, "s.cpp", "-lm", "-o", &object, "-xHost", "-Xlinker",
            second,
        ];
        assert_eq!(hidden.visible, visible);
    }
}
