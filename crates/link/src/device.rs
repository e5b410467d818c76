//! Leaves out the images that a named device could not run.
//!
//! Which device has what is a table in the delegate, and changes with each release. So the
//! toolchain is asked, with a module that has one empty kernel for each thing that some image
//! needs.

use std::collections::BTreeSet;
use std::fmt;

use rayon::prelude::*;
use syclink_formats::image::Image;
use syclink_formats::property::{REQUIREMENTS, Value};

use crate::closure::{Closure, Splitter};
use crate::marks::{Foreign, Marked};
use crate::properties;
use crate::split::{Maker, Planned};
use crate::{Delegate, Error};

/// Something that a device may lack.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Aspect(Vec<u8>, i32),
    SubGroupSize(u32),
}

/// A kernel whose image, or a part of it, is left out.
#[derive(Clone, Debug)]
pub struct LeftOut {
    /// Its symbol.
    pub name: String,
    /// Its file and its demangled name.
    pub place: String,
    /// What its image needs and the device lacks.
    pub lacking: String,
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Aspect(name, number) if name.is_empty() => write!(f, "aspect {number}"),
            Self::Aspect(name, _) => write!(f, "aspect {}", name.escape_ascii()),
            Self::SubGroupSize(size) => write!(f, "sub-group size {size}"),
        }
    }
}

/// The images that fit `device`, and the kernels of the others.
pub(crate) fn filter(
    splitter: &Splitter<'_>,
    planned: Vec<Planned>,
    device: &str,
    delegate: &dyn Delegate,
) -> Result<(Vec<Planned>, Vec<LeftOut>), Error> {
    let marked = splitter.marked;
    let of_image = |image: &Planned| match &image.maker {
        Maker::Native(closure) => needs(marked, closure, true),
        // ESIMD code states a sub-group size of one, which no device lists.
        Maker::Stock(_, feature) => needs(
            marked,
            &splitter.clean_up(&image.extract),
            *feature != Foreign::Esimd,
        ),
    };
    let needs: Vec<_> = planned.par_iter().map(of_image).collect();
    let all = Vec::from_iter(BTreeSet::from_iter(needs.iter().flatten()));
    if all.is_empty() {
        return Ok((planned, Vec::new()));
    }
    let fit = delegate
        .kernels_fit_for(device, &question(&all))
        .map_err(Error::Delegate)?;
    let is_lacking = |need: &&Need| {
        all.binary_search(need)
            .is_ok_and(|number| !fit.contains(&format!("k{number}")))
    };

    let (mut kept, mut left_out) = (Vec::new(), Vec::new());
    for (image, needs) in planned.into_iter().zip(&needs) {
        let lacking =
            Vec::from_iter(needs.iter().filter(is_lacking).map(Need::to_string)).join(" and ");
        let entries = image
            .closure()
            .entries
            .iter()
            .filter(|_| !lacking.is_empty());
        left_out.extend(
            entries
                .filter(|&&entry| marked.program.global(entry).is_kernel())
                .map(|&kernel| LeftOut {
                    name: marked.program.name(kernel).into(),
                    place: marked.place(kernel),
                    lacking: lacking.clone(),
                }),
        );
        // The stock tools may cut an image in two, and judge each part themselves.
        if lacking.is_empty() || matches!(image.maker, Maker::Stock(..)) {
            kept.push(image);
        }
    }
    Ok((kept, left_out))
}

/// Tells the runtime which device an image is for.
pub(crate) fn label(image: &mut Image, device: &str) {
    const KEY: &str = "compile_target";
    if !image.has_property(KEY) {
        properties::add(
            &mut image.properties,
            REQUIREMENTS,
            [(KEY.into(), Value::bytes(device))],
        );
    }
}

fn needs(marked: &Marked<'_>, closure: &Closure, counts_size: bool) -> BTreeSet<Need> {
    let marks = &marked.marks;
    let aspects = properties::described_functions(marked, closure)
        .flat_map(|function| marked.aspects(function));
    let mut needs: BTreeSet<_> = aspects
        .map(|(name, number)| Need::Aspect(name.into(), number))
        .collect();
    let size = closure
        .entries
        .iter()
        .find_map(|&entry| marked.numbers(entry, marks[entry].sub_group_size).next());
    needs.extend(
        size.filter(|_| counts_size)
            .map(|size| Need::SubGroupSize(size as u32)),
    );
    needs
}

/// IR text in which kernel `kN` has need number N.
fn question(needs: &[&Need]) -> String {
    let kernel = |(number, need): (usize, &&Need)| {
        let (kind, operand) = match need {
            Need::Aspect(name, aspect) if name.is_empty() => {
                ("sycl_used_aspects", format!("i32 {aspect}"))
            }
            Need::Aspect(name, aspect) => {
                let name: String = name.iter().map(|byte| format!("\\{byte:02X}")).collect();
                (
                    "sycl_used_aspects",
                    format!("!{{!\"{name}\", i32 {aspect}}}"),
                )
            }
            Need::SubGroupSize(size) => ("intel_reqd_sub_group_size", format!("i32 {size}")),
        };
        format!("define spir_kernel void @k{number}() !{kind} !{{{operand}}} {{ ret void }}\n")
    };
    let kernels: String = needs.iter().enumerate().map(kernel).collect();
    format!("target triple = \"spir64-unknown-unknown\"\n{kernels}")
}
