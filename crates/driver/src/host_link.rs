//! Runs the user's own linker.

use crate::error::{Error, InFile, Result};
use crate::inputs::Linker;
use crate::{Inputs, Job, OutputGuard, Plan, Scratch};
use rustc_hash::FxHashMap;
use std::path::Path;
use syclink_formats::wrapper::{AFTER_LARGE_SECTION, LARGE_SECTION};

impl Plan {
    /// Fails if an input is missing or of no use, before any device code is linked and with no output touched.
    ///
    /// The host linker is asked, since it may look in places that syclink does not know.
    pub fn check_inputs(&self, inputs: &mut Inputs<'_>, scratch: &Scratch) -> Result<()> {
        let Some(doubt) = inputs.doubt.take() else { return Ok(()) };
        let Some(linker) = &self.linker else { return Err(doubt) };
        let (mut trial, _) = self.host_job(linker, inputs, scratch)?;
        trial.arguments.retain(|word| *word != self.device_object);
        trial.arguments.extend(["-o".into(), scratch.fresh("trial")]);
        // A compiler driver removes its output when its linker fails.
        let _earlier = OutputGuard::new(self.output(inputs));
        self.run_linker(&trial, scratch)?;
        Err(Error::unsupported("linker-input", format_args!("the linker reads an input that syclink cannot ({doubt})")))
    }

    /// Links the inputs and the device object, if the plan has a host link.
    pub fn link_host(&self, inputs: &Inputs<'_>, has_large_images: bool, scratch: &Scratch) -> Result<()> {
        let Some(linker) = &self.linker else { return Ok(()) };
        let _phase = tracing::info_span!("host link").entered();
        let (mut job, originals) = self.host_job(linker, inputs, scratch)?;
        // mold would put large data between code and what refers to it. So the images go to 4 GB, and the sections after
        // them come back to 512 MB, above the tables that precede them.
        if has_large_images && !inputs.line.relocatable && Linker::identify(linker) == Linker::Mold {
            let starts = [(LARGE_SECTION, 4u64 << 30), (AFTER_LARGE_SECTION, 512 << 20)];
            job.arguments.extend(starts.map(|(section, address)| format!("--section-start={section}={address:#x}")));
        }
        self.run_linker(&job, scratch)?;
        self.tidy(inputs, &job, &originals, scratch)
    }

    fn run_linker(&self, job: &Job, scratch: &Scratch) -> Result<()> {
        let Some((driver, own_words)) = &self.host_driver else { return job.run(scratch) };
        let added = job.arguments.iter().skip(*own_words).flat_map(|word| ["-Xlinker", word]);
        Job::new(&driver.program, driver.arguments.iter().map(String::as_str).chain(added)).run(scratch)
    }

    /// The linker's command, and the user's file for each temporary one that takes its place.
    fn host_job(&self, linker: &str, inputs: &Inputs<'_>, scratch: &Scratch) -> Result<(Job, Originals)> {
        let mut host_parts = FxHashMap::default();
        for object in inputs.objects().filter(|object| object.is_bundle) {
            let file = Path::new(&object.name).file_name().unwrap_or_default().to_string_lossy();
            host_parts.insert(&object.name, scratch.write(&file, object.parts.host)?);
        }
        let mut job = Job::new(linker, self.line.iter().map(|word| host_parts.get(word).unwrap_or(word)));
        let finished = inputs.device_code().filter(|code| self.finished_ids.contains(&code.id));
        let finished = finished.map(|code| scratch.write("images.o", code.bytes)).collect::<Result<Vec<_>>>()?;
        let place = self.line.iter().position(|word| *word == self.device_object).unwrap_or(0);
        job.arguments.splice(place..place, finished);
        Ok((job, host_parts.into_iter().map(|(original, part)| (part, original.clone())).collect()))
    }

    fn tidy(&self, inputs: &Inputs<'_>, job: &Job, originals: &Originals, scratch: &Scratch) -> Result<()> {
        if let Some(path) = inputs.line.dependency_file.as_ref().filter(|path| Path::new(path).is_file()) {
            let mut rules = std::fs::read_to_string(path).in_file(path)?;
            for temporary in job.arguments.iter().filter(|word| word.starts_with(scratch.path())) {
                rules = replace_dependency(&rules, temporary, originals.get(temporary).map(String::as_str));
            }
            std::fs::write(path, rules).in_file(path)?;
        }
        // `ld -r` keeps the inputs' device code, which a later link would turn into images a second time.
        if let (true, Some(output), Some(target)) = (inputs.line.relocatable, &inputs.line.output, self.targets.first())
            && Path::new(output).is_file()
        {
            // Finished images are in sections whose names end with an architecture, not with a triple.
            let options = ["--wildcard", "-R", "__CLANG_OFFLOAD_BUNDLE__*-*-*", "-R", ".llvm.offloading", "--", output];
            Job::new(target.post_link.sibling("llvm-objcopy"), options).run(scratch)?;
        }
        Ok(())
    }
}

type Originals = FxHashMap<String, String>;

/// Replaces or removes a file in the rules for `make` that a linker wrote.
fn replace_dependency(rules: &str, file: &str, replacement: Option<&str>) -> String {
    let escape = |path: &str| path.replace(' ', "\\ ").replace('#', "\\#").replace('$', "$$");
    let replacement = replacement.map(escape);
    // lld escapes names; GNU ld and mold do not.
    [escape(file), file.into()].iter().fold(rules.into(), |rules: String, file| match &replacement {
        Some(replacement) => rules.replace(file, replacement),
        None => rules.replace(&format!("\n{file}:\n"), "").replace(file, ""),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn temporaries_leave_the_dependency_file() {
        let rules = "app: \\\n  a.o \\\n  /t\\ d/w.o\n\na.o:\n\n/t\\ d/w.o:\n";
        assert_eq!(replace_dependency(rules, "/t d/w.o", None), "app: \\\n  a.o \\\n  \n\na.o:\n");
        assert_eq!(
            replace_dependency("app: /t/b.o\n\n/t/b.o:\n", "/t/b.o", Some("b c.o")),
            "app: b\\ c.o\n\nb\\ c.o:\n"
        );
    }
}
