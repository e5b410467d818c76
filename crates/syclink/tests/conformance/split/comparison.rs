//! Runs the stock `sycl-post-link` and its stand-in on one module, and compares their outputs.

use crate::tools::{Folder, Tally, device_libraries, stand_in, stock};
use std::collections::{BTreeSet, HashSet};
use std::process::Command;
use syclink_bitcode::Bitcode;
use syclink_formats::file_table::FileTable;
use syclink_formats::property::{self, Value};

/// What the compiler passes for `spir64`, less the split.
pub const JIT_OPTIONS: &str = "-O2 -device-globals -properties -spec-const=native \
    -emit-only-kernels-as-entry-points -emit-param-info -symbols -emit-exported-symbols \
    -emit-imported-symbols -split-esimd -lower-esimd";

/// Compares under each list of options. LLVM must accept our bitcode.
pub fn compare(module: &[u8], option_lists: &[String], tally: &Tally) -> Result<(), String> {
    let mut verified = HashSet::new();
    for options in option_lists {
        let theirs = split(stock("sycl-post-link"), module, options);
        let ours = split(stand_in("sycl-post-link"), module, options);
        let ((theirs, their_table), (ours, our_table)) = match (theirs, ours) {
            (Err(theirs), Err(ours))
                if [&theirs, &ours]
                    .iter()
                    .all(|message| message.contains("more than one device image")) =>
            {
                tally.add("runs that both refuse", 1);
                continue;
            }
            (theirs, ours) => (theirs?, ours?),
        };
        let expected = facts(&theirs, &their_table);
        let found = facts(&ours, &our_table);
        if expected != found {
            let only = |these: &BTreeSet<String>, those| {
                these.difference(those).take(8).cloned().collect::<Vec<_>>()
            };
            return Err(format!(
                "{options}\nstock: {:#?}\nours: {:#?}",
                only(&expected, &found),
                only(&found, &expected)
            ));
        }
        for file in our_table
            .code
            .iter()
            .filter(|file| verified.insert(ours.read(file)))
        {
            ours.succeed(
                Command::new("opt"),
                ["-passes=verify", "-disable-output", file],
            )?;
        }
        tally.add("runs", 1);
        tally.add("images", our_table.code.len());
        tally.add(
            "images of ESIMD code",
            our_table
                .code
                .iter()
                .filter(|file| file.contains("esimd"))
                .count(),
        );
        tally.add(
            "entry points",
            our_table
                .symbols
                .iter()
                .flatten()
                .map(|file| ours.text(file).lines().count())
                .sum(),
        );
    }
    Ok(())
}

/// Splits a module in a new folder.
pub fn split(
    program: Command,
    module: &[u8],
    options: &str,
) -> Result<(Folder, FileTable), String> {
    let folder = Folder::new();
    folder.write("input.bc", module);
    let libraries = format!("--device-lib-dir={}", device_libraries().display());
    folder.succeed(
        program,
        options
            .split_whitespace()
            .chain([&libraries, "-o", "x.table", "input.bc"]),
    )?;
    let table = FileTable::parse(&folder.text("x.table")).map_err(|error| error.to_string())?;
    Ok((folder, table))
}

/// All that must be equal, each line with the name of its file.
fn facts(folder: &Folder, table: &FileTable) -> BTreeSet<String> {
    let mut facts = BTreeSet::from([format!("{:?}", table.code)]);
    for file in table.symbols.iter().flatten() {
        facts.insert(format!("{file}: {}", folder.text(file)));
    }
    for file in table.properties.iter().flatten() {
        for (position, set) in property::parse(&folder.text(file))
            .unwrap()
            .into_iter()
            .enumerate()
        {
            facts.insert(format!("{file}: set {position} is {}", set.name));
            for (key, mut value) in set.properties {
                // The stock tool lists these in the order of their hashes.
                if let ("uses-virtual-functions-set", Value::Bytes { data, .. }) =
                    (&*key, &mut value)
                {
                    *data = Vec::from_iter(BTreeSet::from_iter(data.split(|&byte| byte == b',')))
                        .join(&b',');
                }
                facts.insert(format!("{file}: [{}] {key} = {value:?}", set.name));
            }
        }
    }
    for file in &table.code {
        let bytes = folder.read(file);
        let bitcode = Bitcode::open(&bytes).unwrap();
        // The defaults of specialization constants stay behind in our images.
        let compared = bitcode.symbols().iter().filter(|symbol| {
            symbol.is_definition && (symbol.is_function || !symbol.linkage.is_discardable())
        });
        facts.extend(
            compared
                .map(|symbol| format!("{file}: defines {} as {:?}", symbol.name, symbol.linkage)),
        );
    }
    facts
}
