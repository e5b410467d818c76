//! The link map: what each image holds, and where it came from.

use std::fmt::Write;

use rayon::prelude::*;

use crate::marks::Marked;
use crate::names::demangled;
use crate::split::{Maker, Planned};

/// For each image a heading, then a line for each symbol.
pub(crate) fn map(marked: &Marked<'_>, planned: &[Planned]) -> Vec<String> {
    let program = marked.program;
    let describe = |image: &Planned| {
        let closure = image.closure();
        let maker = if matches!(image.maker, Maker::Stock(..)) {
            ", as the stock tools get it"
        } else {
            ""
        };
        let mut text = format!("{} entry points{maker}\n", closure.entries.len());
        for member in &closure.members {
            let (global, symbol) = (
                program.global(member.symbol),
                &program.symbols[member.symbol],
            );
            let kind = match member.linkage {
                None if crate::names::is_reserved(global.name)
                    && !marked.marks[member.symbol].importable =>
                {
                    continue;
                }
                None if marked.marks[member.symbol].importable => "import",
                None => "undefined",
                Some(_) if global.is_kernel() => "kernel",
                Some(_) if closure.entries.binary_search(&member.symbol).is_ok() => "export",
                Some(_) if global.is_function() => "function",
                Some(_) => "variable",
            };
            let size = symbol
                .body
                .as_ref()
                .filter(|_| member.linkage.is_some())
                .map(|body| body.instructions.len());
            let size = size.map_or("-".into(), |size| size.to_string());
            let (name, file) = (demangled(global.name), program.unit(member.symbol).name);
            writeln!(text, "  {kind:9} {size:>7}  {file}: {name}")
                .expect("a string takes every write");
        }
        text
    };
    planned.par_iter().map(describe).collect()
}
