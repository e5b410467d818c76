//! Specialization constants of random layouts reach a kernel whole, by default and when the host
//! sets them.

use crate::support::random::Random;
use crate::support::{SYCLINK, objects};
use crate::tools::{Folder, Tally, selected};
use std::process::Command;

const CONSTANTS: usize = 40;

/// A type, with all that a test does with a value of it.
struct Layout {
    name: String,
    /// Initializers: the default value, and what the host sets.
    values: [String; 2],
    /// For each of the two, what follows the name of a variable to read one of its numbers.
    reads: [Vec<String>; 2],
}

struct Generator {
    random: Random,
    definitions: Vec<String>,
}

impl Generator {
    fn layout(&mut self, depth: usize) -> Layout {
        match self.random.below(if depth < 2 { 9 } else { 3 }) {
            0..=2 => self.number(),
            3 => self.array(depth),
            4 => self.union(depth),
            5 => self.optional(depth),
            _ => self.record(depth),
        }
    }

    fn number(&mut self) -> Layout {
        let name = self
            .random
            .pick(&["bool", "char", "short", "int", "long", "float", "double"]);
        // No byte of the larger types stays the same.
        let values = [(); 2].map(|()| match name {
            "bool" => self.random.one_in(2).to_string(),
            _ => format!("{name}({})", self.random.bits() >> 1),
        });
        Layout {
            name: name.into(),
            values,
            reads: [(); 2].map(|()| vec![String::new()]),
        }
    }

    fn array(&mut self, depth: usize) -> Layout {
        let element = self.layout(depth + 1);
        let name = format!("std::array<{}, 2>", element.name);
        let values = [[0, 1], [1, 0]]
            .map(|[a, b]| format!("{name}{{{{{}, {}}}}}", element.values[a], element.values[b]));
        let reads = [[0, 1], [1, 0]].map(|[a, b]| {
            [
                within("[0]", &element.reads[a]),
                within("[1]", &element.reads[b]),
            ]
            .concat()
        });
        Layout {
            name,
            values,
            reads,
        }
    }

    /// The host sets another member than the default has.
    fn union(&mut self, depth: usize) -> Layout {
        let members = [(); 2].map(|()| self.layout(depth + 1));
        let name = self.define(
            "union",
            &format!("{} m0; {} m1;", members[0].name, members[1].name),
        );
        let values =
            [0, 1].map(|which| format!("{name}{{.m{which} = {}}}", members[which].values[which]));
        Layout {
            name,
            values,
            reads: [0, 1].map(|which| within(&format!(".m{which}"), &members[which].reads[which])),
        }
    }

    fn optional(&mut self, depth: usize) -> Layout {
        let content = self.layout(depth + 1);
        let name = format!("std::optional<{}>", content.name);
        let values = [
            format!("{name}()"),
            format!("{name}({})", content.values[1]),
        ];
        let mut reads = [Vec::new(), within(".operator*()", &content.reads[1])];
        for reads in &mut reads {
            reads.push(".has_value()".into());
        }
        Layout {
            name,
            values,
            reads,
        }
    }

    fn record(&mut self, depth: usize) -> Layout {
        let mut members = String::new();
        let mut values = [Vec::new(), Vec::new()];
        let mut reads = [Vec::new(), Vec::new()];
        for index in 0..1 + self.random.below(4) {
            members += self.random.sometimes(
                3,
                &[
                    "unsigned : 8; ",
                    "unsigned : 3; ",
                    "long : 0; ",
                    "short : 16; ",
                ],
            );
            let member = match self.random.below(6) {
                0 => {
                    members += &format!(
                        "{} Empty m{index}; ",
                        self.random.sometimes(2, &["[[no_unique_address]]"])
                    );
                    Layout {
                        name: String::new(),
                        values: ["{}", "{}"].map(Into::into),
                        reads: Default::default(),
                    }
                }
                1 => {
                    let width = 1 + self.random.below(30);
                    members += &format!("unsigned m{index} : {width}; ");
                    let values = [(); 2].map(|()| self.random.below(1 << width).to_string());
                    Layout {
                        values,
                        ..self.number()
                    }
                }
                _ => {
                    let member = self.layout(depth + 1);
                    members += &format!(
                        "{} {} m{index}; ",
                        self.random.sometimes(8, &["alignas(32)"]),
                        member.name
                    );
                    member
                }
            };
            for which in 0..2 {
                values[which].push(member.values[which].clone());
                reads[which].extend(within(&format!(".m{index}"), &member.reads[which]));
            }
        }
        let name = self.define("struct", &members);
        Layout {
            values: values.map(|values| format!("{name}{{{}}}", values.join(", "))),
            name,
            reads,
        }
    }

    fn define(&mut self, keyword: &str, members: &str) -> String {
        let name = format!("T{}", self.definitions.len());
        self.definitions
            .push(format!("{keyword} {name} {{ {members} }};\n"));
        name
    }
}

fn within(path: &str, reads: &[String]) -> Vec<String> {
    reads.iter().map(|read| format!("{path}{read}")).collect()
}

/// A program that prints a line for each constant that differs between device and host.
fn program(seed: u64) -> String {
    let mut generator = Generator {
        random: Random::new(seed),
        definitions: Vec::new(),
    };
    let [mut constants, mut settings, mut kernel, mut checks] = [(); 4].map(|()| String::new());
    for number in 0..CONSTANTS {
        let Layout {
            name,
            values: [default, changed],
            reads,
        } = generator.layout(0);
        let [of_default, of_changed] = reads.map(|reads| within("value", &reads).join(", "));
        constants += &format!(
            "constexpr sycl::specialization_id<{name}> id{number}{{{default}}};
             unsigned long sum{number}({name} value, bool is_set) {{
                 return is_set ? mix({of_changed}) : mix({of_default});
             }}\n"
        );
        settings += &format!("handler.set_specialization_constant<id{number}>({changed});\n");
        kernel += &format!(
            "sums[{number}] = sum{number}(kernel.get_specialization_constant<id{number}>(), \
            is_set);\n"
        );
        checks += &format!(
            "if (sums[{number}] != sum{number}(is_set ? {changed} : {default}, is_set))
                 std::printf(\"id{number} %d\\n\", is_set);\n"
        );
    }
    let definitions = generator.definitions.concat();
    format!(
        "#include <sycl/sycl.hpp>
         #include <cstdio>
         template <class... T> unsigned long mix(T... numbers) {{
           unsigned long sum = 0;
           ((sum = sum * 1000003 + long(numbers)), ...);
           return sum;
         }}
         struct Empty {{}};
         {definitions}{constants}
         int main() {{
           sycl::queue queue{{sycl::cpu_selector_v}};
           auto *sums = sycl::malloc_shared<unsigned long>({CONSTANTS}, queue);
           for (bool is_set : {{false, true}}) {{
             queue.submit([&](sycl::handler &handler) {{
               if (is_set) {{ {settings} }}
               handler.single_task([=](sycl::kernel_handler kernel) {{ {kernel} }});
             }}).wait();
             {checks}
           }}
         }}\n"
    )
}

/// Constants are native in SPIR-V images, and emulated in those that are compiled ahead of time.
fn check(&(seed, target): &(u64, &str), tally: &Tally) -> Result<(), String> {
    let folder = Folder::new();
    let target = format!("-fsycl-targets={target}");
    folder.write("source.cpp", program(seed));
    let flags = [
        "-std=c++20",
        "-w",
        ["-O2", "-O0"][seed as usize % 2],
        &target,
    ]
    .map(Into::into);
    let object = objects::compiled("main.o", &folder.path("source.cpp"), &flags)
        .map_err(|error| error.to_string())?;
    let mut whole = Command::new(SYCLINK);
    whole.args(["--delegate=never", "icpx"]);
    // The stand-in writes bitcode, as syclink does for NVIDIA and AMD.
    std::os::unix::fs::symlink(SYCLINK, folder.path("sycl-post-link")).unwrap();
    let mut with_stand_in = Command::new("icpx");
    with_stand_in.arg("-B.").env("SYCLINK_DELEGATE", "never");

    for mut link in [whole, with_stand_in] {
        link.args(["-fsycl", &target]).arg(&object);
        let description = format!("{link:?}");
        folder.succeed(link, ["-o", "app"])?;
        let wrong = folder
            .succeed(Command::new(folder.path("app")), [""; 0])
            .unwrap_or_else(|error| error);
        if !wrong.is_empty() {
            return Err(format!(
                "in {}, after {description}:\n{wrong}",
                folder.keep().display()
            ));
        }
    }
    tally.add("constants", CONSTANTS);
    Ok(())
}

fn check_programs(count: u64) {
    let cases = (0..count).flat_map(|seed| [(seed, "spir64"), (seed, "spir64_x86_64")]);
    Tally::of(&selected(cases), check);
}

#[test]
fn random_layouts() {
    check_programs(1);
}

#[test]
#[ignore = "takes minutes"]
fn many_random_layouts() {
    check_programs(12);
}
