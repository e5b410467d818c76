//! Comparing modules by the text that LLVM prints for them.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::process::{Command, Stdio};

/// Pipes bytes through a program, which must succeed without a warning.
pub fn run(program: &str, arguments: &[&str], input: &[u8]) -> Vec<u8> {
    let mut command = Command::new(program);
    command
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command
        .spawn()
        .unwrap_or_else(|error| panic!("cannot start {program}: {error}"));
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    let messages = String::from_utf8_lossy(&output.stderr);
    // `opt` has no back end for SPIR, and needs none here.
    let quiet = messages
        .lines()
        .all(|line| line.is_empty() || line.contains("failed to create target machine"));
    assert!(
        output.status.success() && quiet,
        "{program}: {}\n{messages}",
        output.status
    );
    output.stdout
}

/// Verifies two modules and gives the first line in which they differ. Local names, the order of
/// uses, and suffixes that tell equal structs apart do not count.
pub fn first_difference(original: &[u8], copy: &[u8]) -> Option<String> {
    let original = canonical_lines(original);
    let copy = canonical_lines(copy);
    let index = (0..original.len().max(copy.len()))
        .find(|&index| original.get(index) != copy.get(index))?;
    let line = |lines: &[String]| lines.get(index).cloned().unwrap_or_default();
    Some(format!(
        "original: {}\ncopy:     {}",
        line(&original),
        line(&copy)
    ))
}

fn canonical_lines(bitcode: &[u8]) -> Vec<String> {
    let text = String::from_utf8(run(
        "opt",
        &["-S", "-passes=verify", "-discard-value-names"],
        bitcode,
    ))
    .unwrap();
    let bodies: HashMap<_, _> = text
        .lines()
        .filter(|line| line.starts_with('%'))
        .filter_map(|line| line.split_once(" = type "))
        .collect();
    let mut structs = Structs {
        bodies,
        canonical: HashMap::new(),
    };
    let (definitions, others): (Vec<_>, Vec<_>) = text
        .lines()
        .map(|line| {
            structs.rename(
                line.split_once("; preds = ")
                    .map_or(line, |(label, _)| label),
            )
        })
        .partition(|line| line.starts_with('%'));
    BTreeSet::from_iter(definitions)
        .into_iter()
        .chain(others)
        .collect()
}

/// Names each struct by its name without suffixes and a hash of its fields.
struct Structs<'t> {
    bodies: HashMap<&'t str, &'t str>,
    canonical: HashMap<&'t str, String>,
}

impl<'t> Structs<'t> {
    fn rename(&mut self, mut line: &'t str) -> String {
        let mut renamed = String::new();
        while let Some(start) = line.find('%') {
            renamed.push_str(&line[..start]);
            line = &line[start..];
            let len = match line.strip_prefix("%\"") {
                Some(quoted) => quoted.find('"').map(|end| end + 3),
                None => line[1..]
                    .find(|c: char| !c.is_alphanumeric() && !"._-$".contains(c))
                    .map(|end| end + 1),
            };
            let name;
            (name, line) = line.split_at(len.unwrap_or(line.len()));
            renamed.push_str(&self.canonical_name(name));
        }
        renamed + line
    }

    fn canonical_name(&mut self, name: &'t str) -> String {
        let Some(&body) = self.bodies.get(name) else {
            return name.to_owned();
        };
        if !self.canonical.contains_key(name) {
            let mut hasher = DefaultHasher::new();
            self.rename(body).hash(&mut hasher);
            let mut stem = name.trim_end_matches('"');
            while let Some((shorter, _)) = stem
                .rsplit_once('.')
                .filter(|(_, suffix)| suffix.parse::<u64>().is_ok())
            {
                stem = shorter;
            }
            self.canonical
                .insert(name, format!("{stem}#{:x}", hasher.finish()));
        }
        self.canonical[name].clone()
    }
}
