//! Writes random C++ functions, with the signature of the generated IR functions. `source.hpp` has
//! their operations.

use super::generator::{DEVICE, OUTPUT_SLOTS};
use super::types::{INPUTS_PER_TYPE, Ty, input_offset};
use crate::support::random::Random;

const TYPES: [&str; 8] = ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64"];
const OPERATIONS: &str = "add subtract multiply divide modulo both either differ left right rotate \
    least most order distance excess capped_sum checked_difference checked_product count_ones \
    count_zeros swap_bytes as_floats as_doubles";
const VARIABLES: usize = 6;
const CELLS: usize = 16;

pub struct Source<'r> {
    random: &'r mut Random,
    slots: usize,
}

impl<'r> Source<'r> {
    pub fn new(random: &'r mut Random) -> Self {
        Self { random, slots: 0 }
    }

    pub fn file(mut self, functions: usize, statements: usize) -> String {
        let mut text = String::from(include_str!("source.hpp"));
        for number in 0..functions {
            text += &self.function(number, statements);
        }
        text
    }

    fn function(&mut self, number: usize, statements: usize) -> String {
        self.slots = 0;
        let mut text = format!("EXPORTED void f{number}(const u64 *in, u64 *out) {{\n");
        for variable in 0..VARIABLES {
            text += &format!(
                "{} v{variable} = {};\n",
                self.random.pick(&TYPES),
                self.input()
            );
        }
        text += &format!(
            "{} cells[{CELLS}] = {{1, 2, 3}};\nRecord record{{}};\n",
            self.random.pick(&TYPES)
        );
        for _ in 0..statements {
            text += &self.statement(0);
        }
        // It takes long, so each file has only one.
        if number == 1 {
            text += "u32 sum = v0, rounds = in[0] % 1000003 % 8 ? 3 : 5000000;
                for (u32 i = 0; i < rounds; ++i)
                    v1 = u64(v1) + __builtin_add_overflow(sum, i * 2654435761u, &sum);\n";
        }
        for variable in 0..VARIABLES {
            text += &self.output(&format!("v{variable}"));
        }
        text + &format!("for (auto cell : cells) {}}}\n", self.output("cell"))
    }

    fn input(&mut self) -> String {
        format!("in[{}]", self.random.below(INPUTS_PER_TYPE))
    }

    fn output(&mut self, value: &str) -> String {
        self.slots += 1;
        let slot = self.slots % OUTPUT_SLOTS;
        format!("out[{slot}] = out[{slot}] * 1000003 + u64({value});\n")
    }

    fn place(&mut self) -> String {
        match self.random.below(6) {
            0 => format!("cells[{}]", self.below(CELLS)),
            1 => format!(
                "record.{}",
                self.random
                    .pick(&["tag", "wide", "low", "high", "parts[1]"])
            ),
            _ => format!("v{}", self.random.below(VARIABLES)),
        }
    }

    fn below(&mut self, limit: usize) -> String {
        format!("u64(v{}) % {limit}", self.random.below(VARIABLES))
    }

    fn expression(&mut self, depth: usize) -> String {
        match self.random.below(if depth < 3 { 10 } else { 4 }) {
            0 => format!("{}ul", Ty::int(64).edge(self.random)),
            1 => self.input(),
            2 | 3 => self.place(),
            _ => {
                let operation = self
                    .random
                    .pick(&Vec::from_iter(OPERATIONS.split_whitespace()));
                let ty = self.random.pick(&TYPES);
                format!(
                    "{operation}<{ty}>({}, {})",
                    self.expression(depth + 1),
                    self.expression(depth + 1)
                )
            }
        }
    }

    fn statement(&mut self, depth: usize) -> String {
        let value = self.expression(0);
        match self.random.below(if depth < 2 { 14 } else { 9 }) {
            0..=3 => format!("{} = {value};\n", self.place()),
            4 => self.output(&value),
            5 => format!("record = changed(record, {value});\n"),
            6 => format!(
                "{{ auto [a, b] = split({value}); {} = a; {} = b; }}\n",
                self.place(),
                self.place()
            ),
            7 => {
                let [to, from, length] = [(); 3].map(|()| self.below(CELLS / 2));
                let length = self.random.pick(&[length, "5".into()]);
                match self.random.one_in(2) {
                    true => format!("__builtin_memmove(cells + {to}, cells + {from}, {length});\n"),
                    false => format!("__builtin_memset(cells + {to}, u8({value}), {length});\n"),
                }
            }
            8 => format!(
                "{{ Node *head = nullptr; const u32 length = {};
                   for (u32 i = 0; i < length; ++i) {{
                     Node *node = (Node *)__builtin_alloca(sizeof(Node));
                     *node = {{head, u64({value}) + i}};
                     head = node;
                   }}
                   for (u32 i = 0; i < length; ++i, head = head->next) {}}}\n",
                self.below(5),
                self.output("head->value")
            ),
            9 | 10 => {
                let [then, otherwise] = [(); 2].map(|()| self.statement(depth + 1));
                format!(
                    "if (i64({value}) < i64({})) {{\n{then}}} else {{\n{otherwise}}}\n",
                    self.place()
                )
            }
            11 => {
                let [first, second, third] = [(); 3].map(|()| self.statement(depth + 1));
                format!(
                    "switch (u64({value}) % 9) {{
                     case 0: case 3: break;
                     case 1: case 7: {first} [[fallthrough]];
                     case 2: {second} break; default: {third} }}\n"
                )
            }
            _ => {
                let [first, second] = [(); 2].map(|()| self.statement(depth + 1));
                let hint = self
                    .random
                    .sometimes(3, &["#pragma unroll 2", "#pragma nounroll"]);
                let rounds = self.below(6);
                let exit = self.random.pick(&["break", "continue"]);
                format!(
                    "\n{hint}\nfor (u32 n = {rounds}; n > 0; --n) {{\n\
                    {first}if (u64({value}) & 1) {exit};\n{second}}}\n"
                )
            }
        }
    }
}

/// A kernel for each function, in IR. With them the source needs no SYCL header, which takes
/// seconds to compile.
pub fn kernels(count: usize) -> String {
    let row_bytes = input_offset(Ty::int(1));
    let mut text = String::from(DEVICE);
    for number in 0..count {
        text += &format!(
            "declare spir_func void @f{number}(ptr addrspace(4), ptr addrspace(4))
             define spir_kernel void @k{number}(ptr addrspace(1) %in, ptr addrspace(1) %out) {{
               %id = load <3 x i64>, ptr addrspace(1) @__spirv_BuiltInGlobalInvocationId
               %row = extractelement <3 x i64> %id, i32 0
               %i = getelementptr [{row_bytes} x i8], ptr addrspace(1) %in, i64 %row
               %o = getelementptr [{OUTPUT_SLOTS} x i64], ptr addrspace(1) %out, i64 %row
               %generic.i = addrspacecast ptr addrspace(1) %i to ptr addrspace(4)
               %generic.o = addrspacecast ptr addrspace(1) %o to ptr addrspace(4)
               call spir_func void @f{number}(ptr addrspace(4) %generic.i, \
               ptr addrspace(4) %generic.o)
               ret void
             }}\n"
        );
    }
    text
}
