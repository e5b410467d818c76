//! The kernels that a report is about, and the groups into which they fall.

use super::labels::title;
use crate::table::RowOptions;
use clap::ValueEnum;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use syclink_analysis::{FileContents, KernelNames, Share, shares};
use syclink_formats::kernel_sources::{KernelHash, short_paths};
use syclink_plan::{Error, Result};

pub const UNKNOWN_SOURCE: &str = "(unknown)";
const NO_KERNEL: &str = "(no kernel)";

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Grouping {
    Device,
    Source,
    Template,
    Namespace,
    Kernel,
    Image,
}

pub struct Kernels<'a> {
    pub contents: &'a FileContents<'a>,
    /// Those that the filters admit.
    pub shares: Vec<Share<'a>>,
    pub names: KernelNames<'a>,
    sources: HashMap<&'a str, &'a str>,
    /// For each item that is the module of one source. Many modules may have one kernel.
    module_sources: HashMap<usize, &'a str>,
}

/// The shares that have one name under a [`Grouping`].
pub struct Group<'k> {
    pub name: String,
    pub bytes: usize,
    pub shares: Vec<&'k Share<'k>>,
}

impl Grouping {
    pub fn name(self) -> &'static str {
        match self {
            Self::Device => "device",
            Self::Source => "source",
            Self::Template => "template",
            Self::Namespace => "namespace",
            Self::Kernel => "kernel",
            Self::Image => "image",
        }
    }
}

impl<'a> Kernels<'a> {
    /// `objects` know the sources of kernels that the file itself does not.
    pub fn read(
        contents: &'a FileContents<'a>,
        objects: &'a [FileContents<'a>],
        rows: &RowOptions,
    ) -> Result<Self> {
        let shares = shares(contents)?;
        let symbols = || shares.iter().filter_map(|share| share.kernel);
        let mut by_hash = HashMap::new();
        for file in objects.iter().rev().chain([contents]) {
            by_hash.extend(file.kernel_sources());
        }
        let source = |symbol| Some((symbol, *by_hash.get(&KernelHash::of(symbol))?));
        let mut kernels = Self {
            contents,
            names: KernelNames::new(symbols()),
            sources: symbols().filter_map(source).collect(),
            module_sources: module_sources(contents),
            shares: Vec::new(),
        };
        for share in shares {
            if rows.admits(|text| kernels.has(&share, text)) {
                kernels.shares.push(share);
            }
        }
        if kernels.shares.is_empty() && rows.is_filtered() {
            return Err(Error::file(
                "--filter",
                "no kernel has this in its name, source or device",
            ));
        }
        kernels.names = rows.shown(kernels.names);
        Ok(kernels)
    }

    fn has(&self, share: &Share<'_>, text: &str) -> bool {
        share
            .kernel
            .is_some_and(|symbol| self.names[symbol].contains(text))
            || share.device.contains(text)
            || self.group_name(share, Grouping::Source).contains(text)
    }

    /// The largest come first.
    pub fn groups<'k>(
        &self,
        shares: impl IntoIterator<Item = &'k Share<'k>>,
        grouping: Grouping,
    ) -> Vec<Group<'k>> {
        let mut by_name: BTreeMap<String, Vec<_>> = BTreeMap::new();
        for share in shares {
            by_name
                .entry(self.group_name(share, grouping))
                .or_default()
                .push(share);
        }
        let mut groups = Vec::new();
        for (name, shares) in by_name {
            let bytes = shares.iter().map(|share| share.bytes).sum();
            groups.push(Group {
                name,
                bytes,
                shares,
            });
        }
        groups.sort_by_key(|group| Reverse(group.bytes));
        groups
    }

    pub fn group_name(&self, share: &Share<'_>, grouping: Grouping) -> String {
        let item = &self.contents.items[share.item];
        match (grouping, share.kernel) {
            (Grouping::Device, _) => share.device.clone(),
            (Grouping::Image, _) => title(share.item, item),
            (Grouping::Source, kernel) => {
                let of_kernel = || self.sources.get(kernel?);
                let source = self.module_sources.get(&share.item).or_else(of_kernel);
                let otherwise = if kernel.is_some() {
                    UNKNOWN_SOURCE
                } else {
                    NO_KERNEL
                };
                source
                    .copied()
                    .or(item.member.as_deref())
                    .unwrap_or(otherwise)
                    .into()
            }
            (_, None) => NO_KERNEL.into(),
            (Grouping::Template, Some(symbol)) => self.names[symbol].template.clone(),
            (Grouping::Namespace, Some(symbol)) => match self.names[symbol].namespace.as_str() {
                "" => "(global)".into(),
                namespace => namespace.into(),
            },
            (Grouping::Kernel, Some(symbol)) => self.names[symbol].short.clone(),
        }
    }
}

fn module_sources<'a>(contents: &'a FileContents<'_>) -> HashMap<usize, &'a str> {
    let mut numbers = Vec::new();
    let mut paths = Vec::new();
    for (number, item) in contents.items.iter().enumerate() {
        if let [first, rest @ ..] = &item.sources[..]
            && rest.iter().all(|path| path == first)
        {
            numbers.push(number);
            paths.push(first.as_str());
        }
    }
    numbers.into_iter().zip(short_paths(&paths)).collect()
}

/// How many different kernels some shares have.
pub fn count_kernels<'k>(shares: impl IntoIterator<Item = &'k Share<'k>>) -> usize {
    HashSet::<_>::from_iter(shares.into_iter().filter_map(|share| share.kernel)).len()
}

pub fn spills(share: &Share<'_>) -> bool {
    share
        .native
        .as_ref()
        .is_some_and(|kernel| kernel.spills().is_some())
}
