//! When back ends start, and how they end.

use crate::*;

/// The most jobs of `ocloc-counting.sh` that ran at once.
fn most_at_once(folder: &Folder, script: &str) -> usize {
    let script = format!(
        "{OWN} export SYCLINK_CACHE=off SYCLINK_THREADS=4
        rm -f counts
        {script}
        sort -n counts"
    );
    folder
        .succeed(&script)
        .0
        .lines()
        .last()
        .unwrap()
        .parse()
        .unwrap()
}

#[test]
fn jobs_run_side_by_side_within_each_limit() {
    let folder = folder_with_back_end("ocloc-counting.sh");
    let roomy = "SYCLINK_MEMORY=100GB syclink";
    assert_eq!(
        most_at_once(&folder, &format!("TOGETHER=4 {roomy} {GPU}")),
        4
    );
    assert_eq!(
        most_at_once(
            &folder,
            &format!("TOGETHER=3 {roomy} {GPU} -fsycl-max-parallel-link-jobs=3")
        ),
        3
    );
    assert_eq!(
        most_at_once(&folder, &format!("TOGETHER=2 syclink --memory 600MB {GPU}")),
        2
    );
    assert_eq!(
        most_at_once(&folder, &format!("syclink --memory 1 {GPU}")),
        1
    );
}

#[test]
fn the_jobserver_of_make_is_obeyed_and_gets_its_tokens_back() {
    let folder = folder_with_back_end("ocloc-counting.sh");
    std::fs::write(
        folder.path("Makefile"),
        format!("all:\n\t+@$(SYCLINK) --memory 100GB {GPU}\n"),
    )
    .unwrap();
    let make = format!(
        "'{}/make'",
        support::installed("SYCLINK_TEST_SERVICES").unwrap()
    );
    for style in ["fifo", "pipe"] {
        // make complains of a missing token on standard error.
        let script = format!(
            "TOGETHER=2 TMPDIR=$HERE {make} -j2 --jobserver-style={style} 2> told; test ! -s told"
        );
        assert_eq!(most_at_once(&folder, &script), 2, "{style}");
    }
    // make closes the pipe for a rule without a plus sign, and still names it.
    let closed =
        format!("TOGETHER=4 MAKEFLAGS='-j2 --jobserver-auth=8,9' syclink --memory 100GB {GPU}");
    assert_eq!(most_at_once(&folder, &closed), 4);
}

#[test]
fn the_largest_go_first_and_equal_ones_once() {
    let folder = folder_with_back_end("ocloc-sizes.sh");
    let twice = format!("--threads 1 --cache off {GPU} k.o -fno-sycl-rdc -fsycl-link -o device.o");
    let (stats, _) = link(&folder, "", &twice);
    assert_eq!(
        [&stats["images"], &stats["back_end_jobs"]],
        [2 * KERNELS, KERNELS]
    );
    let sizes: Vec<u64> = folder
        .succeed("cat sizes")
        .0
        .lines()
        .map(|size| size.parse().unwrap())
        .collect();
    assert!(
        sizes.len() as u64 == KERNELS && sizes.is_sorted_by(|a, b| a >= b) && sizes[0] > sizes[11],
        "{sizes:?}"
    );
}

/// Its fifth job sends `signal` to syclink, or fails if that is empty.
fn folder_with_stuck_back_end(signal: &str) -> Folder {
    let folder = folder();
    let parameters = [("here", folder.here()), ("signal", signal)];
    folder.install("bin/ocloc", "ocloc-stuck.sh", &parameters);
    folder
}

#[test]
fn a_failure_names_its_kernel_and_ends_the_other_jobs() {
    let folder = folder_with_stuck_back_end("");
    let output = folder.run(&format!(
        "{OWN} echo earlier > a.out; syclink --threads 2 --memory 100GB {GPU}"
    ));
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(
        message.starts_with("syclink: error: cannot compile the spir64_gen image of 'Kernel<"),
        "{message}"
    );
    assert!(
        message.ends_with("/bin/ocloc failed (exit status: 3):\nout of registers\n"),
        "{message}"
    );
    assert_eq!(folder.succeed("cat a.out; await-child.sh").0, "earlier\n");
}

#[test]
fn an_interrupt_ends_the_jobs_and_keeps_the_finished_ones() {
    for (signal, status) in [("INT", "130\n"), ("TERM", "143\n")] {
        let folder = folder_with_stuck_back_end(signal);
        let script = format!(
            "{OWN} syclink --threads 2 --memory 100GB {GPU} || echo $?
            test ! -e a.out
            await-child.sh"
        );
        assert_eq!(folder.succeed(&script).0, status);
        assert_eq!(jobs(&folder, "mkdir healthy;", GPU), KERNELS - 3);
    }
}

#[test]
fn a_job_that_is_killed_is_run_again_alone() {
    let folder = folder_with_back_end("ocloc-killed.sh");
    assert_eq!(jobs(&folder, "", GPU), KERNELS);
    folder.fail(
        &format!("{OWN} ALWAYS=1 syclink --cache off {GPU}"),
        1,
        "ocloc failed (signal: 9",
    );
}

#[test]
fn a_missing_back_end_or_output_is_named() {
    let folder = folder_with_back_end("ocloc-empty.sh");
    folder.fail(
        &format!("{OWN} syclink {GPU}"),
        1,
        "/bin/ocloc: it is empty",
    );
    folder.fail(
        &format!("{OWN} echo '#!/no/shell' > bin/ocloc; syclink {GPU}"),
        1,
        "cannot run ",
    );
}

#[test]
fn warnings_are_shown_once_and_come_from_the_cache_too() {
    let folder = folder_with_back_end("ocloc-warning.sh");
    let (_, cold) = link(&folder, "", GPU);
    let (stats, warm) = link(&folder, "", GPU);
    assert!(
        cold.ends_with(">':\nwarning: spilled\n") && cold.lines().count() == 2,
        "{cold}"
    );
    assert_eq!((&stats["back_end_jobs"], warm), (&0.into(), cold));
}

#[test]
fn a_terminal_shows_progress() {
    let folder = folder_with_back_end("ocloc-slow.sh");
    let on_terminal =
        "TERM=xterm python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' \"$SYCLINK\"";
    let (shown, _) = folder.succeed(&format!("{OWN} {on_terminal} {GPU} < /dev/null"));
    assert!(
        shown.contains("compiling images") && shown.contains("/12"),
        "{shown:?}"
    );
}

#[test]
fn the_linker_wrapper_stand_in_compiles_ahead_of_time() {
    check_new_model("spir64_x86_64,intel_gpu_pvc");
    check_new_model("nvidia_gpu_sm_80,spir64");
}

fn check_new_model(targets: &str) {
    let folder = Folder::new();
    let flags = support::target_flags(targets).unwrap();
    folder.object("old.o", "parts/other_kernel.cpp", &flags);
    folder.object(
        "new.o",
        "parts/other_kernel.cpp",
        &[&flags[..], &["--offload-new-driver".into()]].concat(),
    );
    let command = format!(
        "icpx -fsycl {} main.o",
        shlex::try_join(flags.iter().map(String::as_str)).unwrap()
    );
    folder.write(
        "main.cpp",
        "int run_other_kernel(int); int main() { return run_other_kernel(7) != 107; }",
    );
    folder.succeed(&format!(
        "mkdir tools
        ln -s \"$SYCLINK\" tools/clang-linker-wrapper
        icpx -c main.cpp
        {command} old.o -o stock"
    ));
    for link in [format!("{command} -Btools"), format!("syclink {command}")] {
        folder.succeed(&format!(
            "SYCLINK_DELEGATE=never {link} --offload-new-driver new.o -o app
            ./app
            syclink diff stock app"
        ));
    }
}
