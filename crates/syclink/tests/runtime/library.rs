//! What takes several calls of the library.

// Each file that is loaded is one that the test has just linked.
#![allow(unsafe_code)]

use crate::*;
use syclink_runtime::{Argument, Device, Error, Kernel, Kind, Runtime};

fn runtime() -> Runtime {
    let devices = Device::all().unwrap();
    Runtime::new(
        devices
            .iter()
            .find(|device| device.description().kind == Kind::Cpu)
            .unwrap(),
    )
    .unwrap()
}

fn with_kernels(flags: &[&str]) -> Runtime {
    let folder = folder(flags);
    let mut runtime = runtime();
    folder.succeed("syclink link launched.o -o k");
    unsafe { runtime.load(folder.path("k")) }.unwrap();
    runtime
}

#[allow(unsafe_code)]
fn launch(runtime: &mut Runtime, kernel: &Kernel, arguments: &[Argument<'_>]) -> Result<(), Error> {
    // SAFETY: each test gives memory for the two values that one work-item touches at most.
    unsafe { runtime.launch(kernel, &[1], None, arguments) }
}

/// The two values that a kernel writes.
fn results(runtime: &mut Runtime, kernel: &Kernel, number: Option<i32>) -> Vec<i32> {
    let values = runtime.buffer(&[0i32; 2]).unwrap();
    let mut arguments = vec![Argument::from(&values)];
    if let Some(number) = number {
        arguments.push(number.into());
    }
    launch(runtime, kernel, &arguments).unwrap();
    values.read().unwrap()
}

#[test]
fn a_program_is_built_once_for_each_value_of_its_constants() {
    for flags in [&[][..], &[NEW_MODEL, CPU]] {
        let mut runtime = with_kernels(flags);
        let before = runtime.kernel("Constants").unwrap();
        assert!(before.shares_program_with(&runtime.kernel("Adds").unwrap()));
        runtime.set_constant("factor", &[10]).unwrap();
        let after = runtime.kernel("Constants").unwrap();
        // Native code reads its constants from a buffer.
        assert_eq!(after.shares_program_with(&before), flags.contains(&CPU));
        assert_eq!(results(&mut runtime, &before, Some(2)), [6, 101]);
        assert_eq!(results(&mut runtime, &after, Some(2)), [20, 101]);
    }
}

#[test]
fn device_globals_keep_their_values_from_one_program_to_the_next() {
    let mut runtime = with_kernels(&[]);
    runtime.write_global("scoped", &[100]).unwrap();
    let adds = runtime.kernel("Adds").unwrap();
    assert_eq!(results(&mut runtime, &adds, Some(1)), [1, 101]);
    runtime.set_constant("factor", &[10]).unwrap();
    let reads = runtime.kernel("Reads").unwrap();
    assert!(!reads.shares_program_with(&adds));
    assert_eq!(results(&mut runtime, &reads, None), [1, 101]);
    assert_eq!(results(&mut runtime, &adds, Some(2)), [3, 103]);
    assert_eq!(
        ["total", "scoped"].map(|name| runtime.read_global::<i32>(name).unwrap()),
        [[3], [103]]
    );
}

#[test]
fn device_globals_start_with_their_initial_values() {
    let folder = Folder::new();
    let mut runtime = runtime();
    folder.object("initial.o", "parts/initial_values.cpp", &["-std=c++20"]);
    folder.succeed("syclink link initial.o -o k");
    unsafe { runtime.load(folder.path("k")) }.unwrap();
    assert_eq!(runtime.read_global::<i32>("start").unwrap(), [42]);
    let kernel = runtime.kernel("Starts").unwrap();
    assert_eq!(results(&mut runtime, &kernel, None), [42, 8]);
}

#[test]
fn a_kernel_follows_pointers_in_unified_memory() {
    let mut runtime = with_kernels(&[]);
    let [target, source] = [0, 41].map(|value: i32| runtime.usm(&[value]).unwrap());
    let table = runtime
        .usm(&[&target, &source].map(|memory| memory.address().unwrap()))
        .unwrap();
    let kernel = runtime.kernel("Follows").unwrap();
    launch(&mut runtime, &kernel, &[Argument::from(&table)]).unwrap();
    assert_eq!(target.read::<i32>().unwrap(), [42]);
    assert!(target.write(&[0i32; 2]).is_err());

    let foreign = self::runtime().usm(&[0u64; 2]).unwrap();
    let refusal = launch(&mut runtime, &kernel, &[Argument::from(&foreign)]).unwrap_err();
    assert!(
        refusal.to_string().ends_with("belongs to another runtime"),
        "{refusal}"
    );
}

#[test]
fn an_unloaded_file_is_replaced_by_another() {
    let folder = folder(&[]);
    let mut runtime = runtime();
    folder.object("wrong.o", "parts/triple.cpp", &["-DWRONG"]);
    for name in ["caller", "triple", "wrong"] {
        folder.succeed(&format!(
            "syclink link --image-dependencies {name}.o -o {name}"
        ));
    }
    unsafe { runtime.load(folder.path("caller")) }.unwrap();
    let wrong = unsafe { runtime.load(folder.path("wrong")) }.unwrap();
    let held = runtime.kernel("tripled").unwrap();
    runtime.unload(wrong);
    assert!(matches!(runtime.kernel("tripled"), Err(Error::NoImage(_))));
    unsafe { runtime.load(folder.path("triple")) }.unwrap();
    let new = runtime.kernel("tripled").unwrap();
    assert_eq!(
        [&held, &new].map(|kernel| results(&mut runtime, kernel, Some(5))[0]),
        [-5, 15]
    );
}

#[test]
fn native_code_that_the_driver_refuses_gives_way_to_the_next_image() {
    let folder = Folder::new();
    let mut runtime = runtime();
    folder.object("cpu.o", FREE_FUNCTIONS, &[CPU]);
    folder.object("ramp.o", FREE_FUNCTIONS, &[] as &[&str]);
    folder.succeed("syclink link ramp.o -o jit; syclink link --syclbin=executable cpu.o -o native");
    unsafe { runtime.load(folder.path("jit")) }.unwrap();
    let mut native = std::fs::read(folder.path("native")).unwrap();
    let whole = unsafe { runtime.load_bytes("whole", &native) }.unwrap();
    assert_eq!(
        runtime.kernel("ramp").unwrap().choice().image.target(),
        "spir64_x86_64"
    );
    runtime.unload(whole);

    let start = native
        .windows(4)
        .position(|magic| magic == b"\x7fELF")
        .unwrap();
    native[start..start + 4].fill(0);
    unsafe { runtime.load_bytes("damaged", &native) }.unwrap();
    let kernel = runtime.kernel("ramp").unwrap();
    assert_eq!(
        (
            kernel.choice().image.target(),
            results(&mut runtime, &kernel, Some(5))[0]
        ),
        ("spir64", 5)
    );
}
