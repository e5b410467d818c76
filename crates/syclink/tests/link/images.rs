//! Checks on the images of a linked file.

use crate::case::ExpectedImages;
use crate::process;
use crate::support::readers::Reader;
use crate::{Result, ensure, meaning};
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection, ObjectSymbol, SymbolKind};
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;
use syclink_analysis::{Builds, FileCode, FileContents, compare_code, explain_kernel};
use syclink_files::Store;
use syclink_formats::magic::Magic;
use syclink_formats::property;
use syclink_formats::registered::{self, RegisteredImage};

pub fn check(file: &Path, expected: &ExpectedImages) -> Result {
    let file = fs::read(file)?;
    let images = registered::images(&file)?;
    let text = images.iter().map(describe).collect::<Vec<_>>().join("\n");
    ensure!(
        expected.count.is_none_or(|count| count == images.len()),
        "found {} images:\n{text}",
        images.len()
    );
    let compressed = images.iter().any(|image| image.compressed);
    ensure!(
        compressed == expected.compressed,
        "whether any image is compressed: {compressed}"
    );
    for part in &expected.present {
        ensure!(text.contains(part), "no image has {part:?}:\n{text}");
    }
    for part in &expected.absent {
        ensure!(!text.contains(part), "an image has {part:?}:\n{text}");
    }
    Ok(())
}

fn describe(image: &RegisteredImage<'_>) -> String {
    let RegisteredImage {
        target,
        compile_options,
        link_options,
        ..
    } = image;
    let entries: String = image
        .entries
        .iter()
        .map(|entry| format!("entry={entry}\n"))
        .collect();
    let properties = property::to_text(&image.properties);
    format!(
        "target={target}\ncompile-options={compile_options}\nlink-options={link_options}\n\
        {entries}{properties}"
    )
}

/// The code of some stock image must have each text. That of ours must have those that are marked,
/// and no other.
pub fn check_texts(ours: &Path, stock: &Path, texts: &[(String, bool)]) -> Result {
    let has = |file: &Path, text: &str| -> Result<bool> {
        let file = fs::read(file)?;
        Ok(registered::images(&file)?
            .iter()
            .any(|image| image.plain_code().is_ok_and(|code| holds(&code, text))))
    };
    for (text, is_kept) in texts {
        ensure!(has(stock, text)?, "no stock image holds {text:?}");
        ensure!(
            has(ours, text)? == *is_kept,
            "whether an image holds {text:?}: {}",
            !is_kept
        );
    }
    Ok(())
}

fn holds(code: &[u8], text: &str) -> bool {
    code.windows(text.len())
        .any(|bytes| bytes == text.as_bytes())
}

/// Each reader must take each of our images, unless it refuses the stock image with the same
/// entries too.
pub fn validate(ours: &Path, stock: &Path, with_ocloc: bool) -> Result {
    let ours = fs::read(ours)?;
    let stock = fs::read(stock)?;
    let stock = registered::images(&stock)?;
    let mut readers = vec![Reader::Validator, Reader::OldKhronos];
    if with_ocloc {
        readers.push(Reader::IntelGpu);
    }
    for image in registered::images(&ours)? {
        let code = image.plain_code()?;
        check_debug_information(&code)?;
        check_variable_names(&image)?;
        if image.target != "spir64" && Magic::of(&code) != Some(Magic::SpirV) {
            continue;
        }
        let counterparts = || {
            let same = stock
                .iter()
                .filter(|other| identity(other) == identity(&image));
            same.map(|other| Ok(other.plain_code()?.into())).collect()
        };
        for reader in &readers {
            reader
                .judge(&code, counterparts)
                .map_err(|error| format!("for {:?}: {error}", image.entries))?;
        }
    }
    Ok(())
}

/// No kernel may be different, as `--verify` sees it.
pub fn verify(ours: &Path, stock: &Path) -> Result {
    let store = Store::default();
    let ours = FileContents::read(ours, &store)?;
    let stock = FileContents::read(stock, &store)?;
    let ours = FileCode::read(&ours, &store)?;
    let stock = FileCode::read(&stock, &store)?;
    for kernel in compare_code(&stock, &ours, Builds::OfTwoLinkers)? {
        ensure!(
            !kernel.change.is_difference(),
            "{kernel:?}\n{}",
            explain_kernel(&stock, &ours, kernel.name)?
        );
    }
    Ok(())
}

/// Each of our images must mean the same as the stock image with its entries. Gives the number of
/// entries whose flow could not be compared.
pub fn compare_images(ours: &Path, stock: &Path) -> Result<usize> {
    let ours = fs::read(ours)?;
    let stock = fs::read(stock)?;
    let stock = registered::images(&stock)?;
    let excused = Cell::new(0);
    for image in registered::images(&ours)?
        .iter()
        .filter(|image| !image.entries.is_empty())
    {
        let counterpart = stock
            .iter()
            .find(|other| identity(other) == identity(image))
            .ok_or("no stock image")?;
        let code = image.plain_code()?;
        let stock_code = counterpart.plain_code()?;
        if !["spir64", "spirv64", "spir64_gen"].contains(&image.target) {
            ensure!(
                machine_code(&code)? == machine_code(&stock_code)?,
                "{:?} have other machine code",
                image.entries
            );
            continue;
        }
        let code = spirv_of(&code)?;
        let stock_code = spirv_of(&stock_code)?;
        // A delegated image names the stock translator as its generator.
        if code[8..12] == [0; 4] {
            meaning::compare(stock_code, code, |what| {
                excused.update(|count| count + usize::from(what == meaning::EXCUSED))
            })?;
        }
    }
    Ok(excused.get())
}

/// The runtime finds each device global of a GPU image by the symbol that a property names.
fn check_variable_names(image: &RegisteredImage<'_>) -> Result {
    let code = image.plain_code()?;
    let mut seen = BTreeSet::new();
    for (key, value) in image.properties.iter().flat_map(|set| &set.properties) {
        let property::Value::Bytes { data, .. } = value else {
            continue;
        };
        if !key.ends_with("@global_id_mapping") {
            continue;
        }
        // AMD's linker drops an unused variable, and NVIDIA's debug builds are compressed.
        let exists = match wrapped_elf(&code) {
            Ok(file) if image.target == "nvptx64" => {
                file.symbols().any(|symbol| symbol.name_bytes() == Ok(data))
            }
            _ => true,
        };
        ensure!(
            exists && seen.insert(data),
            "{key} names {}, a symbol of none or of two",
            data.escape_ascii()
        );
    }
    Ok(())
}

fn wrapped_elf(image: &[u8]) -> Result<ElfFile64<'_, Endianness>> {
    let start = image
        .windows(4)
        .position(|bytes| bytes == b"\x7fELF")
        .ok_or("an image holds no ELF file")?;
    Ok(ElfFile64::parse(&image[start..])?)
}

/// An image itself, or what `ocloc` made it from. Its machine code changes with the mere order of
/// instructions.
fn spirv_of(image: &[u8]) -> Result<&[u8]> {
    if Magic::of(image) == Some(Magic::SpirV) {
        return Ok(image);
    }
    Ok(wrapped_elf(image)?
        .section_by_name(".spv")
        .ok_or("the image has no SPIR-V to compare")?
        .data()?)
}

/// The instructions of each function in the ELF file that an image wraps.
fn machine_code(image: &[u8]) -> Result<BTreeMap<String, Vec<u8>>> {
    // The CPU's back end puts one ELF file into another.
    let start = image
        .windows(4)
        .rposition(|bytes| bytes == b"\x7fELF")
        .unwrap_or(0);
    let image = image[start..].to_vec();
    let file = wrapped_elf(&image)?;
    let mut functions = BTreeMap::new();
    for symbol in file
        .symbols()
        .filter(|symbol| symbol.kind() == SymbolKind::Text)
    {
        let Some(section) = symbol.section_index() else {
            continue;
        };
        let code = file
            .section_by_index(section)?
            .data_range(symbol.address(), symbol.size())?;
        functions.insert(symbol.name()?.into(), code.unwrap_or_default().into());
    }
    ensure!(!functions.is_empty(), "an image has no functions");
    Ok(functions)
}

fn identity<'a>(image: &RegisteredImage<'a>) -> (&'a str, BTreeSet<&'a str>, bool) {
    let has_default_constants =
        property::to_text(&image.properties).contains(property::HAS_DEFAULT_CONSTANTS);
    (
        image.target,
        image.entries.iter().copied().collect(),
        has_default_constants,
    )
}

/// `spirv-val` does not know this form. Consumers read it with the stock translator, and LLVM must
/// accept the result.
fn check_debug_information(code: &[u8]) -> Result {
    if !holds(code, "NonSemantic.Shader.DebugInfo.200") {
        return Ok(());
    }
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("image.spv"), code)?;
    let translator =
        process::succeed(Command::new("icpx").arg("-print-prog-name=llvm-spirv"))?.stdout;
    process::succeed(
        Command::new(translator.trim_end())
            .args(["-r", "image.spv"])
            .current_dir(&folder),
    )?;
    let verify = ["-passes=verify", "-disable-output", "image.bc"];
    let outcome = process::succeed(Command::new("opt").args(verify).current_dir(&folder))?;
    ensure!(
        !outcome.stderr.contains("invalid debug info"),
        "LLVM drops the debug information: {outcome}"
    );
    Ok(())
}
