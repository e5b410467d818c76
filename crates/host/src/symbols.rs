//! The symbols of host code, as a linker sees them.

use syclink_bitcode::Bitcode;
use syclink_formats::Malformed;
use syclink_formats::host::{self, HostSymbol, Role};
use syclink_formats::magic::Magic;
use syclink_ir::Linkage;

/// The non-local symbols of an object, less its weak references. `None` if they cannot be known.
pub(crate) fn of_object(bytes: &[u8]) -> Result<Option<Vec<HostSymbol<'_>>>, Malformed> {
    if Magic::of(bytes) == Some(Magic::Bitcode) {
        return Ok(of_bitcode(bytes));
    }
    host::symbols(bytes)
}

/// An object from `-flto`. The symbols of its inline assembly are missed, which the linker's trace
/// then shows.
fn of_bitcode(bytes: &[u8]) -> Option<Vec<HostSymbol<'_>>> {
    let mut symbols = Vec::new();
    for module in syclink_bitcode::split_modules(bytes).ok()? {
        let bitcode = Bitcode::open(module).ok()?;
        for symbol in bitcode.symbols().iter() {
            let role = match symbol.linkage {
                _ if symbol.name.starts_with("llvm.") => continue,
                Linkage::Internal | Linkage::Private | Linkage::Appending | Linkage::ExternWeak => {
                    continue;
                }
                _ if !symbol.is_definition => Role::Needs,
                Linkage::AvailableExternally => Role::Needs,
                Linkage::Common => Role::Common,
                Linkage::External if symbol.is_function => Role::Defines,
                Linkage::External => Role::DefinesVariable,
                Linkage::LinkOnceAny
                | Linkage::LinkOnceOdr
                | Linkage::WeakAny
                | Linkage::WeakOdr => Role::DefinesWeakly,
            };
            // This prefix only keeps a name from being mangled (LangRef, "Identifiers").
            symbols.push((symbol.name.trim_start_matches('\u{1}').as_bytes(), role));
        }
    }
    Some(symbols)
}
