//! The records of compile units, functions, blocks and variables.

use smallvec::smallvec;
use syclink_ir::NodeId;

use super::Instruction;
use super::record::{Record, code, flag};
use super::types::with_access;
use super::writer::{Fixed, Ids, Pending, Writer};

impl<'a> Writer<'_, 'a> {
    /// The instruction for a record whose id will be `id`, if it is a scope or a local variable.
    pub fn describe_scope(&mut self, id: u32, record: Record<'a>) -> Option<(Instruction, Ids)> {
        Some(match record.code {
            code::COMPILE_UNIT => (Instruction::CompilationUnit, self.compile_unit(record)),
            code::SUBPROGRAM => self.subprogram(id, record),
            code::LEXICAL_BLOCK => {
                let (source, parent) = (self.source(record.file()), self.parent(record.node(1)));
                (
                    Instruction::LexicalBlock,
                    smallvec![source, self.field(record, 3), self.field(record, 4), parent],
                )
            }
            code::LEXICAL_BLOCK_FILE => {
                let (source, parent) = (self.source(record.file()), self.parent(record.node(1)));
                (
                    Instruction::LexicalBlockDiscriminator,
                    smallvec![source, self.field(record, 3), parent],
                )
            }
            code::NAMESPACE => {
                let (source, zero, parent) = (
                    self.source(None),
                    self.number(0),
                    self.parent(record.node(1)),
                );
                let is_inline = self.integer(1, record.number(0) & 2);
                (
                    Instruction::LexicalBlock,
                    smallvec![source, zero, zero, parent, self.text(record, 2), is_inline],
                )
            }
            code::LOCATION => {
                let mut operands: Ids = smallvec![
                    self.field(record, 1),
                    self.field(record, 2),
                    self.parent(record.node(3))
                ];
                operands.extend(record.node(4).map(|outer| self.record(Some(outer))));
                (Instruction::InlinedAt, operands)
            }
            code::LOCAL_VARIABLE => {
                let (name, ty, source) = (
                    self.text(record, 2),
                    self.record(record.node(5)),
                    self.source(record.node(3)),
                );
                let (line, column, parent) = (
                    self.field(record, 4),
                    self.number(0),
                    self.parent(record.node(1)),
                );
                let mut operands: Ids = smallvec![
                    name,
                    ty,
                    source,
                    line,
                    column,
                    parent,
                    self.number(record.flags(7))
                ];
                // Consumers read this one as a literal.
                operands.extend(Some(record.number(6) as u32).filter(|&argument| argument != 0));
                (Instruction::LocalVariable, operands)
            }
            _ => return None,
        })
    }

    /// The id of a scope. What is in no scope, or in one that has no record here, such as a file or
    /// a Clang module, is in the compile unit. Consumers crash on a record that leads to none.
    fn parent(&mut self, node: Option<NodeId>) -> u32 {
        const SCOPES: [u32; 7] = [
            code::COMPILE_UNIT,
            code::NAMESPACE,
            code::COMPOSITE_TYPE,
            code::DERIVED_TYPE,
            code::SUBPROGRAM,
            code::LEXICAL_BLOCK,
            code::LEXICAL_BLOCK_FILE,
        ];
        let is_scope = |&node: &NodeId| {
            Record::at(self.scope, node).is_some_and(|record| SCOPES.contains(&record.code))
        };
        self.record(
            node.filter(is_scope)
                .or_else(|| self.scope.metadata.named("llvm.dbg.cu").first().copied()),
        )
    }

    /// Consumers recurse without end if a function's result can lead to a type inside that
    /// function. Such a type is moved out.
    pub fn parent_of_type(&mut self, record: Record<'a>) -> u32 {
        const MAX_BLOCK_DEPTH: usize = 256;
        let is_block = |scope: &Record<'_>| {
            matches!(scope.code, code::LEXICAL_BLOCK | code::LEXICAL_BLOCK_FILE)
        };
        let enclosing = std::iter::successors(record.record(5), |block| block.record(1))
            .take(MAX_BLOCK_DEPTH)
            .find(|it| !is_block(it));
        let signature = enclosing
            .filter(|scope| scope.code == code::SUBPROGRAM)
            .and_then(|function| function.record(6));
        let result =
            signature.and_then(|signature| Record::at(self.scope, (*signature.list(2).first()?)?));
        self.parent(
            record
                .node(5)
                .filter(|_| result.is_none_or(|result| result.code == code::BASIC_TYPE)),
        )
    }

    fn compile_unit(&mut self, record: Record<'a>) -> Ids {
        const FORMAT_VERSION: u32 = 0x10000;
        // Consumers look for these two, which matter only to split DWARF.
        self.fixed(Fixed::BuildIdentity, |this| {
            let (identifier, flags, path) = (this.string(b"0"), this.number(1), this.empty_text());
            this.add(Instruction::BuildIdentifier, &[identifier, flags]);
            this.add(Instruction::StoragePath, &[path])
        });
        let scope = self.scope;
        let dwarf_version = scope
            .metadata
            .named("llvm.module.flags")
            .iter()
            .find_map(|&flag| match *scope.tuple(flag) {
                [_, key, version] if scope.node_text(key) == Some(b"Dwarf Version") => {
                    scope.node_integer(version)
                }
                _ => None,
            });
        let language = match record.number(1) {
            0x02 => 210, // C
            0x0C => 211, // C99
            0x1D => 212, // C11
            0x2C => 213, // C17
            0x19 => 215, // C++03
            0x1A => 216, // C++11
            0x21 => 217, // C++14
            0x2A => 218, // C++17
            0x2B => 219, // C++20
            0x15 => spirv::SourceLanguage::OpenCL_C as u32,
            _ => 214, // C++
        };
        let (format, dwarf) = (
            self.number(FORMAT_VERSION),
            self.size(dwarf_version.unwrap_or(4)),
        );
        smallvec![
            format,
            dwarf,
            self.source(record.node(2)),
            self.number(language),
            self.text(record, 3)
        ]
    }

    fn subprogram(&mut self, id: u32, record: Record<'a>) -> (Instruction, Ids) {
        let own_flags = [
            (4, flag::LOCAL),
            (8, flag::DEFINITION),
            (16, flag::OPTIMIZED),
        ];
        let own_flags = own_flags
            .into_iter()
            .filter(|(bit, _)| record.number(9) & bit != 0)
            .map(|(_, flag)| flag);
        let flags = with_access(
            own_flags.fold(record.flags(11), |all, flag| all | flag),
            record.record(1),
        );
        let (ty, parent) = if self.keeps_variables() {
            self.pending.extend([
                Pending::TemplateParameters(id, record.list(13)),
                Pending::Variables(record.list(15)),
            ]);
            let in_scope = record
                .record(1)
                .is_some_and(|scope| scope.code != code::FILE);
            (
                self.record(record.node(6)),
                self.parent(record.node(if in_scope { 1 } else { 12 })),
            )
        } else {
            let no_signature = self.fixed(Fixed::NoSignature, |this| {
                let operands = [this.number(0), this.void()];
                this.add(Instruction::TypeFunction, &operands)
            });
            (no_signature, self.parent(record.node(12)))
        };
        let (name, source, line, column) = (
            self.text(record, 2),
            self.source(record.file()),
            self.field(record, 5),
            self.number(0),
        );
        let mut operands: Ids = smallvec![
            name,
            ty,
            source,
            line,
            column,
            parent,
            self.text(record, 3),
            self.number(flags)
        ];
        if flags & flag::DEFINITION == 0 {
            return (Instruction::FunctionDeclaration, operands);
        }
        operands.push(self.field(record, 7));
        operands.extend(
            record
                .node(14)
                .filter(|_| self.keeps_variables())
                .map(|declaration| self.record(Some(declaration))),
        );
        (Instruction::Function, operands)
    }

    pub fn entry_point(&mut self, subprogram: NodeId) -> u32 {
        let node = Record::at(self.scope, subprogram).and_then(|function| function.node(12));
        let Some(unit) = node.and_then(|unit| Record::at(self.scope, unit)) else {
            return self.nothing();
        };
        let operands = [
            self.record(Some(subprogram)),
            self.record(node),
            self.text(unit, 3),
            self.text(unit, 5),
        ];
        self.add(Instruction::EntryPoint, &operands)
    }

    /// Describes the variable whose id is `variable`, from the `DIGlobalVariableExpression` that is
    /// attached to it.
    pub fn global_variable(&mut self, attached: NodeId, variable: u32) -> u32 {
        let attached = Record::at(self.scope, attached)
            .filter(|it| it.code == code::GLOBAL_VARIABLE_EXPRESSION);
        let Some(record) = attached
            .and_then(|it| it.record(1))
            .filter(|it| it.code == code::GLOBAL_VARIABLE)
        else {
            return self.nothing();
        };
        let (name, ty, source) = (
            self.text(record, 2),
            self.record(record.node(6)),
            self.source(record.node(4)),
        );
        let (line, column, parent) = (
            self.field(record, 5),
            self.number(0),
            self.parent(record.node(1)),
        );
        let flags = self.number(
            flag::DEFINITION
                | if record.number(7) != 0 {
                    flag::LOCAL
                } else {
                    0
                },
        );
        let operands = [
            name,
            ty,
            source,
            line,
            column,
            parent,
            self.text(record, 3),
            variable,
            flags,
        ];
        self.add(Instruction::GlobalVariable, &operands)
    }
}
