//! Puts the modules of several SYCLBIN files into one.

use super::file::{AbstractModule, BundleState, Syclbin};
use crate::abi::Abi;
use crate::error::Malformed;
use crate::names::demangled;
use std::collections::{HashMap, HashSet};

/// Why a file cannot be joined with the others.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum JoinError {
    #[error(transparent)]
    Malformed(#[from] Malformed),
    #[error("only SYCLBIN files in object state can be joined")]
    NotAnObject,
    #[error(
        "it was made for {own}, and this link is for {wanted}; give --runtime {}",
        own.number()
    )]
    OtherRuntime { own: Abi, wanted: Abi },
    /// The runtime refuses two different modules with a kernel or an export in common.
    #[error("'{entry}' is also in {other}")]
    Duplicate { entry: String, other: String },
}

/// The modules of a SYCLBIN file that is being put together. A module that comes twice is kept
/// once.
pub struct Joiner<'a> {
    abi: Abi,
    modules: Vec<AbstractModule<'a>>,
    seen: HashSet<AbstractModule<'a>>,
    /// The source of each entry, by its name and the metadata that names its target.
    sources: HashMap<(&'a str, &'a str), &'a str>,
}

impl<'a> Joiner<'a> {
    /// No modules yet, for the runtime `abi`.
    pub fn new(abi: Abi) -> Self {
        Self {
            abi,
            modules: Vec::new(),
            seen: HashSet::new(),
            sources: HashMap::new(),
        }
    }

    /// Adds all modules of a file.
    pub fn add_file(&mut self, name: &'a str, bytes: &'a [u8]) -> Result<(), JoinError> {
        let file = Syclbin::read(bytes)?;
        if file.state() != Some(BundleState::Object) {
            return Err(JoinError::NotAnObject);
        }
        // The runtimes number their aspects differently, among other things.
        if file.abi != self.abi {
            return Err(JoinError::OtherRuntime {
                own: file.abi,
                wanted: self.abi,
            });
        }
        for module in file.modules {
            self.add_module(name, module)?;
        }
        Ok(())
    }

    /// Adds one module. `source` names its origin in errors.
    pub fn add_module(
        &mut self,
        source: &'a str,
        module: AbstractModule<'a>,
    ) -> Result<(), JoinError> {
        if !self.seen.insert(module.clone()) {
            return Ok(());
        }
        for binary in module.ir.iter().chain(&module.native) {
            for entry in module.entries() {
                if let Some(other) = self.sources.insert((entry, binary.metadata), source)
                    && other != source
                {
                    return Err(JoinError::Duplicate {
                        entry: demangled(entry).to_string(),
                        other: other.into(),
                    });
                }
            }
        }
        self.modules.push(module);
        Ok(())
    }

    /// The modules, in the order in which they were added.
    pub fn finish(self) -> Vec<AbstractModule<'a>> {
        self.modules
    }
}
