//! What a link says about its inputs.

use crate::support::shell::Folder;

/// The error of a link, without the line that names `--allow`. With that option it must be a
/// warning with the same text.
pub fn refused(folder: &Folder, arguments: &str) -> String {
    let link = format!("icpx -fsycl -shared {arguments} -o out.so");
    let (_, errors) = folder.succeed(&format!("fails syclink {link}; test ! -e out.so"));
    let (offers, rest): (Vec<_>, Vec<_>) = errors
        .lines()
        .partition(|line| line.contains("to link it all the same"));
    let options = offers
        .iter()
        .map(|line| &line[line.find("--allow").unwrap()..line.rfind(',').unwrap()]);
    let (_, warnings) = folder.succeed(&format!(
        "syclink {} {link}; rm out.so",
        Vec::from_iter(options).join(" ")
    ));
    let text = rest
        .join("\n")
        .strip_suffix("syclink: error: nothing is written")
        .unwrap()
        .to_owned();
    assert_eq!(
        warnings,
        text.replace("syclink: error:", "syclink: warning:")
    );
    text
}

/// The warnings of a link. Under `--strict` it must print them as errors and write nothing, unless
/// there are none.
pub fn told(folder: &Folder, arguments: &str) -> String {
    let link = format!("icpx -fsycl -shared {arguments} -o out.so");
    let (_, messages) = folder.succeed(&format!("syclink {link}; rm out.so"));
    let strict = folder.run(&format!("SYCLINK_STRICT=1 syclink {link}; rm out.so"));
    let refusal = if messages.is_empty() {
        ""
    } else {
        "syclink: error: nothing is written, because of --strict\n"
    };
    assert_eq!(
        String::from_utf8_lossy(&strict.stderr),
        messages.replace("syclink: warning:", "syclink: error:") + refusal
    );
    assert!(
        strict.status.code() == Some((!messages.is_empty()).into())
            && !folder.path("out.so").exists()
    );
    messages
}
