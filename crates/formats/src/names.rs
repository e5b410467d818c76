//! The names of symbols.

use std::borrow::Cow;

/// The name as the source spells it.
pub fn demangled(name: &str) -> Cow<'_, str> {
    let symbol = name.starts_with("_Z").then(|| cpp_demangle::Symbol::new(name).ok()).flatten();
    let text = symbol.and_then(|symbol| symbol.demangle(&Default::default()).ok());
    // A kernel's symbol is that of the name of its type.
    text.map_or(name.into(), |text| text.strip_prefix("typeinfo name for ").unwrap_or(&text).to_owned().into())
}
