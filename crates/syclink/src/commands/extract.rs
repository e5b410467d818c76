//! `syclink extract`: writes the images of a file, with their entries and properties.

use std::collections::HashSet;
use std::path::Path;
use syclink_analysis::FileContents;
use syclink_files::{FileIdentity, NewFile, Store};
use syclink_formats::{file_table, property};
use syclink_plan::{Error, InFile, Result};

const SUFFIXES: [&str; 5] = ["spv", "bc", "bin", "prop", "sym"];

/// Writes all files before it puts any in place. They are numbered as `inspect` numbers the images.
pub fn run(file: &Path, folder: &Path) -> Result<()> {
    let store = Store::default();
    let contents = FileContents::read(file, &store)?;
    if contents.items.is_empty() {
        return Err(Error::file(contents.name, "it has no SYCL device code"));
    }
    std::fs::create_dir_all(folder).in_file(folder.display())?;
    let input = FileIdentity::of(file);
    let mut files = Vec::new();
    let mut paths = HashSet::new();
    for (number, item) in contents.items.iter().enumerate() {
        // The target comes from the file, and must not lead out of the folder.
        let target = item.image.target.replace(
            |letter: char| !letter.is_ascii_alphanumeric() && letter != '-',
            "_",
        );
        let mut add = |suffix: &str, content: &[u8]| {
            let path = folder.join(format!("{number}-{target}.{suffix}"));
            if FileIdentity::of(&path) == input {
                return Err(Error::file(
                    path.display(),
                    "it is the input; choose another folder",
                ));
            }
            files.push(NewFile::with_content(&path, content)?);
            paths.insert(path);
            Ok::<_, Error>(())
        };
        let code = item.image.plain_code().in_file(contents.place(item))?;
        add(item.format().suffix(), &code)?;
        if item.is_linked {
            add("prop", property::to_text(&item.image.properties).as_bytes())?;
            add(
                "sym",
                file_table::symbol_list(&item.image.entries).as_bytes(),
            )?;
        }
    }
    // Files from an earlier run would pass for images of this file, and they are not syclink's to
    // remove.
    let mut present = folder
        .read_dir()
        .in_file(folder.display())?
        .flatten()
        .map(|entry| entry.path());
    if let Some(other) = present.find(|path| has_name_of_image(path) && !paths.contains(path)) {
        return Err(Error::file(
            other.display(),
            "it is from another file's images; remove those, or choose another folder",
        ));
    }
    for file in files {
        file.put_in_place()?;
    }
    Ok(())
}

fn has_name_of_image(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.split_once('-')
        .is_some_and(|(number, _)| number.parse::<usize>().is_ok())
        && path
            .extension()
            .is_some_and(|suffix| SUFFIXES.iter().any(|known| suffix == *known))
}
