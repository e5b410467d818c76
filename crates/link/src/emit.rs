//! Makes the planned images: ours as SPIR-V, the others through the stock tools.

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use syclink_formats::image::Image;
use syclink_formats::property::Value;
use syclink_ir::{GlobalId, Id, SpecCall, SymbolId, Table};
use syclink_spirv::{Fragment, Part, Subject, Target, Translator, Unsupported};

use crate::closure::{Closure, Member, Splitter};
use crate::marks::{Foreign, Marked, Special};
use crate::names::demangled;
use crate::properties::{self, LIBRARY_METADATA, MISC};
use crate::spec_constant::SpecConstants;
use crate::split::{Maker, Planned};
use crate::{Delegate, Delegation, Error, extract, first_error};

/// The images of a link, in the order of the plan.
pub(crate) fn emit(
    marked: &Marked<'_>,
    splitter: &Splitter<'_>,
    planned: &[Planned],
    delegate: &Delegate<'_>,
) -> Result<Vec<Image>, Error> {
    let hand_over = |image: &Planned, reason, detail| {
        let bitcode = extract::bitcode(marked.program, splitter, &image.extract);
        let images = delegate(Delegation { reason, detail, bitcode }).map_err(Error::Delegate)?;
        Ok(own_images(marked, &image.extract, images))
    };
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for (index, image) in planned.iter().enumerate() {
        match &image.maker {
            Maker::Native(closure) => ours.push((index, closure)),
            Maker::Stock(symbol, feature) => theirs.push((index, *symbol, *feature)),
        }
    }
    // The stock tools take longest, so they start first.
    let (theirs, ours) = rayon::join(
        || {
            first_error(theirs.into_par_iter().with_max_len(1).map(|(index, symbol, feature)| {
                let (reason, what) = describe(feature);
                Ok((index, hand_over(&planned[index], reason, format!("{} {what}", place(marked, symbol)))?))
            }))
        },
        || {
            let emitter = Emitter::new(marked, ours.iter().map(|&(_, closure)| closure));
            first_error(ours.par_iter().map(|&(index, closure)| match emitter.images(closure) {
                Err(Error::Unsupported { reason, detail }) => Ok((index, hand_over(&planned[index], reason, detail)?)),
                images => Ok((index, images?)),
            }))
        },
    );
    let mut all = theirs?;
    all.extend(ours?);
    all.sort_by_key(|&(index, _)| index);
    Ok(all.into_iter().flat_map(|(_, images)| images).collect())
}

fn describe(feature: Foreign) -> (&'static str, &'static str) {
    match feature {
        Foreign::Esimd => ("esimd", "is ESIMD code"),
        Foreign::InvokeSimd => ("invoke-simd", "is an invoke_simd call"),
        Foreign::Sanitizer => ("sanitizer", "belongs to a device sanitizer"),
    }
}

fn place(marked: &Marked<'_>, symbol: SymbolId) -> String {
    format!("{}: '{}'", marked.program.unit(symbol).name, demangled(marked.program.name(symbol)))
}

/// The stock tools also make images of the other groups' entry points in an extract, and of the bfloat16 libraries.
fn own_images(marked: &Marked<'_>, extract: &Closure, mut images: Vec<Image>) -> Vec<Image> {
    let entries: FxHashSet<_> = extract.entries.iter().map(|&entry| marked.program.name(entry)).collect();
    let has_own_entry = |image: &Image| image.entries.iter().any(|entry| entries.contains(entry.as_str()));
    let is_esimd =
        |image: &Image| image.properties.iter().flat_map(|set| &set.properties).any(|(key, _)| key == "isEsimdImage");
    images.retain(|image| image.properties.iter().all(|set| set.name != LIBRARY_METADATA));
    let mut lacks_image = !images.iter().any(has_own_entry);
    images.retain(|image| {
        has_own_entry(image) || image.entries.is_empty() && (is_esimd(image) || std::mem::take(&mut lacks_image))
    });
    images
}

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

    /// The image of a closure and, if asked for, its twin with the default values of specialization constants.
    fn images(&self, closure: &Closure) -> Result<Vec<Image>, Error> {
        let Marked { program, options, .. } = self.marked;
        let image = |constants: &SpecConstants<'_>| {
            let entries = closure.entries.iter().map(|&entry| program.name(entry).to_owned()).collect();
            let properties = properties::properties(self.marked, closure, constants);
            Ok::<_, Error>(Image { code: self.code(closure, constants)?, entries, properties })
        };
        let constants = match options.spec_constants {
            Some(mode) => SpecConstants::lower(self.marked, closure, Some(mode))?,
            None => SpecConstants::default(),
        };
        let mut images = vec![image(&constants)?];
        if options.default_spec_constants_image && !constants.constants.is_empty() {
            let mut twin = image(&SpecConstants::lower(self.marked, closure, None)?)?;
            properties::add(&mut twin.properties, MISC, [("specConstsReplacedWithDefault".into(), Value::Integer(1))]);
            images.push(twin);
        }
        Ok(images)
    }

    /// The SPIR-V module of a closure.
    pub fn code(&self, closure: &Closure, constants: &SpecConstants<'_>) -> Result<Vec<u8>, Error> {
        let Marked { program, marks, options, .. } = self.marked;
        let unsupported = |symbol, cause: &Unsupported| Error::Unsupported {
            reason: "spirv-unsupported",
            detail: format!("{} uses {cause}", place(self.marked, symbol)),
        };
        let mut translator = None;
        let own = constants.calls.iter().map(|(function, calls)| {
            let fragment = translate(self.marked, translator.get_or_insert_default(), *function, true, calls);
            fragment.map_err(|cause| unsupported(*function, &cause))
        });
        let own = own.collect::<Result<Vec<_>, _>>()?;
        let mut own = own.iter();

        let mut parts = Vec::with_capacity(closure.members.len());
        for &Member { symbol, linkage } in &closure.members {
            let fragment = match (linkage, &self.translated[symbol]) {
                _ if marks[symbol].special == Special::CompilerUsed => None,
                (Some(_), Translated { definition: Some(definition), .. }) => {
                    Some(definition.as_ref().map_err(|cause| unsupported(symbol, cause))?)
                }
                (Some(_), _) => own.next(),
                // Most declarations are builtins, to which no code refers once it is translated.
                (None, Translated { declaration, .. }) => declaration.as_ref().and_then(|it| it.as_ref().ok()),
            };
            let (name, scope) = (program.name(symbol), program.scope(symbol));
            parts.extend(fragment.map(|fragment| Part { symbol, name, linkage, fragment, scope }));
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
