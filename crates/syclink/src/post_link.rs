//! The stand-in for `sycl-post-link`: splits one linked module, and writes the images as files.

use crate::delegations::Delegations;
use crate::failure::Failure;
use crate::findings::Findings;
use crate::session::{Done, Session};
use crate::stats::Stats;
use crate::toolchain::{Permitted, device_options, tool};
use crate::{merged, self_check};
use std::ffi::OsString;
use std::io::{Read, Write};
use std::path::Path;
use syclink_backend::StockTools;
use syclink_driver::{KeptPlans, NamedRuntime, PostLink, Scratch, Toolchain};
use syclink_files::{FileId, NewFile};
use syclink_formats::abi::Abi;
use syclink_formats::file_table::FileTable;
use syclink_formats::image::Image;
use syclink_formats::magic::Magic;
use syclink_formats::property::{self, HAS_DEFAULT_CONSTANTS, IS_ESIMD};
use syclink_link::{Code, Input};

/// Carries out `call`, which was read from `arguments`.
pub fn split(call: &PostLink, arguments: &[OsString], session: &Session<'_>) -> Result<Done, Failure> {
    let settings = session.settings;
    // A missing stock program matters only if it is needed. Its bare name might be this program's.
    let program = PostLink::stock(arguments).unwrap_or(format!("the stock {}", PostLink::NAME).into());
    let plan = call.plan(&program, &Scratch::new()?, &KeptPlans::default())?;
    // The files hold no image records, and a later runtime ignores the properties that only this one reads.
    let without_compiler = plan.compiler.is_none().then_some(&NamedRuntime::Abi(Abi::V8));
    let toolchain = Toolchain::of(&plan, settings.runtime.as_ref().or(without_compiler))?;
    let target = &plan.targets[0];
    let mut options = device_options(&toolchain, target)?;
    (options.code, options.opt_level) = (Code::Bitcode, settings.device_opt_level);
    options.device.clone_from(&call.device);
    call.check_action()?;
    self_check::require_trust(&toolchain, &plan.targets, session)?;

    let module = read_module(&call.input)?;
    let delegations = Delegations::new(settings);
    let runner = session.runner(None);
    let tools = StockTools::new(&runner, tool(&toolchain.post_link(target)), None);
    let input = Input { name: &call.input, bitcode: &module };
    let linked = merged::split(input, &options, &Permitted { tools: &tools, delegations: Some(&delegations) })?;
    session.interrupt.check()?;
    let findings = Findings { diagnostics: linked.diagnostics, warnings: linked.warnings };
    findings.enforce(settings)?;
    let files = write(call, &linked.groups)?;
    findings.show(settings);
    Ok(Done { stats: Stats::of(linked.groups.iter().flatten(), delegations), files, ..Done::default() })
}

fn read_module(name: &str) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    let read = match name {
        "-" => std::io::stdin().read_to_end(&mut bytes),
        _ => std::fs::File::open(name).and_then(|mut file| file.read_to_end(&mut bytes)),
    };
    read.map_err(|error| Failure::file(name, error))?;
    match Magic::of(&bytes) {
        Some(Magic::Bitcode) => Ok(bytes),
        // What came through a pipe cannot be read again by the stock program.
        None if name != "-" => {
            Err(Failure::Unsupported { reason: "ir-text", detail: format!("{name} is not bitcode") })
        }
        _ => Err(Failure::file(name, "not LLVM bitcode")),
    }
}

/// The files, with the tables last.
fn write(call: &PostLink, groups: &[Vec<Image>]) -> Result<Vec<NewFile>, Failure> {
    let _phase = tracing::info_span!("package").entered();
    let (mut files, input) = (Vec::new(), FileId::of(call.input.as_ref()));
    let mut add = |name: String, content: &[u8]| {
        if input.is_some() && FileId::of(name.as_ref()) == input {
            return Err(Failure::file(name, "it is the input, and an output would replace it"));
        }
        files.push(NewFile::with_content(Path::new(&name), content)?);
        Ok::<_, Failure>(name)
    };
    if call.module_only {
        match groups.iter().flatten().next().map_or(&[][..], |image| &image.code) {
            code if call.outputs[0] == "-" => std::io::stdout().write_all(code).map_err(|it| Failure::file("-", it))?,
            code => _ = add(call.outputs[0].clone(), code)?,
        }
    } else {
        let column = |option| call.has(option).then(Vec::new);
        let mut table = FileTable { code: Vec::new(), properties: column("properties"), symbols: column("symbols") };
        for (suffix, image) in numbered(groups) {
            let name = |extension: &str| call.image_file(&format!("{suffix}.{extension}"));
            table.code.push(add(name("bc"), &image.code)?);
            if let Some(column) = &mut table.properties {
                let device = call.device.as_ref().map(|device| format!("_{device}")).unwrap_or_default();
                column.push(add(
                    call.image_file(&format!("{device}{suffix}.prop")),
                    property::to_text(&image.properties).as_bytes(),
                )?);
            }
            if let Some(column) = &mut table.symbols {
                let lines: String = image.entries.iter().flat_map(|entry| [entry, "\n"]).collect();
                column.push(add(name("sym"), lines.as_bytes())?);
            }
        }
        let text = table.to_text();
        call.outputs.iter().try_for_each(|name| add(name.clone(), text.as_bytes()).map(drop))?;
    }
    Ok(files)
}

/// The images with the suffixes of their files. The parts of a group share a number, and so do their twins.
fn numbered(groups: &[Vec<Image>]) -> impl Iterator<Item = (String, &Image)> {
    let sets = groups.iter().flat_map(|group| {
        let (twins, parts): (Vec<_>, _) = group.iter().partition(|image| image.has_property(HAS_DEFAULT_CONSTANTS));
        [parts, twins]
    });
    sets.filter(|set| !set.is_empty()).enumerate().flat_map(|(number, set)| {
        let kind = |image: &Image| if image.has_property(IS_ESIMD) { "_esimd" } else { "" };
        set.into_iter().map(move |image| (format!("{}_{number}", kind(image)), image))
    })
}
