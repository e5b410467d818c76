//! Short names for kernels, of which no two look alike.
//!
//! The name of a real library's kernel is often a thousand letters long:
//!
//! ```text
//! void ns::add<float>(sycl::_V1::queue&, int)::{lambda(sycl::_V1::handler&)#1}::operator()
//!     (sycl::_V1::handler&) const::{lambda(sycl::_V1::nd_item<3>)#2}
//! ```
//!
//! One that is too long loses its parameters and its return type, as in
//! `ns::add<float>::{lambda#1.2}`. It then loses its namespaces and its spaces, as in
//! `add<float>#1.2`, its nested template arguments, and at last its middle.
//! Names that have become equal get a tag from the hash of their symbols, such as `~3fa9`.

mod text;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use syclink_formats::kernel_sources::KernelHash;
use syclink_formats::names::{FREE_FUNCTION, demangled};
use text::{before_parameters, outermost, rounded_kernel, shortened, simplified, without_middle};

/// The most letters of a short name, with its tag.
const WIDTH: usize = 64;
/// The lengths that a tag may have.
const TAG_DIGITS: [usize; 3] = [4, 8, 16];

const ROUNDED: &str = " [rounded]";

/// The names of some kernels, by their symbols.
pub struct KernelNames<'a>(FxHashMap<&'a str, KernelName<'a>>);

/// What one kernel is called.
#[derive(Default)]
pub struct KernelName<'a> {
    symbol: &'a str,
    /// Demangled.
    pub full: String,
    /// At most 64 letters, and unlike that of any other kernel.
    pub short: String,
    /// Its function or class, without template arguments.
    pub template: String,
    /// The namespaces and classes around that. It may be empty.
    pub namespace: String,
}

impl<'a> KernelNames<'a> {
    /// A symbol may come more than once.
    pub fn new(symbols: impl IntoIterator<Item = &'a str>) -> Self {
        let symbols = Vec::from_iter(BTreeSet::from_iter(symbols));
        let mut names: Vec<_> = symbols.into_par_iter().map(KernelName::of).collect();
        for digits in TAG_DIGITS {
            let mut counts: FxHashMap<String, usize> = FxHashMap::default();
            for name in &names {
                *counts.entry(name.short.clone()).or_default() += 1;
            }
            for name in &mut names {
                if counts[&name.short] > 1 {
                    let tag = format!(" ~{}", &KernelHash::of(name.symbol).to_string()[..digits]);
                    name.short = name.within(WIDTH - tag.len()) + &tag;
                }
            }
        }
        Self(names.into_iter().map(|name| (name.symbol, name)).collect())
    }

    /// Puts each full name in place of the short one.
    pub fn unshortened(mut self) -> Self {
        for name in self.0.values_mut() {
            name.short.clone_from(&name.full);
        }
        self
    }

    /// The symbols of the kernels that a user may mean by `text`. A whole name beats a part of one.
    pub fn find(&self, text: &str) -> Vec<&'a str> {
        let symbols = |test: &dyn Fn(&KernelName<'a>) -> bool| {
            let found = self.0.values().filter(|name| test(name));
            Vec::from_iter(BTreeSet::from_iter(found.map(|name| name.symbol)))
        };
        let whole = symbols(&|name| name.forms().contains(&text));
        if whole.is_empty() {
            return symbols(&|name| name.contains(text));
        }
        whole
    }
}

impl<'a> std::ops::Index<&str> for KernelNames<'a> {
    type Output = KernelName<'a>;

    fn index(&self, symbol: &str) -> &Self::Output {
        &self.0[symbol]
    }
}

impl<'a> KernelName<'a> {
    fn of(symbol: &'a str) -> Self {
        let mut name = Self {
            symbol,
            // No terminal shows how control characters differ.
            full: demangled(symbol).replace(char::is_control, "\u{fffd}"),
            ..Self::default()
        };
        let (plain, _) = name.plain();
        let bare = outermost(&simplified(&plain));
        let function = outermost(&simplified(before_parameters(&plain)));
        name.short = name.within(WIDTH);
        name.template = without_middle(bare.trim_end_matches(':'), WIDTH);
        name.namespace = without_middle(function.rsplit_once("::").unwrap_or_default().0, WIDTH);
        name
    }

    /// The full name without what the headers have added to it, and the mark of a rounding kernel.
    fn plain(&self) -> (String, &'static str) {
        let plain = self
            .full
            .replace("sycl::_V1::", "sycl::")
            .replace("(anonymous namespace)::", "")
            .replace(FREE_FUNCTION, "");
        match rounded_kernel(&plain) {
            Some(inner) => (inner.into(), ROUNDED),
            None => (plain, ""),
        }
    }

    fn within(&self, width: usize) -> String {
        let (plain, suffix) = self.plain();
        shortened(&plain, width - suffix.len()) + suffix
    }

    /// Whether its short name, its full name or its symbol has a text in it.
    pub fn contains(&self, text: &str) -> bool {
        self.forms().iter().any(|form| form.contains(text))
    }

    fn forms(&self) -> [&str; 3] {
        [&self.short, &self.full, self.symbol]
    }
}

/// The short name of any function or variable. Another one may have the same.
pub(crate) fn short_name(symbol: &str) -> String {
    KernelName::of(symbol).short
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `void ns::add<float>(sycl::queue&, int)::{lambda(handler&)#1}::...::{lambda(nd_item<3>)#2}`
    const NESTED: &str =
        "ZZN2ns3addIfEEvRN4sycl3_V15queueEiENKUlRNS2_7handlerEE_clES6_EUlNS2_7nd_itemILi3EEEE0_";

    #[test]
    fn a_long_name_keeps_what_tells_its_kernel() {
        let nested = format!("_ZTS{NESTED}");
        let name = KernelName::of(&nested);
        assert_eq!(name.short, "ns::add<float>::{lambda#1.2}", "{}", name.full);
        assert_eq!([name.template, name.namespace], ["ns::add", "ns"]);

        let rounded =
            KernelName::of("_ZTSN4sycl3_V16detail19__pf_kernel_wrapperIZ3runiE1KILi3EEEE");
        assert_eq!(rounded.short, "run(int)::K<3> [rounded]");
        assert_eq!([rounded.template, rounded.namespace], ["run::K", ""]);
    }

    #[test]
    fn no_two_kernels_look_alike() {
        let long = "x".repeat(100);
        let mut symbols = Vec::from_iter((0..2000).map(|number| format!("{long}{number}{long}")));
        // The same name outside and inside of an unnamed namespace, and with control characters.
        symbols.extend(["_ZTS1K", "_ZTSN12_GLOBAL__N_11KE", "a\u{1}", "a\u{2}"].map(String::from));
        let names = KernelNames::new(symbols.iter().map(String::as_str));
        let shorts = BTreeSet::from_iter(symbols.iter().map(|symbol| &names[symbol].short));
        assert_eq!(shorts.len(), symbols.len());
        for symbol in symbols.iter().step_by(100) {
            let short = &names[symbol].short;
            assert!(short.chars().count() <= WIDTH, "{short}");
            assert_eq!(names.find(short), [symbol]);
        }
    }
}
