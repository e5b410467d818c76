//! Eviction, and what the folder leaves alone.

use super::*;
use crate::key::EntryKind;

fn key(number: u32) -> CacheKey {
    CacheKey::new(EntryKind::BackEnd, &number)
}

fn age(path: &Path, seconds: u64) {
    File::open(path)
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_secs(seconds))
        .unwrap();
}

#[test]
fn evicts_what_was_used_longest_ago() {
    let root = tempfile::tempdir().unwrap();
    let folder = CacheFolder::new(root.path().into(), 10 * BLOCK_BYTES, FolderAccess::Private);
    for number in 0..10 {
        folder.write(key(number), b"x").unwrap();
        age(&folder.path(key(number)), 100 - u64::from(number));
    }
    folder.read(key(0)).unwrap();
    folder.write(key(10), b"x").unwrap();
    let gone: Vec<_> = (0..=10)
        .filter(|&number| folder.read(key(number)).is_err())
        .collect();
    assert_eq!(gone, [1, 2]);
}

#[test]
fn removes_only_its_own_files_and_spares_a_write_in_progress() {
    let root = tempfile::tempdir().unwrap();
    let folder = CacheFolder::new(root.path().into(), 1 << 20, FolderAccess::Private);
    folder.write(key(0), b"x").unwrap();
    let [foreign, fresh, old] =
        ["notes", "partial-a", "partial-b"].map(|name| folder.path(key(0)).with_file_name(name));
    for path in [&foreign, &fresh, &old] {
        fs::write(path, "x").unwrap();
    }
    age(&old, 2 * ABANDONED.as_secs());
    assert_eq!(
        folder.shrink_to(1 << 20).unwrap(),
        Usage {
            entries: 0,
            bytes: BLOCK_BYTES
        }
    );
    assert_eq!(
        [foreign.exists(), fresh.exists(), old.exists()],
        [true, true, false]
    );
    assert_eq!(
        folder.shrink_to(0).unwrap(),
        Usage {
            entries: 1,
            bytes: 2 * BLOCK_BYTES
        }
    );
    assert!(foreign.exists());
}

#[test]
fn leaves_a_store_without_the_mark_alone() {
    let root = tempfile::tempdir().unwrap();
    let folder = CacheFolder::new(root.path().into(), 0, FolderAccess::AsFolder);
    fs::create_dir_all(folder.path(key(0)).parent().unwrap()).unwrap();
    fs::write(folder.path(key(0)), "the user's").unwrap();
    assert!(folder.shrink_to(0).is_err() && folder.write(key(0), b"x").is_err());
    folder.discard(key(0));
    assert_eq!(fs::read(folder.path(key(0))).unwrap(), b"the user's");
}

#[test]
fn is_private_unless_the_folder_is_shared() {
    let modes = |root_mode: Option<u32>, access| {
        let parent = tempfile::tempdir().unwrap();
        let folder = CacheFolder::new(parent.path().join("cache"), 1 << 20, access);
        if let Some(mode) = root_mode {
            fs::create_dir(folder.root()).unwrap();
            fs::set_permissions(folder.root(), Permissions::from_mode(mode)).unwrap();
        }
        folder.write(key(0), b"x").unwrap();
        [folder.store(), folder.path(key(0))]
            .map(|path| path.metadata().unwrap().permissions().mode() & 0o777)
    };
    assert_eq!(modes(None, FolderAccess::AsFolder), [0o700, 0o600]);
    assert_eq!(modes(Some(0o755), FolderAccess::Private), [0o700, 0o600]);
    assert_eq!(modes(Some(0o770), FolderAccess::AsFolder), [0o770, 0o660]);
}
