//! Finds kernels that two modules define under one name, with different code.
//!
//! The runtime knows a kernel only by its name. A template's kernel is in every object that uses
//! it, and the first copy serves for all. But two sources may also give one name to different
//! kernels, and then one launches the other's.
//!
//! The copies are compared by a [`Fingerprint`] of all that each reaches in its own module. If
//! these differ:
//! - a name that is local to its source is a clash, since nothing says that the two are one kernel;
//! - so is any other name, if the compiler would have made the same code of the same source;
//! - if it might not have, as at another `-O` level, both copies are tried, and clash if they
//!   compute other values.

mod byte;
mod digest;
mod execute;
mod fingerprint;
mod machine;
mod memory;
mod operands;
mod scalar;
mod trial;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use syclink_ir::GlobalId;

use self::fingerprint::{Fingerprint, Fingerprints};
use super::diagnostic::{Diagnostic, Fault};
use crate::error::Error;
use crate::input::Input;
use crate::names::{demangled, is_local};
use crate::parallel::first_error;
use crate::resolve::file::File;

/// A definition, by the position of its file.
pub(crate) type Definition = (usize, GlobalId);

/// The clashes among modules that are each linked by themselves, as under `-fno-sycl-rdc`.
pub fn clashes(modules: &[Input<'_>]) -> Result<Vec<Diagnostic>, Error> {
    let open = |(order, &module)| File::open(module, order);
    let opened = first_error(modules.par_iter().enumerate().map(open))?;
    let mut files = Vec::from_iter(opened.into_iter().flatten());
    let mut first = FxHashMap::default();
    let mut pairs = Vec::new();
    for (number, file) in files.iter().enumerate() {
        for (global, symbol) in file.bitcode.symbols().entries() {
            if may_be_kernel(symbol) {
                let definition = (number, global);
                let earliest = *first.entry(symbol.name).or_insert(definition);
                if earliest != definition {
                    pairs.push([earliest, definition]);
                }
            }
        }
    }
    compare(&mut files, &pairs)
}

/// Rules out most functions that are not kernels, before their module is decoded.
pub(crate) fn may_be_kernel(symbol: &syclink_bitcode::Symbol<'_>) -> bool {
    symbol.is_function && symbol.is_definition && !symbol.linkage.is_discardable()
}

/// Each pair is the definition that has won a name, and another one.
pub(crate) fn compare(
    files: &mut [File<'_>],
    pairs: &[[Definition; 2]],
) -> Result<Vec<Diagnostic>, Error> {
    let _phase = tracing::info_span!("compare kernels").entered();
    let mut wanted = vec![FxHashSet::default(); files.len()];
    for &(file, global) in pairs.iter().flatten() {
        wanted[file].insert(global);
    }
    let prints = first_error(files.par_iter_mut().zip(wanted).map(|(file, wanted)| {
        if !wanted.is_empty() {
            file.decode()?;
        }
        Fingerprints::of(file, wanted)
    }))?;

    let files = &*files;
    let copy = |(file, kernel): Definition| {
        Some(KernelCopy {
            file: &files[file],
            all: &prints[file],
            kernel,
            print: prints[file].get(kernel)?,
        })
    };
    let judge = |&[kept, other]: &[Definition; 2]| clash(&copy(kept)?, &copy(other)?);
    let mut found: Vec<_> = pairs.par_iter().filter_map(judge).collect();
    let mut reported = FxHashSet::default();
    found.retain(|diagnostic| reported.insert(diagnostic.fault.clone()));
    Ok(found)
}

/// One module's copy of a kernel.
struct KernelCopy<'c, 'a> {
    file: &'c File<'a>,
    all: &'c Fingerprints<'a>,
    kernel: GlobalId,
    print: &'c Fingerprint<'a>,
}

impl KernelCopy<'_, '_> {
    /// Whether its module may have optimised it with knowledge that the other copy's module lacks.
    fn has_other_surroundings_than(&self, other: &Self) -> bool {
        // It may have inlined a function that the other only declares.
        other
            .print
            .needed
            .iter()
            .any(|name| self.all.defines(self.file, name))
            || self.all.shares_local_function(self.file, self.print)
    }
}

fn clash<'c, 'a>(kept: &KernelCopy<'c, 'a>, other: &KernelCopy<'c, 'a>) -> Option<Diagnostic> {
    let has_same_parameters = kept.print.parameters == other.print.parameters;
    if has_same_parameters && kept.print.code == other.print.code {
        return None;
    }
    let was_compiled_alike = || {
        kept.print.options == other.print.options
            && !kept.has_other_surroundings_than(other)
            && !other.has_other_surroundings_than(kept)
    };
    let differs = !has_same_parameters
        || was_compiled_alike()
        || trial::compute_other_values([(kept.file, kept.kernel), (other.file, other.kernel)]);
    let name = kept.file.bitcode.symbols()[kept.kernel].name;
    if !differs && !is_local(name) {
        return None;
    }
    let first = kept.file.name;
    let second = other.file.name;
    let title = format!(
        "kernel '{}' has different code in {first} and in {second}",
        demangled(name)
    );
    let hint = if is_local(name) {
        "its name is local to each source, and the runtime has one table of names; rename one of \
         them"
    } else {
        "give each kernel a name of its own, or compile both sources with the same macros and \
         options"
    };
    let clash = Diagnostic::of_fault(Fault::Clash, name, title);
    let clash = clash.note("note", "both will launch the same one of the two");
    Some(clash.note("hint", hint))
}
