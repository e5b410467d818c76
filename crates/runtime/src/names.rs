//! Finds a symbol by the name that the source gives it.

use crate::error::{Error, Result};
use std::collections::BTreeSet;
use syclink_formats::names::{FREE_FUNCTION, demangled, without_unique_prefix};

/// A message lists this many symbols at most.
const MAX_LISTED: usize = 5;

/// The name in the source, with its scopes.
pub fn source_name(symbol: &str) -> String {
    demangled(without_unique_prefix(symbol)).replacen(FREE_FUNCTION, "", 1)
}

/// The one symbol that is `wanted`, or has it as its source name, with or without its parameters
/// and its scopes.
pub fn find<'a>(
    what: &str,
    wanted: &str,
    symbols: impl Iterator<Item = &'a str>,
) -> Result<&'a str> {
    let symbols: BTreeSet<_> = symbols.collect();
    if let Some(symbol) = symbols.get(wanted) {
        return Ok(symbol);
    }
    // Demangling thousands of names is slow, and a symbol spells out each identifier of its name.
    let last = wanted.rsplit("::").next().unwrap_or(wanted);
    let likely = symbols
        .iter()
        .copied()
        .filter(|symbol| symbol.contains(last));
    by_source_name(what, wanted, likely)
        .or_else(|_| by_source_name(what, wanted, symbols.into_iter()))
}

fn by_source_name<'a>(
    what: &str,
    wanted: &str,
    symbols: impl Iterator<Item = &'a str>,
) -> Result<&'a str> {
    let named: Vec<_> = symbols
        .map(|symbol| (symbol, source_name(symbol)))
        .collect();
    let is_whole = |name: &str| name == wanted || bare(name) == wanted;
    let is_tail = |name: &str| {
        bare(name)
            .strip_suffix(wanted)
            .is_some_and(|scope| scope.ends_with("::"))
    };
    let matching =
        |test: &dyn Fn(&str) -> bool| Vec::from_iter(named.iter().filter(|(_, name)| test(name)));
    let mut found = matching(&is_whole);
    if found.is_empty() {
        found = matching(&is_tail);
    }
    match found[..] {
        [(symbol, _)] => Ok(symbol),
        [] => {
            let distance = |name: &&str| {
                let spellings = [bare(name), bare(name).rsplit("::").next().unwrap_or(name)];
                spellings
                    .map(|spelling| strsim::damerau_levenshtein(wanted, spelling))
                    .into_iter()
                    .min()
            };
            let nearest = named
                .iter()
                .map(|(_, name)| name.as_str())
                .min_by_key(distance);
            let hint = nearest
                .map(|name| format!("; the nearest is '{name}'"))
                .unwrap_or_default();
            Err(Error::Name(format!("no {what} is named '{wanted}'{hint}")))
        }
        _ => {
            let listed = found
                .iter()
                .take(MAX_LISTED)
                .map(|(symbol, name)| format!("\n  {name} ({symbol})"));
            Err(Error::Name(format!(
                "{} {what}s are named '{wanted}':{}",
                found.len(),
                String::from_iter(listed)
            )))
        }
    }
}

/// Without a function's parameters and a template's result type.
fn bare(name: &str) -> &str {
    let Some(unclosed) = name.strip_suffix(')') else {
        return name;
    };
    let mut depth = 1;
    for (position, letter) in unclosed.char_indices().rev() {
        match letter {
            ')' => depth += 1,
            '(' => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            let before = &name[..position];
            return before.strip_prefix("void ").unwrap_or(before);
        }
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_name_leads_to_one_symbol() {
        let symbols = [
            "_Z17__sycl_kernel_fooPif",
            "_ZN16__sycl_kernel_ns3barEPic",
            "_ZTSZ4mainE1K",
            "_ZTSZ1fvE1K",
            "uid43196765d0090a4c____ZL2SC",
        ];
        let find =
            |wanted| find("kernel", wanted, symbols.into_iter()).map_err(|error| error.to_string());
        for (wanted, number) in [
            ("foo", 0),
            ("foo(int*, float)", 0),
            ("ns::bar", 1),
            ("bar", 1),
            ("main::K", 2),
            ("SC", 4),
        ] {
            assert_eq!(find(wanted), Ok(symbols[number]), "{wanted}");
        }
        assert!(
            find("K")
                .unwrap_err()
                .starts_with("2 kernels are named 'K':\n  f()::K (_ZTSZ1fvE1K)")
        );
        assert_eq!(
            find("bra").unwrap_err(),
            "no kernel is named 'bra'; the nearest is 'ns::bar(int*, char)'"
        );
    }
}
