//! The parsers of text, for the fuzzer. They run and open nothing.

use crate::linker_line::LinkerLine;
use crate::{response_file, script};

/// Reads a linker script, and the same text as a linker's response file. `None` if it is no script.
pub fn read_script(text: &str) -> Option<()> {
    LinkerLine::parse(&response_file::split(text));
    script::parse(text).map(drop)
}
