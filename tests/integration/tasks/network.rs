//! The `network` example, against Jackson's theorem and against itself with no look-ahead.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use desk_all_examples::network::model::{self, Layout, Totals};
use desk_all_examples::{flags, network};
use desk_core::{Time, World};
use desk_game::Report;
use desk_game::stats::Interval;

/// The routers that a packet visits, and the delay of its links. This shares no code with the model: it
/// takes the bits of the shorter way round, from the highest down.
fn route(layout: Layout, from: u32, to: u32) -> (Vec<usize>, Duration) {
    let count = i64::from(layout.routers);
    let ahead = (i64::from(to) - i64::from(from)).rem_euclid(count);
    let way = if 2 * ahead <= count { ahead } else { ahead - count };
    let mut here = i64::from(from);
    let mut visited = vec![from as usize];
    let mut delay = Duration::ZERO;
    for bit in (0..32).rev().filter(|bit| way.abs() & (1 << bit) != 0) {
        here += way.signum() << bit;
        visited.push(here.rem_euclid(count) as usize);
        delay += model::SHORTEST_LINK + model::DELAY_PER_DOUBLING * bit;
    }
    (visited, delay)
}

struct Theory {
    /// The packets that reach each router in a second.
    arrivals: Vec<f64>,
    mean_delay: f64,
    /// The mean delay if no packet ever had to queue.
    delay_without_queues: f64,
}

/// By Jackson's theorem each router behaves as an M/M/1 queue, and holds λ / (μ - λ) packets on average. By
/// Little's law, the mean delay is the number of packets in the network over the rate at which they enter.
fn theory(layout: Layout) -> Theory {
    let mut arrivals = vec![0.0; layout.routers as usize];
    let mut entering = 0.0;
    let mut on_links = 0.0;
    let mut add_traffic = |among: u32, rate_of_each_router: f64| {
        let rate = rate_of_each_router / f64::from(among - 1);
        for from in 0..among {
            for to in (0..among).filter(|&to| to != from) {
                let (visited, delay) = route(layout, from, to);
                for router in visited {
                    arrivals[router] += rate;
                }
                entering += rate;
                on_links += rate * delay.as_secs_f64();
            }
        }
    };
    add_traffic(layout.routers, model::PACKET_RATE);
    if layout.is_skewed {
        add_traffic(layout.core(), layout.core_rate());
    }

    let mut in_routers = 0.0;
    let mut in_service = 0.0;
    for (router, arrival) in (0..).zip(&arrivals) {
        let speed = if router < layout.core() { layout.core_speed() } else { 1.0 };
        let service = model::SERVICE_RATE * speed;
        in_routers += arrival / (service - arrival);
        in_service += arrival / service;
    }
    let mean_delay = (in_routers + on_links) / entering;
    Theory { arrivals, mean_delay, delay_without_queues: (in_service + on_links) / entering }
}

/// The mean delay of the packets that are delivered in each of ten batches, after a warm-up.
fn batch_means(world: &mut World, batch: Duration) -> Vec<f64> {
    world.advance_to(Time::from_secs(1)).unwrap();
    let mut means = Vec::new();
    for _ in 0..10 {
        let before = Totals::of(world);
        world.advance_by(batch).unwrap();
        let after = Totals::of(world);
        means.push((after.delay - before.delay).as_secs_f64() / (after.delivered - before.delivered) as f64);
    }
    means
}

#[test]
fn the_mean_delay_is_what_jacksons_theorem_gives() {
    for is_skewed in [false, true] {
        let layout = Layout { routers: 300, is_skewed };
        let mut world = model::build(World::builder().threads(2), layout, true).unwrap();
        let measured = Interval::of(batch_means(&mut world, Duration::from_secs(2)), 0.999).unwrap();
        let theory = theory(layout);
        assert!(measured.contains(theory.mean_delay), "{measured:?} against {}", theory.mean_delay);
        // The interval is narrow enough to show the queues.
        assert!(
            measured.half_width < (theory.mean_delay - theory.delay_without_queues) / 4.0,
            "{measured:?}"
        );
    }
}

#[test]
fn a_skewed_network_has_half_of_its_traffic_on_its_first_hundredth() {
    let layout = Layout { routers: 500, is_skewed: true };
    let mut world = model::build(World::builder(), layout, true).unwrap();
    world.advance_to(Time::from_secs(3)).unwrap();
    let in_core: u64 = Totals::by_router(&world).take(5).map(|totals| totals.served).sum();
    let share = in_core as f64 / Totals::of(&world).served as f64;
    assert!((0.49..0.53).contains(&share), "{share}");

    let arrivals = theory(layout).arrivals;
    let expected = arrivals[..5].iter().sum::<f64>() / arrivals.iter().sum::<f64>();
    assert!((expected - 0.505).abs() < 1e-6, "{expected}");
}

fn run(line: &str) -> Result<Report, String> {
    network::run(flags(line), &AtomicBool::new(false)).map_err(|error| error.to_string())
}

/// All of the report that does not depend on the machine.
fn results(line: &str) -> [serde_json::Value; 4] {
    let report = run(line).unwrap();
    ["digest", "events", "delivered", "mean_delay_s"].map(|key| report.get(key).unwrap())
}

#[test]
fn look_ahead_threads_and_a_save_in_between_change_no_result() {
    let folder = tempfile::tempdir().unwrap();
    let save = folder.path().join("half.save");
    let save = save.display();
    for network in ["--routers 2", "--routers 700 --seed 3 --skewed"] {
        let plain = results(&format!("{network} --seconds 0.6 --ahead off --threads 1"));
        assert!(plain[2].as_u64().unwrap() > 0);
        for threads in [1, 2, 7] {
            assert_eq!(results(&format!("{network} --seconds 0.6 --threads {threads}")), plain);
        }
        // The save is made in the middle of a window, and is loaded with and without the declaration.
        run(&format!("{network} --seconds 0.3011 --threads 2 --save {save}")).unwrap();
        assert_eq!(results(&format!("--load {save} --seconds 0.6 --ahead off")), plain);
        assert_eq!(results(&format!("{network} --load {save} --seconds 0.6 --threads 2")), plain);
    }
    assert_ne!(results("--routers 9 --seed 1"), results("--routers 9 --seed 2"));
}

#[test]
fn a_run_that_is_stopped_early_is_saved_and_goes_on_from_there() {
    let folder = tempfile::tempdir().unwrap();
    let save = folder.path().join("stopped.save");
    let line = format!("--routers 4000 --seconds 1000000 --save {}", save.display());
    let stopped = network::run(flags(&line), &AtomicBool::new(true)).unwrap();
    let seconds: f64 = stopped.get("sim_seconds").unwrap();
    assert!((0.1..0.6).contains(&seconds), "{seconds}");
    let resumed = results(&format!("--load {} --seconds 0.6", save.display()));
    assert_eq!(resumed, results("--routers 4000 --seconds 0.6"));
}

#[test]
fn a_save_that_could_not_be_written_is_refused_before_the_run() {
    let folder = tempfile::tempdir().unwrap();
    let save = folder.path().join("missing/network.save");
    assert!(run(&format!("--seconds 1000000 --save {}", save.display())).unwrap_err().contains("missing"));
}

#[test]
fn flags_that_contradict_a_save_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let save = folder.path().join("network.save");
    run(&format!("--routers 9 --seconds 2 --save {}", save.display())).unwrap();
    for (flag, words) in [
        ("--routers 10", "it has 9 routers"),
        ("--seed 5", "its seed is 0"),
        ("--skewed", "its traffic is even"),
        ("--seconds 1", "already at 2 s"),
    ] {
        let error = run(&format!("--load {} {flag}", save.display())).unwrap_err();
        assert!(error.contains(words), "{error}");
    }
}
