//! Decodes every module in files of bitcode, fat objects and archives, and prints counts and times.
//!
//! ```text
//! cargo run --release -p syclink-bitcode --example corpus -- \
//!     [--bundle=ID] [--round-trip=N] FILE...
//! ```
//!
//! `--bundle` keeps only the code with one bundle id, such as `sycl-spir64-unknown-unknown`.
//! `--round-trip` also writes every Nth module again and compares what LLVM's `opt`, from `PATH`,
//! prints for both.

#[path = "../tests/bitcode/support/mod.rs"]
mod support;

use std::error::Error;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use support::{Decoded, device_modules, first_difference};
use syclink_bitcode::Bitcode;

#[derive(Default)]
struct Totals {
    modules: usize,
    bytes: usize,
    bodies: usize,
    instructions: usize,
    nodes: usize,
    opening: Duration,
    decoding: Duration,
    writing: Duration,
    round_trips: usize,
    failures: usize,
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut bundle = None;
    let mut round_trip = None;
    let mut paths = Vec::new();
    for argument in std::env::args().skip(1) {
        match argument.split_once('=') {
            Some(("--bundle", id)) => bundle = Some(id.to_owned()),
            Some(("--round-trip", step)) => {
                round_trip = Some(step.parse::<std::num::NonZero<usize>>()?)
            }
            _ => paths.push(argument),
        }
    }
    let mut totals = Totals::default();
    for path in paths {
        let file = std::fs::read(&path).map_err(|error| format!("{path}: {error}"))?;
        let modules = device_modules(&file, &|id| {
            bundle.as_ref().is_none_or(|wanted| wanted == id)
        });
        let modules = modules.map_err(|error| format!("{path}: {error}"))?;
        for (index, module) in modules.into_iter().enumerate() {
            let compare = round_trip.is_some_and(|step| totals.modules % step == 0);
            if let Err(error) = totals.add(module, compare) {
                totals.failures += 1;
                eprintln!("{path}, module {index}: {error}");
            }
        }
    }
    totals.print();
    Ok(if totals.failures == 0 && totals.modules > 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

impl Totals {
    fn add(&mut self, bytes: &[u8], compare: bool) -> Result<(), Box<dyn Error>> {
        self.modules += 1;
        self.bytes += bytes.len();
        timed(&mut self.opening, || Bitcode::open(bytes))?;
        let decoded = timed(&mut self.decoding, || Decoded::read(bytes))?;
        self.nodes += decoded.metadata.nodes.table.len();
        for body in decoded.bodies.iter().flatten() {
            self.bodies += 1;
            self.instructions += body.instructions.len();
            self.nodes += body.nodes.table.len();
        }
        if !compare {
            return Ok(());
        }
        self.round_trips += 1;
        let copy = timed(&mut self.writing, || decoded.rewrite());
        match first_difference(bytes, &copy) {
            Some(lines) => Err(format!("the copy differs\n{lines}").into()),
            None => Ok(()),
        }
    }

    fn print(&self) {
        let Self {
            modules,
            bodies,
            instructions,
            nodes,
            opening,
            decoding,
            writing,
            round_trips,
            failures,
            ..
        } = self;
        let megabytes = self.bytes as f64 / 1e6;
        print!("{modules} modules, {megabytes:.1} MB: ");
        println!("{bodies} bodies, {instructions} instructions, {nodes} nodes");
        println!("symbols alone: {opening:.1?}");
        println!(
            "everything:    {decoding:.1?}, {:.0} MB/s",
            megabytes / decoding.as_secs_f64()
        );
        println!("round trips:   {round_trips}, written in {writing:.1?}");
        println!("failures:      {failures}");
    }
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}
