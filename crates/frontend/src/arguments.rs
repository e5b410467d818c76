//! The arguments of a compiler driver in the manner of GCC.

/// Options with which the driver stops before the link, or only prints information.
const NO_LINK: &str = "-c --compile -S --assemble -E --preprocess -M --dependencies -MM \
    --user-dependencies -fsyntax-only --precompile --analyze -emit-ast -fsycl-device-only \
    -fsycl-help --offload-device-only -### --version -dumpversion -dumpmachine -help --help \
    --help-hidden";

/// Options whose value is the next argument, and could be taken for an input or for another option.
const SEPARATE_VALUE: &str = "-o --output -x --language -L --library-directory -l -T -u -e -z -B \
    -I -D -U -MF -MT -MQ -MJ -include -imacros -isystem -iquote -idirafter -isysroot --sysroot \
    -target -mllvm -rpath --config --param -Xlinker --for-linker -Xclang -Xassembler \
    -Xpreprocessor -Xs -Xspirv-translator -Xdevice-post-link";
const SEPARATE_VALUE_PREFIXES: [&str; 4] = [
    "-Xsycl-target-",
    "-Xopenmp-target",
    "-Xarch_",
    "-Xoffload-linker",
];

/// An option with its separate value, or an input.
#[derive(Clone, Debug)]
pub(crate) struct DriverArgument {
    pub word: String,
    pub value: Option<String>,
}

impl DriverArgument {
    pub fn words(&self) -> impl Iterator<Item = String> {
        std::iter::once(&self.word).chain(&self.value).cloned()
    }

    pub fn is_file(&self) -> bool {
        self.word == "-" || !self.word.starts_with('-')
    }

    pub fn names_output(&self) -> bool {
        self.short("-o").is_some() || self.word.starts_with("--output")
    }

    /// The value of an option such as `-L`, joined to it or not.
    pub fn short(&self, option: &str) -> Option<&str> {
        self.word
            .strip_prefix(option)
            .map(|joined| self.value.as_deref().unwrap_or(joined))
    }

    /// The words that a linker would get in its place.
    pub fn as_for_linker(&self) -> Vec<String> {
        self.for_linker().unwrap_or_else(|| self.words().collect())
    }

    /// What the driver would pass to the linker for an option that is meant for it.
    pub fn for_linker(&self) -> Option<Vec<String>> {
        if let Some(list) = self.word.strip_prefix("-Wl,") {
            let words = list.split(',').filter(|word| !word.is_empty());
            return Some(words.map(Into::into).collect());
        }
        if matches!(self.word.as_str(), "-Xlinker" | "--for-linker") {
            return Some(vec![self.value.clone()?]);
        }
        let library = self.short("-l")?;
        Some(vec![format!("-l{library}")])
    }
}

#[derive(Clone, Debug)]
pub(crate) struct DriverArguments(pub Vec<DriverArgument>);

impl DriverArguments {
    pub fn group(words: Vec<String>) -> Self {
        let mut words = words.into_iter();
        let mut arguments = Vec::new();
        while let Some(word) = words.next() {
            let separate = word.starts_with('-')
                && (SEPARATE_VALUE.split(' ').any(|option| option == word)
                    || SEPARATE_VALUE_PREFIXES
                        .iter()
                        .any(|prefix| word.starts_with(prefix)));
            if !word.is_empty() {
                arguments.push(DriverArgument {
                    value: if separate { words.next() } else { None },
                    word,
                });
            }
        }
        Self(arguments)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &DriverArgument> {
        self.0.iter()
    }

    pub fn words(&self) -> Vec<String> {
        self.iter().flat_map(DriverArgument::words).collect()
    }

    pub fn has(&self, option: &str) -> bool {
        self.iter().any(|given| given.word == option)
    }

    /// Which of two opposite options comes last.
    pub fn switch(&self, on: &str, off: &str) -> Option<bool> {
        self.iter()
            .rev()
            .find(|given| given.word == on || given.word == off)
            .map(|given| given.word == on)
    }

    pub fn stops_early(&self) -> bool {
        let only_prints = |word: &str| word.starts_with("-print-") || word.starts_with("--print-");
        NO_LINK.split(' ').any(|option| self.has(option))
            || self.iter().any(|given| only_prints(&given.word))
    }

    pub fn links(&self) -> bool {
        self.iter()
            .any(|argument| argument.is_file() || argument.for_linker().is_some())
            && !self.stops_early()
    }
}

/// Adds options to a driver's arguments. Words before the first option may belong to a launcher, as
/// in `ccache icpx`.
pub fn add_options(words: &mut Vec<String>, options: impl IntoIterator<Item = impl Into<String>>) {
    let first_option = words
        .iter()
        .position(|word| word.starts_with('-'))
        .unwrap_or(words.len());
    words.splice(
        first_option..first_option,
        options.into_iter().map(Into::into),
    );
}

/// Whether a program of this name is a linker.
pub fn is_linker(name: &str) -> bool {
    name == "ld" || name.starts_with("ld.")
}
