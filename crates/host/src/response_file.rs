//! Response files, by the GNU rules that the compiler and the linkers share.

use std::ffi::OsString;
use syclink_plan::{Error, InFile, Reason, Result};

/// How deep response files may name each other. A cycle ends here too.
const MAX_NESTING: usize = 64;
/// How many words they may hold together. Files that name each other twice over would otherwise
/// take years.
const MAX_WORDS: usize = 1 << 22;
/// How often one may be read, for the same reason.
const MAX_FILES: usize = 1 << 16;

/// The words of a command, with those of its response files in their place.
pub fn expanded(arguments: &[OsString]) -> Result<Vec<String>> {
    expand(lossy(arguments))
}

/// Replaces each `@file` by the file's words. An argument that names no file stays, as it does for
/// the stock tools.
pub fn expand(arguments: impl IntoIterator<Item = String>) -> Result<Vec<String>> {
    let mut expanded = Vec::new();
    let mut files = 0;
    for argument in arguments {
        expand_into(argument, 0, &mut files, &mut expanded)?;
    }
    Ok(expanded)
}

fn expand_into(
    argument: String,
    depth: usize,
    files: &mut usize,
    expanded: &mut Vec<String>,
) -> Result<()> {
    let file = argument
        .strip_prefix('@')
        .and_then(|path| Some((path, std::fs::metadata(path).ok()?)));
    let Some((path, metadata)) = file else {
        expanded.push(argument);
        return Ok(());
    };
    if depth == MAX_NESTING {
        return Err(Error::file(
            path,
            format_args!("response files form a cycle, or nest over {MAX_NESTING} deep"),
        ));
    }
    *files += 1;
    if *files > MAX_FILES || expanded.len() > MAX_WORDS {
        return Err(Error::file(
            path,
            format_args!("over {MAX_FILES} response files, or {MAX_WORDS} words in them"),
        ));
    }
    // A pipe can be read only once, and the stock tools may yet need it.
    if !metadata.is_file() {
        return Err(Error::unsupported(
            Reason::ResponseFile,
            format_args!("@{path} is not a regular file"),
        ));
    }
    let bytes = std::fs::read(path).in_file(path)?;
    let text = String::from_utf8_lossy(&bytes);
    for word in split(text.strip_prefix('\u{feff}').unwrap_or(&text)) {
        expand_into(word, depth + 1, files, expanded)?;
    }
    Ok(())
}

/// Arguments as text. [`check_encoding`] finds out whether that has changed them.
pub fn lossy(arguments: &[OsString]) -> impl Iterator<Item = String> {
    arguments
        .iter()
        .map(|argument| argument.to_string_lossy().into_owned())
}

/// Declines words that were not UTF-8, on the command line or in a file.
pub fn check_encoding<'a>(words: impl IntoIterator<Item = &'a String>) -> Result<()> {
    for word in words {
        if word.contains(char::REPLACEMENT_CHARACTER) {
            return Err(Error::unsupported(
                Reason::Encoding,
                format_args!("{word:?} is not UTF-8"),
            ));
        }
    }
    Ok(())
}

/// Splits at white space. Either kind of quote joins words, and a backslash, in quotes too, escapes
/// what follows.
pub fn split(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            ' ' | '\t' | '\r' | '\n' if quote.is_none() => words.extend(word.take()),
            '\\' => word
                .get_or_insert_default()
                .push(characters.next().unwrap_or('\\')),
            '"' | '\'' if quote.is_none() => {
                word.get_or_insert_default();
                quote = Some(character);
            }
            _ if quote == Some(character) => quote = None,
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    words
}

/// The text of a response file that holds `words`.
pub(crate) fn join(words: &[String]) -> String {
    words
        .iter()
        .map(|word| format!("\"{}\"\n", word.replace('\\', "\\\\").replace('"', "\\\"")))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scratch::Scratch;

    #[test]
    fn splits_quotes_escapes_and_line_ends() {
        let text = "a.o\r\n\"b c.o\"\t'd \"e'.o f\\ g.o -L\"é\\\\\"x \"\" 'open";
        assert_eq!(
            split(text),
            ["a.o", "b c.o", "d \"e.o", "f g.o", "-Lé\\x", "", "open"]
        );
    }

    #[test]
    fn joined_words_come_back() {
        let words = ["a b", "\"", "\\", "it's", "$x\n", ""].map(String::from);
        assert_eq!(split(&join(&words)), words);
    }

    #[test]
    fn expands_nested_files_and_keeps_other_words() {
        let scratch = Scratch::new().unwrap();
        let inner = scratch.write("inner", "\u{feff}b.o\r\n").unwrap();
        let outer = scratch
            .write("outer", format!("a.o '@{inner}' '@{inner}'"))
            .unwrap();
        assert_eq!(
            expand([format!("@{outer}"), "@absent".into()]).unwrap(),
            ["a.o", "b.o", "b.o", "@absent"]
        );
    }

    #[test]
    fn names_the_file_in_a_cycle() {
        let scratch = Scratch::new().unwrap();
        let path = scratch.fresh("cycle");
        std::fs::write(&path, format!("'@{path}' '@{path}'")).unwrap();
        let result = expand([format!("@{path}")]);
        assert!(matches!(result, Err(Error::Message(text)) if text.starts_with(&path)));
    }
}
