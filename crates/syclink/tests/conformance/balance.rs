//! The properties of the balanced split and of stable images, on random programs.

use crate::link::translator_options;
use crate::support::random::Random;
use crate::tools::{Folder, succeed};
use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use syclink_formats::image::Image;
use syclink_link::{Code, Delegate, DelegateError, Delegation, Input, Modules, Options};
use syclink_plan::DeviceOptions;

const PROGRAMS: u64 = 30;
const KERNELS: usize = 60;
const STATES: usize = 3;
/// About five kernels fill a part.
const PART_SIZE: usize = 600;

const HEAD: &str = r#"
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G1"
target triple = "spir64-unknown-unknown"
attributes #0 = { "sycl-module-id"="all.cpp" }
@local = linkonce_odr addrspace(3) global i32 undef
define linkonce_odr spir_func void @pointed_to() { ret void }
"#;

/// What a kernel does beside reading a private table of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    Nothing,
    LocalMemory,
    Variable(usize),
    VariableInCallee(usize),
    VariableThroughConstant(usize),
    TakesAddress,
    CallsAddress,
}

impl Use {
    /// Kernels with the same number share state.
    fn state(self) -> Option<usize> {
        match self {
            Self::Nothing | Self::LocalMemory => None,
            Self::Variable(n) | Self::VariableInCallee(n) | Self::VariableThroughConstant(n) => {
                Some(n)
            }
            Self::TakesAddress | Self::CallsAddress => Some(STATES),
        }
    }

    fn code(self) -> String {
        match self {
            Self::Nothing => String::new(),
            Self::LocalMemory => "store i32 1, ptr addrspace(3) @local".into(),
            Self::Variable(n) => format!("store i32 1, ptr addrspace(1) @state{n}"),
            Self::VariableInCallee(n) => format!("call spir_func void @touch{n}()"),
            Self::VariableThroughConstant(n) => format!(
                "%to = load ptr addrspace(1), ptr addrspace(1) @way{n}\nstore i32 1, ptr addrspace(1) %to"
            ),
            Self::TakesAddress => "store ptr @pointed_to, ptr addrspace(1) %out".into(),
            Self::CallsAddress => {
                "%f = load ptr, ptr addrspace(1) %out\ncall spir_func void %f()".into()
            }
        }
    }
}

#[derive(Clone, Debug)]
struct Kernel {
    name: String,
    value: u32,
    uses: [Use; 2],
}

fn kernels(random: &mut Random) -> Vec<Kernel> {
    let mut kernels = Vec::new();
    for _ in 0..KERNELS {
        let uses = [(); 2].map(|()| {
            let n = random.below(STATES);
            match random.below(60) {
                0 => Use::Variable(n),
                1 => Use::VariableInCallee(n),
                2 => Use::VariableThroughConstant(n),
                3 => Use::TakesAddress,
                4 => Use::CallsAddress,
                5..20 => Use::LocalMemory,
                _ => Use::Nothing,
            }
        });
        kernels.push(Kernel {
            name: format!("k{}", random.bits()),
            value: random.below(1000) as u32,
            uses,
        });
    }
    kernels
}

/// Private symbols are numbered in their module, as a compiler does.
fn module(kernels: &[Kernel]) -> Vec<u8> {
    let mut text = HEAD.to_owned();
    for n in 0..STATES {
        text += &format!(
            "@state{n} = linkonce_odr addrspace(1) global i32 0
            @way{n} = linkonce_odr addrspace(1) constant ptr addrspace(1) @state{n}
            define linkonce_odr spir_func void @touch{n}() {{
              store i32 2, ptr addrspace(1) @state{n}
              ret void
            }}\n"
        );
    }
    for (number, Kernel { name, value, uses }) in kernels.iter().enumerate() {
        let first = uses[0].code();
        let second = uses[1].code().replace("%to", "%to2").replace("%f", "%f2");
        text += &format!(
            "@table.{number} = private addrspace(1) constant i32 {value}
            define internal spir_func i32 @read.{number}() {{
              %value = load i32, ptr addrspace(1) @table.{number}
              ret i32 %value
            }}
            define weak_odr spir_kernel void @{name}(ptr addrspace(1) %out) #0 {{
              {first}
              {second}
              %value = call spir_func i32 @read.{number}()
              store i32 %value, ptr addrspace(1) %out
              ret void
            }}\n"
        );
    }
    assembled(&text)
}

fn assembled(text: &str) -> Vec<u8> {
    let folder = Folder::new();
    std::fs::write(folder.path("module.ll"), text).unwrap();
    succeed(Command::new("llvm-as").arg(folder.path("module.ll"))).unwrap();
    folder.read("module.bc")
}

fn images(modules: &[Vec<u8>], code: Code, part_size: usize) -> Vec<Image> {
    let input = |bitcode| Input {
        name: "module",
        bitcode,
    };
    let inputs = Modules {
        objects: modules.iter().map(|module| input(module)).collect(),
        ..Modules::default()
    };
    let post_link = DeviceOptions::parse(["-split=auto", "-emit-only-kernels-as-entry-points"]);
    let mut options = Options::new(post_link.unwrap(), &translator_options()).unwrap();
    options.code = code;
    options.part_size = Some(part_size);
    options.stable_bytes = true;
    let linked = syclink_link::link(&inputs, &options, &NoStockTools).unwrap();
    linked.groups.into_iter().flatten().collect()
}

/// Links the kernels from two modules.
fn codes(kernels: &[Kernel], code: Code) -> BTreeSet<Vec<u8>> {
    let modules = Vec::from_iter(kernels.chunks(KERNELS / 2 + 1).map(module));
    let images = images(&modules, code, PART_SIZE);
    images.into_iter().map(|image| image.code).collect()
}

#[test]
fn the_smallest_parts_cut_all_but_shared_state() {
    for seed in 0..PROGRAMS {
        let kernels = kernels(&mut Random::new(seed));
        let images = images(&[module(&kernels)], Code::Spirv, 0);
        let mut images_of_state: BTreeMap<usize, BTreeSet<usize>> = BTreeMap::new();
        for Kernel { name, uses, .. } in &kernels {
            let holders = (0..images.len()).filter(|&image| images[image].entries.contains(name));
            let [image] = Vec::from_iter(holders)[..] else {
                panic!("seed {seed}: {name} is not in exactly one image");
            };
            let states = Vec::from_iter(uses.iter().filter_map(|used| used.state()));
            if states.is_empty() {
                assert_eq!(images[image].entries.len(), 1, "seed {seed}: {name}");
            }
            for state in states {
                images_of_state.entry(state).or_default().insert(image);
            }
        }
        let is_whole = images_of_state.values().all(|images| images.len() == 1);
        assert!(is_whole, "seed {seed}: {images_of_state:?}");
    }
}

#[test]
fn a_change_to_one_kernel_changes_one_part_and_seldom_two() {
    let mut changed = Vec::new();
    for seed in 0..PROGRAMS {
        let mut random = Random::new(seed);
        let mut kernels = kernels(&mut random);
        let chosen = random.below(KERNELS);
        kernels[chosen].uses = [Use::Nothing; 2];
        let before = codes(&kernels, Code::Spirv);
        assert!(before.len() >= 8, "seed {seed}: {} parts", before.len());

        kernels[chosen].value += 1;
        let edited = codes(&kernels, Code::Spirv);
        assert_eq!(edited.difference(&before).count(), 1, "seed {seed}");
        kernels.remove(chosen);
        let without = codes(&kernels, Code::Spirv);
        assert!(without.difference(&before).count() <= 1, "seed {seed}");
        changed.push(before.difference(&without).count());
    }
    assert!(changed.iter().all(|&parts| parts <= 2), "{changed:?}");
    assert!(
        changed.iter().sum::<usize>() < changed.len() * 3 / 2,
        "{changed:?}"
    );
}

#[test]
fn the_order_of_kernels_and_modules_leaves_no_trace() {
    for seed in 0..PROGRAMS / 3 {
        let mut kernels = kernels(&mut Random::new(seed));
        for code in [Code::Spirv, Code::BareBitcode] {
            let before = codes(&kernels, code);
            kernels.reverse();
            kernels.rotate_left(7);
            assert!(codes(&kernels, code) == before, "seed {seed}, {code:?}");
        }
    }
}

#[test]
fn large_callees_are_seldom_copied() {
    const CALLEES: usize = 6;
    let mut text = HEAD.to_owned();
    let stores = "store volatile i32 1, ptr addrspace(1) %out\n".repeat(4 * PART_SIZE);
    for callee in 0..CALLEES {
        text += &format!(
            "define linkonce_odr spir_func void @large{callee}(ptr addrspace(1) %out) {{ {stores} ret void }}\n"
        );
    }
    for kernel in 0..KERNELS {
        text += &format!(
            "define spir_kernel void @k{kernel}(ptr addrspace(1) %out) #0 {{
              call spir_func void @large{}(ptr addrspace(1) %out)
              ret void
            }}\n",
            kernel % CALLEES
        );
    }
    assert_eq!(
        images(&[assembled(&text)], Code::Spirv, PART_SIZE).len(),
        CALLEES
    );
}

struct NoStockTools;

impl Delegate for NoStockTools {
    fn finish(&self, delegation: Delegation<'_>) -> Result<Vec<Image>, DelegateError> {
        Err(delegation.cause.detail.as_str().into())
    }

    fn kernels_fit_for(&self, device: &str, _: &str) -> Result<Vec<String>, DelegateError> {
        Err(format!("these links are not for {device}").into())
    }
}
