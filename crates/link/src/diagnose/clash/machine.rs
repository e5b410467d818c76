//! Interprets one work-item of a kernel for a trial. `None` gives the trial up.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use syclink_ir::{
    AddressSpace, AttributeKind, BlockId, Body, GlobalId, Op, Place, Scope, Type, TypeId, ValueId,
};

use super::byte::{Address, Bytes, Filling, Region, small_number};
use super::fingerprint::kept_parameters;
use super::memory::{Memory, known, pointer, unknown};
use super::scalar::Scalar;
use crate::resolve::file::{Contents, File};

/// Enough for the accessors of a kernel at `-O0`, and for loops over the small numbers of a trial.
pub(super) const MAX_STEPS: usize = 50_000;
pub(super) const MAX_CALL_DEPTH: usize = 64;
pub(super) const MAX_VALUE_BYTES: u64 = 1 << 12;

pub(super) struct Machine<'m, 'a> {
    file: &'m File<'a>,
    bodies: FxHashMap<GlobalId, Rc<Body<'a>>>,
    pub variables: FxHashMap<GlobalId, Address>,
    pub memory: Memory,
    pub steps: usize,
    pub depth: usize,
}

/// One call of a function.
pub(super) struct Frame<'f> {
    pub scope: Scope<'f>,
    pub arguments: Vec<Bytes>,
    pub results: FxHashMap<ValueId, Bytes>,
}

impl<'m, 'a> Machine<'m, 'a> {
    pub fn new(file: &'m File<'a>) -> Self {
        let memory = Memory::new(Filling::Integers);
        Self {
            file,
            bodies: FxHashMap::default(),
            variables: FxHashMap::default(),
            memory,
            steps: 0,
            depth: 0,
        }
    }

    pub fn launch(&mut self, kernel: GlobalId, filling: Filling) -> Option<()> {
        self.variables.clear();
        self.memory = Memory::new(filling);
        self.steps = 0;
        self.depth = 0;
        let body = self.body(kernel)?;
        let scope = self.file.scope().with_body(&body);
        let function = &scope.module.globals[kernel];
        // Two copies may have lost different parameters, so each goes by its position in the
        // source.
        let mut positions = Vec::new();
        for (position, is_kept) in (0..).zip(kept_parameters(scope, &body)) {
            if is_kept {
                positions.push(position);
            }
        }
        let parameters = scope.module.types.parameters(function.value_type);
        let mut arguments = Vec::new();
        for (number, (&ty, position)) in (0..).zip(parameters.iter().zip(positions)) {
            let attributes = scope
                .module
                .attributes
                .at(function.attributes, Place::Parameter(number));
            let is_by_value = attributes.ty(AttributeKind::BY_VAL).is_some();
            arguments.push(self.argument(ty, position, is_by_value)?);
        }
        self.run(kernel, arguments)?;
        Some(())
    }

    /// Makes up the argument for a parameter of the kernel.
    fn argument(&mut self, ty: TypeId, position: u64, is_by_value: bool) -> Option<Bytes> {
        let size = self.size(ty)?;
        let number = small_number(position);
        Some(match self.file.scope().module.types[ty] {
            Type::Pointer(_) if is_by_value => {
                pointer(Address::start_of(Region::Parameter(position)))
            }
            Type::Pointer(AddressSpace::GLOBAL) => {
                pointer(Address::start_of(Region::Shared(position)))
            }
            Type::Pointer(_) => pointer(self.memory.allocate(MAX_VALUE_BYTES)),
            // It may be a `bool`.
            Type::Integer { bits: ..=8 } => known(1, size),
            Type::Integer { .. } => known(number.into(), size),
            Type::Float(_) if size == 4 => known(f32::from(number).to_bits().into(), size),
            Type::Float(_) if size == 8 => known(f64::from(number).to_bits(), size),
            _ => unknown(size),
        })
    }

    fn body(&mut self, function: GlobalId) -> Option<Rc<Body<'a>>> {
        if !self.bodies.contains_key(&function) {
            let Contents::Function(body) = self.file.read(function).ok()? else {
                return None;
            };
            self.bodies.insert(function, body.into());
        }
        self.bodies.get(&function).cloned()
    }

    pub fn run(&mut self, function: GlobalId, arguments: Vec<Bytes>) -> Option<Bytes> {
        let body = self.body(function)?;
        let file = self.file;
        let mut frame = Frame {
            scope: file.scope().with_body(&body),
            arguments,
            results: FxHashMap::default(),
        };
        let mut previous = None;
        let mut block = BlockId::ENTRY;
        loop {
            // All phis of a block read their values before any of them changes.
            let mut incoming = Vec::new();
            for instruction in body.block(block).map(|id| &body.instructions[id]) {
                let Op::Phi(edges) = instruction.op else {
                    break;
                };
                let &(value, _) = body.edges[edges]
                    .iter()
                    .find(|&&(_, from)| Some(from) == previous)?;
                incoming.push((instruction.result?, self.value(&frame, value)?));
            }
            frame.results.extend(incoming);
            previous = Some(block);
            for instruction in body.block(block).map(|id| &body.instructions[id]) {
                self.steps += 1;
                match instruction.op {
                    _ if self.steps > MAX_STEPS => return None,
                    Op::Phi(_) => {}
                    Op::Return(None) => return Some(Bytes::new()),
                    Op::Return(Some(value)) => return self.value(&frame, value),
                    Op::Jump(target) => block = target,
                    Op::Branch {
                        condition,
                        then,
                        otherwise,
                    } => {
                        let holds = self.scalar(&frame, condition)?.unsigned()? == 1;
                        block = if holds { then } else { otherwise };
                    }
                    Op::Switch {
                        value,
                        default,
                        cases,
                    } => {
                        let number = self.scalar(&frame, value)?.unsigned();
                        let mut cases = body.edges[cases].iter();
                        let case = cases.find(|&&(case, _)| {
                            self.scalar(&frame, case).and_then(Scalar::unsigned) == number
                        });
                        block = case.map_or(default, |&(_, target)| target);
                    }
                    _ => {
                        let result = self.execute(&frame, instruction)?;
                        if let Some(id) = instruction.result {
                            frame.results.insert(id, result);
                        }
                    }
                }
            }
        }
    }

    pub fn size(&self, ty: TypeId) -> Option<usize> {
        let size = self.file.scope().module.layout(ty)?.size;
        match size {
            1..=MAX_VALUE_BYTES => Some(size as usize),
            _ => None,
        }
    }
}
