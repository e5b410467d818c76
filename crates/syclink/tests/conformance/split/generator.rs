//! Small modules with random call graphs, linkages and attributes, and random options to split them
//! with.

use crate::support::random::Random;
use std::fmt::Write;

const HEAD: &str = "
target datalayout = \"e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-\
    v1024:1024-n8:16:32:64-G1\"
target triple = \"spir64-unknown-unknown\"
";

/// Names that the split gives a meaning.
const UNDEFINED: [&str; 7] = [
    "__devicelib_assert_fail",
    "__devicelib_ConvertFToBF16INTEL",
    "__devicelib_sinf",
    "__devicelib_cabs",
    "_Z22__spirv_ControlBarrierv",
    "_Z7missingv",
    "_ZN2__1fEv",
];

pub fn options(random: &mut Random) -> String {
    let split = random.pick(&[
        "",
        "-split=auto",
        "-split=source",
        "-split=kernel",
        "-split=kernel",
    ]);
    let entry_points = random.pick(&[
        "",
        "-emit-only-kernels-as-entry-points",
        "-allow-device-image-dependencies",
    ]);
    let sets = [
        "device-globals",
        "emit-param-info",
        "emit-exported-symbols",
        "emit-imported-symbols",
        "emit-kernel-names",
    ];
    let mut options = format!("-properties -symbols {split} {entry_points}");
    for set in sets.into_iter().chain(["emit-program-metadata"]) {
        if !random.one_in(4) {
            options += &format!(" -{set}");
        }
    }
    options
}

pub fn module(random: &mut Random) -> String {
    let prefixes = [
        "f",
        "f",
        "f",
        "f",
        "f",
        "f",
        "__f",
        "_Z8__sycl_f",
        "__builtin_f",
    ];
    let names = (0..random.below(9)).map(|index| format!("{}{index}", random.pick(&prefixes)));
    let mut callees: Vec<String> = names.collect();
    let function_count = callees.len();
    let variable_count = random.below(5);
    for name in UNDEFINED {
        if random.one_in(4) {
            callees.push(name.to_string());
        }
    }

    let has_cycles = random.one_in(2);
    let mut generator = Generator {
        random,
        text: HEAD.into(),
        callees,
        variable_count,
        has_cycles,
    };
    generator.variables();
    for index in 0..generator.callees.len() {
        match generator.callees[index].clone() {
            name if index < function_count => generator.function(&name, false),
            name => generator.line(format!("declare spir_func void @{name}()")),
        }
    }
    let kernels = Vec::from_iter((0..generator.random.below(6)).map(|index| format!("k{index}")));
    for name in &kernels {
        generator.function(name, true);
    }
    if generator.random.one_in(4) {
        let pairs = Vec::from_iter(
            kernels
                .iter()
                .map(|name| format!(r#"!{{!"name of {name}", !"{name}"}}"#)),
        );
        generator.line(format!(
            "!sycl_registered_kernels = !{{!0}}\n!0 = !{{{}}}",
            pairs.join(", ")
        ));
    }
    generator.text
}

struct Generator<'a> {
    random: &'a mut Random,
    text: String,
    callees: Vec<String>,
    variable_count: usize,
    /// The stock tool never ends on a variable with image scope whose users form a cycle, so a
    /// module has one or the other.
    has_cycles: bool,
}

impl Generator<'_> {
    fn line(&mut self, line: String) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn variables(&mut self) {
        let mut used = Vec::new();
        for index in 0..self.variable_count {
            let random = &mut *self.random;
            let linkage = random.pick(&["", "", "weak_odr", "linkonce_odr", "internal", "private"]);
            let contents = match random.below(4) {
                0 if self.has_cycles && !self.callees.is_empty() => {
                    format!("ptr @{}", random.pick(&self.callees))
                }
                1 if index > 0 => format!("ptr addrspace(1) @v{}", random.below(index)),
                _ => "i64 0".into(),
            };
            let scope = random.sometimes(
                4,
                &[
                    r#""sycl-device-image-scope""#,
                    r#""sycl-device-image-scope"="false""#,
                ],
            );
            // The stock tool copies a variable that may not be discarded into every image, and we
            // deliberately do not.
            let is_discardable = !matches!(linkage, "" | "weak_odr");
            let scope = if self.has_cycles || !is_discardable {
                ""
            } else {
                scope
            };
            let pipe = random.sometimes(2, &[r#""sycl-host-pipe""#]);
            let attributes = match random.below(5) {
                0 | 1 => {
                    format!(r#""sycl-device-global-size"="8" "sycl-unique-id"="id{index}" {scope}"#)
                }
                2 => format!(r#"{pipe} "sycl-host-pipe-size"="4" "sycl-unique-id"="pipe{index}""#),
                _ => String::new(),
            };
            if random.one_in(3) {
                used.push(format!(
                    "ptr addrspace(4) addrspacecast (ptr addrspace(1) @v{index} to ptr \
                    addrspace(4))"
                ));
            }
            self.line(format!(
                "@v{index} = {linkage} addrspace(1) global {contents} {attributes}"
            ));
        }
        if !used.is_empty() {
            let name = self.random.pick(&["llvm.used", "llvm.compiler.used"]);
            let count = used.len();
            let array = format!("[{count} x ptr addrspace(4)] [{}]", used.join(", "));
            self.line(format!(
                r#"@{name} = appending addrspace(1) global {array}, section "llvm.metadata""#
            ));
        }
    }

    fn function(&mut self, name: &str, is_kernel: bool) {
        let random = &mut *self.random;
        let linkage = random.pick(&[
            "",
            "",
            "weak_odr",
            "weak_odr",
            "weak",
            "linkonce_odr",
            "internal",
        ]);
        let (convention, parameters) = if is_kernel {
            ("spir_kernel", "i32 %a, ptr %b")
        } else {
            ("spir_func", "")
        };
        let mut attributes = vec![
            random.sometimes(2, &[r#""sycl-optlevel"="0""#, r#""sycl-optlevel"="2""#]),
            random.sometimes(
                8,
                &[
                    r#""sycl-grf-size"="256""#,
                    r#""sycl-register-alloc-mode"="2""#,
                ],
            ),
        ];
        if is_kernel || random.one_in(2) {
            attributes.push(random.pick(&[
                r#""sycl-module-id"="a.cpp""#,
                r#""sycl-module-id"="a""#,
                r#""sycl-module-id"="b""#,
            ]));
        }
        attributes.push(match is_kernel {
            true => random.sometimes(
                5,
                &[
                    r#""calls-indirectly"="s""#,
                    r#""calls-indirectly"="t,s""#,
                    r#""sycl-work-group-static""#,
                ],
            ),
            false => random.sometimes(
                4,
                &[
                    r#""indirectly-callable"="s""#,
                    r#""indirectly-callable"="t""#,
                    r#""referenced-indirectly""#,
                ],
            ),
        });
        let has_comdat = linkage.ends_with("odr") && random.one_in(2);
        attributes.push(if has_comdat { "comdat" } else { "" });

        let aspects = [
            "!sycl_used_aspects !{i32 6}",
            r#"!sycl_used_aspects !{i32 40, !{!"fp16", i32 5}, i32 -1}"#,
        ];
        attributes.extend([
            random.sometimes(4, &aspects),
            random.sometimes(8, &["!sycl_fixed_targets !{i32 1}"]),
        ]);
        if is_kernel {
            let sizes = [
                "!reqd_work_group_size !{i32 8, i32 1, i32 1} !work_group_num_dim !{i32 1}",
                "!reqd_work_group_size !{i32 4, i32 2}",
            ];
            attributes.extend([
                random.sometimes(4, &sizes),
                random.sometimes(
                    5,
                    &[
                        "!intel_reqd_sub_group_size !{i32 16}",
                        "!intel_reqd_sub_group_size !{i32 8}",
                    ],
                ),
                random.sometimes(
                    2,
                    &[
                        "!sycl_kernel_omit_args !{i1 true, i1 false, i1 true}",
                        "!sycl_kernel_omit_args !{}",
                    ],
                ),
                random.sometimes(
                    8,
                    &[
                        r#"!sycl_joint_matrix !{!"fp16,a"}"#,
                        r#"!sycl_joint_matrix_mad !{!"fp16,8"}"#,
                    ],
                ),
            ]);
        }
        if has_comdat {
            self.line(format!("${name} = comdat any"));
        }
        self.line(format!(
            "define {linkage} {convention} void @{name}({parameters}) {} {{",
            attributes.join(" ")
        ));
        for step in 0..self.random.below(4) {
            self.statement(name, step);
        }
        self.line("  ret void\n}".into());
    }

    fn statement(&mut self, caller: &str, step: usize) {
        let position = self.callees.iter().position(|name| name == caller);
        let callees = match position {
            Some(position) if !self.has_cycles => &self.callees[position + 1..],
            _ => &self.callees[..],
        };
        let random = &mut *self.random;
        let statement = match random.below(8) {
            0 | 1 if self.variable_count > 0 => {
                format!(
                    "store i8 0, ptr addrspace(1) @v{}",
                    random.below(self.variable_count)
                )
            }
            2 => format!(
                "%p{step} = load ptr, ptr null\n  call spir_func void %p{step}({})",
                random.sometimes(3, &["i32 1"])
            ),
            _ if callees.is_empty() => return,
            3 => format!("store ptr @{}, ptr null", random.pick(callees)),
            _ => format!("call spir_func void @{}()", random.pick(callees)),
        };
        self.line(format!("  {statement}"));
    }
}
