//! Which files are found and which members are chosen, on small made-up objects.

use crate::*;
use object::write::{Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, SectionFlags, SectionKind, SymbolFlags, SymbolKind,
    SymbolScope,
};
use std::process::Command;
use syclink_files::Store;
use syclink_formats::target::TargetId;
use syclink_plan::{HostLink, Output, Plan, Result};

const SPIR64: &str = "sycl-spir64-unknown-unknown";

/// A folder of inputs. In lines and scripts, `./` stands for it.
struct Fixture(Scratch);

impl Fixture {
    /// Each object is `name: symbols`. `+x` defines, `-x` needs, `?x` refers weakly and `=x` is
    /// common.
    fn with(objects: &[&str]) -> Self {
        let folder = Self(Scratch::new().unwrap());
        for (name, symbols) in objects.iter().filter_map(|object| object.split_once(": ")) {
            std::fs::write(folder.path(&format!("{name}.o")), fat_object(name, symbols)).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.0.path())
    }

    fn run(self, script: &str) -> Self {
        assert!(
            Command::new("sh")
                .args(["-ec", script])
                .current_dir(self.0.path())
                .status()
                .unwrap()
                .success()
        );
        self
    }

    fn with_inputs<T>(
        &self,
        linker: &str,
        line: &str,
        check: impl FnOnce(&Inputs<'_>) -> Result<T>,
    ) -> Result<T> {
        let line = response_file::split(line)
            .iter()
            .map(|word| word.replace("./", &self.path("")))
            .collect();
        let plan = Plan::new(
            Output::Linked(HostLink {
                linker: linker.into(),
                ..HostLink::default()
            }),
            line,
        );
        check(&find_inputs(&plan, &Files::new(&Store::default(), &[]))?)
    }

    /// The members that are predicted, by the names of their objects.
    fn taken(&self, linker: &str, line: &str) -> String {
        self.with_inputs(linker, line, |inputs| {
            Ok(names(inputs, &MemberChoice::predict(inputs)?))
        })
        .unwrap()
    }

    fn error(&self, line: &str) -> String {
        self.with_inputs("ld", line, MemberChoice::predict)
            .unwrap_err()
            .to_string()
    }
}

fn names(inputs: &Inputs<'_>, choice: &MemberChoice) -> String {
    let modules = inputs.modules(&TargetId::default(), choice).unwrap();
    let taken = modules
        .iter()
        .filter(|module| module.origin == ModuleOrigin::Member { taken: true });
    taken
        .map(|module| module.defined.as_ref().unwrap()[0])
        .collect::<Vec<_>>()
        .join(" ")
}

/// An object whose device code lists the object's name, and a kernel that all objects share.
fn fat_object(name: &str, symbols: &str) -> Vec<u8> {
    let mut object =
        object::write::Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    let mut section = |name: String, sh_flags, content: &[u8]| {
        let id = object.add_section(Vec::new(), name.into(), SectionKind::Other);
        object.section_mut(id).flags = SectionFlags::Elf {
            sh_type: object::elf::SHT_PROGBITS,
            sh_flags,
        };
        object.append_section_data(id, content, 1);
        id
    };
    section(
        format!("__CLANG_OFFLOAD_BUNDLE__{SPIR64}"),
        object::elf::SHF_EXCLUDE,
        b"BC\xc0\xde",
    );
    section(
        ".tgtsym".into(),
        Default::default(),
        format!("{SPIR64}.{name}\0{SPIR64}.shared\0").as_bytes(),
    );
    let data = section(".data".into(), object::elf::SHF_ALLOC, &[0; 8]);
    for (role, name) in symbols.split(' ').map(|symbol| symbol.split_at(1)) {
        let section = match role {
            "+" => SymbolSection::Section(data),
            "=" => SymbolSection::Common,
            _ => SymbolSection::Undefined,
        };

        object.add_symbol(Symbol {
            name: name.into(),
            value: 0,
            size: 8,
            kind: SymbolKind::Data,
            scope: SymbolScope::Dynamic,
            weak: role == "?",
            section,
            flags: SymbolFlags::None,
        });
    }
    object.write().unwrap()
}

fn two_archives() -> Fixture {
    Fixture::with(&["main: -b ?w", "a: +a", "w: +w", "b: +b -a"])
        .run("ar rc liba.a a.o w.o; ar rc libb.a b.o")
}

#[test]
fn only_lazy_linkers_and_groups_look_back() {
    let folder = two_archives();
    assert_eq!(folder.taken("ld", "./main.o ./liba.a ./libb.a"), "b");
    assert_eq!(
        folder.taken("ld", "./main.o ./liba.a ./libb.a ./liba.a"),
        "a b"
    );
    assert_eq!(
        folder.taken("ld", "./main.o -( ./liba.a ./libb.a -)"),
        "a b"
    );
    assert_eq!(folder.taken("ld.lld", "./liba.a ./libb.a ./main.o"), "a b");
    assert_eq!(folder.taken("mold", "./liba.a ./libb.a ./main.o"), "a b");
}

#[test]
fn only_mold_waits_for_later_objects() {
    let folder = two_archives();
    assert_eq!(folder.taken("ld.lld", "./b.o ./liba.a ./a.o"), "a");
    assert_eq!(folder.taken("mold", "./b.o ./liba.a ./a.o"), "");
}

#[test]
fn gnu_ld_goes_on_from_its_place_in_the_index() {
    let folder = Fixture::with(&["main: -f", "early: +g", "f: +f -g", "late: +g"])
        .run("ar rc k.a early.o f.o late.o");
    assert_eq!(folder.taken("ld", "./main.o ./k.a"), "f late");
    assert_eq!(folder.taken("ld.lld", "./main.o ./k.a"), "early f");
}

#[test]
fn options_take_members() {
    let folder = two_archives();
    assert_eq!(folder.taken("ld", "-L./ -la -u w"), "w");
    assert_eq!(
        folder.taken("ld", "--whole-archive ./liba.a --no-whole-archive ./libb.a"),
        "a w"
    );
    assert_eq!(
        folder.taken("ld.lld", "./main.o --start-lib ./a.o ./w.o ./b.o --end-lib"),
        "a b"
    );
    assert_eq!(folder.taken("ld", "--wrap=b ./main.o ./libb.a"), "");
}

#[test]
fn a_users_library_may_have_the_name_of_a_system_library() {
    let folder = two_archives().run("mv libb.a librt.a");
    assert_eq!(folder.taken("ld", "./main.o -L./ -lrt"), "b");
    assert_eq!(
        folder.run("touch crti.o").taken("ld", "./main.o -L./ -lrt"),
        ""
    );
}

#[test]
fn a_common_symbol_takes_a_definition_but_not_another_common() {
    let folder =
        Fixture::with(&["main: =c", "common: =c", "real: +c"]).run("ar rc k.a common.o real.o");
    assert_eq!(folder.taken("ld", "./main.o ./k.a"), "real");
}

#[test]
fn shared_libraries_define_and_need_symbols() {
    let folder = two_archives().run("ld -shared b.o -o libb.so");
    assert_eq!(folder.taken("ld", "./main.o -L./ -lb ./libb.a -la"), "a");
    assert_eq!(folder.taken("ld", "./main.o -L./ -Bstatic -lb -la"), "b a");
    assert_eq!(folder.taken("ld", "--as-needed ./libb.so ./liba.a"), "");
}

#[test]
fn follows_scripts_sysroots_and_archives_of_every_form() {
    let folder = two_archives()
        .run("echo 'GROUP(liba.a -lb)' > libs.so; ar rcT thin.a a.o b.o; ar rcS bare.a a.o b.o");
    assert_eq!(folder.taken("ld", "./main.o --sysroot=./ -L=/ -ls"), "a b");
    assert_eq!(folder.taken("ld", "./main.o ./thin.a"), "a b");
    assert_eq!(folder.taken("ld.lld", "./main.o ./bare.a"), "a b");
}

#[test]
fn the_linker_corrects_the_prediction() {
    // `--defsym` needs `y`, which only the second `m.o` has.
    let objects = [
        "main: +_start -x",
        "one: +x",
        "two: +y",
        "three: +z",
        "other: +w",
    ];
    let folder = Fixture::with(&objects).run(
        "cp one.o m.o; ar q k.a m.o other.o; cp two.o m.o; \
        ar q k.a m.o; cp three.o m.o; ar q k.a m.o",
    );
    let confirmed = |line: &str| {
        let line = response_file::split(line)
            .iter()
            .map(|word| word.replace("./", &folder.path("")))
            .collect();
        let plan = Plan::new(
            Output::Linked(HostLink {
                linker: "ld".into(),
                ..HostLink::default()
            }),
            line,
        );
        let store = Store::default();
        let files = Files::new(&store, &[]);
        let inputs = find_inputs(&plan, &files).unwrap();
        let scratch = Scratch::new().unwrap();
        let link = HostLinker::new(&plan, &inputs, &files, &scratch)
            .unwrap()
            .unwrap();
        names(
            &inputs,
            &link
                .confirm(&MemberChoice::predict(&inputs).unwrap())
                .unwrap(),
        )
    };
    assert_eq!(confirmed("-o ./out ./main.o ./k.a"), "one");
    assert_eq!(confirmed("-o ./out --defsym=g=y ./main.o ./k.a"), "one two");
    assert_eq!(confirmed("-o ./out --defsym=x=z ./main.o ./k.a"), "three");
    assert_eq!(
        confirmed("-o ./out --defsym=g=w -M ./main.o ./k.a"),
        "one other"
    );
}

#[test]
fn errors_name_the_file_and_the_member() {
    let folder = two_archives().run(
        "head -c 100 a.o > cut.o; ar rcS bad.a cut.o; head -c -9 liba.a > cut.a
        printf 'x\\0' > junk.o
        echo 'INPUT(loop.ld)' > loop.ld; ar rcT thin.a w.o; rm w.o",
    );
    let expected = [
        ("./cut.o", "cut.o: cut short or damaged ELF file"),
        ("./bad.a", "bad.a(cut.o): cut short or damaged ELF file"),
        (
            "./cut.a",
            "cut.a: the archive is cut short in the member w.o at offset",
        ),
        ("./junk.o", "junk.o: not an object"),
        ("./loop.ld", "loop.ld: linker scripts form a cycle"),
        ("./thin.a", "w.o: No such file"),
    ];
    for (line, message) in expected {
        assert!(
            folder.error(line).contains(message),
            "{}",
            folder.error(line)
        );
    }
}

#[test]
fn no_damage_to_an_archive_panics() {
    let folder = two_archives();
    let whole = std::fs::read(folder.path("libb.a")).unwrap();
    let cuts = (0..whole.len()).map(|length| whole[..length].to_vec());
    let flips = (0..whole.len()).map(|at| [&whole[..at], &[!whole[at]], &whole[at + 1..]].concat());
    let is_rejected = |bytes: &Vec<u8>| {
        std::fs::write(folder.path("damaged.a"), bytes).unwrap();
        folder
            .with_inputs("ld", "./main.o ./damaged.a", MemberChoice::predict)
            .is_err()
    };
    assert!(cuts.chain(flips).filter(is_rejected).count() > whole.len() / 2);
}
