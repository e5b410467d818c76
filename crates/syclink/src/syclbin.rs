//! Packs images, and the modules of other SYCLBIN files, into one SYCLBIN file.

use crate::failure::Failure;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use syclink_driver::Target;
use syclink_files::NewFile;
use syclink_formats::abi::Abi;
use syclink_formats::image::Image;
use syclink_formats::property::{self, IMPORTS, LIBRARY_METADATA};
use syclink_formats::syclbin::{self, Binary, Module, State, Syclbin};
use syclink_link::demangled;

/// Writes the file, and gives the reasons for which the stock runtime will not run it.
pub fn write(
    path: &Path,
    state: State,
    abi: Abi,
    groups: &[(&Target, Vec<Image>)],
    joined: &[(String, &[u8])],
) -> Result<(NewFile, Vec<String>), Failure> {
    let _phase = tracing::info_span!("package").entered();
    let images = groups.iter().flat_map(|(target, images)| images.iter().map(move |image| (*target, image)));
    // Every link has one image, even with nothing to put in it.
    let images: Vec<_> = images.filter(|(_, image)| joined.is_empty() || !image.entries.is_empty()).collect();
    let texts: Vec<_> =
        images.iter().map(|(target, image)| (property::to_text(&image.properties), metadata(target))).collect();
    let own = images.iter().zip(&texts).map(|((target, image), (metadata, of_binary))| {
        let binary = vec![Binary { metadata: of_binary, code: &image.code }];
        let (ir, native) = if is_native(target) { (Vec::new(), binary) } else { (binary, Vec::new()) };
        ("the other inputs", Module { metadata, ir, native })
    });
    let mut modules = Vec::from_iter(own);
    for (name, bytes) in joined {
        let file = Syclbin::read(bytes).map_err(|cause| Failure::file(name, cause))?;
        if file.state() != Some(State::Object) {
            return Err(Failure::file(name, "only SYCLBIN files in object state can be joined"));
        }
        // Its aspects, for one, would mean others.
        if file.abi != abi {
            let (own, number) = (file.abi, file.abi.number());
            let cause = format_args!("it was made for {own}, and this link is for {abi}; give --runtime {number}");
            return Err(Failure::file(name, cause));
        }
        modules.extend(file.modules.into_iter().map(|module| (name.as_str(), module)));
    }
    let modules = without_repeats(modules)?;

    let mut warnings = obstacles(state, &modules);
    let is_lost =
        |option: &&str| !option.is_empty() && *option != "-g" && !option.starts_with("-ftarget-register-alloc-mode");
    let options = groups
        .iter()
        .filter(|(target, _)| !is_native(target))
        .flat_map(|(it, _)| [&it.compile_options, &it.link_options]);
    let lost = Vec::from_iter(options.flat_map(|options| options.split(' ')).filter(is_lost)).join(" ");
    warnings.extend(
        (!lost.is_empty()).then(|| format!("a SYCLBIN file has no place for the JIT compiler's options: {lost}")),
    );

    let file = Syclbin { version: 1, abi, metadata: &state.metadata(), modules };
    Ok((NewFile::write(path, |out| file.write(out))?, warnings))
}

fn is_native(target: &Target) -> bool {
    !target.back_end.steps.is_empty()
}

fn metadata(target: &Target) -> String {
    let parts: Vec<_> = target.bundle_id.splitn(5, '-').collect();
    // `-fsycl-force-target` takes the code of one target for another.
    let triple = [&[target.name.as_str()], parts.get(2..4).unwrap_or(&["unknown"; 2])].concat().join("-");
    match is_native(target) {
        true => {
            syclbin::native_metadata(&triple, target.device.as_deref().or(parts.get(4).copied()).unwrap_or_default())
        }
        false => syclbin::ir_metadata(&triple),
    }
}

/// A module that two files hold is kept once. The runtime refuses two different ones with an entry in common.
fn without_repeats<'a>(modules: Vec<(&str, Module<'a>)>) -> Result<Vec<Module<'a>>, Failure> {
    let (mut kept, mut owners, mut seen) = (Vec::new(), HashMap::new(), HashSet::new());
    for (file, module) in modules.into_iter().filter(|(_, module)| seen.insert(module.clone())) {
        for binary in module.ir.iter().chain(&module.native) {
            for entry in module.entries() {
                if let Some(other) = owners.insert((entry, binary.metadata), file).filter(|&other| other != file) {
                    return Err(Failure::file(file, format_args!("'{}' is also in {other}", demangled(entry))));
                }
            }
        }
        kept.push(module);
    }
    Ok(kept)
}

fn obstacles(state: State, modules: &[Module<'_>]) -> Vec<String> {
    let sets: Vec<_> = modules.iter().map(|module| syclbin::properties(module.metadata)).collect();
    let has = |name| sets.iter().any(|sets| property::in_set(sets, name).next().is_some());
    let obstacles = [
        (
            has(LIBRARY_METADATA),
            "a joined file has the bfloat16 library images, which the stock runtime cannot use from a SYCLBIN file; \
            make that file with syclink",
        ),
        (
            state != State::Executable && modules.iter().any(|module| module.ir.is_empty()),
            "the stock runtime takes native code only from a SYCLBIN file in executable state",
        ),
        (
            state != State::Object && has(IMPORTS),
            "the stock runtime resolves the imports of a SYCLBIN file only in object state",
        ),
    ];
    obstacles.into_iter().filter(|&(applies, _)| applies).map(|(_, reason)| reason.into()).collect()
}
