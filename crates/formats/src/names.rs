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

/// What the compiler puts before the name of a free-function kernel.
pub const FREE_FUNCTION: &str = "__sycl_kernel_";

/// A name that is private to its source gets a prefix such as `uid4f3a___`, which is new in each
/// compilation. This is the name without it.
pub fn without_unique_prefix(name: &str) -> &str {
    match name.split_once("____Z") {
        Some((prefix, _)) if prefix.starts_with("uid") => &name[prefix.len() + "___".len()..],
        _ => name,
    }
}

/// Whether a user means a symbol by `subject`. A function may be named without its parameters, its
/// template arguments and its scopes.
pub fn is_named(symbol: &str, subject: &str) -> bool {
    let text = demangled(symbol);
    let is_name = |(start, _): (usize, &str)| {
        let before = &text[..start];
        let after = &text[start + subject.len()..];
        let is_outermost = before.matches(['<', '(']).count() == before.matches(['>', ')']).count();
        let is_last = after.is_empty() || after.starts_with(['(', '<']) && !after.contains(")::");
        is_outermost && is_last && (before.is_empty() || before.ends_with([':', ' ']))
    };
    symbol == subject || !subject.is_empty() && text.match_indices(subject).any(is_name)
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
    fn a_function_is_found_by_any_part_of_its_name_that_a_user_would_type() {
        for subject in [
            "_ZN2ns4stepILi3EEEff",
            "step",
            "ns::step",
            "step<3>",
            "float ns::step<3>(float)",
        ] {
            assert!(is_named("_ZN2ns4stepILi3EEEff", subject), "{subject}");
        }
        assert!(is_named("_ZTSZ4mainE1K", "K") && is_named("_ZTSZ4mainE1K", "main::K"));
        for (symbol, subject) in [
            ("_Z4stepf", "ste"),
            ("_Z4stepf", "float"),
            ("_ZTSZ3runiE1K", "run"),
            ("f", ""),
        ] {
            assert!(!is_named(symbol, subject), "{subject}");
        }
    }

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
