//! Turns instructions and constants of SPIR-V into the items of a listing.

use super::SpirvReader;
use super::operations::{
    ends_with_literal, expanded_intrinsic, is_access_chain, is_pure, needs_pointee,
};
use super::types::Type;
use crate::code::listing::{
    Item, Listing, MAX_CONSTANT_DEPTH, Operation, Role, Shape, Unreadable, float_text, label,
};
use rustc_hash::FxHashMap;
use spirv::{Op, OpenclStd100Op};
use syclink_formats::spirv::{Operand, SpirvInstruction};

type Result<T> = std::result::Result<T, Unreadable>;

pub(super) struct ListingBuilder<'r> {
    pub reader: &'r SpirvReader,
    pub listing: Listing,
    /// The item of each id that has been met.
    pub items: FxHashMap<u32, usize>,
    /// How many constants are being read, one within the other.
    depth: usize,
}

/// An instruction's operands by their kinds.
#[derive(Default)]
struct Operands {
    ids: Vec<u32>,
    literals: Vec<u32>,
    has_alias_lists: bool,
}

impl<'r> ListingBuilder<'r> {
    pub fn new(reader: &'r SpirvReader) -> Self {
        Self {
            reader,
            listing: Listing::default(),
            items: FxHashMap::default(),
            depth: 0,
        }
    }

    /// The item of an id that `user` has as an operand.
    pub fn value(&mut self, id: u32, user: SpirvInstruction<'r>) -> Result<usize> {
        if let Some(&item) = self.items.get(&id) {
            return Ok(item);
        }
        let reader = self.reader;
        let item = if let Some(text) = self.interchangeable(id) {
            Item::leaf(text, Role::Pure)
        } else if let Some(&definition) = reader.definition_of.get(&id) {
            Item::leaf("address".into(), Role::Address(definition))
        } else if let Some(ty) = reader.types.get(id) {
            Item::leaf(ty.text.clone(), Role::Pure)
        } else {
            match reader.module.definition(id) {
                Some(constant) if is_pure(constant.op()) && self.depth < MAX_CONSTANT_DEPTH => {
                    self.depth += 1;
                    let item = self.constant(constant)?;
                    self.depth -= 1;
                    self.listing.size += constant.bytes() as u64;
                    item
                }
                _ => return Err(self.fault(user, "operands that are values")),
            }
        };
        let item = self.listing.add(item);
        self.items.insert(id, item);
        Ok(item)
    }

    fn constant(&mut self, mut constant: SpirvInstruction<'r>) -> Result<Item> {
        if let (Op::SpecConstantOp, [opcode, rest @ ..]) = (constant.op(), constant.operands) {
            constant.opcode = *opcode;
            constant.operands = rest;
        }
        if !is_pure(constant.op()) {
            return Err(self.fault(constant, "an operation on constants"));
        }
        let bits = match (constant.op(), constant.operands) {
            (Op::ConstantNull | Op::ConstantFalse, _) => 0,
            (Op::ConstantTrue, _) => 1,
            (Op::Constant, &[bits]) => bits.into(),
            (Op::Constant, &[low, high]) => u64::from(high) << 32 | u64::from(low),
            (Op::ConstantComposite | Op::SpecConstantComposite, _) => {
                return self.composite(constant);
            }
            _ => return self.instruction(constant),
        };
        Ok(number(
            self.ty(constant.ty, constant)?,
            Operation::Constant(bits),
        ))
    }

    fn composite(&mut self, constant: SpirvInstruction<'r>) -> Result<Item> {
        let ty = self.ty(constant.ty, constant)?;
        let mut operands = Vec::new();
        for &member in constant.operands {
            operands.push(self.value(member, constant)?);
        }
        for uniform in [Operation::Constant(0), Operation::Undefined] {
            if operands
                .iter()
                .all(|&member| self.listing.items[member].operation == uniform)
            {
                return Ok(number(ty, uniform));
            }
        }
        // A struct of one member is that member in memory.
        let role = if operands.len() == 1 {
            Role::Alias
        } else {
            Role::Pure
        };
        Ok(Item {
            operands,
            operation: Operation::Core(Op::ConstantComposite),
            shape: ty.shape.clone(),
            ..Item::leaf("composite".into(), role)
        })
    }

    /// Any instruction but a label, a phi or one that leads to other blocks.
    pub fn instruction(&mut self, instruction: SpirvInstruction<'r>) -> Result<Item> {
        let reader = self.reader;
        let op = instruction.op();
        let ty = self.ty(instruction.ty, instruction)?;
        if op == Op::Undef {
            return Ok(number(ty, Operation::Undefined));
        }
        let mut operands = self.operands(instruction)?;
        if operands.has_alias_lists || reader.annotations.aliased.contains(&instruction.result) {
            self.listing.remark("alias lists".into());
        }
        let mut item = Item {
            role: if is_pure(op) {
                Role::Pure
            } else {
                Role::Effect
            },
            has_result: !ty.text.is_empty(),
            operation: Operation::Core(op),
            shape: ty.shape.clone(),
            ..Item::default()
        };
        let decorations = reader.decorations(instruction.result);
        let mut name = instruction.name();
        let mut detail = "";
        match (op, instruction.operands) {
            (Op::ExtInst, _) => name = self.extended(instruction, &mut operands, &mut item)?,
            (Op::FunctionCall, _) => detail = self.call(instruction, &mut operands, &mut item)?,
            (Op::Variable, _) => {
                operands.literals.clear();
                detail = self.pointee(instruction.ty, instruction)?;
            }
            (Op::FunctionParameter, _) if is_passed_in_memory(decorations) => {
                detail = self.pointee(instruction.ty, instruction)?;
            }
            // The size says nothing that the variable's type does not.
            (Op::LifetimeStart | Op::LifetimeStop, _) => operands.literals.clear(),
            (Op::GroupAsyncCopy, &[_, pointer, ..]) => {
                detail = self.pointee_of(pointer, instruction)?
            }
            (_, &[pointer, ..]) if needs_pointee(op) => {
                detail = self.pointee_of(pointer, instruction)?
            }
            _ => {}
        }
        for &id in &operands.ids {
            item.operands.push(self.value(id, instruction)?);
        }

        if self.is_copy(instruction, &item)? {
            item.operands.truncate(1);
            // Each use of the pointer states its own alignment.
            let is_idle = |decoration: &str| decoration.starts_with("Alignment[");
            item.role = if decorations.split_whitespace().all(is_idle) {
                Role::Alias
            } else {
                Role::Pure
            };
            name = "copy".into();
            detail = "";
        }
        // A decoration such as `NoSignedWrap` gives an operation a meaning of its own.
        if !decorations.is_empty() && item.role == Role::Pure {
            item.operation = Operation::Opaque;
        }
        let literals = match &operands.literals[..] {
            [] => String::new(),
            literals => format!("{literals:?}"),
        };
        item.label = label(&[&name, detail, &ty.text, &literals, decorations]);
        item.literals = operands.literals;
        Ok(item)
    }

    /// Gives the name of the function.
    fn extended(
        &self,
        instruction: SpirvInstruction<'r>,
        operands: &mut Operands,
        item: &mut Item,
    ) -> Result<String> {
        let &[set, number, ref arguments @ ..] = instruction.operands else {
            return Err(self.fault(instruction, "a set and a function"));
        };
        let (Some(function), "OpenCL.std") =
            (OpenclStd100Op::from_u32(number), self.reader.set_name(set))
        else {
            return Err(Unreadable::UnknownInstruction);
        };
        operands.ids = arguments.into();
        operands.literals.clear();
        if ends_with_literal(function) {
            operands.literals.extend(operands.ids.pop());
        }
        item.operation = Operation::Library(function);
        if !self.has_pointer(&operands.ids) {
            item.role = Role::Pure;
        }
        Ok(format!("{function:?}"))
    }

    /// Gives the name of the callee if it stands for an intrinsic.
    fn call(
        &mut self,
        instruction: SpirvInstruction<'r>,
        operands: &mut Operands,
        item: &mut Item,
    ) -> Result<&'r str> {
        let reader = self.reader;
        let callee = operands.ids.first().copied().unwrap_or(0);
        let Some(&definition) = reader.definition_of.get(&callee) else {
            return Err(self.fault(instruction, "a call of a function"));
        };
        operands.ids.remove(0);
        let name = reader.name(callee);
        let Some(intrinsic) = expanded_intrinsic(name) else {
            let callee = Item::leaf("callee".into(), Role::Callee(definition));
            item.operands.push(self.listing.add(callee));
            return Ok("");
        };
        item.operation = Operation::Intrinsic(intrinsic.into());
        if !self.has_pointer(&operands.ids) {
            item.role = Role::Pure;
        }
        Ok(name)
    }

    /// Whether an instruction only gives a pointer another id.
    fn is_copy(&self, instruction: SpirvInstruction<'r>, item: &Item) -> Result<bool> {
        let is_zero =
            |&index: &usize| self.listing.items[index].operation == Operation::Constant(0);
        match (instruction.op(), instruction.operands) {
            (Op::Bitcast, &[source]) => {
                let ty = self.ty(instruction.ty, instruction)?;
                Ok(self
                    .type_of(source)
                    .is_some_and(|source| source.text == ty.text))
            }
            (op, [_, ..]) if is_access_chain(op) => Ok(item.operands[1..].iter().all(is_zero)),
            _ => Ok(false),
        }
    }

    fn operands(&self, instruction: SpirvInstruction<'r>) -> Result<Operands> {
        let Some(classified) = instruction.classified() else {
            return Err(Unreadable::UnknownInstruction);
        };
        let mut operands = Operands::default();
        for operand in classified {
            match operand {
                Operand::Id(id) => operands.ids.push(id),
                Operand::Literal(literal) => operands.literals.push(literal),
                Operand::AliasList => operands.has_alias_lists = true,
            }
        }
        Ok(operands)
    }

    /// The type `id`, which `user` names. Zero stands for no type.
    pub fn ty(&self, id: u32, user: SpirvInstruction<'r>) -> Result<&'r Type> {
        static NONE: Type = Type {
            text: String::new(),
            shape: Shape::Other,
            pointee: None,
        };
        match self.reader.types.get(id) {
            Some(ty) => Ok(ty),
            None if id == 0 => Ok(&NONE),
            None => Err(self.fault(user, "a type that the module defines")),
        }
    }

    pub fn type_of(&self, value: u32) -> Option<&'r Type> {
        self.reader
            .types
            .get(self.reader.module.definition(value)?.ty)
    }

    fn has_pointer(&self, values: &[u32]) -> bool {
        let is_pointer = |&value: &u32| self.type_of(value).is_none_or(|ty| ty.pointee.is_some());
        values.iter().any(is_pointer)
    }

    pub fn pointee(&self, pointer_type: u32, user: SpirvInstruction<'r>) -> Result<&'r str> {
        match self.ty(pointer_type, user)?.pointee {
            Some(pointee) => Ok(&self.ty(pointee, user)?.text),
            // It is a vector of pointers.
            None => Err(Unreadable::UnknownInstruction),
        }
    }

    fn pointee_of(&self, pointer: u32, user: SpirvInstruction<'r>) -> Result<&'r str> {
        match self.reader.module.definition(pointer) {
            Some(definition) => self.pointee(definition.ty, user),
            None => Err(self.fault(user, "operands that are values")),
        }
    }

    /// What seems to be missing may be the result of an instruction that is not known.
    pub fn fault(&self, instruction: SpirvInstruction<'_>, expected: &str) -> Unreadable {
        if self.reader.module.has_unknown_opcodes() {
            return Unreadable::UnknownInstruction;
        }
        Unreadable::damaged(instruction.expected(expected))
    }
}

/// A constant that has no operands.
fn number(ty: &Type, operation: Operation) -> Item {
    let value = match (&operation, &ty.shape) {
        (&Operation::Constant(bits), &Shape::Float(width)) => float_text(width, bits),
        (Operation::Constant(bits), _) => bits.to_string(),
        _ => "undef".into(),
    };
    Item {
        operation,
        shape: ty.shape.clone(),
        ..Item::leaf(label(&[&ty.text, &value]), Role::Pure)
    }
}

/// The attributes 2 and 3 of a parameter are `ByVal` and `Sret`.
fn is_passed_in_memory(decorations: &str) -> bool {
    decorations.contains("FuncParamAttr[2]") || decorations.contains("FuncParamAttr[3]")
}
