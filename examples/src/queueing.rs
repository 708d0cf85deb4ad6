//! Customers who arrive at random and wait for one of some servers: M/M/c, or M/D/c.

use std::path::PathBuf;

use desk_game::prelude::*;
use desk_game::stats::{Acquire, Free, Granted, Replications, ResetMeasures, Resource, Seconds};
use desk_game::{Error, Report, Result};

/// Simulate a queue, and compare its mean wait with theory.
#[derive(Clone, Debug, clap::Args)]
pub struct Flags {
    /// How many servers there are
    #[arg(long, value_name = "C", default_value_t = 2, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    servers: u32,
    /// Customers a second
    #[arg(long, value_name = "RATE", default_value_t = 1.5, value_parser = crate::between(1e-6, 1e6), allow_negative_numbers = true)]
    arrival: f64,
    /// Customers a second that one busy server finishes
    #[arg(long, value_name = "RATE", default_value_t = 1.0, value_parser = crate::between(1e-6, 1e6), allow_negative_numbers = true)]
    service: f64,
    /// Make every service take the same time
    #[arg(long)]
    deterministic: bool,
    /// How many independent runs to make
    #[arg(long, value_name = "R", default_value_t = 30, value_parser = clap::value_parser!(u32).range(2..=1_000_000))]
    replications: u32,
    /// How many customers each run is expected to measure. The default grows with the load
    #[arg(long, value_name = "N", value_parser = crate::between(100.0, 1e9))]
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

/// Stands for all the customers: it asks for a server as each arrives, and frees it when that one is served.
#[derive(Clone, Serialize, Deserialize)]
struct Customers {
    servers: Id,
    gap: f64,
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

/// The mean wait by Erlang's C formula, or by Pollaczek and Khinchine's. M/D/c has no closed form.
fn theory(&Flags { servers, arrival, service, deterministic, .. }: &Flags) -> Option<f64> {
    let (offered, count) = (arrival / service, f64::from(servers));
    let blocked =
        (1..=servers).fold(1.0, |blocked, n| offered * blocked / (f64::from(n) + offered * blocked));
    let wait = blocked / (1.0 - offered / count * (1.0 - blocked)) / (count * service - arrival);
    if deterministic { (servers == 1).then_some(wait / 2.0) } else { Some(wait) }
}

/// Runs it.
pub fn run(flags: Flags) -> Result<Report> {
    let Flags { servers, arrival, service, deterministic, .. } = flags;
    let load = arrival / (f64::from(servers) * service);
    if load >= 1.0 {
        return Err(Error::other(format!(
            "the queue is unstable: {arrival} customers arrive a second and at most {} are served, so the wait \
             grows without end; lower --arrival, or raise --servers or --service",
            f64::from(servers) * service
        )));
    }
    // About this many customers come before a queue has forgotten that it began empty.
    let memory = load / (1.0 - load.sqrt()).powi(2) + arrival / service;
    let (warm_up, measured) = (10.0 * memory, flags.customers.unwrap_or((100.0 * memory).clamp(1e5, 5e6)));
    if warm_up > 2e7 {
        return Err(Error::other(format!(
            "at a load of {load} the queue needs {warm_up:.0} customers to warm up, and the limit is 20 million; \
             lower --arrival"
        )));
    }
    let [begin, end] =
        [warm_up, warm_up + measured].map(|count| Time::from_nanos((count / arrival * 1e9) as u64));
    if end > Time::from_secs(8_000_000_000) {
        return Err(Error::other(
            "the run would outlast the clock; give both rates for a longer unit of time",
        ));
    }
    let model = |seed| -> Result<_> {
        let mut world =
            World::builder().kind::<Resource>().kind::<Customers>().seed(seed).threads(1).build()?;
        let id = world.spawn(Resource::new(servers))?;
        world.spawn(Customers {
            servers: id,
            gap: 1.0 / arrival,
            service: 1.0 / service,
            is_deterministic: deterministic,
        })?;
        world.door().broadcast(begin, ResetMeasures);
        world.advance_to(end)?;
        let servers = world.get::<Resource>(id).ok_or_else(|| Error::other("the servers are gone"))?;
        Ok([
            ("mean_wait", servers.waits().mean()),
            ("wait_95", servers.waits().quantile(0.95)),
            ("queue_length", servers.waiting().mean(end)),
            ("utilisation", servers.utilisation(end)),
        ])
    };
    let outcomes = Replications::new(flags.replications)
        .seed(flags.seed)
        .pool(crate::pool(flags.threads))
        .progress(true)
        .run(model)?;
    flags.csv.iter().try_for_each(|path| outcomes.write_csv(path))?;
    let (mut report, interval) = (Report::default(), |name| outcomes.interval(name, 0.95));
    report.set("mean_wait", interval("mean_wait").map(|it| it.mean));
    report.set("ci95", interval("mean_wait").map(|it| it.half_width)).set("theory", theory(&flags));
    for name in ["wait_95", "queue_length", "utilisation"] {
        report.set(name, interval(name).map(|it| it.mean));
    }
    Ok(report)
}
