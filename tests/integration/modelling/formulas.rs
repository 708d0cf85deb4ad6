//! Processes and resources against the formulas of queueing theory.

use desk_core::process::prelude::*;
use desk_core::stats::Outcomes;

/// One class of jobs. Each job starts the next.
#[derive(Clone, Serialize, Deserialize)]
struct Job {
    servers: Id,
    priority: i32,
    arrival: f64,
    service: f64,
    /// The rate at which a waiting job gives up.
    patience: Option<f64>,
}

impl Process for Job {
    async fn run(&mut self, p: Proc<Self>) {
        let exponential = |rate: f64| p.draw(Seconds(Exponential(1.0 / rate)));
        p.hold(exponential(self.arrival)).await;
        p.start(self.clone());
        let arrived = p.now();
        let patience = self.patience.map_or(Duration::MAX, exponential);
        let mut left = exponential(self.service);
        let outcome = loop {
            let _server = match p.acquire(self.servers).priority(self.priority).within(patience).await {
                Ok(server) => server,
                Err(reason) => break Err(reason),
            };
            match p.work(left).await {
                Ok(()) => break Ok(()),
                Err(preempted) => left = preempted.left,
            }
        };
        p.record("refused", outcome == Err(NotServed::QueueFull));
        p.record("gave up", outcome == Err(NotServed::GaveUp));
        if outcome.is_ok() {
            p.record(["time of class 0", "time of class 1"][self.priority as usize], p.now() - arrived);
        }
    }
}

/// Runs classes with these arrival and service rates, in order of rising priority.
fn simulate(resource: Resource, classes: &[[f64; 2]], patience: Option<f64>) -> Outcomes {
    let model = |seed| {
        let builder = World::builder().kind::<Resource>().process::<Job>().warm_up(Time::from_secs(100));
        let mut world = builder.seed(seed).threads(1).build()?;
        let servers = world.spawn(resource.clone())?;
        for (priority, &[arrival, service]) in (0..).zip(classes) {
            world.start(Job { servers, priority, arrival, service, patience })?;
        }
        let arrival: f64 = classes.iter().map(|[arrival, _]| arrival).sum();
        world.advance_by(seconds(100.0 + 3000.0 / arrival))?;
        let mut values = world.means();
        let servers = world.get::<Resource>(servers).unwrap();
        values.push(("queue".to_owned(), servers.waiting().mean(world.now())));
        values.push(("utilisation".to_owned(), servers.utilisation(world.now())));
        Ok::<_, Error>(values)
    };
    Replications::new(16).run(model).unwrap()
}

fn assert_agrees(outcomes: &Outcomes, name: &str, theory: f64) {
    let interval = outcomes.interval(name, 0.99).unwrap();
    assert!(interval.contains(theory), "{name}: {interval}, not {theory}");
    assert!(interval.half_width < 0.1 * theory, "{name}: {interval} is too wide to say anything");
}

/// The chance of each number of jobs, from 0 to `most`, when the rate of departures depends on that number.
fn birth_and_death(arrival: f64, most: u32, departures: impl Fn(f64) -> f64) -> Vec<f64> {
    let mut weights = vec![1.0];
    for jobs in 1..=most {
        weights.push(weights[jobs as usize - 1] * arrival / departures(jobs.into()));
    }
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / total).collect()
}

fn mean_queue(chances: &[f64], servers: usize) -> f64 {
    chances.iter().skip(servers).enumerate().map(|(waiting, chance)| waiting as f64 * chance).sum()
}

#[test]
fn impatient_jobs_match_erlang_a() {
    let outcomes = simulate(Resource::new(3), &[[3.3, 1.0]], Some(0.4));
    let chances = birth_and_death(3.3, 200, |jobs| jobs.min(3.0) + 0.4 * (jobs - 3.0).max(0.0));
    let gave_up = 0.4 * mean_queue(&chances, 3) / 3.3;
    assert_agrees(&outcomes, "queue", mean_queue(&chances, 3));
    assert_agrees(&outcomes, "gave up", gave_up);
    assert_agrees(&outcomes, "utilisation", 3.3 * (1.0 - gave_up) / 3.0);
}

#[test]
fn a_limited_queue_matches_m_m_c_k() {
    let outcomes = simulate(Resource::new(2).queue_limit(3), &[[2.4, 1.0]], None);
    let chances = birth_and_death(2.4, 5, |jobs| jobs.min(2.0));
    assert_agrees(&outcomes, "refused", chances[5]);
    assert_agrees(&outcomes, "queue", mean_queue(&chances, 2));
    // By Little's law.
    assert_agrees(&outcomes, "time of class 0", 1.0 + mean_queue(&chances, 2) / (2.4 * (1.0 - chances[5])));
}

#[test]
fn priorities_match_the_preemptive_resume_formula_and_cobhams() {
    // The low class has a load of 0.3 and a mean service of 1, and the high class 0.3 and 0.5. The mean work
    // that an arrival finds in service is the sum of load times mean service.
    let classes = [[0.3, 1.0], [0.6, 2.0]];
    let residual = 0.3 * 1.0 + 0.3 * 0.5;
    let preemptive = simulate(Resource::new(1).preemptive(), &classes, None);
    assert_agrees(&preemptive, "time of class 1", 0.5 / 0.7);
    assert_agrees(&preemptive, "time of class 0", 1.0 / 0.7 + residual / (0.7 * 0.4));
    let patient = simulate(Resource::new(1), &classes, None);
    assert_agrees(&patient, "time of class 1", 0.5 + residual / 0.7);
    assert_agrees(&patient, "time of class 0", 1.0 + residual / (0.7 * 0.4));
}
