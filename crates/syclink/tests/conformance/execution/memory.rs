//! Statements that use memory: a private buffer, seen through any type and address space.

use super::generator::Generator;
use super::types::{STORED, Ty};

/// Longer than the copies that the emitter writes without a loop.
const BUFFER_BYTES: u64 = 640;
/// A type with padding, which fills no more than half of the buffer.
const RECORD: &str = "{i8, i64, [3 x {i16, i32}], <{i8, i32}>}";
/// Variables that live only between marks.
pub const SCRATCH: [&str; 3] = ["%first", "%second", "%third"];

impl Generator {
    /// Makes the function's buffer, and fills it with inputs that are integers.
    pub fn allocate(&mut self) {
        self.line(format_args!(
            "%buffer = alloca [{BUFFER_BYTES} x i8], align 16"
        ));
        for scratch in SCRATCH {
            self.line(format_args!("{scratch} = alloca [16 x i64]"));
        }
        self.block_operation(
            "memset.p0.i64",
            "ptr %buffer",
            "i8 7",
            &BUFFER_BYTES.to_string(),
        );
        self.block_operation(
            "memcpy.p0.p1.i64",
            "ptr %buffer",
            "ptr addrspace(1) %in",
            "256",
        );
    }

    fn block_operation(&mut self, name: &str, to: &str, from: &str, bytes: &str) {
        let [to_type, from_type] = [to, from].map(|typed| typed.rsplit_once(' ').unwrap().0);
        self.globals.insert(format!(
            "declare void @llvm.{name}({to_type}, {from_type}, i64, i1)"
        ));
        self.line(format_args!(
            "call void @llvm.{name}({to}, {from}, i64 {bytes}, i1 false)"
        ));
    }

    /// A pointer into the first half of the buffer, with its type.
    fn pointer(&mut self) -> String {
        let index = self.index(Ty::int(32), 3);
        let pointer = match self.random.below(6) {
            0 => self.op(format_args!(
                "getelementptr inbounds {RECORD}, ptr %buffer, i32 {index}, \
                i32 2, i32 {index}, i32 1"
            )),
            1 => self.op(format_args!(
                "getelementptr {RECORD}, ptr %buffer, i64 1, i32 3, i32 1"
            )),
            2 => {
                let end = self.op("getelementptr inbounds i8, ptr %buffer, i64 64");
                let back = self.op(format_args!("sub i32 0, {index}"));
                self.op(format_args!(
                    "getelementptr inbounds i64, ptr {end}, i32 {back}"
                ))
            }
            3 => {
                let condition = self.value(Ty::int(1));
                let other = self.op("getelementptr [4 x i16], ptr %buffer, i64 2, i64 1");
                self.op(format_args!(
                    "select i1 {condition}, ptr %buffer, ptr {other}"
                ))
            }
            4 => self.op(format_args!(
                "getelementptr <1 x i32>, ptr %buffer, i32 1, i32 {index}"
            )),
            _ => self.op(format_args!("getelementptr i8, ptr %buffer, i32 {index}")),
        };
        match self.random.one_in(3) {
            true => {
                format!(
                    "ptr addrspace(4) {}",
                    self.op(format_args!(
                        "addrspacecast ptr {pointer} to ptr addrspace(4)"
                    ))
                )
            }
            false => format!("ptr {pointer}"),
        }
    }

    pub fn memory_access(&mut self) -> (Ty, String) {
        let lanes = if self.random.one_in(3) {
            Some(self.random.pick(&[1, 2, 4, 8]))
        } else {
            None
        };
        let ty = Ty {
            lanes,
            ..self.random.pick(&STORED)
        };
        let first = self.pointer();
        let second = self.pointer();
        let volatile = self.random.sometimes(6, &["volatile"]);
        let space = |pointer: &str| {
            if pointer.contains("addrspace") {
                "p4"
            } else {
                "p0"
            }
        };
        let bytes = if self.random.one_in(2) {
            self.index(Ty::int(64), 40)
        } else {
            self.random.pick(&["0", "5", "32", "300"]).into()
        };
        match self.random.below(8) {
            0 | 1 => {
                let value = self.value(ty);
                let value = if ty.is_float {
                    self.without_nans(ty, &value, 0)
                } else {
                    value
                };
                self.line(format_args!(
                    "store {volatile} {ty} {value}, {first}, align 1"
                ));
            }
            2 => self.block_operation(
                &format!("memmove.{}.{}.i64", space(&first), space(&second)),
                &first,
                &second,
                &bytes,
            ),
            3 => {
                let byte = format!("i8 {}", self.value(Ty::int(8)));
                self.block_operation(
                    &format!("memset.{}.i64", space(&first)),
                    &first,
                    &byte,
                    &bytes,
                );
            }
            4 => return self.table_lookup(),
            5 => return self.atomic_access(),
            6 => return self.record_call(),
            _ => {
                let [first, second] = [first, second].map(|pointer| {
                    match pointer.strip_prefix("ptr addrspace(4) ") {
                        Some(generic) => generic.into(),
                        None => {
                            self.op(format_args!("addrspacecast {pointer} to ptr addrspace(4)"))
                        }
                    }
                });
                let is_before =
                    self.op(format_args!("icmp ult ptr addrspace(4) {first}, {second}"));
                self.keep(Ty::int(1), is_before);
                let [first, second] = [first, second].map(|pointer| {
                    self.op(format_args!("ptrtoint ptr addrspace(4) {pointer} to i64"))
                });
                return (
                    Ty::int(64),
                    self.op(format_args!("sub i64 {first}, {second}")),
                );
            }
        }
        // As integers, since the bytes of a float could be those of a signalling NaN.
        let ty = ty.with_bits(ty.bits);
        let pointer = self.random.pick(&[first, second]);
        (
            ty,
            self.op(format_args!("load {volatile} {ty}, {pointer}, align 1")),
        )
    }

    /// Reads a constant through an address in another constant.
    fn table_lookup(&mut self) -> (Ty, String) {
        let ty = self.random.pick(&STORED);
        let table = self.name("@table");
        let numbers = [(); 4]
            .map(|()| format!("{ty} {}", ty.constant(|| ty.edge(&mut self.random))))
            .join(", ");
        let tail =
            format!("getelementptr inbounds ([4 x {ty}], ptr addrspace(1) {table}, i64 0, i64 1)");
        self.globals.insert(format!(
            "{table} = internal addrspace(1) constant [4 x {ty}] [{numbers}]"
        ));
        self.globals.insert(format!(
            "{table}.tail = internal addrspace(1) constant {{i8, ptr addrspace(1)}} \
            {{i8 1, ptr addrspace(1) {tail}}}"
        ));
        let base = match self.random.one_in(2) {
            true => self.op(format_args!(
                "load ptr addrspace(1), ptr addrspace(1) \
                getelementptr (i8, ptr addrspace(1) {table}.tail, i64 8)"
            )),
            false => tail,
        };
        let index = self.index(Ty::int(8), 3);
        let address = self.op(format_args!(
            "getelementptr {ty}, ptr addrspace(1) {base}, i8 {index}"
        ));
        (
            ty,
            self.op(format_args!("load {ty}, ptr addrspace(1) {address}")),
        )
    }

    /// Changes the last output slot.
    pub fn atomic_access(&mut self) -> (Ty, String) {
        let ty = Ty::int(self.random.pick(&[32, 64]));
        let slot = self.op(format_args!(
            "getelementptr i64, ptr addrspace(1) %out, i64 {}",
            super::OUTPUT_SLOTS - 1
        ));
        let [start, operand, new] = [(); 3].map(|()| self.value(ty));
        self.line(format_args!(
            "store atomic {ty} {start}, ptr addrspace(1) {slot} release, align 8"
        ));
        let order = self
            .random
            .pick(&["monotonic", "acquire", "acq_rel", "seq_cst"]);
        let (result, old) = match self.random.pick(&[
            "xchg",
            "add",
            "sub",
            "and",
            "nand",
            "or",
            "xor",
            "max",
            "min",
            "umax",
            "umin",
            "uinc_wrap",
            "udec_wrap",
            "usub_cond",
            "usub_sat",
            "",
            "",
        ]) {
            "" => {
                let expected = self.random.pick(&[start, operand]);
                let pair = self.op(format_args!(
                    "cmpxchg ptr addrspace(1) {slot}, {ty} {expected}, \
                    {ty} {new} {order} monotonic"
                ));
                (
                    Ty::int(1),
                    self.op(format_args!("extractvalue {{{ty}, i1}} {pair}, 1")),
                )
            }
            op => (
                ty,
                self.op(format_args!(
                    "atomicrmw {op} ptr addrspace(1) {slot}, {ty} {operand} {order}"
                )),
            ),
        };
        self.keep(result, old);
        (
            ty,
            self.op(format_args!(
                "load atomic {ty}, ptr addrspace(1) {slot} acquire, align 8"
            )),
        )
    }

    /// A callee changes its copy of a record, and returns it through a pointer.
    fn record_call(&mut self) -> (Ty, String) {
        self.globals.insert(format!(
            "define internal void @change(ptr sret({RECORD}) align 8 %r, \
            ptr byval({RECORD}) align 8 %a, i64 %n) noinline {{
               %field = getelementptr {RECORD}, ptr %a, i32 0, i32 1
               %old = load i64, ptr %field  %new = xor i64 %old, %n  store i64 %new, ptr %field
               call void @llvm.memcpy.p0.p0.i64(ptr %r, ptr %a, i64 16, i1 false)
               ret void
             }}
             declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)"
        ));
        let number = self.value(Ty::int(64));
        let result = self.op("getelementptr i8, ptr %buffer, i64 64");
        self.line(format_args!(
            "call void @change(ptr sret({RECORD}) align 8 {result}, \
            ptr byval({RECORD}) align 8 %buffer, i64 {number})"
        ));
        let [before, after] = [8, 72].map(|offset| {
            let address = self.op(format_args!("getelementptr i8, ptr %buffer, i64 {offset}"));
            self.op(format_args!("load i64, ptr {address}"))
        });
        (
            Ty::int(64),
            self.op(format_args!("sub i64 {after}, {before}")),
        )
    }
}
