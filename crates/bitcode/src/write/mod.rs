#![allow(missing_docs, unused)]
mod selection;
pub use selection::*;
pub fn write(selection: &Selection<'_>) -> Vec<u8> {
    todo!()
}
