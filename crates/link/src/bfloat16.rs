//! The two library images that convert to and from bfloat16. The runtime links the one that suits
//! the device.

use syclink_formats::image::Image;
use syclink_formats::property::{EXPORTS, LIBRARY_METADATA, Value};
use syclink_spirv::Translator;

use crate::closure::{Closure, Member};
use crate::marks::{Marked, Special};
use crate::options::{Code, Options};
use crate::properties;
use crate::resolve::resolve;
use crate::spec_constant::SpecConstants;
use crate::spirv::Emitter;
use crate::{Error, Input, Modules};

/// Whether an image imports one of the conversions.
pub(crate) fn is_needed<'c>(
    marked: &Marked<'_>,
    mut images: impl Iterator<Item = &'c Closure>,
) -> bool {
    let is_conversion = |symbol| marked.marks[symbol].special == Special::Bfloat16Conversion;
    marked.program.is_spir()
        && marked.marks.ids().any(is_conversion)
        && images.any(|image| image.declarations().any(is_conversion))
}

/// The image of the fallback library (`kind` 0) or the native one (1).
pub(crate) fn library_image(
    library: Input<'_>,
    kind: u32,
    options: &Options,
) -> Result<Image, Error> {
    let (program, _) = resolve(&Modules {
        objects: vec![library],
        ..Modules::default()
    })?;
    let marked = Marked::new(&program, options);
    let member = |symbol| {
        let global = program.global(symbol);
        Member {
            symbol,
            linkage: global.is_definition().then_some(global.linkage),
        }
    };
    let closure = Closure {
        entries: Vec::new(),
        members: program.symbols.ids().map(member).collect(),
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

    let exports = closure.definitions().map(|symbol| program.global(symbol));
    let exports =
        exports.filter(|global| global.is_function() && global.name.starts_with("__devicelib_"));
    let mut sets = Vec::new();
    properties::add(
        &mut sets,
        EXPORTS,
        exports.map(|global| (global.name.to_owned().into(), Value::Integer(1))),
    );
    properties::add(
        &mut sets,
        LIBRARY_METADATA,
        [("bfloat16".into(), Value::Integer(kind))],
    );
    Ok(Image {
        code,
        entries: Vec::new(),
        properties: sets,
    })
}
