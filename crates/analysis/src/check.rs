//! Finds in a finished program what would fail when it runs. It runs nothing.

use crate::contents::{CodeFormat, Contents, FileKind, Item};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use syclink_files::Store;
use syclink_formats::abi::{self, Abi};
use syclink_formats::{registered, spirv};
use syclink_link::{Diagnostic, demangled, is_users};
use syclink_plan::{Error, Result};

const DEPENDENCIES: &str = "-fsycl-allow-device-image-dependencies";

/// What the code of one image says.
#[derive(Default)]
struct Code {
    /// The functions that it calls, does not define, and does not ask the runtime for.
    unlisted_imports: Vec<String>,
    fingerprints: HashMap<String, u64>,
}

/// The shared libraries of a program.
#[derive(Default)]
struct Needed {
    libraries: BTreeSet<PathBuf>,
    /// The sonames of the SYCL runtimes. They name kernels of their own, whose images the programs
    /// bring that need them.
    runtimes: Vec<String>,
    missing: Vec<String>,
}

/// An image of the program or of a library.
struct Loaded<'a> {
    file: &'a str,
    item: &'a Item<'a>,
    code: Code,
}

/// What was found in a program and its libraries.
pub struct CheckReport {
    /// What would fail.
    pub faults: Vec<Diagnostic>,
    /// The libraries that the program needs and that were not found.
    pub missing_libraries: Vec<String>,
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
    let mut files = vec![Contents::read(program, &store)?];
    if files[0].kind != FileKind::Linked {
        return Err(Error::file(
            program.display(),
            "not a program or a shared library",
        ));
    }
    let Needed {
        libraries,
        runtimes,
        missing,
    } = needed_libraries(program)?;
    for library in libraries {
        files.push(Contents::read(&library, &store)?);
    }
    let mut images = Vec::new();
    for (file, item) in files
        .iter()
        .flat_map(|file| file.items.iter().map(move |item| (file, item)))
    {
        let code = read_code(item).map_err(|cause| Error::file(&file.name, cause))?;
        if item.is_linked {
            images.push(Loaded {
                file: &file.name,
                item,
                code,
            });
        }
    }

    let mut faults = images_for_other_runtime(&images, &runtimes);
    faults.extend(kernels_without_image(&files, &images)?);
    faults.extend(unresolved_imports(&images));
    faults.extend(clashes(&images));
    let kernels = images
        .iter()
        .flat_map(|image| &image.item.kernels)
        .collect::<HashSet<_>>()
        .len();
    Ok(CheckReport {
        faults,
        missing_libraries: missing,
        libraries: files.len() - 1,
        kernels,
        images: images.len(),
    })
}

fn needed_libraries(program: &Path) -> Result<Needed> {
    let fail = |cause: &dyn std::fmt::Display| Error::file(program.display(), cause);
    // `$ORIGIN` is the folder of the file itself, not that of a link to it.
    let real = program.canonicalize().map_err(|cause| fail(&cause))?;
    // The loader takes an empty or a relative entry from the current folder, and the library would
    // take it from the root.
    let listed = std::env::var_os("LD_LIBRARY_PATH").filter(|list| !list.is_empty());
    let folders = listed
        .iter()
        .flat_map(std::env::split_paths)
        .flat_map(|folder| Path::new(".").join(folder).canonicalize());
    let analyzer = lddtree::DependencyAnalyzer::default().library_paths(folders.collect());
    let tree = analyzer.analyze(real).map_err(|cause| fail(&cause))?;
    let mut needed = Needed::default();
    for (name, library) in BTreeMap::from_iter(tree.libraries) {
        match library.realpath {
            _ if abi::is_runtime(&name) => needed.runtimes.push(name),
            Some(path) => _ = needed.libraries.insert(path),
            None => needed.missing.push(name),
        }
    }
    Ok(needed)
}

/// All images register with whichever runtime the loader finds first, so each must suit them all.
fn images_for_other_runtime(images: &[Loaded<'_>], runtimes: &[String]) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    for (file, abi) in BTreeSet::from_iter(
        images
            .iter()
            .map(|image| (image.file, image.item.image.abi)),
    ) {
        if let Some(runtime) = runtimes
            .iter()
            .find(|soname| Abi::of_soname(soname) != Some(abi))
        {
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

fn read_code(item: &Item<'_>) -> Result<Code, Box<dyn std::error::Error>> {
    if item.format() != CodeFormat::Spirv {
        return Ok(Code::default());
    }
    let code = item.image.plain_code()?;
    let outline = spirv::Outline::read(&code)?;
    let prints = spirv::Fingerprints::read(&code)?;
    // Virtual functions come by another way.
    let has_virtual_calls = item
        .image
        .properties
        .iter()
        .any(|set| set.name == "SYCL/virtual functions");
    let is_unlisted = |name: &&&str| {
        !has_virtual_calls && is_users(name) && !item.imports.iter().any(|listed| listed == **name)
    };
    Ok(Code {
        unlisted_imports: outline
            .imports
            .iter()
            .filter(is_unlisted)
            .map(|&name| name.into())
            .collect(),
        fingerprints: outline
            .kernels
            .iter()
            .filter_map(|&(name, _)| Some((name.into(), prints.of(name)?.hash)))
            .collect(),
    })
}

fn kernels_without_image(files: &[Contents<'_>], images: &[Loaded<'_>]) -> Result<Vec<Diagnostic>> {
    let present: HashSet<_> = images
        .iter()
        .flat_map(|image| &image.item.kernels)
        .collect();
    let mut faults = Vec::new();
    for file in files {
        let own = Vec::from_iter(file.items.iter().map(|item| item.image.clone()));
        let named = registered::kernels_named(file.bytes, &own)
            .map_err(|cause| Error::file(&file.name, cause))?;
        let hint = match own.is_empty() {
            true => "it has no images at all: was it linked without -fsycl?",
            false => {
                "link it again with syclink, which finds device code in every input and tells of targets that do not match"
            }
        };
        faults.extend(
            named
                .iter()
                .filter(|kernel| !present.contains(kernel))
                .map(|kernel| {
                    Diagnostic::new(format!(
                        "{}: kernel '{}' has no image",
                        file.name,
                        demangled(kernel)
                    ))
                    .note("hint", hint)
                }),
        );
    }
    Ok(faults)
}

fn unresolved_imports(images: &[Loaded<'_>]) -> Vec<Diagnostic> {
    let exports = images.iter().flat_map(|image| {
        image
            .item
            .exports
            .iter()
            .map(|name| ((name, image.item.image.target), image.file))
    });
    let exporters: HashMap<_, _> = exports.collect();
    let mut faults = BTreeMap::new();
    for Loaded { file, item, code } in images {
        let exporter = |name| exporters.get(&(name, item.image.target));
        let unresolved = item.imports.iter().filter(|&name| exporter(name).is_none());
        for name in unresolved.chain(&code.unlisted_imports) {
            let hint = match exporter(name) {
                Some(exporter) => format!("{exporter} exports it; link {file} with {DEPENDENCIES}"),
                None => format!(
                    "no image exports it; mark it SYCL_EXTERNAL, and link the file that defines it with {DEPENDENCIES}"
                ),
            };
            let fault = Diagnostic::new(format!("{file}: unresolved import '{}'", demangled(name)));
            let fault = item.kernels.first().into_iter().fold(fault, |it, kernel| {
                it.note("in the image of", format!("'{}'", demangled(kernel)))
            });
            faults
                .entry((file, name))
                .or_insert(fault.note("hint", hint));
        }
    }
    faults.into_values().collect()
}

/// The runtime has one table of kernel names for all files. Copies of one kernel do no harm.
fn clashes(images: &[Loaded<'_>]) -> Vec<Diagnostic> {
    let (mut first, mut faults) = (HashMap::new(), BTreeMap::new());
    for (image, &kernel) in images
        .iter()
        .flat_map(|image| image.item.kernels.iter().map(move |kernel| (image, kernel)))
    {
        let other: &Loaded<'_> = first.entry((kernel, image.item.device())).or_insert(image);
        let note = match (
            other.code.fingerprints.get(kernel),
            image.code.fingerprints.get(kernel),
        ) {
            _ if other.file == image.file || other.item.image.code == image.item.image.code => {
                continue;
            }
            (Some(earlier), Some(own)) if earlier == own => continue,
            (Some(_), Some(_)) => "its code differs, and one file will launch the other's kernel",
            _ => {
                "native code cannot be compared; if it differs, one file will launch the other's kernel"
            }
        };
        let title = format!(
            "kernel '{}' is in both {} and {}",
            demangled(kernel),
            other.file,
            image.file
        );
        faults
            .entry(kernel)
            .or_insert(Diagnostic::new(title).note("note", note));
    }
    faults.into_values().collect()
}
