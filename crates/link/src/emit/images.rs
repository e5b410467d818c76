//! Makes the planned images: the native ones from their closures, the others through the stock
//! tools.

use rayon::prelude::*;
use syclink_formats::image::Image;
use syclink_formats::property::{HAS_DEFAULT_CONSTANTS, MISC, Value};
use syclink_spirv::Translator;

use super::properties::sets::add_one;
use super::spirv::{Emitter, SMALL_IMAGE_SYMBOLS};
use super::stock::{self, Request};
use super::{bitcode, properties};
use crate::delegate::{Cause, Delegate};
use crate::error::Error;
use crate::options::Code;
use crate::parallel::{TASK_ITEMS, first_error};
use crate::rewrite::spec_constants::SpecConstants;
use crate::split::closure::Closure;
use crate::split::plan::{Maker, Planned};
use crate::split::splitter::Splitter;

/// What came of trying to make an image natively.
enum Outcome {
    Made(Vec<Image>),
    /// The code has something that only the stock tools can translate.
    Declined(Cause),
}

/// The images of each group, in the order of the plan.
pub(crate) fn emit(
    splitter: &Splitter<'_>,
    planned: &[Planned],
    delegate: &dyn Delegate,
) -> Result<Vec<Vec<Image>>, Error> {
    let mut native = Vec::new();
    let mut delegated = Vec::new();
    for (index, image) in planned.iter().enumerate() {
        match image.maker {
            Maker::Native(ref closure) => native.push((index, closure)),
            Maker::Stock(symbol, feature) => {
                let cause = stock::cause(splitter.marked, symbol, feature);
                delegated.push(Request { index, cause });
            }
        }
    }
    // The stock tools take longest, so they start first.
    let (from_stock_tools, outcomes) = rayon::join(
        || stock::finish(splitter, planned, &delegated, delegate),
        || emit_native(splitter, &native),
    );
    let mut all = from_stock_tools?;
    let mut declined = Vec::new();
    for (&(index, _), outcome) in native.iter().zip(outcomes?) {
        match outcome {
            Outcome::Made(images) => all.push((index, images)),
            Outcome::Declined(cause) => declined.push(Request { index, cause }),
        }
    }
    all.extend(stock::finish(splitter, planned, &declined, delegate)?);

    all.sort_by_key(|&(index, _)| index);
    let group_count = planned.last().map_or(0, |last| last.group + 1);
    let mut groups = vec![Vec::new(); group_count];
    for (index, images) in all {
        let group = &mut groups[planned[index].group];
        // Most groups have one part, whose vector is then reused.
        if group.is_empty() {
            *group = images;
        } else {
            group.extend(images);
        }
    }
    Ok(groups)
}

/// The outcome for each closure, in order.
fn emit_native(
    splitter: &Splitter<'_>,
    native: &[(usize, &Closure)],
) -> Result<Vec<Outcome>, Error> {
    let closures = native.iter().map(|&(_, closure)| closure);
    let spirv = match splitter.marked.options.code {
        Code::Spirv => Some(Emitter::new(splitter.marked, closures)),
        Code::Bitcode | Code::BareBitcode => None,
    };
    let maker = ImageMaker { splitter, spirv };
    let make = |translator: &mut Translator, &(_, closure): &(usize, &Closure)| match maker
        .images(translator, closure)
    {
        Ok(images) => Ok(Outcome::Made(images)),
        Err(Error::Unsupported { reason, detail }) => {
            Ok(Outcome::Declined(Cause { reason, detail }))
        }
        Err(error) => Err(error),
    };
    let tasks = native.par_iter().with_max_len(TASK_ITEMS);
    first_error(tasks.map_init(Translator::default, make))
}

struct ImageMaker<'s, 'a> {
    splitter: &'s Splitter<'a>,
    /// Without it, the images hold bitcode.
    spirv: Option<Emitter<'a>>,
}

impl ImageMaker<'_, '_> {
    /// The image of a closure and, if asked for, a second one in which the specialization constants
    /// have their default values.
    fn images(&self, translator: &mut Translator, closure: &Closure) -> Result<Vec<Image>, Error> {
        let marked = self.splitter.marked;
        let options = &marked.options.post_link;
        let constants = match options.spec_constants {
            Some(mode) => SpecConstants::lower(marked, closure, Some(mode))?,
            None => SpecConstants::default(),
        };
        let mut images = vec![self.image(translator, closure, &constants)?];
        if options.default_spec_constants_image && !constants.constants.is_empty() {
            let defaults = SpecConstants::lower(marked, closure, None)?;
            let mut image = self.image(translator, closure, &defaults)?;
            add_one(
                &mut image.properties,
                MISC,
                HAS_DEFAULT_CONSTANTS,
                Value::Integer(1),
            );
            images.push(image);
        }
        Ok(images)
    }

    fn image(
        &self,
        translator: &mut Translator,
        closure: &Closure,
        constants: &SpecConstants<'_>,
    ) -> Result<Image, Error> {
        let marked = self.splitter.marked;
        let mut code = || match &self.spirv {
            Some(emitter) => emitter.code(translator, closure, constants),
            None => Ok(bitcode::code(self.splitter, closure, constants)),
        };
        let describe = || {
            let name = |&entry| marked.program.name(entry).to_owned();
            let entries = closure.entries.iter().map(name).collect();
            (entries, properties::properties(marked, closure, constants))
        };
        let (code, (entries, properties)) = if closure.symbols.len() > SMALL_IMAGE_SYMBOLS {
            rayon::join(code, describe)
        } else {
            (code(), describe())
        };
        Ok(Image {
            code: code?,
            entries,
            properties,
        })
    }
}
