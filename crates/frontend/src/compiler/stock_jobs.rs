//! What the compiler's jobs have shown, and the plan that follows from it.

use super::sources::Sources;
use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::path::Path;
use syclink_formats::target::TargetId;
use syclink_host::Scratch;
use syclink_plan::{
    Compiler, Error, HostLink, Invocation, Output, Plan, Reason, Result, Target, WrapperTools,
};

/// Puts the images after all other data, where no relocation has to reach across them.
const HUGE_CODE_SCRIPT: &str = "SECTIONS {
  OFFLOAD_DEVICE_CODE ALIGN(CONSTANT(MAXPAGESIZE)) + (. & (CONSTANT(MAXPAGESIZE) - 1)) : {
    *(__CLANG_OFFLOAD_BUNDLE__*)
  }
} INSERT AFTER .bss
";

/// What the jobs so far have shown.
#[derive(Default)]
pub(super) struct StockJobs {
    /// The target of each device part of an object that the driver saw.
    pub device_parts: BTreeMap<String, TargetId>,
    /// The host part of each object that the driver saw, and that object.
    pub host_parts: Vec<(String, String)>,

    /// Each target, with the linked files of all its pipelines.
    pub targets: Vec<(Target, BTreeSet<String>)>,
    pub sources: Sources,
    pub host_link: Option<Invocation>,
    pub max_jobs: Option<NonZeroUsize>,
    pub wrapper_modules: Vec<String>,
    pub wrapper_objects: Vec<String>,
    pub finished_objects: Vec<String>,
    pub merges_modules: bool,
    pub tools: WrapperTools,
}

impl StockJobs {
    /// The target of the first device part among some files.
    pub fn id_among(&self, files: &BTreeSet<String>) -> Option<&TargetId> {
        files.iter().find_map(|file| self.device_parts.get(file))
    }

    /// The plan for a command that was given the object `stub`.
    pub fn into_plan(mut self, stub: &str, scratch: &Scratch) -> Result<Plan> {
        let mut targets = std::mem::take(&mut self.targets);
        for (target, linked_files) in &mut targets {
            target.id = self.id_among(linked_files).ok_or_else(incomplete)?.clone();
            target.separate_modules = !self.merges_modules;
        }

        let last_object = self.wrapper_objects.last().ok_or_else(incomplete)?;
        let mut plan = match &self.host_link {
            Some(job) => {
                let wrapper_object = scratch.fresh("device.o");
                let line = self.linker_line(job, stub, &wrapper_object, scratch)?;
                let host_link = HostLink {
                    linker: job.program.clone(),
                    wrapper_object,
                    driver: None,
                };
                Plan::new(Output::Linked(host_link), line)
            }
            None if scratch.is_named_in(last_object) || !self.finished_objects.is_empty() => {
                return Err(incomplete());
            }
            None => Plan::new(Output::Wrapper(last_object.into()), Vec::new()),
        };
        plan.compilations = self.sources.finish(&targets);
        plan.targets = targets.into_iter().map(|(target, _)| target).collect();
        plan.max_jobs = self.max_jobs;

        let library = plan
            .targets
            .iter()
            .find_map(|target| target.libraries.first());
        let lacks_bfloat16 = |target: &Target| {
            target.architecture.is_jit() && target.post_link.options.bfloat16_folder.is_none()
        };
        plan.compiler = Some(Compiler {
            library_folder: library.and_then(|path| path.parent()).map(Path::to_owned),
            leaves_bfloat16_to_runtime: plan.targets.iter().any(lacks_bfloat16),
            tools: self.tools,
            ..Compiler::default()
        });
        Ok(plan)
    }

    /// The host linker's arguments, with the user's objects and our wrapper object in place of the
    /// driver's files.
    fn linker_line(
        &self,
        job: &Invocation,
        stub: &str,
        wrapper_object: &str,
        scratch: &Scratch,
    ) -> Result<Vec<String>> {
        let Self {
            host_parts,
            wrapper_objects,
            finished_objects,
            sources,
            ..
        } = self;
        let mut line = Vec::new();
        for word in &job.arguments {
            match host_parts.iter().find(|(part, _)| part == word) {
                Some((_, object)) if object == stub => {}
                Some((_, object)) => line.push(object.clone()),
                None if wrapper_objects.last() == Some(word) => line.push(wrapper_object.into()),
                None if wrapper_objects.contains(word) || finished_objects.contains(word) => {}
                None if !scratch.is_named_in(word) || sources.contains(word) => {
                    line.push(word.clone())
                }
                // The driver writes this file for `-flink-huge-device-code`, and has removed it
                // again.
                None if word.ends_with(".ld") => {
                    line.push(scratch.write("huge.ld", HUGE_CODE_SCRIPT)?)
                }
                None => return Err(incomplete()),
            }
        }
        Ok(line)
    }
}

pub(super) fn incomplete() -> Error {
    Error::unsupported(
        Reason::UnknownJob,
        "the compiler's plan has an unknown shape",
    )
}
