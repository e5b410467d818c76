//! Which kernels of a file need an aspect, a function or a variable, and by what path.

use crate::code::{DefinitionId, ImageCode, Program};
use crate::contents::FileContents;
use crate::item::CodeFormat;
use crate::kernel_names::{KernelNames, short_name};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, VecDeque};
use syclink_files::Store;
use syclink_formats::abi::Abi;
use syclink_formats::kernel_sources::KernelHash;
use syclink_formats::names::is_named;
use syclink_formats::property::{self, REQUIREMENTS, aspect_name, is_aspect};
use syclink_plan::{Error, Result};

/// Unless all are asked for, an answer goes into this many kernels.
const MAX_KERNELS: usize = 5;

/// Kernels, each with an image that has it.
type Kernels<'i, 'a> = BTreeMap<&'a str, &'i ImageCode<'a>>;

/// What a path leads to.
#[derive(Clone, Copy)]
enum Goal<'s> {
    /// An instruction with such a type.
    Type(&'static str),
    /// A function or a variable of this name.
    Name(&'s str),
    /// Nothing in the code shows it.
    Unseen,
}

/// The kernels that a subject concerns.
struct Found<'i, 'a, 's> {
    kernels: Kernels<'i, 'a>,
    goal: Goal<'s>,
    /// What they do to the subject.
    verb: &'static str,
}

/// The answer for an aspect, a function, a variable or a source file.
pub fn why<'a>(
    contents: &'a FileContents<'a>,
    store: &'a Store,
    subject: &str,
    lists_all: bool,
) -> Result<String> {
    let mut images = Vec::new();
    let ignores_modules = contents.is_finished();
    for (number, item) in contents.items.iter().enumerate() {
        if item.is_linked || !ignores_modules {
            images.push(ImageCode::new(item, contents.place_of_item(number), store));
        }
    }
    if images.is_empty() {
        return Err(Error::file(&contents.name, "it has no SYCL device code"));
    }
    let Found {
        kernels,
        goal,
        verb,
    } = look_up(contents, &images, subject)?;
    if kernels.is_empty() {
        if is_aspect(subject) {
            return Ok(format!("No kernel needs {subject}.\n"));
        }
        let cause = format!(
            "'{subject}' is no aspect, and no kernel has a function, a variable or a source of \
            this name\n  = note: a function that was inlined is gone, and without -g a static one \
            has no name"
        );
        return Err(Error::file(&contents.name, cause));
    }

    let names = KernelNames::new(
        images
            .iter()
            .flat_map(|image| image.item.kernels.iter().copied()),
    );
    let mut answer = format!("Kernels that {verb} {subject}: {}\n", kernels.len());
    let shown = if lists_all {
        kernels.len()
    } else {
        MAX_KERNELS
    };
    for (kernel, image) in causes_first(&kernels, goal)?.into_iter().take(shown) {
        answer += &format!(
            "kernel '{}'\n{}",
            names[kernel].short,
            path(image, kernel, goal)?
        );
    }
    if kernels.len() > shown {
        answer += &format!("and {} more; --all lists them\n", kernels.len() - shown);
    }
    Ok(answer)
}

fn look_up<'i, 'a, 's>(
    contents: &FileContents<'_>,
    images: &'i [ImageCode<'a>],
    subject: &'s str,
) -> Result<Found<'i, 'a, 's>> {
    if is_aspect(subject) {
        let goal = match subject {
            "fp64" => Goal::Type("f64"),
            "fp16" => Goal::Type("f16"),
            _ => Goal::Unseen,
        };
        let kernels = find(images, |image| {
            with_aspect(image, subject, goal, &contents.name)
        })?;
        return Ok(Found {
            kernels,
            goal,
            verb: "need",
        });
    }
    let kernels = of_source(contents, images, subject);
    if !kernels.is_empty() {
        return Ok(Found {
            kernels,
            goal: Goal::Unseen,
            verb: "come from",
        });
    }
    let goal = Goal::Name(subject);
    let kernels = find(images, |image| reaching(image, goal))?;
    Ok(Found {
        kernels,
        goal,
        verb: "reach",
    })
}

/// Where kernels of all kinds share an image, only some of them are why it needs an aspect.
fn causes_first<'i, 'a>(
    kernels: &Kernels<'i, 'a>,
    goal: Goal<'_>,
) -> Result<Vec<(&'a str, &'i ImageCode<'a>)>> {
    let mut sorted = Vec::from_iter(kernels.iter().map(|(&kernel, &image)| (kernel, image)));
    if let Goal::Type(_) = goal {
        let mut images = Vec::from_iter(kernels.values().copied());
        images.sort_by_key(|&image| std::ptr::from_ref(image));
        images.dedup_by_key(|image| std::ptr::from_ref(*image));
        let causes: Vec<_> = images
            .par_iter()
            .map(|image| reaching(image, goal))
            .collect();
        let causes = causes.into_iter().collect::<Result<Vec<_>>>()?;
        let causes = FxHashSet::from_iter(causes.into_iter().flatten());
        sorted.sort_by_key(|(kernel, _)| !causes.contains(kernel));
    }
    Ok(sorted)
}

fn find<'i, 'a>(
    images: &'i [ImageCode<'a>],
    kernels_of: impl Fn(&ImageCode<'a>) -> Result<Vec<&'a str>> + Sync + Send,
) -> Result<Kernels<'i, 'a>> {
    let found: Vec<_> = images.par_iter().map(kernels_of).collect();
    let mut kernels = Kernels::new();
    for (image, found) in images.iter().zip(found) {
        for kernel in found? {
            kernels.entry(kernel).or_insert(image);
        }
    }
    Ok(kernels)
}

/// The runtime asks of a device what the whole image needs. A module has no such list, but bitcode
/// marks each kernel.
fn with_aspect<'a>(
    image: &ImageCode<'a>,
    aspect: &str,
    goal: Goal<'_>,
    file: &str,
) -> Result<Vec<&'a str>> {
    let item = image.item;
    let has_aspect = |numbers: Vec<u32>, abi: Abi| {
        numbers
            .into_iter()
            .any(|number| aspect_name(number, abi) == aspect)
    };
    let mut kernels = Vec::new();
    if item.is_linked {
        let needed = property::find(&item.image.properties, REQUIREMENTS, "aspects");
        if needed.is_some_and(|numbers| has_aspect(numbers.words(), item.image.abi)) {
            kernels.extend(&item.kernels);
        }
        return Ok(kernels);
    }
    if item.format() != CodeFormat::Bitcode {
        if matches!(goal, Goal::Unseen) || image.programs()?.is_empty() {
            let cause = "it does not record aspects; ask about the program that it is linked into";
            return Err(Error::file(file, cause));
        }
        return reaching(image, goal);
    }
    for &kernel in &item.kernels {
        if let Some((program, entry)) = image.entry(kernel)?
            && has_aspect(program.aspects(entry)?, item.image.abi)
        {
            kernels.push(kernel);
        }
    }
    Ok(kernels)
}

fn of_source<'i, 'a>(
    contents: &FileContents<'_>,
    images: &'i [ImageCode<'a>],
    subject: &str,
) -> Kernels<'i, 'a> {
    let sources = contents.kernel_sources();
    let in_folder = format!("/{subject}");
    let is_meant = |name: &str| name == subject || name.ends_with(&in_folder);
    let mut kernels = Kernels::new();
    for image in images {
        let is_member = image.item.member.as_deref().is_some_and(is_meant);
        for &kernel in &image.item.kernels {
            if is_member
                || sources
                    .get(&KernelHash::of(kernel))
                    .is_some_and(|source| is_meant(source))
            {
                kernels.entry(kernel).or_insert(image);
            }
        }
    }
    kernels
}

/// The kernels of an image from which a path leads to the goal.
fn reaching<'a>(image: &ImageCode<'a>, goal: Goal<'_>) -> Result<Vec<&'a str>> {
    let mut kernels = Vec::new();
    // Machine code has no program, but the names of its kernels.
    if let Goal::Name(name) = goal {
        kernels.extend(
            image
                .item
                .kernels
                .iter()
                .filter(|kernel| is_named(kernel, name)),
        );
    }
    for program in image.programs()? {
        let mut pending = Vec::new();
        for definition in program.definitions() {
            if last_line(program, definition, goal)?.is_some() {
                pending.push(definition);
            }
        }
        if pending.is_empty() {
            continue;
        }
        let mut users: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for user in program.definitions() {
            for used in program.used_by(user)? {
                users.entry(used).or_default().push(user);
            }
        }
        let mut reached = FxHashSet::default();
        while let Some(definition) = pending.pop() {
            reached.insert(definition);
            pending.extend(users.remove(&definition).unwrap_or_default());
        }
        let reaches = |kernel: &&&str| {
            program
                .entry(kernel)
                .is_some_and(|entry| reached.contains(&entry))
        };
        kernels.extend(image.item.kernels.iter().filter(reaches));
    }
    Ok(kernels)
}

/// One line for each step from a kernel to the nearest place that has the goal. Machine code shows
/// none.
fn path(image: &ImageCode<'_>, kernel: &str, goal: Goal<'_>) -> Result<String> {
    if matches!(goal, Goal::Unseen) {
        return Ok(String::new());
    }
    let Some((program, entry)) = image.entry(kernel)? else {
        return Ok(String::new());
    };
    let mut users = FxHashMap::from_iter([(entry, entry)]);
    let mut pending = VecDeque::from([entry]);
    while let Some(mut definition) = pending.pop_front() {
        if let Some(mut lines) = last_line(program, definition, goal)? {
            while definition != entry {
                lines = format!("  uses '{}'\n{lines}", short_name(program.name(definition)));
                definition = users[&definition];
            }
            return Ok(lines);
        }
        for used in program.used_by(definition)? {
            users.entry(used).or_insert_with(|| {
                pending.push_back(used);
                definition
            });
        }
    }
    let excuse = "the compiler has removed it, or another kernel of the image has it";
    Ok(format!("  has no such instruction: {excuse}\n"))
}

/// `None` if a definition does not have the goal. A name needs no line of its own.
fn last_line(
    program: &Program<'_>,
    definition: DefinitionId,
    goal: Goal<'_>,
) -> Result<Option<String>> {
    match goal {
        Goal::Type(ty) => {
            let mut labels = program.operations(definition)?;
            labels.retain(|label| {
                label
                    .split(|letter: char| !letter.is_alphanumeric())
                    .any(|word| word == ty)
            });
            // Arithmetic says more than a parameter or a load does.
            let is_arithmetic = |label: &&String| {
                ["FAdd", "FSub", "FMul", "FDiv"]
                    .iter()
                    .any(|name| label.starts_with(name))
            };
            let gives_type = |label: &&String| label.split(' ').any(|word| word == ty);
            let best = labels
                .iter()
                .find(is_arithmetic)
                .or(labels.iter().rfind(gives_type));
            let label = best.or(labels.last());
            Ok(label.map(|label| format!("  has {label}\n")))
        }
        Goal::Name(name) => Ok(is_named(program.name(definition), name).then(String::new)),
        Goal::Unseen => Ok(None),
    }
}
