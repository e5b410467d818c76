//! Which of two definitions of one name wins. The files of both are decoded.

use syclink_ir::{Alignment, ComdatSelection, Linkage};
use syclink_plan::Reason;

use super::files::{Files, GlobalRef};
use crate::error::Error;
use crate::names::demangled;

/// A definition of a later variant replaces one of an earlier variant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    AvailableExternally,
    LinkOnce,
    Weak,
    Common,
    Strong,
}

impl Strength {
    fn of(linkage: Linkage) -> Self {
        match linkage {
            Linkage::AvailableExternally => Self::AvailableExternally,
            Linkage::LinkOnceAny | Linkage::LinkOnceOdr => Self::LinkOnce,
            Linkage::WeakAny | Linkage::WeakOdr => Self::Weak,
            Linkage::Common => Self::Common,
            _ => Self::Strong,
        }
    }
}

/// Whether a definition in a later object replaces one in an earlier object.
pub(super) fn replaces(files: &Files<'_>, new: GlobalRef, old: GlobalRef) -> Result<bool, Error> {
    let new_strength = Strength::of(files.global(new).linkage);
    let old_strength = Strength::of(files.global(old).linkage);
    let comdat = merged_comdat(files, new);
    if comdat.is_some() && comdat == merged_comdat(files, old) {
        // The first copy of a comdat wins, unless nothing obliges its module to keep it.
        return Ok(old_strength <= Strength::LinkOnce && new_strength > Strength::LinkOnce);
    }
    // The compiler makes the kernel of a free function strong, even that of a template. Its copies
    // are compared later.
    let are_kernels = files.global(new).is_kernel() && files.global(old).is_kernel();
    match (new_strength, old_strength) {
        (Strength::Common, Strength::Common) => replaces_common(files, new, old),
        (Strength::Strong, Strength::Strong) if !are_kernels => {
            let name = demangled(files.global(new).name);
            let old_file = files.file(old).name;
            let new_file = files.file(new).name;
            Err(Error::Input(format!(
                "duplicate device symbol '{name}': defined in {old_file} and in {new_file}"
            )))
        }
        _ => Ok(new_strength > old_strength),
    }
}

/// The name of a global's comdat, if only one copy of that is kept.
fn merged_comdat<'f>(files: &'f Files<'_>, global: GlobalRef) -> Option<&'f str> {
    let module = files.file(global).scope().module;
    let comdat = module.comdats[files.global(global).comdat?];
    match comdat.selection {
        ComdatSelection::NoDeduplicate => None,
        _ => Some(comdat.name),
    }
}

/// Common symbols of one name become one, with the largest size and the largest alignment
/// (`LinkModules.cpp`).
fn replaces_common(files: &Files<'_>, new: GlobalRef, old: GlobalRef) -> Result<bool, Error> {
    let (new_size, new_alignment) = size_and_alignment(files, new);
    let (old_size, old_alignment) = size_and_alignment(files, old);
    if new_size <= old_size && new_alignment <= old_alignment {
        return Ok(false);
    }
    if new_size >= old_size && new_alignment >= old_alignment {
        return Ok(true);
    }
    let file = files.file(new).name;
    let name = demangled(files.global(new).name);
    Err(Error::Unsupported {
        reason: Reason::Bitcode,
        detail: format!(
            "{file}: the common symbol '{name}' has its largest size and alignment in \
             different files"
        ),
    })
}

fn size_and_alignment(files: &Files<'_>, variable: GlobalRef) -> (Option<u64>, Option<u64>) {
    let global = files.global(variable);
    let module = files.file(variable).scope().module;
    let layout = module.layout(global.value_type);
    let stated = global.alignment.map(Alignment::bytes);
    let natural = layout.map(|layout| layout.alignment);
    (layout.map(|layout| layout.size), stated.or(natural))
}
