//! Packs images, and the modules of other SYCLBIN files, into one SYCLBIN file.

use std::path::Path;
use syclink_files::NewFile;
use syclink_formats::abi::Abi;
use syclink_formats::image::Image;
use syclink_formats::property::{self, IMPORTS, LIBRARY_METADATA};
use syclink_formats::syclbin::{self, AbstractModule, Binary, BundleState, Joiner, Syclbin};
use syclink_plan::{InFile, Result, Target};

/// What errors call the images of this link, beside the files that are joined.
const OWN_IMAGES: &str = "the other inputs";

/// Writes the file, and gives warnings of what the stock runtime will not make of it.
pub(crate) fn write(
    path: &Path,
    state: BundleState,
    abi: Abi,
    groups: &[(&Target, Vec<Image>)],
    joined: &[(String, &[u8])],
) -> Result<(NewFile, Vec<String>)> {
    let mut own = Vec::new();
    for (target, images) in groups {
        for image in images {
            // Every link has one image, even with nothing to put in it. A join does not need that
            // one.
            if image.entries.is_empty() && !joined.is_empty() {
                continue;
            }
            own.push((
                target,
                image,
                property::to_text(&image.properties),
                binary_metadata(target),
            ));
        }
    }
    let mut joiner = Joiner::new(abi);
    for (target, image, properties, metadata) in &own {
        let mut module = AbstractModule {
            metadata: properties,
            ir: Vec::new(),
            native: Vec::new(),
        };
        let binaries = if target.is_aot() {
            &mut module.native
        } else {
            &mut module.ir
        };
        binaries.push(Binary {
            metadata,
            code: &image.code,
        });
        joiner.add_module(OWN_IMAGES, module).in_file(OWN_IMAGES)?;
    }
    for (name, bytes) in joined {
        joiner.add_file(name, bytes).in_file(name)?;
    }
    let modules = joiner.finish();

    let mut warnings = obstacles(state, &modules);
    let lost = lost_options(groups);
    if !lost.is_empty() {
        warnings.push(format!(
            "a SYCLBIN file has no place for the JIT compiler's options: {}",
            lost.join(" ")
        ));
    }
    let file = Syclbin {
        version: 1,
        abi,
        metadata: &state.metadata(),
        modules,
    };
    Ok((NewFile::write(path, |out| file.write(out))?, warnings))
}

fn binary_metadata(target: &Target) -> String {
    let triple = target.id.triple_for(target.architecture);
    if target.is_aot() {
        syclbin::native_metadata(&triple, target.device_name().unwrap_or_default())
    } else {
        syclbin::ir_metadata(&triple)
    }
}

/// The JIT options, other than those that the compiler adds by itself.
fn lost_options<'t>(groups: &[(&'t Target, Vec<Image>)]) -> Vec<&'t str> {
    let is_automatic =
        |option: &str| option == "-g" || option.starts_with("-ftarget-register-alloc-mode");
    let mut lost = Vec::new();
    for (target, _) in groups.iter().filter(|(target, _)| !target.is_aot()) {
        let options = target
            .compile_options
            .split(' ')
            .chain(target.link_options.split(' '));
        lost.extend(options.filter(|option| !option.is_empty() && !is_automatic(option)));
    }
    lost
}

/// The reasons for which the stock runtime will not run the file.
fn obstacles(state: BundleState, modules: &[AbstractModule<'_>]) -> Vec<String> {
    let sets = Vec::from_iter(
        modules
            .iter()
            .map(|module| syclbin::properties(module.metadata)),
    );
    let has = |name| {
        sets.iter()
            .any(|sets| property::in_set(sets, name).next().is_some())
    };
    let mut obstacles = Vec::new();
    if has(LIBRARY_METADATA) {
        obstacles.push(
            "a joined file has the bfloat16 library images, which the stock runtime cannot use \
            from a SYCLBIN file; make that file with syclink",
        );
    }
    if state != BundleState::Executable && modules.iter().any(|module| module.ir.is_empty()) {
        obstacles.push(
            "the stock runtime takes native code only from a SYCLBIN file in executable state",
        );
    }
    if state != BundleState::Object && has(IMPORTS) {
        obstacles
            .push("the stock runtime resolves the imports of a SYCLBIN file only in object state");
    }
    obstacles.into_iter().map(String::from).collect()
}
