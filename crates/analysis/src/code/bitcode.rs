//! Reads the functions and variables of a module of bitcode into listings.

mod labels;

use super::listing::{Block, DefinitionId, Item, Listing, Reader, Role, Unreadable, label};
use labels::Labels;
use rustc_hash::FxHashMap;
use syclink_bitcode::{Bitcode, Error};
use syclink_ir::{
    BlockId, Body, GlobalId, GlobalKind, Id, InstructionId, Metadata, Module, Op, Scope, Value,
    ValueId,
};

pub(super) struct BitcodeReader<'a> {
    bitcode: Bitcode<'a>,
    module: Module<'a>,
    metadata: Metadata<'a>,
    /// The text of each type.
    types: Vec<String>,
    entries: FxHashMap<&'a str, DefinitionId>,
}

struct ListingBuilder<'r> {
    labels: Labels<'r>,
    listing: Listing,
    /// The item of each constant and global that has been met.
    items: FxHashMap<ValueId, usize>,
}

impl<'a> BitcodeReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self, Error> {
        let bitcode = Bitcode::open(bytes)?;
        let module = bitcode.read_module()?;
        let metadata = bitcode.read_metadata(&module)?;
        let mut entries = FxHashMap::default();
        for (id, global) in module.globals.entries() {
            if global.is_function() && global.is_definition() {
                entries.insert(global.name, DefinitionId(id.index()));
            }
        }
        Ok(Self {
            types: labels::type_texts(&module.types),
            bitcode,
            module,
            metadata,
            entries,
        })
    }

    /// `None` for a variable, or for a function of another module.
    fn body(&self, id: GlobalId) -> Result<Option<Body<'a>>, Unreadable> {
        let global = &self.module.globals[id];
        if !global.is_function() || !global.is_definition() {
            return Ok(None);
        }
        let body = self.bitcode.read_body(&self.module, &self.metadata, id);
        body.map(Some).map_err(Unreadable::damaged)
    }

    fn scope<'s>(&'s self, body: Option<&'s Body<'a>>) -> Scope<'s> {
        Scope {
            module: &self.module,
            metadata: &self.metadata,
            body,
        }
    }
}

impl Reader for BitcodeReader<'_> {
    fn names(&self) -> Vec<&str> {
        self.module
            .globals
            .iter()
            .map(|global| global.name)
            .collect()
    }

    fn entry(&self, name: &str) -> Option<DefinitionId> {
        self.entries.get(name).copied()
    }

    /// An aspect is a number, or a pair of its name and its number.
    fn aspects(&self, function: DefinitionId) -> Result<Vec<u32>, Unreadable> {
        let body = self.body(GlobalId::from_index(function.0))?;
        let scope = self.scope(body.as_ref());
        let mut numbers = Vec::new();
        for &aspect in scope.tuple(scope.function_attachment("sycl_used_aspects")) {
            let number = scope.tuple_operand(aspect, 1).or(aspect);
            numbers.extend(scope.node_integer(number).map(|number| number as u32));
        }
        Ok(numbers)
    }

    fn listing(&self, definition: DefinitionId) -> Result<Listing, Unreadable> {
        let id = GlobalId::from_index(definition.0);
        let body = self.body(id)?;
        let scope = self.scope(body.as_ref());
        let mut builder = ListingBuilder {
            labels: Labels {
                scope,
                types: &self.types,
            },
            listing: Listing::default(),
            items: FxHashMap::default(),
        };
        match &body {
            Some(body) => builder.function(id, body),
            None => builder.declaration(id),
        }
        Ok(builder.listing)
    }
}

impl ListingBuilder<'_> {
    /// A variable, an alias, or a function of another module.
    fn declaration(&mut self, id: GlobalId) {
        let global = &self.labels.scope.module.globals[id];
        let is_writable = matches!(
            global.kind,
            GlobalKind::Variable {
                constant: false,
                ..
            }
        );
        let is_known_by_name = !global.is_definition() || is_writable && !global.linkage.is_local();
        let name = if is_known_by_name { global.name } else { "" };
        let operands = Vec::from_iter(
            global
                .initializer_or_target()
                .map(|value| self.value(value)),
        );
        let text = label(&["declare", name, &self.labels.global(id)]);
        self.listing.declare(text, operands);
        self.listing.is_writable = is_writable;
    }

    /// The instructions are the first items, and the parameters the next.
    fn function(&mut self, id: GlobalId, body: &Body<'_>) {
        self.listing.size = body.instructions.len() as u64;
        self.listing
            .items
            .resize_with(body.instructions.len(), Item::default);
        let mut parameters = Vec::new();
        for number in 0..body.argument_count {
            let parameter = Item::leaf(self.labels.parameter(id, number), Role::Effect);
            parameters.push(self.listing.add(parameter));
        }
        for remark in self.labels.function_remarks(id) {
            self.listing.remark(remark);
        }
        for (number, _) in body.terminators.entries() {
            let terminator = body.terminator(number);
            let mut block = Block {
                placed: std::mem::take(&mut parameters),
                successors: successors(terminator, body),
                ends_with_jump: matches!(terminator, Op::Jump(_)),
            };
            for id in body.block(number) {
                let Some(mut item) = self.instruction(id, body) else {
                    continue;
                };
                if number == BlockId::ENTRY && matches!(body.instructions[id].op, Op::Alloca { .. })
                {
                    item.role = Role::Local;
                }
                if item.is_placed() {
                    block.placed.push(id.index());
                }
                self.listing.items[id.index()] = item;
            }
            self.listing.blocks.push(block);
        }
    }

    /// `None` for debug information.
    fn instruction(&mut self, id: InstructionId, body: &Body<'_>) -> Option<Item> {
        let scope = self.labels.scope;
        let instruction = &body.instructions[id];
        let mut operands = Vec::new();
        scope.for_each_operand(instruction.op, |operand| operands.push(operand));
        let mut items = Vec::new();
        if let Op::Call(call) = instruction.op
            && let Some(callee) = scope.global(call.callee)
        {
            if scope.module.globals[callee].name.starts_with("llvm.dbg.") {
                return None;
            }
            // The callee is the last operand.
            operands.pop();
            let role = Role::Callee(DefinitionId(callee.index()));
            items.push(self.listing.add(Item::leaf("callee".into(), role)));
        }
        items.extend(operands.into_iter().map(|operand| self.value(operand)));
        for remark in self.labels.loop_hints(id, body) {
            self.listing.remark(remark);
        }
        Some(Item {
            label: self.labels.instruction(id, body),
            role: role(instruction.op, body),
            operands: items,
            has_result: instruction.result.is_some(),
            ..Item::default()
        })
    }

    /// The reader of bitcode limits how deep constants nest.
    fn value(&mut self, id: ValueId) -> usize {
        let scope = self.labels.scope;
        if let Some(&item) = self.items.get(&id) {
            return item;
        }
        let item = match scope.value(id) {
            Value::Instruction(instruction) => return instruction.index(),
            Value::Argument(number) => {
                return scope.body.map_or(0, |body| body.instructions.len()) + number as usize;
            }
            Value::Global(global) => Item::leaf(
                "address".into(),
                Role::Address(DefinitionId(global.index())),
            ),
            Value::Constant(constant, table) => {
                let mut item = Item::leaf(self.labels.constant(constant, table), Role::Pure);
                table.for_each_operand(constant.kind, |part| item.operands.push(self.value(part)));
                item
            }
        };
        let item = self.listing.add(item);
        self.items.insert(id, item);
        item
    }
}

fn role(op: Op, body: &Body<'_>) -> Role {
    match op {
        Op::Phi(edges) => Role::Phi(
            body.edges[edges]
                .iter()
                .map(|(_, block)| block.index())
                .collect(),
        ),
        Op::Negate(_)
        | Op::Binary { .. }
        | Op::Cast { .. }
        | Op::Compare { .. }
        | Op::Select { .. }
        | Op::ExtractElement { .. }
        | Op::InsertElement { .. }
        | Op::Shuffle { .. }
        | Op::ExtractValue { .. }
        | Op::InsertValue { .. }
        | Op::GetElementPtr { .. } => Role::Pure,
        _ => Role::Effect,
    }
}

fn successors(terminator: Op, body: &Body<'_>) -> Vec<usize> {
    let blocks: Vec<BlockId> = match terminator {
        Op::Jump(block) => vec![block],
        Op::Branch {
            then, otherwise, ..
        } => vec![then, otherwise],
        Op::Switch { default, cases, .. } => {
            let cases = body.edges[cases].iter().map(|&(_, block)| block);
            [default].into_iter().chain(cases).collect()
        }
        _ => Vec::new(),
    };
    blocks.into_iter().map(Id::index).collect()
}
