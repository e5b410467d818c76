//! One module of the link, decoded as far as the link has needed it.

use rustc_hash::FxHashSet;
use syclink_bitcode::Bitcode;
use syclink_ir::{Body, GlobalId, Metadata, Module, Scope, Value, ValueId};
use syclink_plan::Reason;
use tracing::debug_span;

use crate::error::Error;
use crate::input::Input;

/// An open module. Only its symbols are known until it is decoded.
pub(crate) struct File<'a> {
    pub name: &'a str,
    /// The position of its input among all inputs.
    pub order: usize,
    pub bitcode: Bitcode<'a>,
    pub decoded: Option<(Module<'a>, Metadata<'a>)>,
}

/// What a global is made of.
pub(crate) enum Contents<'a> {
    Function(Box<Body<'a>>),
    /// The globals in an initializer or behind an alias. A declaration has none.
    Data(Vec<GlobalId>),
}

impl Contents<'_> {
    pub fn references(&self) -> &[GlobalId] {
        match self {
            Self::Function(body) => &body.references,
            Self::Data(references) => references,
        }
    }
}

impl<'a> File<'a> {
    /// Opens the modules of an input: one, or several after `ld -r`.
    pub fn open(input: Input<'a>, order: usize) -> Result<Vec<Self>, Error> {
        let _step = debug_span!("open module").entered();
        let fail = |error| unreadable(input.name, &error);
        let mut files = Vec::new();
        for bytes in syclink_bitcode::split_modules(input.bitcode).map_err(fail)? {
            files.push(Self {
                name: input.name,
                order,
                bitcode: Bitcode::open(bytes).map_err(fail)?,
                decoded: None,
            });
        }
        Ok(files)
    }

    /// Decodes everything but the function bodies, unless that is done.
    pub fn decode(&mut self) -> Result<(), Error> {
        if self.decoded.is_none() {
            let _step = debug_span!("decode module").entered();
            let fail = |error| unreadable(self.name, &error);
            let module = self.bitcode.read_module().map_err(fail)?;
            let metadata = self.bitcode.read_metadata(&module).map_err(fail)?;
            self.decoded = Some((module, metadata));
        }
        Ok(())
    }

    /// The tables of a file that is decoded.
    pub fn scope(&self) -> Scope<'_> {
        let (module, metadata) = self.tables();
        Scope {
            module,
            metadata,
            body: None,
        }
    }

    fn tables(&self) -> &(Module<'a>, Metadata<'a>) {
        let decoded = self.decoded.as_ref();
        decoded.expect("a file is decoded before its globals are read")
    }

    /// Reads a global of a file that is decoded.
    pub fn read(&self, id: GlobalId) -> Result<Contents<'a>, Error> {
        let (module, metadata) = self.tables();
        let global = &module.globals[id];
        if global.is_function() && global.is_definition() {
            let _step = debug_span!("decode function").entered();
            let body = self.bitcode.read_body(module, metadata, id);
            let body = body.map_err(|error| unreadable(self.name, &error))?;
            return Ok(Contents::Function(Box::new(body)));
        }
        let references = match global.initializer_or_target() {
            Some(value) => self.globals_in(value),
            None => Vec::new(),
        };
        Ok(Contents::Data(references))
    }

    /// The globals that a constant is made of.
    fn globals_in(&self, constant: ValueId) -> Vec<GlobalId> {
        let mut globals = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = vec![constant];
        while let Some(value) = pending.pop() {
            match self.scope().value(value) {
                Value::Global(global) => globals.push(global),
                Value::Constant(constant, table) => {
                    table.for_each_operand(constant.kind, |operand| {
                        if seen.insert(operand) {
                            pending.push(operand);
                        }
                    });
                }
                Value::Argument(_) | Value::Instruction(_) => {}
            }
        }
        globals
    }
}

fn unreadable(file: &str, error: &syclink_bitcode::Error) -> Error {
    let detail = format!("{file}: cannot read its device code: {error}");
    if error.is_unsupported() {
        Error::Unsupported {
            reason: Reason::Bitcode,
            detail,
        }
    } else {
        Error::Input(detail)
    }
}
