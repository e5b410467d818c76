//! The stock tools finish a small module, and their failures are reported.

use std::process::Command;
use syclink_backend::{Error, Limits, Runner, StockTools};
use syclink_cache::Cache;
use syclink_formats::image::Image;
use syclink_formats::property;
use syclink_plan::{DeviceOptions, Invocation};

const TWO_KERNELS: &str = r#"
target triple = "spir64-unknown-unknown"
declare spir_func void @missing()
define spir_kernel void @first() "sycl-optlevel"="1" { ret void }
define spir_kernel void @second() { call spir_func void @missing() ret void }
"#;

fn tool(name: &str, options: &[&str]) -> Invocation {
    let output = Command::new("icpx")
        .arg(format!("-print-prog-name={name}"))
        .output()
        .expect("icpx is on PATH");
    Invocation::new(
        String::from_utf8(output.stdout).unwrap().trim_end(),
        options.iter().copied(),
    )
}

fn with_tools<T>(
    post_link: Invocation,
    translator: Option<Invocation>,
    work: impl FnOnce(StockTools<'_>) -> T,
) -> T {
    let cache = Cache::default();
    let limits = Limits {
        processes: 2.try_into().unwrap(),
        memory: None,
        jobserver: None,
    };
    let runner = Runner::new(&cache, limits, None, Default::default());
    let options = DeviceOptions::parse(&post_link.arguments).unwrap();
    work(StockTools::new(
        &runner,
        &post_link.program,
        &options,
        translator.as_ref(),
    ))
}

fn finish(translator_options: &[&str]) -> Result<Vec<Image>, Error> {
    let post_link = tool(
        "sycl-post-link",
        &["-split=kernel", "-properties", "-symbols"],
    );
    with_tools(
        post_link,
        Some(tool("llvm-spirv", translator_options)),
        |tools| tools.finish(TWO_KERNELS.as_bytes(), None),
    )
}

#[test]
fn each_row_becomes_an_image() {
    // `sycl-post-link` takes text in place of bitcode.
    let images = finish(&[]).unwrap();
    assert_eq!(
        images
            .iter()
            .map(|image| image.entries.join(" "))
            .collect::<Vec<_>>(),
        ["second", "first"]
    );
    assert!(
        images
            .iter()
            .all(|image| image.code.starts_with(&[3, 2, 0x23, 7]))
    );
    assert!(
        property::to_text(&images[1].properties).contains("[SYCL/misc properties]\noptLevel=1|1\n")
    );
}

#[test]
fn a_failure_has_the_tools_message_and_status() {
    let message = finish(&["-no-such-option"]).unwrap_err().to_string();
    assert!(
        message.contains("llvm-spirv failed (exit status: 1):\n")
            && message.contains("no-such-option"),
        "{message}"
    );
}

#[test]
fn a_missing_tool_is_named() {
    let result = with_tools(Invocation::new("/no/such/tool", [""; 0]), None, |tools| {
        tools.finish(b"", None)
    });
    assert!(
        result
            .unwrap_err()
            .to_string()
            .starts_with("cannot run /no/such/tool: ")
    );
}
