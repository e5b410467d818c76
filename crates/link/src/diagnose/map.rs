//! The link map: what each image holds, and where it came from.

use std::fmt::Write;

use rayon::prelude::*;

use crate::names::{demangled, is_reserved};
use crate::split::closure::{Closure, ImageSymbol};
use crate::split::marked::Marked;
use crate::split::plan::{Maker, Planned};

/// For each image a heading, then a line for each symbol.
pub(crate) fn map(marked: &Marked<'_>, planned: &[Planned]) -> Vec<String> {
    planned
        .par_iter()
        .map(|image| describe(marked, image))
        .collect()
}

fn describe(marked: &Marked<'_>, image: &Planned) -> String {
    let program = marked.program;
    let closure = image.closure();
    let remark = match image.maker {
        Maker::Native(_) => "",
        Maker::Stock(..) => ", as the stock tools get it",
    };
    let mut text = format!("{} entry points{remark}\n", closure.entries.len());
    for &included in &closure.symbols {
        let Some(kind) = kind(marked, closure, included) else {
            continue;
        };
        let size = match &program.symbols[included.symbol].body {
            Some(body) if included.linkage.is_some() => body.instructions.len().to_string(),
            _ => "-".into(),
        };
        let name = demangled(program.name(included.symbol));
        let file = program.unit(included.symbol).name;
        writeln!(text, "  {kind:9} {size:>7}  {file}: {name}").expect("a string takes every write");
    }
    text
}

/// What to call a symbol. Builtins are not listed.
fn kind(marked: &Marked<'_>, closure: &Closure, included: ImageSymbol) -> Option<&'static str> {
    let global = marked.program.global(included.symbol);
    Some(match included.linkage {
        None if marked.marks[included.symbol].importable => "import",
        None if is_reserved(global.name) => return None,
        None => "undefined",
        Some(_) if global.is_kernel() => "kernel",
        Some(_) if closure.entries.binary_search(&included.symbol).is_ok() => "export",
        Some(_) if global.is_function() => "function",
        Some(_) => "variable",
    })
}
