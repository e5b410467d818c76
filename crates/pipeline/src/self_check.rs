//! Tries a toolchain that syclink has not been tested with, before it links for it.
//!
//! Much that a release changes does not show in its plan: the layout of the image records, what a
//! missing option means, a new property. So a small module goes through the toolchain's own tools
//! and through syclink, under the options of the plan. The records, the grouping and the properties
//! must be the same. The cache keeps the verdict.

use crate::context::Context;
use crate::libraries::DeviceLibraries;
use crate::options;
use syclink_backend::{ChainOutput, Identity, StockChain, Tool};
use syclink_cache::{Cache, CacheKey, EntryKind};
use syclink_files::Store;
use syclink_formats::abi::Abi;
use syclink_formats::image::Image;
use syclink_formats::magic::Magic;
use syclink_formats::property;
use syclink_formats::registered::{self, RegisteredImage};
use syclink_frontend::toolchain::runtime_of_compiler;
use syclink_host::Files;
use syclink_link::{Code, Delegate, DelegateError, Delegation, Input, Modules};
use syclink_plan::{
    Compiler, Error, Reason, ReleaseVersion, Result, SyclRuntime, Target, Toolchain,
};

const PROBE: &str = include_str!("self_check/probe.ll");
const PROBE_FOR_JIT: &str = concat!(
    include_str!("self_check/probe.ll"),
    include_str!("self_check/bfloat16.ll")
);

/// What the wrapper is given for the images. Each must come back in its own field of the record.
const TARGET: &str = "spir64";
const COMPILE_OPTIONS: &str = "-probe-compile";
const LINK_OPTIONS: &str = "-probe-link";

/// What differs, or nothing.
pub type Verdict = Option<String>;

/// Declines the link unless its toolchain is a tested one, or passes the check for each target.
pub(crate) fn require_trust(
    toolchain: &Toolchain,
    targets: &[Target],
    context: &Context<'_>,
) -> Result<()> {
    let Some(compiler) = &toolchain.compiler else {
        return Ok(());
    };
    if compiler.release.is_tested() {
        return Ok(());
    }
    let mut checked = Vec::new();
    for target in targets {
        // The targets for a list of devices have the same options.
        if checked.contains(&&target.post_link) {
            continue;
        }
        checked.push(&target.post_link);
        if let Some(difference) = verdict(toolchain, compiler, target, context)? {
            let detail = format!("{} fails the self-check: {difference}", compiler.release);
            return Err(Error::Unsupported {
                reason: Reason::SelfCheck,
                detail,
            });
        }
    }
    Ok(())
}

/// The verdict from the cache, or else a new one.
pub fn verdict(
    toolchain: &Toolchain,
    compiler: &Compiler,
    target: &Target,
    context: &Context<'_>,
) -> Result<Verdict> {
    // An option that syclink does not know explains a handover better than its effect does.
    options::for_target(target, toolchain)?;
    let chain = chain(compiler, target);
    let runner = context.runner(None);
    let identity = chain.identity(&runner);
    let key = identity.and_then(|identity| key(identity, toolchain, target, context.cache));
    let checked = context.cache.get_or(key, || {
        let _phase = tracing::info_span!("self-check").entered();
        chain
            .link(probe(target), identity, &runner)
            .map(|output| compare(&output, toolchain, target).err())
    });
    context.check_interrupt()?;
    // A tool may have failed for want of memory or of room, so that verdict is not kept.
    Ok(checked.unwrap_or_else(|error| {
        Some(format!(
            "its tools cannot link a small module: {}",
            one_line(&error)
        ))
    }))
}

/// `sycl-post-link` gets the plan's options as they are, so that its own defaults show.
fn chain(compiler: &Compiler, target: &Target) -> StockChain {
    let tools = &compiler.tools;
    let mut wrapper = tools.wrapper.clone();
    if target.compression.is_some() {
        wrapper.arguments.push("-offload-compress".into());
    }
    wrapper
        .arguments
        .push(format!("-compile-opts={COMPILE_OPTIONS}"));
    wrapper.arguments.push(format!("-link-opts={LINK_OPTIONS}"));
    wrapper.arguments.push(format!("-target={TARGET}"));
    StockChain {
        linker: Tool::new(&tools.linker, ["--suppress-warnings"]),
        post_link: Tool::new(
            &target.post_link.program,
            target.post_link.options.to_arguments(),
        ),
        wrapper: Tool::from(&wrapper),
        wrapper_compiler: Tool::from(&tools.wrapper_compiler),
    }
}

/// The verdict depends on both sides, so another build of syclink checks again.
fn key(tools: Identity, toolchain: &Toolchain, target: &Target, cache: &Cache) -> Option<CacheKey> {
    let own = cache.digest_of(&std::env::current_exe().ok()?).ok()?;
    let release = &toolchain.compiler.as_ref()?.release.banner;
    let runtimes = Vec::from_iter(runtimes(toolchain).map(Abi::number));
    let options = toolchain.device_options(target).to_arguments();
    Some(CacheKey::new(
        EntryKind::SelfCheck,
        &(tools, own, release, runtimes, options, probe(target)),
    ))
}

/// The runtime of the link, then the compiler's own. Its tools write for the latter, whichever the
/// link takes.
fn runtimes(toolchain: &Toolchain) -> impl Iterator<Item = Abi> {
    let own = toolchain
        .compiler
        .as_ref()
        .and_then(runtime_of_compiler)
        .and_then(Result::ok);
    [toolchain.runtime.abi]
        .into_iter()
        .chain(own.map(|runtime| runtime.abi))
}

fn probe(target: &Target) -> &'static str {
    if target.is_aot() {
        PROBE
    } else {
        PROBE_FOR_JIT
    }
}

fn compare(output: &ChainOutput, toolchain: &Toolchain, target: &Target) -> Result<(), String> {
    let mut stock = read_records(&output.object, toolchain)?;
    let abi = stock[0].abi;
    let as_stock = Toolchain {
        runtime: SyclRuntime { abi, path: None },
        ..toolchain.clone()
    };
    let ours = link_probe(&output.module, &as_stock, target)
        .map_err(|failure| format!("syclink cannot link its bitcode: {}", one_line(&failure)))?;
    let mut ours = Vec::from_iter(ours.iter().map(|image| as_registered(image, abi)));
    if toolchain.is_before(ReleaseVersion::V2025_2) {
        excuse_early_release(&mut stock, &mut ours);
    }
    match syclink_analysis::first_difference(&stock, &ours) {
        Some(difference) => Err(difference),
        None => Ok(()),
    }
}

/// Takes out of the comparison what the releases before 2025.2 are known to do otherwise.
fn excuse_early_release<'a>(stock: &mut [RegisteredImage<'a>], ours: &mut [RegisteredImage<'a>]) {
    // They give an unsplit image the work-group size of one of its kernels, which is a fault.
    for image in stock.iter_mut().chain(&mut *ours) {
        retain_properties(image, |_, key| key != "reqd_work_group_size_uint64_t");
    }
    // They lack some features of the module. Their front ends lack them too, so no real image has
    // such a property.
    for image in ours {
        retain_properties(image, |set, key| {
            stock
                .iter()
                .any(|other| property::find(&other.properties, set, key).is_some())
        });
    }
}

fn retain_properties(image: &mut RegisteredImage<'_>, is_kept: impl Fn(&str, &str) -> bool) {
    image.properties.retain_mut(|set| {
        let was_empty = set.properties.is_empty();
        set.properties.retain(|(key, _)| is_kept(&set.name, key));
        was_empty || !set.properties.is_empty()
    });
}

/// The images of the stock wrapper object, of which there is at least one, if it is laid out as
/// syclink's is.
fn read_records<'a>(
    object: &'a [u8],
    toolchain: &Toolchain,
) -> Result<Vec<RegisteredImage<'a>>, String> {
    let other_layout =
        |cause: &dyn std::fmt::Display| format!("its image records have another layout: {cause}");
    let images = registered::images(object).map_err(|cause| other_layout(&cause))?;
    if images.is_empty() {
        return Err(other_layout(&"syclink finds none in its wrapper object"));
    }
    for image in &images {
        if !runtimes(toolchain).any(|abi| abi == image.abi) {
            let size = image.abi.record_size();
            let wanted = toolchain.runtime.abi;
            return Err(other_layout(&format_args!(
                "{size} bytes, where {wanted} reads {}",
                wanted.record_size()
            )));
        }
        if image.has_new_entries {
            return Err(other_layout(
                &"their entries are those of the new offload model",
            ));
        }
        let has_strings = (image.target, image.compile_options, image.link_options)
            == (TARGET, COMPILE_OPTIONS, LINK_OPTIONS);
        let has_code = image
            .plain_code()
            .is_ok_and(|code| Magic::of(&code) == Some(Magic::Bitcode));
        if !has_strings || !has_code {
            return Err(other_layout(
                &"the target, the options or the code are not where syclink puts them",
            ));
        }
    }
    Ok(images)
}

fn link_probe(module: &[u8], toolchain: &Toolchain, target: &Target) -> Result<Vec<Image>> {
    let mut options = options::for_target(target, toolchain)?;
    options.code = Code::Bitcode;
    options.device = None;
    let store = Store::default();
    let libraries = DeviceLibraries::only_bfloat16(target, &options, &Files::new(&store, &[]))?;
    let objects = vec![Input {
        name: "the module",
        bitcode: module,
    }];
    let linked = syclink_link::link(
        &Modules {
            objects,
            merged: true,
            ..libraries.modules()
        },
        &options,
        &NoDelegation,
    )?;
    Ok(linked.groups.into_iter().flatten().collect())
}

fn as_registered(image: &Image, abi: Abi) -> RegisteredImage<'_> {
    RegisteredImage {
        target: TARGET,
        compile_options: COMPILE_OPTIONS,
        link_options: LINK_OPTIONS,
        entries: image.entries.iter().map(String::as_str).collect(),
        properties: image.properties.clone(),
        abi,
        ..RegisteredImage::default()
    }
}

fn one_line(message: &impl ToString) -> String {
    message
        .to_string()
        .lines()
        .take(2)
        .collect::<Vec<_>>()
        .join(" ")
}

/// Refuses every delegation, since comparing the stock tools with themselves would prove nothing.
struct NoDelegation;

impl Delegate for NoDelegation {
    fn finish(&self, delegation: Delegation<'_>) -> Result<Vec<Image>, DelegateError> {
        Err(delegation.cause.detail.as_str().into())
    }

    fn kernels_fit_for(&self, device: &str, _module: &str) -> Result<Vec<String>, DelegateError> {
        Err(format!("only the stock tools know what {device} can run").into())
    }
}
