//! Deskhand and its peers, timed side by side through their real stdio interfaces.
//!
//! A wrong answer from Deskhand fails its row. A wrong or missing one from a peer is printed as such.

mod rows;
mod sample;
mod servers;
mod subjects;
mod table;

use std::path::PathBuf;
use std::process::{Command, ExitCode};

use clap::{Parser, ValueEnum};

use crate::rows::Row;
use crate::subjects::Subject;

#[derive(Parser)]
struct Bench {
    /// The rows to run [default: all]
    rows: Vec<Row>,
    /// The apps of `snapshot` and `click` [default: all]
    #[arg(long = "app")]
    apps: Vec<Subject>,
    /// Samples for each median. Something slow gets fewer: as many as fit in ten seconds
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// Time Deskhand alone
    #[arg(long)]
    no_peers: bool,
}

fn main() -> ExitCode {
    let bench = Bench::parse();
    rig::lift_time_limit();
    assert!(bench.no_peers || rig::isolate_network(), "peers run only without a network: use scripts/bench");
    table::print_head();
    for row in given_or_all(&bench.rows) {
        table::attempt(&name(row), || row.run(&bench));
    }
    ExitCode::from(u8::from(table::has_failures()))
}

fn given_or_all<T: ValueEnum>(given: &[T]) -> &[T] {
    if given.is_empty() { T::value_variants() } else { given }
}

fn name(value: &impl ValueEnum) -> String {
    value.to_possible_value().expect("no variant is hidden").get_name().to_owned()
}

/// A file among the installed peers.
fn peer(file: &str) -> PathBuf {
    let mut install = Command::new(rig::binary::workspace().join("scripts/install"));
    PathBuf::from(rig::process::output(install.args(["--where", "peers"])).trim_end()).join(file)
}
