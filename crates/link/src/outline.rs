//! What a module of bitcode offers and needs.

use syclink_bitcode::Bitcode;
use syclink_ir::Place;

use crate::names::{is_bfloat16_conversion, is_reserved};

/// The names in a module that matter to a link.
#[derive(Debug, Default)]
#[allow(missing_docs)]
pub struct Outline<'a> {
    pub triple: String,
    pub kernels: Vec<&'a str>,
    /// The source file of each of them.
    pub sources: Vec<String>,
    /// Its `SYCL_EXTERNAL` functions.
    pub exports: Vec<&'a str>,
    /// The functions that it calls and neither defines nor gets from the device.
    pub imports: Vec<&'a str>,
}

impl<'a> Outline<'a> {
    /// Reads one module, or several that `ld -r` has joined. No function body is decoded.
    pub fn read(bitcode: &'a [u8]) -> Result<Self, syclink_bitcode::Error> {
        let mut outline = Self::default();
        for bytes in syclink_bitcode::split_modules(bitcode)? {
            let module = Bitcode::open(bytes)?.read_module()?;
            for global in module.globals.iter() {
                if !global.is_function() || global.linkage.is_local() {
                    continue;
                }
                let attributes = module.attributes.at(global.attributes, Place::Whole);
                if !global.is_definition() {
                    if is_users(global.name) {
                        outline.imports.push(global.name);
                    }
                } else if global.is_kernel() {
                    outline.kernels.push(global.name);
                    let source = attributes
                        .text("sycl-module-id")
                        .unwrap_or(&module.source_file_name);
                    outline.sources.push(String::from_utf8_lossy(source).into());
                } else if attributes.text("sycl-module-id").is_some() {
                    outline.exports.push(global.name);
                }
            }
            outline.triple = module.triple;
        }
        Ok(outline)
    }
}

/// Whether an undefined function of this name must come from another module, rather than from the
/// device.
pub fn is_users(name: &str) -> bool {
    !is_reserved(name) || is_bfloat16_conversion(name)
}
