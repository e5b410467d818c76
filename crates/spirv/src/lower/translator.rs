//! Where the translation of a function or a variable starts.

use syclink_ir::{GlobalKind, Scope};

use super::flow::Flow;
use super::lowering::{Known, Lowering};
use crate::builder::Builder;
use crate::error::{Result, unsupported};
use crate::fragment::Fragment;
use crate::options::Options;
use crate::subject::Subject;

/// Makes fragments. It keeps its buffers from one to the next, so each thread should have one.
#[derive(Default)]
pub struct Translator {
    builder: Builder,
    known: Known,
    flow: Flow,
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
        known.clear();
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
            GlobalKind::Function { .. } if defined => lowering.function(scope.body)?,
            GlobalKind::Function { .. } => lowering.function(None)?,
            GlobalKind::Variable {
                initializer,
                constant,
                ..
            } => {
                let initializer = if defined { initializer } else { None };
                lowering.variable(initializer, constant)?;
            }
            GlobalKind::Alias { .. } => return Err(unsupported("an alias of an expression")),
        }
        builder.finish(options)
    }
}

/// The language of a module and its version, for `OpSource`.
fn source_language(scope: Scope<'_>) -> Option<[u32; 2]> {
    let &source = scope.metadata.named("spirv.Source").first()?;
    let &[language, version] = scope.tuple(source).first_chunk()?;
    Some([
        scope.node_integer(language)? as u32,
        scope.node_integer(version)? as u32,
    ])
}
