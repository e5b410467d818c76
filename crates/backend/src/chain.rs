//! The stock tools from a module to the wrapper object, as the self-check runs them.

use crate::error::Error;
use crate::identity::Identity;
use crate::process::Runner;
use crate::tool::{Tool, WorkFolder};

const TEXT: &str = "module.ll";
const MODULE: &str = "module.bc";
const TABLE: &str = "image.table";
const WRAPPER: &str = "wrapper.bc";
const OBJECT: &str = "wrapper.o";

/// The tools with their options. The translator is left out, so the images hold bitcode.
#[derive(Debug)]
pub struct StockChain {
    /// `llvm-link`, which also assembles IR text.
    pub linker: Tool,
    /// `sycl-post-link`.
    pub post_link: Tool,
    /// `clang-offload-wrapper`.
    pub wrapper: Tool,
    /// What compiles the wrapper's bitcode.
    pub wrapper_compiler: Tool,
}

/// What the tools made.
#[derive(Debug)]
pub struct ChainOutput {
    /// The module, in the toolchain's own bitcode.
    pub module: Vec<u8>,
    /// The wrapper object.
    pub object: Vec<u8>,
}

impl StockChain {
    /// All that decides the output: the contents of the tools and of their libraries, and their
    /// options.
    pub fn identity(&self, runner: &Runner<'_>) -> Option<Identity> {
        runner
            .identify([
                &self.linker,
                &self.post_link,
                &self.wrapper,
                &self.wrapper_compiler,
            ])
            .ok()?
    }

    /// Links a module that is given as IR text. `identity` is that of the tools, if the result is
    /// to be kept.
    pub fn link(
        &self,
        text: &str,
        identity: Option<Identity>,
        runner: &Runner<'_>,
    ) -> Result<ChainOutput, Error> {
        let folder = WorkFolder::new()?;
        let run = |tool: &Tool, files: &[&str]| {
            let mut command = tool.command(&folder, runner.environment_for(identity));
            command.args(files);
            runner.run(command, &runner.slot(text.len())?)
        };
        folder.write(TEXT, text.as_bytes())?;
        run(&self.linker, &[TEXT, "-o", MODULE])?;
        run(&self.post_link, &["-o", TABLE, MODULE])?;
        run(&self.wrapper, &[&format!("-o={WRAPPER}"), "-batch", TABLE])?;
        run(&self.wrapper_compiler, &["-o", OBJECT, WRAPPER])?;
        let module = folder.read(MODULE, &self.linker)?;
        Ok(ChainOutput {
            module,
            object: folder.read(OBJECT, &self.wrapper_compiler)?,
        })
    }
}
