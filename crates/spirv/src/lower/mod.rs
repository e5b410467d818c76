//! Translates one function or variable.
//!
//! LLVM's pointers say nothing of what they point to, and SPIR-V's must. A pointer keeps the type
//! that it was made with (by a variable or an address computation), and is cast where a use needs
//! another. Where two fragments must agree, in signatures and in memory, it points to bytes.
//! Consumers drop the casts as they read.

mod aliasing;
mod atomic;
mod builtin;
mod builtin_table;
mod builtin_variable;
mod call;
mod constant;
mod control_flow;
mod debug;
mod decoration;
mod float_intrinsic;
mod function;
mod instruction;
mod integer_intrinsic;
mod intrinsic;
mod kernel;
mod loop_hints;
mod matrix;
mod memory;
mod open_cl;
mod spec_constant;
mod types;
mod variable;

pub use open_cl::is_open_cl_function;

use rustc_hash::FxHashMap;
use syclink_ir::{GlobalId, GlobalKind, NodeId, Scope, TypeId, ValueId};

pub(crate) use self::builtin_variable::builtin_variable_name;
use self::control_flow::Flow;

use crate::builder::{Builder, Ty, Val};
use crate::error::{Result, ill_formed, unsupported};
use crate::fragment::{Fragment, Word};
use crate::options::Options;
use crate::subject::{Subject, Target};

/// Makes fragments. It keeps its buffers from one to the next, so each thread should have one.
#[derive(Default)]
pub struct Translator {
    builder: Builder,
    known: Known,
    flow: Flow,
}

/// What has been translated for the fragment at hand.
#[derive(Default)]
struct Known {
    /// By the address of the type's module, since a symbol's type may come from any.
    types: FxHashMap<(usize, TypeId), Ty>,
    /// The module's constants and globals.
    shared_values: FxHashMap<ValueId, Val>,
    /// The body's values, from its first argument on.
    local_values: Vec<Option<Val>>,
    /// The casts of pointers, with the label of the block that holds each.
    casts: FxHashMap<(Word, Ty), (Word, Word)>,
    aliasing: FxHashMap<NodeId, Word>,
}

/// The translation of one subject.
struct Lowering<'t, 'a> {
    out: &'t mut Builder,
    known: &'t mut Known,
    flow: &'t mut Flow,
    subject: &'t Subject<'a>,
    scope: Scope<'a>,
    options: &'t Options,
    /// The subject's own id.
    id: Word,
}

impl Translator {
    /// Translates a definition.
    pub fn define(&mut self, subject: &Subject<'_>, options: &Options) -> Result<Fragment> {
        self.translate(subject, options, true)
    }

    /// Translates a declaration, or a definition as if it were one.
    pub fn declare(&mut self, subject: &Subject<'_>, options: &Options) -> Result<Fragment> {
        self.translate(subject, options, false)
    }

    fn translate(
        &mut self,
        subject: &Subject<'_>,
        options: &Options,
        defined: bool,
    ) -> Result<Fragment> {
        let Self {
            builder,
            known,
            flow,
        } = self;
        let scope = subject.scope;
        if scope.module.pointer_bits() != 64 {
            return Err(unsupported("32-bit pointers"));
        }
        known.types.clear();
        known.shared_values.clear();
        known.local_values.clear();
        known.casts.clear();
        known.aliasing.clear();
        flow.clear();
        let id = builder.start(subject.symbol);
        builder.summary.source = source_language(scope);

        let mut lowering = Lowering {
            out: builder,
            known,
            flow,
            subject,
            scope,
            options,
            id,
        };
        match scope.module.globals[subject.global].kind {
            GlobalKind::Function { .. } => lowering.function(scope.body.filter(|_| defined))?,
            GlobalKind::Variable {
                initializer,
                constant,
                ..
            } => {
                lowering.variable(initializer.filter(|_| defined), constant)?;
            }
            GlobalKind::Alias { .. } => return Err(unsupported("an alias of an expression")),
        }
        builder.finish(options)
    }
}

impl<'a> Lowering<'_, 'a> {
    fn target(&self, global: GlobalId) -> Result<Target<'a>> {
        (self.subject.resolve)(global).ok_or_else(ill_formed)
    }

    /// The subject, seen as a target.
    fn itself(&self) -> Target<'a> {
        let module = self.scope.module;
        Target {
            symbol: self.subject.symbol,
            module,
            global: &module.globals[self.subject.global],
        }
    }

    /// The numbers in a metadata tuple.
    fn numbers(&self, node: NodeId) -> impl Iterator<Item = u32> + use<'a> {
        let scope = self.scope;
        scope
            .tuple(node)
            .iter()
            .filter_map(move |&operand| Some(scope.node_integer(operand)? as u32))
    }
}

fn source_language(scope: Scope<'_>) -> Option<[u32; 2]> {
    match *scope.tuple(*scope.metadata.named("spirv.Source").first()?) {
        [language, version, ..] => Some([
            scope.node_integer(language)? as u32,
            scope.node_integer(version)? as u32,
        ]),
        _ => None,
    }
}
