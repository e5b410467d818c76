//! Bad input gives an error that says what is wrong, and where.

use syclink_bitcode::{Bitcode, Error, split_modules};

use super::support::Decoded;
use super::{SAMPLES, assemble};

fn error_of(bytes: &[u8]) -> Error {
    Decoded::read(bytes).err().expect("the module is refused")
}

#[test]
fn a_cut_file_is_damaged() {
    for sample in SAMPLES.map(assemble) {
        let cuts = (0..sample.len()).filter_map(|len| Decoded::read(&sample[..len]).err());
        let errors = Vec::from_iter(cuts);
        assert_eq!(errors.len(), sample.len());
        assert!(
            errors
                .iter()
                .all(|error| error.to_string().starts_with("damaged bitcode at byte "))
        );
    }
}

/// Whatever is accepted is also written, which looks up every id in it.
#[test]
fn changed_bits_never_cause_a_panic() {
    let mut random = fastrand::Rng::with_seed(0x5EED);
    for sample in SAMPLES.map(assemble) {
        let mut accepted = 0;
        let mut refused = 0;
        for _ in 0..20_000 {
            let mut bytes = sample.clone();
            let first = random.usize(..bytes.len() * 8);
            for _ in 0..=random.usize(..3) {
                let bit = (first + random.usize(..24)) % (bytes.len() * 8);
                bytes[bit / 8] ^= 1 << (bit % 8);
            }
            match Decoded::read(&bytes) {
                Ok(decoded) => accepted += usize::from(!decoded.rewrite().is_empty()),
                Err(error) => {
                    assert!(error.to_string().contains(" at byte "), "{error}");
                    refused += 1;
                }
            }
        }
        assert!(
            accepted > 1000 && refused > 1000,
            "{accepted} accepted, {refused} refused"
        );
    }
}

#[test]
fn foreign_data_is_named_with_its_offset() {
    let message = |offset| {
        format!("damaged bitcode at byte {offset}: the signature of LLVM bitcode is missing")
    };
    assert_eq!(split_modules(b"").unwrap_err().to_string(), message(0));
    assert_eq!(error_of(b"\x7FELF").to_string(), message(0));
    let module = assemble("");
    let with_junk = [&module[..], b"\0\0junk"].concat();
    assert_eq!(
        split_modules(&with_junk).unwrap_err().to_string(),
        message(module.len() + 2)
    );
    assert!(Bitcode::open(&with_junk).is_err());
}

#[test]
fn what_device_code_never_has_is_unsupported() {
    let nested = format!(
        "@g = external global {}i8{}",
        "[1 x ".repeat(1100),
        "]".repeat(1100)
    );
    let doubling = (1..30).map(|level| format!("%t{level} = type {{ %t{0}, %t{0} }}\n", level - 1));
    let doubling = format!(
        "%t0 = type {{}}\n{}declare void @f(%t29)",
        String::from_iter(doubling)
    );
    let deep = format!(
        "@g = global i64 {}ptrtoint (ptr @g to i64){}",
        "xor (i64 add (i64 ".repeat(150),
        ", i64 1)".repeat(300)
    );
    for (text, cause) in [
        ("@g = thread_local global i8 0", "`g` is thread-local"),
        ("declare void @f(<vscale x 2 x i8>)", "scalable vectors"),
        (
            "define void @f() personality ptr @f { ret void }",
            "`f` has a personality",
        ),
        (
            "define void @f(ptr %p) { indirectbr ptr %p, [] }",
            "unknown instruction record 31",
        ),
        (&nested, "more than 1024 levels of nested types"),
        (&doubling, "parts in a type"),
        (&deep, "more than 256 levels of nested constants"),
    ] {
        let error = error_of(&assemble(text));
        assert!(
            error.is_unsupported() && error.to_string().contains(cause),
            "{error}"
        );
    }
}
