//! The user's command, and how the compiler driver is asked for its plan.
//!
//! `-###` makes the driver print its jobs, but it first starts several processes for each object and archive that
//! it sees. So they are hidden behind `-Xlinker <token>`, and one stub object stands for all their device code.

use crate::error::{Error, InFile, Result};
use crate::plan::{self, Memo, SPIR64};
use crate::{Files, Inputs, Job, Plan, Scratch, Target, response_file};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use syclink_cache::Cache;
use syclink_formats::fat;
use syclink_formats::magic::Magic;
use syclink_formats::syclbin::State;

/// Options with which the driver stops before the link, or only answers a question.
const NO_LINK: &str = "-c --compile -S --assemble -E --preprocess -M --dependencies -MM --user-dependencies \
    -fsyntax-only --precompile --analyze -emit-ast -fsycl-device-only -fsycl-help --offload-device-only -### \
    --version -dumpversion -dumpmachine -help --help --help-hidden";

/// Options whose value is the next argument, and could be taken for an input or for another option.
const SEPARATE_VALUE: &str = "-o --output -x --language -L --library-directory -l -T -u -e -z -B -I -D -U -MF -MT -MQ \
    -MJ -include -imacros -isystem -iquote -idirafter -isysroot --sysroot -target -mllvm -rpath --config --param \
    -Xlinker --for-linker -Xclang -Xassembler -Xpreprocessor -Xs -Xspirv-translator -Xdevice-post-link";
const SEPARATE_VALUE_PREFIXES: [&str; 4] = ["-Xsycl-target-", "-Xopenmp-target", "-Xarch_", "-Xoffload-linker"];

/// Options that only the stock tools can honour, by prefix, with the reason.
const UNSUPPORTED: [(&str, &str); 7] = [
    ("-fopenmp-targets", "openmp-offload"),
    ("-save-temps", "save-temps"),
    ("--save-temps", "save-temps"),
    ("-fsycl-embed-ir", "embed-ir"),
    ("-foffload-lto", "offload-lto"),
    ("-foffload-static-lib", "offload-static-lib"),
    ("--rsp-quoting=windows", "response-file"),
];

/// Libraries that the driver replaces or adds to, and so must see.
const REWRITTEN_LIBRARIES: [&str; 4] = ["m", "stdc++", "c++", "imf"];

/// An option with its separate value, or an input.
#[derive(Debug)]
struct Argument {
    word: String,
    value: Option<String>,
}

impl Argument {
    fn words(&self) -> impl Iterator<Item = String> {
        std::iter::once(&self.word).chain(&self.value).cloned()
    }

    fn is_file(&self) -> bool {
        self.word == "-" || !self.word.starts_with('-')
    }

    /// The value of an option such as `-L`, joined to it or not.
    fn short(&self, option: &str) -> Option<&str> {
        self.word.strip_prefix(option).map(|joined| self.value.as_deref().unwrap_or(joined))
    }

    /// What the driver would pass to the linker for an option that is meant for it.
    fn for_linker(&self) -> Option<Vec<String>> {
        match (self.word.as_str(), self.word.strip_prefix("-Wl,")) {
            (_, Some(list)) => Some(list.split(',').filter(|word| !word.is_empty()).map(Into::into).collect()),
            ("-Xlinker" | "--for-linker", _) => self.value.clone().map(|value| vec![value]),
            _ => self.short("-l").map(|name| vec![format!("-l{name}")]),
        }
    }
}

/// The command as the driver is to see it.
#[derive(Clone, Debug, Default)]
struct Disguise {
    visible: Vec<String>,
    /// For each token, the linker arguments that it stands for.
    hidden: Vec<(String, Vec<String>)>,
    /// With `-fsycl-link`: the inputs, as the linker would get them if it ran.
    device_line: Vec<String>,
}

/// A compiler command that may link SYCL device code.
#[derive(Debug)]
pub struct Command {
    compiler: String,
    arguments: Vec<Argument>,
    syclbin: Option<State>,
}

impl Command {
    /// Reads a command. The error is [`Error::NoDeviceLink`] if it plainly links no device code.
    pub fn parse(compiler: &Path, words: &[OsString]) -> Result<Self> {
        let read =
            |words| Self { compiler: compiler.to_string_lossy().into_owned(), arguments: group(words), syclbin: None };
        if read(response_file::lossy(words).collect()).stops_early() {
            return Err(Error::NoDeviceLink);
        }
        let words = response_file::expand(response_file::lossy(words))?;
        let command = read(words.clone()).with_syclbin()?;
        if !command.links_device_code() {
            return Err(Error::NoDeviceLink);
        }
        response_file::check_encoding(words.iter().chain([&command.compiler]))?;
        for Argument { word, .. } in &command.arguments {
            if let Some((_, reason)) = UNSUPPORTED.iter().find(|(prefix, _)| word.starts_with(prefix)) {
                return Err(Error::unsupported(reason, format_args!("the command has {word}")));
            }
        }
        Ok(command)
    }

    /// Only the new model writes SYCLBIN files. The old one is asked for the same device link.
    fn with_syclbin(mut self) -> Result<Self> {
        let is_option = |given: &mut Argument| given.word == "-fsyclbin" || given.word.starts_with("-fsyclbin=");
        let Some(Argument { word, .. }) = self.arguments.extract_if(.., is_option).last() else { return Ok(self) };
        let state = word.split_once('=').map_or(Ok(State::Executable), |(_, state)| state.parse()).in_file(&word)?;
        let names_output =
            self.arguments.iter().any(|given| given.short("-o").is_some() || given.word.starts_with("--output"));
        let implied = ["-fsycl", "-fsycl-link"].into_iter().chain((!names_output).then_some("-oa.syclbin"));
        let first_option = self.arguments.iter().position(|given| !given.is_file()).unwrap_or(0);
        self.arguments
            .splice(first_option..first_option, implied.map(|word| Argument { word: word.into(), value: None }));
        Ok(Self { syclbin: Some(state), ..self })
    }

    fn stops_early(&self) -> bool {
        let is_question = |word: &str| word.starts_with("-print-") || word.starts_with("--print-");
        NO_LINK.split(' ').any(|option| self.has(option)) || self.arguments.iter().any(|given| is_question(&given.word))
    }

    fn has(&self, option: &str) -> bool {
        self.arguments.iter().any(|given| given.word == option)
    }

    fn links_device_code(&self) -> bool {
        let implied = Path::new(&self.compiler).file_name().is_some_and(|name| name == "dpcpp");
        let has_inputs = self.arguments.iter().any(|argument| argument.is_file() || argument.for_linker().is_some());
        self.switch("-fsycl", "-fno-sycl").unwrap_or(implied) && has_inputs && !self.stops_early()
    }

    /// Which of two opposite options comes last.
    fn switch(&self, on: &str, off: &str) -> Option<bool> {
        self.arguments.iter().rev().find(|given| given.word == on || given.word == off).map(|given| given.word == on)
    }

    /// Asks the compiler driver for its plan, and opens the inputs meanwhile.
    pub fn plan(&self, files: &Files<'_>, scratch: &Scratch, cache: &Cache) -> Result<Plan> {
        let _phase = tracing::info_span!("plan").entered();
        let disguise = self.disguise();
        // The plan depends on the targets that the inputs have code for. The usual answer need not wait for them.
        let mut targets = self.arguments.iter().filter_map(|given| given.word.strip_prefix("-fsycl-targets="));
        let expects_other_code = targets.any(|targets| !matches!(targets, "spir64" | "spir64-unknown-unknown"));
        let first = if expects_other_code { &disguise.lenient() } else { &disguise };
        let plan = self.ask(first, &BTreeSet::from([SPIR64]), scratch, cache, || {
            let hidden = disguise.hidden.iter().flat_map(|(_, words)| words).chain(&disguise.device_line);
            files.preload(hidden.filter(|word| !word.starts_with('-')).map(PathBuf::from));
        })?;
        let inputs = Inputs::find(&plan, files)?;
        let found: BTreeSet<&str> = inputs.device_code().map(|code| code.id.as_str()).collect();
        let guessed_right = !expects_other_code
            && plan.targets.iter().all(|target| target.bundle_id == SPIR64)
            && (found.is_empty() || found.contains(SPIR64))
            && found.iter().all(|id| id.starts_with("sycl-"));
        let plan = if guessed_right { plan } else { self.ask(&disguise, &found, scratch, cache, || ())? };
        if self.switch("--offload-new-driver", "--no-offload-new-driver") == Some(true) {
            plan.check_new_model(&inputs)?;
        }
        Ok(plan)
    }

    /// The plan's device link for code with the bundle id `id`.
    pub(crate) fn target(&self, id: &str, scratch: &Scratch, cache: &Cache) -> Result<Target> {
        let plan = match self.ask(&self.disguise(), &BTreeSet::from([id]), scratch, cache, || ()) {
            Err(Error::Rejected { .. }) => Plan::default(),
            plan => plan?,
        };
        plan.targets.into_iter().find(|target| target.bundle_id == id).ok_or_else(|| plan::unsupported_target(id))
    }

    fn ask(
        &self,
        disguise: &Disguise,
        ids: &BTreeSet<&str>,
        scratch: &Scratch,
        cache: &Cache,
        meanwhile: impl FnOnce(),
    ) -> Result<Plan> {
        let stub = scratch.write("stub.o", fat::stub(ids.iter().copied()))?;
        let mut job = Job::new(&self.compiler, &disguise.visible);
        // Words before the first option may belong to a launcher, as in `ccache icpx`.
        let first_option = job.arguments.iter().position(|word| word.starts_with('-')).unwrap_or(0);
        job.arguments.splice(first_option..first_option, ["-###".into(), stub.clone()]);
        let memo = Memo::new(cache, &job, ids, scratch);
        let (listing, status) = match memo.as_ref().and_then(Memo::recall) {
            Some(listing) => (listing, None),
            None => {
                let mut command = job.command(scratch)?;
                command.env("TMPDIR", scratch.path()).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
                let driver = command.spawn().in_file(&self.compiler)?;
                meanwhile();
                let output = driver.wait_with_output().in_file(&self.compiler)?;
                (String::from_utf8_lossy(&output.stderr).into_owned(), Some(output.status))
            }
        };
        let verbose = self.has("-v") || self.has("--verbose");
        let (jobs, messages) = plan::split_listing(&listing, verbose);
        if let Some(status) = status.filter(|status| !status.success()) {
            return Err(Error::Rejected { status, messages });
        }
        let mut plan = Plan::from_jobs(jobs.clone(), &stub, scratch)?;
        // Each compilation of a source is given a random prefix for its private names.
        if let Some(memo) = memo.filter(|_| status.is_some() && plan.compilations.is_empty()) {
            memo.keep(&listing, &jobs);
        }
        (plan.messages, plan.syclbin) = (messages, self.syclbin);
        let is_deliberate = |word: &str| {
            matches!(word, "-w" | "-Wno-sycl-target" | "-fno-sycl-link-spirv")
                || word.starts_with("-fsycl-force-target")
        };
        plan.checks_targets = !self.arguments.iter().any(|given| is_deliberate(&given.word));
        if self.syclbin.is_some() {
            // No host code shares the private names, so they need no random prefix.
            let jobs = plan.compilations.iter_mut().flat_map(|compilation| &mut compilation.jobs);
            jobs.for_each(|job| job.arguments.retain(|word| !word.starts_with("-fsycl-unique-prefix=")));
        }
        plan.reveal(&disguise.hidden, &disguise.device_line)?;
        // Build systems learn the compiler's own libraries from this line.
        if let Some(linker) = plan.linker.as_ref().filter(|_| verbose) {
            plan.messages += &format!(" \"{linker}\" {}\n", plan.line.join(" "));
        }
        Ok(plan)
    }

    fn disguise(&self) -> Disguise {
        let device_only = self.has("-fsycl-link");
        let folders: Vec<&str> = self.arguments.iter().filter_map(|argument| argument.short("-L")).collect();
        let mut disguise = Disguise::default();
        let (mut forced_language, mut only_files) = (false, false);
        // The new model drops or garbles options, so the old one is asked. Its plan serves objects of both.
        for argument in self.arguments.iter().filter(|argument| argument.word != "--offload-new-driver") {
            only_files |= argument.word == "--";
            if let Some(language) = argument.short("-x").filter(|language| is_language(language)) {
                forced_language = language != "none";
            }
            let hidden = match argument.for_linker() {
                _ if only_files => None,
                Some(words) => (device_only || words.iter().any(|word| is_probed(word, &folders))).then_some(words),
                None if argument.is_file() && !forced_language => {
                    is_probed(&argument.word, &[]).then(|| vec![argument.word.clone()])
                }
                None => None,
            };
            match hidden {
                // The driver refuses `-fsycl-link` together with anything for the linker.
                Some(words) if device_only => disguise.device_line.extend(words),
                Some(words) => disguise.hide(words),
                None => {
                    disguise.visible.extend(argument.words());
                    if device_only && (argument.is_file() || argument.short("-L").is_some()) {
                        disguise.device_line.extend(argument.words());
                    }
                }
            }
        }
        disguise
    }
}

impl Disguise {
    /// The command without what makes it an error that the stub lacks the code for a target.
    fn lenient(&self) -> Self {
        let visible = self.visible.iter().filter(|word| *word != "-fno-sycl-rdc" && !word.starts_with("-Werror"));
        Self { visible: visible.cloned().collect(), ..self.clone() }
    }

    /// Neighbours share a token, so that the driver's work does not grow with the number of inputs.
    fn hide(&mut self, words: Vec<String>) {
        match self.hidden.last_mut() {
            Some((token, run)) if self.visible.last() == Some(token) => run.extend(words),
            _ => {
                let token = format!("--syclink-inputs-{}", self.hidden.len());
                self.visible.extend(["-Xlinker".into(), token.clone()]);
                self.hidden.push((token, words));
            }
        }
    }
}

fn group(words: Vec<String>) -> Vec<Argument> {
    let mut words = words.into_iter();
    let mut arguments = Vec::new();
    while let Some(word) = words.next() {
        let separate = word.starts_with('-')
            && (SEPARATE_VALUE.split(' ').any(|option| option == word)
                || SEPARATE_VALUE_PREFIXES.iter().any(|prefix| word.starts_with(prefix)));
        if !word.is_empty() {
            arguments.push(Argument { value: if separate { words.next() } else { None }, word });
        }
    }
    arguments
}

/// Intel's `-x` also names instruction sets, as in `-xHost` and `-xcore-avx2`.
fn is_language(name: &str) -> bool {
    ["none", "c", "ir", "cl", "cpp-output"].contains(&name) || name.starts_with("c++") || name.starts_with("assembler")
}

/// Whether the driver would look for device code in what this linker argument names.
fn is_probed(word: &str, folders: &[&str]) -> bool {
    if let Some(name) = word.strip_prefix("-l").filter(|name| !REWRITTEN_LIBRARIES.contains(name)) {
        let file = name.strip_prefix(':').map_or_else(|| format!("lib{name}.a"), Into::into);
        return folders.iter().any(|folder| Path::new(folder).join(&file).is_file());
    }
    let path = Path::new(word.strip_prefix('@').unwrap_or(word));
    if !path.is_file() {
        return false;
    }
    let mut start = Vec::with_capacity(Magic::LENGTH);
    let read = std::fs::File::open(path).and_then(|file| file.take(Magic::LENGTH as u64).read_to_end(&mut start));
    // Bitcode is an object after `-flto`, but under its own suffix it is a source.
    word.starts_with('@') || read.is_ok() && Magic::of(&start).is_some() && !word.ends_with(".bc")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Command> {
        let words: Vec<OsString> = response_file::split(line).into_iter().map(Into::into).collect();
        Command::parse(Path::new(&words[0]), &words[1..])
    }

    #[test]
    fn knows_which_commands_link_device_code() {
        for line in ["icpx -fsycl a.o", "/bin/dpcpp a.o", "icpx -fsycl -lk", "icpx -fsycl a.o -Xlinker -E -o -c"] {
            assert!(parse(line).is_ok(), "{line}");
        }
        for line in ["icpx a.o", "icpx -fsycl -fno-sycl a.o", "icpx -fsycl -c a.cpp", "icpx -fsycl -o a", "dpcpp -v"] {
            assert!(matches!(parse(line), Err(Error::NoDeviceLink)), "{line}");
        }
        let openmp = parse("icpx -fsycl -fiopenmp -fopenmp-targets=spir64 a.o");
        assert!(matches!(openmp, Err(Error::Unsupported { reason: "openmp-offload", .. })));
    }

    #[test]
    fn hides_inputs_but_not_outputs_or_sources() {
        let scratch = Scratch::new().unwrap();
        let object = scratch.write("a.o", fat::stub([SPIR64])).unwrap();
        let line = format!("icpx -fsycl '{object}' '-Wl,-z,now,{object}' s.cpp -lm -o '{object}' -xHost '{object}'");
        let disguise = parse(&line).unwrap().disguise();
        let [(first, run), (second, _)] = &disguise.hidden[..] else { panic!("{disguise:?}") };
        assert_eq!(run, &[&object, "-z", "now", &object]);
        let visible = ["-fsycl", "-Xlinker", first, "s.cpp", "-lm", "-o", &object, "-xHost", "-Xlinker", second];
        assert_eq!(disguise.visible, visible);
    }
}
