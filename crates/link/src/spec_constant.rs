//! Numbers the specialization constants of an image, and decides what replaces each call that reads one.

use std::cmp::Reverse;

use syclink_ir::{
    Alignment, AttributeKind, Call, ConstantKind, InstructionId, Module, Op, Place, Scope, SpecCall, SpecDestination,
    SpecSource, SpecValue, SymbolId, Type, TypeId, Value, ValueId,
};

use crate::Error;
use crate::closure::Closure;
use crate::marks::{Marked, Special};
use crate::names::demangled;
use crate::options::SpecConstants as Mode;
use crate::program::Program;

/// The id of a descriptor that stands for padding.
const PADDING: u32 = u32::MAX;
/// The size of one constant. Each of its numbers becomes an instruction, so real ones are far smaller.
const MAX_BYTES: u64 = 1 << 24;

/// One constant, as the runtime sees it.
pub(crate) struct SpecConstant<'a> {
    pub name: &'a [u8],
    /// The id, offset and size of each part.
    pub descriptors: Vec<[u32; 3]>,
    /// Its first id, or its offset in the buffer.
    start: u32,
}

/// The specialization constants of one image.
#[derive(Default)]
pub(crate) struct SpecConstants<'a> {
    pub constants: Vec<SpecConstant<'a>>,
    /// All default values, laid out as the runtime expects.
    pub defaults: Vec<u8>,
    /// The replacements for the calls of each function, sorted by function and by call.
    pub calls: Vec<(SymbolId, Vec<SpecCall>)>,
    /// The strings that name the constants, which no code needs any longer.
    pub names: Vec<SymbolId>,
    next_id: u32,
}

/// A call that reads a constant.
struct Read<'a> {
    module: &'a Module<'a>,
    name: Name<'a>,
    ty: TypeId,
    default: DefaultValue,
    buffer: ValueId,
    destination: SpecDestination,
}

/// The symbolic id of a constant.
struct Name<'a> {
    text: &'a [u8],
    string: SymbolId,
    /// Unoptimised code passes it through a local variable.
    store: Option<InstructionId>,
}

/// A default value as it lies in memory.
struct DefaultValue {
    size: u32,
    /// The offset, size and bits of each defined number, by offset.
    numbers: Vec<(u32, u32, u64)>,
}

impl<'a> SpecConstants<'a> {
    /// Lowers the reads in `closure`. Without a mode, they become their default values.
    pub fn lower(marked: &Marked<'a>, closure: &Closure, mode: Option<Mode>) -> Result<Self, Error> {
        let program = marked.program;
        let is_reader = |&symbol: &SymbolId| marked.marks[symbol].special == Special::SpecConstantReader;
        let mut lowered = Self::default();
        if !closure.declarations().any(|symbol| is_reader(&symbol)) {
            return Ok(lowered);
        }
        let mut reads = Vec::new();
        for function in closure.definitions().filter(|&function| program.references(function).iter().any(is_reader)) {
            let calls = program.calls(function);
            reads.extend(calls.filter_map(|(id, call, callee)| Some((callee.filter(is_reader)?, function, id, call))));
        }
        // The stock tool's order, so that the ids agree wherever the order of functions does.
        reads.sort_unstable_by_key(|&(reader, function, id, _)| (reader, Reverse((function, id))));

        let mut calls = Vec::with_capacity(reads.len());
        for (reader, function, id, call) in reads {
            let read = Read::new(program, function, reader, id, call);
            let (source, read) = read.and_then(|read| Some((lowered.source(&read, mode)?, read))).ok_or_else(|| {
                let (file, function) = (program.unit(function).name, demangled(program.name(function)));
                let detail = format!("{file}: '{function}' reads a specialization constant in an unknown way");
                Error::Unsupported { reason: "specialization-constant", detail }
            })?;
            calls.push((function, SpecCall { call: id, source, destination: read.destination }));
            let dropped = |call| SpecCall { call, source: SpecSource::Name, destination: SpecDestination::Result };
            calls.extend(read.name.store.map(|store| (function, dropped(store))));
            lowered.names.push(read.name.string);
        }
        calls.sort_by_key(|(function, call)| (*function, call.call));
        calls.dedup_by_key(|(function, call)| (*function, call.call));
        for (function, call) in calls {
            match lowered.calls.last_mut() {
                Some((last, calls)) if *last == function => calls.push(call),
                _ => lowered.calls.push((function, vec![call])),
            }
        }
        Ok(lowered)
    }

    fn source(&mut self, read: &Read<'a>, mode: Option<Mode>) -> Option<SpecSource> {
        let known =
            self.constants.iter().find(|constant| constant.name == read.name.text).map(|constant| constant.start);
        let is_length = matches!(read.destination, SpecDestination::ArrayLength { .. });
        if mode == Some(Mode::Emulated) {
            let offset = known.or_else(|| self.add_to_buffer(read))?;
            if !is_length {
                let alignment = Alignment(read.module.layout(read.ty)?.alignment.checked_ilog2()?.try_into().ok()?);
                return Some(SpecSource::Buffer { buffer: read.buffer, offset, alignment, ty: read.ty });
            }
        }
        let is_native = mode == Some(Mode::Native);
        let start = known.unwrap_or(self.next_id);
        let mut walk = Walk { read, next_id: is_native.then_some(start), descriptors: Vec::new() };
        let (value, _) = walk.value(read.ty, 0)?;
        if let (None, Some(next_id)) = (known, walk.next_id) {
            self.next_id = next_id;
            self.constants.push(SpecConstant { name: read.name.text, descriptors: walk.descriptors, start });
            read.default.append_to(&mut self.defaults);
        }
        Some(SpecSource::Constant(value))
    }

    fn add_to_buffer(&mut self, read: &Read<'a>) -> Option<u32> {
        let end = u32::try_from(self.defaults.len()).ok()?;
        let start = end.checked_next_multiple_of(read.module.layout(read.ty)?.alignment.try_into().ok()?)?;
        if let Some(previous) = self.constants.last_mut().filter(|_| start > end) {
            previous.descriptors.push([PADDING, end - previous.start, start - end]);
        }
        self.defaults.resize(start as usize, 0);
        read.default.append_to(&mut self.defaults);
        self.constants.push(SpecConstant {
            name: read.name.text,
            descriptors: vec![[self.next_id, 0, read.default.size]],
            start,
        });
        self.next_id += 1;
        Some(start)
    }
}

/// Gives an id and a descriptor to each number of a constant.
struct Walk<'r, 'a> {
    read: &'r Read<'a>,
    next_id: Option<u32>,
    descriptors: Vec<[u32; 3]>,
}

impl Walk<'_, '_> {
    /// The part of type `ty` at `offset`, and the offset after the last byte that is described.
    fn value(&mut self, ty: TypeId, offset: u32) -> Option<(SpecValue, u32)> {
        let module = self.read.module;
        let numbers = &self.read.default.numbers;
        let Ok(at) = numbers.binary_search_by_key(&offset, |&(offset, ..)| offset) else {
            self.take_id();
            return Some((SpecValue::Padding { ty }, offset));
        };
        let size = size_of(module, ty)?;
        let Some(parts) = parts_of(module, ty) else {
            let id = self.take_id();
            self.descriptors.extend(id.map(|id| [id, offset, size]));
            return Some((SpecValue::Scalar { ty, bits: numbers[at].2, id }, offset + size));
        };
        let (mut members, mut end) = (Vec::with_capacity(parts.len()), offset);
        for (part, at) in parts {
            let member;
            (member, end) = self.value(part, offset + at)?;
            members.push(member);
        }
        if matches!(module.types[ty], Type::Struct { .. }) && end < offset + size {
            self.descriptors.push([PADDING, end, offset + size - end]);
            end = offset + size;
        }
        Some((SpecValue::Composite { ty, members }, end))
    }

    fn take_id(&mut self) -> Option<u32> {
        self.next_id.replace(self.next_id? + 1)
    }
}

impl<'a> Read<'a> {
    fn new(
        program: &'a Program<'a>,
        function: SymbolId,
        reader: SymbolId,
        id: InstructionId,
        call: Call,
    ) -> Option<Self> {
        let scope = program.scope(function);
        let (module, body) = (scope.module, scope.body?);
        let mut arguments = &body.operands[call.arguments];
        let returned = [
            call.attributes,
            program.global(reader).attributes.filter(|_| std::ptr::eq(module, &program.unit(reader).module)),
        ]
        .into_iter()
        .find_map(|list| module.attributes.at(list, Place::Parameter(0)).ty(AttributeKind::STRUCT_RETURN));
        let (mut ty, mut destination) = match returned {
            Some(ty) => (ty, SpecDestination::Memory(*arguments.split_off_first()?)),
            None => (scope.type_of(body.instructions[id].result?), SpecDestination::Result),
        };
        let (&[name, holder, buffer], rest) = arguments.split_first_chunk()?;
        let default = DefaultValue::read(program, program.symbol_at(function, holder)?)?;
        if let [element, alignment] = *rest {
            let alignment = Alignment(scope.integer(alignment)?.checked_ilog2()?.try_into().ok()?);
            destination = SpecDestination::ArrayLength { element: scope.type_of(element), alignment };
            let is_length = |ty: &Type| matches!(*ty, Type::Integer { bits } if bits == default.size * 8);
            ty = module.types.table.entries().find(|(_, ty)| is_length(ty))?.0;
        }
        Some(Self { module, name: symbolic_id(program, function, name)?, ty, default, buffer, destination })
    }
}

fn symbolic_id<'a>(program: &'a Program<'a>, function: SymbolId, pointer: ValueId) -> Option<Name<'a>> {
    let scope = program.scope(function);
    let instructions = &scope.body?.instructions;
    let (mut pointer, mut store) = (scope.strip_casts(pointer), None);
    if let Value::Instruction(load) = scope.value(pointer)
        && let Op::Load { pointer: slot, .. } = instructions[load].op
    {
        (pointer, store) = instructions.entries().find_map(|(id, instruction)| match instruction.op {
            Op::Store { pointer, value, .. } if scope.strip_casts(pointer) == scope.strip_casts(slot) => {
                Some((value, Some(id)))
            }
            _ => None,
        })?;
    }
    let string = program.symbol_at(function, pointer)?;
    let Value::Constant(constant, table) = program.scope(string).value(program.initializer(string)?) else {
        return None;
    };
    let ConstantKind::Bytes(bytes) = constant.kind else { return None };
    Some(Name { text: table.bytes[bytes].strip_suffix(b"\0")?, string, store })
}

impl DefaultValue {
    /// The value in a `specialization_id`.
    fn read(program: &Program<'_>, holder: SymbolId) -> Option<Self> {
        let scope = program.scope(holder);
        let holder = program.initializer(holder)?;
        let ty = scope.module.types.member(scope.type_of(holder), 0)?;
        let mut default = Self { size: size_of(scope.module, ty)?, numbers: Vec::new() };
        default.add(scope, holder, 0)?;
        default.numbers.retain(|&(offset, size, _)| offset + size <= default.size);
        Some(default)
    }

    fn add(&mut self, scope: Scope<'_>, value: ValueId, offset: u32) -> Option<()> {
        let Value::Constant(constant, table) = scope.value(value) else { return None };
        let module = scope.module;
        let parts = || parts_of(module, constant.ty).into_iter().flatten();
        match constant.kind {
            ConstantKind::Undef | ConstantKind::Poison => Some(()),
            ConstantKind::Zero => self.fill(module, constant.ty, offset, 0),
            ConstantKind::Integer(bits) | ConstantKind::Float(bits) => self.fill(module, constant.ty, offset, bits),
            ConstantKind::Aggregate(members) => parts()
                .zip(&table.operands[members])
                .try_for_each(|((_, at), &member)| self.add(scope, member, offset + at)),
            ConstantKind::Bytes(bytes) => parts()
                .zip(&table.bytes[bytes])
                .try_for_each(|((ty, at), &byte)| self.fill(module, ty, offset + at, byte.into())),
            ConstantKind::Elements(numbers) => parts()
                .zip(&table.numbers[numbers])
                .try_for_each(|((ty, at), &bits)| self.fill(module, ty, offset + at, bits)),
            _ => None,
        }
    }

    /// Gives every number of a type the same bits.
    fn fill(&mut self, module: &Module<'_>, ty: TypeId, offset: u32, bits: u64) -> Option<()> {
        let size = size_of(module, ty)?;
        match parts_of(module, ty) {
            Some(parts) => parts.into_iter().try_for_each(|(part, at)| self.fill(module, part, offset + at, bits)),
            None => (size <= 8).then(|| self.numbers.push((offset, size, bits))),
        }
    }

    fn append_to(&self, bytes: &mut Vec<u8>) {
        let start = bytes.len();
        bytes.resize(start + self.size as usize, 0);
        for &(offset, size, bits) in &self.numbers {
            bytes[start + offset as usize..][..size as usize].copy_from_slice(&bits.to_le_bytes()[..size as usize]);
        }
    }
}

fn size_of(module: &Module<'_>, ty: TypeId) -> Option<u32> {
    module.layout(ty).map(|layout| layout.size).filter(|&size| size <= MAX_BYTES).map(|size| size as u32)
}

/// The type and offset of each member of an aggregate or vector of at most [`MAX_BYTES`].
fn parts_of(module: &Module<'_>, ty: TypeId) -> Option<Vec<(TypeId, u32)>> {
    size_of(module, ty)?;
    let repeated = |element, len: u64| {
        let stride = module.layout(element)?.stride()?;
        (len <= MAX_BYTES).then(|| (0..len).map(|index| (element, (index * stride) as u32)).collect())
    };
    match module.types[ty] {
        Type::Array { element, len } => repeated(element, len),
        Type::Vector { element, len } => repeated(element, len.into()),
        _ => {
            let mut parts = Vec::new();
            module.struct_layout(ty, |field, offset| parts.push((field, offset as u32))).map(|_| parts)
        }
    }
}
