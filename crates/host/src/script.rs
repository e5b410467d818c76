//! Linker scripts, as far as they name inputs and symbols.

use crate::linker_line::InputName;

/// A command of a script that affects the inputs.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Statement {
    /// Files, each with whether it is inside `AS_NEEDED`.
    Inputs {
        names: Vec<(InputName, bool)>,
        group: bool,
    },
    Folder(String),
    Undefined(Vec<String>),
    /// It assigns to symbols, which may need others or define what others need.
    Assignment,
    /// It names an object among the sections of the output. GNU ld then reads that object.
    OtherObject,
}

/// Reads what matters and skips the rest, which the linker checks. `None` if the text cannot be a
/// script.
pub(crate) fn parse(text: &str) -> Option<Vec<Statement>> {
    let mut tokens = Tokens(text).peekable();
    let mut plausible = tokens.peek().is_none();
    let mut statements = Vec::new();
    while let Some(token) = tokens.next() {
        plausible |= matches!(token, "(" | "{" | ";" | "INCLUDE");
        let opens = matches!(
            token,
            "INPUT" | "STARTUP" | "GROUP" | "SEARCH_DIR" | "EXTERN" | "ENTRY"
        );
        if token == "INCLUDE" {
            let names = vec![(InputName::Script(unquote(tokens.next()?).into()), false)];
            statements.push(Statement::Inputs {
                names,
                group: false,
            });
        } else if opens && tokens.next_if_eq(&"(").is_some() {
            plausible = true;
            let words = list(&mut tokens)?.into_iter();
            statements.push(match token {
                "SEARCH_DIR" => Statement::Folder(words.map(|(word, _)| word).next()?.into()),
                "EXTERN" | "ENTRY" => {
                    Statement::Undefined(words.map(|(word, _)| word.into()).collect())
                }
                _ => {
                    let names = words
                        .map(|(word, as_needed)| (name(word), as_needed))
                        .collect();
                    Statement::Inputs {
                        names,
                        group: token == "GROUP",
                    }
                }
            });
        } else if token.ends_with(".o") && !token.contains('*') {
            statements.push(Statement::OtherObject);
        } else if token.contains('=') && statements.last() != Some(&Statement::Assignment) {
            statements.push(Statement::Assignment);
        }
    }
    plausible.then_some(statements)
}

/// The words up to the closing parenthesis, each with whether it is nested.
fn list<'a>(tokens: &mut impl Iterator<Item = &'a str>) -> Option<Vec<(&'a str, bool)>> {
    let mut words = Vec::new();
    let mut depth = 0usize;
    loop {
        match tokens.next()? {
            ")" if depth == 0 => return Some(words),
            ")" => depth -= 1,
            "(" => depth += 1,
            "," | "AS_NEEDED" => {}
            word => words.push((unquote(word), depth > 0)),
        }
    }
}

fn name(word: &str) -> InputName {
    match word.strip_prefix("-l") {
        Some(library) => InputName::Library(library.into()),
        None => InputName::Path(word.into()),
    }
}

fn unquote(word: &str) -> &str {
    word.trim_matches('"')
}

struct Tokens<'a>(&'a str);

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let is_punctuation = |character| "(){};,".contains(character);
        let mut text = self.0.trim_start();
        while text.starts_with("/*") || text.starts_with('#') {
            let end = if text.starts_with('#') { "\n" } else { "*/" };
            let (_comment, rest) = text.split_once(end)?;
            text = rest.trim_start();
        }
        let length = match text.chars().next()? {
            '"' => text[1..].find('"')? + 2,
            first if is_punctuation(first) => 1,
            _ => text
                .find(|next: char| next.is_whitespace() || is_punctuation(next))
                .unwrap_or(text.len()),
        };
        let (token, rest) = text.split_at(length);
        self.0 = rest;
        Some(token)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_inputs_folders_and_symbols() {
        let text = "/* INPUT(no.a) */\r\nOUTPUT_FORMAT(elf64-x86-64) SEARCH_DIR(\"=/a b\");\r\n\
            GROUP ( \"x y.a\", AS_NEEDED(-lz) w.o ) EXTERN(f g) SECTIONS { .text : { *(.text) } }";
        let names = vec![
            (InputName::Path("x y.a".into()), false),
            (InputName::Library("z".into()), true),
            (InputName::Path("w.o".into()), false),
        ];
        let expected = [
            Statement::Folder("=/a b".into()),
            Statement::Inputs { names, group: true },
            Statement::Undefined(vec!["f".into(), "g".into()]),
        ];
        assert_eq!(parse(text).unwrap(), expected);
    }

    #[test]
    fn rejects_other_text() {
        assert_eq!(parse("just some words"), None);
        assert_eq!(parse("INPUT(a.o"), None);
        assert_eq!(parse(" /* nothing */ "), Some(Vec::new()));
    }
}
