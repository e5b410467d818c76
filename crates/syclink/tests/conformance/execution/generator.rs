//! Writes random functions that have no undefined behaviour: their values, calls and control flow.
//!
//! A function takes a row of inputs, and mixes each value that it computes into an output slot of
//! its own.

use super::types::{INPUTS_PER_TYPE, STORED, Ty, input_offset};
use crate::support::random::Random;
use std::collections::BTreeSet;
use std::fmt::{Display, Write};

pub const OUTPUT_SLOTS: usize = 128;

pub const DEVICE: &str = "
target datalayout = \"e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-\
    v1024:1024-n8:16:32:64-G1\"
target triple = \"spir64-unknown-unknown\"
@__spirv_BuiltInGlobalInvocationId = external addrspace(1) constant <3 x i64>
";

pub struct Generator {
    pub random: Random,
    /// Declarations, variables and helper functions.
    pub globals: BTreeSet<String>,
    functions: String,
    /// The values that dominate the place of writing.
    pub values: Vec<(Ty, String)>,
    pub block: String,
    next_name: usize,
    slots: usize,
    checked_values: usize,
}

impl Generator {
    pub fn new(random: Random) -> Self {
        let (globals, functions, values, block) = Default::default();
        Self {
            random,
            globals,
            functions,
            values,
            block,
            next_name: 0,
            slots: 0,
            checked_values: 0,
        }
    }

    pub fn checked_values(&self) -> usize {
        self.checked_values
    }

    pub fn host_module(&self) -> String {
        self.globals
            .iter()
            .flat_map(|global| [global, "\n"])
            .chain([&*self.functions])
            .collect()
    }

    pub fn device_module(&self, kernels: usize) -> String {
        let row_bytes = input_offset(Ty::int(1));
        let mut text = [DEVICE, &self.host_module()].concat();
        for number in 0..kernels {
            text += &format!(
                "define spir_kernel void @k{number}(ptr addrspace(1) %in, ptr addrspace(1) %out) {{
                   %id = load <3 x i64>, ptr addrspace(1) @__spirv_BuiltInGlobalInvocationId
                   %row = extractelement <3 x i64> %id, i32 0
                   %i = getelementptr [{row_bytes} x i8], ptr addrspace(1) %in, i64 %row
                   %o = getelementptr [{OUTPUT_SLOTS} x i64], ptr addrspace(1) %out, i64 %row
                   call void @f{number}(ptr addrspace(1) %i, ptr addrspace(1) %o)
                   ret void
                 }}\n"
            );
        }
        text
    }

    pub fn function(&mut self, number: usize, statements: usize) {
        (self.values, self.slots) = (Vec::new(), 0);
        self.line(format_args!(
            "define void @f{number}(ptr addrspace(1) %in, ptr addrspace(1) %out) {{"
        ));
        self.start("entry".into());
        self.allocate();
        for _ in 0..statements {
            self.statement(0);
        }
        // It takes long, so each module has only one.
        if number == 1 {
            let (ty, value) = self.long_loop();
            self.keep(ty, value);
        }
        self.line("ret void\n}");
    }

    pub fn line(&mut self, text: impl Display) {
        writeln!(self.functions, "{text}").unwrap();
    }

    pub fn name(&mut self, prefix: &str) -> String {
        self.next_name += 1;
        format!("{prefix}{}", self.next_name)
    }

    /// Writes an instruction, and returns its result.
    pub fn op(&mut self, text: impl Display) -> String {
        let name = self.name("%v");
        self.line(format_args!("{name} = {text}"));
        name
    }

    pub fn intrinsic(
        &mut self,
        result: impl Display,
        name: &str,
        arguments: &[(Ty, &str)],
    ) -> String {
        let types = Vec::from_iter(arguments.iter().map(|(ty, _)| ty.to_string())).join(", ");
        self.globals
            .insert(format!("declare {result} @llvm.{name}({types})"));
        let arguments =
            Vec::from_iter(arguments.iter().map(|(ty, value)| format!("{ty} {value}"))).join(", ");
        self.op(format_args!("call {result} @llvm.{name}({arguments})"))
    }

    /// An earlier result, a constant or an input.
    pub fn value(&mut self, ty: Ty) -> String {
        let known = Vec::from_iter(
            self.values
                .iter()
                .filter(|(other, _)| *other == ty)
                .map(|(_, name)| name.clone()),
        );
        match self.random.below(6) {
            0 => ty.constant(|| ty.edge(&mut self.random)),
            1..=3 if !known.is_empty() => self.random.pick(&known),
            _ => self.input(ty),
        }
    }

    fn input(&mut self, ty: Ty) -> String {
        if !STORED.contains(&ty.scalar()) {
            // The top bits keep the edges.
            let wide = ty.with_bits(64);
            let value = self.input(ty.with_bits(64));
            let shift = wide.splat(self.random.pick(&[0, 64 - ty.bits]).into());
            let value = self.op(format_args!("lshr {wide} {value}, {shift}"));
            return self.op(format_args!("trunc {wide} {value} to {ty}"));
        }
        let bytes = ty.bits as usize / 8;
        let offset = input_offset(ty.scalar()) + bytes * self.random.below(INPUTS_PER_TYPE - 16);
        let address = self.op(format_args!(
            "getelementptr inbounds i8, ptr addrspace(1) %in, i64 {offset}"
        ));
        self.op(format_args!(
            "load {ty}, ptr addrspace(1) {address}, align {bytes}"
        ))
    }

    /// An unsigned number below `limit`.
    pub fn index(&mut self, ty: Ty, limit: u64) -> String {
        let value = self.value(ty);
        self.op(format_args!("urem {ty} {value}, {}", ty.splat(limit)))
    }

    /// A float with `replacement` in place of any NaN, whose other bits are not specified.
    pub fn without_nans(&mut self, ty: Ty, value: &str, replacement: u64) -> String {
        let is_nan = self.op(format_args!("fcmp uno {ty} {value}, {value}"));
        self.op(format_args!(
            "select {} {is_nan}, {ty} {}, {ty} {value}",
            ty.with_bits(1),
            ty.splat(replacement)
        ))
    }

    /// Makes a value an output, and offers it to later statements.
    pub fn keep(&mut self, ty: Ty, value: String) {
        let mut bits = value.clone();
        if ty.is_float {
            let number = self.without_nans(ty, &value, 0x1234);
            bits = self.op(format_args!(
                "bitcast {ty} {number} to {}",
                ty.with_bits(ty.bits)
            ));
        }
        if ty.bits != 64 {
            bits = self.op(format_args!(
                "zext {} {bits} to {}",
                ty.with_bits(ty.bits),
                ty.with_bits(64)
            ));
        }
        let slot = self.slots % OUTPUT_SLOTS;
        let address = self.op(format_args!(
            "getelementptr i64, ptr addrspace(1) %out, i64 {slot} ; slot of {value}"
        ));
        let mut sum = self.op(format_args!("load i64, ptr addrspace(1) {address}"));
        for lane in 0..ty.lanes.unwrap_or(1) {
            let number = ty.lanes.map_or(bits.clone(), |_| {
                self.op(format_args!(
                    "extractelement {} {bits}, i32 {lane}",
                    ty.with_bits(64)
                ))
            });
            let scaled = self.op(format_args!("mul i64 {sum}, 1000003"));
            sum = self.op(format_args!("add i64 {scaled}, {number}"));
        }
        self.line(format_args!("store i64 {sum}, ptr addrspace(1) {address}"));
        (self.slots, self.checked_values) = (self.slots + 1, self.checked_values + 1);
        self.values.push((ty, value));
    }

    /// A type, most often one of an earlier result.
    pub fn ty(&mut self, is_float: bool) -> Ty {
        let known = Vec::from_iter(
            self.values
                .iter()
                .map(|&(ty, _)| ty)
                .filter(|ty| ty.is_float == is_float),
        );
        if known.is_empty() || self.random.one_in(2) {
            Ty::any(&mut self.random, is_float)
        } else {
            self.random.pick(&known)
        }
    }

    pub fn any_ty(&mut self) -> Ty {
        let is_float = self.random.one_in(3);
        self.ty(is_float)
    }

    pub fn statement(&mut self, depth: usize) {
        let (ty, value) = match self.random.below(if depth < 2 { 34 } else { 31 }) {
            0..=3 => self.integer_operation(),
            4..=9 => self.integer_intrinsic(),
            10..=11 => self.float_operation(),
            12..=14 => self.float_intrinsic(),
            15..=16 => self.comparison(),
            17..=20 => self.conversion(),
            21..=22 => self.vector_operation(),
            23..=24 => self.aggregate_call(),
            25..=28 => self.memory_access(),
            29 => self.list_on_the_stack(),
            30 => self.overlapping_lifetimes(),
            31..=32 => self.choice(depth),
            _ => self.repetition(depth),
        };
        self.keep(ty, value);
    }

    /// Builds a nested aggregate, passes it through a function that changes a member, and takes one
    /// out.
    pub fn aggregate_call(&mut self) -> (Ty, String) {
        let outer = self.any_ty();
        let inner = self.any_ty();
        let whole = format!("{{{outer}, [2 x {inner}]}}");
        let helper = self.name("@helper");
        let places = [(outer, "0"), (inner, "1, 0"), (inner, "1, 1")];
        let mut aggregate = format!(
            "{{{outer} {}, [2 x {inner}] zeroinitializer}}",
            outer.splat(1)
        );
        for (ty, place) in [(); 2].map(|()| self.random.pick(&places)) {
            let member = self.value(ty);
            aggregate = self.op(format_args!(
                "insertvalue {whole} {aggregate}, {ty} {member}, {place}"
            ));
        }
        let (ty, place) = self.random.pick(&places);
        let inlining = self.random.pick(&["", "noinline", "alwaysinline"]);
        self.globals.insert(format!(
            "define internal {whole} {helper}({whole} %a, {ty} %b) {inlining} {{
               %r = insertvalue {whole} %a, {ty} %b, {place}
               ret {whole} %r
             }}"
        ));
        let member = self.value(ty);
        let changed = self.op(format_args!(
            "call {whole} {helper}({whole} {aggregate}, {ty} {member})"
        ));
        let (ty, place) = self.random.pick(&places);
        (
            ty,
            self.op(format_args!("extractvalue {whole} {changed}, {place}")),
        )
    }
}
