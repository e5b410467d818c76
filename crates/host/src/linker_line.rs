//! The arguments of the host linker, as far as they decide what it reads and writes.

/// Options that take a value, which may be the next argument. Other options have none, or only a
/// joined one.
const WITH_VALUE: &str = "A a audit auxiliary b c call-graph-ordering-file dT default-script \
    defsym depaudit dependency-file dynamic-linker dynamic-list e entry error-handling-script \
    exclude-libs export-dynamic-symbol export-dynamic-symbol-list F f filter fini format G gpsize \
    h hash-style I image-base init just-symbols L l library library-path m Map mllvm O o oformat \
    orphan-handling out-implib output P plugin plugin-opt R reproduce require-defined \
    retain-symbols-file rpath rpath-link script section-start soname sort-section \
    symbol-ordering-file sysroot T Tbss Tdata thread-count Tldata-segment trace-symbol \
    Trodata-segment Ttext Ttext-segment u undefined undefined-glob unresolved-symbols \
    version-script wrap Y y z";
/// The same for gold, lld and mold. An option that neither list has costs a trial link if its value
/// is the next argument.
const OTHERS_WITH_VALUE: &str = "compress-debug-sections compress-sections debug-layout \
    error-limit icf icf-iterations incremental-base keep-unique max-cache-size pack-dyn-relocs \
    print-symbol-counts remap-inputs remap-inputs-file section-ordering-file shuffle-sections \
    spare-dynamic-tags split-stack-adjust-size target2 thinlto-cache-dir thinlto-cache-policy \
    thinlto-jobs time-trace-granularity why-extract why-live";

/// The options in force where an input is named.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct InputMode {
    pub static_only: bool,
    pub whole_archive: bool,
    pub as_needed: bool,
    /// Between `--start-lib` and `--end-lib`, where an object acts as an archive's member.
    pub lazy: bool,
    /// After `--format=binary`, where a file is just data.
    pub raw: bool,
    /// Inputs with the same number are searched until nothing changes.
    pub group: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum InputName {
    Path(String),
    /// What follows `-l`.
    Library(String),
    /// A linker script that may be in a library folder.
    Script(String),
}

/// What a linker's arguments say of its inputs and its output.
#[derive(Debug, Default)]
pub struct LinkerLine {
    pub(crate) inputs: Vec<(InputName, InputMode)>,
    /// The library folders.
    pub folders: Vec<String>,
    pub(crate) sysroot: String,
    /// Symbols that are needed from the start.
    pub(crate) undefined: Vec<String>,
    pub(crate) wrapped: Vec<String>,
    /// The value of `-o`.
    pub output: Option<String>,
    pub(crate) dependency_file: Option<String>,
    /// Whether the output is an object, as after `-r`.
    pub relocatable: bool,
    pub(crate) shared: bool,
    /// Files that the linker reads, and that hold no code.
    pub(crate) other_files: Vec<String>,
    /// Whether symbols are made or needed in a way that the prediction of members does not follow.
    pub(crate) has_unknown_symbols: bool,
    /// What the user has the linker print on standard output.
    pub(crate) prints_trace: bool,
    pub(crate) prints_symbols: bool,
    pub(crate) prints_map: bool,
}

impl LinkerLine {
    /// Whether it has `-lNAME`.
    pub fn names_library(&self, name: &str) -> bool {
        self.inputs
            .iter()
            .any(|(input, _)| matches!(input, InputName::Library(used) if used == name))
    }

    /// Reads the arguments, whose response files have been expanded.
    pub fn parse(arguments: &[String]) -> Self {
        let mut line = Self::default();
        let mut mode = InputMode::default();
        let mut saved = Vec::new();
        let mut words = arguments.iter().map(String::as_str);
        while let Some(word) = words.next() {
            let Some((name, value)) = option(word, &mut words) else {
                line.inputs.push((InputName::Path(word.into()), mode));
                continue;
            };
            match name {
                "l" | "library" => line.inputs.push((InputName::Library(value.into()), mode)),
                "T" | "script" => line.inputs.push((InputName::Script(value.into()), mode)),
                "L" | "library-path" => line.folders.push(value.into()),
                "sysroot" => line.sysroot = value.into(),
                "u" | "undefined" | "require-defined" | "e" | "entry" => {
                    line.undefined.push(value.into())
                }
                "wrap" => line.wrapped.push(value.into()),
                "o" | "output" => line.output = Some(value.into()),
                "version-script" | "dynamic-list" | "retain-symbols-file" => {
                    line.other_files.push(value.into())
                }
                "defsym" => match value.split_once('=') {
                    Some((_, target)) if is_symbol(target) => line.undefined.push(target.into()),
                    _ => line.has_unknown_symbols = true,
                },
                "just-symbols" | "undefined-glob" | "remap-inputs" => {
                    line.has_unknown_symbols = true
                }
                "t" | "trace" | "verbose" => line.prints_trace = true,
                "y" | "trace-symbol" => line.prints_symbols = true,
                "M" | "print-map" | "cref" => line.prints_map = true,
                "Map" => line.prints_map |= value == "-" || value.starts_with("/dev/"),
                "dependency-file" => line.dependency_file = Some(value.into()),
                "r" | "i" | "Ur" | "relocatable" => {
                    line.relocatable = true;
                    mode.static_only = true;
                }
                "shared" | "Bshareable" => line.shared = true,
                "Bstatic" | "static" | "dn" | "non_shared" => mode.static_only = true,
                "Bdynamic" | "dy" | "call_shared" => mode.static_only = false,
                "whole-archive" | "no-whole-archive" => {
                    mode.whole_archive = name == "whole-archive"
                }
                "as-needed" | "no-as-needed" => mode.as_needed = name == "as-needed",
                "b" | "format" => mode.raw = value == "binary",
                "(" | "start-group" => mode.group = Some(line.inputs.len()),
                ")" | "end-group" => mode.group = None,
                "start-lib" => {
                    mode.lazy = true;
                    mode.group = Some(line.inputs.len());
                }
                "end-lib" => {
                    mode.lazy = false;
                    mode.group = None;
                }
                "push-state" => saved.push(mode),
                "pop-state" => {
                    mode = InputMode {
                        group: mode.group,
                        ..saved.pop().unwrap_or(mode)
                    }
                }
                _ => {}
            }
        }
        line
    }
}

/// The name and value of an option; `None` for a file. Long options take one dash or two.
fn option<'a>(
    word: &'a str,
    rest: &mut impl Iterator<Item = &'a str>,
) -> Option<(&'a str, &'a str)> {
    let short = word.strip_prefix('-')?;
    let long = short.strip_prefix('-').unwrap_or(short);
    let takes_value = |name| {
        WITH_VALUE
            .split(' ')
            .chain(OTHERS_WITH_VALUE.split(' '))
            .any(|known| known == name)
    };
    Some(match long.split_once('=') {
        None if takes_value(long) => (long, rest.next().unwrap_or_default()),
        Some((name, value)) if name.len() > 1 && takes_value(name) => (name, value),
        // This also reads `-export-dynamic` as `-e xport-dynamic`: harmless, as nothing defines
        // such a symbol.
        _ if short.starts_with(['l', 'L', 'T', 'o', 'u', 'e', 'y'])
            && !short.starts_with("end-") =>
        {
            short.split_at(1)
        }
        _ if short == "bbinary" || short.starts_with("belf") || short == "bdefault" => {
            short.split_at(1)
        }
        _ => (long, ""),
    })
}

/// Whether an expression of the linker is just the name of a symbol.
fn is_symbol(expression: &str) -> bool {
    let is_part = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    !expression.starts_with(|letter: char| letter.is_ascii_digit())
        && expression.chars().all(is_part)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::response_file::split;

    #[test]
    fn takes_every_spelling() {
        let line = LinkerLine::parse(&split(
            "-La -L b --library-path=c -library-path d -L=/e -lk -l k --library=k -l:k.a -Tx.ld \
            -Ttext=0 -uf -u g --undefined=h -soname n.so -rpath dir --version-script v.map -z now \
            a.o -o one -otwo",
        ));
        assert_eq!(line.folders, ["a", "b", "c", "d", "=/e"]);
        let libraries = ["k", "k", "k", ":k.a"].map(|name| InputName::Library(name.into()));
        let names: Vec<InputName> = line.inputs.into_iter().map(|(name, _)| name).collect();
        assert_eq!(
            names,
            [
                &libraries[..],
                &[
                    InputName::Script("x.ld".into()),
                    InputName::Path("a.o".into())
                ]
            ]
            .concat()
        );
        assert_eq!(
            (line.undefined, line.output),
            (split("f g h"), Some("two".into()))
        );
    }

    #[test]
    fn a_value_is_no_input() {
        let line = LinkerLine::parse(&split(
            "--icf all -bbinary blob -belf64-x86-64 --build-id a.o",
        ));
        let inputs = line.inputs.into_iter().map(|(name, mode)| (name, mode.raw));
        assert!(inputs.eq([
            (InputName::Path("blob".into()), true),
            (InputName::Path("a.o".into()), false)
        ]));
    }

    #[test]
    fn tracks_modes() {
        let line = LinkerLine::parse(&split(
            "-Bstatic --push-state -Bdynamic -whole-archive -( a --pop-state b -) c",
        ));
        let modes = line
            .inputs
            .iter()
            .map(|(_, mode)| (mode.static_only, mode.whole_archive, mode.group));
        assert!(modes.eq([
            (false, true, Some(0)),
            (true, false, Some(0)),
            (true, false, None)
        ]));
    }
}
