//! The modules that the search has opened, and what it knows of their globals.

use syclink_bitcode::Symbol;
use syclink_ir::{Global, GlobalId, Id, Table, id};

use super::file::File;

id! {
    /// An open module, in the order of opening.
    pub(super) FileId
}

/// A global of one file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct GlobalRef {
    pub file: FileId,
    pub global: GlobalId,
}

/// What the search knows of one global of one file.
#[derive(Clone, Copy, Default)]
pub(super) struct State {
    /// The global that it stands for, once something refers to it.
    pub binding: Option<GlobalRef>,
    /// Whether it becomes a symbol of the program.
    pub kept: bool,
}

#[derive(Default)]
pub(super) struct Files<'a> {
    /// In the order of their ids.
    pub all: Vec<File<'a>>,
    pub states: Table<FileId, Table<GlobalId, State>>,
}

impl<'a> Files<'a> {
    /// Adds a file, and returns its globals.
    pub fn add(&mut self, file: File<'a>) -> impl Iterator<Item = GlobalRef> + use<> {
        let states = vec![State::default(); file.bitcode.symbols().len()];
        self.all.push(file);
        let file = self.states.push(states.into());
        let globals = self.states[file].ids();
        globals.map(move |global| GlobalRef { file, global })
    }

    pub fn file(&self, global: GlobalRef) -> &File<'a> {
        &self.all[global.file.index()]
    }

    pub fn file_mut(&mut self, global: GlobalRef) -> &mut File<'a> {
        &mut self.all[global.file.index()]
    }

    pub fn symbol(&self, global: GlobalRef) -> Symbol<'a> {
        self.file(global).bitcode.symbols()[global.global]
    }

    /// The details of a global whose file is decoded.
    pub fn global(&self, global: GlobalRef) -> &Global<'_> {
        &self.file(global).scope().module.globals[global.global]
    }

    pub fn state(&mut self, global: GlobalRef) -> &mut State {
        &mut self.states[global.file][global.global]
    }

    pub fn binding(&self, global: GlobalRef) -> Option<GlobalRef> {
        self.states[global.file][global.global].binding
    }
}
