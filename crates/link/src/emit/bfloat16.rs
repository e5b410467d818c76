//! The two library images that convert to and from bfloat16. The runtime links the one that suits
//! the device.

use syclink_formats::image::Image;
use syclink_formats::property::{EXPORTS, LIBRARY_METADATA, Value};
use syclink_spirv::Translator;

use super::properties::sets::{add, add_one};
use super::spirv::Emitter;
use crate::error::Error;
use crate::input::{Input, Modules};
use crate::options::{Code, Options};
use crate::resolve::search::resolve;
use crate::rewrite::spec_constants::SpecConstants;
use crate::split::closure::{Closure, ImageSymbol};
use crate::split::marked::Marked;
use crate::split::marks::Special;
use crate::split::plan::Planned;

pub(crate) const MISSING_LIBRARIES: &str =
    "the bfloat16 device libraries are missing; kernels that convert bfloat16 will fail";

/// The values of the property by which the runtime knows the two libraries.
const FALLBACK: u32 = 0;
const NATIVE: u32 = 1;

/// Whether the libraries are asked for, and an image imports one of the conversions.
pub(crate) fn is_needed(marked: &Marked<'_>, planned: &[Planned]) -> bool {
    let is_conversion = |symbol| marked.marks[symbol].special == Special::Bfloat16Conversion;
    let imports_conversion = |image: &Planned| image.closure().declarations().any(is_conversion);
    marked.options.post_link.bfloat16_folder.is_some()
        && marked.program.is_spir()
        && marked.marks.ids().any(is_conversion)
        && planned.iter().any(imports_conversion)
}

/// A group with the image of each library.
pub(crate) fn groups(
    [fallback, native]: [Input<'_>; 2],
    options: &Options,
) -> Result<[Vec<Image>; 2], Error> {
    let fallback = library_image(fallback, FALLBACK, options)?;
    let native = library_image(native, NATIVE, options)?;
    Ok([vec![fallback], vec![native]])
}

fn library_image(library: Input<'_>, kind: u32, options: &Options) -> Result<Image, Error> {
    let (program, _) = resolve(&Modules {
        objects: vec![library],
        ..Modules::default()
    })?;
    let marked = Marked::new(&program, options);
    let included = |symbol| {
        let global = program.global(symbol);
        ImageSymbol {
            symbol,
            linkage: global.is_definition().then_some(global.linkage),
        }
    };
    let closure = Closure {
        entries: Vec::new(),
        symbols: program.symbols.ids().map(included).collect(),
    };
    let code = match options.code {
        Code::Spirv => {
            let emitter = Emitter::new(&marked, [&closure].into_iter());
            emitter.code(
                &mut Translator::default(),
                &closure,
                &SpecConstants::default(),
            )?
        }
        Code::Bitcode | Code::BareBitcode => library.bitcode.to_vec(),
    };

    let mut exports = Vec::new();
    for symbol in closure.definitions() {
        let global = program.global(symbol);
        if global.is_function() && global.name.starts_with("__devicelib_") {
            exports.push((global.name.to_owned().into(), Value::Integer(1)));
        }
    }
    let mut sets = Vec::new();
    add(&mut sets, EXPORTS, exports);
    add_one(
        &mut sets,
        LIBRARY_METADATA,
        "bfloat16",
        Value::Integer(kind),
    );
    Ok(Image {
        code,
        entries: Vec::new(),
        properties: sets,
    })
}
