//! The `spir64` modules of oneMKL's static library.

use crate::support::installed;
use crate::support::random::Random;
use crate::support::shell::Folder;
use crate::tools::selected;
use std::sync::LazyLock;
use syclink_formats::archive::Archive;
use syclink_formats::fat::FatObject;
use syclink_formats::magic::Magic;

static MODULES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let path = installed("SYCLINK_CORPUS").unwrap();
    let file = std::fs::read(path).unwrap();
    let archive = Archive::read(&file).unwrap();
    let code = archive.members().flat_map(|member| {
        FatObject::read(member.unwrap().bytes.unwrap())
            .unwrap()
            .device
    });
    let wanted = code.filter(|code| code.id.is_default() && code.magic == Some(Magic::Bitcode));
    wanted.map(|code| code.bytes.to_vec()).collect()
});

/// The modules with their numbers.
pub fn all() -> Vec<(usize, &'static [u8])> {
    selected(MODULES.iter().map(Vec::as_slice))
}

/// The same modules in every run.
pub fn sample(count: usize) -> Vec<(usize, &'static [u8])> {
    let all = all();
    let mut random = Random::new(1);
    (0..count).map(|_| random.pick(&all)).collect()
}

#[test]
fn a_large_archive_fits_a_screen() {
    let corpus = installed("SYCLINK_CORPUS").unwrap();
    let (shown, _) = Folder::new().succeed(&format!("syclink inspect '{corpus}'"));
    assert!(
        shown.lines().count() <= 24 && shown.contains(" 8470 "),
        "{shown}"
    );
}
