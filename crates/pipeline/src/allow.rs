//! `--allow`: the faults that the user has turned into warnings.

use std::str::FromStr;
use syclink_link::{Fault, demangled};

/// A list of `KIND` or `KIND=NAME`, with commas between them.
#[derive(Clone, Debug, Default)]
pub struct Allowed(Vec<(Fault, Option<String>)>);

impl Allowed {
    /// A name may be given as the symbol or as the source spells it.
    pub(crate) fn covers(&self, fault: Fault, symbol: &str) -> bool {
        let is_named = |name: &String| name == symbol || *name == demangled(symbol);
        self.0
            .iter()
            .any(|(kind, name)| *kind == fault && name.as_ref().is_none_or(is_named))
    }
}

impl FromStr for Allowed {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut allowed = Vec::new();
        for item in items(text).map(str::trim).filter(|item| !item.is_empty()) {
            let (kind, name) = match item.split_once('=') {
                Some((kind, name)) => (kind, Some(name.to_owned())),
                None => (item, None),
            };
            let Some(fault) = Fault::ALL.into_iter().find(|fault| fault.name() == kind) else {
                return Err(format!(
                    "'{kind}' is not one of {}",
                    Fault::ALL.map(Fault::name).join(", ")
                ));
            };
            allowed.push((fault, name));
        }
        Ok(Self(allowed))
    }
}

/// The commas inside the brackets of a C++ name separate nothing.
fn items(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0usize;
    text.split(move |letter| {
        match letter {
            '(' | '<' => depth += 1,
            ')' | '>' => depth = depth.saturating_sub(1),
            _ => {}
        }
        letter == ',' && depth == 0
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_kinds_and_either_form_of_a_name() {
        let allowed: Allowed = "target, undefined=f(int, int),clash=_ZTS1K"
            .parse()
            .unwrap();
        assert!(allowed.covers(Fault::Target, "any") && allowed.covers(Fault::Undefined, "_Z1fii"));
        assert!(allowed.covers(Fault::Clash, "_ZTS1K") && !allowed.covers(Fault::Clash, "_ZTS1L"));
        assert!(!allowed.covers(Fault::Stale, "_ZTS1K") && "all".parse::<Allowed>().is_err());
    }
}
