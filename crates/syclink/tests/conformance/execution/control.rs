//! Branches, switches and loops.

use super::generator::Generator;
use super::types::Ty;

impl Generator {
    pub fn start(&mut self, block: String) {
        self.line(format_args!("{block}:"));
        self.block = block;
    }

    /// A loop that passes a value of type `ty` to `body` `rounds` times, at least once. Gives the
    /// last result.
    pub fn fold(
        &mut self,
        rounds: &str,
        ty: &str,
        start: &str,
        body: impl FnOnce(&mut Self, &str) -> String,
    ) -> String {
        let [head, after] = ["head", "after"].map(|prefix| self.name(prefix));
        let [count, next, value, result] = [(); 4].map(|()| self.name("%v"));
        let latch = self.name("latch");
        let before = self.block.clone();
        self.line(format_args!("br label %{head}"));
        self.start(head.clone());
        self.line(format_args!(
            "{count} = phi i32 [0, %{before}], [{next}, %{latch}]
             {value} = phi {ty} [{start}, %{before}], [{result}, %{latch}]"
        ));
        let changed = body(self, &value);
        self.line(format_args!(
            "br label %{latch}\n{latch}:\n{result} = freeze {ty} {changed}\n\
            {next} = add i32 {count}, 1"
        ));
        let more = self.op(format_args!("icmp ult i32 {next}, {rounds}"));
        self.line(format_args!("br i1 {more}, label %{head}, label %{after}"));
        self.start(after);
        result
    }

    /// A statement in a scope of its own. Returns a value from that scope, and the block in which
    /// it ends.
    fn arm(&mut self, ty: Ty, depth: usize) -> (String, String) {
        let outer = self.values.len();
        self.statement(depth + 1);
        let value = self.value(ty);
        self.values.truncate(outer);
        (value, self.block.clone())
    }

    /// A branch or a switch. Its blocks are written in any order, one is unreachable, and some
    /// edges are repeated.
    pub fn choice(&mut self, depth: usize) -> (Ty, String) {
        let ty = self.any_ty();
        let [first, second, dead, join] =
            ["a", "b", "dead", "join"].map(|prefix| self.name(prefix));
        let mut incoming = vec![format!("[{}, %{dead}]", ty.splat(0))];
        if self.random.one_in(2) {
            let condition = self.value(Ty::int(1));
            self.line(format_args!(
                "br i1 {condition}, label %{second}, label %{first}"
            ));
        } else {
            let selector = Ty::int(self.random.pick(&[3, 8, 32, 33, 64]));
            let value = self.value(selector);
            let direct = self.value(ty);
            let cases = [
                (0, &join),
                (1, &second),
                (u64::MAX, &join),
                (1 << (selector.bits - 1), &second),
            ];
            let cases = cases
                .map(|(case, target)| {
                    format!("{selector} {}, label %{target}", selector.splat(case))
                })
                .join(" ");
            self.line(format_args!(
                "switch {selector} {value}, label %{first} [{cases}]"
            ));
            incoming.extend([(); 2].map(|()| format!("[{direct}, %{}]", self.block)));
        }
        for block in [first, second] {
            self.start(block);
            let (value, end) = self.arm(ty, depth);
            incoming.push(format!("[{value}, %{end}]"));
            self.line(format_args!("br label %{join}"));
        }
        self.line(format_args!("{dead}:\nbr label %{join}"));
        self.start(join);
        (
            ty,
            self.op(format_args!("phi {ty} {}", incoming.join(", "))),
        )
    }

    /// A loop whose two phis swap their values, and whose exit is written before its body.
    pub fn repetition(&mut self, depth: usize) -> (Ty, String) {
        let ty = self.any_ty();
        let limit = self.index(Ty::int(32), 4);
        let first = self.value(ty);
        let second = self.value(ty);
        let [head, body, latch, after] =
            ["head", "body", "latch", "after"].map(|prefix| self.name(prefix));
        let [count, next, x, y, changed] = [(); 5].map(|()| self.name("%v"));
        let before = self.block.clone();
        self.line(format_args!(
            "br label %{head}
             {latch}:\n{next} = add nuw nsw i32 {count}, 1\nbr label %{head}
             {head}:\n{count} = phi i32 [0, %{before}], [{next}, %{latch}]
             {x} = phi {ty} [{first}, %{before}], [{y}, %{latch}]
             {y} = phi {ty} [{second}, %{before}], [{changed}, %{latch}]"
        ));
        let more = self.op(format_args!("icmp ult i32 {count}, {limit}"));
        self.line(format_args!("br i1 {more}, label %{body}, label %{after}"));
        self.values.extend([(ty, x.clone()), (ty, y)]);
        self.start(body);
        let (value, _) = self.arm(ty, depth);
        self.line(format_args!(
            "{changed} = {} {ty} {x}, {value}\nbr label %{latch}",
            if ty.is_float { "fsub" } else { "xor" }
        ));
        self.start(after);
        (ty, x)
    }
}
