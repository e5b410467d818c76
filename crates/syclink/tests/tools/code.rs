//! `diff --code` on SPIR-V and bitcode.

use crate::*;

const ALL_SAME: &str = " same, 0 changed, 0 added, 0 removed, 0 not provable\n";

/// Each of the twelve kernels is `Kernel<N>`.
fn twelve_kernels(names: &[(&str, &str)]) -> Folder {
    let folder = Folder::new();
    for (name, flag) in names {
        folder.object(&format!("{name}.o"), "parts/twelve_kernels.cpp", &[flag]);
        folder.succeed(&format!(
            "syclink icpx -fsycl -shared {name}.o -o {name}.so"
        ));
    }
    folder
}

/// The first and the last word of each row of kernels.
fn rows(report: &str) -> Vec<String> {
    let lines = Vec::from_iter(report.lines());
    let words = |line: &&str| {
        let words = Vec::from_iter(line.split_whitespace());
        format!("{} {}", words[0], words[words.len() - 1])
    };
    lines[3..lines.len() - 1].iter().map(words).collect()
}

#[test]
fn the_edited_kernel_is_named_whatever_the_linker_and_the_grouping() {
    let folder = twelve_kernels(&[("one", "-O2"), ("edited", "-DEDIT"), ("longer", "-DINSERT")]);
    folder.succeed(
        "icpx -fsycl -shared one.o -o stock.so
        syclink icpx -fsycl -shared -fsycl-device-code-split=per_kernel --offload-compress one.o -o split.so
        syclink diff one.so edited.so",
    );
    for same in ["stock.so", "split.so"] {
        let (report, _) = folder.succeed(&format!("syclink diff --code {same} one.so"));
        assert!(
            report.ends_with(&format!("\n12 kernels: 12{ALL_SAME}")),
            "{report}"
        );
    }
    for pair in [
        "one.so edited.so",
        "stock.so edited.so",
        "edited.so split.so",
        "one.o edited.o",
    ] {
        let (report, _) = folder.succeed(&format!("fails syclink diff --code {pair}"));
        assert_eq!(rows(&report), ["changed Kernel<5>"], "{report}");
    }
    for (pair, change) in [("one.so longer.so", "added"), ("longer.o one.o", "removed")] {
        let (report, _) = folder.succeed(&format!("fails syclink diff --code {pair}"));
        let [row] = &rows(&report)[..] else {
            panic!("{report}")
        };
        assert!(
            row.starts_with(change) && row.ends_with("Inserted"),
            "{report}"
        );
    }
    let (report, _) = folder.succeed("syclink diff --code one.o one.so");
    assert!(report.contains("12 not provable: the formats"), "{report}");

    let (report, _) = folder.succeed("fails syclink diff --kernel 'Kernel<5>' stock.so edited.so");
    let is_new_addition = |line: &str| line.starts_with("+  ") && line.contains("FAdd f32");
    assert!(
        report.lines().any(is_new_addition) && report.lines().count() < 20,
        "{report}"
    );
    folder.succeed("syclink diff --kernel 'Kernel<4>' one.so edited.so");
    folder.fail(
        "syclink diff --kernel 'Kernel<1' one.so edited.so",
        1,
        "3 kernels have 'Kernel<1'",
    );
    folder.fail(
        "syclink diff --kernel absent one.so edited.so",
        1,
        "no kernel has 'absent'",
    );
}

/// Kernel `k` with all that a change can touch. `other` stays the same.
const MODULE: &str = r#"target triple = "spir64-unknown-unknown"
@table = internal addrspace(1) constant [2 x i32] [i32 10, i32 20]
@first = internal addrspace(3) global i32 undef
@second = internal addrspace(3) global i32 undef
declare i32 @llvm.fshl.i32(i32, i32, i32)
define internal spir_func i32 @helper(i32 %x) noinline {
  %y = mul i32 %x, 33
  store i32 %y, ptr addrspace(3) @first
  ret i32 %y
}
define spir_kernel void @k(ptr addrspace(1) %out, i32 %n) #0 !reqd_work_group_size !0 {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %slot = getelementptr i32, ptr addrspace(1) @table, i32 %i
  %read = load i32, ptr addrspace(1) %slot
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %end, !llvm.loop !1
end:
  %called = call spir_func i32 @helper(i32 %read)
  %kept = load i32, ptr addrspace(3) @second
  %result = sub i32 %called, %kept
  store i32 %result, ptr addrspace(1) %out
  ret void
}
define spir_kernel void @other(ptr addrspace(1) %out) #0 {
  store i32 5, ptr addrspace(1) %out
  ret void
}
attributes #0 = { "sycl-module-id"="k.cpp" }
!0 = !{i32 64, i32 1, i32 1}
!1 = distinct !{!1, !2}
!2 = !{!"llvm.loop.unroll.count", i32 4}"#;

/// Writes `NAME.bc`, our image `NAME.o`, and the stock translator's `NAME.spv`.
fn translate(folder: &Folder, name: &str, module: &str) {
    folder.write("k.ll", module);
    folder.succeed(&format!(
        "$(icpx -print-prog-name=clang) -cc1 -triple spir64-unknown-unknown -emit-llvm-bc -disable-llvm-passes -w k.ll -o {name}.bc
        SYCLINK_DELEGATE=never syclink link {name}.bc -o {name}.o
        $(icpx -print-prog-name=llvm-spirv) {name}.bc -o {name}.spv"
    ));
}

#[test]
fn each_kind_of_change_is_found() {
    let folder = Folder::new();
    translate(&folder, "old", MODULE);
    let pairs = [
        "old.bc new.bc",
        "old.o new.o",
        "old.spv new.o",
        "old.o new.spv",
    ];
    for (before, after) in [
        ("%x, 33", "%x, 34"),
        ("i32 20]", "i32 21]"),
        ("%called, %kept", "%kept, %called"),
        ("[ 0, %entry ]", "[ 1, %entry ]"),
        ("icmp slt", "icmp ult"),
        ("label %loop, label %end", "label %end, label %loop"),
        ("getelementptr i32", "getelementptr i16"),
        (
            "load i32, ptr addrspace(3) @second",
            "load i32, ptr addrspace(3) @first",
        ),
        ("store i32 %result", "store volatile i32 %result"),
        ("!{i32 64", "!{i32 32"),
        ("count\", i32 4", "count\", i32 2"),
    ] {
        assert!(MODULE.contains(before), "{before}");
        translate(&folder, "new", &MODULE.replace(before, after));
        for pair in pairs {
            let (report, _) = folder.succeed(&format!("fails syclink diff --code {pair}"));
            assert_eq!(rows(&report), ["changed k"], "{after}: {report}");
        }
        let (shown, _) = folder.succeed("fails syclink diff --kernel k old.o new.o");
        assert!(
            shown.contains("\n+ ") || shown.contains("in place of two"),
            "{after}: {shown}"
        );
    }

    // Private names, and the place of a value that has no effects, mean nothing.
    let addition = "  %next = add i32 %i, 1\n";
    let moved = MODULE
        .replace(addition, "")
        .replace("  %more =", &format!("{addition}  %more ="));
    translate(
        &folder,
        "new",
        &moved.replace("@helper", "@aid").replace("@table", "@list"),
    );
    for pair in pairs {
        let (report, _) = folder.succeed(&format!("syclink diff --code {pair}"));
        assert!(report.ends_with(ALL_SAME), "{report}");
    }
}

#[test]
fn a_trial_finds_differences_and_proves_nothing() {
    let folder = Folder::new();
    let rotating = |amount: &str| {
        let call = format!("call i32 @llvm.fshl.i32(i32 %called, i32 %kept, i32 {amount})");
        MODULE.replace("sub i32 %called, %kept", &call)
    };
    translate(&folder, "old", &rotating("%n"));
    translate(&folder, "new", &rotating("%read"));
    let (report, _) = folder.succeed("syclink diff --code old.spv old.o");
    assert!(
        report.ends_with("1 same, 0 changed, 0 added, 0 removed, 1 not provable\n"),
        "{report}"
    );
    let (report, _) = folder.succeed("fails syclink diff --code old.spv new.o");
    assert_eq!(rows(&report), ["changed k"]);
}

#[test]
fn specialization_constants_are_known_by_their_names() {
    let folder = Folder::new();
    folder.object("main.o", "specialization_constants.cpp", NO_FLAGS);
    let (report, _) = folder.succeed(
        "icpx -fsycl main.o -o stock
        syclink icpx -fsycl -fsycl-device-code-split=per_kernel main.o -o ours
        syclink diff --code stock ours",
    );
    assert!(report.ends_with(ALL_SAME), "{report}");
}

#[test]
fn damaged_instructions_are_told_with_their_offset() {
    let folder = Folder::new();
    translate(&folder, "old", MODULE);
    let mut bytes = std::fs::read(folder.path("old.spv")).unwrap();
    let module = syclink_formats::spirv::SpirvModule::read(&bytes).unwrap();
    let product = module
        .instructions()
        .find(|instruction| instruction.name() == "IMul");
    let offset = product.unwrap().offset;
    // The fourth word is the first operand.
    bytes[offset + 12..][..4].fill(0x7F);
    std::fs::write(folder.path("bad.spv"), bytes).unwrap();
    let message =
        format!("bad.spv: in 'helper': damaged SPIR-V module: at offset {offset}, expected");
    folder.fail("syclink diff --code old.spv bad.spv", 1, &message);
    folder.fail(
        "c++ main.cpp; syclink diff --code a.out a.out",
        1,
        "neither it nor a.out has",
    );
}
