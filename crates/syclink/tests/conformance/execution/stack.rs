//! Statements that go wrong if the stack is used wrongly: too much of it, too little, or twice.

use super::generator::Generator;
use super::memory::SCRATCH;
use super::types::Ty;

/// A leak of 8 bytes in each round overflows any stack.
const MANY_ROUNDS: u32 = 5_000_000;

impl Generator {
    /// A loop that makes aggregates. It is long for one row of inputs in eight.
    pub fn long_loop(&mut self) -> (Ty, String) {
        let ty = Ty::int(self.random.pick(&[32, 64]));
        let choice = self.any_index(8);
        let is_long = self.op(format_args!("icmp eq i32 {choice}, 0"));
        let rounds = self.op(format_args!(
            "select i1 {is_long}, i32 {MANY_ROUNDS}, i32 3"
        ));
        let start = self.value(ty);
        let sum = self.fold(&rounds, &ty.to_string(), &start, |this, sum| {
            let name = this.random.pick(&["uadd", "sadd", "usub", "umul"]);
            let pair = format!("{{{ty}, i1}}");
            let arguments = [(ty, sum), (ty, "1234567891")];
            let checked = this.intrinsic(
                &pair,
                &format!("{name}.with.overflow.{}", ty.suffix()),
                &arguments,
            );
            let [result, overflowed] =
                [0, 1].map(|index| this.op(format_args!("extractvalue {pair} {checked}, {index}")));
            if this.random.one_in(4) {
                let (ty, member) = this.aggregate_call();
                this.keep(ty, member);
            }
            let carry = this.op(format_args!("zext i1 {overflowed} to {ty}"));
            this.op(format_args!("add {ty} {result}, {carry}"))
        });
        (ty, sum)
    }

    /// A number below `limit` that differs from row to row.
    fn any_index(&mut self, limit: u32) -> String {
        let bits = self.op("load i64, ptr addrspace(1) %in");
        let mixed = self.op(format_args!("urem i64 {bits}, 1000003"));
        let mixed = self.op(format_args!("trunc i64 {mixed} to i32"));
        self.op(format_args!("urem i32 {mixed}, {limit}"))
    }

    /// Each round allocates a node, and links it to the one before. Then the nodes are summed.
    pub fn list_on_the_stack(&mut self) -> (Ty, String) {
        let ty = Ty::int(64);
        let rounds = self.any_index(5);
        let first = self.value(ty);
        self.line(format_args!("store i64 {first}, ptr %buffer"));
        let last = self.fold(&rounds, "ptr", "%buffer", |this, previous| {
            let allocated = this
                .random
                .pick(&["{i64, ptr}", "i64, i32 2", "[16 x i8], align 16"]);
            let node = this.op(format_args!("alloca {allocated}"));
            let number = this.op(format_args!("load i64, ptr {previous}"));
            let number = this.op(format_args!("add i64 {number}, 77"));
            let link = this.op(format_args!("getelementptr i64, ptr {node}, i32 1"));
            this.line(format_args!(
                "store i64 {number}, ptr {node}\nstore ptr {previous}, ptr {link}"
            ));
            node
        });
        let end = self.fold(&rounds, "ptr", &last, |this, node| {
            let link = this.op(format_args!("getelementptr i64, ptr {node}, i32 1"));
            this.op(format_args!("load ptr, ptr {link}"))
        });
        let [newest, oldest] =
            [last, end].map(|node| self.op(format_args!("load i64, ptr {node}")));
        (ty, self.op(format_args!("sub i64 {newest}, {oldest}")))
    }

    /// Two variables are live at once. The marks of one may go through a choice between two.
    pub fn overlapping_lifetimes(&mut self) -> (Ty, String) {
        self.globals.insert(
            "declare void @llvm.lifetime.start.p0(i64, ptr)
             declare void @llvm.lifetime.end.p0(i64, ptr)
             define internal void @put(ptr %to, i64 %value) noinline optnone {
               store i64 %value, ptr %to
               ret void
             }"
            .into(),
        );
        let [first, second, third] = SCRATCH;
        let chosen = if self.random.one_in(3) {
            let condition = self.value(Ty::int(1));
            self.op(format_args!(
                "select i1 {condition}, ptr {first}, ptr {second}"
            ))
        } else {
            first.into()
        };
        let ty = Ty::int(64);
        let variables = [chosen.as_str(), third];
        for variable in variables {
            let value = self.value(ty);
            self.line(format_args!(
                "call void @llvm.lifetime.start.p0(i64 128, ptr {variable})"
            ));
            self.line(format_args!("call void @put(ptr {variable}, i64 {value})"));
        }
        let [left, right] =
            variables.map(|variable| self.op(format_args!("load i64, ptr {variable}")));
        for variable in variables {
            self.line(format_args!(
                "call void @llvm.lifetime.end.p0(i64 128, ptr {variable})"
            ));
        }
        (ty, self.op(format_args!("sub i64 {left}, {right}")))
    }
}
