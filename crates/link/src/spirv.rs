//! The SPIR-V of images, from fragments that they share.

use rayon::prelude::*;
use syclink_ir::{GlobalId, Id, SpecCall, SymbolId, Table};
use syclink_plan::Reason;
use syclink_spirv::{Fragment, Part, Subject, Target, Translator, Unsupported};
use tracing::debug_span;

use crate::closure::{Closure, Member};
use crate::marks::{Marked, Special};
use crate::spec_constant::SpecConstants;
use crate::{Error, TASK_ITEMS, drop_in_parallel};

/// An image of more symbols than this is worth several threads.
pub(crate) const SMALL_IMAGE_SYMBOLS: usize = 32;

/// The SPIR-V of one symbol, in the forms that were made ahead of the images.
struct Translated {
    definition: Option<Result<Fragment, Unsupported>>,
    declaration: Option<Result<Fragment, Unsupported>>,
}

/// How the images need a symbol.
#[derive(Clone, Copy, Default)]
struct Wanted {
    declared: bool,
    defined: bool,
    /// Whether the definition is made ahead. One that only a small image needs is made with that
    /// image, while its body is in the processor's cache, and is dropped at once.
    ahead: bool,
}

/// Translates each symbol once, however many images hold it.
pub(crate) struct Emitter<'a> {
    marked: &'a Marked<'a>,
    translated: Table<SymbolId, Option<Box<Translated>>>,
}

impl Drop for Emitter<'_> {
    fn drop(&mut self) {
        drop_in_parallel(std::mem::take(&mut self.translated).into());
    }
}

impl<'a> Emitter<'a> {
    pub fn new<'c>(marked: &'a Marked<'a>, images: impl Iterator<Item = &'c Closure>) -> Self {
        let mut wanted = vec![Wanted::default(); marked.marks.len()];
        for image in images {
            for Member { symbol, linkage } in &image.members {
                let wanted = &mut wanted[symbol.index()];
                wanted.declared |= linkage.is_none();
                wanted.ahead |= linkage.is_some()
                    && (wanted.defined || image.members.len() > SMALL_IMAGE_SYMBOLS);
                wanted.defined |= linkage.is_some();
            }
        }
        let translate = |translator: &mut Translator,
                         (
            index,
            Wanted {
                declared, ahead, ..
            },
        )| {
            let symbol = SymbolId::from_index(index);
            let mut translate = |defined| translate(marked, translator, symbol, defined, &[]);
            // A function that reads specialization constants differs from image to image.
            let defined = ahead && !reads_spec_constants(marked, symbol);
            let (definition, declaration) = (
                defined.then(|| translate(true)),
                declared.then(|| translate(false)),
            );
            (defined || declared).then(|| {
                Box::new(Translated {
                    definition,
                    declaration,
                })
            })
        };
        let wanted = wanted.into_par_iter().with_max_len(TASK_ITEMS).enumerate();
        let translated: Vec<_> = wanted.map_init(Translator::default, translate).collect();
        Self {
            marked,
            translated: translated.into(),
        }
    }

    fn made_ahead(
        &self,
        Member { symbol, linkage }: Member,
    ) -> Option<&Result<Fragment, Unsupported>> {
        let translated = self.translated[symbol].as_deref()?;
        if linkage.is_some() {
            translated.definition.as_ref()
        } else {
            translated.declaration.as_ref()
        }
    }

    /// The SPIR-V module of a closure.
    pub fn code(
        &self,
        translator: &mut Translator,
        closure: &Closure,
        constants: &SpecConstants<'_>,
    ) -> Result<Vec<u8>, Error> {
        let _step = debug_span!("assemble image").entered();
        let Marked {
            program,
            marks,
            options,
            ..
        } = self.marked;
        let missing = closure
            .members
            .iter()
            .filter(|&&member| self.made_ahead(member).is_none());
        let own = Vec::from_iter(missing.map(|&Member { symbol, .. }| {
            let calls = constants
                .calls
                .binary_search_by_key(&symbol, |&(function, _)| function);
            translate(
                self.marked,
                translator,
                symbol,
                true,
                calls.map_or(&[], |index| &constants.calls[index].1),
            )
        }));
        let mut own = own.iter();

        let names = closure.unique_names(program);
        let mut parts = Vec::with_capacity(closure.members.len());
        for (&member @ Member { symbol, linkage }, name) in closure.members.iter().zip(&names) {
            let fragment = self
                .made_ahead(member)
                .or_else(|| own.next())
                .expect("it was made ahead or just now");
            if !matches!(
                marks[symbol].special,
                Special::CompilerUsed | Special::Annotations
            ) {
                parts.push(Part {
                    symbol,
                    name,
                    linkage,
                    fragment: fragment.as_ref(),
                    scope: program.scope(symbol),
                });
            }
        }
        syclink_spirv::assemble(&parts, &options.spirv).map_err(|(symbol, cause)| {
            Error::Unsupported {
                reason: Reason::SpirvUnsupported,
                detail: format!("{} uses {cause}", self.marked.place(symbol)),
            }
        })
    }
}

fn reads_spec_constants(marked: &Marked<'_>, function: SymbolId) -> bool {
    let is_reader = |symbol: SymbolId| marked.marks[symbol].special == Special::SpecConstantReader;
    marked.options.post_link.spec_constants.is_some()
        && marked
            .program
            .references(function)
            .iter()
            .any(|&used| is_reader(used))
        && marked
            .program
            .calls(function)
            .any(|(_, _, callee)| callee.is_some_and(is_reader))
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
    let target = |symbol| Target {
        symbol,
        module: &program.unit(symbol).module,
        global: program.global(symbol),
    };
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
