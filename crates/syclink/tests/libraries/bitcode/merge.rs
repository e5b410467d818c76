//! Writing one module from several.

use syclink_bitcode::{Contents, Item, ItemId, Selection, SourceId, write};
use syclink_ir::{ConstantKind, GlobalId, GlobalKind, Scope, Table, Value, ValueId};

use super::assemble;
use super::support::Decoded;
use super::support::text::run;

/// Writes the globals with the given sources and names, binds references by name, and returns the
/// verified text.
fn merge(
    texts: &[&str],
    chosen: &[(u32, &str)],
    adjust: impl Fn(&mut Item<'_>, &[Decoded<'_>]),
) -> String {
    let files = Vec::from_iter(texts.iter().map(|text| assemble(text)));
    let decoded: Table<SourceId, _> = files
        .iter()
        .map(|file| Decoded::read(file).unwrap())
        .collect();
    let items = chosen.iter().map(|&(source, name)| {
        let from = &decoded[SourceId(source)];
        let global = from
            .module
            .globals
            .entries()
            .find(|(_, global)| global.name == name)
            .unwrap()
            .0;
        let mut item = from.item(SourceId(source), global);
        adjust(&mut item, &decoded);
        item
    });
    let resolve = |source: SourceId, global: GlobalId| {
        let name = decoded[source].module.globals[global].name;
        chosen
            .iter()
            .position(|&(_, other)| other == name)
            .map(|index| ItemId(index as u32))
    };
    let sources = decoded.iter().map(Decoded::source).collect();
    let selection = Selection {
        sources,
        items: items.collect(),
        resolve: &resolve,
        anonymity: None,
    };
    let bitcode = write(&selection);
    assert!(bitcode == write(&selection));
    String::from_utf8(run("opt", &["-S", "-passes=verify"], &bitcode)).unwrap()
}

#[track_caller]
fn assert_text(text: &str, present: &[&str], absent: &[&str]) {
    present
        .iter()
        .for_each(|part| assert!(text.contains(part), "`{part}` is missing from\n{text}"));
    absent
        .iter()
        .for_each(|part| assert!(!text.contains(part), "`{part}` is in\n{text}"));
}

#[test]
fn structs_merge_by_name_and_shape() {
    let first = "%same = type { i8 }  %clash = type { i16 }  declare void @a(%same, %clash)";
    let second = "%same.7 = type { i8 }  %clash = type { i32 }  %other = type { i8 }
                  declare void @b(%same.7, %clash, %other)";
    let text = merge(&[first, second], &[(0, "a"), (1, "b")], |_, _| ());
    assert_text(
        &text,
        &[
            "@a(%same, %clash)",
            "@b(%same, %clash.0, %other)",
            "%clash.0 = type { i32 }",
        ],
        &[],
    );
}

#[test]
fn a_call_takes_the_isomorphic_types_of_its_callee() {
    let callee = "%inner = type { i8 }
        %range = type { [1 x %inner] }
        define %range @f(%range %r) { ret %range %r }";
    let caller = "%part = type { i8 }  %id = type { [1 x %part] }  declare %id @f(%id)
                  define %part @g(%id %i) { %r = call %id @f(%id %i)  %p = extractvalue %id %r, \
                  0, 0  ret %part %p }";
    let text = merge(&[callee, caller], &[(0, "f"), (1, "g")], |_, _| ());
    assert_text(
        &text,
        &["call %range @f(%range %0)", "define %inner @g("],
        &["%id", "%part"],
    );
}

#[test]
fn kinds_scopes_and_address_spaces_are_translated() {
    let first = r#"@v = addrspace(1) global i8 0
                   define void @a() { fence syncscope("one") acquire, !first !{}  ret void }"#;
    let second = r#"@v = external global i8
                    define ptr @b() { fence syncscope("two") release, !second !{}  ret ptr @v }"#;
    let text = merge(&[first, second], &[(1, "b"), (0, "v"), (0, "a")], |_, _| ());
    let cast = "ret ptr addrspacecast (ptr addrspace(1) @v to ptr)";
    assert_text(
        &text,
        &[
            r#"("one") acquire, !first"#,
            r#"("two") release, !second"#,
            cast,
        ],
        &[],
    );
}

#[test]
fn a_definition_can_become_a_declaration() {
    let module = r#"$f = comdat any
                    @v = internal global i8 1, !note !{}
                    @alias = alias void (), ptr @f
                    define linkonce_odr void @f() "kept" comdat !note !{} { ret void }"#;
    let text = merge(&[module], &[(0, "v"), (0, "f"), (0, "alias")], |item, _| {
        item.contents = Contents::Declaration
    });
    let present = [
        "@v = external dso_local global i8",
        "declare void @f() #0",
        "\"kept\"",
        "declare void @alias()",
    ];
    assert_text(&text, &present, &["comdat", "!note"]);
}

#[test]
fn appending_arrays_are_joined() {
    fn elements(decoded: &Decoded<'_>) -> Vec<ValueId> {
        let scope = Scope {
            module: &decoded.module,
            metadata: &decoded.metadata,
            body: None,
        };
        let GlobalKind::Variable { initializer, .. } = decoded.module.globals[GlobalId(0)].kind
        else {
            panic!()
        };
        let Value::Constant(array, lists) = scope.value(initializer.unwrap()) else {
            panic!()
        };
        let ConstantKind::Aggregate(elements) = array.kind else {
            panic!()
        };
        lists.operands[elements].to_vec()
    }
    let module = |name| {
        format!("@llvm.used = appending global [1 x ptr] [ptr @{name}]  @{name} = global i8 0")
    };
    let text = merge(
        &[&module("a"), &module("b")],
        &[(0, "llvm.used"), (0, "a"), (1, "b")],
        |item, decoded| {
            if item.name == "llvm.used" {
                let all = (0..)
                    .zip(decoded)
                    .map(|(source, decoded)| (SourceId(source), elements(decoded)[0]));
                item.contents = Contents::Appended(all.collect());
            }
        },
    );
    assert_text(
        &text,
        &["@llvm.used = appending global [2 x ptr] [ptr @a, ptr @b]"],
        &[],
    );
}

#[test]
fn named_metadata_is_joined_and_pruned() {
    let module = |name: &str, level: u32| {
        format!(
            r#"define void @{name}() {{ ret void, !note !{{!"note of {name}"}} }}
               !llvm.module.flags = !{{!0, !1}}  !spirv.ExecutionMode = !{{!2}}  !list = !{{!3}}
               !0 = !{{i32 1, !"same", i32 4}}  !1 = !{{i32 7, !"largest", i32 {level}}}
               !2 = !{{ptr @{name}, i32 3{level}}}  !3 = !{{!"{name}", ptr @{name}}}"#
        )
    };
    let text = merge(
        &[&module("kept", 1), &module("gone", 2)],
        &[(0, "kept")],
        |_, _| (),
    );
    let present = [
        "!llvm.module.flags = !{!0, !1}\n",
        r#"!"largest", i32 2}"#,
        "!{ptr @kept, i32 31}",
        r#"!{!"kept", ptr @kept}"#,
        r#"!{!"gone", null}"#,
    ];
    assert_text(&text, &present, &["i32 32}", "note of gone"]);
}

#[test]
fn debug_information_follows_what_is_kept() {
    let module = |name: &str| {
        format!(
            r#"@{name}_variable = global i8 0, !dbg !4
               define void @{name}() !dbg !3 {{
                 #dbg_value(ptr @{name}_variable, !8, !DIExpression(),
                   !DILocation(line: 1, scope: !3))
                 ret void
               }}
               !llvm.dbg.cu = !{{!0}}  !llvm.module.flags = !{{!2}}
               !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1,
                   emissionKind: FullDebug, globals: !{{!4, !5}})
               !1 = !DIFile(filename: "{name}.c", directory: "")
               !2 = !{{i32 2, !"Debug Info Version", i32 3}}
               !3 = distinct !DISubprogram(name: "{name}_code", unit: !0,
                   spFlags: DISPFlagDefinition)
               !4 = !DIGlobalVariableExpression(var: !6, expr: !DIExpression())
               !5 = !DIGlobalVariableExpression(var: !7,
                   expr: !DIExpression(DW_OP_constu, 1, DW_OP_stack_value))
               !6 = distinct !DIGlobalVariable(name: "{name}_stored", type: !9)
               !7 = distinct !DIGlobalVariable(name: "{name}_folded", type: !9)
               !8 = !DILocalVariable(name: "x", scope: !3)
               !9 = !DIBasicType(name: "char")"#
        )
    };
    let text = merge(
        &[&module("a"), &module("b"), &module("c")],
        &[(0, "a"), (1, "b_variable")],
        |_, _| (),
    );
    let present = [
        "a.c",
        "a_code",
        "a_folded",
        "#dbg_value(ptr poison",
        "b.c",
        "b_stored",
    ];
    assert_text(&text, &present, &["a_stored", "b_code", "c.c", "c_folded"]);
}
