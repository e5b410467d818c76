//! The names of symbols.

use std::borrow::Cow;

/// The name as the source spells it.
pub fn demangled(name: &str) -> Cow<'_, str> {
    if name.starts_with("_Z")
        && let Ok(symbol) = cpp_demangle::Symbol::new(name)
        && let Ok(text) = symbol.demangle(&Default::default())
    {
        // A kernel's symbol is that of the name of its type.
        let text = text.strip_prefix("typeinfo name for ").unwrap_or(&text);
        return text.to_owned().into();
    }
    name.into()
}

/// Whether a kernel's name is made of something local to its source: a `static` function, or an
/// unnamed namespace.
pub fn is_local(name: &str) -> bool {
    // The demangled text does not show that a name is internal. The tree does, and only its `Debug`
    // form is public.
    let is_static =
        |symbol: cpp_demangle::Symbol<&str>| format!("{symbol:?}").contains("LocalSourceName");
    // Such a name has an `L` before its length. This test spares most names the demangling.
    let may_be_static = name
        .split('L')
        .skip(1)
        .any(|rest| rest.starts_with(|letter: char| letter.is_ascii_digit()));
    name.contains("_GLOBAL__N_")
        || may_be_static && cpp_demangle::Symbol::new(name).is_ok_and(is_static)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recognises_local_names() {
        let local = [
            "_ZTSZL6launchRN4sycl3_V15queueEPiEUlvE_",
            "_ZTSZN2nsL3runEvE1K",
            "_ZTSN12_GLOBAL__N_11KE",
        ];
        let shared = [
            "_ZTS12KernelL2Norm",
            "_ZTS1KIL5Color1EE",
            "_ZTS1KILi128EE",
            "_ZTSZ3runvEUlvE_",
            "k",
        ];
        assert_eq!(
            (local.map(is_local), shared.map(is_local)),
            ([true; 3], [false; 5])
        );
    }
}
