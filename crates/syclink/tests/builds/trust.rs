//! `--verify` and `--repro`.

use crate::*;

const LINK: &str = "icpx -fsycl main.o kernel.o triple.o -o app";

#[test]
fn verify_accepts_the_stock_images_and_no_others() {
    let folder = folder();
    let (_, note) = folder.succeed(&format!("SYCLINK_VERIFY=1 syclink {LINK}; ./app"));
    assert_eq!(
        note,
        "syclink: note: --verify compared the kernels' code: 1 same, 0 different, 0 not provable\n"
    );
    folder.succeed(
        "syclink --verify icpx -fsycl -fsycl-link kernel.o triple.o -o device.o; cp app earlier",
    );
    for output in ["-o app", "-fsycl-link -o app"] {
        let link = format!(
            "syclink --verify --device-opt-level 0 icpx -fsycl -shared kernel.o triple.o {output}"
        );
        folder.fail(
            &link,
            1,
            "app: --verify finds other images:\n--- the stock link\n+++ app\n@ spir64 with ",
        );
        folder.succeed("cmp app earlier");
    }
    folder.fail(
        &format!("syclink --verify {LINK} -labsent"),
        1,
        "cannot find -labsent",
    );
    let joined =
        "ld -r kernel.o triple.o -o joined.o; syclink --verify icpx -fsycl main.o joined.o";
    folder.fail(joined, 1, "--verify: the stock link fails:");
    let (_, message) = folder.succeed("syclink --verify g++ main.o kernel.o triple.o");
    assert!(message.contains("nothing is verified"), "{message}");
}

#[test]
fn a_packed_link_replays_after_its_files_are_gone() {
    let folder = folder();
    folder.succeed("pack-awkward-link.sh");
    let (listing, _) = folder.succeed("tar tf r.tar");
    assert!(
        !listing.contains("libsycl") && !listing.contains("crt1"),
        "{listing}"
    );
    expect_app(
        &folder,
        r#"tar xf r.tar
        PATH=${SYCLINK%/*}:$PATH repro/link.sh
        mv "repro/root$HERE/old/out/app" .
        syclink diff first app
        test -z "$(find . -name hurt -o -name old -maxdepth 1 2> /dev/null)""#,
    );
}

#[test]
fn a_link_that_fails_is_packed_too() {
    let folder = folder();
    let replay = "tar xf r.tar; rm cut.o; PATH=${SYCLINK%/*}:$PATH repro/link.sh";
    for link in ["icpx -fsycl main.o cut.o", "link cut.o -o x"] {
        folder.fail(
            &format!("head -c 999 kernel.o > cut.o; SYCLINK_REPRO=r.tar syclink {link}"),
            1,
            "cut.o: ",
        );
        folder.fail(replay, 1, "syclink: error: cut.o: cut short");
    }
}
