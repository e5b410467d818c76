//! `syclink extract`: writes the images of a file, with their entries and properties.

use std::collections::HashSet;
use std::path::Path;
use syclink_analysis::Contents;
use syclink_files::{FileId, NewFile, Store};
use syclink_formats::property;
use syclink_plan::{Error, Result};

const SUFFIXES: [&str; 5] = ["spv", "bc", "bin", "prop", "sym"];

/// Writes all files before it puts any in place. They are numbered as `inspect` numbers the images.
pub fn run(file: &Path, folder: &Path) -> Result<()> {
    let store = Store::default();
    let contents = Contents::read(file, &store)?;
    if contents.items.is_empty() {
        return Err(Error::file(contents.name, "it has no SYCL device code"));
    }
    std::fs::create_dir_all(folder).map_err(|cause| Error::file(folder.display(), cause))?;
    let (mut files, mut paths, input) = (Vec::new(), HashSet::new(), FileId::of(file));
    for (number, item) in contents.items.iter().enumerate() {
        // The target comes from the file, and must not lead out of the folder.
        let target = item.image.target.replace(
            |letter: char| !letter.is_ascii_alphanumeric() && letter != '-',
            "_",
        );
        let mut add = |suffix: &str, content: &[u8]| {
            let path = folder.join(format!("{number}-{target}.{suffix}"));
            if FileId::of(&path) == input {
                return Err(Error::file(
                    path.display(),
                    "it is the input; choose another folder",
                ));
            }
            files.push(NewFile::with_content(&path, content)?);
            paths.insert(path);
            Ok::<_, Error>(())
        };
        add(
            item.format().suffix(),
            &item
                .image
                .plain_code()
                .map_err(|cause| Error::file(contents.place(item), cause))?,
        )?;
        if item.is_linked {
            add("prop", property::to_text(&item.image.properties).as_bytes())?;
            add(
                "sym",
                String::from_iter(item.image.entries.iter().flat_map(|entry| [entry, "\n"]))
                    .as_bytes(),
            )?;
        }
    }
    // They would pass for images of this file, and they are not syclink's to remove.
    let mut present = folder
        .read_dir()
        .map_err(|cause| Error::file(folder.display(), cause))?
        .flatten()
        .map(|it| it.path());
    if let Some(other) = present.find(|path| has_name_of_image(path) && !paths.contains(path)) {
        return Err(Error::file(
            other.display(),
            "it is from another file's images; remove those, or choose another folder",
        ));
    }
    Ok(files.into_iter().try_for_each(NewFile::put_in_place)?)
}

fn has_name_of_image(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.split_once('-')
        .is_some_and(|(number, _)| number.parse::<usize>().is_ok())
        && path
            .extension()
            .is_some_and(|suffix| SUFFIXES.iter().any(|known| suffix == *known))
}
