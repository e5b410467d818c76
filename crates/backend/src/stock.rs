//! What the stock tools do for a link: delegated images, and what only they know.

use crate::error::Error;
use crate::identity::Identity;
use crate::process::Runner;
use crate::tool::{Tool, WorkFolder};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use std::sync::OnceLock;
use syclink_cache::{CacheKey, Digest, EntryKind};
use syclink_formats::file_table::FileTable;
use syclink_formats::image::Image;
use syclink_formats::property;
use syclink_plan::{DeviceOptions, Invocation};

/// The tools take a few seconds at most for a module of this size.
const BRIEF_INPUT_BYTES: usize = 1 << 20;

const MODULE: &str = "module.bc";
const TABLE: &str = "image.table";

fn table_for(device: Option<&str>) -> String {
    device.map_or(TABLE.into(), |device| format!("{device},{TABLE}"))
}

/// The programs that turn a linked module into images.
pub struct StockTools<'a> {
    runner: &'a Runner<'a>,
    post_link: Tool,
    translator: Option<Tool>,
    identity: OnceLock<Option<Identity>>,
}

/// The files of one image.
#[derive(Serialize, Deserialize)]
struct ImageFiles {
    code: ByteBuf,
    properties: String,
    symbols: String,
}

impl<'a> StockTools<'a> {
    /// The `program` of `sycl-post-link`, and `llvm-spirv` unless the images are to stay bitcode.
    pub fn new(
        runner: &'a Runner<'a>,
        program: &str,
        options: &DeviceOptions,
        translator: Option<&Invocation>,
    ) -> Self {
        // The linker makes the images of the bfloat16 libraries itself.
        let options = DeviceOptions {
            bfloat16_folder: None,
            ..options.clone()
        };
        Self {
            runner,
            post_link: Tool::new(program, options.to_arguments()),
            translator: translator.map(Tool::from),
            identity: OnceLock::new(),
        }
    }

    /// Turns a module of SPIR-V into bitcode, with the options that the compiler driver would use.
    pub fn convert_to_bitcode(&self, spirv: &[u8]) -> Result<Vec<u8>, Error> {
        const INPUT: &str = "module.spv";
        const OPTIONS: &str =
            "--spirv-preserve-auxdata --spirv-target-env=SPV-IR --spirv-builtin-format=global";
        let folder = WorkFolder::new()?;
        folder.write(INPUT, spirv)?;
        let program = self.post_link.program.with_file_name("spirv-to-ir-wrapper");
        let tool = Tool::new(program, ["-llvm-spirv-opts", OPTIONS]);
        self.run(&tool, &folder, ["-o", MODULE, INPUT], spirv.len())?;
        folder.read(MODULE, &tool)
    }

    /// Makes the images of one module. With a `device`, only those that it can run.
    pub fn finish(&self, bitcode: &[u8], device: Option<&str>) -> Result<Vec<Image>, Error> {
        let key = self.key(EntryKind::Delegated, device, bitcode);
        let rows = self
            .runner
            .cache
            .get_or(key, || self.split(bitcode, device))?;
        let mut images = Vec::new();
        for row in rows {
            let properties = property::parse(&row.properties)
                .map_err(|cause| self.post_link.bad_output("a property file", cause))?;
            images.push(Image {
                code: row.code.into_vec(),
                properties,
                entries: row.symbols.lines().map(Into::into).collect(),
            });
        }
        Ok(images)
    }

    fn split(&self, bitcode: &[u8], device: Option<&str>) -> Result<Vec<ImageFiles>, Error> {
        let folder = WorkFolder::new()?;
        folder.write(MODULE, bitcode)?;
        let files = ["-o", &table_for(device), MODULE];
        self.run(&self.post_link, &folder, files, bitcode.len())?;
        let table = self.table(&folder)?;
        // All rows are finished first, so that the error does not depend on the threads.
        let rows: Vec<_> = (0..table.code.len())
            .into_par_iter()
            .with_max_len(1)
            .map(|row| self.row(&folder, &table, row))
            .collect();
        rows.into_iter().collect()
    }

    /// The kernels of a module, in IR text, that the toolchain's table of devices allows on
    /// `device`.
    pub fn kernels_fit_for(&self, device: &str, module: &str) -> Result<Vec<String>, Error> {
        let key = self.key(EntryKind::Toolchain, Some(device), module.as_bytes());
        self.runner.cache.get_or(key, || {
            let folder = WorkFolder::new()?;
            folder.write(MODULE, module.as_bytes())?;
            let tool = Tool::new(
                &self.post_link.program,
                ["-split=kernel", "-symbols", "-properties"],
            );
            self.run(
                &tool,
                &folder,
                ["-o", &table_for(Some(device)), MODULE],
                module.len(),
            )?;
            let lists = self.table(&folder)?.symbols.into_iter().flatten();
            lists
                .map(|list| Ok(self.text(&folder, &list)?.trim_end().into()))
                .collect()
        })
    }

    /// Has `llvm-link` write the bitcode of an old LLVM in today's form.
    pub fn upgrade(&self, bitcode: &[u8]) -> Result<Vec<u8>, Error> {
        let key = self.key(EntryKind::Toolchain, None, bitcode);
        let upgraded = self.runner.cache.get_or(key, || {
            let folder = WorkFolder::new()?;
            folder.write(MODULE, bitcode)?;
            let tool = Tool::new(
                self.post_link.program.with_file_name("llvm-link"),
                ["--suppress-warnings"],
            );
            self.run(&tool, &folder, ["-o", "new.bc", MODULE], bitcode.len())?;
            folder.read("new.bc", &tool).map(ByteBuf::from)
        });
        upgraded.map(ByteBuf::into_vec)
    }

    fn key(&self, kind: EntryKind, device: Option<&str>, input: &[u8]) -> Option<CacheKey> {
        self.identity()
            .map(|identity| CacheKey::new(kind, &(identity, device, Digest::of(input))))
    }

    /// A tool that cannot be read will not start either, and its failure then says why.
    fn identity(&self) -> Option<Identity> {
        if self.identity.get().is_none() {
            // Not under the cell's lock: a thread that waits for parallel work may take up another
            // call of this.
            let identity = self
                .runner
                .identify([&self.post_link].into_iter().chain(&self.translator));
            _ = self.identity.set(identity.ok().flatten());
        }
        *self.identity.get()?
    }

    fn run(
        &self,
        tool: &Tool,
        folder: &WorkFolder,
        files: [&str; 3],
        input_bytes: usize,
    ) -> Result<(), Error> {
        let mut command = tool.command(folder, self.runner.environment_for(self.identity()));
        command.args(files);
        let slot = self.runner.slot(input_bytes)?;
        let mut result = if input_bytes <= BRIEF_INPUT_BYTES {
            self.runner.run_brief(command, &slot)
        } else {
            self.runner.run(command, &slot)
        };
        if let Err(Error::Failed { message, .. }) = &mut result {
            // The linker gives its own warning about undefined functions.
            let lines = message
                .lines()
                .filter(|line| !line.starts_with("warning: Undefined function"));
            *message = Vec::from_iter(lines).join("\n");
        }
        result.map(drop)
    }

    fn text(&self, folder: &WorkFolder, name: &str) -> Result<String, Error> {
        String::from_utf8(folder.read(name, &self.post_link)?)
            .map_err(|cause| self.post_link.bad_output(name, cause))
    }

    fn table(&self, folder: &WorkFolder) -> Result<FileTable, Error> {
        FileTable::parse(&self.text(folder, TABLE)?)
            .map_err(|cause| self.post_link.bad_output(TABLE, cause))
    }

    fn row(&self, folder: &WorkFolder, table: &FileTable, row: usize) -> Result<ImageFiles, Error> {
        let file = &table.code[row];
        let mut code = folder.read(file, &self.post_link)?;
        if let Some(translator) = &self.translator {
            let output = format!("{file}.spv");
            self.run(translator, folder, ["-o", &output, file], code.len())?;
            code = folder.read(&output, translator)?;
        }
        let text = |files: &Option<Vec<String>>| match files {
            Some(files) => self.text(folder, &files[row]),
            None => Ok(String::new()),
        };
        Ok(ImageFiles {
            code: code.into(),
            properties: text(&table.properties)?,
            symbols: text(&table.symbols)?,
        })
    }
}
