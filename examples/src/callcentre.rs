//! A call centre as processes. A caller who finds all lines busy is blocked, and one who waits too long hangs
//! up. All times are exponential, so theory gives the exact answers to compare with.

use desk_core::process::prelude::*;
use desk_game::{Report, Result};

/// Simulate a call centre, and compare it with theory.
#[derive(Clone, Debug, clap::Args)]
pub struct Flags {
    /// How many agents answer calls
    #[arg(long, value_name = "C", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    agents: u32,
    /// How many callers can be on the line, served or waiting. The default is twice the agents
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    lines: Option<u32>,
    /// Calls per unit of time
    #[arg(long, value_name = "RATE", default_value_t = 10.0, value_parser = desk_examples::between(1e-6, 1e6), allow_negative_numbers = true)]
    arrival: f64,
    /// Calls that one busy agent finishes per unit of time
    #[arg(long, value_name = "RATE", default_value_t = 1.0, value_parser = desk_examples::between(1e-6, 1e6), allow_negative_numbers = true)]
    service: f64,
    /// The rate at which one waiting caller hangs up. With 0, nobody does
    #[arg(long, value_name = "RATE", default_value_t = 0.5, value_parser = desk_examples::between(0.0, 1e6), allow_negative_numbers = true)]
    patience: f64,
    /// How many calls each replication measures, after its warm-up
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(1..=1_000_000_000))]
    calls: u32,
    /// How many independent runs to make
    #[arg(long, value_name = "R", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    replications: u32,
    /// Seed the random streams
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Work on this many threads, rather than one for each core. Results do not change
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

/// Times are scaled so that calls come once a second. The results depend only on the ratios of the rates, and
/// the clock then has room and resolution for any of them.
#[derive(Clone, Serialize, Deserialize)]
struct Caller {
    agents: Id,
    mean_talk: f64,
    /// `None` for a caller who never hangs up.
    mean_patience: Option<f64>,
    is_measured: bool,
}

impl Process for Caller {
    async fn run(&mut self, p: Proc<Self>) {
        let patience = self.mean_patience.map_or(Duration::MAX, |mean| p.draw(Seconds(Exponential(mean))));
        let answer = p.acquire(self.agents).within(patience).await;
        if self.is_measured {
            p.record("blocked", matches!(answer, Err(NotServed::QueueFull)));
            p.record("abandoned", matches!(answer, Err(NotServed::GaveUp)));
        }
        if let Ok(_agent) = answer {
            p.hold(p.draw(Seconds(Exponential(self.mean_talk)))).await;
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Calls {
    caller: Caller,
    warm_up: Time,
    left: u32,
}

impl Process for Calls {
    async fn run(&mut self, p: Proc<Self>) {
        p.hold(p.draw(Seconds(Exponential(1.0)))).await;
        let now = p.now();
        let is_measured = now > self.warm_up;
        p.start(Caller { is_measured, ..self.caller });
        self.left -= u32::from(is_measured);
        if self.left > 0 {
            p.again();
        } else {
            p.record("utilisation", p.read(self.caller.agents, |agents: &Resource| agents.utilisation(now)));
        }
    }
}

/// The most calls that a warm-up may take.
const LONGEST_WARM_UP: f64 = 2e7;

impl Flags {
    fn lines(&self) -> u32 {
        self.lines.unwrap_or(2 * self.agents)
    }

    /// How many calls come before the centre has forgotten that it began empty.
    fn warm_up(&self) -> f64 {
        20.0 * (self.arrival / self.service + f64::from(self.lines())) + f64::from(self.calls) / 20.0
    }

    fn check(&self) -> Result {
        let Self { agents, arrival, service, .. } = *self;
        let lines = self.lines();
        if lines < agents {
            return Err(desk_game::Error::other(format!(
                "--lines is {lines}, which is less than the {agents} agents; it counts the callers being \
                 served as well as those who wait"
            )));
        }
        if 20.0 * arrival / service > LONGEST_WARM_UP {
            return Err(desk_game::Error::other(
                "more than a million calls come during one talk, so the warm-up would be too long; lower \
                 --arrival or raise --service",
            ));
        }
        Ok(())
    }

    /// The exact results, from the chance of each number of callers in the birth-death process.
    fn theory(&self) -> [(&'static str, f64); 3] {
        let talking = |callers: u32| f64::from(callers.min(self.agents));
        let waiting = |callers: u32| f64::from(callers.saturating_sub(self.agents));
        // Logarithms, because the weights of a large centre overflow.
        let mut log_weights = vec![0.0];
        for callers in 1..=self.lines() {
            let departures = talking(callers) * self.service + waiting(callers) * self.patience;
            log_weights.push(log_weights[callers as usize - 1] + (self.arrival / departures).ln());
        }
        let greatest = log_weights.iter().copied().fold(0.0, f64::max);
        let weights: Vec<f64> = log_weights.iter().map(|log| (log - greatest).exp()).collect();
        let total: f64 = weights.iter().sum();
        let mean_of = |value: &dyn Fn(u32) -> f64| {
            (0..).zip(&weights).map(|(callers, weight)| value(callers) * weight).sum::<f64>() / total
        };
        [
            ("blocked", weights[self.lines() as usize] / total),
            ("abandoned", mean_of(&waiting) * self.patience / self.arrival),
            ("utilisation", mean_of(&talking) / f64::from(self.agents)),
        ]
    }
}

/// One replication.
fn simulate(flags: &Flags, seed: u64) -> Result<Vec<(String, f64)>> {
    let warm_up = Time::ZERO + seconds(flags.warm_up());
    let builder = World::builder().kind::<Resource>().process::<Calls>().process::<Caller>();
    let mut world = builder.seed(seed).warm_up(warm_up).threads(1).build()?;
    let places = flags.lines() - flags.agents;
    let caller = Caller {
        agents: world.spawn(Resource::new(flags.agents).queue_limit(places as usize))?,
        mean_talk: flags.arrival / flags.service,
        mean_patience: Some(flags.arrival / flags.patience).filter(|mean| mean.is_finite()),
        is_measured: false,
    };
    world.start(Calls { caller, warm_up, left: flags.calls })?;
    // The world runs out of events when the last caller has left.
    world.advance_to(Time::MAX)?;
    Ok(world.means())
}

/// Runs the replications. Each result is reported with its 95% half-width and its value in theory.
pub fn run(flags: Flags) -> Result<Report> {
    flags.check()?;
    let outcomes = Replications::new(flags.replications)
        .seed(flags.seed)
        .pool(desk_examples::pool(flags.threads))
        .progress(true)
        .run(|seed| simulate(&flags, seed))?;
    let mut report = Report::default();
    for (name, theory) in flags.theory() {
        report.set(name, outcomes.values(name).sum::<f64>() / outcomes.values(name).count() as f64);
        report
            .set(&format!("{name}_ci95"), outcomes.interval(name, 0.95).map(|interval| interval.half_width));
        report.set(&format!("{name}_theory"), theory);
    }
    Ok(report)
}
