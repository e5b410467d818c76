//! Numbers the specialization constants of an image, and decides what replaces each call that reads
//! one.

mod layout;

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use syclink_ir::{
    Alignment, AttributeKind, Call, ConstantKind, HiddenByte, InstructionId, Module, Op, Place,
    SpecCall, SpecDestination, SpecSource, SymbolId, Type, TypeId, Value, ValueId,
};

use self::layout::{DefaultValue, PADDING, Walk};
use crate::Error;
use crate::closure::Closure;
use crate::marks::{Marked, Special};
use crate::names::demangled;
use crate::program::Program;
use syclink_plan::Reason;
use syclink_plan::SpecConstantMode as Mode;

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
    /// The strings that name the constants, which no code needs any longer. They are sorted.
    pub names: Vec<SymbolId>,
    /// The first id of each constant, or its offset in the buffer.
    starts: FxHashMap<&'a [u8], u32>,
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

impl<'a> SpecConstants<'a> {
    /// Lowers the reads in `closure`. Without a mode, they become their default values.
    pub fn lower(
        marked: &Marked<'a>,
        closure: &Closure,
        mode: Option<Mode>,
    ) -> Result<Self, Error> {
        let program = marked.program;
        let is_reader =
            |&symbol: &SymbolId| marked.marks[symbol].special == Special::SpecConstantReader;
        let mut lowered = Self::default();
        if !closure.declarations().any(|symbol| is_reader(&symbol)) {
            return Ok(lowered);
        }
        let mut reads = Vec::new();
        for function in closure
            .definitions()
            .filter(|&function| program.references(function).iter().any(is_reader))
        {
            let calls = program.calls(function);
            reads.extend(calls.filter_map(|(id, call, callee)| {
                Some((callee.filter(is_reader)?, function, id, call))
            }));
        }
        // The stock tool's order, so that the ids agree wherever the order of functions does.
        reads.sort_unstable_by_key(|&(reader, function, id, _)| (reader, Reverse((function, id))));

        let mut calls = Vec::with_capacity(reads.len());
        for (reader, function, id, call) in reads {
            let read = Read::new(program, function, reader, id, call);
            let lower = |read| Some((lowered.source(&read, mode)?, read));
            let ((source, hidden_bytes), read) = read.and_then(lower).ok_or_else(|| {
                let (file, function) = (
                    program.unit(function).name,
                    demangled(program.name(function)),
                );
                let detail = format!(
                    "{file}: '{function}' reads a specialization constant in an unknown way"
                );
                Error::Unsupported {
                    reason: Reason::SpecializationConstant,
                    detail,
                }
            })?;
            calls.push((
                function,
                SpecCall {
                    call: id,
                    source,
                    destination: read.destination,
                    hidden_bytes,
                },
            ));
            let dropped = |call| SpecCall {
                call,
                source: SpecSource::Name,
                destination: SpecDestination::Result,
                hidden_bytes: Vec::new(),
            };
            calls.extend(read.name.store.map(|store| (function, dropped(store))));
            lowered.names.push(read.name.string);
        }
        lowered.names.sort_unstable();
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

    fn source(
        &mut self,
        read: &Read<'a>,
        mode: Option<Mode>,
    ) -> Option<(SpecSource, Vec<HiddenByte>)> {
        let known = self.starts.get(read.name.text).copied();
        let is_length = matches!(read.destination, SpecDestination::ArrayLength { .. });
        let is_native = mode == Some(Mode::Native);
        let start = known.unwrap_or(self.next_id);
        let with_hidden_bytes = matches!(read.destination, SpecDestination::Memory(_));
        let mut walk = Walk::new(
            read.module,
            &read.default,
            is_native.then_some(start),
            with_hidden_bytes,
        );
        let value = walk.constant(read.ty)?;
        if mode == Some(Mode::Emulated) {
            let offset = known.or_else(|| self.add_to_buffer(read))?;
            if !is_length {
                let alignment = Alignment(
                    read.module
                        .layout(read.ty)?
                        .alignment
                        .checked_ilog2()?
                        .try_into()
                        .ok()?,
                );
                let source = SpecSource::Buffer {
                    buffer: read.buffer,
                    offset,
                    alignment,
                    ty: read.ty,
                };
                return Some((source, walk.hidden_bytes));
            }
        }
        if let (None, Some(next_id)) = (known, walk.next_id) {
            self.next_id = next_id;
            self.starts.insert(read.name.text, start);
            self.constants.push(SpecConstant {
                name: read.name.text,
                descriptors: walk.descriptors,
                start,
            });
            read.default.append_to(&mut self.defaults);
        }
        Some((SpecSource::Constant(value), walk.hidden_bytes))
    }

    fn add_to_buffer(&mut self, read: &Read<'a>) -> Option<u32> {
        let end = u32::try_from(self.defaults.len()).ok()?;
        let start =
            end.checked_next_multiple_of(read.module.layout(read.ty)?.alignment.try_into().ok()?)?;
        if let Some(previous) = self.constants.last_mut().filter(|_| start > end) {
            previous
                .descriptors
                .push([PADDING, end - previous.start, start - end]);
        }
        self.defaults.resize(start as usize, 0);
        read.default.append_to(&mut self.defaults);
        self.starts.insert(read.name.text, start);
        self.constants.push(SpecConstant {
            name: read.name.text,
            descriptors: vec![[self.next_id, 0, read.default.size()]],
            start,
        });
        self.next_id += 1;
        Some(start)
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
            program
                .global(reader)
                .attributes
                .filter(|_| std::ptr::eq(module, &program.unit(reader).module)),
        ]
        .into_iter()
        .find_map(|list| {
            module
                .attributes
                .at(list, Place::Parameter(0))
                .ty(AttributeKind::STRUCT_RETURN)
        });
        let (mut ty, mut destination) = match returned {
            Some(ty) => (ty, SpecDestination::Memory(*arguments.split_off_first()?)),
            None => (
                scope.type_of(body.instructions[id].result?),
                SpecDestination::Result,
            ),
        };
        let (&[name, holder, buffer], rest) = arguments.split_first_chunk()?;
        let default = DefaultValue::read(program, program.symbol_at(function, holder)?)?;
        if let [element, alignment] = *rest {
            let alignment = Alignment(scope.integer(alignment)?.checked_ilog2()?.try_into().ok()?);
            destination = SpecDestination::ArrayLength {
                element: scope.type_of(element),
                alignment,
            };
            let is_length =
                |ty: &Type| matches!(*ty, Type::Integer { bits } if bits == default.size() * 8);
            ty = module
                .types
                .table
                .entries()
                .find(|(_, ty)| is_length(ty))?
                .0;
        }
        Some(Self {
            module,
            name: symbolic_id(program, function, name)?,
            ty,
            default,
            buffer,
            destination,
        })
    }
}

fn symbolic_id<'a>(
    program: &'a Program<'a>,
    function: SymbolId,
    pointer: ValueId,
) -> Option<Name<'a>> {
    let scope = program.scope(function);
    let instructions = &scope.body?.instructions;
    let (mut pointer, mut store) = (scope.strip_casts(pointer), None);
    if let Value::Instruction(load) = scope.value(pointer)
        && let Op::Load { pointer: slot, .. } = instructions[load].op
    {
        (pointer, store) =
            instructions
                .entries()
                .find_map(|(id, instruction)| match instruction.op {
                    Op::Store { pointer, value, .. }
                        if scope.strip_casts(pointer) == scope.strip_casts(slot) =>
                    {
                        Some((value, Some(id)))
                    }
                    _ => None,
                })?;
    }
    let string = program.symbol_at(function, pointer)?;
    let Value::Constant(constant, table) =
        program.scope(string).value(program.initializer(string)?)
    else {
        return None;
    };
    let ConstantKind::Bytes(bytes) = constant.kind else {
        return None;
    };
    Some(Name {
        text: table.bytes[bytes].strip_suffix(b"\0")?,
        string,
        store,
    })
}
