//! What the reader makes of known text. A round trip would not show a mistake that the writer
//! shares.

use syclink_bitcode::{Bitcode, split_modules};
use syclink_ir::{
    Attribute, AttributeKind, ConstantKind, Flags, GlobalId, GlobalKind, Instruction, Linkage, Op,
    Place, Scope, Value,
};

use super::support::Decoded;
use super::{SAMPLES, assemble};

/// Decodes instructions that may use an `i32 %i`, a `float %f` and a `ptr %p`.
fn instructions(lines: &[String]) -> Vec<Instruction> {
    let bitcode = assemble(&format!(
        "define void @f(i32 %i, float %f, ptr %p) {{\n{}\nret void }}",
        lines.join("\n")
    ));
    Decoded::read(&bitcode).unwrap().bodies[GlobalId(0)]
        .as_ref()
        .unwrap()
        .instructions
        .to_vec()
}

/// Puts each word in the place of `_`, and expects the name of its variant to be `prefix` and the
/// word.
fn assert_variants(template: &str, prefix: &str, words: &str) {
    let words = Vec::from_iter(words.split(' '));
    let lines = Vec::from_iter(words.iter().map(|word| template.replace('_', word)));
    for (word, instruction) in words.iter().zip(instructions(&lines)) {
        let variant = match instruction.op {
            Op::Binary { op, .. } => format!("{op:?}"),
            Op::Cast { op, .. } => format!("{op:?}"),
            Op::Compare { predicate, .. } => format!("{predicate:?}"),
            Op::AtomicRmw { op, .. } => format!("{op:?}"),
            other => panic!("{other:?}"),
        };
        assert_eq!(
            variant.to_lowercase(),
            format!("{prefix}{}", word.replace('_', ""))
        );
    }
}

#[test]
fn operations_have_their_names() {
    assert_variants(
        "_ i32 %i, 1",
        "",
        "add sub mul udiv sdiv urem srem shl lshr ashr and or xor",
    );
    assert_variants("_ float %f, %f", "", "fadd fsub fmul fdiv frem");
    assert_variants(
        "icmp _ i32 %i, 1",
        "",
        "eq ne ugt uge ult ule sgt sge slt sle",
    );
    assert_variants(
        "fcmp _ float %f, %f",
        "f",
        "oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une",
    );
    assert_variants("_ i32 %i to i64", "", "zext sext");
    assert_variants("_ i32 %i to float", "", "uitofp sitofp bitcast");
    assert_variants("_ float %f to i32", "", "fptoui fptosi");
    let on_integers =
        "add sub and nand or xor max min umax umin uinc_wrap udec_wrap usub_cond usub_sat";
    assert_variants("atomicrmw _ ptr %p, i32 1 monotonic", "", on_integers);
    assert_variants(
        "atomicrmw _ ptr %p, float %f monotonic",
        "",
        "fadd fsub fmax fmin fmaximum fminimum",
    );
}

#[test]
fn flags_have_their_meaning() {
    let cases = [
        ("shl nuw i32 %i, 1", Flags::NO_UNSIGNED_WRAP),
        ("mul nsw i32 %i, 3", Flags::NO_SIGNED_WRAP),
        ("lshr exact i32 %i, 1", Flags::EXACT),
        ("or disjoint i32 %i, 1", Flags::DISJOINT),
        ("trunc nsw i32 %i to i8", Flags::NO_SIGNED_WRAP),
        ("uitofp nneg i32 %i to float", Flags::NON_NEGATIVE),
        ("icmp samesign eq i32 %i, 1", Flags::SAME_SIGN),
        (
            "getelementptr nuw i8, ptr %p, i32 1",
            Flags::NO_UNSIGNED_WRAP,
        ),
        (
            "getelementptr nusw i8, ptr %p, i32 1",
            Flags::NO_SIGNED_WRAP,
        ),
        (
            "getelementptr inbounds i8, ptr %p, i32 1",
            Flags::IN_BOUNDS | Flags::NO_SIGNED_WRAP,
        ),
        ("load volatile i8, ptr %p", Flags::VOLATILE),
        ("fadd nnan float %f, %f", Flags::NO_NANS),
        ("fneg ninf float %f", Flags::NO_INFINITIES),
        ("fcmp nsz oeq float %f, %f", Flags::NO_SIGNED_ZEROS),
        ("fdiv arcp float %f, %f", Flags::ALLOW_RECIPROCAL),
        ("fptrunc contract float %f to half", Flags::ALLOW_CONTRACT),
        ("call afn float %p()", Flags::APPROXIMATE),
        (
            "select reassoc i1 true, float %f, float %f",
            Flags::ALLOW_REASSOCIATION,
        ),
        ("fmul fast float %f, %f", Flags::FAST),
    ];
    for ((line, flags), instruction) in cases
        .iter()
        .zip(instructions(&cases.map(|(line, _)| line.to_owned())))
    {
        assert_eq!(instruction.flags, *flags, "{line}");
    }
}

#[test]
fn attributes_have_their_numbers() {
    use AttributeKind as Kind;
    let on_parameter = [
        ("ptr align 8", Kind::ALIGNMENT),
        ("ptr byval(i8)", Kind::BY_VAL),
        ("ptr noalias", Kind::NO_ALIAS),
        ("ptr readnone", Kind::READ_NONE),
        ("ptr readonly", Kind::READ_ONLY),
        ("i8 signext", Kind::SIGN_EXTEND),
        ("i8 zeroext", Kind::ZERO_EXTEND),
        ("ptr sret(i8)", Kind::STRUCT_RETURN),
        ("ptr dereferenceable(8)", Kind::DEREFERENCEABLE),
        ("ptr captures(none)", Kind::CAPTURES),
    ];
    let on_function = [
        ("alwaysinline", Kind::ALWAYS_INLINE),
        ("inlinehint", Kind::INLINE_HINT),
        ("noinline", Kind::NO_INLINE),
        ("noinline optnone", Kind::OPTIMIZE_NONE),
        ("memory(read)", Kind::MEMORY),
    ];
    let cases = (on_parameter
        .iter()
        .map(|(text, kind)| (format!("({text})"), Place::Parameter(0), kind)))
    .chain(
        on_function
            .iter()
            .map(|(text, kind)| (format!("() {text}"), Place::Whole, kind)),
    );
    for (signature, place, expected) in cases {
        let bitcode = assemble(&format!("declare void @f{signature}"));
        let module = Decoded::read(&bitcode).unwrap().module;
        let last = module
            .attributes
            .at(module.globals[GlobalId(0)].attributes, place)
            .all
            .last()
            .copied();
        let Some(Attribute::Flag(kind) | Attribute::Integer(kind, _) | Attribute::Type(kind, _)) =
            last
        else {
            panic!("{signature}: {last:?}")
        };
        assert_eq!(kind, *expected, "{signature}");
    }
}

#[test]
fn symbols_are_known_on_opening() {
    let bitcode = assemble(SAMPLES[0]);
    let bitcode = Bitcode::open(&bitcode).unwrap();
    assert_eq!(bitcode.triple(), "spir64-unknown-unknown");
    for (name, linkage, is_definition, is_function) in [
        ("", Linkage::Private, true, false),
        ("bytes", Linkage::Internal, true, false),
        ("numbers", Linkage::WeakOdr, true, false),
        ("floats", Linkage::LinkOnceAny, true, false),
        ("blank", Linkage::Common, true, false),
        ("unknown", Linkage::ExternWeak, false, false),
        ("copy", Linkage::AvailableExternally, true, false),
        ("llvm.used", Linkage::Appending, true, false),
        ("other_name", Linkage::WeakAny, true, false),
        ("attributes", Linkage::External, false, true),
        ("kernel", Linkage::LinkOnceOdr, true, true),
    ] {
        let symbol = bitcode
            .symbols()
            .iter()
            .find(|symbol| symbol.name == name)
            .unwrap();
        assert_eq!(
            (symbol.linkage, symbol.is_definition, symbol.is_function),
            (linkage, is_definition, is_function)
        );
    }
}

#[test]
fn integers_are_zero_extended_and_strings_keep_their_end() {
    let bitcode =
        assemble("@a = global i33 -1\n@b = global i65 -2\n@c = global [3 x i8] c\"hi\\00\"");
    let decoded = Decoded::read(&bitcode).unwrap();
    let scope = Scope {
        module: &decoded.module,
        metadata: &decoded.metadata,
        body: None,
    };
    let constants = &decoded.module.constants;
    let initializer = |global| match decoded.module.globals[GlobalId(global)].kind {
        GlobalKind::Variable {
            initializer: Some(id),
            ..
        } => match scope.value(id) {
            Value::Constant(constant, _) => constant.kind,
            other => panic!("{other:?}"),
        },
        other => panic!("{other:?}"),
    };
    assert!(matches!(
        initializer(0),
        ConstantKind::Integer(0x1_FFFF_FFFF)
    ));
    let ConstantKind::Wide(words) = initializer(1) else {
        panic!("the constant is not wide")
    };
    assert_eq!(constants.numbers[words], [u64::MAX - 1, 1]);
    assert!(
        matches!(initializer(2), ConstantKind::Bytes(bytes) if constants.bytes[bytes] == *b"hi\0")
    );
}

#[test]
fn references_go_through_constants_but_not_metadata() {
    let bitcode = assemble(
        "@shared = global i64 0
         @own = global i64 0
         @noted = global i64 0
         @holder = global ptr getelementptr (i8, ptr @shared, i64 1)
         declare void @callee(ptr, i64)
         define void @f() {
           call void @callee(ptr getelementptr (i8, ptr @shared, i64 1), \
           i64 ptrtoint (ptr @own to i64)), !note !0
           call void @callee(ptr @own, i64 0)
           ret void
         }
         !0 = !{ptr @noted}",
    );
    let decoded = Decoded::read(&bitcode).unwrap();
    let references = &decoded.bodies.iter().flatten().next().unwrap().references;
    let names = Vec::from_iter(references.iter().map(|&id| decoded.module.globals[id].name));
    assert_eq!(names, ["shared", "own", "callee"]);
}

#[test]
fn joined_modules_are_split_at_any_alignment() {
    let first = assemble(SAMPLES[0]);
    let second = assemble(SAMPLES[1]);
    let joined = [&[0][..], &first, &second, &[0; 5], &first, &[0; 2]].concat();
    let modules = split_modules(&joined).unwrap();
    assert!(modules == [&first, &second, &first]);
    for module in modules {
        Decoded::read(module).unwrap();
    }
}

#[test]
fn bitcode_can_be_shared_between_threads_and_shortened() {
    fn shorten<'short, 'long: 'short>(bitcode: Bitcode<'long>) -> Bitcode<'short> {
        bitcode
    }
    let bytes = assemble(SAMPLES[1]);
    let bitcode = shorten(Bitcode::open(&bytes).unwrap());
    let module = bitcode.read_module().unwrap();
    let metadata = bitcode.read_metadata(&module).unwrap();
    let control = bitcode
        .symbols()
        .entries()
        .find(|(_, symbol)| symbol.name == "control")
        .unwrap()
        .0;
    let count_blocks = || {
        bitcode
            .read_body(&module, &metadata, control)
            .unwrap()
            .terminators
            .len()
    };
    let counts = std::thread::scope(|scope| {
        [(); 4]
            .map(|()| scope.spawn(count_blocks))
            .map(|thread| thread.join().unwrap())
    });
    assert_eq!(counts, [5; 4]);
}
