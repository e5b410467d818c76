//! Numbers the specialization constants of an image, and decides what replaces each call that reads
//! one.
//!
//! A native constant gives an id to each of its numbers, by which the runtime replaces them in the
//! code. An emulated one is loaded from a buffer that the runtime fills.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use syclink_ir::{Action, Alignment, ByteStore, Replacement, SpecType, SpecValue, SymbolId, Type};
use syclink_plan::{Reason, SpecConstantMode as Mode};

use super::spec_layout::{Descriptor, Walk};
use super::spec_read::{Destination, Read};
use crate::error::Error;
use crate::split::closure::Closure;
use crate::split::marked::Marked;
use crate::split::marks::Special;

/// One constant, as the runtime sees it.
pub(crate) struct SpecConstant<'a> {
    pub name: &'a [u8],
    pub descriptors: Vec<Descriptor>,
    /// Its first id, or its offset in the buffer.
    start: u32,
}

/// The specialization constants of one image.
#[derive(Default)]
pub(crate) struct SpecConstants<'a> {
    pub constants: Vec<SpecConstant<'a>>,
    /// All default values, laid out as the runtime expects.
    pub defaults: Vec<u8>,
    /// The replacements in each function, sorted by function and by instruction.
    replacements: Vec<(SymbolId, Vec<Replacement>)>,
    /// The strings that name the constants, sorted.
    names: Vec<SymbolId>,
    /// The first id of each constant, or its offset in the buffer.
    starts: FxHashMap<&'a [u8], u32>,
    next_id: u32,
}

/// Whether a function may be rewritten, and so differ from image to image.
pub(crate) fn reads_spec_constants(marked: &Marked<'_>, function: SymbolId) -> bool {
    let is_reader = |symbol| is_reader(marked, symbol);
    let program = marked.program;
    marked.options.post_link.spec_constants.is_some()
        && program.references(function).iter().copied().any(is_reader)
        && program
            .calls(function)
            .any(|(_, _, callee)| callee.is_some_and(is_reader))
}

fn is_reader(marked: &Marked<'_>, symbol: SymbolId) -> bool {
    marked.marks[symbol].special == Special::SpecConstantReader
}

impl<'a> SpecConstants<'a> {
    /// Lowers the reads in `closure`. Without a mode, they become their default values.
    pub fn lower(
        marked: &Marked<'a>,
        closure: &Closure,
        mode: Option<Mode>,
    ) -> Result<Self, Error> {
        let program = marked.program;
        let is_reader = |symbol| is_reader(marked, symbol);
        let mut lowered = Self::default();
        if !closure.declarations().any(is_reader) {
            return Ok(lowered);
        }
        let mut calls = Vec::new();
        for function in closure.definitions() {
            if !program.references(function).iter().copied().any(is_reader) {
                continue;
            }
            for (id, call, callee) in program.calls(function) {
                if let Some(reader) = callee
                    && is_reader(reader)
                {
                    calls.push((reader, function, id, call));
                }
            }
        }
        // The stock tool's order, so that the ids agree wherever the order of functions does.
        calls.sort_unstable_by_key(|&(reader, function, id, _)| (reader, Reverse((function, id))));

        let mut reads = Vec::with_capacity(calls.len());
        for (reader, function, id, call) in calls {
            let read = Read::new(program, function, reader, id, call);
            reads.push((
                function,
                id,
                read.ok_or_else(|| unknown_read(marked, function))?,
            ));
        }
        if marked.options.stable_bytes {
            reads.sort_by_key(|(_, _, read)| read.name.text);
        }

        let mut actions = Vec::with_capacity(reads.len());
        for (function, id, read) in reads {
            let action = lowered.action(&read, mode);
            let action = action.ok_or_else(|| unknown_read(marked, function))?;
            actions.push((function, id, action));
            if let Some(store) = read.name.store {
                actions.push((function, store, Action::Remove));
            }
            lowered.names.push(read.name.string);
        }
        lowered.names.sort_unstable();
        actions.sort_by_key(|&(function, id, _)| (function, id));
        actions.dedup_by_key(|&mut (function, id, _)| (function, id));
        for (function, instruction, action) in actions {
            let replacement = Replacement {
                instruction,
                action,
            };
            match lowered.replacements.last_mut() {
                Some((last, list)) if *last == function => list.push(replacement),
                _ => lowered.replacements.push((function, vec![replacement])),
            }
        }
        Ok(lowered)
    }

    /// The replacements in a function, sorted by instruction.
    pub fn replacements_in(&self, function: SymbolId) -> &[Replacement] {
        match self
            .replacements
            .binary_search_by_key(&function, |&(owner, _)| owner)
        {
            Ok(index) => &self.replacements[index].1,
            Err(_) => &[],
        }
    }

    /// Whether only the instructions that were replaced used a symbol: a reader, or the name of a
    /// constant.
    pub fn is_obsolete(&self, marked: &Marked<'_>, symbol: SymbolId) -> bool {
        !self.replacements.is_empty()
            && (is_reader(marked, symbol) || self.names.binary_search(&symbol).is_ok())
    }

    fn action(&mut self, read: &Read<'a>, mode: Option<Mode>) -> Option<Action> {
        let (mut value, mut bytes) = self.constant(read, mode)?;
        if mode == Some(Mode::Emulated) {
            let offset = self.offset_in_buffer(read)?;
            // The length of an array must be known when the image is compiled, so it stays the
            // default value.
            if !matches!(read.destination, Destination::ArrayLength { .. }) {
                (value, bytes) = loads(read, offset, bytes)?;
            }
        }
        let value = through_byte_if_boolean(read, value);
        Some(match read.destination {
            Destination::Result => Action::Result(value),
            Destination::Memory(pointer) => Action::Store {
                pointer,
                value,
                bytes,
            },
            Destination::ArrayLength { element, alignment } => Action::Alloca {
                element,
                alignment,
                length: value,
            },
        })
    }

    /// The default value of a constant, and the bytes that a store of it would leave out. In native
    /// mode their numbers have ids.
    fn constant(
        &mut self,
        read: &Read<'a>,
        mode: Option<Mode>,
    ) -> Option<(SpecValue, Vec<ByteStore>)> {
        let known_start = self.starts.get(read.name.text).copied();
        let start = known_start.unwrap_or(self.next_id);
        let first_id = match mode {
            Some(Mode::Native) => Some(start),
            _ => None,
        };
        let is_stored = matches!(read.destination, Destination::Memory(_));
        let mut walk = Walk::new(read.module, &read.default, first_id, is_stored);
        let value = walk.constant(read.ty)?;
        if known_start.is_none()
            && let Some(next_id) = walk.next_id
        {
            self.next_id = next_id;
            self.add(read, start, walk.descriptors);
        }
        Some((value, walk.hidden_bytes))
    }

    /// The place of an emulated constant, which it gets when it is first read.
    fn offset_in_buffer(&mut self, read: &Read<'a>) -> Option<u32> {
        if let Some(&start) = self.starts.get(read.name.text) {
            return Some(start);
        }
        let alignment = u32::try_from(read.module.layout(read.ty)?.alignment).ok()?;
        let end = u32::try_from(self.defaults.len()).ok()?;
        let start = end.checked_next_multiple_of(alignment)?;
        if start > end
            && let Some(previous) = self.constants.last_mut()
        {
            let padding = Descriptor::padding(end - previous.start, start - previous.start);
            previous.descriptors.push(padding);
        }
        self.defaults.resize(start as usize, 0);
        let whole = Descriptor {
            id: self.next_id,
            offset: 0,
            size: read.default.size(),
        };
        self.next_id += 1;
        self.add(read, start, vec![whole]);
        Some(start)
    }

    fn add(&mut self, read: &Read<'a>, start: u32, descriptors: Vec<Descriptor>) {
        let name = read.name.text;
        self.starts.insert(name, start);
        self.constants.push(SpecConstant {
            name,
            descriptors,
            start,
        });
        read.default.append_to(&mut self.defaults);
    }
}

/// The loads of an emulated constant at `start` in the buffer, and of each of its `bytes`.
fn loads(
    read: &Read<'_>,
    start: u32,
    mut bytes: Vec<ByteStore>,
) -> Option<(SpecValue, Vec<ByteStore>)> {
    for store in &mut bytes {
        store.value = SpecValue::Load {
            ty: SpecType::Byte,
            buffer: read.buffer,
            offset: start + store.offset,
            alignment: Alignment::BYTE,
        };
    }
    let value = SpecValue::Load {
        ty: SpecType::Of(read.ty),
        buffer: read.buffer,
        offset: start,
        alignment: Alignment::from_bytes(read.module.layout(read.ty)?.alignment)?,
    };
    Some((value, bytes))
}

/// The runtime sets a `bool` as a byte, so code that reads an `i1` must truncate one.
fn through_byte_if_boolean(read: &Read<'_>, mut value: SpecValue) -> SpecValue {
    if let Type::Integer { bits: 1 } = read.module.types[read.ty]
        && let SpecValue::Scalar { ty, .. } | SpecValue::Load { ty, .. } = &mut value
    {
        *ty = SpecType::Byte;
        return SpecValue::Boolean {
            ty: read.ty,
            byte: Box::new(value),
        };
    }
    value
}

fn unknown_read(marked: &Marked<'_>, function: SymbolId) -> Error {
    let place = marked.place(function);
    Error::Unsupported {
        reason: Reason::SpecializationConstant,
        detail: format!("{place} reads a specialization constant in an unknown way"),
    }
}
