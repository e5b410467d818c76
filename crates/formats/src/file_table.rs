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
pub enum ParseError {
    /// The first line is wrong.
    #[error("expected column titles such as [Code|Properties|Symbols], found '{0}'")]
    Titles(String),
    /// The line with this number is wrong.
    #[error("line {0} does not have one file for each column")]
    Row(usize),
}

impl FileTable {
    /// Reads a table.
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        let mut lines = text.lines();
        let (properties, symbols) = match lines.next().unwrap_or_default() {
            "[Code]" => (false, false),
            "[Code|Properties]" => (true, false),
            "[Code|Symbols]" => (false, true),
            "[Code|Properties|Symbols]" => (true, true),
            other => return Err(ParseError::Titles(other.into())),
        };
        let mut table = Self {
            code: Vec::new(),
            properties: properties.then(Vec::new),
            symbols: symbols.then(Vec::new),
        };
        for (line, number) in lines.zip(2..) {
            let mut cells = line.split('|');
            for column in iter::once(&mut table.code)
                .chain(&mut table.properties)
                .chain(&mut table.symbols)
            {
                column.push(cells.next().ok_or(ParseError::Row(number))?.into());
            }
            if cells.next().is_some() {
                return Err(ParseError::Row(number));
            }
        }
        Ok(table)
    }

    /// Writes the table.
    pub fn to_text(&self) -> String {
        let columns = [
            ("Code", Some(&self.code)),
            ("Properties", self.properties.as_ref()),
            ("Symbols", self.symbols.as_ref()),
        ];
        let (titles, columns): (Vec<_>, Vec<_>) = columns
            .into_iter()
            .filter_map(|(title, files)| Some((title, files?)))
            .unzip();
        let row = |index: usize| {
            columns
                .iter()
                .map(|files| &*files[index])
                .collect::<Vec<_>>()
                .join("|")
                + "\n"
        };
        iter::once(format!("[{}]\n", titles.join("|")))
            .chain((0..self.code.len()).map(row))
            .collect()
    }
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
            Err(ParseError::Row(3))
        ));
        assert!(matches!(
            FileTable::parse("[Code]\na|b\n"),
            Err(ParseError::Row(2))
        ));
        assert!(matches!(
            FileTable::parse("a|b\n"),
            Err(ParseError::Titles(_))
        ));
    }
}
