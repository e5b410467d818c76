//! How much memory this process and its children may still take.
//!
//! A batch system or a service manager limits a job by a control group far below the root, and each
//! group above it may have a limit too. The files are those of the kernel's `cgroup-v2.rst` and
//! `cgroup-v1/memory.rst`.

use std::fs;
use std::path::Path;

/// The names in one version of control groups.
struct CgroupVersion {
    mount: &'static str,
    limit: &'static str,
    /// The line of `memory.stat` that counts anonymous memory. The file cache is left out, since
    /// the kernel can free it.
    anonymous: &'static str,
}

const V1: CgroupVersion = CgroupVersion {
    mount: "memory",
    limit: "memory.limit_in_bytes",
    anonymous: "total_rss ",
};
const V2: CgroupVersion = CgroupVersion {
    mount: "",
    limit: "memory.max",
    anonymous: "anon ",
};

pub(crate) fn free_memory() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let own_groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    system
        .available_memory()
        .min(room_in_groups(&own_groups, "/sys/fs/cgroup".as_ref()))
}

/// Each line of `own_groups` is `number:controllers:path`. Version 2 names no controllers.
fn room_in_groups(own_groups: &str, root: &Path) -> u64 {
    let mut room = u64::MAX;
    for line in own_groups.lines() {
        let (version, group) = match Vec::from_iter(line.splitn(3, ':'))[..] {
            [_, "", group] => (V2, group),
            [_, controllers, group] if controllers.split(',').any(|name| name == "memory") => {
                (V1, group)
            }
            _ => continue,
        };
        for group in Path::new(group.trim_start_matches('/')).ancestors() {
            let folder = root.join(version.mount).join(group);
            if let Some(own_room) = room_in(&folder, &version) {
                room = room.min(own_room);
            }
        }
    }
    room
}

/// `None` if the group has no limit.
fn room_in(group: &Path, version: &CgroupVersion) -> Option<u64> {
    let limit: u64 = fs::read_to_string(group.join(version.limit))
        .ok()?
        .trim()
        .parse()
        .ok()?;
    let counts = fs::read_to_string(group.join("memory.stat")).ok()?;
    let used = counts
        .lines()
        .find_map(|line| line.strip_prefix(version.anonymous)?.parse().ok())?;
    Some(limit.saturating_sub(used))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_group_above_the_process_decides() {
        let root = tempfile::tempdir().unwrap();
        let groups = [
            ("slurm", V2.limit, "9000", "anon 1000"),
            ("slurm/job", V2.limit, "5000", "file 4000\nanon 700"),
            ("slurm/job/step", V2.limit, "max", "anon 500"),
            ("other", V2.limit, "10", "anon 0"),
            ("memory/job", V1.limit, "3000", "rss 1\ntotal_rss 200"),
        ];
        for (group, file, limit, counts) in groups {
            let group = root.path().join(group);
            fs::create_dir_all(&group).unwrap();
            fs::write(group.join(file), format!("{limit}\n")).unwrap();
            fs::write(group.join("memory.stat"), counts).unwrap();
        }
        assert_eq!(room_in_groups("0::/slurm/job/step\n", root.path()), 4300);
        assert_eq!(
            room_in_groups("3:cpu:/other\n2:memory:/job\n0::/\n", root.path()),
            2800
        );
        assert_eq!(room_in_groups("0::/\n", root.path()), u64::MAX);
    }
}
