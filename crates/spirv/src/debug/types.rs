//! The records of types and template parameters.
//!
//! Operands are written as they are asked for, so the order of the lines here decides the ids.

use gimli::constants as dw;
use smallvec::smallvec;
use syclink_ir::debug::{self, DebugFlags, Record};
use syclink_ir::{AddressSpace, NodeId};

use super::dwarf;
use super::set::{CompositeKind, Flags, Instruction, Qualifier};
use super::writer::{Description, Ids, Pending, Writer};
use crate::address_space::storage_class;

/// In the place of a pointer's storage class, this says that it is not known.
const NO_STORAGE_CLASS: u32 = u32::MAX;

impl<'a> Writer<'_, 'a> {
    /// The instruction for a record whose id will be `id`, if it is a type or a part of one.
    pub fn describe_type(&mut self, id: u32, record: Record<'a>) -> Option<Description> {
        match record {
            Record::BasicType(ty) => Some(self.basic_type(ty)),
            Record::DerivedType(ty) => self.derived_type(ty),
            Record::CompositeType(ty) => self.composite_type(id, ty),
            Record::SubroutineType(ty) => Some(self.function_type(ty)),
            Record::Subrange(subrange) => Some(self.subrange(subrange)),
            Record::TemplateType(parameter) => Some(self.template_type(parameter)),
            Record::TemplateValue(parameter) => Some(self.template_value(parameter)),
            _ => None,
        }
    }

    /// The source, line and column of a declaration. LLVM keeps no column for types.
    fn position(&mut self, file: Option<NodeId>, line: u64) -> [u32; 3] {
        [self.source(file), self.wide_number(line), self.number(0)]
    }

    fn basic_type(&mut self, ty: debug::BasicType<'a>) -> Description {
        let name = self.text(ty.name());
        let size = self.wide_number(ty.size());
        let encoding = self.number(dwarf::encoding(ty.encoding()) as u32);
        let flags = self.flags(Flags::empty());
        let operands = smallvec![name, size, encoding, flags];
        (Instruction::TypeBasic, operands)
    }

    fn function_type(&mut self, ty: debug::SubroutineType<'a>) -> Description {
        let mut operands: Ids = smallvec![self.flags(ty.flags())];
        let result_and_parameters = self.scope.tuple(ty.types());
        for &part in result_and_parameters {
            operands.push(self.record(part));
        }
        if result_and_parameters.is_empty() {
            operands.push(self.void());
        }
        (Instruction::TypeFunction, operands)
    }

    fn subrange(&mut self, range: debug::Subrange<'a>) -> Description {
        let mut operands = Ids::new();
        for bound in [range.lower_bound(), range.upper_bound(), range.count()] {
            operands.push(self.constant(bound).unwrap_or_else(|| self.nothing()));
        }
        (Instruction::TypeSubrange, operands)
    }

    fn derived_type(&mut self, ty: debug::DerivedType<'a>) -> Option<Description> {
        let base = self.record(ty.base_type());
        Some(match dwarf::tag(ty.tag()) {
            dw::DW_TAG_const_type => self.qualified(base, Qualifier::Const),
            dw::DW_TAG_volatile_type => self.qualified(base, Qualifier::Volatile),
            dw::DW_TAG_restrict_type => self.qualified(base, Qualifier::Restrict),
            dw::DW_TAG_atomic_type => self.qualified(base, Qualifier::Atomic),
            dw::DW_TAG_pointer_type => self.pointer(ty, base, Flags::empty()),
            dw::DW_TAG_reference_type => self.pointer(ty, base, Flags::LVALUE_REFERENCE),
            dw::DW_TAG_rvalue_reference_type => self.pointer(ty, base, Flags::RVALUE_REFERENCE),
            dw::DW_TAG_ptr_to_member_type => {
                let class = self.record(ty.extra_data());
                (Instruction::TypePointerToMember, smallvec![base, class])
            }
            dw::DW_TAG_typedef | dw::DW_TAG_template_alias => self.typedef(ty, base),
            dw::DW_TAG_inheritance => self.inheritance(ty, base),
            dw::DW_TAG_member | dw::DW_TAG_variable => self.member(ty, base),
            _ => return None,
        })
    }

    fn qualified(&mut self, base: u32, qualifier: Qualifier) -> Description {
        let qualifier = self.number(qualifier as u32);
        (Instruction::TypeQualifier, smallvec![base, qualifier])
    }

    fn pointer(
        &mut self,
        ty: debug::DerivedType<'a>,
        pointee: u32,
        reference: Flags,
    ) -> Description {
        let space = ty.address_space_plus_one().checked_sub(1);
        let class = space.and_then(|space| storage_class(AddressSpace(space as u32)).ok());
        let class = self.number(class.map_or(NO_STORAGE_CLASS, |class| class as u32));
        let flags = self.flags(Flags::from(ty.flags()) | reference);
        (Instruction::TypePointer, smallvec![pointee, class, flags])
    }

    fn typedef(&mut self, ty: debug::DerivedType<'a>, base: u32) -> Description {
        let [source, line, column] = self.position(ty.file(), ty.line());
        let name = self.text(ty.name());
        let parent = self.parent_of_type(ty.scope());
        let operands = smallvec![name, base, source, line, column, parent];
        (Instruction::Typedef, operands)
    }

    fn inheritance(&mut self, ty: debug::DerivedType<'a>, base: u32) -> Description {
        let flags = self.flags(ty.flags());
        let offset = self.wide_number(ty.offset());
        let size = self.wide_number(ty.size());
        let operands = smallvec![base, offset, size, flags];
        (Instruction::TypeInheritance, operands)
    }

    fn member(&mut self, member: debug::DerivedType<'a>, ty: u32) -> Description {
        let class = debug::CompositeType::at(self.scope, member.scope());
        let flags = Flags::from(member.flags()).with_default_access(class);

        let [source, line, column] = self.position(member.file(), member.line());
        let offset = self.wide_number(member.offset());
        let size = self.wide_number(member.size());
        let name = self.text(member.name());
        let mut operands: Ids = smallvec![name, ty, source, line, column, offset, size];
        operands.push(self.flags(flags));
        if flags.contains(Flags::STATIC_MEMBER)
            && let Some(value) = self.constant(member.extra_data())
        {
            operands.push(value);
        }
        (Instruction::TypeMember, operands)
    }

    fn composite_type(&mut self, id: u32, ty: debug::CompositeType<'a>) -> Option<Description> {
        let is_vector = ty.flags().contains(DebugFlags::VECTOR);
        match dwarf::tag(ty.tag()) {
            dw::DW_TAG_array_type if is_vector => self.vector(ty),
            dw::DW_TAG_array_type => Some(self.array(ty)),
            dw::DW_TAG_enumeration_type => Some(self.enumeration(ty)),
            dw::DW_TAG_class_type => Some(self.class(id, ty, CompositeKind::Class)),
            dw::DW_TAG_structure_type => Some(self.class(id, ty, CompositeKind::Structure)),
            dw::DW_TAG_union_type => Some(self.class(id, ty, CompositeKind::Union)),
            _ => None,
        }
    }

    fn vector(&mut self, ty: debug::CompositeType<'a>) -> Option<Description> {
        let scope = self.scope;
        let element = self.record(ty.base_type());
        let range = debug::Subrange::at(scope, scope.tuple_operand(ty.elements(), 0))?;
        let lanes = self.wide_number(scope.node_integer(range.count()).unwrap_or(0));
        Some((Instruction::TypeVector, smallvec![element, lanes]))
    }

    fn array(&mut self, ty: debug::CompositeType<'a>) -> Description {
        let mut operands: Ids = smallvec![self.record(ty.base_type())];
        for &dimension in self.scope.tuple(ty.elements()) {
            if Record::at(self.scope, dimension).is_some() {
                operands.push(self.record(dimension));
            }
        }
        (Instruction::TypeArray, operands)
    }

    fn enumeration(&mut self, ty: debug::CompositeType<'a>) -> Description {
        let name = self.text(ty.name());
        let [source, line, column] = self.position(ty.file(), ty.line());
        let parent = self.parent_of_type(ty.scope());
        let size = self.wide_number(ty.size());
        let flags = self.flags(ty.flags());
        let base = match ty.base_type() {
            Some(base) => self.record(Some(base)),
            None => self.void(),
        };
        let mut operands: Ids = smallvec![name, base, source, line, column, parent, size, flags];
        for &element in self.scope.tuple(ty.elements()) {
            if let Some(enumerator) = debug::Enumerator::at(self.scope, element) {
                // Consumers take the value as 64 bits, whatever the underlying type.
                operands.push(self.wide_number(enumerator.value()));
                operands.push(self.text(enumerator.name()));
            }
        }
        (Instruction::TypeEnum, operands)
    }

    fn class(&mut self, id: u32, ty: debug::CompositeType<'a>, kind: CompositeKind) -> Description {
        let name = self.text(ty.name());
        let [source, line, column] = self.position(ty.file(), ty.line());
        let parent = self.parent_of_type(ty.scope());
        let size = self.wide_number(ty.size());
        let flags = self.flags(ty.flags());
        let identifier = match ty.identifier() {
            Some(identifier) => self.text(Some(identifier)),
            None => self.nothing(),
        };
        let kind = self.number(kind as u32);
        let mut operands: Ids = smallvec![
            name, kind, source, line, column, parent, identifier, size, flags
        ];
        // Methods are not listed. One that the image contains names the class as its parent, which
        // is all that a debugger needs.
        for &element in self.scope.tuple(ty.elements()) {
            if debug::DerivedType::at(self.scope, element).is_some_and(is_member_or_base) {
                operands.push(self.record(element));
            }
        }
        let parameters = self.scope.tuple(ty.template_parameters());
        self.pending
            .push(Pending::TemplateParameters(id, parameters));
        (Instruction::TypeComposite, operands)
    }

    fn template_type(&mut self, parameter: debug::TemplateType<'a>) -> Description {
        let [source, line, column] = self.no_position();
        let name = self.text(parameter.name());
        let ty = self.record(parameter.ty());
        let value = self.nothing();
        let operands = smallvec![name, ty, value, source, line, column];
        (Instruction::TemplateParameter, operands)
    }

    fn template_value(&mut self, parameter: debug::TemplateValue<'a>) -> Description {
        let [source, line, column] = self.no_position();
        let name = self.text(parameter.name());
        match dwarf::tag(parameter.tag()) {
            dw::DW_TAG_GNU_template_template_param => {
                let template = self.text(parameter.value());
                let operands = smallvec![name, template, source, line, column];
                (Instruction::TemplateTemplateParameter, operands)
            }
            dw::DW_TAG_GNU_template_parameter_pack => {
                let mut operands: Ids = smallvec![name, source, line, column];
                for &member in self.scope.tuple(parameter.value()) {
                    operands.push(self.record(member));
                }
                (Instruction::TemplateParameterPack, operands)
            }
            _ => {
                let ty = self.record(parameter.ty());
                let value = self
                    .constant(parameter.value())
                    .unwrap_or_else(|| self.nothing());
                let operands = smallvec![name, ty, value, source, line, column];
                (Instruction::TemplateParameter, operands)
            }
        }
    }

    /// The source, line and column of a template parameter, for which LLVM keeps none.
    fn no_position(&mut self) -> [u32; 3] {
        [self.nothing(), self.number(0), self.number(0)]
    }
}

fn is_member_or_base(element: debug::DerivedType<'_>) -> bool {
    matches!(
        dwarf::tag(element.tag()),
        dw::DW_TAG_member | dw::DW_TAG_variable | dw::DW_TAG_inheritance
    )
}
