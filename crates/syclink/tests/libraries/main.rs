//! The tests of library crates that need installed tools. Those in the crates themselves need none.

mod bitcode;
mod host_linkers;
mod stock_tools;
