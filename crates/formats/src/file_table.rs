//! The table in which `sycl-post-link` names its outputs: a line of titles, then a line for each
//! image.

use std::iter;

/// The files of each image, by column. All columns are equally long.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileTable {
    /// The bitcode files.
    pub code: Vec<String>,
    /// The `.prop` files, if they were asked for.
    pub properties: Option<Vec<String>>,
    /// The `.sym` files, if they were asked for.
    pub symbols: Option<Vec<String>>,
}

/// Text that is not a file table.
#[derive(Debug, thiserror::Error)]
pub enum FileTableError {
    /// The first line is wrong.
    #[error("expected column titles such as [Code|Properties|Symbols], found '{0}'")]
    Titles(String),
    /// The line with this number is wrong.
    #[error("line {0} does not have one file for each column")]
    Row(usize),
}

impl FileTable {
    /// Reads a table.
    pub fn parse(text: &str) -> Result<Self, FileTableError> {
        let mut lines = text.lines();
        let (properties, symbols) = match lines.next().unwrap_or_default() {
            "[Code]" => (false, false),
            "[Code|Properties]" => (true, false),
            "[Code|Symbols]" => (false, true),
            "[Code|Properties|Symbols]" => (true, true),
            other => return Err(FileTableError::Titles(other.into())),
        };
        let mut table = Self {
            code: Vec::new(),
            properties: properties.then(Vec::new),
            symbols: symbols.then(Vec::new),
        };
        for (line, number) in lines.zip(2..) {
            let mut cells = line.split('|');
            let columns = iter::once(&mut table.code)
                .chain(&mut table.properties)
                .chain(&mut table.symbols);
            for column in columns {
                column.push(cells.next().ok_or(FileTableError::Row(number))?.into());
            }
            if cells.next().is_some() {
                return Err(FileTableError::Row(number));
            }
        }
        Ok(table)
    }

    /// Writes the table.
    pub fn to_text(&self) -> String {
        let mut titles = vec!["Code"];
        let mut columns = vec![&self.code];
        if let Some(files) = &self.properties {
            titles.push("Properties");
            columns.push(files);
        }
        if let Some(files) = &self.symbols {
            titles.push("Symbols");
            columns.push(files);
        }
        let mut text = format!("[{}]\n", titles.join("|"));
        for row in 0..self.code.len() {
            let cells = Vec::from_iter(columns.iter().map(|files| files[row].as_str()));
            text += &cells.join("|");
            text.push('\n');
        }
        text
    }
}

/// The text of a `.sym` file: the entries of an image, each on a line.
pub fn symbol_list(entries: &[impl AsRef<str>]) -> String {
    let mut text = String::new();
    for entry in entries {
        text += entry.as_ref();
        text.push('\n');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tables_read_and_write_back() {
        for text in [
            "[Code]\n",
            "[Code|Symbols]\na b.bc|a b.sym\n",
            "[Code|Properties|Symbols]\na|b|c\nd|e|f\n",
        ] {
            assert_eq!(FileTable::parse(text).unwrap().to_text(), text);
        }
        let table = FileTable::parse("[Code|Symbols]\na|b\n").unwrap();
        assert_eq!(
            (table.properties, table.symbols),
            (None, Some(vec!["b".into()]))
        );
    }

    #[test]
    fn ragged_rows_are_refused() {
        assert!(matches!(
            FileTable::parse("[Code|Symbols]\na|b\nc\n"),
            Err(FileTableError::Row(3))
        ));
        assert!(matches!(
            FileTable::parse("[Code]\na|b\n"),
            Err(FileTableError::Row(2))
        ));
        assert!(matches!(
            FileTable::parse("a|b\n"),
            Err(FileTableError::Titles(_))
        ));
    }
}
