//! Reads Graphviz's DOT language. Nodes are tasks, and one attribute gives the costs of nodes and edges.
//!
//! This file is the grammar. `tokens` cuts the text up, `graph` gives the statements their meaning, and
//! `label` turns labels into names. Memory follows the size of the graph, and not the length of the text.
//!
//! No crate serves: `graphviz-rust` gives no line for a statement and refuses `a -> {b c}`, and `dot-parser`
//! is under the GPL.

mod graph;
mod label;
mod tokens;

use std::borrow::Cow;
use std::collections::BTreeSet;

use graph::{Attributes, Cost, Defaults, Endpoint, Graph};
use label::Label;
use tokens::{Name, Tokens};

use super::Costs;
use super::listing::{Fault, Listing, MOST_TASKS, cost, quoted};

const USUAL_ATTRIBUTE: &str = "weight";

pub fn parse(text: &str, costs: &Costs) -> Result<Listing, Fault> {
    let mut tokens = Tokens::new(text)?;
    let is_strict = tokens.take_keyword("strict")?;
    if tokens.take_keyword("graph")? {
        return Err(tokens.fault("`--` edges have no direction; use `digraph` and `->`, not `graph`"));
    }
    if !tokens.take_keyword("digraph")? {
        return Err(tokens.expected("`digraph`, or the count of tasks of an STG file"));
    }
    let first_line = tokens.line();
    let name = tokens.take_name()?.map(|name| name.text).unwrap_or_default();

    let attribute = costs.cost_attribute.as_deref().unwrap_or(USUAL_ATTRIBUTE);
    let graph = Graph::new(name, is_strict);
    let mut parser = Parser { tokens, graph, attribute, scale: costs.scale, has_seen_cost: false };
    parser.block()?;
    parser.tokens.take_sign(';')?;
    if !parser.tokens.is_at_end() {
        return Err(parser.tokens.expected("the end of the file"));
    }
    if costs.cost_attribute.is_some() && !parser.has_seen_cost {
        let cause =
            format!("no node or edge has the attribute `{}`; check --cost-attribute", quoted(attribute));
        return Err(Fault::new(first_line, cause));
    }
    parser.graph.finish(attribute, costs.default_cost)
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    graph: Graph<'a>,
    /// The name of the attribute that holds costs.
    attribute: &'a str,
    scale: Option<f64>,
    has_seen_cost: bool,
}

/// What a statement's lists of attributes say, before the values are checked.
#[derive(Default)]
struct Lists<'a> {
    /// The cost's text, after its line.
    cost: Option<(usize, Cow<'a, str>)>,
    label: Option<Name<'a>>,
    key: Option<Cow<'a, str>>,
}

impl<'a> Parser<'a> {
    /// Statements between braces.
    fn block(&mut self) -> Result<(), Fault> {
        if !self.tokens.take_sign('{')? {
            return Err(self.tokens.expected("`{`"));
        }
        while !self.tokens.take_sign('}')? {
            if !self.tokens.take_sign(';')? {
                self.statement()?;
            }
        }
        Ok(())
    }

    fn statement(&mut self) -> Result<(), Fault> {
        if self.tokens.take_keyword("graph")? {
            // The graph's own attributes are only for drawing.
            self.lists()?;
        } else if self.tokens.take_keyword("node")? {
            let node = self.attributes()?;
            self.graph.set_defaults(&Defaults { node, ..Defaults::default() });
        } else if self.tokens.take_keyword("edge")? {
            let edge = self.attributes()?;
            self.graph.set_defaults(&Defaults { edge, ..Defaults::default() });
        } else if self.is_at_subgraph() {
            let first = self.subgraph()?;
            self.nodes_or_edges(first)?;
        } else {
            let name = self.tokens.expect_name("a task or `}`")?;
            if self.tokens.take_sign('=')? {
                // This is an attribute of the graph too.
                self.tokens.expect_name("a value")?;
            } else {
                let first = self.node_list(name)?;
                self.nodes_or_edges(first)?;
            }
        }
        Ok(())
    }

    /// The rest of a statement that has begun with nodes or with a subgraph.
    fn nodes_or_edges(&mut self, first: Endpoint) -> Result<(), Fault> {
        let mut endpoints = vec![first];
        while self.tokens.take_arrow()? {
            if endpoints.len() > MOST_TASKS {
                return Err(self.tokens.fault(format!("this statement has more than {MOST_TASKS} arrows")));
            }
            endpoints.push(self.endpoint()?);
        }
        match &endpoints[..] {
            [Endpoint::Listed(tasks)] => {
                let attributes = self.attributes()?;
                for &task in tasks {
                    self.graph.set_attributes(task, &attributes);
                }
            }
            // Graphviz ignores attributes that follow a subgraph.
            [_] => drop(self.lists()?),
            _ => {
                let lists = self.lists()?;
                let cost = self.cost(&lists)?;
                let connected = self.graph.connect(&endpoints, cost, lists.key, self.tokens.line());
                connected.map_err(|cause| self.tokens.fault(cause))?;
            }
        }
        Ok(())
    }

    fn endpoint(&mut self) -> Result<Endpoint, Fault> {
        if self.is_at_subgraph() {
            return self.subgraph();
        }
        let first = self.tokens.expect_name("a task")?;
        self.node_list(first)
    }

    fn is_at_subgraph(&self) -> bool {
        self.tokens.is_at_sign('{') || self.tokens.is_at_keyword("subgraph")
    }

    fn subgraph(&mut self) -> Result<Endpoint, Fault> {
        let name = if self.tokens.take_keyword("subgraph")? { self.tokens.take_name()? } else { None };
        self.graph.open_subgraph(name.map(|name| name.text)).map_err(|cause| self.tokens.fault(cause))?;
        self.block()?;
        Ok(self.graph.close_subgraph())
    }

    /// Nodes with commas between them. The name of the first has been read.
    fn node_list(&mut self, first: Name<'a>) -> Result<Endpoint, Fault> {
        let mut tasks = BTreeSet::new();
        let mut name = first;
        loop {
            let task = self.graph.mention(name.text, self.tokens.line());
            tasks.insert(task.map_err(|cause| self.tokens.fault(cause))?);
            while self.tokens.take_sign(':')? {
                self.tokens.expect_name("a port")?;
            }
            if !self.tokens.take_sign(',')? {
                return Ok(Endpoint::Listed(tasks));
            }
            name = self.tokens.expect_name("a task")?;
        }
    }

    fn attributes(&mut self) -> Result<Attributes, Fault> {
        let lists = self.lists()?;
        Ok(Attributes { cost: self.cost(&lists)?, label: lists.label.as_ref().map(Label::new) })
    }

    /// Any number of lists such as `[weight=3, label="A"]`. The last value of an attribute counts.
    fn lists(&mut self) -> Result<Lists<'a>, Fault> {
        let mut lists = Lists::default();
        while self.tokens.take_sign('[')? {
            while !self.tokens.take_sign(']')? {
                let name = self.tokens.expect_name("an attribute or `]`")?.text;
                if !self.tokens.take_sign('=')? {
                    return Err(self.tokens.fault(no_value(&name)));
                }
                let value = self.tokens.expect_name("a value")?;
                // The published sets of task graphs write `Weight`, so letter case does not count here.
                if name.eq_ignore_ascii_case(self.attribute) {
                    lists.cost = Some((self.tokens.line(), value.text));
                } else if name.eq_ignore_ascii_case("label") {
                    lists.label = Some(value);
                } else if name.eq_ignore_ascii_case("key") {
                    lists.key = Some(value.text);
                }
                if !self.tokens.take_sign(',')? {
                    self.tokens.take_sign(';')?;
                }
            }
        }
        Ok(lists)
    }

    fn cost(&mut self, lists: &Lists) -> Result<Option<Cost>, Fault> {
        let Some((line, text)) = &lists.cost else { return Ok(None) };
        self.has_seen_cost = true;
        if text.trim().is_empty() {
            return Ok(Some(Cost::Empty));
        }
        match cost(text, self.scale) {
            Ok(cost) => Ok(Some(Cost::Given(cost))),
            Err(cause) => Err(Fault::new(*line, format!("the {} {cause}", quoted(self.attribute)))),
        }
    }
}

fn no_value(attribute: &str) -> String {
    let is_digits = attribute.starts_with(|first: char| first.is_ascii_digit());
    let fix = if is_digits { "write numbers with no commas or spaces in them" } else { "write `name=value`" };
    format!("the attribute `{}` has no value; {fix}", quoted(attribute))
}
