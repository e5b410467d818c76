//! No command loses a file, or shows one to other users.

use crate::*;

const OBJECTS: &str = "main.o kernel.o triple.o";
const LINKERS: [&str; 4] = ["bfd", "gold", "lld", "mold"];

#[test]
fn a_failure_leaves_the_earlier_output_and_its_other_names() {
    let folder = folder();
    let mut links = LINKERS
        .map(|linker| format!("icpx -fsycl -fuse-ld={linker} {OBJECTS} main.o"))
        .to_vec();
    links.push(format!("icpx {OBJECTS} main.o"));
    links.push(format!(
        "icpx -fsycl -save-temps=cwd -fuse-ld=mold {OBJECTS} main.o"
    ));
    links.push(format!("--stats /proc/absent icpx -fsycl {OBJECTS}"));
    for link in links {
        for (name, check) in [("ln -s", "test -L app"), ("ln", "test app -ef real")] {
            let script = format!(
                "rm -f app
                echo earlier > real
                {name} real app
                fails syclink {link} -o app
                {check}
                cat app"
            );
            assert_eq!(folder.succeed(&script).0, "earlier\n", "{link}");
        }
    }
    folder.succeed("fails ls -d .syclink*");
}

#[test]
fn a_full_disk_leaves_the_earlier_output() {
    let folder = folder();
    folder.succeed("echo 'char big[3 << 20] = {1};' | cc -xc -c - -o big.o");
    for linker in LINKERS {
        let script = format!(
            "cp big.o small/app
            fails syclink icpx -fsycl -fuse-ld={linker} {OBJECTS} big.o -o small/app
            cmp big.o small/app
            ls -A small"
        );
        let (left, _) = folder.succeed(&folder.with_small_disk("4m", &script));
        assert_eq!(left, "app\n", "{linker}");
    }
}

#[test]
fn outputs_go_through_links_and_keep_their_modes() {
    let folder = folder();
    for command in [
        "icpx -fsycl",
        "g++",
        "icpx -fsycl -save-temps",
        "archive",
        "link",
    ] {
        let script = format!(
            "rm -f out
            echo earlier > real
            chmod 640 real
            ln -s real out
            syclink {command} {OBJECTS} -o out
            test -L out
            fails grep -qx earlier real
            stat -c %a real"
        );
        let is_program = !["archive", "link"].contains(&command);
        assert_eq!(
            folder.succeed(&script).0,
            if is_program { "750\n" } else { "640\n" },
            "{command}"
        );
    }
    let (log, _) = folder.succeed(&format!(
        "echo first > log
        syclink --stats /dev/stdout g++ {OBJECTS} >> log
        cat log"
    ));
    assert!(log.starts_with("first\n{"), "{log}");
    folder.succeed(&format!(
        "syclink g++ {OBJECTS} -o /dev/null; syclink link {OBJECTS} -o /dev/stdout | cmp - real"
    ));
}

#[test]
fn nothing_is_written_over_an_input_or_another_output() {
    let folder = folder();
    folder.succeed(
        "ar rc libk.a kernel.o
        ln -s triple.o alias
        echo '{ *; };' > names
        md5sum *.o *.a main.cpp names > sums",
    );
    let link = "icpx -fsycl main.o -L. -lk triple.o -Wl,--version-script=names";
    for option in ["--stats", "--trace", "--map", "--repro"] {
        for file in ["alias", "libk.a", "names", "a.out"] {
            folder.fail(
                &format!("syclink {option} {file} {link}"),
                1,
                "which the command also uses",
            );
        }
    }
    for command in [
        &format!("{link} -o libk.a"),
        &format!("{link} -o names"),
        "g++ main.cpp kernel.o triple.o -o main.cpp",
        "icpx -fsycl -save-temps main.o kernel.o triple.o -o alias",
        "icpx -fsycl -fsycl-link kernel.o triple.o -o triple.o",
        "link kernel.o triple.o -o triple.o",
        "archive kernel.o triple.o -o kernel.o",
        "inspect triple.o -o alias",
    ] {
        folder.fail(
            &format!("syclink {command}"),
            1,
            "which the command also uses",
        );
    }
    folder.fail(
        &format!("syclink --stats both --map ./both {link}"),
        1,
        "both --stats and --map would write it",
    );
    folder.succeed("md5sum --check sums; test ! -e a.out");
    // The name of a library is no use of its file.
    for _ in 0..2 {
        folder.succeed(
            "syclink icpx -fsycl -shared kernel.o triple.o -Wl,-soname,libs.so -o libs.so",
        );
    }
}

#[test]
fn extract_and_stand_ins_leave_other_files_alone() {
    let folder = folder();
    folder.succeed(
        "syclink extract kernel.o -o out
        syclink extract kernel.o -o out
        touch out/1-spir64.spv",
    );
    folder.fail(
        "syclink extract triple.o -o out",
        1,
        "out/1-spir64.spv: it is from another file's images",
    );
    folder.fail(
        "mkdir bin; ln -s /absent/ld bin/ld; syclink stand-ins bin",
        1,
        "bin/ld: another file has this name",
    );
}

#[test]
fn temporary_folders_are_private() {
    let folder = folder();
    folder.install("bin/ld", "ld-modes.sh", &[]);
    let script = format!(
        "umask 0
        syclink icpx -fsycl -Bbin {OBJECTS}
        sort -u modes
        stat -c %a home/syclink/*"
    );
    assert_eq!(folder.succeed(&script).0, "700\n700\n");
}

#[test]
fn signals_reach_the_linker_unless_they_are_ignored() {
    let folder = folder();
    // The linker is a child of the driver's child.
    folder.install("bin/ld", "ld-signalling.sh", &[]);
    let link = format!("link-for-signal.sh g++ -Bbin {OBJECTS} -o app");
    for (signal, status) in [("HUP", 129), ("INT", 130), ("QUIT", 131), ("TERM", 143)] {
        let script = format!("echo earlier > app; SIGNAL={signal} {link} || echo $?; cat app");
        assert_eq!(folder.succeed(&script).0, format!("{status}\nearlier\n"));
        expect_app(&folder, &format!("SIGNAL={signal} IGNORED=1 {link}"));
    }
}
