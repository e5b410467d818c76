//! Runs the stock device tools on single images.

use rayon::prelude::*;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::{fs, io};
use syclink_formats::file_table::FileTable;
use syclink_formats::image::Image;
use syclink_formats::property;

/// A stock program and how the compiler driver would call it.
#[derive(Clone, Debug)]
pub struct Tool {
    /// The path of the program.
    pub program: PathBuf,
    /// Its arguments, without inputs and outputs.
    pub options: Vec<String>,
}

/// The programs that turn a linked module into images.
#[derive(Clone, Debug)]
pub struct StockTools {
    post_link: Tool,
    translator: Option<Tool>,
}

/// Why the stock tools gave no images.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There is no room for the tools' files.
    #[error("cannot write a temporary file: {0}")]
    Temporary(io::Error),
    /// A tool did not start.
    #[error("cannot run {}: {cause}", program.display())]
    Start {
        /// The tool.
        program: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A tool reported an error, or crashed.
    #[error("{} failed ({status}){}{message}", program.display(), if message.is_empty() { "" } else { ":\n" })]
    Failed {
        /// The tool.
        program: PathBuf,
        /// How it ended.
        status: ExitStatus,
        /// What it printed.
        message: String,
    },
    /// A tool succeeded, but what it wrote is missing or malformed.
    #[error("cannot read {file}, an output of the stock tools: {cause}")]
    Output {
        /// The file's name.
        file: String,
        /// What is wrong with it.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
}

const MODULE: &str = "module.bc";
const TABLE: &str = "image.table";

impl StockTools {
    /// `sycl-post-link`, and `llvm-spirv` unless the images are to stay bitcode.
    pub fn new(mut post_link: Tool, translator: Option<Tool>) -> Self {
        // The linker makes the images of the bfloat16 libraries itself.
        post_link.options.retain(|option| !option.trim_start_matches('-').starts_with("device-lib-dir="));
        Self { post_link, translator }
    }

    /// Makes the images of one module, in a temporary folder of their own.
    pub fn finish(&self, bitcode: &[u8]) -> Result<Vec<Image>, Error> {
        let folder = tempfile::Builder::new().prefix("syclink-").tempdir().map_err(Error::Temporary)?;
        let folder = folder.path();
        fs::write(folder.join(MODULE), bitcode).map_err(Error::Temporary)?;
        self.post_link.run(folder, MODULE, TABLE)?;
        let table = read_text(folder, TABLE, FileTable::parse)?;
        let rows = (0..table.code.len()).into_par_iter().with_max_len(1);
        rows.map(|row| self.image(folder, &table, row)).collect::<Vec<_>>().into_iter().collect()
    }

    fn image(&self, folder: &Path, table: &FileTable, row: usize) -> Result<Image, Error> {
        let mut file = table.code[row].clone();
        if let Some(translator) = &self.translator {
            file += ".spv";
            translator.run(folder, &table.code[row], &file)?;
        }
        let code = fs::read(folder.join(&file)).map_err(|cause| bad_output(&file, cause))?;
        let mut image = Image { code, ..Image::default() };
        if let Some(files) = &table.properties {
            image.properties = read_text(folder, &files[row], property::parse)?;
        }
        if let Some(files) = &table.symbols {
            image.entries =
                read_text(folder, &files[row], |text| io::Result::Ok(text.lines().map(Into::into).collect()))?;
        }
        Ok(image)
    }
}

impl Tool {
    /// Runs in `folder`, because the tools give commas and bars in their file names a meaning.
    fn run(&self, folder: &Path, input: &str, output: &str) -> Result<(), Error> {
        let cannot_start = |cause| Error::Start { program: self.program.clone(), cause };
        let result = Command::new(std::path::absolute(&self.program).map_err(cannot_start)?)
            .args(&self.options)
            .args(["-o", output, input])
            .current_dir(folder)
            .stdin(Stdio::null())
            .output()
            .map_err(cannot_start)?;
        if result.status.success() {
            return Ok(());
        }
        // The linker gives its own warning about undefined functions.
        let printed = String::from_utf8_lossy(&result.stderr);
        let lines: Vec<_> = printed.lines().filter(|line| !line.starts_with("warning: Undefined function")).collect();
        Err(Error::Failed { program: self.program.clone(), status: result.status, message: lines.join("\n") })
    }
}

fn read_text<T, E>(folder: &Path, file: &str, parse: impl FnOnce(&str) -> Result<T, E>) -> Result<T, Error>
where
    E: std::error::Error + Send + Sync + 'static,
{
    let text = fs::read_to_string(folder.join(file)).map_err(|cause| bad_output(file, cause))?;
    parse(&text).map_err(|cause| bad_output(file, cause))
}

fn bad_output(file: &str, cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::Output { file: file.into(), cause: cause.into() }
}
