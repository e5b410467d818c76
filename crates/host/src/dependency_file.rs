//! Corrects the rules for `make` that a linker writes under `--dependency-file`.

/// Replaces or removes a file in the rules for `make` that a linker wrote.
pub(crate) fn replace_dependency(rules: &str, file: &str, replacement: Option<&str>) -> String {
    let escape = |path: &str| {
        path.replace(' ', "\\ ")
            .replace('#', "\\#")
            .replace('$', "$$")
    };
    let replacement = replacement.map(escape);
    // lld escapes names; GNU ld and mold do not.
    let mut rules = rules.to_owned();
    for file in [&escape(file), file] {
        rules = match &replacement {
            Some(replacement) => rules.replace(file, replacement),
            None => rules.replace(&format!("\n{file}:\n"), "").replace(file, ""),
        };
    }
    rules
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn temporaries_leave_the_dependency_file() {
        let rules = "app: \\\n  a.o \\\n  /t\\ d/w.o\n\na.o:\n\n/t\\ d/w.o:\n";
        assert_eq!(
            replace_dependency(rules, "/t d/w.o", None),
            "app: \\\n  a.o \\\n  \n\na.o:\n"
        );
        assert_eq!(
            replace_dependency("app: /t/b.o\n\n/t/b.o:\n", "/t/b.o", Some("b c.o")),
            "app: b\\ c.o\n\nb\\ c.o:\n"
        );
    }
}
