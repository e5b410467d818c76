//! Leaves out the images that a named device could not run.
//!
//! Which device has what is a table in `sycl-post-link`, and changes with each release. So the
//! toolchain is asked, with a probe: a module that has one empty kernel for each thing that some
//! image needs.

use std::collections::BTreeSet;
use std::fmt;

use rayon::prelude::*;

use super::closure::Closure;
use super::marked::Marked;
use super::marks::StockOnly;
use super::plan::{Maker, Planned};
use super::splitter::Splitter;
use crate::delegate::Delegate;
use crate::error::Error;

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
            *feature != StockOnly::Esimd,
        ),
    };
    let needs: Vec<_> = planned.par_iter().map(of_image).collect();
    let all = Vec::from_iter(BTreeSet::from_iter(needs.iter().flatten()));
    if all.is_empty() {
        return Ok((planned, Vec::new()));
    }
    let fit = delegate
        .kernels_fit_for(device, &probe(&all))
        .map_err(Error::Delegate)?;
    let is_lacking = |need: &&Need| {
        all.binary_search(need)
            .is_ok_and(|number| !fit.contains(&format!("k{number}")))
    };

    let mut kept = Vec::new();
    let mut left_out = Vec::new();
    for (image, needs) in planned.into_iter().zip(&needs) {
        let lacking = Vec::from_iter(needs.iter().filter(is_lacking).map(Need::to_string));
        if lacking.is_empty() {
            kept.push(image);
            continue;
        }
        for &entry in &image.closure().entries {
            if marked.program.global(entry).is_kernel() {
                left_out.push(LeftOut {
                    name: marked.program.name(entry).into(),
                    place: marked.place(entry),
                    lacking: lacking.join(" and "),
                });
            }
        }
        // The stock tools may cut an image in two, and judge each part themselves.
        if let Maker::Stock(..) = image.maker {
            kept.push(image);
        }
    }
    Ok((kept, left_out))
}

fn needs(marked: &Marked<'_>, closure: &Closure, with_sub_group_size: bool) -> BTreeSet<Need> {
    let mut needs = BTreeSet::new();
    for function in closure.described_functions(marked.program) {
        for (name, number) in marked.aspects(function) {
            needs.insert(Need::Aspect(name.into(), number));
        }
    }
    if with_sub_group_size && let Some(size) = marked.sub_group_size(&closure.entries) {
        needs.insert(Need::SubGroupSize(size));
    }
    needs
}

/// IR text in which kernel `kN` has need number N.
fn probe(needs: &[&Need]) -> String {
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
