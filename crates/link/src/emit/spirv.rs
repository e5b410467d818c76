//! The SPIR-V of images, from fragments that they share.

use rayon::prelude::*;
use syclink_ir::{GlobalId, Id, Replacement, SymbolId, Table};
use syclink_plan::Reason;
use syclink_spirv::{Fragment, Part, Subject, Target, Translator, Unsupported};
use tracing::debug_span;

use crate::error::Error;
use crate::parallel::{TASK_ITEMS, drop_in_parallel};
use crate::rewrite::spec_constants::{SpecConstants, reads_spec_constants};
use crate::split::closure::{Closure, ImageSymbol};
use crate::split::marked::Marked;
use crate::split::marks::Special;

/// An image of more symbols than this is worth several threads.
pub(crate) const SMALL_IMAGE_SYMBOLS: usize = 32;

/// The SPIR-V of one symbol, in the forms that were made before any image.
struct Translated {
    definition: Option<Result<Fragment, Unsupported>>,
    declaration: Option<Result<Fragment, Unsupported>>,
}

/// How the images need a symbol.
#[derive(Clone, Copy, Default)]
struct Wanted {
    declared: bool,
    defined: bool,
    /// Whether the definition is translated before any image. One that only a small image needs is
    /// made with that image, while its body is in the processor's cache, and is dropped at once.
    shared: bool,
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
            for ImageSymbol { symbol, linkage } in &image.symbols {
                let wanted = &mut wanted[symbol.index()];
                if linkage.is_none() {
                    wanted.declared = true;
                    continue;
                }
                wanted.shared |= wanted.defined || image.symbols.len() > SMALL_IMAGE_SYMBOLS;
                wanted.defined = true;
            }
        }
        let translate = |translator: &mut Translator, (index, wanted)| {
            translate_shared(marked, translator, SymbolId::from_index(index), wanted)
        };
        let wanted = wanted.into_par_iter().with_max_len(TASK_ITEMS).enumerate();
        let translated: Vec<_> = wanted.map_init(Translator::default, translate).collect();
        Self {
            marked,
            translated: translated.into(),
        }
    }

    fn shared_fragment(
        &self,
        ImageSymbol { symbol, linkage }: ImageSymbol,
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
        let mut own = Vec::new();
        for &included in &closure.symbols {
            if self.shared_fragment(included).is_none() {
                let symbol = included.symbol;
                let replacements = constants.replacements_in(symbol);
                own.push(translate(
                    self.marked,
                    translator,
                    symbol,
                    true,
                    replacements,
                ));
            }
        }
        let mut own = own.iter();

        let names = closure.unique_names(program);
        let mut parts = Vec::with_capacity(closure.symbols.len());
        for (&included @ ImageSymbol { symbol, linkage }, name) in
            closure.symbols.iter().zip(&names)
        {
            let fragment = self.shared_fragment(included).or_else(|| own.next());
            let fragment = fragment.expect("a fragment that is not shared was made above");
            if !matches!(
                marks[symbol].special,
                Special::CompilerUsed | Special::Annotations
            ) {
                parts.push(Part {
                    symbol,
                    name,
                    is_anonymous: self.marked.hides_name(symbol),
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

/// The fragments of a symbol that are the same for all images, if any is wanted.
fn translate_shared(
    marked: &Marked<'_>,
    translator: &mut Translator,
    symbol: SymbolId,
    wanted: Wanted,
) -> Option<Box<Translated>> {
    let shares_definition = wanted.shared && !reads_spec_constants(marked, symbol);
    if !shares_definition && !wanted.declared {
        return None;
    }
    let mut translated = Translated {
        definition: None,
        declaration: None,
    };
    if shares_definition {
        translated.definition = Some(translate(marked, translator, symbol, true, &[]));
    }
    if wanted.declared {
        translated.declaration = Some(translate(marked, translator, symbol, false, &[]));
    }
    Some(Box::new(translated))
}

fn translate(
    marked: &Marked<'_>,
    translator: &mut Translator,
    symbol: SymbolId,
    defined: bool,
    replacements: &[Replacement],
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
        replacements,
    };
    if defined {
        translator.define(&subject, &marked.options.spirv)
    } else {
        translator.declare(&subject, &marked.options.spirv)
    }
}
