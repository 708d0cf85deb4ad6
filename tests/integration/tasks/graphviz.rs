//! Random DOT files mean the same to the `schedule` example as to Graphviz.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::{Command, Stdio};

use desk_all_examples::schedule;
use desk_game::{Chance, Random};

use crate::support::needs;

/// A program for Graphviz's `gvpr`. It prints each graph's nodes and edges with their weights, and then `end`.
const LIST: &str = r#"
    N { printf("%s %s\n", $.name, aget($, "weight")) }
    E { printf("%s>%s %s\n", $.tail.name, $.head.name, aget($, "weight")) }
    END_G { printf("end\n") }
"#;

/// Writes random statements. Few names are used, so that nodes, subgraphs and keys come up again.
struct Writer {
    random: Random,
    is_strict: bool,
}

impl Writer {
    fn file(seed: u64) -> String {
        let mut writer = Self { random: Random::new(seed), is_strict: seed.is_multiple_of(2) };
        let strict = if writer.is_strict { "strict" } else { "" };
        format!("{strict} digraph {{ node [weight=1] edge [weight=0]\n{}}}\n", writer.statements(6, 0))
    }

    fn statements(&mut self, most: usize, depth: usize) -> String {
        (0..self.random.draw(0..=most)).map(|_| self.statement(depth) + ";\n").collect()
    }

    fn statement(&mut self, depth: usize) -> String {
        let weight = self.random.draw(2..100);
        match self.random.draw(0..10) {
            0 => format!("node [weight={weight}]"),
            1 => format!("edge [weight={weight}]"),
            2 => "graph [weight=0.5]".to_owned(),
            3 | 4 => self.endpoint(depth),
            5 => format!("{} [weight={weight}]", self.endpoint(depth)),
            _ => {
                let ends: Vec<_> = (0..self.random.draw(2..4)).map(|_| self.endpoint(depth)).collect();
                format!("{} {}", ends.join(" -> "), self.edge_attributes(weight))
            }
        }
    }

    fn edge_attributes(&mut self, weight: u64) -> String {
        let key = if !self.is_strict && self.random.draw(Chance(0.5)) { "[key=k]" } else { "" };
        match self.random.draw(0..4) {
            0 => format!("{key}[weight=\"\"]"),
            1 => key.to_owned(),
            _ => format!("{key}[weight={weight}]"),
        }
    }

    fn endpoint(&mut self, depth: usize) -> String {
        let node = self.random.draw(0..12);
        match self.random.draw(0..if depth < 2 { 8 } else { 5 }) {
            0 => format!("n{node}, n{}", node + 1),
            1 => format!("\"n\" + \"{node}\":port"),
            2..5 => format!("n{node}"),
            5 => format!("{{ {} }}", self.statements(2, depth + 1)),
            _ => format!("subgraph s{} {{ {} }}", node % 2, self.statements(2, depth + 1)),
        }
    }
}

/// For each file, Graphviz's lines in sorted order. An empty weight becomes 0.
fn read_by_graphviz(files: &[String]) -> Result<Vec<Vec<String>>, String> {
    let mut input = tempfile::NamedTempFile::new().unwrap();
    input.write_all(files.concat().as_bytes()).unwrap();
    let output = Command::new("gvpr").arg(LIST).arg(input.path()).stdin(Stdio::null()).output();
    let output = output.map_err(|error| format!("Graphviz's gvpr cannot be run: {error}"))?;
    let listing = String::from_utf8(output.stdout).unwrap().replace(" \n", " 0\n");
    let sorted = |graph: &str| {
        let mut lines: Vec<_> = graph.lines().map(str::to_owned).collect();
        lines.sort();
        lines
    };
    Ok(listing.split_terminator("end\n").map(sorted).collect())
}

/// Whether Graphviz's edges have a cycle: edges from nodes with no predecessor are removed until none is.
fn has_cycle(lines: &[String]) -> bool {
    let mut edges: Vec<_> = lines.iter().filter_map(|line| line.split(' ').next()?.split_once('>')).collect();
    loop {
        let heads: BTreeMap<_, _> = edges.iter().map(|&(from, to)| (to, from)).collect();
        let before = edges.len();
        edges.retain(|(from, _)| heads.contains_key(from));
        if edges.len() == before {
            return before > 0;
        }
    }
}

#[test]
fn random_dot_files_have_the_tasks_edges_and_weights_that_graphviz_finds() {
    let files: Vec<_> = (0..needs::seeds(2000)).map(Writer::file).collect();
    let Some(expected) = needs::or_skip(read_by_graphviz(&files)) else { return };
    assert_eq!(expected.len(), files.len());

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("graph.dot");
    let mut edges_compared = 0;
    for (text, expected) in files.iter().zip(expected) {
        std::fs::write(&path, text).unwrap();
        let loaded = schedule::load(&path);
        if has_cycle(&expected) {
            assert!(loaded.unwrap_err().to_string().contains("in a cycle"), "{text}");
            continue;
        }
        let (names, dag) = loaded.unwrap_or_else(|error| panic!("{error}\n{text}"));
        let nodes = names.iter().enumerate().map(|(task, name)| format!("{name} {}", dag.cost(task)));
        let edges = dag.edges().map(|(from, to, cost)| format!("{}>{} {cost}", names[from], names[to]));
        let mut found: Vec<_> = nodes.chain(edges).collect();
        found.sort();
        assert_eq!(found, expected, "{text}");
        edges_compared += dag.edges().count();
    }
    assert!(edges_compared > files.len() / 2, "{edges_compared}");
}
