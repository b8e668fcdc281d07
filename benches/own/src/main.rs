//! The benchmarks that need no peer. `docs/performance.md` says what each measures.

mod collapse;
mod counts;
mod mods;
mod times;

use anyhow::{Result, bail};

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["collapse", file] => collapse::measure(file),
        ["counts"] => counts::check(),
        ["counts", "--save"] => counts::save(),
        ["mods"] => mods::measure(),
        ["once", job] => counts::run_once(job),
        ["rollback"] => times::rollback(),
        ["sizes"] => times::sizes(),
        ["wreck"] => times::wreck(),
        _ => bail!(
            "usage: cargo speed (collapse FILE.vox | counts [--save] | mods | once JOB | rollback | sizes | wreck)"
        ),
    }
}
