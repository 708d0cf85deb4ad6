//! The DOT and STG files that the `schedule` example reads.

use std::path::PathBuf;

use desk_all_examples::{flags, schedule};
use desk_game::{Random, Report};
use serde_json::Value;

/// DOT with most of what the language allows.
pub const LOOSE: &str = concat!(
    "\u{feff}/* a */ STRICT DiGraph \"g\" {\r\n",
    " rankdir=LR; node [shape=box, WEIGHT=\"2.0\"] // b\r\n",
    "# c\r\n",
    " a; b [label=<<b>x</b>>][Weight=5]\r\n",
    " edge [weight=1]; a:e -> {b \"c\"} -> \"<d>\" + \" & \\\"é\\\"\"\r\n",
    " subgraph s { c [weight=4] } }",
);
pub const STG: &str = "# note\n2\n0 0 0\n1 3 1 0\n\n2\t4 1\n 0\n3 0 2 1 2 # end";

struct File {
    path: PathBuf,
    folder: tempfile::TempDir,
}

impl File {
    fn new(text: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("graph.txt");
        std::fs::write(&path, text).unwrap();
        Self { path, folder }
    }

    fn solve(&self, more_flags: &str) -> Result<Report, String> {
        let line = format!("{} --evaluations 200 {more_flags}", self.path.display());
        schedule::run(flags(&line)).map_err(|error| error.to_string())
    }
}

fn solve(text: &str, more_flags: &str) -> Result<Report, String> {
    File::new(text).solve(more_flags)
}

fn makespan(text: &str, more_flags: &str) -> u64 {
    solve(text, more_flags).unwrap().get("makespan").unwrap()
}

/// One field of each task in the report, or an empty string where a task lacks it.
fn field_of_tasks(report: &Report, field: &str) -> Vec<String> {
    let tasks: Vec<Value> = report.get("tasks").unwrap();
    tasks.iter().map(|task| task[field].as_str().unwrap_or_default().to_owned()).collect()
}

fn edges(text: &str) -> Vec<(usize, usize, u64)> {
    let (_, dag) = schedule::load(&File::new(text).path).unwrap();
    dag.edges().collect()
}

#[test]
fn dot_and_stg_read_as_people_write_them_and_names_stay_text() {
    let file = File::new(LOOSE);
    let chart_path = file.folder.path().join("chart.svg");
    let report = file.solve(&format!("--gantt {}", chart_path.display())).unwrap();
    assert_eq!(report.get("makespan"), Some(10));
    assert_eq!(report.get("lower_bound"), Some(9));
    assert_eq!(field_of_tasks(&report, "name"), ["a", "x", "c", "<d> & \"é\""]);
    let chart = std::fs::read_to_string(chart_path).unwrap();
    assert!(chart.contains("&lt;d&gt; &amp; \"é\""));
    assert!(chart.contains("lower bound 9"));

    assert_eq!(makespan(STG, ""), 4);
}

#[test]
fn reopened_subgraphs_strict_edges_and_empty_weights_read_as_in_graphviz() {
    assert_eq!(
        edges("digraph { node [weight=1] subgraph s {a b} x -> subgraph s {} }"),
        [(2, 0, 0), (2, 1, 0)]
    );
    assert_eq!(
        edges("strict digraph { node [weight=1] a -> b [weight=9] a -> b [weight=2] a -> b }"),
        [(0, 1, 2)]
    );
    assert_eq!(edges("digraph { node [weight=1] edge [weight=5] a -> b [weight=\"\"] }"), [(0, 1, 0)]);
    assert_eq!(makespan("digraph { a [weight=\"\"] a [weight=3] }", ""), 3);
    assert_eq!(makespan("digraph { node [weight=3] a [weight=\"\"] }", "--default-cost 8"), 8);
    assert_eq!(makespan("digraph { graph [weight=0.5] weight=0.7 a [weight=3] }", ""), 3);
}

#[test]
fn graphs_from_other_tools_take_a_default_cost_and_are_named_by_their_labels() {
    // These are in the styles of Taskflow, snakemake, ninja and cmake.
    for (text, names) in [
        (
            r#"digraph Taskflow { subgraph cluster_p0x1 { label="Taskflow: p0x1";
               p0x2[label="load" ]; p0x2 -> p0x3; p0x3[label="draw" ]; } }"#,
            ["load", "draw"],
        ),
        (
            r#"digraph snakemake_dag { graph[bgcolor=white, margin=0]; edge[penwidth=2, color=grey];
               0[label = "all", color = "0.00 0.6 0.85"]; 1[label = "map\nsample: A"]; 1 -> 0 }"#,
            ["all", "map\nsample: A"],
        ),
        (
            r#"digraph ninja { rankdir="LR" node [fontsize=10, height=0.25]
               "0x55" [label="a.o"] "0x66" -> "0x55" [label=" cc"] "0x66" [label="src\\a.c"] }"#,
            ["a.o", "src\\a.c"],
        ),
        (
            r#"digraph "Game" { node [ fontsize = "12", label = "\G: \N" ];
               "node0" [ shape = egg ]; "node1" [ label = "" ]; "node0" -> "node1" [ style = dotted ] }"#,
            ["Game: node0", "node1"],
        ),
    ] {
        assert!(solve(text, "").unwrap_err().contains("--default-cost"));
        let report = solve(text, "--default-cost 7").unwrap();
        assert_eq!(report.get("makespan"), Some(14));
        assert_eq!(field_of_tasks(&report, "name"), names);
    }

    let twins = solve("digraph { a [label=job] b [label=job] job }", "--default-cost 1").unwrap();
    assert_eq!(field_of_tasks(&twins, "id"), ["a", "b", ""]);
}

#[test]
fn a_flag_names_the_costs_attribute_and_another_scales_fractions() {
    let simgrid = r#"digraph G { root [size="0.0"]; 0 [size="1e10"]; 1 [size="20000000129.45"];
                     root -> 0 [size="1000.5"]; root -> 1 [size="3e9"] }"#;
    assert!(solve(simgrid, "--cost-attribute size").unwrap_err().contains("--scale"));
    assert_eq!(makespan(simgrid, "--cost-attribute size --scale 1e-9"), 20);
    assert_eq!(makespan(simgrid, "--cost-attribute size --scale 1 --processors 1"), 30_000_000_129);
    assert_eq!(makespan(STG, "--scale 2.5"), 10);

    let misspelt = solve(simgrid, "--cost-attribute sise --default-cost 1").unwrap_err();
    assert!(misspelt.contains("no node or edge has the attribute `sise`"), "{misspelt}");
    assert!(solve(STG, "--cost-attribute size").unwrap_err().contains("STG"));
}

#[test]
fn a_bad_graph_is_refused_with_its_line() {
    let many_subgraphs: String = (0..100_001).map(|number| format!("subgraph s{number}{{}}")).collect();
    let wide: String = (0..4000).map(|number| format!("n{number} ")).collect();
    for (text, words) in [
        ("", "no graph"),
        ("graph { a -- b }", "line 1: `--`"),
        ("digraph {\na -- b }", "line 2: `--`"),
        ("digraph {\na [weight=1]\na -> b }", "line 3: the task `b` has no weight"),
        ("digraph {\na [weight=-1] }", "line 2: the weight `-1`"),
        ("digraph {\na [weight=1.5] }", "scale fractions"),
        (
            "digraph {\na [weight=1,000] }",
            "line 2: the attribute `000` has no value; write numbers with no commas",
        ),
        ("digraph {\na [weight=1 000] }", "line 2: the attribute `000` has no value"),
        ("digraph {\na [weight=\"1,000\"] }", "line 2: the weight `1,000` is not a number"),
        ("digraph {\na [weight] }", "line 2: the attribute `weight` has no value"),
        (
            "digraph { node [weight=1]\na -> b -> c\nc -> a }",
            "line 3: these tasks wait for each other in a cycle: a -> b -> c -> a",
        ),
        ("digraph {\n\"a }", "line 2: this quotation"),
        ("digraph { a [weight=18446744073709551615] }", "2^62"),
        (&format!("digraph {}", "{".repeat(100_000)), "100 deep"),
        (&format!("digraph {{ {many_subgraphs} }}"), "100000 named subgraphs"),
        (&format!("digraph {{ {{ {wide} }} -> {{ {wide} }} }}"), "10000000 edges"),
        ("99999999999", "at most 1000000"),
        ("1\n0 0 0\n1 1 1 7", "line 3: a predecessor is 7"),
        ("1\n0 0 0\n1 1 0", "line 3: the file ends"),
        ("1\n0 0 0\n1 1,000 0", "line 3: the cost `1,000` is not a number"),
    ] {
        let error = solve(text, "").unwrap_err();
        assert!(error.contains("graph.txt") && error.contains(words), "{error}");
    }
}

#[test]
fn a_file_with_one_wrong_letter_is_read_or_refused() {
    let mut random = Random::new(1);
    let mut solved = 0;
    for text in [LOOSE, STG].repeat(300) {
        let mut letters: Vec<_> = text.chars().collect();
        let at = random.draw(0..letters.len());
        letters[at] = letters[random.draw(0..letters.len())];
        solved += usize::from(solve(&String::from_iter(letters), "").is_ok());
    }
    assert!((50..550).contains(&solved), "{solved}");
}

#[test]
fn names_in_errors_are_cut_short_and_escaped() {
    let name = format!("\u{1b}[2J\u{9b}\u{202e}{}", "x".repeat(300_000));
    let long_cycle: String = (0..5000).map(|number| format!("n{number} -> ")).collect();
    for text in [
        format!("digraph {{ \"{name}\" }}"),
        format!("digraph {{ a [label=\"{name}\"] }}"),
        format!("digraph {{ a [weight=\"{name}\"] }}"),
        format!("digraph {{ a [\"{name}\"] }}"),
        format!("digraph {{ }} \"{name}\""),
        format!("digraph {{ node [weight=1] \"{name}\" -> {long_cycle} \"{name}\" }}"),
        format!("1{name}"),
        format!("0\n0 {name}"),
    ] {
        let error = solve(&text, "").unwrap_err();
        assert!(error.len() < 600, "{}", error.len());
        assert!(error.is_ascii() && !error.contains(char::is_control), "{error:?}");
        assert!(error.contains("[2J"), "{error}");
    }
}

#[test]
fn memory_follows_the_graph_and_not_the_length_of_the_text() {
    const BYTES: usize = 300_000;
    for (start, filler, end) in [
        ("", ";", ""),
        ("", "a ", ""),
        ("", "a,", "a"),
        ("{", "a ", "}"),
        ("", "{a}", ""),
        ("a", "[x=1]", ""),
        ("", "a->b ", ""),
        ("", "subgraph s{a}", ""),
    ] {
        let body = filler.repeat(BYTES / filler.len());
        let file = File::new(&format!("strict digraph {{ node [weight=1] {start}{body}{end} }}"));
        let memory = allocation_counter::measure(|| drop(schedule::load(&file.path).unwrap()));
        // Decoding the text takes a few copies of it.
        assert!(memory.bytes_max < 5 * BYTES as u64, "{filler}: {memory:?}");
    }
}

#[test]
fn a_huge_default_label_is_cut_before_it_names_each_task() {
    let tasks: String = (0..1000).map(|number| format!("n{number} ")).collect();
    let file =
        File::new(&format!("digraph {{ node [weight=1, label=\"{}\"] {tasks} }}", "\\N".repeat(100_000)));
    let (names, _) = schedule::load(&file.path).unwrap();
    assert_eq!(names[7], "n7".repeat(100));
}
