//! Finds the files that a linker line names, by the linker's rules.

use crate::files::Files;
use crate::inputs::{Inputs, LinkItem, LinkerKind, Problem};
use crate::linker_line::{InputMode, InputName, LinkerLine};
use crate::locate::{Locator, has_systems_name, is_of_system};
use crate::object_file::{InputArchive, InputFile, InputObject};
use crate::script::Statement;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use syclink_files::{FileIdentity, Mapping};
use syclink_formats::fat::{DeviceCode, FatObject};
use syclink_formats::magic::Magic;
use syclink_formats::{abi, host};
use syclink_plan::{Compilation, Error, Plan, Reason, Result};

/// How deep linker scripts may name each other. A cycle ends here too.
const MAX_SCRIPT_NESTING: usize = 32;
/// How many inputs they may name together. Scripts that name each other twice over would otherwise
/// take years.
const MAX_SCRIPT_INPUTS: usize = 1 << 18;

/// Finds and opens the inputs. Sources count only once they have been compiled.
pub fn find_inputs<'a>(plan: &Plan, files: &Files<'a>) -> Result<Inputs<'a>> {
    Search::run(plan, files)
}

struct Search<'s, 'a> {
    plan: &'s Plan,
    files: &'s Files<'a>,
    inputs: Inputs<'a>,
    /// The scripts that are being read, outermost first.
    scripts: Vec<PathBuf>,
    named_by_scripts: usize,
    /// The position of the compilation that each word of the line stands for.
    compilations: FxHashMap<&'s str, usize>,
    /// The position of each archive among the inputs' archives.
    archives: FxHashMap<Option<FileIdentity>, usize>,
}

impl<'s, 'a> Search<'s, 'a> {
    fn run(plan: &'s Plan, files: &'s Files<'a>) -> Result<Inputs<'a>> {
        let mut line = LinkerLine::parse(&plan.line);
        let mut named = std::mem::take(&mut line.inputs);
        if let Some(host_link) = plan.host_link() {
            // The wrapper object is yet to be written.
            let wrapper_object = InputName::Path(host_link.wrapper_object.clone());
            named.retain(|(name, _)| *name != wrapper_object);
        }
        let mut compilations = FxHashMap::default();
        for (position, compilation) in plan.compilations.iter().enumerate().rev() {
            for word in compilation.files.iter().chain([&compilation.source]) {
                compilations.insert(word.as_str(), position);
            }
        }
        let inputs = Inputs {
            line,
            linker: plan.host_link().map(|link| LinkerKind::of(&link.linker)),
            ..Inputs::default()
        };
        let mut search = Self {
            plan,
            files,
            inputs,
            scripts: Vec::new(),
            named_by_scripts: 0,
            compilations,
            archives: FxHashMap::default(),
        };

        let wanted = named
            .iter()
            .filter(|(name, mode)| !mode.raw && search.compilation(name).is_none());
        let likely = |(name, mode): &(InputName, InputMode)| {
            let path = search.locator().find(name, *mode, &|_| true)?;
            if is_of_system(name, &path) {
                None
            } else {
                Some(path)
            }
        };
        files.preload(wanted.filter_map(likely));
        for (name, mode) in &named {
            search.add(name, *mode)?;
        }
        // Jobs that make only device code have no file on the line.
        let on_line = named
            .iter()
            .filter_map(|(name, _)| search.compilation(name));
        let placed = FxHashSet::from_iter(on_line);
        for (position, compilation) in plan.compilations.iter().enumerate() {
            if !placed.contains(&position) {
                search.add_compiled(compilation, None, InputMode::default())?;
            }
        }
        for path in files.unpredicted {
            search.inputs.line.has_unknown_symbols = true;
            search.add_file(path.clone(), InputMode::default())?;
        }
        Ok(search.inputs)
    }

    fn compilation(&self, name: &InputName) -> Option<usize> {
        if let InputName::Path(path) = name {
            self.compilations.get(path.as_str()).copied()
        } else {
            None
        }
    }

    fn add(&mut self, name: &InputName, mode: InputMode) -> Result<()> {
        if mode.raw {
            if let InputName::Path(path) = name {
                self.inputs.line.other_files.push(path.clone());
                self.inputs.unopened.extend(FileIdentity::of(path.as_ref()));
            }
            return Ok(());
        }
        if let InputName::Path(path) = name
            && let Some(position) = self.compilation(name)
        {
            let host_object = self.plan.host_link().is_some().then_some(path);
            return self.add_compiled(&self.plan.compilations[position], host_object, mode);
        }
        let fits = |path: &Path| {
            let is_for_other_machine = |file: InputFile<'_>| file.is_for_other_machine();
            is_of_system(name, path) || !self.files.open(path).is_ok_and(is_for_other_machine)
        };
        let Some(path) = self.locator().find(name, mode, &fits) else {
            match name {
                // The linker has default folders of its own.
                InputName::Library(_) if has_systems_name(name) => {}
                InputName::Library(name) => {
                    self.note_problem(format!("-l{name}"), "no such library")
                }
                InputName::Path(path) | InputName::Script(path) => {
                    self.note_problem(path.clone(), "no such file")
                }
            }
            return Ok(());
        };
        if self.inputs.runtime.is_none()
            && let InputName::Library(library) = name
            && matches!(library.as_str(), "sycl" | "sycl-preview")
        {
            self.inputs.runtime = Some(path.clone());
        }
        if is_of_system(name, &path) {
            self.inputs.unopened.extend(FileIdentity::of(&path));
            return Ok(());
        }
        self.add_file(path, mode)
    }

    fn note_problem(&mut self, input: String, cause: &'static str) {
        self.inputs.problem.get_or_insert(Problem { input, cause });
    }

    fn add_file(&mut self, path: PathBuf, mode: InputMode) -> Result<()> {
        match self.files.open(&path)? {
            InputFile::Object(object) if mode.lazy => {
                let members = vec![InputObject::clone(&object)];
                let archive = InputArchive {
                    name: object.name.clone(),
                    members,
                    ..InputArchive::default()
                };
                self.add_archive(Arc::new(archive), mode);
            }
            InputFile::Object(object) => self.inputs.items.push((LinkItem::Object(object), mode)),
            InputFile::Archive(archive) => self.add_archive(archive, mode),
            InputFile::SharedLibrary(bytes) => {
                if self.inputs.runtime.is_none() && host::soname(bytes).is_some_and(abi::is_runtime)
                {
                    self.inputs.runtime = Some(path.clone());
                }
                self.inputs
                    .items
                    .push((LinkItem::SharedLibrary(path, bytes), mode));
            }
            InputFile::Syclbin(bytes) if self.plan.writes_syclbin() => self
                .inputs
                .syclbins
                .push((path.display().to_string(), bytes)),
            InputFile::Syclbin(_) => {
                return Err(Error::file(
                    path.display(),
                    "a SYCLBIN file can only be linked into another",
                ));
            }
            InputFile::Text(Some(statements)) => self.add_script(path, &statements, mode)?,
            InputFile::Text(None) => {
                self.note_problem(
                    path.display().to_string(),
                    "text that is not a linker script",
                );
            }
        }
        Ok(())
    }

    /// Adds what was compiled from one source, as one object. That is empty until the compiler has
    /// run.
    fn add_compiled(
        &mut self,
        compilation: &Compilation,
        host: Option<&String>,
        mode: InputMode,
    ) -> Result<()> {
        let read = |path: &String| match Path::new(path) {
            path if path.exists() => self.files.store.map(path).map(Mapping::bytes),
            _ => Ok(&[][..]),
        };
        let mut parts = FatObject {
            host: host.map(read).transpose()?.unwrap_or_default(),
            ..FatObject::default()
        };
        for (id, path) in &compilation.modules {
            match DeviceCode::new(id.clone(), read(path)?) {
                code if code.magic == Some(Magic::Bitcode) || compilation.jobs.is_empty() => {
                    parts.device.push(code)
                }
                code if code.bytes.is_empty() => {}
                _ => {
                    return Err(Error::unsupported(
                        Reason::UnknownJob,
                        format_args!("the compiler makes no bitcode of {}", compilation.source),
                    ));
                }
            }
        }
        let object = InputObject {
            name: compilation.source.clone(),
            parts,
            ..InputObject::default()
        };
        self.inputs
            .items
            .push((LinkItem::Object(Arc::new(object)), mode));
        Ok(())
    }

    fn add_archive(&mut self, archive: Arc<InputArchive<'a>>, mode: InputMode) {
        let archives = &mut self.inputs.archives;
        let index = *self.archives.entry(archive.id()).or_insert_with(|| {
            archives.push(archive);
            archives.len() - 1
        });
        self.inputs.items.push((LinkItem::Archive(index), mode));
    }

    fn add_script(
        &mut self,
        path: PathBuf,
        statements: &[Statement],
        mode: InputMode,
    ) -> Result<()> {
        if self.scripts.len() == MAX_SCRIPT_NESTING {
            let cause =
                format_args!("linker scripts form a cycle, or nest over {MAX_SCRIPT_NESTING} deep");
            return Err(Error::file(path.display(), cause));
        }
        for statement in statements {
            self.named_by_scripts += match statement {
                Statement::Inputs { names, .. } => names.len(),
                _ => 1,
            };
        }
        if self.named_by_scripts > MAX_SCRIPT_INPUTS {
            return Err(Error::file(
                path.display(),
                format_args!("linker scripts name over {MAX_SCRIPT_INPUTS} inputs"),
            ));
        }
        self.scripts.push(path.clone());
        for statement in statements {
            match statement {
                Statement::Folder(folder) => self.inputs.line.folders.push(folder.clone()),
                Statement::Undefined(symbols) => {
                    self.inputs.line.undefined.extend_from_slice(symbols)
                }
                Statement::Assignment => self.inputs.line.has_unknown_symbols = true,
                Statement::OtherObject => {
                    self.note_problem(
                        path.display().to_string(),
                        "only a linker can tell which objects it adds",
                    );
                }
                Statement::Inputs { names, group } => {
                    // Numbered from the top, so that no group of the command line has the same
                    // number.
                    let group = mode
                        .group
                        .or(group.then_some(usize::MAX - self.inputs.items.len()));
                    for (name, as_needed) in names {
                        let as_needed = mode.as_needed || *as_needed;
                        let mode = InputMode {
                            group,
                            as_needed,
                            ..mode
                        };
                        self.add(name, mode)?;
                    }
                }
            }
        }
        self.scripts.pop();
        Ok(())
    }

    fn locator(&self) -> Locator<'_> {
        Locator {
            line: &self.inputs.line,
            script: self.scripts.last().map(PathBuf::as_path),
        }
    }
}
