//! Takes apart the list in `ocloc -device a,b,c`, so that each device has a job and a cache entry
//! of its own.
//!
//! `ocloc` itself compiles such a list one device after another, each with all other options
//! (`buildFatBinary` in intel/compute-runtime's `ocloc_fatbinary.cpp`). A name with a comma after
//! it is a list too. So `-device a,` gives just the members that the whole list has for `a`.

use crate::back_end::AotCompiler;
use crate::error::Error;
use crate::identity::Identity;
use crate::process::Runner;
use crate::tool::{Tool, WorkFolder};
use std::collections::BTreeSet;
use syclink_cache::{CacheKey, EntryKind};
use syclink_plan::BackEnd;

const OCLOC: &str = "ocloc";
const DEVICE: &str = "-device";
/// It is followed by a list of devices, and by the options for those.
const DEVICE_OPTIONS: &str = "-device_options";

/// The IP versions that a name stands for, such as `12.60.7`. A family has several.
type Versions = BTreeSet<String>;

/// The value of `-device`, if the back end is `ocloc`.
pub(crate) fn named_in(back_end: &BackEnd) -> Option<&str> {
    let step = back_end.steps.first().filter(|step| step.name() == OCLOC)?;
    step.value(DEVICE)
}

/// A back end for each device, in the order of the list. `None` if there is no list, or none that
/// can be taken apart with certainty.
pub(crate) fn one_by_one(whole: &AotCompiler, runner: &Runner<'_>) -> Option<Vec<AotCompiler>> {
    let [ocloc] = &whole.steps[..] else {
        return None;
    };
    let words = &ocloc.options;
    let is_plain = |name: &&str| {
        let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
        name.starts_with(char::is_alphanumeric) && name.chars().all(is_allowed)
    };
    let names = Vec::from_iter(whole.device.split(','));
    if ocloc.name() != OCLOC
        || words.iter().filter(|word| *word == DEVICE).count() != 1
        || names.len() < 2
        || !names.iter().all(is_plain)
    {
        return None;
    }

    let resolver = Resolver::new(ocloc, runner);
    let mut devices: Vec<Versions> = Vec::new();
    for name in &names {
        let versions = resolver.versions(name)?;
        // Whether `ocloc` then compiles a device once or twice depends on how it is named.
        if devices
            .iter()
            .any(|earlier| !earlier.is_disjoint(&versions))
        {
            return None;
        }
        devices.push(versions);
    }

    let mut options = vec![Vec::new(); names.len()];
    let mut words = words.iter();
    while let Some(word) = words.next() {
        if word == DEVICE_OPTIONS {
            let list = words.next()?;
            let text = words.next()?;
            for name in list.split(',') {
                for device in recipients(&resolver.versions(name)?, &devices) {
                    options[device].extend([word.clone(), name.into(), text.clone()]);
                }
            }
        } else if word == DEVICE {
            words.next();
            for (own, name) in options.iter_mut().zip(&names) {
                own.extend([word.clone(), format!("{name},")]);
            }
        } else {
            for own in &mut options {
                own.push(word.clone());
            }
        }
    }
    let single = |(name, options): (&str, _)| AotCompiler {
        steps: vec![Tool {
            program: ocloc.program.clone(),
            options,
        }],
        files: whole.files.clone(),
        device: name.into(),
    };
    Some(names.into_iter().zip(options).map(single).collect())
}

/// The positions of the devices that get the options for `versions`. The others do without them, so
/// that their cache keys stay when such a device is added.
fn recipients(versions: &Versions, devices: &[Versions]) -> Vec<usize> {
    let all = 0..devices.len();
    let meant = Vec::from_iter(
        all.clone()
            .filter(|&device| !devices[device].is_disjoint(versions)),
    );
    // `ocloc` warns of options for a device that is not in the list.
    if meant.is_empty() {
        all.collect()
    } else {
        meant
    }
}

/// Asks `ocloc ids`, since each release knows other names.
struct Resolver<'a> {
    ocloc: Tool,
    runner: &'a Runner<'a>,
    identity: Option<Identity>,
}

impl<'a> Resolver<'a> {
    fn new(compiler: &Tool, runner: &'a Runner<'a>) -> Self {
        let ocloc = Tool::new(&compiler.program, ["ids"]);
        Self {
            identity: runner.identify([&ocloc]).ok().flatten(),
            ocloc,
            runner,
        }
    }

    /// `None` if the name is unknown. The job for the whole list then reports that.
    fn versions(&self, name: &str) -> Option<Versions> {
        let key = self
            .identity
            .map(|identity| CacheKey::new(EntryKind::Toolchain, &(identity, name)));
        let answer = self.runner.cache.get_or(key, || self.ask(name)).ok()?;
        let (_, list) = answer.split_once("Matched ids:")?;
        let versions = Versions::from_iter(list.split_whitespace().map(String::from));
        (!versions.is_empty()).then_some(versions)
    }

    fn ask(&self, name: &str) -> Result<String, Error> {
        let folder = WorkFolder::new()?;
        let mut command = self
            .ocloc
            .command(&folder, self.runner.environment_for(self.identity));
        command.arg(name);
        self.runner.run_brief(command, &self.runner.slot(0)?)
    }
}
