//! The `queueing`, `callcentre` and `clinic` examples.

use desk_all_examples::{callcentre, clinic, flags, queueing};
use desk_core::stats::Interval;

#[test]
fn queues_match_erlang_c_and_pollaczek_khinchine_within_their_own_intervals() {
    // One interval in twenty should miss, so many are counted.
    let mut misses = 0;
    for (own, wait, load) in [
        ("--servers 1 --arrival 0.5 --service 1", 1.0, 0.5),
        ("--servers 2 --arrival 1.5 --service 1", 9.0 / 7.0, 0.75),
        ("--servers 3 --arrival 20 --service 10", 2.0 / 45.0, 2.0 / 3.0),
        ("--servers 10 --arrival 8 --service 1", 0.204590, 0.8),
        ("--servers 1 --arrival 0.8 --service 1 --deterministic", 2.0, 0.8),
    ] {
        let means = (0..16).map(|seed| {
            let report =
                queueing::run(flags(&format!("{own} --customers 10000 --replications 10 --seed {seed}")))
                    .unwrap();
            let [mean, half, theory, used] =
                ["mean_wait", "ci95", "theory", "utilisation"].map(|it| report.get::<f64>(it).unwrap());
            assert!((theory - wait).abs() < 1e-6 && (used - load).abs() < 0.01, "{own}: {report}");
            misses += u32::from((mean - wait).abs() > half);
            mean
        });
        let all = Interval::of(means, 0.99).unwrap();
        assert!(all.contains(wait) && all.half_width < 0.08 * wait, "{own}: {all:?}");
    }
    assert!((1..=10).contains(&misses), "{misses} of 80 intervals miss");
    for (own, cause) in
        [("--arrival 2", "unstable"), ("--arrival 1.9999999", "warm up"), ("--arrival 1e-6", "clock")]
    {
        let error = queueing::run(flags(own)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn the_call_centre_matches_erlang_b_erlang_a_and_the_finite_queue() {
    // Blocked, abandoned and utilisation, each worked out by hand.
    let decay = (-1.0_f64).exp();
    for (own, expected) in [
        // Erlang B with two agents and one erlang.
        ("--agents 2 --lines 2 --arrival 3 --service 3", [0.2, 0.0, 0.4]),
        // M/M/2/4 with two erlangs: the five states have the weights 1, 2, 2, 2 and 2.
        ("--agents 2 --lines 4 --arrival 2 --service 1 --patience 0", [2.0 / 9.0, 0.0, 7.0 / 9.0]),
        // Erlang A with equal rates of patience and service: the number of callers is Poisson.
        ("--agents 1 --lines 40 --arrival 0.5 --service 0.5 --patience 0.5", [0.0, decay, 1.0 - decay]),
    ] {
        let report = callcentre::run(flags(&format!("{own} --calls 1500 --replications 30"))).unwrap();
        let get = |name: &str| report.get::<f64>(name).unwrap();
        for (name, expected) in ["blocked", "abandoned", "utilisation"].into_iter().zip(expected) {
            let half_width = get(&format!("{name}_ci95"));
            assert!((get(&format!("{name}_theory")) - expected).abs() < 1e-9, "{own}: {report}");
            assert!((get(name) - expected).abs() <= half_width + 1e-9, "{own}: {report}");
            assert!(half_width < 0.01, "{own}: {report}");
        }
    }
    for (own, cause) in [("--agents 5 --lines 4", "less than"), ("--arrival 1e6 --service 1e-6", "warm-up")] {
        let error = callcentre::run(flags(own)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn more_doctors_shorten_the_clinics_waits_and_its_files_hold_every_run() {
    let folder = tempfile::tempdir().unwrap();
    let csv = folder.path().join("clinic.csv");
    let plot = folder.path().join("clinic.svg");
    let own = "--replications 4 --days 5";
    let report =
        clinic::run(flags(&format!("{own} --csv {} --plot {}", csv.display(), plot.display()))).unwrap();
    assert_eq!(report, clinic::run(flags(&format!("{own} --threads 1"))).unwrap());
    let get = |name: &str| report.get::<Vec<f64>>(name).unwrap();
    assert!(get("doctor_wait_s").is_sorted_by(|fewer, more| fewer > more), "{report}");
    assert!(get("emergency_wait_s")[0] < get("doctor_wait_s")[0] / 10.0 && get("preemptions")[0] > 10.0);

    let table = std::fs::read_to_string(csv).unwrap();
    assert!(table.starts_with("day_doctors,replication,seed,measure,value\n3,1,"));
    assert_eq!(table.matches(",doctor_wait_s,").count(), 16);
    assert!(std::fs::read_to_string(plot).unwrap().contains("From 5 to 6 doctors"));

    let error = clinic::run(flags("--replications 100000 --plot no/such/folder.svg")).unwrap_err();
    assert!(error.to_string().contains("--plot"), "{error}");
}
