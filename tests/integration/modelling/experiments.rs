//! Replications, sweeps, intervals and their files.

use desk_core::process::prelude::*;
use desk_core::stats::{Batches, Figure, Interval, Precision, Tally, WarmStart};
use desk_core::{Pool, Random};

#[test]
fn intervals_use_the_published_values_of_t() {
    for (count, confidence, t) in
        [(2, 0.95, 12.7062), (3, 0.95, 4.3027), (6, 0.99, 4.0321), (11, 0.9, 1.8125), (121, 0.95, 1.9799)]
    {
        let values = || (0..count).map(f64::from);
        let error = ((f64::from(count) + 1.0) / 12.0).sqrt();
        let found = Interval::of(values(), confidence).unwrap().half_width / error;
        assert!((found - t).abs() < 1e-4, "{count}: {found}");
    }
    assert_eq!([Interval::of([1.0], 0.95), Interval::of([1.0, 2.0], 95.0)], [None; 2]);
}

fn written(write: impl FnOnce(&std::path::Path) -> Result<(), Error>) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    write(file.path()).unwrap();
    std::fs::read_to_string(file.path()).unwrap()
}

#[test]
fn replications_are_the_same_on_any_threads() {
    let run = |count, threads| {
        let model = |seed| Ok::<_, u64>([("plain", (seed % 7) as f64)]);
        Replications::new(count).seed(4).pool(Pool::new(threads)).run(model).unwrap()
    };
    assert_eq!(run(50, 1), run(50, 7));
    assert!(run(50, 2).values("plain").take(2).eq(run(2, 2).values("plain")));
    let fail = |threads| {
        let model = |seed: u64| if seed.is_multiple_of(5) { Err(seed) } else { Ok([("x", 0.0)]) };
        Replications::new(500).pool(Pool::new(threads)).run(model).unwrap_err()
    };
    assert_eq!(fail(1), fail(7));
}

#[test]
fn names_and_seeds_in_a_csv_file_survive_a_spreadsheet() {
    let model = |_| Ok::<_, Error>([("nothing", f64::NAN), ("=a,\"b\"", 0.5)]);
    let text = written(|path| Replications::new(20).run(model)?.write_csv(path));
    assert!(text.starts_with("replication,seed,nothing,\"'=a,\"\"b\"\"\"\n1,"), "{text}");
    let seeds = Replications::new(20).map(Ok::<_, Error>).unwrap();
    assert_eq!(text.lines().count(), 21);
    for (line, seed) in text.lines().skip(1).zip(seeds) {
        let cell = line.strip_suffix(",,0.5").unwrap().split_once(',').unwrap().1;
        assert!(cell.parse::<f64>().is_err(), "{cell} would be rounded");
        assert_eq!(cell.replace('_', "").parse(), Ok(seed));
    }
}

#[test]
fn a_replication_with_no_observations_is_left_out_and_counted() {
    let seeds = Replications::new(4).map(Ok::<_, Error>).unwrap();
    let model = |seed| {
        let mean = [1.0, Tally::new().mean(), 2.0, 3.0][seeds.iter().position(|&it| it == seed).unwrap()];
        Ok::<_, Error>([("wait", mean)])
    };
    let interval = Replications::new(4).run(model).unwrap().interval("wait", 0.95).unwrap();
    assert_eq!((interval.count, interval.left_out), (3, 1));
    assert_eq!(format!("{interval:.2}"), "2.00 ± 2.48 (1 of 4 left out)");
}

/// M/M/1 with a mean gap of 2 s. Each customer draws its own service time and starts the next.
#[derive(Clone, Serialize, Deserialize)]
struct Customer {
    server: Id,
    mean_service: f64,
    /// `None` to draw from the object's own stream.
    number: Option<u64>,
}

impl Process for Customer {
    async fn run(&mut self, p: Proc<Self>) {
        let mut stream = self.number.map(|number| Stream::new("customer", number));
        let mut draw = |mean| match &mut stream {
            Some(stream) => p.draw_from(stream, Seconds(Exponential(mean))),
            None => p.draw(Seconds(Exponential(mean))),
        };
        p.hold(draw(2.0)).await;
        p.start(Self { number: self.number.map(|number| number + 1), ..*self });
        let server = p.acquire(self.server).await;
        p.record("wait", server.waited());
        p.hold(draw(self.mean_service)).await;
    }
}

fn queue(seed: u64, mean_service: f64, number: Option<u64>) -> Result<World, Error> {
    let builder = World::builder().kind::<Resource>().process::<Customer>().warm_up(Time::from_secs(100));
    let mut world = builder.seed(seed).threads(1).build()?;
    let server = world.spawn(Resource::new(1))?;
    world.start(Customer { server, mean_service, number })?;
    Ok(world)
}

fn means_after(mut world: World, length: f64) -> Result<Vec<(String, f64)>, Error> {
    world.advance_by(seconds(length))?;
    Ok(world.means())
}

#[test]
fn streams_by_name_and_number_keep_the_pairing_of_scenarios() {
    let difference = |number| {
        let model = |&service: &f64, seed| means_after(queue(seed, service, number)?, 1000.0);
        let sweep = Replications::new(12).sweep([1.0, 1.02], model).unwrap();
        sweep.get(&1.02).unwrap().difference(sweep.get(&1.0).unwrap(), "wait", 0.99).unwrap()
    };
    let paired = difference(Some(0));
    // The mean wait is s² / (2 - s).
    assert!(paired.contains(1.02 * 1.02 / 0.98 - 1.0), "{paired}");
    assert!(paired.half_width < difference(None).half_width / 4.0, "{paired}");

    let with_seed = |seed| Replications::new(3).seed(seed).run(|_| Ok::<_, Error>([("x", 1.0)])).unwrap();
    assert_eq!(with_seed(1).difference(&with_seed(2), "x", 0.95), None);
}

#[test]
fn replications_from_one_warm_world_differ_and_find_the_true_mean() {
    for number in [None, Some(0)] {
        let mut world = queue(0, 1.0, number).unwrap();
        world.advance_to(Time::from_secs(100)).unwrap();
        let warm = WarmStart::new(world);
        let run = |threads| {
            let model = |seed| means_after(warm.fork(seed)?, 1000.0);
            Replications::new(10).pool(Pool::new(threads)).run(model).unwrap()
        };
        let outcomes = run(2);
        let wait = outcomes.interval("wait", 0.99).unwrap();
        assert!(wait.contains(1.0) && (0.03..0.4).contains(&wait.half_width), "{wait}");
        assert_eq!(outcomes, run(1));
    }
}

#[test]
fn batch_means_find_the_true_mean_from_one_run() {
    let mut world = queue(3, 1.0, None).unwrap();
    let measure = |world: &World| {
        let server = world.single::<Resource>().unwrap();
        let waits = world.tally("wait").unwrap();
        [("wait", waits.mean()), ("count", waits.count() as f64), ("busy", server.utilisation(world.now()))]
    };
    let outcomes = Batches::new(20, seconds(1000.0)).run(&mut world, measure).unwrap();
    for (name, expected) in [("wait", 1.0), ("count", 500.0), ("busy", 0.5)] {
        let interval = outcomes.interval(name, 0.99).unwrap();
        assert!(interval.contains(expected) && interval.half_width < 0.2 * expected, "{name}: {interval}");
    }
    assert!(outcomes.autocorrelation("busy").abs() < 0.5);
    let too_short = Batches::new(400, seconds(0.1))
        .run(&mut world, |world| [("busy", world.single::<Resource>().unwrap().utilisation(world.now()))]);
    assert!(too_short.unwrap().autocorrelation("busy") > 0.7);
}

#[test]
fn replications_are_added_until_the_precision_is_reached() {
    let run = |precision: &Precision, threads| {
        let model = |seed| Ok::<_, Error>([("height", Random::new(seed).draw(Normal(100.0, 10.0)))]);
        Replications::new(5).pool(Pool::new(threads)).run_until(precision, model)
    };
    // About (1.96 * 10 / 1)² = 384 are needed.
    for precision in [Precision::absolute("height", 1.0), Precision::relative("height", 0.01)] {
        let outcomes = run(&precision, 1).unwrap();
        assert!(precision.is_reached(&outcomes) && (300..600).contains(&outcomes.replications()));
        assert_eq!(outcomes, run(&precision, 5).unwrap());
    }
    let capped = Precision::absolute("height", 1.0).at_most(50);
    let outcomes = run(&capped, 2).unwrap();
    assert!(outcomes.replications() == 50 && !capped.is_reached(&outcomes));
    for (precision, cause) in [
        (Precision::absolute("hieght", 1.0), "no value named `hieght`"),
        (Precision::absolute("height", 0.0), "half-width"),
        (Precision::absolute("height", 1.0).confidence(95.0), "confidence is 95"),
    ] {
        assert!(run(&precision, 1).unwrap_err().to_string().contains(cause));
    }
}

#[test]
fn a_sweep_writes_one_row_for_each_value() {
    #[derive(Serialize)]
    struct Scenario {
        servers: u32,
        policy: &'static str,
    }
    let scenarios = [Scenario { servers: 1, policy: "=a" }, Scenario { servers: 2, policy: "b, c" }];
    let model = |scenario: &Scenario, _| Ok::<_, Error>([("x", scenario.servers.into()), ("y", -0.5)]);
    let text = written(|path| Replications::new(1).sweep(scenarios, model)?.write_csv(path));
    let seed = text.lines().nth(1).unwrap().split(',').nth(3).unwrap();
    assert_eq!(
        text.replace(seed, "S"),
        "policy,servers,replication,seed,measure,value\n'=a,1,1,S,x,1\n'=a,1,1,S,y,-0.5\n\
         \"b, c\",2,1,S,x,2\n\"b, c\",2,1,S,y,-0.5\n"
    );
}

#[test]
fn a_figure_draws_its_data_and_keeps_text_as_text() {
    let mut tally = Tally::new();
    for value in [1.0, 1.0, 3.0] {
        tally.add(value);
    }
    let figure = Figure::new()
        .levels("<script>&", "t\u{1b}", [("</text>", vec![(0.0, 1.0), (1.0, f64::NAN), (2.0, 3.0)])])
        .histogram("three bins", "", &tally, 1.0)
        .intervals("two rows", "", [("known", Interval::of([1.0, 2.0], 0.9)), ("unknown", None)]);
    let svg = written(|path| figure.write_svg(path));
    assert!(svg.contains("&lt;script&gt;&amp;") && svg.contains("&lt;/text&gt;") && !svg.contains('\u{1b}'));
    assert!(svg.contains("unknown (no interval)"));
    assert_eq!(svg.matches("<circle").count(), 1);
    assert_eq!(svg.lines().filter(|line| line.starts_with("<rect") && line.contains("#0072B2")).count(), 3);

    // No data, or data with no spread, still give a figure.
    for values in [vec![], vec![5.0, 5.0], vec![1e300, 1e300], vec![-1e308, 1e308]] {
        let mut tally = Tally::new();
        for &value in &values {
            tally.add(value);
        }
        let points = values.iter().map(|&value| (value, value)).collect();
        let figure = Figure::new().levels("", "", [("", points)]).histogram("", "", &tally, 1.0);
        let figure = figure.intervals("", "", [("", Interval::of(values, 0.9))]);
        assert!(written(|path| figure.write_svg(path)).ends_with("</svg>\n"));
    }
}
