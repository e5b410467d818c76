//! Links on a real Slurm cluster of two nodes.

use crate::server::{Server, free_ports, wait_until};
use crate::*;
use std::process::Command;

const NODES: [&str; 2] = ["one", "two"];

/// A path in Slurm's packages, which are unpacked and not installed.
fn unpacked(path: &str) -> String {
    format!(
        "{}/{path}",
        support::installed("SYCLINK_TEST_SLURM").unwrap()
    )
}

fn libraries() -> String {
    let earlier = std::env::var("LD_LIBRARY_PATH").unwrap();
    format!(
        "{earlier}:{0}:{0}/slurm-wlm",
        unpacked("lib/x86_64-linux-gnu")
    )
}

fn daemon(name: &str) -> Command {
    let mut command = Command::new(unpacked(&format!("sbin/{name}")));
    command.env("LD_LIBRARY_PATH", libraries());
    command
}

struct Cluster {
    nodes: [Server; 2],
    _services: [Server; 2],
    folder: Folder,
}

impl Cluster {
    fn start() -> Self {
        let folder = Folder::new();
        let here = folder.here();
        let [controller, ports @ ..] = free_ports::<3>();
        let ask = |command| folder.succeed(command).0.trim_end().to_owned();
        let host = ask("uname -n | cut -d. -f1");
        let mut configuration = include_str!("slurm.conf")
            .replace("{host}", &host)
            .replace("{port}", &controller.to_string())
            .replace("{user}", &ask("id -un"))
            .replace("{here}", here)
            .replace("{plugins}", &unpacked("lib/x86_64-linux-gnu/slurm-wlm"));
        for (name, port) in NODES.iter().zip(ports) {
            configuration += &format!(
                "NodeName={name} NodeHostname={host} NodeAddr=127.0.0.1 Port={port} CPUs=1\n"
            );
        }
        folder.write("slurm.conf", &configuration);
        folder.succeed(
            "mkdir state spool-one spool-two
            head -c 128 /dev/urandom > key
            chmod 600 key",
        );

        let mut munge = daemon("munged");
        let files = ["socket", "key-file", "pid-file", "seed-file", "log-file"]
            .into_iter()
            .zip(["munge", "key", "pid", "seed", "log"]);
        let munge = Server::start(
            munge
                .args(["-F", "-f"])
                .args(files.map(|(option, file)| format!("--{option}={here}/{file}"))),
        );
        wait_until("munged listens", || folder.path("munge").exists());
        let start = |program, words: &[&str]| {
            Server::start(
                daemon(program)
                    .arg("-D")
                    .args(words)
                    .env("SLURM_CONF", folder.path("slurm.conf")),
            )
        };
        let services = [start("slurmctld-wlm", &[]), munge];
        let cluster = Self {
            nodes: NODES.map(|name| {
                start(
                    "slurmd-wlm",
                    &["-N", name, "-d", &unpacked("sbin/slurmstepd-wlm")],
                )
            }),
            _services: services,
            folder,
        };
        wait_until("both nodes are idle", || {
            cluster.ask("sinfo -h -N -p all -o %T") == "idle\nidle\n"
        });
        cluster
    }

    /// Variables for a link that uses the cluster, with the test's own programs before Slurm's.
    fn settings(&self) -> String {
        let configuration = self.folder.path("slurm.conf");
        format!(
            "export SLURM_CONF='{}' PATH=\"$HERE/bin:{}:$PATH\" LD_LIBRARY_PATH='{}' \
            SYCLINK_THREADS=1 SYCLINK_SLURM=\"$HERE/100% shared\";",
            configuration.display(),
            unpacked("bin"),
            libraries()
        )
    }

    fn ask(&self, command: &str) -> String {
        String::from_utf8(
            self.folder
                .run(&format!("{} {command}", self.settings()))
                .stdout,
        )
        .unwrap()
    }
}

fn jobs_by_node(stats: &Value) -> [u64; 2] {
    NODES.map(|node| stats["cluster_jobs"][node].as_u64().unwrap_or(0))
}

#[test]
fn a_link_spreads_over_two_nodes() {
    let cluster = Cluster::start();
    let folder = folder();
    let (stats, messages) = link(&folder, &cluster.settings(), CPU);
    let [one, two] = jobs_by_node(&stats);
    assert!(
        one > 0 && two > 0 && one + two == KERNELS && messages.is_empty(),
        "{stats}{messages}"
    );
    assert_eq!(folder.succeed("./a.out; ls '100% shared'").0, "ok\n");
    assert_eq!(jobs(&folder, "", CPU), 0);

    // A node that would make other code makes none.
    folder.install("bin/ocloc", "ocloc-copy.sh", &[]);
    let sbatch = unpacked("bin/sbatch");
    folder.install("bin/sbatch", "sbatch-upgrading.sh", &[("real", &sbatch)]);
    let (stats, messages) = link(&folder, &cluster.settings(), &format!("--cache off {GPU}"));
    assert!(
        jobs_by_node(&stats) == [0, 0]
            && one_warning(&messages).contains("its back end or its processor")
    );

    let closed = format!(
        "rm bin/sbatch; {} SBATCH_PARTITION=closed",
        cluster.settings()
    );
    let (_, messages) = link(
        &folder,
        &closed,
        &format!("--cache off --slurm-wait 1 {GPU}"),
    );
    assert!(
        one_warning(&messages).contains("no batch ran for 1 s")
            && cluster.ask("squeue -h -p closed").is_empty()
    );

    folder.install("bin/ocloc", "ocloc-kills-batch.sh", &[]);
    let (_, messages) = link(&folder, &cluster.settings(), &format!("--cache off {GPU}"));
    assert!(one_warning(&messages).contains("a batch was lost twice"));

    folder.install("bin/ocloc", "ocloc-failing.sh", &[]);
    folder.fail(
        &format!("{} syclink {GPU}", cluster.settings()),
        1,
        "ocloc failed (exit status: 1):\nbad kernel",
    );
}

#[test]
fn a_link_survives_the_loss_of_a_node() {
    let cluster = Cluster::start();
    let folder = folder();
    let parameters = [("here", folder.here())];
    folder.install("bin/ocloc", "ocloc-hangs-on-node.sh", &parameters);
    let (stats, messages) = std::thread::scope(|scope| {
        let link = scope.spawn(|| link(&folder, &cluster.settings(), GPU));
        wait_until("the second node has a job", || folder.path("told").exists());
        let processes = std::fs::read_to_string(folder.path("processes")).unwrap();
        let power_off =
            format!("kill -KILL {} {processes}", cluster.nodes[1].id()).replace('\n', " ");
        assert!(
            Command::new("bash")
                .args(["-c", &power_off])
                .status()
                .unwrap()
                .success()
        );
        link.join().unwrap()
    });
    // The lost batch has run again on the cluster, not here.
    assert_eq!(
        (jobs_by_node(&stats).iter().sum::<u64>(), &*messages),
        (KERNELS, "")
    );
    folder.succeed(&format!(
        "{OWN} syclink --cache off {GPU} -o right; cmp right a.out"
    ));
}

#[test]
fn without_slurm_the_jobs_run_here() {
    let folder = folder_with_back_end("ocloc-copy.sh");
    folder.script(
        "bin/sbatch",
        "echo 'sbatch: error: no controller' >&2; exit 1",
    );
    let (stats, messages) = link(&folder, "", &format!("--threads 1 --slurm shared {GPU}"));
    assert!(
        stats["back_end_jobs"] == KERNELS
            && one_warning(&messages).ends_with("sbatch: error: no controller\n")
    );
}

#[test]
fn a_job_is_watched_and_cancelled_on_its_own_cluster() {
    let folder = folder_with_back_end("ocloc-copy.sh");
    for tool in ["bin/sbatch", "bin/squeue", "bin/scancel"] {
        folder.install(tool, "slurm-remote.sh", &[]);
    }
    let (_, messages) = link(
        &folder,
        "SLURM_CLUSTERS=local SYCLINK_THREADS=1 SYCLINK_SLURM=shared",
        GPU,
    );
    assert!(one_warning(&messages).contains("a batch was lost twice"));
    assert_eq!(
        folder.succeed("sort -u log").0,
        "700\nscancel --clusters=remote\nsqueue --clusters=remote\n"
    );
}
