//! Recognises the calls that read a specialization constant.
//!
//! Their arguments are the constant's name, its `specialization_id` and the runtime's buffer. A
//! pointer for the result may come before these. `llvm.sycl.alloca` has two more after them: a
//! value of the elements' type, and their alignment.

use syclink_ir::{
    Alignment, AttributeKind, Call, ConstantKind, InstructionId, Module, Op, Place, SymbolId, Type,
    TypeId, ValueId,
};

use super::default_value::DefaultValue;
use crate::resolve::program::Program;

/// A call that reads a constant.
pub(super) struct Read<'a> {
    pub module: &'a Module<'a>,
    pub name: Name<'a>,
    pub ty: TypeId,
    pub default: DefaultValue,
    pub buffer: ValueId,
    pub destination: Destination,
}

/// Where the value of the constant goes.
#[derive(Clone, Copy)]
pub(super) enum Destination {
    /// It is the call's result.
    Result,
    /// It is stored through this pointer.
    Memory(ValueId),
    /// It is the length of a private array, whose address is the call's result.
    ArrayLength {
        element: TypeId,
        alignment: Alignment,
    },
}

/// The symbolic id of a constant.
pub(super) struct Name<'a> {
    pub text: &'a [u8],
    /// The variable that holds the text.
    pub string: SymbolId,
    /// The store by which unoptimised code passes the name through a local variable.
    pub store: Option<InstructionId>,
}

impl<'a> Read<'a> {
    /// Instruction `id` of `function` is `call`, and calls `reader`. `None` if the call has an
    /// unknown form.
    pub fn new(
        program: &'a Program<'a>,
        function: SymbolId,
        reader: SymbolId,
        id: InstructionId,
        call: Call,
    ) -> Option<Self> {
        let scope = program.scope(function);
        let module = scope.module;
        let body = scope.body?;
        let mut arguments = &body.operands[call.arguments];
        let (mut ty, mut destination) = match type_returned_in_memory(program, module, reader, call)
        {
            Some(ty) => (ty, Destination::Memory(*arguments.split_off_first()?)),
            None => (
                scope.type_of(body.instructions[id].result?),
                Destination::Result,
            ),
        };
        let (&[name, holder, buffer], rest) = arguments.split_first_chunk()?;
        let default = DefaultValue::read(program, program.symbol_at(function, holder)?)?;
        if let [element, alignment] = *rest {
            destination = Destination::ArrayLength {
                element: scope.type_of(element),
                alignment: Alignment::from_bytes(scope.integer(alignment)?)?,
            };
            ty = integer_type(module, default.size() * 8)?;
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

/// The type in the `sret` attribute of a call in `module`, or else in that of its callee.
fn type_returned_in_memory(
    program: &Program<'_>,
    module: &Module<'_>,
    reader: SymbolId,
    call: Call,
) -> Option<TypeId> {
    let in_list = |list| {
        let attributes = module.attributes.at(list, Place::Parameter(0));
        attributes.ty(AttributeKind::STRUCT_RETURN)
    };
    if let Some(ty) = in_list(call.attributes) {
        return Some(ty);
    }
    // The ids of another module's attributes mean nothing here.
    if !std::ptr::eq(module, &program.unit(reader).module) {
        return None;
    }
    in_list(program.global(reader).attributes)
}

fn integer_type(module: &Module<'_>, width: u32) -> Option<TypeId> {
    let mut types = module.types.table.ids();
    types.find(|&ty| matches!(module.types[ty], Type::Integer { bits } if bits == width))
}

fn symbolic_id<'a>(
    program: &'a Program<'a>,
    function: SymbolId,
    argument: ValueId,
) -> Option<Name<'a>> {
    let scope = program.scope(function);
    let instructions = &scope.body?.instructions;
    let mut pointer = scope.strip_casts(argument);
    let mut store = None;
    if let Some(load) = scope.definition(pointer)
        && let Op::Load { pointer: slot, .. } = instructions[load].op
    {
        let slot = scope.strip_casts(slot);
        let (id, stored) = instructions
            .ids()
            .find_map(|id| match instructions[id].op {
                Op::Store { pointer, value, .. } if scope.strip_casts(pointer) == slot => {
                    Some((id, value))
                }
                _ => None,
            })?;
        pointer = stored;
        store = Some(id);
    }
    let string = program.symbol_at(function, pointer)?;
    let initializer = program.initializer(string)?;
    let (ConstantKind::Bytes(bytes), table) = program.scope(string).constant(initializer)? else {
        return None;
    };
    Some(Name {
        text: table.bytes[bytes].strip_suffix(b"\0")?,
        string,
        store,
    })
}
