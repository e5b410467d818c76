//! The work of `sycl-post-link`: splits one linked module, and writes the images as files.

use crate::context::Context;
use crate::delegations::Delegations;
use crate::findings::Findings;
use crate::outcome::{Outcome, Stats};
use crate::self_check;
use crate::target::TargetLink;
use std::io::Read;
use std::path::Path;
use syclink_files::{FileIdentity, NewFile, Store};
use syclink_formats::abi::Abi;
use syclink_formats::file_table::{self, FileTable};
use syclink_formats::image::Image;
use syclink_formats::magic::Magic;
use syclink_formats::property::{self, HAS_DEFAULT_CONSTANTS, IS_ESIMD};
use syclink_frontend::{PlanCache, Planner, PostLinkCall, toolchain};
use syclink_host::{Files, Scratch};
use syclink_link::Input;
use syclink_plan::{Error, InFile, NamedRuntime, Plan, Reason, Result};

/// Carries out `call`. `stock` is the program that it was meant for.
pub fn split_module(call: &PostLinkCall, stock: &Path, context: &Context<'_>) -> Result<Outcome> {
    let config = context.config;
    let plan = plan(call, stock)?;
    // Without a compiler the oldest runtime will do. The files hold no image records, and a later
    // runtime ignores the properties that only this one reads.
    let runtime = match &config.runtime {
        None if plan.compiler.is_none() => Some(&NamedRuntime::Abi(Abi::V8)),
        named => named.as_ref(),
    };
    let toolchain = toolchain::describe(&plan, runtime)?;
    self_check::require_trust(&toolchain, &plan.targets, context)?;
    let store = Store::default();
    let runner = context.runner(None);
    let link = TargetLink::new(
        &plan.targets[0],
        &plan.output,
        &toolchain,
        &Files::new(&store, &[]),
        &runner,
        config,
    )?;

    let module = read_module(&call.input)?;
    let delegations = Delegations::new(config);
    let input = Input {
        name: &call.input,
        bitcode: &module,
    };
    let linked = link.split(input, &delegations)?;
    context.check_interrupt()?;
    let findings = Findings {
        diagnostics: linked.diagnostics,
        warnings: linked.warnings,
    };
    findings.enforce(context)?;

    let _phase = tracing::info_span!("package").entered();
    let mut writer = OutputFiles {
        input: FileIdentity::of(call.input.as_ref()),
        files: Vec::new(),
    };
    if call.module_only {
        let image = linked.groups.iter().flatten().next();
        let code = image.map_or(&[][..], |image| &image.code);
        match call.outputs[0].as_str() {
            "-" => context.reporter.linker_output(code),
            name => writer.add(name, code)?,
        }
    } else {
        writer.add_images_and_tables(call, &linked.groups)?;
    }
    findings.show(context);
    let stats = Stats::of(linked.groups.iter().flatten(), delegations.into_counts());
    Ok(Outcome {
        files: writer.files,
        stats: Some(stats),
        ..Outcome::default()
    })
}

fn plan(call: &PostLinkCall, stock: &Path) -> Result<Plan> {
    let planner = Planner {
        scratch: &Scratch::new()?,
        cache: &PlanCache::default(),
    };
    call.plan(stock, planner)
}

fn read_module(name: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = match name {
        "-" => std::io::stdin().read_to_end(&mut bytes),
        _ => std::fs::File::open(name).and_then(|mut file| file.read_to_end(&mut bytes)),
    };
    read.in_file(name)?;
    match Magic::of(&bytes) {
        Some(Magic::Bitcode) => Ok(bytes),
        // What came through a pipe cannot be read again by the stock program.
        None if name != "-" => Err(Error::Unsupported {
            reason: Reason::IrText,
            detail: format!("{name} is not bitcode"),
        }),
        _ => Err(Error::file(name, "not LLVM bitcode")),
    }
}

/// The outputs so far.
struct OutputFiles {
    input: Option<FileIdentity>,
    files: Vec<NewFile>,
}

impl OutputFiles {
    fn add(&mut self, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
        if self.input.is_some() && FileIdentity::of(name.as_ref()) == self.input {
            return Err(Error::file(
                name,
                "it is the input, and an output would replace it",
            ));
        }
        self.files
            .push(NewFile::with_content(name.as_ref(), content)?);
        Ok(())
    }

    /// The tables come last, so that none is in place before its files are.
    fn add_images_and_tables(&mut self, call: &PostLinkCall, groups: &[Vec<Image>]) -> Result<()> {
        let column = |option| call.has(option).then(Vec::new);
        let mut table = FileTable {
            code: Vec::new(),
            properties: column("properties"),
            symbols: column("symbols"),
        };
        let device = call
            .device
            .as_ref()
            .map(|device| format!("_{device}"))
            .unwrap_or_default();
        for (suffix, image) in numbered(groups) {
            let name = call.image_file(&format!("{suffix}.bc"));
            self.add(&name, &image.code)?;
            table.code.push(name);
            if let Some(column) = &mut table.properties {
                let name = call.image_file(&format!("{device}{suffix}.prop"));
                self.add(&name, property::to_text(&image.properties))?;
                column.push(name);
            }
            if let Some(column) = &mut table.symbols {
                let name = call.image_file(&format!("{suffix}.sym"));
                self.add(&name, file_table::symbol_list(&image.entries))?;
                column.push(name);
            }
        }
        for name in &call.outputs {
            self.add(name, table.to_text())?;
        }
        Ok(())
    }
}

/// The images with the suffixes of their files. The ESIMD part of a group has the same number as
/// the rest, and the images with default values of specialization constants have the next.
fn numbered(groups: &[Vec<Image>]) -> Vec<(String, &Image)> {
    let mut numbered = Vec::new();
    let mut number = 0;
    for group in groups {
        let (with_defaults, plain): (Vec<_>, _) = group
            .iter()
            .partition(|image| image.has_property(HAS_DEFAULT_CONSTANTS));
        for images in [plain, with_defaults] {
            if images.is_empty() {
                continue;
            }
            for image in images {
                let kind = if image.has_property(IS_ESIMD) {
                    "_esimd"
                } else {
                    ""
                };
                numbered.push((format!("{kind}_{number}"), image));
            }
            number += 1;
        }
    }
    numbered
}
