//! What the instructions, constants and globals of bitcode say apart from their operands, as text.

use crate::code::listing::{bounded, float_text, label};
use syclink_formats::names::without_unique_prefix;
use syclink_ir::{
    Access, Attachment, AttributeKind, AttributeListId, Body, Constant, ConstantKind, Constants,
    Flags, FloatKind, GlobalId, GlobalKind, Id, InstructionId, Node, NodeId, Op, Ordering, Place,
    Scope, SyncScope, Type, TypeId, Types, Value,
};

/// The attributes and the metadata that change what a back end makes of the code. The others only
/// restate what the code shows, or describe the source.
const FLAGS: [(AttributeKind, &str); 6] = [
    (AttributeKind::ALWAYS_INLINE, "alwaysinline"),
    (AttributeKind::NO_INLINE, "noinline"),
    (AttributeKind::OPTIMIZE_NONE, "optnone"),
    (AttributeKind::NO_ALIAS, "noalias"),
    (AttributeKind::SIGN_EXTEND, "signext"),
    (AttributeKind::ZERO_EXTEND, "zeroext"),
];
const ATTACHMENTS: [&str; 9] = [
    "fpmath",
    "intel_reqd_sub_group_size",
    "max_work_group_size",
    "nontemporal",
    "reqd_work_group_size",
    "spirv.Decorations",
    "spirv.ParameterDecorations",
    "sycl_kernel_omit_args",
    "work_group_size_hint",
];
/// These name the source file, or note what a linker has found.
const BOOKKEEPING: [&[u8]; 2] = [b"sycl-module-id", b"sycl-entry-point"];
/// How deep into metadata a text goes. Nodes may form cycles.
const NODE_DEPTH: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct Labels<'r> {
    pub scope: Scope<'r>,
    pub types: &'r [String],
}

/// The text of each type. The name of a struct means nothing.
pub(super) fn type_texts(types: &Types) -> Vec<String> {
    let mut texts: Vec<String> = Vec::new();
    for &ty in types.table.iter() {
        let text_of = |ty: &TypeId| texts[ty.index()].as_str();
        let list = |list| Vec::from_iter(types.lists[list].iter().map(text_of)).join(", ");
        let text = match ty {
            Type::Integer { bits } => format!("i{bits}"),
            Type::Float(FloatKind::BFloat) => "bfloat".into(),
            Type::Float(kind) => format!("f{}", kind.bits()),
            Type::Pointer(space) => format!("ptr({})", space.0),
            Type::Vector { element, len } => format!("<{len} x {}>", text_of(&element)),
            Type::Array { element, len } => format!("[{len} x {}]", text_of(&element)),
            Type::Struct {
                fields,
                packed: true,
                ..
            } => format!("<{{{}}}>", list(fields)),
            Type::Struct { fields, .. } => format!("{{{}}}", list(fields)),
            Type::Function {
                result, parameters, ..
            } => {
                format!("{} ({})", text_of(&result), list(parameters))
            }
            Type::Target {
                name,
                types: parameters,
                integers,
            } => {
                let name = types.names[name].escape_ascii();
                format!(
                    "{name}({}; {:?})",
                    list(parameters),
                    &types.integers[integers]
                )
            }
            Type::Opaque { .. } => "opaque".into(),
            Type::Void | Type::Label | Type::Metadata | Type::Token => format!("{ty:?}"),
        };
        texts.push(bounded(text));
    }
    texts
}

impl<'r> Labels<'r> {
    pub fn instruction(self, id: InstructionId, body: &Body<'_>) -> String {
        let instruction = &body.instructions[id];
        let operation = match instruction.op {
            Op::Return(_) => "Return".into(),
            Op::Jump(_) => "Jump".into(),
            Op::Branch { .. } => "Branch".into(),
            Op::Switch { .. } => "Switch".into(),
            Op::Unreachable => "Unreachable".into(),
            Op::Phi(_) => "Phi".into(),
            Op::Negate(_) => "FNeg".into(),
            Op::Binary { op, .. } => format!("{op:?}"),
            Op::Cast { op, .. } => format!("{op:?}"),
            Op::Compare { predicate, .. } => format!("Compare {predicate:?}"),
            Op::Select { .. } => "Select".into(),
            Op::Freeze(_) => "Freeze".into(),
            Op::ExtractElement { .. } => "ExtractElement".into(),
            Op::InsertElement { .. } => "InsertElement".into(),
            Op::Shuffle { .. } => "Shuffle".into(),
            Op::ExtractValue { indices, .. } => {
                format!("ExtractValue {:?}", &body.indices[indices])
            }
            Op::InsertValue { indices, .. } => format!("InsertValue {:?}", &body.indices[indices]),
            Op::Alloca {
                allocated,
                alignment,
                ..
            } => {
                let alignment = alignment.map_or(0, |alignment| alignment.bytes());
                format!("Alloca {} align {alignment}", self.ty(allocated))
            }
            Op::GetElementPtr { source, .. } => format!("GetElementPtr {}", self.ty(source)),
            Op::Load { access, .. } => format!("Load {}", self.access(access)),
            Op::Store { access, .. } => format!("Store {}", self.access(access)),
            Op::AtomicRmw { op, access, .. } => format!("Atomic{op:?} {}", self.access(access)),
            Op::CompareExchange {
                access,
                failure,
                weak,
                ..
            } => {
                format!(
                    "CompareExchange {} {failure:?} weak={weak}",
                    self.access(access)
                )
            }
            Op::Fence { ordering, scope } => {
                format!("Fence {ordering:?} {}", self.sync_scope(scope))
            }
            Op::VaArg { .. } => "VaArg".into(),
            Op::Call(call) => {
                let mut words = vec!["Call".into()];
                words.extend(self.attributes(call.attributes, Place::Whole));
                let parameters = self.scope.module.types.parameters(call.function_type);
                for (&ty, argument) in parameters.iter().zip(&body.operands[call.arguments]) {
                    if matches!(self.scope.module.types[ty], Type::Metadata) {
                        words.push(self.node(Some(NodeId(argument.0)), NODE_DEPTH));
                    }
                }
                words.join(" ")
            }
        };
        let ty = instruction
            .result
            .map_or("", |result| self.ty(self.scope.type_of(result)));
        let attached = self.attachments(body.attached_to(id)).join(" ");
        label(&[&operation, ty, &flags(instruction.flags), &attached])
    }

    pub fn constant(self, constant: Constant, table: &Constants) -> String {
        let value = match constant.kind {
            ConstantKind::Zero => "0".into(),
            ConstantKind::Undef => "undef".into(),
            ConstantKind::Poison => "poison".into(),
            ConstantKind::Integer(bits) => bits.to_string(),
            ConstantKind::Float(bits) => {
                let types = &self.scope.module.types;
                match types[types.scalar(constant.ty)] {
                    Type::Float(kind) => float_text(kind.bits(), bits),
                    _ => bits.to_string(),
                }
            }
            ConstantKind::Wide(numbers) | ConstantKind::Elements(numbers) => {
                format!("{:?}", &table.numbers[numbers])
            }
            // The id of a static specialization constant is such a string.
            ConstantKind::Bytes(bytes) => {
                let text = table.bytes[bytes].escape_ascii().to_string();
                format!("\"{}\"", without_unique_prefix(&text))
            }
            ConstantKind::Aggregate(_) => "composite".into(),
            ConstantKind::Cast { op, .. } => format!("{op:?}"),
            ConstantKind::Binary { op, flags: own, .. } => format!("{op:?} {}", flags(own)),
            ConstantKind::GetElementPtr {
                source, flags: own, ..
            } => {
                format!("GetElementPtr {} {}", self.ty(source), flags(own))
            }
            ConstantKind::InlineAssembly {
                text,
                constraints,
                flags,
                ..
            } => format!(
                "asm \"{}\" \"{}\" {flags}",
                table.bytes[text].escape_ascii(),
                table.bytes[constraints].escape_ascii()
            ),
        };
        label(&[self.ty(constant.ty), &value])
    }

    /// A variable, an alias or a declared function, without its name.
    pub fn global(self, id: GlobalId) -> String {
        let global = &self.scope.module.globals[id];
        let mut words = vec![self.ty(global.value_type).to_owned()];
        if let GlobalKind::Variable { constant, .. } = global.kind {
            words.push(self.ty(global.pointer_type).into());
            words.push(if constant { "constant" } else { "variable" }.into());
            words.extend(
                global
                    .alignment
                    .map(|alignment| format!("align {}", alignment.bytes())),
            );
            words.extend(self.attributes(global.attributes, Place::Whole));
            words.extend(self.attachments(self.scope.metadata.attached_to(id)));
        }
        words.join(" ")
    }

    pub fn parameter(self, function: GlobalId, number: u32) -> String {
        let module = self.scope.module;
        let function = &module.globals[function];
        let ty = module
            .types
            .parameters(function.value_type)
            .get(number as usize);
        let attributes = self.attributes(function.attributes, Place::Parameter(number));
        label(&[
            "Parameter",
            ty.map_or("", |&ty| self.ty(ty)),
            &attributes.join(" "),
        ])
    }

    /// For the function whose body the scope has.
    pub fn function_remarks(self, function: GlobalId) -> Vec<String> {
        let attributes = self.scope.module.globals[function].attributes;
        let mut remarks = self.attributes(attributes, Place::Whole);
        if let Some(body) = self.scope.body {
            remarks.extend(self.attachments(body.attachments.iter().copied()));
        }
        remarks
    }

    /// Such as `llvm.loop.unroll.count`, if the instruction closes a loop.
    pub fn loop_hints(self, id: InstructionId, body: &Body<'_>) -> Vec<String> {
        let scope = self.scope;
        let mut hints = Vec::new();
        for &hint in scope.tuple(scope.find_attachment(body.attached_to(id), "llvm.loop")) {
            if scope.node_text(scope.tuple_operand(hint, 0)).is_some() {
                hints.push(self.node(hint, 1));
            }
        }
        hints
    }

    fn attributes(self, list: Option<AttributeListId>, place: Place) -> Vec<String> {
        let attributes = self.scope.module.attributes.at(list, place);
        let mut words = Vec::new();
        for (kind, word) in FLAGS {
            if attributes.has(kind) {
                words.push(word.into());
            }
        }
        if let Some(ty) = attributes.type_in_memory() {
            words.push(format!("in-memory({})", self.ty(ty)));
        }
        for (key, value) in attributes.texts() {
            let is_of_sycl = key.starts_with(b"sycl-") && !BOOKKEEPING.contains(&key);
            if is_of_sycl || key.starts_with(b"fpbuiltin-") || key.ends_with(b"-math") {
                let value = value.escape_ascii().to_string();
                words.push(format!(
                    "{}={}",
                    key.escape_ascii(),
                    without_unique_prefix(&value)
                ));
            }
        }
        words
    }

    fn attachments(self, attachments: impl Iterator<Item = Attachment>) -> Vec<String> {
        let mut words = Vec::new();
        for attachment in attachments {
            let name = self.scope.name_of(attachment);
            if ATTACHMENTS.contains(&name) {
                words.push(format!(
                    "!{name} {}",
                    self.node(Some(attachment.node), NODE_DEPTH)
                ));
            }
        }
        words.sort();
        words
    }

    fn node(self, node: Option<NodeId>, depth: usize) -> String {
        let Some(node) = node else {
            return "null".into();
        };
        match self.scope.node(node).0 {
            Node::String(text) => without_unique_prefix(&text.escape_ascii().to_string()).into(),
            Node::Value(value) => match self.scope.value(value) {
                Value::Constant(constant, table) => self.constant(constant, table),
                _ => "value".into(),
            },
            Node::Tuple { .. } if depth > 0 => {
                let parts = self
                    .scope
                    .tuple(node)
                    .iter()
                    .map(|&part| self.node(part, depth - 1));
                bounded(format!("{{{}}}", Vec::from_iter(parts).join(", ")))
            }
            Node::Tuple { .. } | Node::Debug { .. } => "node".into(),
        }
    }

    fn access(self, access: Access) -> String {
        let alignment = access.alignment.map_or(0, |alignment| alignment.bytes());
        match access.ordering {
            Ordering::NotAtomic => format!("align {alignment}"),
            ordering => format!(
                "align {alignment} {ordering:?} {}",
                self.sync_scope(access.scope)
            ),
        }
    }

    fn sync_scope(self, scope: SyncScope) -> &'r str {
        match scope {
            SyncScope::SINGLE_THREAD => "singlethread",
            SyncScope::SYSTEM => "system",
            SyncScope(number) => {
                let names = &self.scope.module.sync_scopes;
                names.get(usize::from(number)).map_or("", String::as_str)
            }
        }
    }

    fn ty(self, ty: TypeId) -> &'r str {
        &self.types[ty.index()]
    }
}

/// As LLVM spells them.
fn flags(flags: Flags) -> String {
    /// The names of the bits of [`Flags`], from the second on.
    const NAMES: &str = "nnan ninf nsz arcp contract afn reassoc nuw nsw exact \
        disjoint nneg samesign inbounds volatile";
    let names = NAMES.split(' ').zip(1..);
    let set = names.filter(|&(_, bit)| flags.bits() >> bit & 1 == 1);
    Vec::from_iter(set.map(|(name, _)| name)).join(" ")
}
