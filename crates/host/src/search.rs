//! Finds the files that a linker line names, by the linker's rules.

use crate::files::Files;
use crate::inputs::{Inputs, Item, LinkerKind, Problem};
use crate::linker_line::{LinkerLine, Mode, Name};
use crate::object_file::{Archive, File, Object};
use crate::script::Statement;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use syclink_files::FileId;
use syclink_files::Mapping;
use syclink_formats::fat::{DeviceCode, FatObject};
use syclink_formats::magic::Magic;
use syclink_formats::{abi, host};
use syclink_plan::{Compilation, Error, Plan, Reason, Result};

/// How deep linker scripts may name each other. A cycle ends here too.
const MAX_SCRIPT_NESTING: usize = 32;
/// How many inputs they may name together. Scripts that name each other twice over would otherwise
/// take years.
const MAX_SCRIPT_INPUTS: usize = 1 << 18;

/// The libraries of the compilers and of the C library. They hold no device code, and some are
/// large.
const SYSTEM_LIBRARIES: &str = "gcc gcc_s gcc_eh stdc++ c++ svml irng imf irc irc_s intlc iomp5 sycl sycl-preview \
    sycl-devicelib-host c m dl rt pthread";
/// A user's library may have such a name too, but does not lie beside one of these.
const SYSTEM_FOLDER_MARKS: [&str; 4] = ["crti.o", "crtbegin.o", "libsycl.so", "libintlc.so.5"];

/// Where GNU ld looks after the folders that the compiler driver names.
const DEFAULT_FOLDERS: [&str; 3] = [
    "=/usr/local/lib/x86_64-linux-gnu",
    "=/usr/local/lib64",
    "=/usr/local/lib",
];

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
    archives: FxHashMap<Option<FileId>, usize>,
}

impl<'s, 'a> Search<'s, 'a> {
    fn run(plan: &'s Plan, files: &'s Files<'a>) -> Result<Inputs<'a>> {
        let mut line = LinkerLine::parse(&plan.line);
        let mut named = std::mem::take(&mut line.inputs);
        if let Some(host_link) = plan.host_link() {
            named.retain(
                |(name, _)| !matches!(name, Name::Path(path) if *path == host_link.wrapper_object),
            );
        }
        let mut compilations = FxHashMap::default();
        for (position, compilation) in plan.compilations.iter().enumerate().rev() {
            compilations.extend(
                compilation
                    .files
                    .iter()
                    .chain([&compilation.source])
                    .map(|it| (it.as_str(), position)),
            );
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
        let likely = |(name, mode): &(Name, Mode)| {
            search
                .locate(name, *mode, &|_| true)
                .filter(|it| !is_of_system(name, it))
        };
        files.preload(wanted.filter_map(likely));
        for (name, mode) in &named {
            search.add(name, *mode)?;
        }
        // Jobs that make only device code have no file on the line.
        let placed = FxHashSet::from_iter(
            named
                .iter()
                .filter_map(|(name, _)| search.compilation(name)),
        );
        for (position, compilation) in plan.compilations.iter().enumerate() {
            if !placed.contains(&position) {
                search.add_compiled(compilation, None, Mode::default())?;
            }
        }
        for path in files.unpredicted {
            search.inputs.line.has_unknown_symbols = true;
            search.add_file(path.clone(), Mode::default())?;
        }
        Ok(search.inputs)
    }

    fn compilation(&self, name: &Name) -> Option<usize> {
        if let Name::Path(path) = name {
            self.compilations.get(path.as_str()).copied()
        } else {
            None
        }
    }

    fn add(&mut self, name: &Name, mode: Mode) -> Result<()> {
        if mode.raw {
            if let Name::Path(path) = name {
                self.inputs.line.other_files.push(path.clone());
                self.inputs.unopened.extend(FileId::of(path.as_ref()));
            }
            return Ok(());
        }
        if let (Some(position), Name::Path(path)) = (self.compilation(name), name) {
            let host_object = self.plan.host_link().map(|_| path);
            return self.add_compiled(&self.plan.compilations[position], host_object, mode);
        }
        let fits = |path: &Path| {
            is_of_system(name, path)
                || !self
                    .files
                    .open(path)
                    .is_ok_and(|it| it.is_for_other_machine())
        };
        let Some(path) = self.locate(name, mode, &fits) else {
            match name {
                // The linker has default folders of its own.
                Name::Library(_) if has_systems_name(name) => {}
                Name::Library(name) => self.note_problem(format!("-l{name}"), "no such library"),
                Name::Path(path) | Name::Script(path) => {
                    self.note_problem(path.clone(), "no such file")
                }
            }
            return Ok(());
        };
        if self.inputs.runtime.is_none()
            && matches!(name, Name::Library(it) if it == "sycl" || it == "sycl-preview")
        {
            self.inputs.runtime = Some(path.clone());
        }
        if is_of_system(name, &path) {
            self.inputs.unopened.extend(FileId::of(&path));
            return Ok(());
        }
        self.add_file(path, mode)
    }

    fn note_problem(&mut self, input: String, cause: &'static str) {
        self.inputs.problem.get_or_insert(Problem { input, cause });
    }

    fn add_file(&mut self, path: PathBuf, mode: Mode) -> Result<()> {
        match self.files.open(&path)? {
            File::Object(object) if mode.lazy => {
                let members = vec![Object::clone(&object)];
                self.add_archive(
                    Arc::new(Archive {
                        name: object.name.clone(),
                        members,
                        ..Archive::default()
                    }),
                    mode,
                );
            }
            File::Object(object) => self.inputs.items.push((Item::Object(object), mode)),
            File::Archive(archive) => self.add_archive(archive, mode),
            File::SharedLibrary(bytes) => {
                if self.inputs.runtime.is_none() && host::soname(bytes).is_some_and(abi::is_runtime)
                {
                    self.inputs.runtime = Some(path.clone());
                }
                self.inputs
                    .items
                    .push((Item::SharedLibrary(path, bytes), mode));
            }
            File::Syclbin(bytes) if self.plan.writes_syclbin() => self
                .inputs
                .syclbins
                .push((path.display().to_string(), bytes)),
            File::Syclbin(_) => {
                return Err(Error::file(
                    path.display(),
                    "a SYCLBIN file can only be linked into another",
                ));
            }
            File::Text(Some(statements)) => self.add_script(path, &statements, mode)?,
            File::Text(None) => {
                self.note_problem(
                    path.display().to_string(),
                    "text that is not a linker script",
                );
            }
        }
        Ok(())
    }

    /// Joins what was compiled from one source. Before the compiler has run there is nothing.
    fn add_compiled(
        &mut self,
        compilation: &Compilation,
        host: Option<&String>,
        mode: Mode,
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
        let object = Object {
            name: compilation.source.clone(),
            parts,
            ..Object::default()
        };
        self.inputs
            .items
            .push((Item::Object(Arc::new(object)), mode));
        Ok(())
    }

    fn add_archive(&mut self, archive: Arc<Archive<'a>>, mode: Mode) {
        let archives = &mut self.inputs.archives;
        let index = *self.archives.entry(archive.id()).or_insert_with(|| {
            archives.push(archive);
            archives.len() - 1
        });
        self.inputs.items.push((Item::Archive(index), mode));
    }

    fn add_script(&mut self, path: PathBuf, statements: &[Statement], mode: Mode) -> Result<()> {
        if self.scripts.len() == MAX_SCRIPT_NESTING {
            let cause =
                format_args!("linker scripts form a cycle, or nest over {MAX_SCRIPT_NESTING} deep");
            return Err(Error::file(path.display(), cause));
        }
        let named = statements.iter().map(|it| {
            if let Statement::Inputs { names, .. } = it {
                names.len()
            } else {
                1
            }
        });
        self.named_by_scripts += named.sum::<usize>();
        if self.named_by_scripts > MAX_SCRIPT_INPUTS {
            return Err(Error::file(
                path.display(),
                format_args!("linker scripts name over {MAX_SCRIPT_INPUTS} inputs"),
            ));
        }
        self.scripts.push(path);
        for statement in statements {
            match statement {
                Statement::Folder(folder) => self.inputs.line.folders.push(folder.clone()),
                Statement::Undefined(symbols) => {
                    self.inputs.line.undefined.extend_from_slice(symbols)
                }
                Statement::Assignment => self.inputs.line.has_unknown_symbols = true,
                Statement::OtherObject => {
                    let script = self
                        .scripts
                        .last()
                        .map(|script| script.display().to_string())
                        .unwrap_or_default();
                    self.note_problem(script, "only a linker can tell which objects it adds");
                }
                Statement::Inputs { names, group } => {
                    // Numbered from the top, so that no group of the command line has the same
                    // number.
                    let group = mode
                        .group
                        .or(group.then_some(usize::MAX - self.inputs.items.len()));
                    for (name, as_needed) in names {
                        self.add(
                            name,
                            Mode {
                                group,
                                as_needed: mode.as_needed || *as_needed,
                                ..mode
                            },
                        )?;
                    }
                }
            }
        }
        self.scripts.pop();
        Ok(())
    }

    /// A search in the library folders goes on past a file unless that `fits`.
    fn locate(&self, name: &Name, mode: Mode, fits: &dyn Fn(&Path) -> bool) -> Option<PathBuf> {
        let script = self.scripts.last();
        match name {
            Name::Library(name) => match name.strip_prefix(':') {
                Some(file) => self.in_folders(&[file], fits),
                None if mode.static_only => self.in_folders(&[&format!("lib{name}.a")], fits),
                None => self.in_folders(&[&format!("lib{name}.so"), &format!("lib{name}.a")], fits),
            },
            Name::Path(path) if script.is_none() => {
                Some(self.under_sysroot(path)).filter(|path| path.is_file())
            }
            Name::Path(path) | Name::Script(path) => {
                let sysroot = &self.inputs.line.sysroot;
                let beside_script = script.map(|script| {
                    match path.starts_with('/') && script.starts_with(sysroot) {
                        true => format!("{sysroot}{path}").into(),
                        false => script.with_file_name(path),
                    }
                });
                let mut places = beside_script.into_iter().chain([self.under_sysroot(path)]);
                places
                    .find(|path| path.is_file())
                    .or_else(|| self.in_folders(&[path], fits))
            }
        }
    }

    fn in_folders(&self, files: &[&str], fits: &dyn Fn(&Path) -> bool) -> Option<PathBuf> {
        let folders = self
            .inputs
            .line
            .folders
            .iter()
            .map(String::as_str)
            .chain(DEFAULT_FOLDERS);
        folders
            .map(|folder| self.under_sysroot(folder))
            .find_map(|folder| {
                files
                    .iter()
                    .map(|file| folder.join(file))
                    .find(|path| path.is_file() && fits(path))
            })
    }

    fn under_sysroot(&self, path: &str) -> PathBuf {
        match path
            .strip_prefix('=')
            .or_else(|| path.strip_prefix("$SYSROOT"))
        {
            Some(rest) => format!("{}{rest}", self.inputs.line.sysroot).into(),
            None => path.into(),
        }
    }
}

fn has_systems_name(name: &Name) -> bool {
    matches!(name, Name::Library(library) if SYSTEM_LIBRARIES.split(' ').any(|known| known == library))
}

fn is_of_system(name: &Name, path: &Path) -> bool {
    has_systems_name(name)
        && SYSTEM_FOLDER_MARKS
            .iter()
            .any(|mark| path.with_file_name(mark).exists())
}
