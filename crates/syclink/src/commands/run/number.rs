//! The types of numbers that `syclink run` takes, and lists of them as text.

use syclink_plan::Result;
use syclink_runtime::Argument;

/// The most memory of one argument.
const MAX_BYTES: usize = 16 << 30;

/// A type of numbers.
#[derive(Clone, Copy, Debug)]
pub struct NumberType {
    name: &'static str,
    pub size: usize,
    parse: fn(&str) -> Option<Vec<u8>>,
    show: fn(&[u8]) -> String,
    pub argument: fn(&[u8]) -> Argument<'static>,
}

macro_rules! types {
    ($($number:ident)*) => {
        [$(NumberType {
            name: stringify!($number),
            size: size_of::<$number>(),
            parse: |text| text.parse::<$number>().ok().map(|number| number.to_le_bytes().into()),
            show: |bytes| bytemuck::pod_read_unaligned::<$number>(bytes).to_string(),
            argument: |bytes| bytemuck::pod_read_unaligned::<$number>(bytes).into(),
        }),*]
    };
}

const TYPES: [NumberType; 10] = types!(i8 i16 i32 i64 u8 u16 u32 u64 f32 f64);

impl NumberType {
    pub fn named(name: &str) -> Result<Self, String> {
        if let Some(ty) = TYPES.into_iter().find(|ty| ty.name == name) {
            return Ok(ty);
        }
        let known = TYPES.map(|ty| ty.name).join(", ");
        Err(format!("'{name}' is not one of {known}"))
    }

    /// Numbers with commas or white space between them.
    pub fn list(self, text: &str) -> Result<Vec<u8>, String> {
        if self.name.starts_with('f') && has_decimal_commas(text) {
            return Err(
                "its commas could be decimal commas; write 1.5 for one number, or 1, 5 for two"
                    .into(),
            );
        }
        let numbered = (1..).zip(text.lines().map(str::trim));
        let lines = Vec::from_iter(numbered.filter(|(_, line)| !line.is_empty()));
        // As in an array in C, every line but the last may end with a comma. If only some do, a
        // table lacks a cell.
        let are_continued = lines
            .iter()
            .rev()
            .skip(1)
            .all(|(_, line)| line.ends_with(','));
        let mut bytes = Vec::new();
        for &(number, line) in &lines {
            let place = |cause: String| {
                if lines.len() > 1 {
                    format!("line {number}: {cause}")
                } else {
                    cause
                }
            };
            let cells = match line.strip_suffix(',') {
                Some(cells) if are_continued => cells,
                _ => line,
            };
            for cell in cells.split(',') {
                if cell.trim().is_empty() {
                    return Err(place("a number is missing beside a comma".into()));
                }
                for word in cell.split_whitespace() {
                    bytes.extend(self.number(word).map_err(place)?);
                }
            }
            if has_digit_groups(line) {
                return Err(place(
                    "its commas could separate thousands; write 1000 for one number, or 1, 0 for \
                    two"
                    .into(),
                ));
            }
        }
        if bytes.is_empty() {
            Err("there is no number".into())
        } else {
            Ok(bytes)
        }
    }

    fn number(self, word: &str) -> Result<Vec<u8>, String> {
        let name = self.name;
        let shown = word.escape_debug();
        let bytes = (self.parse)(word)
            .ok_or_else(|| format!("'{shown}' is not a number of type {name}"))?;
        // Parsing rounds a float that is out of range to infinity or to zero.
        let is_not_zero = word
            .split(['e', 'E'])
            .next()
            .is_some_and(|digits| digits.contains(|digit| matches!(digit, '1'..='9')));
        if is_not_zero && matches!((self.show)(&bytes).trim_start_matches('-'), "inf" | "0") {
            return Err(format!("'{shown}' is out of the range of {name}"));
        }
        Ok(bytes)
    }

    pub fn bytes_of(self, count: &str) -> Result<usize, String> {
        let bytes = count
            .parse::<usize>()
            .ok()
            .and_then(|count| count.checked_mul(self.size));
        bytes
            .filter(|bytes| (1..=MAX_BYTES).contains(bytes))
            .ok_or_else(|| format!("'{count}' is not a count of 1 or more, within 16 GiB"))
    }

    pub fn show(self, bytes: &[u8]) -> String {
        Vec::from_iter(bytes.chunks_exact(self.size).map(self.show)).join(" ")
    }
}

/// Whether there are several words, some with one comma between digits, and nothing shows that
/// commas only separate.
fn has_decimal_commas(text: &str) -> bool {
    let words = Vec::from_iter(text.split_whitespace());
    let has_one_inside = |word: &&str| {
        word.split_once(',').is_some_and(|(whole, fraction)| {
            !whole.is_empty()
                && !fraction.contains(',')
                && fraction.starts_with(|first: char| first.is_ascii_digit())
        })
    };
    let is_line = words.len() > 1 || text.ends_with('\n');
    is_line
        && !text.contains('.')
        && words.iter().any(has_one_inside)
        && words
            .iter()
            .filter(|word| word.contains(','))
            .all(has_one_inside)
}

/// Whether a comma comes before three digits that nobody would write for a number of their own, as
/// in `1,050`.
fn has_digit_groups(line: &str) -> bool {
    let digits = |cell: &str| cell.bytes().take_while(u8::is_ascii_digit).count();
    line.split(',')
        .skip(1)
        .any(|cell| cell.starts_with('0') && digits(cell) == 3)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(ty: &str, text: &str) -> Result<String, String> {
        let ty = NumberType::named(ty).unwrap();
        ty.list(text).map(|bytes| ty.show(&bytes))
    }

    #[test]
    fn takes_lists_and_tables_as_people_write_them() {
        for text in [
            "1,2,3,4",
            "1, 2\r\n\r\n3, 4\r\n",
            "1.0,2\n3,4\n",
            "1,2,\n3,4",
            "1\t2 3e0\n4",
        ] {
            assert_eq!(read("f32", text).unwrap(), "1 2 3 4", "{text}");
        }
        assert_eq!(
            [read("i32", "1,5\n2,25\n"), read("f32", "1,5")],
            [Ok("1 5 2 25".into()), Ok("1 5".into())]
        );
        assert_eq!(read("f32", "inf 0e9 -0.0").unwrap(), "inf 0 -0");
    }

    #[test]
    fn names_what_is_ambiguous_or_lost() {
        let refused = [
            ("f32", "1,5\n2,25\n3\n", "decimal commas"),
            ("i32", "1,050", "thousands"),
            ("i32", "1,2,3\n4,,6", "line 2: a number is missing"),
            ("i32", "1,2,\n4,5,6\n7,8,9", "line 1: a number is missing"),
            ("f32", "1e50", "out of the range of f32"),
            ("f64", "-1e-400", "out of the range of f64"),
        ];
        for (ty, text, cause) in refused {
            assert!(
                read(ty, text).is_err_and(|message| message.contains(cause)),
                "{text}"
            );
        }
    }
}
