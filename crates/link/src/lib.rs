//! Resolves and splits SYCL device code into images.
//!
//! This is the work of `llvm-link`, `sycl-post-link` and `llvm-spirv`, without the merged module
//! that they pass along. [`link`] shows the phases; each has a module of its own and hands a value
//! to the next.

mod bfloat16;
mod check;
mod clash;
mod closure;
mod delegation;
mod device;
mod diagnostic;
mod emit;
mod extract;
mod file;
mod group;
mod known;
mod library_mask;
mod map;
mod marks;
mod names;
mod options;
mod outline;
mod program;
mod properties;
mod resolve;
mod route;
mod spec_constant;
mod spirv;
mod split;
mod unknown;
mod why;

use rayon::prelude::*;
use syclink_formats::image::Image;
use syclink_plan::Reason;
pub use syclink_spirv::DebugLevel;
use tracing::info_span;

pub use crate::clash::clashes;
use crate::closure::Splitter;
pub use crate::delegation::{Cause, Delegation};
pub use crate::device::LeftOut;
pub use crate::diagnostic::{Diagnostic, Fault};
use crate::marks::Marked;
pub use crate::names::{demangled, is_local};
pub use crate::options::{Code, Options, Rules};
pub use crate::outline::{Outline, is_users};
use crate::split::Planned;
pub use crate::why::explain;

/// What each thread of the pool needs. Types, constants and metadata are walked by recursion, to a
/// limited depth.
pub const STACK_SIZE: usize = 64 << 20;

/// The most functions or images in one task. Left to itself, rayon ends a phase with one thread on
/// a long run of them.
const TASK_ITEMS: usize = 256;

/// One module of bitcode.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    /// The name in messages: `a.o`, or `libk.a(b.o)`.
    pub name: &'a str,
    /// The module.
    pub bitcode: &'a [u8],
}

/// A module in an archive.
#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    /// The module.
    pub input: Input<'a>,
    /// Whether the host linker takes the member. If not, it only provides what other modules lack.
    pub taken: bool,
    /// The non-local names that the module defines, if the object lists them. It saves opening the
    /// module.
    pub defined: Option<&'a [&'a str]>,
}

/// The device code for one target.
#[derive(Debug, Default)]
pub struct Modules<'a> {
    /// The modules that are linked whole, in link order.
    pub objects: Vec<Input<'a>>,
    /// Every archive member with code for the target, in link order.
    pub members: Vec<Member<'a>>,
    /// The device libraries, in link order.
    pub libraries: Vec<Input<'a>>,
    /// The fallback and the native bfloat16 library, if they are to become images.
    pub bfloat16: Option<[Input<'a>; 2]>,
    /// Whether the objects were linked before. Then even what nothing refers to takes part in the
    /// split.
    pub merged: bool,
}

/// The result of a device link.
#[derive(Debug)]
pub struct Linked {
    /// The images of each group of entry points, in the stock tools' order. A bfloat16 library is a
    /// group of its own.
    pub groups: Vec<Vec<Image>>,
    /// Messages for the user, without a prefix.
    pub warnings: Vec<String>,
    /// What will fail when the program runs.
    pub diagnostics: Vec<Diagnostic>,
    /// The text of the link map for each planned image, if [`Options::map`] asks for it.
    pub map: Vec<String>,
    /// The kernels that [`Options::device`] could not run.
    pub left_out: Vec<LeftOut>,
}

/// Why the [`Delegate`] gave no answer.
pub type DelegateError = Box<dyn std::error::Error + Send + Sync>;

/// What a link asks of the stock tools, from many threads.
pub trait Delegate: Sync {
    /// The images that they make of a module.
    fn finish(&self, delegation: Delegation<'_>) -> Result<Vec<Image>, DelegateError>;
    /// The kernels of a module, in IR text, that they would keep for `device`.
    fn kernels_fit_for(&self, device: &str, module: &str) -> Result<Vec<String>, DelegateError>;
}

/// Why a device link stopped.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The inputs are wrong.
    #[error("{0}")]
    Input(String),
    /// The inputs may be right, but only the stock tools can link them.
    #[error("{detail}")]
    Unsupported {
        /// The kind of obstacle.
        reason: Reason,
        /// What was met and where.
        detail: String,
    },
    /// The [`Delegate`] failed.
    #[error(transparent)]
    Delegate(DelegateError),
}

impl From<Error> for syclink_plan::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Unsupported { reason, detail } => Self::Unsupported { reason, detail },
            other => Self::message(other),
        }
    }
}

/// Links the device code of one target, on the current rayon pool.
pub fn link(
    inputs: &Modules<'_>,
    options: &Options,
    delegate: &dyn Delegate,
) -> Result<Linked, Error> {
    let (program, clashes) = info_span!("resolve").in_scope(|| resolve::resolve(inputs))?;

    let splitting = info_span!("split").entered();
    let marked = Marked::new(&program, options);
    let groups = group::groups(&marked);
    let unused_variables = check::image_scope(&marked, &groups)?;
    let mut warnings = Vec::from_iter(check::mixed_opt_levels(&marked, &groups));
    let splitter = Splitter::new(&marked, &groups);
    let planned = split::split(&marked, &splitter, groups, &unused_variables);
    let (planned, left_out) = match &options.device {
        Some(device) => device::filter(&splitter, planned, device, delegate)?,
        None => (planned, Vec::new()),
    };
    let closures = || planned.iter().map(Planned::closure);
    drop(splitting);
    let check = || {
        [
            check::undefined_symbols(&marked, closures()),
            clashes,
            check::copied_globals(&marked, closures()),
        ]
    };
    let diagnostics = info_span!("check").in_scope(check).concat();
    let map = if options.map {
        map::map(&marked, &planned)
    } else {
        Vec::new()
    };

    let _emitting = info_span!("emit").entered();
    let mut groups = emit::emit(&splitter, &planned, delegate)?;
    if let Some(level) = options.opt_level {
        groups
            .iter_mut()
            .flatten()
            .for_each(|image| properties::override_opt_level(image, level));
    }
    if options.post_link.bfloat16_folder.is_some() && bfloat16::is_needed(&marked, closures()) {
        if inputs.bfloat16.is_none() {
            warnings.push("the bfloat16 device libraries are missing; kernels that convert bfloat16 will fail".into());
        }
        for (kind, library) in (0..).zip(inputs.bfloat16.into_iter().flatten()) {
            groups.push(vec![bfloat16::library_image(library, kind, options)?]);
        }
    }
    if let Some(device) = &options.device {
        groups
            .iter_mut()
            .flatten()
            .for_each(|image| device::label(image, device));
    }
    drop_in_parallel(planned);
    Ok(Linked {
        groups,
        warnings,
        diagnostics,
        map,
        left_out,
    })
}

/// The images that the stock tools make of some kernels. They can be compared with those of a stock
/// link, as ours cannot.
pub fn link_by_stock_tools(
    inputs: &Modules<'_>,
    options: &Options,
    delegate: &dyn Delegate,
    is_wanted: &(dyn Fn(&str) -> bool + Sync),
) -> Result<Vec<Image>, Error> {
    let (program, _) = resolve::resolve(inputs)?;
    let marked = Marked::new(&program, options);
    let mut groups = group::groups(&marked);
    let splitter = Splitter::new(&marked, &groups);
    groups
        .iter_mut()
        .for_each(|group| group.retain(|&entry| is_wanted(program.name(entry))));
    groups.retain(|group| !group.is_empty());
    let planned = split::split(&marked, &splitter, groups, &[]);
    let cause = |index| {
        (
            index,
            Cause {
                reason: Reason::Comparison,
                detail: "a kernel is to be compared".into(),
            },
        )
    };
    let finished = delegation::finish(
        &splitter,
        &planned,
        (0..planned.len()).map(cause).collect(),
        delegate,
    )?;
    Ok(finished
        .into_iter()
        .flat_map(|(_, images)| images)
        .collect())
}

/// Frees on the current rayon pool. On one thread, freeing a large program takes a tenth of its
/// link.
pub fn drop_in_parallel<T: Send>(items: Vec<T>) {
    items.into_par_iter().with_min_len(1024).for_each(drop);
}

/// Collects results in parallel. Unlike rayon's own way, it reports the same error in every run.
fn first_error<T: Send>(
    results: impl ParallelIterator<Item = Result<T, Error>>,
) -> Result<Vec<T>, Error> {
    results.collect::<Vec<_>>().into_iter().collect()
}
