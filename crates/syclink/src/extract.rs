//! `syclink extract`: writes the images of a file, with their entries and properties.

use crate::contents::Contents;
use crate::failure::Failure;
use crate::output::NewFile;
use std::io::Write;
use std::path::Path;
use syclink_driver::Store;
use syclink_formats::property;

/// Writes all files before it puts any in place. They are numbered as `inspect` numbers the images.
pub fn run(file: &Path, folder: &Path) -> Result<(), Failure> {
    let store = Store::default();
    let contents = Contents::read(file, &store)?;
    if contents.items.is_empty() {
        return Err(Failure::file(contents.name, "it has no SYCL device code"));
    }
    std::fs::create_dir_all(folder).map_err(|cause| Failure::file(folder.display(), cause))?;
    let mut files = Vec::new();
    for (number, item) in contents.items.iter().enumerate() {
        // The target comes from the file, and must not lead out of the folder.
        let target = item.image.target.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-', "_");
        let mut add = |suffix: &str, content: &[u8]| {
            let path = folder.join(format!("{number}-{target}.{suffix}"));
            files.push(
                NewFile::write(&path, |mut file| file.write_all(content))
                    .map_err(|it| Failure::file(path.display(), it))?,
            );
            Ok::<_, Failure>(())
        };
        add(item.format().1, &item.image.plain_code().map_err(|cause| Failure::file(contents.place(item), cause))?)?;
        if item.is_linked {
            add("prop", property::to_text(&item.image.properties).as_bytes())?;
            add("sym", String::from_iter(item.image.entries.iter().flat_map(|entry| [entry, "\n"])).as_bytes())?;
        }
    }
    files.into_iter().try_for_each(NewFile::put_in_place)
}
