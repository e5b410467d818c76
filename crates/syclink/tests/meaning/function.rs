//! What one function computes.
//!
//! Blocks are numbered by a walk from the entry. An instruction that has effects, or is a phi, is
//! known by its place. Any other is known by a hash of its operation and operands, so it does not
//! matter where or how often it is written. Two functions with equal lists of placed instructions
//! compute the same.

use super::binary::Instruction;
use super::edges::Edges;
use super::graph::{Code, Node, Operation, Shape, Value, hash};
use super::module::{ALIAS_LISTS, Module};
use spirv::{Op, OpenclStd100Op};
use std::collections::HashSet;
use std::collections::hash_map::Entry;

/// The stock translator expands some intrinsics into functions, such as `spirv.llvm_fshl_i32` for
/// `fshl`.
fn expanded_intrinsic(function: &str) -> Option<&str> {
    let name = function
        .strip_prefix("spirv.")
        .unwrap_or(function)
        .strip_prefix("llvm_")?;
    Some(name.rsplit_once('_')?.0)
}

impl<'a> Module<'a> {
    pub fn value(&mut self, id: u32) -> u64 {
        if let Some(&known) = self.known.get(&id) {
            return known;
        }
        let mut instruction = self.definitions[&id];
        if let (Op::SpecConstantOp, [opcode, rest @ ..]) = (instruction.op(), instruction.operands)
        {
            (instruction.opcode, instruction.operands) = (*opcode, rest);
        }
        let value = match instruction.op() {
            _ if instruction.ty == 0 => hash(self.ty(id)),
            _ if self.is_zero(id) => hash(self.ty(instruction.ty)),
            Op::Bitcast
                if self.ty(instruction.ty)
                    == self.ty(self.definitions[&instruction.operands[0]].ty) =>
            {
                self.value(instruction.operands[0])
            }
            _ if self.is_copy(&instruction) && !self.decorations.contains_key(&id) => {
                self.value(instruction.operands[0])
            }
            _ if self.is_undefined(id) => hash(("undefined", self.ty(instruction.ty))),
            Op::Function => hash(self.name(id)),
            Op::Variable if instruction.operands[0] != spirv::StorageClass::Function as u32 => {
                self.used_variables.insert(id);
                hash(self.name(id))
            }
            Op::Constant | Op::ConstantTrue => hash(self.label(&instruction)),
            // A struct of one member is that member in memory.
            Op::ConstantComposite | Op::SpecConstantComposite
                if instruction.operands.len() == 1 =>
            {
                self.value(instruction.operands[0])
            }
            Op::ConstantComposite | Op::SpecConstantComposite => {
                let members = Vec::from_iter(
                    instruction
                        .operands
                        .iter()
                        .map(|&member| self.value(member)),
                );
                let value = hash(&members);
                self.add_node(value, &instruction, "composite".into(), members);
                value
            }
            _ => self.operation(&instruction, 0),
        };
        let operation = match (instruction.op(), instruction.operands) {
            _ if self.is_zero(id) || self.is_undefined(id) => Operation::Constant(0),
            (Op::ConstantTrue, _) => Operation::Constant(1),
            (Op::Constant, &[bits]) => Operation::Constant(bits.into()),
            (Op::Constant, &[low, high]) => {
                Operation::Constant(u64::from(high) << 32 | u64::from(low))
            }
            _ => Operation::Opaque,
        };
        self.add_leaf(value, instruction.ty, operation);
        self.known.insert(id, value);
        value
    }

    /// The hash of an instruction and its operands. It is counted unless an equal one was.
    fn operation(&mut self, instruction: &Instruction<'a>, place: u64) -> u64 {
        let label = self.label(instruction);
        let mut operands =
            Vec::from_iter(self.ids(instruction).into_iter().map(|id| self.value(id)));
        if instruction.op() == Op::Switch {
            operands.extend(
                self.cases(instruction)
                    .map(|case| hash(&case[..case.len() - 1])),
            );
        }
        let mask = instruction
            .operands
            .get(usize::from(instruction.op() == Op::Store) + 1);
        if matches!(instruction.op(), Op::Load | Op::Store)
            && mask.is_some_and(|mask| mask & ALIAS_LISTS != 0)
            || self.aliased.contains(&instruction.result)
        {
            *self.code.remarks.entry("alias lists".into()).or_default() += 1;
        }
        let value = hash((&label, &operands, place));
        if self.counted.insert(value) {
            *self.code.operations.entry(label.clone()).or_default() += 1;
        }
        self.add_node(value, instruction, label, operands);
        value
    }

    /// Adds a value that has no operands, unless it is there already.
    fn add_leaf(&mut self, value: Value, ty: u32, operation: Operation) {
        let shape = self.shape(ty);
        let node = Node {
            label: String::new(),
            operation,
            shape,
            literals: Vec::new(),
            operands: Vec::new(),
        };
        self.code.nodes.entry(value).or_insert(node);
    }

    fn add_node(
        &mut self,
        value: Value,
        instruction: &Instruction<'a>,
        label: String,
        mut operands: Vec<Value>,
    ) {
        let operation = match instruction.op() {
            // Decorations such as `NoSignedWrap` must be the same on both sides.
            _ if self.is_placed(instruction)
                || self.decorations.contains_key(&instruction.result) =>
            {
                Operation::Opaque
            }
            Op::ExtInst => {
                Operation::Library(OpenclStd100Op::from_u32(instruction.operands[1]).unwrap())
            }
            Op::FunctionCall => {
                operands.remove(0);
                Operation::Intrinsic(
                    expanded_intrinsic(&self.name(instruction.operands[0]))
                        .unwrap()
                        .into(),
                )
            }
            op => Operation::Core(op),
        };
        let literals = instruction
            .operands
            .iter()
            .enumerate()
            .filter(|&(index, _)| instruction.is_literal(index));
        let literals = literals.map(|(_, &literal)| literal).collect();
        self.code.nodes.insert(
            value,
            Node {
                label,
                operation,
                shape: self.shape(instruction.ty),
                literals,
                operands,
            },
        );
    }

    fn shape(&self, ty: u32) -> Shape {
        if ty == 0 {
            return Shape::Other;
        }
        let Some(definition) = self.definitions.get(&ty) else {
            return Shape::Other;
        };
        match (definition.op(), definition.operands) {
            (Op::TypeBool, _) => Shape::Integer(1),
            (Op::TypeInt, &[bits @ ..=64, _]) => Shape::Integer(bits),
            (Op::TypeFloat, &[bits]) => Shape::Float(bits),
            (Op::TypeVector, &[element, lanes]) => {
                Shape::Parts(vec![self.shape(element); lanes as usize])
            }
            // Intrinsics give no larger ones.
            (Op::TypeStruct, &[first, second]) => {
                Shape::Parts(vec![self.shape(first), self.shape(second)])
            }
            _ => Shape::Other,
        }
    }

    fn is_placed(&self, instruction: &Instruction<'a>) -> bool {
        let name = instruction.name();
        let writes = || {
            self.ids(instruction)
                .iter()
                .any(|id| self.ty(self.definitions[id].ty).starts_with('p'))
        };
        match instruction.op() {
            Op::LoopMerge | Op::LoopControlINTEL | Op::FunctionEnd | Op::Label => false,
            Op::ExtInst => writes(),
            Op::FunctionCall => {
                expanded_intrinsic(&self.name(instruction.operands[0])).is_none() || writes()
            }
            Op::Phi | Op::Load | Op::Variable | Op::FunctionParameter | Op::Nop => true,
            _ => {
                instruction.result == 0
                    || ["Atomic", "Group", "Subgroup", "Image", "Call", "Matrix"]
                        .iter()
                        .any(|part| name.contains(part))
            }
        }
    }

    fn uncast(&self, pointer: u32) -> u32 {
        let definition = self.definitions[&pointer];
        if definition.op() == Op::Bitcast {
            self.uncast(definition.operands[0])
        } else {
            pointer
        }
    }

    /// The variables that one copy fills and the next one empties, as for a `memmove`. Their marks
    /// are left out.
    fn move_buffers(&self, function: &[Instruction<'a>]) -> HashSet<u32> {
        let placed = Vec::from_iter(
            function
                .iter()
                .filter(|instruction| self.is_placed(instruction)),
        );
        let mut buffers = HashSet::new();
        for pair in placed.windows(2).filter(|pair| {
            pair.iter()
                .all(|instruction| instruction.op() == Op::CopyMemorySized)
        }) {
            let buffer = self.uncast(pair[0].operands[0]);
            if buffer == self.uncast(pair[1].operands[1]) {
                buffers.insert(buffer);
            }
        }
        buffers
    }

    pub fn function(&mut self, function: &[Instruction<'a>]) -> Code {
        self.counted.clear();
        self.known.clear();
        let mut blocks = function.chunk_by(|_, next| next.op() != Op::Label);
        let head = blocks.next().unwrap();
        let blocks = Vec::from_iter(blocks);
        let edges = Edges::new(
            &blocks,
            |instruction| self.ids(instruction),
            |instruction| self.is_placed(instruction),
        );

        let mut order = vec![head];
        let mut paths = Vec::new();
        let mut pending = Vec::from_iter(blocks.first().map(|block| block[0].result));
        while let Some(label) = pending.pop() {
            if let Entry::Vacant(entry) = self.known.entry(label) {
                entry.insert(order.len() as u64);
                order.push(edges.blocks[&label]);
                let terminator = edges.blocks[&label]
                    .iter()
                    .rfind(|instruction| instruction.op() != Op::FunctionEnd)
                    .unwrap();
                let targets = self
                    .ids(terminator)
                    .into_iter()
                    .filter(|id| edges.blocks.contains_key(id));
                for path in targets.map(|target| edges.path(target)) {
                    pending.extend(path.last());
                    paths.push((label, path));
                }
            }
        }
        for (_, path) in &paths {
            self.known
                .insert(path[0], self.known[&path[path.len() - 1]]);
        }
        let mut placed = Vec::new();
        let buffers = self.move_buffers(function);
        let marks_buffer = |instruction: &Instruction<'a>| {
            matches!(instruction.op(), Op::LifetimeStart | Op::LifetimeStop)
                && buffers.contains(&self.uncast(instruction.operands[0]))
        };
        for (number, block) in order.iter().enumerate() {
            let within =
                Vec::from_iter(block.iter().filter(|instruction| {
                    self.is_placed(instruction) && !marks_buffer(instruction)
                }));
            placed.extend(
                within
                    .into_iter()
                    .enumerate()
                    .map(|(index, instruction)| (hash((number, index)), instruction)),
            );
        }
        self.known.extend(
            placed
                .iter()
                .map(|&(place, instruction)| (instruction.result, place)),
        );
        for &(place, instruction) in &placed {
            self.add_leaf(place, instruction.ty, Operation::Opaque);
        }
        self.code.operations.clear();
        self.code.flow = placed
            .iter()
            .map(|&(place, instruction)| self.operation(instruction, place))
            .collect();

        for (origin, path) in &paths {
            for phi in edges.blocks[&path[path.len() - 1]]
                .iter()
                .filter(|instruction| instruction.op() == Op::Phi)
            {
                let value = self.value(edges.incoming(phi.result, *origin, path));
                self.code.flow.push(value);
            }
        }

        let is_hint = |instruction: &&Instruction<'_>| {
            matches!(instruction.op(), Op::LoopMerge | Op::LoopControlINTEL)
        };
        let hints = function.iter().filter(is_hint).map(|instruction| {
            &instruction.operands[if instruction.op() == Op::LoopMerge {
                2
            } else {
                0
            }..]
        });
        let hints = hints
            .filter(|hint| hint[0] != 0)
            .map(|hint| format!("loop {hint:?}"));
        let control = format!("control {}", head[0].operands[0]);
        let decorations = self
            .decorations
            .get(&head[0].result)
            .into_iter()
            .flatten()
            .map(|decoration| format!("function {decoration}"));
        for what in Vec::from_iter(hints.chain([control]).chain(decorations)) {
            *self.code.remarks.entry(what).or_default() += 1;
        }
        std::mem::take(&mut self.code)
    }
}
