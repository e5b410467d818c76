//! The programs that compile one image for a device.

use crate::device_list;
use crate::environment::Environment;
use crate::error::Error;
use crate::process::Runner;
use crate::slots::Slot;
use crate::tool::{Tool, WorkFolder};
use serde::{Deserialize, Serialize};
use std::process::Command;
use syclink_formats::image::FILE_STEM;
use syclink_plan::BackEnd;

/// The starts of lines that back ends print when all is well.
const CHATTER: [&str; 3] = [
    "Build succeeded",
    "Compilation from IR - skipping loading of FCL",
    // The compiler driver chooses that option, not the user.
    "fatbinary warning : option 'image' has been deprecated",
];

/// The programs that turn an image into native code, one after another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AotCompiler {
    /// The options of each name its files.
    pub(crate) steps: Vec<Tool>,
    /// The image, then the output of each step. The names start with [`FILE_STEM`].
    pub(crate) files: Vec<String>,
    /// What the code is for, as the user names it.
    pub(crate) device: String,
}

/// What a back end makes of one image.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct NativeCode {
    #[serde(with = "serde_bytes")]
    pub code: Vec<u8>,
    /// The warnings and remarks of each step that had any. They are shown again when the code is
    /// fetched.
    pub messages: Vec<String>,
}

impl AotCompiler {
    /// Finds the programs of a plan's back end.
    pub fn new(back_end: &BackEnd, device: &str) -> Self {
        Self {
            steps: back_end.steps.iter().map(Tool::from).collect(),
            files: back_end.files.clone(),
            device: device_list::named_in(back_end).unwrap_or(device).into(),
        }
    }

    /// `isolation` is the environment that the result's key covers. A back end without a key sees
    /// all of the user's.
    pub(crate) fn compile(
        &self,
        image: &[u8],
        isolation: Option<&Environment>,
        runner: &Runner<'_>,
        slot: &Slot<'_>,
    ) -> Result<NativeCode, Error> {
        let _step = tracing::debug_span!("back end").entered();
        let folder = WorkFolder::new()?;
        folder.write(&self.files[0], image)?;
        let environment = isolation.unwrap_or(&runner.environment);
        for (name, content) in &environment.files {
            folder.write(name, content)?;
        }
        let mut native = NativeCode {
            code: Vec::new(),
            messages: Vec::new(),
        };
        for (step, output) in self.steps.iter().zip(&self.files[1..]) {
            let command = if environment.is_for_debugging() {
                in_users_folder(step, &folder)
            } else {
                step.command(&folder, isolation)
            };
            let printed = runner.run(command, slot)?;
            let message = without_chatter(&printed);
            if !message.is_empty() {
                native.messages.push(message);
            }
            // Some tools report success after a full disk has cut their output. Writing one more
            // byte shows whether the disk is full.
            folder.write(&format!("{output}.room"), &[0])?;
            native.code = folder.read(output, step)?;
            if native.code.is_empty() {
                return Err(step.bad_output(output, "it is empty"));
            }
        }
        Ok(native)
    }
}

/// The command of a step that keeps the user's current folder and environment, for its dumps.
fn in_users_folder(step: &Tool, folder: &WorkFolder) -> Command {
    let stem = folder.path().join(FILE_STEM);
    let mut command = Command::new(&step.program);
    command.args(
        step.options
            .iter()
            .map(|option| option.replace(FILE_STEM, &stem.to_string_lossy())),
    );
    command.env("TMPDIR", folder.path());
    command
}

fn without_chatter(printed: &str) -> String {
    let is_chatter = |line: &str| CHATTER.iter().any(|start| line.starts_with(start));
    let lines = printed
        .lines()
        .filter(|line| !line.is_empty() && !is_chatter(line));
    Vec::from_iter(lines).join("\n")
}
