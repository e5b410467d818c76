//! Finds in a finished program what would fail when it runs. It runs nothing.

use crate::code::{FileCode, Verdict, compare_shared_kernels};
use crate::contents::{FileContents, FileKind};
use crate::item::{CodeFormat, DeviceItem};
use crate::libraries::{Library, libraries};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;
use syclink_files::Store;
use syclink_formats::abi::{self, Abi};
use syclink_formats::property::VIRTUAL_FUNCTIONS;
use syclink_formats::{registered, spirv};
use syclink_link::{Diagnostic, demangled, is_users};
use syclink_plan::{Error, InFile, Result};

const DEPENDENCIES: &str = "-fsycl-allow-device-image-dependencies";

/// What the code of one image says.
#[derive(Default)]
struct CodeFacts {
    /// The functions that it calls, does not define, and does not ask the runtime for.
    unlisted_imports: Vec<String>,
    /// The same for variables.
    undefined_variables: Vec<String>,
}

/// An image of the program or of a library.
struct LoadedImage<'a> {
    file: &'a str,
    item: &'a DeviceItem<'a>,
    code: CodeFacts,
}

/// What was found in a program and its libraries.
pub struct CheckReport {
    /// What would fail.
    pub faults: Vec<Diagnostic>,
    /// How many libraries were read.
    pub libraries: usize,
    /// How many different kernels the images have.
    pub kernels: usize,
    /// How many images there are.
    pub images: usize,
}

/// Checks a program or a shared library, with the libraries that it needs.
pub fn check(program: &Path) -> Result<CheckReport> {
    let store = Store::default();
    let mut files = vec![FileContents::read(program, &store)?];
    if files[0].kind != FileKind::Linked {
        return Err(Error::file(
            program.display(),
            "not a program or a shared library",
        ));
    }
    let mut faults = Vec::new();
    let mut paths = BTreeSet::new();
    // A SYCL runtime names kernels of its own, whose images the programs bring that need them.
    let mut runtimes = Vec::new();
    for Library { name, path } in libraries(program, &store)? {
        match path {
            None => faults.push(missing_library(program, &name)),
            Some(_) if abi::is_runtime(&name) => {}
            Some(path) => _ = paths.insert(path),
        }
        if abi::is_runtime(&name) {
            runtimes.push(name);
        }
    }
    for path in paths {
        files.push(FileContents::read(&path, &store)?);
    }
    let mut images = Vec::new();
    for file in &files {
        for item in &file.items {
            let code = read_code(item).in_file(&file.name)?;
            if item.is_linked {
                images.push(LoadedImage {
                    file: &file.name,
                    item,
                    code,
                });
            }
        }
    }

    faults.extend(images_for_other_runtime(&images, &runtimes));
    faults.extend(kernels_without_image(&files, &images)?);
    faults.extend(unresolved_imports(&images));
    faults.extend(undefined_variables(&images));
    faults.extend(clashes(&files, &store)?);
    let kernels = images
        .iter()
        .flat_map(|image| &image.item.kernels)
        .collect::<HashSet<_>>()
        .len();
    Ok(CheckReport {
        faults,
        libraries: files.len() - 1,
        kernels,
        images: images.len(),
    })
}

/// The program would not start, and the library's images cannot be checked.
fn missing_library(program: &Path, library: &str) -> Diagnostic {
    let title = format!("{}: {library} is not found", program.display());
    Diagnostic::new(title).note("hint", "set LD_LIBRARY_PATH as for running the program")
}

/// All images register with whichever runtime the loader finds first, so each must suit them all.
fn images_for_other_runtime(images: &[LoadedImage<'_>], runtimes: &[String]) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    let abis = images
        .iter()
        .map(|image| (image.file, image.item.image.abi));
    for (file, abi) in BTreeSet::from_iter(abis) {
        let is_other = |soname: &&String| Abi::of_soname(soname) != Some(abi);
        if let Some(runtime) = runtimes.iter().find(is_other) {
            let title = format!(
                "{file}: its images were linked for {abi}, and the program loads {runtime}"
            );
            let fault = Diagnostic::new(title)
                .note("note", "a runtime crashes on the image records of another");
            faults.push(fault.note(
                "hint",
                "link it again, against the runtime that the program is to use",
            ));
        }
    }
    faults
}

fn read_code(item: &DeviceItem<'_>) -> Result<CodeFacts, Box<dyn std::error::Error>> {
    if item.format() != CodeFormat::Spirv {
        return Ok(CodeFacts::default());
    }
    let code = item.image.plain_code()?;
    let outline = spirv::SpirvOutline::read(&code)?;
    // The runtime finds virtual functions by their sets, not as imports.
    let has_virtual_calls = item
        .image
        .properties
        .iter()
        .any(|set| set.name == VIRTUAL_FUNCTIONS);
    let mut facts = CodeFacts::default();
    let is_unlisted =
        |name: &str| is_users(name) && !item.imports.iter().any(|listed| listed == name);
    for name in outline.imports {
        if !has_virtual_calls && is_unlisted(name) {
            facts.unlisted_imports.push(name.into());
        }
    }
    for name in outline.imported_variables {
        if is_unlisted(name) {
            facts.undefined_variables.push(name.into());
        }
    }
    Ok(facts)
}

fn kernels_without_image(
    files: &[FileContents<'_>],
    images: &[LoadedImage<'_>],
) -> Result<Vec<Diagnostic>> {
    let present: HashSet<_> = images
        .iter()
        .flat_map(|image| &image.item.kernels)
        .collect();
    let mut faults = Vec::new();
    for file in files {
        let own = Vec::from_iter(file.items.iter().map(|item| item.image.clone()));
        let named = registered::kernels_named(file.bytes, &own).in_file(&file.name)?;
        let hint = if own.is_empty() {
            "it has no images at all: was it linked without -fsycl?"
        } else {
            "link it again with syclink, which finds device code in every input and tells of \
            targets that do not match"
        };
        for kernel in named {
            if !present.contains(&kernel) {
                let title = format!("{}: kernel '{}' has no image", file.name, demangled(kernel));
                faults.push(Diagnostic::new(title).note("hint", hint));
            }
        }
    }
    Ok(faults)
}

fn unresolved_imports(images: &[LoadedImage<'_>]) -> Vec<Diagnostic> {
    let mut exporters = HashMap::new();
    for LoadedImage { file, item, .. } in images {
        for name in &item.exports {
            exporters.insert((name, item.image.target), *file);
        }
    }
    let mut faults = BTreeMap::new();
    for LoadedImage { file, item, code } in images {
        let exporter = |name| exporters.get(&(name, item.image.target));
        let unresolved = item.imports.iter().filter(|&name| exporter(name).is_none());
        for name in unresolved.chain(&code.unlisted_imports) {
            let hint = match exporter(name) {
                Some(exporter) => format!("{exporter} exports it; link {file} with {DEPENDENCIES}"),
                None => format!(
                    "no image exports it; mark it SYCL_EXTERNAL, and link the file that defines \
                    it with {DEPENDENCIES}"
                ),
            };
            let title = format!("{file}: unresolved import '{}'", demangled(name));
            let mut fault = Diagnostic::new(title);
            if let Some(kernel) = item.kernels.first() {
                fault = fault.note("in the image of", format!("'{}'", demangled(kernel)));
            }
            faults
                .entry((file, name))
                .or_insert(fault.note("hint", hint));
        }
    }
    faults.into_values().collect()
}

fn undefined_variables(images: &[LoadedImage<'_>]) -> Vec<Diagnostic> {
    let mut faults = BTreeMap::new();
    for LoadedImage { file, item, code } in images {
        for name in &code.undefined_variables {
            let mut fault =
                Diagnostic::new(format!("{file}: undefined variable '{}'", demangled(name)));
            if let Some(kernel) = item.kernels.first() {
                fault = fault.note("in the image of", format!("'{}'", demangled(kernel)));
            }
            let hint = "link the object that defines it into the same program or library";
            faults
                .entry((file, name))
                .or_insert(fault.note("hint", hint));
        }
    }
    faults.into_values().collect()
}

/// The runtime has one table of kernel names for all files. Copies of one kernel do no harm.
fn clashes<'a>(files: &'a [FileContents<'a>], store: &'a Store) -> Result<Vec<Diagnostic>> {
    let mut owners: HashMap<&str, BTreeSet<usize>> = HashMap::new();
    for (number, file) in files.iter().enumerate() {
        for kernel in file.items.iter().flat_map(|item| &item.kernels) {
            owners.entry(kernel).or_default().insert(number);
        }
    }
    let mut pairs = BTreeSet::new();
    for numbers in owners.values() {
        for &first in numbers {
            pairs.extend(numbers.range(first + 1..).map(|&second| (first, second)));
        }
    }
    let mut code = BTreeMap::new();
    for number in BTreeSet::from_iter(pairs.iter().flat_map(|&(first, second)| [first, second])) {
        code.insert(number, FileCode::read(&files[number], store)?);
    }

    let mut faults = BTreeMap::new();
    for (first, second) in pairs {
        for (kernel, verdict) in compare_shared_kernels(&code[&first], &code[&second])? {
            let note = match verdict {
                // Exported functions have no such table.
                _ if !owners.contains_key(kernel) => continue,
                Verdict::Same => continue,
                Verdict::Different => {
                    "its code differs, and one file will launch the other's kernel".into()
                }
                Verdict::NotProvable(obstacle) => {
                    format!(
                        "if its code differs, one file will launch the other's kernel; {obstacle}"
                    )
                }
            };
            let title = format!(
                "kernel '{}' is in both {} and {}",
                demangled(kernel),
                files[first].name,
                files[second].name
            );
            faults
                .entry(kernel)
                .or_insert(Diagnostic::new(title).note("note", note));
        }
    }
    Ok(faults.into_values().collect())
}
