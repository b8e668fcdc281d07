//! The `rubblestep` command.

fn main() {}
