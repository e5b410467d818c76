//! Finds the files that a shell script around a tool depends on, if the script shows them all.
//!
//! It does if it names each file in plain words, or from its own folder. A script that takes a
//! value from the environment, from a file or from another program could run anything.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const SHELLS: [&str; 3] = ["sh", "bash", "dash"];
/// Commands that run text, fetch a value, or change what a later name means.
const OPAQUE_COMMANDS: [&str; 9] = [
    ".",
    "source",
    "eval",
    "read",
    "mapfile",
    "readarray",
    "printenv",
    "xargs",
    "module",
];
/// The commands with which a script finds its own folder.
const FINDS_OWN_FOLDER: [&str; 4] = ["dirname", "readlink", "realpath", "cd"];
/// Variables that the shell sets, or that the tool's environment has.
const KNOWN_VARIABLES: [&str; 5] = ["BASH_SOURCE", "PPID", "PATH", "LD_LIBRARY_PATH", "TMPDIR"];

/// The files and folders that a script names. `None` if it may depend on others.
pub(crate) fn named_paths(script: &Path, text: &str) -> Option<BTreeSet<PathBuf>> {
    let (first_line, commands) = text.split_once('\n')?;
    let mut interpreter_words = first_line.split([' ', '/']);
    if !interpreter_words.any(|word| SHELLS.contains(&word.trim())) {
        return None;
    }
    let lines = commands
        .lines()
        .map(str::trim)
        .filter(|line| !line.starts_with('#'));
    let commands = Vec::from_iter(lines).join("\n");
    if !is_transparent(&commands) {
        return None;
    }
    let words = read_words(&commands);
    let mut paths = BTreeSet::new();
    for word in words.iter().filter(|word| word.contains('/')) {
        // In `"$own/tool"` the word `/tool` counts from the script's folder.
        let beside_script = script.with_file_name(word.trim_start_matches('/'));
        paths.extend(beside_script.canonicalize());
        // The tool runs in an empty folder, where a relative path leads nowhere.
        if word.starts_with('/') {
            paths.extend(Path::new(word).canonicalize());
        }
    }
    // A bare word may be a command, in a folder that the script enters or puts on `PATH`.
    let mut folders = Vec::from_iter(paths.iter().filter(|path| path.is_dir()).cloned());
    folders.push(script.with_file_name(""));
    for word in words.iter().filter(|word| !word.contains('/')) {
        let places = folders
            .iter()
            .map(|folder| folder.join(word))
            .chain(which::which(word));
        for place in places {
            if place.is_file() {
                paths.extend(place.canonicalize());
            }
        }
    }
    Some(paths)
}

/// Whether the commands take no value from a place that the script does not name.
fn is_transparent(commands: &str) -> bool {
    let is_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let mut starts = commands
        .split(['\n', ';', '&', '|', '(', '{'])
        .filter_map(command_name);
    if commands.contains(['`', '~'])
        || commands.contains("/*")
        || starts.any(|command| OPAQUE_COMMANDS.contains(&command))
    {
        return false;
    }
    commands.match_indices('$').all(|(dollar, _)| {
        let after = &commands[dollar + 1..];
        if let Some(inner) = after.strip_prefix('(') {
            return inner
                .split_whitespace()
                .next()
                .is_some_and(|command| FINDS_OWN_FOLDER.contains(&command));
        }
        let name = after
            .trim_start_matches(['{', '!', '#'])
            .split(|letter| !is_name(letter))
            .next()
            .unwrap_or_default();
        let is_argument = name.bytes().all(|byte| byte.is_ascii_digit());
        // A script that sets a variable of the user's may well use the user's value first.
        let is_own =
            commands[..dollar].contains(&format!("{name}=")) && std::env::var_os(name).is_none();
        is_argument || is_own || KNOWN_VARIABLES.contains(&name)
    })
}

/// The first word that is no keyword.
fn command_name(command: &str) -> Option<&str> {
    const KEYWORDS: [&str; 7] = ["if", "then", "else", "elif", "while", "do", "!"];
    let mut words = command.split_whitespace();
    words.find(|word| !KEYWORDS.contains(word))
}

/// The words of commands, and the texts that they quote, without the files that they only write.
fn read_words(commands: &str) -> Vec<&str> {
    let is_separator = |letter: char| letter.is_whitespace() || "\"'$(){}=;:<|&".contains(letter);
    let mut words = Vec::new();
    for (number, mut part) in commands.split('>').enumerate() {
        // The word after `>` is a file that is written.
        if number > 0 {
            part = &part[length_of_first_word(part)..];
        }
        words.extend(part.split(is_separator));
        words.extend(part.split(['"', '\'']));
    }
    words.retain(|word| !word.is_empty());
    words
}

fn length_of_first_word(text: &str) -> usize {
    let start = text.len() - text.trim_start_matches(' ').len();
    let is_end = |letter: char| letter.is_whitespace() || letter == ';';
    text[start..]
        .find(is_end)
        .map_or(text.len(), |end| start + end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_script_that_shows_its_files_is_read() {
        let paths =
            |commands: &str| named_paths("/bin/tool".as_ref(), &format!("#!/bin/sh\n{commands}\n"));
        let program = Path::new("/bin/cat").canonicalize().unwrap();
        let plain = [
            r#"exec /bin/cat "$@""#,
            "cat $1 > /bin/ls",
            r#"own=$(dirname "$0"); "${own}/cat" # no $1"#,
        ];
        for commands in plain {
            let found = paths(commands).unwrap();
            assert!(
                found.contains(&program) && !found.iter().any(|path| path.ends_with("ls")),
                "{commands}"
            );
        }
        let opaque = [
            "exec $TOOL",
            "${TOOL:-cat}",
            "$(cat /which)",
            "`a`",
            ". /etc/env; cat",
            "~/cat",
            "/opt/*/cat",
        ];
        for commands in opaque {
            assert_eq!(paths(commands), None, "{commands}");
        }
        assert_eq!(
            named_paths(
                "/bin/tool".as_ref(),
                "#!/usr/bin/env python3\nimport tool\n"
            ),
            None
        );
    }
}
