//! The SPIR-V of images, from fragments that they share.

use rayon::prelude::*;
use syclink_ir::{GlobalId, Id, SpecCall, SymbolId, Table};
use syclink_spirv::{Fragment, Part, Subject, Target, Translator, Unsupported};
use tracing::debug_span;

use crate::Error;
use crate::closure::{Closure, Member};
use crate::marks::{Marked, Special};
use crate::spec_constant::SpecConstants;

/// The SPIR-V of one symbol, in the forms that some image needs.
#[derive(Default)]
struct Translated {
    definition: Option<Result<Fragment, Unsupported>>,
    declaration: Option<Result<Fragment, Unsupported>>,
}

/// Translates each symbol once, however many images hold it.
pub(crate) struct Emitter<'a> {
    marked: &'a Marked<'a>,
    translated: Table<SymbolId, Translated>,
}

impl<'a> Emitter<'a> {
    pub fn new<'c>(marked: &'a Marked<'a>, images: impl Iterator<Item = &'c Closure>) -> Self {
        let mut wanted = vec![(false, false); marked.marks.len()];
        for Member { symbol, linkage } in images.flat_map(|image| &image.members) {
            let (defined, declared) = &mut wanted[symbol.index()];
            *if linkage.is_some() { defined } else { declared } = true;
        }
        let translate = |translator: &mut Translator, (index, (defined, declared)): (usize, (bool, bool))| {
            let symbol = SymbolId::from_index(index);
            let mut translate = |defined| translate(marked, translator, symbol, defined, &[]);
            // A function that reads specialization constants differs from image to image.
            let defined = defined && !reads_spec_constants(marked, symbol);
            Translated { definition: defined.then(|| translate(true)), declaration: declared.then(|| translate(false)) }
        };
        let translated: Vec<_> = wanted.into_par_iter().enumerate().map_init(Translator::default, translate).collect();
        Self { marked, translated: translated.into() }
    }

    /// The SPIR-V module of a closure.
    pub fn code(&self, closure: &Closure, constants: &SpecConstants<'_>) -> Result<Vec<u8>, Error> {
        let _step = debug_span!("assemble image").entered();
        let Marked { program, marks, options, .. } = self.marked;
        let unsupported = |symbol, cause: &Unsupported| Error::Unsupported {
            reason: "spirv-unsupported",
            detail: format!("{} uses {cause}", self.marked.place(symbol)),
        };
        let mut translator = None;
        let own = constants.calls.iter().map(|(function, calls)| {
            let fragment = translate(self.marked, translator.get_or_insert_default(), *function, true, calls);
            fragment.map_err(|cause| unsupported(*function, &cause))
        });
        let own = own.collect::<Result<Vec<_>, _>>()?;
        let mut own = own.iter();

        let names = closure.unique_names(program);
        let mut parts = Vec::with_capacity(closure.members.len());
        for (&Member { symbol, linkage }, name) in closure.members.iter().zip(&names) {
            let fragment = match (linkage, &self.translated[symbol]) {
                _ if matches!(marks[symbol].special, Special::CompilerUsed | Special::Annotations) => continue,
                (Some(_), Translated { definition: Some(fragment), .. })
                | (None, Translated { declaration: Some(fragment), .. }) => fragment.as_ref(),
                _ => Ok(own.next().expect("a function is translated for all images, or for this one")),
            };
            parts.push(Part { symbol, name, linkage, fragment, scope: program.scope(symbol) });
        }
        syclink_spirv::assemble(&parts, &options.spirv).map_err(|(symbol, cause)| unsupported(symbol, &cause))
    }
}

fn reads_spec_constants(marked: &Marked<'_>, function: SymbolId) -> bool {
    let is_reader = |symbol: SymbolId| marked.marks[symbol].special == Special::SpecConstantReader;
    marked.options.spec_constants.is_some()
        && marked.program.references(function).iter().any(|&used| is_reader(used))
        && marked.program.calls(function).any(|(_, _, callee)| callee.is_some_and(is_reader))
}

fn translate(
    marked: &Marked<'_>,
    translator: &mut Translator,
    symbol: SymbolId,
    defined: bool,
    spec_calls: &[SpecCall],
) -> Result<Fragment, Unsupported> {
    let _step = debug_span!("translate").entered();
    let program = marked.program;
    let target = |symbol| Target { symbol, module: &program.unit(symbol).module, global: program.global(symbol) };
    let bindings = &program.unit(symbol).bindings;
    let subject = Subject {
        symbol,
        global: program.symbols[symbol].global,
        scope: program.scope(symbol),
        resolve: &|global: GlobalId| bindings[global].map(target),
        spec_calls,
    };
    if defined {
        translator.define(&subject, &marked.options.spirv)
    } else {
        translator.declare(&subject, &marked.options.spirv)
    }
}
