//! Customers who arrive at random and wait for one of some servers: M/M/c, or M/D/c.

use std::ops::Range;
use std::path::PathBuf;

use desk_game::prelude::*;
use desk_game::stats::{Acquire, Free, Granted, Replications, ResetMeasures, Resource, Seconds};
use desk_game::{Error, Files, Report, Result};

/// Simulate a queue, and compare its mean wait with theory.
#[derive(Clone, Debug, clap::Args)]
pub struct Flags {
    /// How many servers there are
    #[arg(long, value_name = "C", default_value_t = 2, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    servers: u32,
    /// Customers a second
    #[arg(long, value_name = "RATE", default_value_t = 1.5, value_parser = desk_examples::between(1e-6, 1e6), allow_negative_numbers = true)]
    arrival: f64,
    /// Customers a second that one busy server finishes
    #[arg(long, value_name = "RATE", default_value_t = 1.0, value_parser = desk_examples::between(1e-6, 1e6), allow_negative_numbers = true)]
    service: f64,
    /// Make every service take the same time
    #[arg(long)]
    deterministic: bool,
    /// How many independent runs to make
    #[arg(long, value_name = "R", default_value_t = 30, value_parser = clap::value_parser!(u32).range(2..=1_000_000))]
    replications: u32,
    /// How many customers each run is expected to measure. The default grows with the load
    #[arg(long, value_name = "N", value_parser = desk_examples::between(100.0, 1e9))]
    customers: Option<f64>,
    /// Seed the random streams
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Work on this many threads, rather than one for each core. Results do not change
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Write a row for each replication
    #[arg(long, value_name = "F")]
    csv: Option<PathBuf>,
}

/// One object stands for all customers. It asks for a server at each arrival, and frees it after the service.
#[derive(Clone, Serialize, Deserialize)]
struct Customers {
    servers: Id,
    /// The mean time between arrivals, in seconds.
    gap: f64,
    /// The mean service time, in seconds.
    service: f64,
    is_deterministic: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct Arrive;

impl Customers {
    fn await_next(&self, cx: &mut Context<Self>) {
        cx.after(cx.random(Seconds(Exponential(self.gap))), Arrive);
    }
}

impl Object for Customers {
    fn define(kind: &mut Kind<Self>) {
        kind.on("arrive", |customers, Arrive, cx| {
            cx.send(customers.servers, Acquire::new());
            customers.await_next(cx);
        });
        kind.on("granted", |customers, _: Granted, cx| {
            let share = if customers.is_deterministic { 1.0 } else { cx.random(Exponential(1.0)) };
            cx.reply_after(Duration::from_secs_f64(share * customers.service), Free);
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.await_next(cx);
    }
}

impl Flags {
    /// The share of their time for which the servers are busy.
    fn load(&self) -> f64 {
        self.arrival / (f64::from(self.servers) * self.service)
    }

    /// The mean wait by Erlang's C formula, or by Pollaczek and Khinchine's. M/D/c has no closed form.
    fn wait_in_theory(&self) -> Option<f64> {
        let offered = self.arrival / self.service;
        // Erlang's B formula, by its recurrence on the number of servers.
        let mut blocked = 1.0;
        for servers in 1..=self.servers {
            blocked = offered * blocked / (f64::from(servers) + offered * blocked);
        }
        let chance_of_waiting = blocked / (1.0 - self.load() * (1.0 - blocked));
        let wait = chance_of_waiting / (f64::from(self.servers) * self.service - self.arrival);
        if self.deterministic { (self.servers == 1).then_some(wait / 2.0) } else { Some(wait) }
    }

    /// The time to measure: from the end of the warm-up to the end of a replication.
    fn measured_time(&self) -> Result<Range<Time>> {
        let load = self.load();
        if load >= 1.0 {
            return Err(Error::other(format!(
                "the queue is unstable: {} customers arrive a second and at most {} are served, so the wait \
                 grows without end; lower --arrival, or raise --servers or --service",
                self.arrival,
                f64::from(self.servers) * self.service
            )));
        }
        // About this many customers come before a queue has forgotten that it began empty.
        let memory = load / (1.0 - load.sqrt()).powi(2) + self.arrival / self.service;
        let warm_up = 10.0 * memory;
        if warm_up > 2e7 {
            return Err(Error::other(format!(
                "at a load of {load} the queue needs {warm_up:.0} customers to warm up, and the limit is 20 \
                 million; lower --arrival"
            )));
        }
        let measured = self.customers.unwrap_or((100.0 * memory).clamp(1e5, 5e6));
        let time_of = |customers: f64| Time::from_nanos((customers / self.arrival * 1e9) as u64);
        let end = time_of(warm_up + measured);
        if end > Time::from_secs(8_000_000_000) {
            return Err(Error::other(
                "the run would outlast the clock; give both rates for a longer unit of time",
            ));
        }
        Ok(time_of(warm_up)..end)
    }
}

/// One replication.
fn simulate(flags: &Flags, measured: &Range<Time>, seed: u64) -> Result<[(&'static str, f64); 4]> {
    let mut world = World::builder().kind::<Resource>().kind::<Customers>().seed(seed).threads(1).build()?;
    let servers = world.spawn(Resource::new(flags.servers))?;
    world.spawn(Customers {
        servers,
        gap: 1.0 / flags.arrival,
        service: 1.0 / flags.service,
        is_deterministic: flags.deterministic,
    })?;
    world.door().broadcast(measured.start, ResetMeasures);
    world.advance_to(measured.end)?;
    let servers = world.get::<Resource>(servers).ok_or_else(|| Error::other("the servers are gone"))?;
    Ok([
        ("mean_wait", servers.waits().mean()),
        ("wait_95", servers.waits().quantile(0.95)),
        ("queue_length", servers.waiting().mean(measured.end)),
        ("utilisation", servers.utilisation(measured.end)),
    ])
}

/// Runs the replications, and reports their means.
pub fn run(flags: Flags) -> Result<Report> {
    if let Some(path) = &flags.csv {
        Files::default().writes("--csv", path).check()?;
    }
    let measured = flags.measured_time()?;
    let outcomes = Replications::new(flags.replications)
        .seed(flags.seed)
        .pool(desk_examples::pool(flags.threads))
        .progress(true)
        .run(|seed| simulate(&flags, &measured, seed))?;
    if let Some(path) = &flags.csv {
        outcomes.write_csv(path)?;
    }
    let mut report = Report::default();
    let wait = outcomes.interval("mean_wait", 0.95);
    report.set("mean_wait", wait.map(|interval| interval.mean));
    report.set("ci95", wait.map(|interval| interval.half_width));
    report.set("theory", flags.wait_in_theory());
    for name in ["wait_95", "queue_length", "utilisation"] {
        report.set(name, outcomes.interval(name, 0.95).map(|interval| interval.mean));
    }
    Ok(report)
}
