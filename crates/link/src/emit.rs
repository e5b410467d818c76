//! Makes the planned images: ours from their closures, the others through the stock tools.

use rayon::prelude::*;
use syclink_formats::image::Image;
use syclink_formats::property::{HAS_DEFAULT_CONSTANTS, MISC, Value};
use syclink_spirv::Translator;

use crate::closure::{Closure, Splitter};
use crate::delegation::{self, Cause};
use crate::marks::Marked;
use crate::options::Code;
use crate::properties;
use crate::spec_constant::SpecConstants;
use crate::spirv::{Emitter, SMALL_IMAGE_SYMBOLS};
use crate::split::{Maker, Planned};
use crate::{Delegate, Error, TASK_ITEMS, extract, first_error};

/// The images of each group, in the order of the plan.
pub(crate) fn emit(
    splitter: &Splitter<'_>,
    planned: &[Planned],
    delegate: &dyn Delegate,
) -> Result<Vec<Vec<Image>>, Error> {
    let marked = splitter.marked;
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for (index, image) in planned.iter().enumerate() {
        match &image.maker {
            Maker::Native(closure) => ours.push((index, closure)),
            Maker::Stock(symbol, feature) => {
                theirs.push((index, Cause::foreign(marked, *symbol, *feature)))
            }
        }
    }
    let emit_ours = || {
        let closures = ours.iter().map(|&(_, closure)| closure);
        let emitter = (marked.options.code == Code::Spirv).then(|| Emitter::new(marked, closures));
        first_error(ours.par_iter().with_max_len(TASK_ITEMS).map_init(
            Translator::default,
            |translator, &(index, closure)| {
                let code = |closure: &Closure, constants: &SpecConstants<'_>| match &emitter {
                    Some(emitter) => emitter.code(translator, closure, constants),
                    None => Ok(extract::bitcode(splitter, closure, constants)),
                };
                match images(marked, closure, code) {
                    Err(Error::Unsupported { reason, detail }) => {
                        Ok((index, Err(Cause { reason, detail })))
                    }
                    images => Ok((index, Ok(images?))),
                }
            },
        ))
    };
    // The stock tools take longest, so they start first.
    let (theirs, ours) = rayon::join(
        || delegation::finish(splitter, planned, theirs, delegate),
        emit_ours,
    );
    let (mut all, mut declined) = (theirs?, Vec::new());
    for (index, images) in ours? {
        match images {
            Ok(images) => all.push((index, images)),
            Err(cause) => declined.push((index, cause)),
        }
    }
    all.extend(delegation::finish(splitter, planned, declined, delegate)?);

    all.sort_by_key(|&(index, _)| index);
    let mut groups = vec![Vec::new(); planned.last().map_or(0, |last| last.group + 1)];
    for (index, images) in all {
        match &mut groups[planned[index].group] {
            group if group.is_empty() => *group = images,
            group => group.extend(images),
        }
    }
    Ok(groups)
}

/// The image of a closure and, if asked for, its twin with the default values of specialization
/// constants.
fn images(
    marked: &Marked<'_>,
    closure: &Closure,
    mut code: impl FnMut(&Closure, &SpecConstants<'_>) -> Result<Vec<u8>, Error> + Send,
) -> Result<Vec<Image>, Error> {
    let Marked {
        program, options, ..
    } = marked;
    let mut image = |constants: &SpecConstants<'_>| {
        let describe = || {
            let entries = closure
                .entries
                .iter()
                .map(|&entry| program.name(entry).to_owned())
                .collect();
            (entries, properties::properties(marked, closure, constants))
        };
        let (code, (entries, properties)) = if closure.members.len() > SMALL_IMAGE_SYMBOLS {
            rayon::join(|| code(closure, constants), describe)
        } else {
            (code(closure, constants), describe())
        };
        Ok::<_, Error>(Image {
            code: code?,
            entries,
            properties,
        })
    };
    let constants = match options.post_link.spec_constants {
        Some(mode) => SpecConstants::lower(marked, closure, Some(mode))?,
        None => SpecConstants::default(),
    };
    let mut images = vec![image(&constants)?];
    if options.post_link.default_spec_constants_image && !constants.constants.is_empty() {
        let mut twin = image(&SpecConstants::lower(marked, closure, None)?)?;
        properties::add(
            &mut twin.properties,
            MISC,
            [(HAS_DEFAULT_CONSTANTS.into(), Value::Integer(1))],
        );
        images.push(twin);
    }
    Ok(images)
}
