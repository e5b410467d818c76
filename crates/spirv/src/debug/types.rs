//! The records of types and template parameters.

use smallvec::smallvec;
use spirv::StorageClass;

use super::Instruction;
use super::record::{Record, code, flag, tag};
use super::writer::{Ids, Pending, Writer};

impl<'a> Writer<'_, 'a> {
    /// The instruction for a record whose id will be `id`, if it is a type or a part of one.
    pub fn describe_type(&mut self, id: u32, record: Record<'a>) -> Option<(Instruction, Ids)> {
        Some(match record.code {
            code::BASIC_TYPE => {
                let encoding = match record.number(5) {
                    0x01 => 1,        // address
                    0x02 => 2,        // Boolean
                    0x03 => 8,        // complex
                    0x04 => 3,        // float
                    0x05 => 4,        // signed
                    0x06 => 5,        // signed character
                    0x07 | 0x10 => 6, // unsigned, Unicode
                    0x08 => 7,        // unsigned character
                    _ => 0,
                };
                (
                    Instruction::TypeBasic,
                    smallvec![
                        self.text(record, 2),
                        self.field(record, 3),
                        self.number(encoding),
                        self.number(0)
                    ],
                )
            }
            code::DERIVED_TYPE => self.derived_type(record)?,
            code::COMPOSITE_TYPE => self.composite_type(id, record)?,
            code::SUBROUTINE_TYPE => {
                let mut operands: Ids = smallvec![self.number(record.flags(1))];
                operands.extend(record.list(2).iter().map(|&ty| self.record(ty)));
                operands.extend(record.list(2).is_empty().then(|| self.void()));
                (Instruction::TypeFunction, operands)
            }
            code::SUBRANGE => {
                let bounds = [2, 3, 1].map(|field| {
                    self.constant(record, field)
                        .unwrap_or_else(|| self.nothing())
                });
                (Instruction::TypeSubrange, Ids::from_slice(&bounds))
            }
            code::TEMPLATE_TYPE | code::TEMPLATE_VALUE => self.template_parameter(record),
            _ => return None,
        })
    }

    /// The source, line and column of a derived or composite type.
    fn position(&mut self, record: Record<'a>) -> [u32; 3] {
        [
            self.source(record.node(3)),
            self.field(record, 4),
            self.number(0),
        ]
    }

    fn derived_type(&mut self, record: Record<'a>) -> Option<(Instruction, Ids)> {
        let base = self.record(record.node(6));
        let mut qualifier = |qualifier| {
            (
                Instruction::TypeQualifier,
                smallvec![base, self.number(qualifier)],
            )
        };
        Some(match record.number(1) {
            tag::CONST => qualifier(0),
            tag::VOLATILE => qualifier(1),
            tag::RESTRICT => qualifier(2),
            tag::ATOMIC => qualifier(3),
            tag @ (tag::POINTER | tag::REFERENCE | tag::RVALUE_REFERENCE) => {
                let space = record
                    .number(12)
                    .checked_sub(1)
                    .map(|space| syclink_ir::AddressSpace(space as u32));
                let class = space.and_then(|space| crate::lower::storage_class(space).ok());
                let kind = match tag {
                    tag::REFERENCE => flag::LVALUE_REFERENCE,
                    tag::RVALUE_REFERENCE => flag::RVALUE_REFERENCE,
                    _ => 0,
                };
                let class = self.number(class.map_or(u32::MAX, |class: StorageClass| class as u32));
                (
                    Instruction::TypePointer,
                    smallvec![base, class, self.number(record.flags(10) | kind)],
                )
            }
            tag::POINTER_TO_MEMBER => (
                Instruction::TypePointerToMember,
                smallvec![base, self.record(record.node(11))],
            ),
            tag::TYPEDEF | tag::TEMPLATE_ALIAS => {
                let [source, line, column] = self.position(record);
                (
                    Instruction::Typedef,
                    smallvec![
                        self.text(record, 2),
                        base,
                        source,
                        line,
                        column,
                        self.parent_of_type(record)
                    ],
                )
            }
            tag::INHERITANCE => {
                let flags = self.number(record.flags(10));
                (
                    Instruction::TypeInheritance,
                    smallvec![base, self.field(record, 9), self.field(record, 7), flags],
                )
            }
            tag::MEMBER | tag::VARIABLE => {
                let ([source, line, column], flags) = (
                    self.position(record),
                    with_access(record.flags(10), record.record(5)),
                );
                let (offset, size) = (self.field(record, 9), self.field(record, 7));
                let mut operands: Ids = smallvec![
                    self.text(record, 2),
                    base,
                    source,
                    line,
                    column,
                    offset,
                    size,
                    self.number(flags)
                ];
                if flags & flag::STATIC_MEMBER != 0 {
                    operands.extend(self.constant(record, 11));
                }
                (Instruction::TypeMember, operands)
            }
            _ => return None,
        })
    }

    fn composite_type(&mut self, id: u32, record: Record<'a>) -> Option<(Instruction, Ids)> {
        let scope = self.scope;
        let elements = record
            .list(11)
            .iter()
            .filter_map(|&node| Some((node, Record::at(scope, node?)?)));
        let kind = match record.number(1) {
            tag::ARRAY => {
                const VECTOR: u64 = 1 << 11;
                let mut operands: Ids = smallvec![self.record(record.node(6))];
                if record.number(10) & VECTOR != 0 {
                    operands.push(self.field(elements.map(|(_, subrange)| subrange).next()?, 1));
                    return Some((Instruction::TypeVector, operands));
                }
                operands.extend(elements.map(|(subrange, _)| self.record(subrange)));
                return Some((Instruction::TypeArray, operands));
            }
            tag::ENUMERATION => None,
            tag::CLASS => Some(0),
            tag::STRUCTURE => Some(1),
            tag::UNION => Some(2),
            _ => return None,
        };
        let (name, [source, line, column], parent) = (
            self.text(record, 2),
            self.position(record),
            self.parent_of_type(record),
        );
        let (size, flags) = (self.field(record, 7), self.number(record.flags(10)));
        let Some(kind) = kind else {
            let underlying = if record.node(6).is_some() {
                self.record(record.node(6))
            } else {
                self.void()
            };
            let mut operands: Ids =
                smallvec![name, underlying, source, line, column, parent, size, flags];
            for (_, enumerator) in elements.filter(|(_, element)| element.code == code::ENUMERATOR)
            {
                let value = self.size(value_of_enumerator(enumerator));
                operands.extend([value, self.text(enumerator, 2)]);
            }
            return Some((Instruction::TypeEnum, operands));
        };
        let identifier = if record.node(15).is_some() {
            self.text(record, 15)
        } else {
            self.nothing()
        };
        let mut operands: Ids = smallvec![
            name,
            self.number(kind),
            source,
            line,
            column,
            parent,
            identifier,
            size,
            flags
        ];
        // A method that the image contains names the class as its parent, which is all that a
        // debugger needs.
        let is_data = |element: &Record<'_>| {
            element.code == code::DERIVED_TYPE
                && matches!(
                    element.number(1),
                    tag::MEMBER | tag::VARIABLE | tag::INHERITANCE
                )
        };
        operands.extend(
            elements
                .filter(|(_, element)| is_data(element))
                .map(|(member, _)| self.record(member)),
        );
        self.pending
            .push(Pending::TemplateParameters(id, record.list(14)));
        Some((Instruction::TypeComposite, operands))
    }

    fn template_parameter(&mut self, record: Record<'a>) -> (Instruction, Ids) {
        let (nothing, zero) = (self.nothing(), self.number(0));
        if record.code == code::TEMPLATE_TYPE {
            let (name, ty) = (self.text(record, 1), self.record(record.node(2)));
            return (
                Instruction::TemplateParameter,
                smallvec![name, ty, nothing, nothing, zero, zero],
            );
        }
        let name = self.text(record, 2);
        match record.number(1) {
            tag::TEMPLATE_TEMPLATE_PARAMETER => (
                Instruction::TemplateTemplateParameter,
                smallvec![name, self.text(record, 5), nothing, zero, zero],
            ),
            tag::TEMPLATE_PARAMETER_PACK => {
                let parameters = record
                    .list(5)
                    .iter()
                    .map(|&parameter| self.record(parameter));
                (
                    Instruction::TemplateParameterPack,
                    [name, nothing, zero, zero]
                        .into_iter()
                        .chain(parameters)
                        .collect(),
                )
            }
            _ => {
                let (ty, value) = (
                    self.record(record.node(3)),
                    self.constant(record, 5).unwrap_or(nothing),
                );
                (
                    Instruction::TemplateParameter,
                    smallvec![name, ty, value, nothing, zero, zero],
                )
            }
        }
    }
}

/// LLVM leaves out the access that is the default in a class or struct; SPIR-V states it.
pub(super) fn with_access(flags: u32, parent: Option<Record<'_>>) -> u32 {
    match parent.filter(|parent| parent.code == code::COMPOSITE_TYPE && flags & flag::PUBLIC == 0) {
        Some(class) if class.number(1) == tag::CLASS => flags | flag::PRIVATE,
        Some(_) => flags | flag::PUBLIC,
        None => flags,
    }
}

/// As 64 bits, which is how consumers take it (`writeDIEnumerator` in LLVM's `BitcodeWriter.cpp`).
fn value_of_enumerator(enumerator: Record<'_>) -> u64 {
    const IS_UNSIGNED: u64 = 2;
    let (flags, width, encoded) = (
        enumerator.number(0),
        enumerator.number(1),
        enumerator.number(3),
    );
    // The sign of the 64-bit word is in the lowest bit.
    let bits = if encoded & 1 != 0 {
        (encoded >> 1).wrapping_neg() | 1 << 63
    } else {
        encoded >> 1
    };
    if flags & IS_UNSIGNED != 0 || !(1..64).contains(&width) {
        return bits;
    }
    let unused = 64 - width;
    ((bits << unused).cast_signed() >> unused).cast_unsigned()
}
