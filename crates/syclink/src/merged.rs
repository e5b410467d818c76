//! Splits a module that is linked already, as `sycl-post-link` does.

use crate::failure::Failure;
use syclink_link::{Input, Inputs, Linked, Options, Toolchain};

pub fn split(module: Input<'_>, options: &Options, tools: &dyn Toolchain) -> Result<Linked, Failure> {
    let libraries = options.bfloat16_libraries();
    let libraries = libraries.map(|paths| paths.map(|path| (path.display().to_string(), std::fs::read(path))));
    // The link warns if it needs them and they are missing.
    let bfloat16 = match &libraries {
        Some([(first, Ok(fallback)), (second, Ok(native))]) => {
            Some([Input { name: first, bitcode: fallback }, Input { name: second, bitcode: native }])
        }
        _ => None,
    };
    let inputs = Inputs { objects: vec![module], bfloat16, merged: true, ..Inputs::default() };
    Ok(syclink_link::link(&inputs, options, tools)?)
}
