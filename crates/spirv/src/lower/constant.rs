//! Operands: constants, addresses of globals, and results that are already translated.

use spirv::Op;
use syclink_ir::{Constant, ConstantKind, Constants, Flags, GlobalId, Id, Type, Value, ValueId};

use super::lowering::Lowering;
use crate::address_space::storage_class;
use crate::builder::{Operands, Shape, Ty, Val, words};
use crate::error::{Result, ill_formed, unsupported};
use crate::feature::Feature;
use crate::fragment::{Identity, Word};

impl Lowering<'_, '_> {
    #[inline]
    pub(super) fn value(&mut self, id: ValueId) -> Result<Val> {
        match self.translated(id) {
            Some(value) => Ok(value),
            None => self.new_value(id),
        }
    }

    #[inline]
    pub(super) fn translated(&self, id: ValueId) -> Option<Val> {
        match self.local_index(id) {
            Some(index) => self.known.local_values[index],
            None => self.known.shared_values.get(&id).copied(),
        }
    }

    /// The operand with the type `ty`.
    pub(super) fn value_as(&mut self, id: ValueId, ty: Ty) -> Result<Val> {
        if let Shape::Pointer(..) = self.out.shape(ty)
            && let Some((ConstantKind::Zero, _)) = self.scope.constant(id)
        {
            return Ok(self.out.zero(ty));
        }
        let value = self.value(id)?;
        self.coerce(value, ty)
    }

    /// The operand as a pointer to `pointee`.
    pub(super) fn pointer_to(&mut self, id: ValueId, pointee: Ty) -> Result<Val> {
        let pointer = self.value(id)?;
        self.point_to(pointer, pointee)
    }

    /// The operand with the type that it has in memory and in aggregates.
    pub(super) fn stored_value(&mut self, id: ValueId) -> Result<Val> {
        let ty = self.type_of(id)?;
        self.value_as(id, ty)
    }

    pub(super) fn bind(&mut self, id: ValueId, value: Val) {
        match self.local_index(id) {
            Some(index) => self.known.local_values[index] = Some(value),
            None => {
                self.known.shared_values.insert(id, value);
            }
        }
    }

    /// Forgets the translation of a value, so that it is made again.
    pub(super) fn unbind(&mut self, id: ValueId) {
        match self.local_index(id) {
            Some(index) => self.known.local_values[index] = None,
            None => {
                self.known.shared_values.remove(&id);
            }
        }
    }

    fn local_index(&self, id: ValueId) -> Option<usize> {
        id.index().checked_sub(self.scope.module.value_count())
    }

    /// An instruction in a function, and the same operation on constants in an initializer.
    pub(super) fn compute(&mut self, op: Op, ty: Ty, operands: &[Word]) -> Val {
        if self.flow.label.is_some() {
            return self.out.op(op, ty, operands);
        }
        let operands: Operands = words![op as u32].iter().chain(operands).copied().collect();
        self.out
            .declare(Op::SpecConstantOp, ty, &operands, Identity::None)
    }

    fn new_value(&mut self, id: ValueId) -> Result<Val> {
        let value = match self.scope.value(id) {
            Value::Global(global) => self.address(global)?,
            Value::Constant(constant, table) => self.constant(constant, table)?,
            Value::Instruction(definition) => {
                let body = self.scope.body.ok_or_else(ill_formed)?;
                let access = self.element_access(body, definition);
                let (call, signature) =
                    access.ok_or_else(|| unsupported("a value before its definition"))?;
                self.element_address(body, call, signature)?
            }
            Value::Argument(_) => return Err(ill_formed()),
        };
        // Only a declaration is remembered. The instructions that a constant expression became may
        // not dominate its next use.
        if let Word::Declared(_) = value.id {
            self.bind(id, value);
        }
        Ok(value)
    }

    fn address(&mut self, global: GlobalId) -> Result<Val> {
        let target = self.target(global)?;
        let class = storage_class(target.global.address_space)?;
        if target.global.address_space != self.scope.module.globals[global].address_space {
            return Err(unsupported(format!(
                "'{}' in another address space than it is defined in",
                target.global.name
            )));
        }
        if target.global.is_function() {
            self.out.need(Feature::FunctionPointers);
            let signature = self.signature(
                target.module,
                target.global.value_type,
                target.global.attributes,
            )?;
            let ty = self.out.pointer(class, signature.ty);
            let function = self.out.symbol(target.symbol);
            return Ok(self.out.declare(
                Op::ConstantFunctionPointerINTEL,
                ty,
                &[function],
                Identity::None,
            ));
        }
        let pointee = self.outermost_type(target.module, target.global.value_type)?;
        if !target.global.is_definition()
            && let Some(name) = target.global.name.strip_prefix("__spirv_BuiltIn")
        {
            return self.builtin_variable(name, class, pointee);
        }
        if target.symbol == self.subject.symbol {
            return Err(unsupported("its own address in its initializer"));
        }
        Ok(Val {
            id: self.out.symbol(target.symbol),
            ty: self.out.pointer(class, pointee),
        })
    }

    fn constant(&mut self, constant: Constant, table: &Constants) -> Result<Val> {
        let ty = self.ty(constant.ty)?;
        match constant.kind {
            ConstantKind::Zero => Ok(self.out.zero(ty)),
            ConstantKind::Undef | ConstantKind::Poison => Ok(self.out.undefined(ty)),
            ConstantKind::Integer(bits) | ConstantKind::Float(bits) => {
                Ok(self.out.number(ty, bits))
            }
            ConstantKind::Wide(limbs) => self.wide_integer(ty, &table.numbers[limbs]),
            ConstantKind::Bytes(bytes) => {
                self.elements(constant, table.bytes[bytes].iter().map(|&byte| byte.into()))
            }
            ConstantKind::Elements(numbers) => {
                self.elements(constant, table.numbers[numbers].iter().copied())
            }
            ConstantKind::Aggregate(members) => self.aggregate(constant, &table.operands[members]),
            ConstantKind::Cast { op, value } => self.cast(op, value, constant.ty),
            ConstantKind::GetElementPtr {
                source,
                operands,
                flags,
            } => self.element_pointer(source, &table.operands[operands], flags),
            ConstantKind::Binary {
                op, left, right, ..
            } => self.binary(op, left, right, Flags::empty()),
            ConstantKind::InlineAssembly { .. } => Err(ill_formed()),
        }
    }

    fn wide_integer(&mut self, ty: Ty, limbs: &[u64]) -> Result<Val> {
        let Shape::Int(width) = self.out.shape(ty) else {
            return Err(unsupported("a vector of wide numbers"));
        };
        let mut words = Operands::new();
        for &limb in limbs {
            words.extend(words![limb as u32, (limb >> 32) as u32]);
        }
        words.resize(width.div_ceil(32) as usize, Word::Literal(0));
        Ok(self.out.declare(Op::Constant, ty, &words, Identity::None))
    }

    fn aggregate(&mut self, constant: Constant, members: &[ValueId]) -> Result<Val> {
        let ty = self.ty(constant.ty)?;
        let mut ids = Operands::new();
        for &member in members {
            ids.push(self.stored_value(member)?.id);
        }
        if self.is_single_lane(constant) {
            let id = *ids.first().ok_or_else(ill_formed)?;
            return Ok(Val { id, ty });
        }
        let op = if members.iter().all(|&member| self.is_plain_constant(member)) {
            Op::ConstantComposite
        } else if self.flow.label.is_some() {
            // In a function, the members that are expressions have become instructions.
            return Ok(self.out.composite_of(ty, &ids));
        } else {
            Op::SpecConstantComposite
        };
        Ok(self.out.declare(op, ty, &ids, Identity::None))
    }

    fn elements(&mut self, constant: Constant, numbers: impl Iterator<Item = u64>) -> Result<Val> {
        let element = self.scope.module.types.member(constant.ty, 0);
        let element = self.ty(element.ok_or_else(ill_formed)?)?;
        let ids: Operands = numbers
            .map(|bits| self.out.number(element, bits).id)
            .collect();
        let ty = self.ty(constant.ty)?;
        Ok(match *ids {
            [id] if self.is_single_lane(constant) => Val { id, ty },
            _ => self
                .out
                .declare(Op::ConstantComposite, ty, &ids, Identity::None),
        })
    }

    fn is_single_lane(&self, constant: Constant) -> bool {
        matches!(
            self.scope.module.types[constant.ty],
            Type::Vector { len: 1, .. }
        )
    }

    /// Whether a constant holds no address and no expression.
    fn is_plain_constant(&self, id: ValueId) -> bool {
        let Value::Constant(constant, table) = self.scope.value(id) else {
            return false;
        };
        match constant.kind {
            ConstantKind::Aggregate(members) => table.operands[members]
                .iter()
                .all(|&member| self.is_plain_constant(member)),
            other => !other.has_operands(),
        }
    }
}
