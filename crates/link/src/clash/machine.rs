//! Interprets one work-item of a kernel for a trial. `None` gives the trial up.

mod memory;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use syclink_ir::{
    BlockId, Body, Call, CastOp, ConstantKind, GlobalId, Id, Instruction, Op, Place, Scope, Type,
    TypeId, Value, ValueId,
};
use syclink_spirv::base_name;

use super::fingerprint::kept_parameters;
use super::scalar::{self, Scalar};
use super::trial::{Address, Byte, Bytes, Filling, Region, small_number};
use crate::file::{Contents, File};
use crate::names::is_reserved;
use memory::{Memory, known, pointer, unknown};

/// Enough for the accessors of a kernel at `-O0`, and for loops over the small numbers of a trial.
const MAX_STEPS: usize = 50_000;
const MAX_CALL_DEPTH: usize = 64;
const MAX_VALUE_BYTES: u64 = 1 << 12;
/// The starts of the names of functions that take pointers, and change nothing that a kernel
/// computes.
const IDLE: [&str; 4] = [
    "llvm.lifetime.",
    "llvm.invariant.",
    "llvm.experimental.noalias.",
    "__itt_",
];
const BY_VALUE: syclink_ir::AttributeKind = syclink_ir::AttributeKind(3);
const GLOBAL_MEMORY: u32 = 1;

pub(super) struct Machine<'m, 'a> {
    file: &'m File<'a>,
    bodies: FxHashMap<GlobalId, Rc<Body<'a>>>,
    variables: FxHashMap<GlobalId, Address>,
    memory: Memory,
    steps: usize,
    depth: usize,
}

/// One call of a function.
struct Frame<'f> {
    scope: Scope<'f>,
    arguments: Vec<Bytes>,
    results: FxHashMap<ValueId, Bytes>,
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
        (self.variables, self.memory, self.steps, self.depth) =
            (FxHashMap::default(), Memory::new(filling), 0, 0);
        let (body, scope) = (self.body(kernel)?, self.file.scope());
        let function = &scope.module.globals[kernel];
        let Type::Function { parameters, .. } = scope.module.types[function.value_type] else {
            return None;
        };
        let kept = kept_parameters(
            Scope {
                body: Some(&body),
                ..scope
            },
            &body,
        );
        let positions = (0..)
            .zip(kept)
            .filter(|&(_, is_kept)| is_kept)
            .map(|(position, _)| position);
        let mut arguments = Vec::new();
        for ((number, &ty), position) in (0..)
            .zip(&scope.module.types.lists[parameters])
            .zip(positions)
        {
            let is_by_value = scope
                .module
                .attributes
                .at(function.attributes, Place::Parameter(number))
                .has(BY_VALUE);
            let size = self.size(ty)?;
            arguments.push(match scope.module.types[ty] {
                Type::Pointer(_) if is_by_value => pointer(Address {
                    region: Region::Parameter(position),
                    offset: 0,
                }),
                Type::Pointer(space) if space.0 == GLOBAL_MEMORY => pointer(Address {
                    region: Region::Shared(position),
                    offset: 0,
                }),
                Type::Pointer(_) => pointer(self.memory.allocate(MAX_VALUE_BYTES)),
                // It may be a `bool`.
                Type::Integer { bits: ..=8 } => known(1, size),
                Type::Integer { .. } => known(small_number(position).into(), size),
                Type::Float(_) if size == 4 => {
                    known(f32::from(small_number(position)).to_bits().into(), size)
                }
                Type::Float(_) if size == 8 => {
                    known(f64::from(small_number(position)).to_bits(), size)
                }
                _ => unknown(size),
            });
        }
        self.run(kernel, arguments).map(drop)
    }

    /// Where the last launch has written what the host can see.
    pub fn written(&self) -> impl Iterator<Item = Address> {
        self.memory.written()
    }

    pub fn number_at(&self, address: Address) -> Option<u8> {
        self.memory.number_at(address)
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

    fn run(&mut self, function: GlobalId, arguments: Vec<Bytes>) -> Option<Bytes> {
        let (body, file) = (self.body(function)?, self.file);
        let mut frame = Frame {
            scope: Scope {
                body: Some(&body),
                ..file.scope()
            },
            arguments,
            results: FxHashMap::default(),
        };
        let (mut previous, mut block) = (None, BlockId::from_index(0));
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
                    Op::Return(value) => {
                        return value.map_or(Some(Bytes::new()), |value| self.value(&frame, value));
                    }
                    Op::Jump(target) => block = target,
                    Op::Branch {
                        condition,
                        then,
                        otherwise,
                    } => {
                        block = if self.scalar(&frame, condition)?.unsigned()? == 1 {
                            then
                        } else {
                            otherwise
                        };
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
                        frame
                            .results
                            .extend(instruction.result.map(|id| (id, result)));
                    }
                }
            }
        }
    }

    fn execute(&mut self, frame: &Frame<'_>, instruction: &Instruction) -> Option<Bytes> {
        let (scope, body) = (frame.scope, frame.scope.body?);
        let ty = instruction.result.map(|result| scope.type_of(result));
        let size = ty.map_or(Some(0), |ty| self.size(ty))?;
        let result = match instruction.op {
            Op::Alloca {
                allocated, count, ..
            } => {
                let count = u64::try_from(self.scalar(frame, count)?.unsigned()?).ok()?;
                Some(pointer(
                    self.memory.allocate(
                        scope
                            .module
                            .layout(allocated)?
                            .stride()?
                            .checked_mul(count)?,
                    ),
                ))
            }
            Op::Load { pointer, .. } => self
                .address(frame, pointer)
                .map(|address| self.memory.read(address, size)),
            Op::Store { pointer, value, .. } => {
                let (address, bytes) = (self.address(frame, pointer)?, self.value(frame, value)?);
                self.memory.write(address, &bytes)?;
                None
            }
            Op::GetElementPtr { source, operands } => {
                self.element_address(frame, source, &body.operands[operands])
            }
            Op::Cast {
                op: CastOp::BitCast | CastOp::AddressSpaceCast,
                value,
            }
            | Op::Freeze(value) => self.value(frame, value),
            Op::Cast { op, value } => {
                self.lanes(frame, &[value], ty?, |it, ty| scalar::cast(op, it[0], ty))
            }
            Op::Negate(value) => self.lanes(frame, &[value], ty?, |it, _| scalar::negate(it[0])),
            Op::Binary { op, left, right } => self.lanes(frame, &[left, right], ty?, |it, _| {
                scalar::binary(op, instruction.flags, it[0], it[1])
            }),
            Op::Compare {
                predicate,
                left,
                right,
            } => self.lanes(frame, &[left, right], ty?, |it, _| {
                scalar::compare(predicate, it[0], it[1])
            }),
            Op::Select {
                condition,
                then,
                otherwise,
            } => match self.scalar(frame, condition).and_then(Scalar::unsigned) {
                Some(condition) => self.value(frame, if condition == 1 { then } else { otherwise }),
                None => None,
            },
            Op::ExtractElement { vector, index } => self.value(frame, vector).and_then(|lanes| {
                let index = usize::try_from(self.scalar(frame, index)?.unsigned()?).ok()?;
                lanes.chunks(size).nth(index).map(Bytes::from_slice)
            }),
            Op::Call(call) => self.call(frame, call, ty)?,
            Op::ExtractValue { .. }
            | Op::InsertValue { .. }
            | Op::InsertElement { .. }
            | Op::Shuffle { .. } => None,
            Op::Fence { .. } => None,
            _ => return None,
        };
        Some(
            result
                .filter(|bytes| bytes.len() == size)
                .unwrap_or_else(|| unknown(size)),
        )
    }

    /// The inner `None` is an unknown result.
    fn call(&mut self, frame: &Frame<'_>, call: Call, ty: Option<TypeId>) -> Option<Option<Bytes>> {
        let scope = frame.scope;
        let Value::Global(callee) = scope.value(call.callee) else {
            return None;
        };
        let (function, operands) = (
            &scope.module.globals[callee],
            &scope.body?.operands[call.arguments],
        );
        if IDLE.iter().any(|start| function.name.starts_with(start)) {
            return Some(None);
        }
        if function.is_definition() && self.depth < MAX_CALL_DEPTH {
            let mut arguments = Vec::new();
            for (number, &operand) in (0..).zip(operands) {
                let is_by_value = scope
                    .module
                    .attributes
                    .at(function.attributes, Place::Parameter(number))
                    .has(BY_VALUE);
                let argument = self.value(frame, operand)?;
                arguments.push(if is_by_value {
                    self.memory.copy_of(&argument)?
                } else {
                    argument
                });
            }
            self.depth += 1;
            let result = self.run(callee, arguments)?;
            self.depth -= 1;
            return Some(Some(result));
        }
        let intrinsic = function
            .name
            .strip_prefix("llvm.")
            .and_then(|name| name.split('.').next());
        let is_pointer = |&operand: &ValueId| {
            matches!(scope.module.types[scope.type_of(operand)], Type::Pointer(_))
        };
        Some(match (intrinsic, operands) {
            (Some(name @ ("memcpy" | "memmove" | "memset")), &[to, from, length, _]) => {
                let length =
                    self.scalar(frame, length)?
                        .unsigned()
                        .filter(|&it| it <= MAX_VALUE_BYTES.into())? as usize;
                let bytes = match name {
                    "memset" => Bytes::from_elem(*self.value(frame, from)?.first()?, length),
                    _ => self
                        .address(frame, from)
                        .map(|from| self.memory.read(from, length))?,
                };
                let to = self.address(frame, to)?;
                self.memory.write(to, &bytes)?;
                None
            }
            // The optimiser may have relied on it.
            (Some("assume"), &[condition]) if self.scalar(frame, condition)?.unsigned()? == 1 => {
                None
            }
            (Some("assume" | "trap"), _) => return None,
            _ if function.is_definition()
                || !is_reserved(function.name)
                || operands.iter().any(is_pointer) =>
            {
                return None;
            }
            (Some(name), _) => ty.and_then(|ty| {
                self.lanes(frame, operands, ty, |it, _| scalar::intrinsic(name, it))
            }),
            (None, _) => built_in(base_name(function.name))
                .zip(ty.and_then(|ty| self.size(ty)))
                .map(|(n, size)| known(n, size)),
        })
    }

    /// Applies an operation to scalars, or to each lane of vectors.
    fn lanes(
        &mut self,
        frame: &Frame<'_>,
        operands: &[ValueId],
        ty: TypeId,
        operation: impl Fn(&[Scalar], Type) -> Option<Scalar>,
    ) -> Option<Bytes> {
        let types = &frame.scope.module.types;
        let lanes_of = |ty| {
            if let Type::Vector { element, len } = types[ty] {
                (element, len as usize)
            } else {
                (ty, 1)
            }
        };
        let ((element, count), mut result) = (lanes_of(ty), Bytes::new());
        let size = self.size(element)?;
        let values = operands
            .iter()
            .map(|&operand| self.value(frame, operand))
            .collect::<Option<Vec<_>>>()?;
        for lane in 0..count {
            let scalar = |(&operand, bytes): (&ValueId, &Bytes)| {
                let bits = self
                    .memory
                    .number(bytes.chunks((bytes.len() / count).max(1)).nth(lane)?)?;
                Some(Scalar {
                    ty: types[lanes_of(frame.scope.type_of(operand)).0],
                    bits,
                })
            };
            let scalars = operands
                .iter()
                .zip(&values)
                .map(scalar)
                .collect::<Option<Vec<_>>>();
            let computed = scalars.and_then(|scalars| operation(&scalars, types[element]));
            result
                .extend(computed.map_or_else(|| unknown(size), |scalar| known(scalar.bits, size)));
        }
        Some(result)
    }

    fn element_address(
        &mut self,
        frame: &Frame<'_>,
        mut ty: TypeId,
        operands: &[ValueId],
    ) -> Option<Bytes> {
        let (module, mut address) = (frame.scope.module, self.address(frame, *operands.first()?)?);
        for (level, &index) in operands[1..].iter().enumerate() {
            let index = i64::try_from(self.scalar(frame, index)?.signed()?).ok()?;
            let mut fields = Vec::new();
            let distance = if level > 0
                && module
                    .struct_layout(ty, |field, offset| fields.push((field, offset)))
                    .is_some()
            {
                let offset;
                (ty, offset) = *fields.get(usize::try_from(index).ok()?)?;
                offset.cast_signed()
            } else {
                ty = if level > 0 {
                    module.types.member(ty, 0)?
                } else {
                    ty
                };
                index.checked_mul(module.layout(ty)?.stride()?.cast_signed())?
            };
            address.offset = address.offset.checked_add(distance)?;
        }
        Some(pointer(address))
    }

    fn address(&mut self, frame: &Frame<'_>, id: ValueId) -> Option<Address> {
        memory::address(&self.value(frame, id)?)
    }

    fn scalar(&mut self, frame: &Frame<'_>, id: ValueId) -> Option<Scalar> {
        let bytes = self.value(frame, id)?;
        Some(Scalar {
            ty: frame.scope.module.types[frame.scope.type_of(id)],
            bits: self.memory.number(&bytes)?,
        })
    }

    fn value(&mut self, frame: &Frame<'_>, id: ValueId) -> Option<Bytes> {
        let (constant, table) = match frame.scope.value(id) {
            Value::Argument(number) => return frame.arguments.get(number as usize).cloned(),
            Value::Instruction(_) => return frame.results.get(&id).cloned(),
            Value::Global(global) => return self.variable(frame, global).map(pointer),
            Value::Constant(constant, table) => (constant, table),
        };
        let size = self.size(constant.ty)?;
        self.steps += 1;
        let bytes = match constant.kind {
            _ if self.steps > MAX_STEPS => return None,
            ConstantKind::Zero => Some(Bytes::from_elem(Byte::Known(0), size)),
            ConstantKind::Integer(bits) | ConstantKind::Float(bits) => Some(known(bits, size)),
            ConstantKind::Bytes(bytes) => Some(
                table.bytes[bytes]
                    .iter()
                    .copied()
                    .map(Byte::Known)
                    .collect(),
            ),
            ConstantKind::Elements(numbers) => {
                let numbers = &table.numbers[numbers];
                Some(
                    numbers
                        .iter()
                        .flat_map(|&bits| known(bits, size / numbers.len()))
                        .collect(),
                )
            }
            ConstantKind::Cast {
                op: CastOp::AddressSpaceCast,
                value,
            } => self.value(frame, value),
            ConstantKind::GetElementPtr {
                source, operands, ..
            } => self.element_address(frame, source, &table.operands[operands]),
            // One with padding comes out too short, and so stays unknown.
            ConstantKind::Aggregate(parts) => {
                let parts = table.operands[parts]
                    .iter()
                    .map(|&part| self.value(frame, part));
                parts
                    .collect::<Option<Vec<_>>>()
                    .map(|parts| parts.into_iter().flatten().collect())
            }
            _ => None,
        };
        Some(
            bytes
                .filter(|bytes| bytes.len() == size)
                .unwrap_or_else(|| unknown(size)),
        )
    }

    fn variable(&mut self, frame: &Frame<'_>, id: GlobalId) -> Option<Address> {
        if let Some(&address) = self.variables.get(&id) {
            return Some(address);
        }
        let global = &frame.scope.module.globals[id];
        let size = self.size(global.value_type)?;
        let address = self.memory.allocate(size as u64);
        self.variables.insert(id, address);
        let content = match (global.kind, built_in(global.name)) {
            (_, Some(number)) => known(number, size.min(8))
                .into_iter()
                .cycle()
                .take(size)
                .collect(),
            (
                syclink_ir::GlobalKind::Variable {
                    initializer: Some(value),
                    constant: true,
                    ..
                },
                _,
            ) if self.depth < MAX_CALL_DEPTH => {
                self.depth += 1;
                let content = self.value(frame, value)?;
                self.depth -= 1;
                content
            }
            _ => Bytes::new(),
        };
        self.memory.write(address, &content)?;
        Some(address)
    }

    fn size(&self, ty: TypeId) -> Option<usize> {
        let size = self.file.scope().module.layout(ty)?.size;
        (1..=MAX_VALUE_BYTES)
            .contains(&size)
            .then_some(size as usize)
    }
}

/// The work-item is the second of one group of eight, in each dimension.
fn built_in(name: &str) -> Option<u64> {
    match name.strip_prefix("__spirv_BuiltIn")? {
        "GlobalInvocationId" | "LocalInvocationId" | "NumWorkgroups" => Some(1),
        "GlobalSize" | "WorkgroupSize" => Some(8),
        "GlobalOffset" | "WorkgroupId" => Some(0),
        _ => None,
    }
}
