//! The records of compile units, functions, blocks and variables.
//!
//! Operands are written as they are asked for, so the order of the lines here decides the ids.

use smallvec::smallvec;
use syclink_ir::debug::{self, Record};
use syclink_ir::{NodeId, Scope};

use super::dwarf;
use super::set::{Flags, Instruction};
use super::writer::{Description, Ids, Pending, Singleton, Writer};

/// The version of the instruction set: 1.0.
const FORMAT_VERSION: u32 = 1 << 16;
/// For a module whose flags name none.
const DEFAULT_DWARF_VERSION: u64 = 4;
/// Damaged metadata may nest blocks in a cycle.
const MAX_BLOCK_DEPTH: usize = 256;

impl<'a> Writer<'_, 'a> {
    /// The instruction for a record whose id will be `id`, if it is a scope, a location or a local
    /// variable.
    pub fn describe_scope(&mut self, id: u32, record: Record<'a>) -> Option<Description> {
        Some(match record {
            Record::CompileUnit(unit) => self.compile_unit(unit),
            Record::Subprogram(function) => self.subprogram(id, function),
            Record::LexicalBlock(block) => self.lexical_block(block),
            Record::LexicalBlockFile(block) => self.lexical_block_file(block),
            Record::Namespace(namespace) => self.namespace(namespace),
            Record::Location(location) => self.inlined_at(location),
            Record::LocalVariable(variable) => self.local_variable(variable),
            _ => return None,
        })
    }

    /// The id of a scope. What is in no scope, or in one that has no record here, such as a file or
    /// a Clang module, is in the compile unit. Consumers crash on a record that leads to no compile
    /// unit.
    fn parent(&mut self, node: Option<NodeId>) -> u32 {
        match Record::at(self.scope, node) {
            Some(
                Record::CompileUnit(_)
                | Record::Namespace(_)
                | Record::CompositeType(_)
                | Record::DerivedType(_)
                | Record::Subprogram(_)
                | Record::LexicalBlock(_)
                | Record::LexicalBlockFile(_),
            ) => self.record(node),
            _ => {
                let units = self.scope.metadata.compile_units();
                self.record(units.first().copied())
            }
        }
    }

    /// The id of the scope of a type. Consumers recurse without end if a function's result can lead
    /// to a type inside that function, so such a type moves to the compile unit.
    pub fn parent_of_type(&mut self, declared_in: Option<NodeId>) -> u32 {
        let function = enclosing_function(self.scope, declared_in);
        let result = function.and_then(|function| result_type(self.scope, function));
        match result {
            None | Some(Record::BasicType(_)) => self.parent(declared_in),
            Some(_) => self.parent(None),
        }
    }

    fn compile_unit(&mut self, unit: debug::CompileUnit<'a>) -> Description {
        // Consumers look for these two, which matter only to split DWARF.
        self.singleton(Singleton::BuildIdentity, |writer| {
            let identifier = writer.string(b"0");
            let flags = writer.number(1);
            let path = writer.empty_text();
            writer.add(Instruction::BuildIdentifier, &[identifier, flags]);
            writer.add(Instruction::StoragePath, &[path])
        });
        let format = self.number(FORMAT_VERSION);
        let dwarf_version =
            self.wide_number(dwarf_version(self.scope).unwrap_or(DEFAULT_DWARF_VERSION));
        let source = self.source(unit.file());
        let language = self.number(dwarf::language(unit.language()) as u32);
        let producer = self.text(unit.producer());
        let operands = smallvec![format, dwarf_version, source, language, producer];
        (Instruction::CompilationUnit, operands)
    }

    fn subprogram(&mut self, id: u32, function: debug::Subprogram<'a>) -> Description {
        let class = debug::CompositeType::at(self.scope, function.scope());
        let flags = Flags::from(function.flags()) | Flags::from(function.subprogram_flags());
        let flags = flags.with_default_access(class);

        let ty;
        let parent;
        if self.keeps_variables() {
            let parameters = self.scope.tuple(function.template_parameters());
            let variables = self.scope.tuple(function.retained_nodes());
            self.pending
                .push(Pending::TemplateParameters(id, parameters));
            self.pending.push(Pending::Variables(variables));
            ty = self.record(function.ty());
            parent = match Record::at(self.scope, function.scope()) {
                None | Some(Record::File(_)) => self.parent(function.unit()),
                Some(_) => self.parent(function.scope()),
            };
        } else {
            ty = self.empty_signature();
            parent = self.parent(function.unit());
        }

        let name = self.text(function.name());
        let source = self.source(function.file());
        let line = self.wide_number(function.line());
        let column = self.number(0);
        let mut operands: Ids = smallvec![name, ty, source, line, column, parent];
        operands.push(self.text(function.linkage_name()));
        operands.push(self.flags(flags));
        if !flags.contains(Flags::DEFINITION) {
            return (Instruction::FunctionDeclaration, operands);
        }
        operands.push(self.wide_number(function.scope_line()));
        if self.keeps_variables() && function.declaration().is_some() {
            operands.push(self.record(function.declaration()));
        }
        (Instruction::Function, operands)
    }

    /// The type that every function has when types are not kept.
    fn empty_signature(&mut self) -> u32 {
        self.singleton(Singleton::EmptySignature, |writer| {
            let flags = writer.flags(Flags::empty());
            writer.add(Instruction::TypeFunction, &[flags, writer.void()])
        })
    }

    fn lexical_block(&mut self, block: debug::LexicalBlock<'a>) -> Description {
        let source = self.source(block.file());
        let parent = self.parent(block.scope());
        let line = self.wide_number(block.line());
        let column = self.wide_number(block.column());
        let operands = smallvec![source, line, column, parent];
        (Instruction::LexicalBlock, operands)
    }

    fn lexical_block_file(&mut self, block: debug::LexicalBlockFile<'a>) -> Description {
        let source = self.source(block.file());
        let parent = self.parent(block.scope());
        let discriminator = self.wide_number(block.discriminator());
        let operands = smallvec![source, discriminator, parent];
        (Instruction::LexicalBlockDiscriminator, operands)
    }

    /// A namespace is a block with a name and without a position.
    fn namespace(&mut self, namespace: debug::Namespace<'a>) -> Description {
        let source = self.source(None);
        let zero = self.number(0);
        let parent = self.parent(namespace.scope());
        let is_inline = self.boolean(namespace.is_inline());
        let name = self.text(namespace.name());
        let operands = smallvec![source, zero, zero, parent, name, is_inline];
        (Instruction::LexicalBlock, operands)
    }

    /// A location needs a record only if it is the site of an inlined call.
    fn inlined_at(&mut self, location: debug::Location<'a>) -> Description {
        let line = self.wide_number(location.line());
        let column = self.wide_number(location.column());
        let parent = self.parent(location.scope());
        let mut operands: Ids = smallvec![line, column, parent];
        if location.inlined_at().is_some() {
            operands.push(self.record(location.inlined_at()));
        }
        (Instruction::InlinedAt, operands)
    }

    fn local_variable(&mut self, variable: debug::LocalVariable<'a>) -> Description {
        let name = self.text(variable.name());
        let ty = self.record(variable.ty());
        let source = self.source(variable.file());
        let line = self.wide_number(variable.line());
        let column = self.number(0);
        let parent = self.parent(variable.scope());
        let flags = self.flags(variable.flags());
        let mut operands: Ids = smallvec![name, ty, source, line, column, parent, flags];
        // Consumers read this operand as a literal, rather than as the id of a constant.
        let argument = variable.argument() as u32;
        if argument != 0 {
            operands.push(argument);
        }
        (Instruction::LocalVariable, operands)
    }

    pub fn entry_point(&mut self, subprogram: NodeId) -> u32 {
        let function = debug::Subprogram::at(self.scope, subprogram);
        let unit_node = function.and_then(debug::Subprogram::unit);
        let Some(unit) = debug::CompileUnit::at(self.scope, unit_node) else {
            return self.nothing();
        };
        let operands = [
            self.record(Some(subprogram)),
            self.record(unit_node),
            self.text(unit.producer()),
            self.text(unit.command_line()),
        ];
        self.add(Instruction::EntryPoint, &operands)
    }

    /// Describes the variable whose id is `id`, from the `DIGlobalVariableExpression` that is
    /// attached to it.
    pub fn global_variable(&mut self, attached: NodeId, id: u32) -> u32 {
        let attached = debug::GlobalVariableExpression::at(self.scope, attached);
        let node = attached.and_then(debug::GlobalVariableExpression::variable);
        let Some(variable) = debug::GlobalVariable::at(self.scope, node) else {
            return self.nothing();
        };
        let mut flags = Flags::DEFINITION;
        flags.set(Flags::LOCAL, variable.is_local() != 0);

        let name = self.text(variable.name());
        let ty = self.record(variable.ty());
        let source = self.source(variable.file());
        let line = self.wide_number(variable.line());
        let column = self.number(0);
        let parent = self.parent(variable.scope());
        let flags = self.flags(flags);
        let linkage_name = self.text(variable.linkage_name());
        let operands = [
            name,
            ty,
            source,
            line,
            column,
            parent,
            linkage_name,
            id,
            flags,
        ];
        self.add(Instruction::GlobalVariable, &operands)
    }
}

/// The function that a scope is, or is a block of.
fn enclosing_function(scope: Scope<'_>, mut node: Option<NodeId>) -> Option<debug::Subprogram<'_>> {
    for _ in 0..MAX_BLOCK_DEPTH {
        node = match Record::at(scope, node)? {
            Record::Subprogram(function) => return Some(function),
            Record::LexicalBlock(block) => block.scope(),
            Record::LexicalBlockFile(block) => block.scope(),
            _ => return None,
        };
    }
    None
}

/// `None` stands for `void`.
fn result_type<'a>(scope: Scope<'a>, function: debug::Subprogram<'a>) -> Option<Record<'a>> {
    let signature = debug::SubroutineType::at(scope, function.ty())?;
    Record::at(scope, scope.tuple_operand(signature.types(), 0))
}

fn dwarf_version(scope: Scope<'_>) -> Option<u64> {
    for &flag in scope.metadata.named("llvm.module.flags") {
        if let [_behaviour, key, value] = *scope.tuple(flag)
            && scope.node_text(key) == Some(b"Dwarf Version")
            && let Some(version) = scope.node_integer(value)
        {
            return Some(version);
        }
    }
    None
}
