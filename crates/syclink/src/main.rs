//! The syclink command.

fn main() {}
