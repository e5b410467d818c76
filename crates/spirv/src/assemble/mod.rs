//! Joins fragments into a module.

mod finish;
mod layout;
mod module;
mod part;

use self::module::Module;
pub use self::part::Part;
use self::part::Result;
use crate::options::Options;

/// The module of all visible definitions in `parts`, which are sorted by symbol, and of what they
/// refer to.
pub fn assemble(parts: &[Part<'_>], options: &Options) -> Result<Vec<u8>> {
    let mut module = Module::new(parts, options);
    // All else follows in the order of its first use, so the order of `parts` leaves no trace.
    let mut visible = Vec::from_iter((0..parts.len()).filter(|&index| parts[index].is_visible()));
    visible.sort_by_key(|&index| parts[index].name);
    for index in visible {
        module.id_of(index)?;
    }
    // Placing a function queues those that it refers to.
    let mut next = 0;
    while let Some(&function) = module.functions.get(next) {
        module.place(function)?;
        next += 1;
    }
    module.finish()
}
