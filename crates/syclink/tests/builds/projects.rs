//! Random small projects. Each link fails clearly, or each kernel gives the value of the object
//! that the host has taken.
//!
//! A project is built twice: of SYCL objects with syclink, and of plain objects with the same
//! symbols without it. The plain program prints what the real one must. If it links, and has no two
//! kernels of one name, the project is sound.

use crate::support::random::Random;
use crate::*;
use rayon::prelude::*;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The macros of each object. Two versions of a function have one kernel name, and `g` has that of
/// `f1`.
const PARTS: [&str; 9] = [
    "FUNCTION=f0 KERNEL=K0 VALUE=1 HELPED",
    "FUNCTION=f0 KERNEL=K0 VALUE=2 NEEDS=f1",
    "FUNCTION=f1 KERNEL=K1 VALUE=11",
    "FUNCTION=f1 KERNEL=K1 VALUE=12 NEEDS=f2",
    "FUNCTION=f2 KERNEL=K2 VALUE=21",
    "FUNCTION=f2 KERNEL=K2 VALUE=22 HELPED",
    "HELPER=1",
    "HELPER=2",
    "FUNCTION=g KERNEL=K1 VALUE=99",
];
const FUNCTIONS: [&str; 4] = ["f0", "f1", "f2", "g"];
const FORMS: [&[&str]; 3] = [
    &["-O2"],
    &["--offload-new-driver"],
    &["--offload-new-driver", "-flto"],
];

#[derive(Clone, Copy, PartialEq)]
enum Lto {
    None,
    Gcc,
    Llvm,
}

struct Project {
    /// The file, the part and the form of each object.
    objects: Vec<(String, &'static str, &'static [&'static str])>,
    /// The commands that make the archives and the scripts.
    steps: Vec<String>,
    inputs: Vec<String>,
    main: String,
    driver: &'static str,
    linker: &'static str,
    lto: Lto,
}

impl Project {
    fn new(random: &mut Random) -> Self {
        let driver = random.pick(&["g++", "icpx -fsycl -pie"]);
        let linker = random.pick(&["bfd", "gold", "lld", "mold"]);
        let lto = match driver {
            _ if random.below(3) > 0 => Lto::None,
            // lld has no place for GCC's plugin.
            "g++" if linker == "lld" => Lto::None,
            "g++" => Lto::Gcc,
            _ => Lto::Llvm,
        };
        let mut project = Self {
            objects: Vec::new(),
            steps: Vec::new(),
            inputs: Vec::new(),
            main: main([random.pick(&FUNCTIONS[..3]), random.pick(&FUNCTIONS)]),
            driver,
            linker,
            lto,
        };
        if random.below(3) == 0 {
            let object = project.add_object(random);
            project.inputs.push(object);
        }
        let archives = Vec::from_iter(
            (0..1 + random.below(3)).map(|number| project.add_archive(number, random)),
        );
        match random.below(3) {
            0 => project.inputs.extend(archives),
            1 => project.inputs.push(format!(
                "-Wl,--start-group {} -Wl,--end-group",
                archives.join(" ")
            )),
            _ => {
                project.steps.push(format!(
                    "echo 'GROUP({})' > all.ld",
                    archives.join(" ").replace("-L. ", "")
                ));
                project.inputs.push("-L. all.ld".into());
            }
        }
        match (random.below(6), random.pick(&FUNCTIONS)) {
            (0, function) => project
                .inputs
                .insert(0, format!("-Wl,--defsym=alias={function}")),
            (1, function) => project.inputs.insert(0, format!("-u {function}")),
            (2, _) => project.inputs.push("-s -Wl,--gc-sections".into()),
            _ => {}
        }
        project
    }

    /// Few names are used, so members often share one.
    fn add_object(&mut self, random: &mut Random) -> String {
        let file = format!("{}/{}.o", self.objects.len(), random.pick(&["a", "b", "c"]));
        let forms = if self.lto == Lto::Llvm {
            &FORMS[..]
        } else {
            &FORMS[..2]
        };
        self.objects
            .push((file.clone(), random.pick(&PARTS), random.pick(forms)));
        file
    }

    fn add_archive(&mut self, number: usize, random: &mut Random) -> String {
        let members =
            Vec::from_iter((0..2 + random.below(6)).map(|_| self.add_object(random))).join(" ");
        let kind = if random.below(4) == 0 { "T" } else { "" };
        self.steps
            .push(format!("llvm-ar qcs{kind} lib{number}.a {members}"));
        if random.below(2) == 0 {
            format!("lib{number}.a")
        } else {
            format!("-L. -l{number}")
        }
    }

    /// A folder with the inputs, of SYCL or of plain code.
    fn folder(&self, is_sycl: bool) -> Folder {
        let folder = Folder::new();
        for (file, part, form) in &self.objects {
            let mut flags =
                Vec::from_iter(part.split(' ').map(|definition| format!("-D{definition}")));
            flags.extend(
                if is_sycl { *form } else { &["-fno-sycl"] }
                    .iter()
                    .map(|&flag| flag.into()),
            );
            // In a section of its own, the reference is dropped by `--gc-sections` from both kinds
            // of object. Otherwise only the plain one loses it, and only that one links with mold.
            if part.contains("NEEDS") {
                flags.push("-fdata-sections".into());
            }
            std::fs::create_dir(folder.path(file).with_file_name("")).unwrap();
            folder.object("part.o", "parts/project.cpp", &flags);
            std::fs::rename(folder.path("part.o"), folder.path(file)).unwrap();
        }
        std::fs::write(folder.path("main.cpp"), &self.main).unwrap();
        let compiler = match self.lto {
            Lto::Gcc if is_sycl => "g++ -flto",
            Lto::Llvm if is_sycl => "icpx -flto",
            _ => "g++",
        };
        folder.succeed(&format!(
            "{compiler} -fPIC -c main.cpp; {}",
            self.steps.join("; ")
        ));
        folder
    }
}

/// It needs some functions, and calls all that the linker has taken for any reason.
fn main(needed: [&str; 2]) -> String {
    let mut declarations = String::new();
    let mut calls = String::new();
    for function in FUNCTIONS {
        let weak = if needed.contains(&function) {
            ""
        } else {
            "[[gnu::weak]]"
        };
        declarations += &format!("extern \"C\" {weak} int {function}();\n");
        calls += &format!(
            "int (*volatile {function}_)() = {function};
            if ({function}_) __builtin_printf(\"{function}=%d \", {function}_());\n"
        );
    }
    format!("{declarations}int main() {{\n{calls}}}\n")
}

#[derive(Debug, Default)]
struct Tally {
    right: AtomicU64,
    clashes: AtomicU64,
    host_errors: AtomicU64,
}

fn check(name: &str, project: &Project, tally: &Tally) {
    let arguments = format!(
        "-fuse-ld={} main.o {} -o app",
        project.linker,
        project.inputs.join(" ")
    );
    let plain = project
        .folder(false)
        .run(&format!("g++ {arguments}; ./app"));
    let expected = String::from_utf8(plain.stdout).unwrap();

    let folder = project.folder(true);
    let lto = if project.lto == Lto::None {
        ""
    } else {
        "-flto"
    };
    let command = format!(
        "SYCLINK_DELEGATE=never syclink {} {lto} {arguments}",
        project.driver
    );
    let link = folder.run(&command);
    let said = String::from_utf8_lossy(&link.stderr);
    let case = format!(
        "case {name}: {command}\n{:?}\n{:?}\nexpected {expected}\n{said}",
        project.steps, project.objects
    );
    if link.status.success() {
        let run = folder.run("./app");
        let printed = String::from_utf8_lossy(&run.stdout);
        assert!(
            run.status.success() && !printed.contains("-1") && link.stdout.is_empty(),
            "{case}{run:?}"
        );
        // A plugin, or the needs of SYCL's own code, can make a linker search its archives once
        // more. It may then take other members, or succeed where the plain link does not.
        assert!(
            printed == expected || project.lto != Lto::None || !plain.status.success(),
            "{case}printed {printed}"
        );
        tally.right.fetch_add(1, Relaxed);
    } else if plain.status.success() && links_with_all_sections(project, &arguments) {
        let is_clash = expected.contains("f1=") && expected.contains("g=");
        assert!(
            is_clash
                && said.contains("kernel 'K1' has different code")
                && !folder.path("app").exists(),
            "{case}"
        );
        tally.clashes.fetch_add(1, Relaxed);
    } else {
        assert!(
            link.status.code() == Some(1)
                && said.contains("syclink: error:")
                && !said.contains("internal"),
            "{case}"
        );
        tally.host_errors.fetch_add(1, Relaxed);
    }
}

/// Under `--gc-sections`, mold forgives an undefined symbol in a section that it drops. It drops
/// fewer of a SYCL object.
fn links_with_all_sections(project: &Project, arguments: &str) -> bool {
    let command = format!("g++ {arguments} -Wl,--no-gc-sections");
    project.folder(false).run(&command).status.success()
}

/// `SYCLINK_TEST_CASES` may name the seeds.
fn check_all(count: u64) {
    let seeds: Vec<u64> = match std::env::var("SYCLINK_TEST_CASES") {
        Ok(list) => list.split(',').map(|seed| seed.parse().unwrap()).collect(),
        Err(_) => (0..count).collect(),
    };
    let tally = Tally::default();
    let fails = |&&seed: &&u64| {
        std::panic::catch_unwind(|| {
            check(
                &seed.to_string(),
                &Project::new(&mut Random::new(seed)),
                &tally,
            )
        })
        .is_err()
    };
    let failed: Vec<_> = seeds.par_iter().filter(fails).collect();
    println!("{} projects: {tally:?}", seeds.len());
    assert!(
        failed.is_empty() && tally.right.into_inner() > 0,
        "these cases fail: {failed:?}"
    );
}

/// Two members define `f2`. gold does not name a bitcode member, and in a thin archive GNU ld takes
/// the second `b.o`.
#[test]
fn members_that_lto_leaves_without_a_clear_name() {
    let [plain, _, lto] = FORMS;
    let members = [
        ("0/b.o", "FUNCTION=f2 KERNEL=K2 VALUE=22 HELPED", lto),
        ("1/a.o", "FUNCTION=f1 KERNEL=K1 VALUE=12 NEEDS=f2", plain),
        ("2/b.o", "FUNCTION=f2 KERNEL=K2 VALUE=21", lto),
        ("3/b.o", "HELPER=1", plain),
    ];
    let tally = Tally::default();
    for linker in ["bfd", "gold", "lld", "mold"] {
        for modifiers in ["qcs", "qcsT"] {
            let project = Project {
                objects: members
                    .map(|(file, part, form)| (file.into(), part, form))
                    .into(),
                steps: vec![format!("llvm-ar {modifiers} k.a */*.o")],
                inputs: vec!["k.a".into()],
                main: main(["f1"; 2]),
                driver: "icpx -fsycl -pie",
                linker,
                lto: Lto::Llvm,
            };
            check(linker, &project, &tally);
        }
    }
    assert_eq!(tally.right.into_inner(), 8);
}

#[test]
fn some_projects() {
    check_all(40);
}

#[test]
#[ignore = "takes a quarter of an hour"]
fn many_projects() {
    check_all(2000);
}
