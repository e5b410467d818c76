//! Resolves and splits SYCL device code into images.
//!
//! This is the work of `llvm-link`, `sycl-post-link` and `llvm-spirv`, without the merged module
//! that they pass along. [`link`] shows the phases; each has a folder of its own and hands a value
//! to the next.
//!
//! | Folder | Its job |
//! |---|---|
//! | `resolve` | chooses a definition for each name, and decodes what the program needs |
//! | `split` | groups the entry points, and decides what each image holds |
//! | `diagnose` | finds what would go wrong at run time, and explains a link |
//! | `rewrite` | decides how an image's code differs from that of its sources |
//! | `emit` | makes each image's code and properties, or has the stock tools make them |

mod delegate;
mod diagnose;
mod emit;
mod error;
mod input;
mod names;
mod options;
mod outline;
mod parallel;
mod resolve;
mod rewrite;
mod split;

use syclink_formats::image::Image;
use syclink_formats::kernel_sources::KernelsBySource;
use syclink_plan::Reason;
pub use syclink_spirv::DebugLevel;
use tracing::info_span;

pub use crate::delegate::{Cause, Delegate, DelegateError, Delegation};
pub use crate::diagnose::clash::clashes;
pub use crate::diagnose::diagnostic::{Diagnostic, Fault};
pub use crate::diagnose::why::{Question, explain};
use crate::diagnose::{image_scope, map, opt_level, undefined};
use crate::emit::{bfloat16, images, properties, stock};
pub use crate::error::Error;
pub use crate::input::{Input, Member, Modules};
pub use crate::names::{demangled, is_local};
pub use crate::options::{Code, Options, Rules};
pub use crate::outline::{Outline, is_users};
pub use crate::parallel::{STACK_SIZE, drop_in_parallel};
use crate::resolve::search::resolve;
pub use crate::split::balance::DEFAULT_PART_SIZE;
pub use crate::split::device::LeftOut;
use crate::split::marked::Marked;
use crate::split::splitter::Splitter;
use crate::split::{balance, device, group, plan};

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
    /// The source file of each entry point.
    pub kernel_sources: KernelsBySource,
}

/// Links the device code of one target, on the current rayon pool.
pub fn link(
    inputs: &Modules<'_>,
    options: &Options,
    delegate: &dyn Delegate,
) -> Result<Linked, Error> {
    let phase = info_span!("resolve").entered();
    let (program, clashes) = resolve(inputs)?;
    phase.exit();

    let phase = info_span!("split").entered();
    let marked = Marked::new(&program, options);
    let mut groups = group::groups(&marked);
    if let Some(part_size) = options.part_size {
        groups = balance::cut(&marked, groups, part_size);
    }
    let kernel_sources = group::by_source(&marked, &groups);
    let unused_variables = image_scope::check_groups(&marked, &groups)?;
    let mut warnings = Vec::new();
    if let Some(warning) = opt_level::mixed_levels(&marked, &groups) {
        warnings.push(warning);
    }
    let splitter = Splitter::new(&marked, &groups);
    let mut planned = plan::plan_images(&splitter, groups, &unused_variables);
    let mut left_out = Vec::new();
    if let Some(device) = &options.device {
        (planned, left_out) = device::filter(&splitter, planned, device, delegate)?;
    }
    phase.exit();

    let phase = info_span!("check").entered();
    let mut diagnostics = undefined::undefined_symbols(&marked, &planned);
    diagnostics.extend(clashes);
    diagnostics.extend(image_scope::copied_variables(&marked, &planned));
    phase.exit();
    let mut map = Vec::new();
    if options.map {
        map = map::map(&marked, &planned);
    }

    let _phase = info_span!("emit").entered();
    let mut groups = images::emit(&splitter, &planned, delegate)?;
    if let Some(level) = options.opt_level {
        for image in groups.iter_mut().flatten() {
            properties::override_opt_level(image, level);
        }
    }
    if bfloat16::is_needed(&marked, &planned) {
        match inputs.bfloat16 {
            Some(libraries) => groups.extend(bfloat16::groups(libraries, options)?),
            None => warnings.push(bfloat16::MISSING_LIBRARIES.into()),
        }
    }
    if let Some(device) = &options.device {
        for image in groups.iter_mut().flatten() {
            properties::name_device(image, device);
        }
    }
    drop_in_parallel(planned);
    Ok(Linked {
        groups,
        warnings,
        diagnostics,
        map,
        left_out,
        kernel_sources,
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
    let (program, _) = resolve(inputs)?;
    let marked = Marked::new(&program, options);
    let mut groups = group::groups(&marked);
    let splitter = Splitter::new(&marked, &groups);
    for group in &mut groups {
        group.retain(|&entry| is_wanted(program.name(entry)));
    }
    groups.retain(|group| !group.is_empty());
    let planned = plan::plan_images(&splitter, groups, &[]);

    let mut requests = Vec::new();
    for index in 0..planned.len() {
        let cause = Cause {
            reason: Reason::Comparison,
            detail: "a kernel is to be compared".into(),
        };
        requests.push(stock::Request { index, cause });
    }
    let mut all = Vec::new();
    for (_, images) in stock::finish(&splitter, &planned, &requests, delegate)? {
        all.extend(images);
    }
    Ok(all)
}
