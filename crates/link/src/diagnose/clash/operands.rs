//! The values of a trial's operands. `None` gives the trial up.

use syclink_ir::{
    CastOp, Constant, ConstantKind, Constants, GlobalId, GlobalKind, Type, TypeId, Value, ValueId,
};

use super::byte::{Address, Byte, Bytes};
use super::machine::{Frame, MAX_CALL_DEPTH, MAX_STEPS, Machine};
use super::memory::{self, known, pointer, sized_or_unknown, unknown};
use super::scalar::Scalar;

impl Machine<'_, '_> {
    pub fn value(&mut self, frame: &Frame<'_>, id: ValueId) -> Option<Bytes> {
        match frame.scope.value(id) {
            Value::Argument(number) => frame.arguments.get(number as usize).cloned(),
            Value::Instruction(_) => frame.results.get(&id).cloned(),
            Value::Global(global) => self.variable(frame, global).map(pointer),
            Value::Constant(constant, table) => self.constant(frame, constant, table),
        }
    }

    fn constant(
        &mut self,
        frame: &Frame<'_>,
        constant: Constant,
        table: &Constants,
    ) -> Option<Bytes> {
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
        Some(sized_or_unknown(bytes, size))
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
                GlobalKind::Variable {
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

    pub fn address(&mut self, frame: &Frame<'_>, id: ValueId) -> Option<Address> {
        memory::address(&self.value(frame, id)?)
    }

    pub fn scalar(&mut self, frame: &Frame<'_>, id: ValueId) -> Option<Scalar> {
        let bytes = self.value(frame, id)?;
        Some(Scalar {
            ty: frame.scope.module.types[frame.scope.type_of(id)],
            bits: self.memory.number(&bytes)?,
        })
    }

    /// Applies an operation to scalars, or to each lane of vectors.
    pub fn lanes(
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
        let (element, count) = lanes_of(ty);
        let mut result = Bytes::new();
        let size = self.size(element)?;
        let values = operands
            .iter()
            .map(|&operand| self.value(frame, operand))
            .collect::<Option<Vec<_>>>()?;
        for lane in 0..count {
            let scalar = |(&operand, bytes): (&ValueId, &Bytes)| {
                let lane_size = (bytes.len() / count).max(1);
                let bits = self.memory.number(bytes.chunks(lane_size).nth(lane)?)?;
                let (element, _) = lanes_of(frame.scope.type_of(operand));
                let ty = types[element];
                Some(Scalar { ty, bits })
            };
            let scalars = operands
                .iter()
                .zip(&values)
                .map(scalar)
                .collect::<Option<Vec<_>>>();
            let computed = scalars.and_then(|scalars| operation(&scalars, types[element]));
            result.extend(match computed {
                Some(scalar) => known(scalar.bits, size),
                None => unknown(size),
            });
        }
        Some(result)
    }

    pub fn element_address(
        &mut self,
        frame: &Frame<'_>,
        mut ty: TypeId,
        operands: &[ValueId],
    ) -> Option<Bytes> {
        let module = frame.scope.module;
        let mut address = self.address(frame, *operands.first()?)?;
        for (level, &index) in operands[1..].iter().enumerate() {
            let index = i64::try_from(self.scalar(frame, index)?.signed()?).ok()?;
            let distance = if level > 0
                && let Type::Struct { .. } = module.types[ty]
            {
                let mut offsets = Vec::new();
                module.struct_layout(ty, |_, offset| offsets.push(offset))?;
                let field = usize::try_from(index).ok()?;
                ty = module.types.member(ty, field as u64)?;
                offsets[field].cast_signed()
            } else {
                // The first index steps over whole values of the source type.
                if level > 0 {
                    ty = module.types.member(ty, 0)?;
                }
                index.checked_mul(module.layout(ty)?.stride()?.cast_signed())?
            };
            address.offset = address.offset.checked_add(distance)?;
        }
        Some(pointer(address))
    }
}

/// The work-item is the second of one group of eight, in each dimension.
pub(super) fn built_in(name: &str) -> Option<u64> {
    match name.strip_prefix("__spirv_BuiltIn")? {
        "GlobalInvocationId" | "LocalInvocationId" | "NumWorkgroups" => Some(1),
        "GlobalSize" | "WorkgroupSize" => Some(8),
        "GlobalOffset" | "WorkgroupId" => Some(0),
        _ => None,
    }
}
