//! Many turns through the daemon, the desktop service and real apps, under a seeded schedule of faults.
//!
//! In each round every host plays one turn at once, and one round in four has a fault. The seed fixes the
//! faults, their targets and their delays; where in a turn each lands is up to the machine.

mod fault;
mod footprint;
mod ledger;
mod seat;
mod stage;
mod tally;

use std::time::Instant;

use clap::Parser;

use crate::fault::Fault;
use crate::footprint::Footprint;
use crate::seat::SEATS;
use crate::stage::Stage;
use crate::tally::Tally;

/// Until each connection has swept its refs a few times, memory is still climbing to its working size.
const TURNS_TO_JUDGE_MEMORY: u32 = 1000;

#[derive(Parser)]
struct Options {
    #[arg(long, default_value_t = 2000, value_parser = clap::value_parser!(u32).range(40..))]
    turns: u32,
    /// [default: a random one, which is printed]
    #[arg(long)]
    seed: Option<u64>,
}

fn main() {
    let options = Options::parse();
    rig::lift_time_limit();
    let seed = options.seed.unwrap_or_else(|| fastrand::u64(..1_000_000));
    let rounds = (options.turns as usize).div_ceil(SEATS);
    println!("{} turns on {SEATS} hosts, seed {seed}", rounds * SEATS);

    let (start, mut random) = (Instant::now(), fastrand::Rng::with_seed(seed));
    let (mut stage, mut tally) = (Stage::set(), Tally::default());
    let mut footprints = Vec::new();
    Footprint::print_head();
    for tenth in 0..10 {
        let end = rounds * (tenth + 1) / 10;
        for round in rounds * tenth / 10..end {
            // A restart would hide a leak, so what is measured is no longer killed in the second half.
            stage.play_round(round, Fault::draw(&mut random, tenth >= 5), &mut tally);
        }
        let footprint = Footprint::of(&stage.desktop);
        footprint.print(end * SEATS, start.elapsed());
        footprints.push(footprint);
    }
    let landings = stage.strike();

    tally.print(&landings);
    tally.check(&landings);
    footprints.iter().for_each(Footprint::check_refs);
    let (warm, last) = (&footprints[5], &footprints[9]);
    warm.check_counts(last);
    if options.turns >= TURNS_TO_JUDGE_MEMORY {
        warm.check_memory(last);
    } else {
        println!("\nMemory is judged only in runs of {TURNS_TO_JUDGE_MEMORY} turns or more.");
    }
    println!("\npassed in {:.0?}", start.elapsed());
}
