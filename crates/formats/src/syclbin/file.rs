//! A SYCLBIN file in memory, whatever its version.

use crate::abi::Abi;
use crate::property::{self, EXPORTS, KERNEL_NAMES, PropertySet, PropertySets, Value};
use crate::registered::RegisteredImage;
use std::fmt;
use std::str::FromStr;

const GLOBAL: &str = "SYCLBIN/global metadata";
const IR: &str = "SYCLBIN/ir module metadata";
const NATIVE: &str = "SYCLBIN/native device code image metadata";
/// The architectures that a target's triple may start with.
const TARGETS: [&str; 8] = [
    "spir64",
    "spirv64",
    "spir64_x86_64",
    "spir64_gen",
    "spir64_fpga",
    "spir",
    "nvptx64",
    "amdgcn",
];

/// A whole file. Metadata is the text of property sets, which is known to parse.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Syclbin<'a> {
    /// The version that it was read from. Version 1 is written.
    pub version: u32,
    /// The runtime that loads it.
    pub abi: Abi,
    /// The global metadata, which has the state.
    pub metadata: &'a str,
    /// One for each image of the split.
    pub modules: Vec<AbstractModule<'a>>,
}

/// An *abstract module*: binaries that share their properties.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct AbstractModule<'a> {
    /// The properties of the image.
    pub metadata: &'a str,
    /// Code that a device's compiler has yet to see.
    pub ir: Vec<Binary<'a>>,
    /// Code that was compiled ahead of time.
    pub native: Vec<Binary<'a>>,
}

/// Code for one target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Binary<'a> {
    pub metadata: &'a str,
    pub code: &'a [u8],
}

/// The state of the kernel bundle that a file loads as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum BundleState {
    Input,
    Object,
    Executable,
}

impl BundleState {
    const ALL: [(Self, &str); 3] = [
        (Self::Input, "input"),
        (Self::Object, "object"),
        (Self::Executable, "executable"),
    ];

    /// The global metadata of a file in this state.
    pub fn metadata(self) -> String {
        text(GLOBAL, [("state", Value::Integer(self as u32))])
    }
}

impl FromStr for BundleState {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::ALL.iter().find(|(_, name)| *name == text);
        found
            .map(|&(state, _)| state)
            .ok_or_else(|| format!("'{text}' is not one of input, object and executable"))
    }
}

impl fmt::Display for BundleState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::ALL[*self as usize].1)
    }
}

/// The metadata of a binary of SPIR-V.
pub fn ir_metadata(triple: &str) -> String {
    text(
        IR,
        [
            ("type", Value::Integer(0)),
            ("target", Value::bytes(triple)),
        ],
    )
}

/// The metadata of a native binary.
pub fn native_metadata(triple: &str, architecture: &str) -> String {
    text(
        NATIVE,
        [
            ("arch", Value::bytes(architecture)),
            ("target", Value::bytes(triple)),
        ],
    )
}

fn text<const N: usize>(set: &'static str, properties: [(&'static str, Value); N]) -> String {
    property::to_text(&[PropertySet {
        name: set.into(),
        properties: properties.map(|(key, value)| (key.into(), value)).into(),
    }])
}

/// The property sets of some metadata of a file.
pub fn properties(metadata: &str) -> PropertySets {
    property::parse(metadata).unwrap_or_default()
}

impl<'a> Syclbin<'a> {
    /// `None` if the file names no known state.
    pub fn state(&self) -> Option<BundleState> {
        let number = property::find(&properties(self.metadata), GLOBAL, "state")?.integer()?;
        BundleState::ALL
            .get(number as usize)
            .map(|&(state, _)| state)
    }

    /// Each binary, as the image that a program would register for it.
    pub fn images(&self) -> Vec<RegisteredImage<'a>> {
        let mut images = Vec::new();
        for module in &self.modules {
            for binary in module.ir.iter().chain(&module.native) {
                images.push(RegisteredImage {
                    target: binary.target(),
                    code: binary.code,
                    entries: module.entries(),
                    properties: properties(module.metadata),
                    abi: self.abi,
                    ..RegisteredImage::default()
                });
            }
        }
        images
    }
}

impl<'a> AbstractModule<'a> {
    /// Its kernels and exported functions. A device library has none.
    pub fn entries(&self) -> Vec<&'a str> {
        let mut entries = Vec::new();
        let mut lists_entries = false;
        for line in self.metadata.lines() {
            match property::set_name(line) {
                Some(property::LIBRARY_METADATA) => return Vec::new(),
                Some(set) => lists_entries = set == KERNEL_NAMES || set == EXPORTS,
                None => {
                    if lists_entries && let Some((key, _)) = line.split_once('=') {
                        entries.push(key);
                    }
                }
            }
        }
        entries
    }
}

impl Binary<'_> {
    fn target(&self) -> &'static str {
        let sets = properties(self.metadata);
        let triple = sets
            .iter()
            .flat_map(|set| &set.properties)
            .find(|(key, _)| key == "target");
        let triple = triple.map_or("spir64".into(), |(_, triple)| triple.text());
        let architecture = triple.split('-').next();
        TARGETS
            .into_iter()
            .find(|&known| architecture == Some(known))
            .unwrap_or("unknown")
    }
}
