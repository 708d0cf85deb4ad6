//! The graph that a DOT file's statements build, by Graphviz's rules.
//!
//! - A default applies to the nodes and edges that are created after it, in its subgraph and those inside.
//! - A subgraph can be opened again by its name, within the same parent. It keeps its nodes and its defaults.
//! - An edge that is given again is the same edge if the graph is `strict`, or if it has the same `key`.

use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};

use super::label::Label;
use crate::schedule::listing::{Edge, Fault, Listing, MOST_EDGES, MOST_TASKS, Task, quoted};

const MOST_DEPTH: usize = 100;
const MOST_NAMED_SUBGRAPHS: usize = 100_000;
/// A task counts once for each subgraph that it is in.
const MOST_MEMBERS: usize = 20_000_000;

/// A cost as a statement gives it. An empty value, as in `weight=""`, takes the cost away.
#[derive(Clone, Copy)]
pub enum Cost {
    Empty,
    Given(u64),
}

impl Cost {
    fn given(cost: Option<Self>) -> Option<u64> {
        if let Some(Self::Given(cost)) = cost { Some(cost) } else { None }
    }
}

/// The attributes that matter to a schedule. Those that a statement does not mention are `None`.
#[derive(Clone, Default)]
pub struct Attributes {
    pub cost: Option<Cost>,
    pub label: Option<Label>,
}

impl Attributes {
    fn overwrite(&mut self, newer: &Self) {
        self.cost = newer.cost.or(self.cost);
        if newer.label.is_some() {
            self.label.clone_from(&newer.label);
        }
    }
}

#[derive(Clone, Default)]
pub struct Defaults {
    pub node: Attributes,
    pub edge: Attributes,
}

impl Defaults {
    fn overwrite(&mut self, newer: &Self) {
        self.node.overwrite(&newer.node);
        self.edge.overwrite(&newer.edge);
    }
}

/// One side of an arrow.
pub enum Endpoint {
    /// Tasks with commas between them.
    Listed(BTreeSet<u32>),
    /// The tasks of a subgraph that has no name.
    Anonymous(BTreeSet<u32>),
    /// A named subgraph, by its number. Its tasks are looked up when the statement ends.
    Named(usize),
}

#[derive(Default)]
struct Subgraph {
    /// No other subgraph has this serial number.
    serial: usize,
    /// The tasks of a subgraph include those of the subgraphs inside it.
    members: BTreeSet<u32>,
    own_defaults: Defaults,
}

/// A subgraph whose closing brace has not been read.
#[derive(Default)]
struct Open {
    subgraph: Subgraph,
    /// Where it goes back to in `Graph::named`, if it has a name.
    number: Option<usize>,
    /// Its own defaults, on top of those of its parent.
    defaults: Defaults,
}

struct Node {
    attributes: Attributes,
    /// The line that first names the node.
    line: usize,
}

#[derive(PartialEq, Eq, Hash)]
struct EdgeIdentity {
    from: u32,
    to: u32,
    key: u32,
}

#[derive(Default)]
pub struct Graph<'a> {
    name: Cow<'a, str>,
    is_strict: bool,
    nodes: Vec<Node>,
    node_numbers: HashMap<Cow<'a, str>, u32>,

    edges: Vec<Edge>,
    /// The places in `edges` of the edges that can be given again.
    edge_places: HashMap<EdgeIdentity, usize>,
    key_numbers: HashMap<Cow<'a, str>, u32>,
    /// An edge that is given twice counts twice, which bounds the time as well as the memory.
    edges_given: usize,

    /// The graph itself. It keeps no members, because it has them all.
    root: Open,
    /// The subgraphs around the present statement, outermost first.
    open: Vec<Open>,
    named: Vec<Subgraph>,
    /// By the serial number of the parent, and the name.
    named_numbers: HashMap<(usize, Cow<'a, str>), usize>,
    serials: usize,
    members: usize,
}

impl<'a> Graph<'a> {
    pub fn new(name: Cow<'a, str>, is_strict: bool) -> Self {
        Self { name, is_strict, ..Self::default() }
    }

    fn innermost(&mut self) -> &mut Open {
        self.open.last_mut().unwrap_or(&mut self.root)
    }

    pub fn set_defaults(&mut self, defaults: &Defaults) {
        let open = self.innermost();
        open.subgraph.own_defaults.overwrite(defaults);
        open.defaults.overwrite(defaults);
    }

    pub fn open_subgraph(&mut self, name: Option<Cow<'a, str>>) -> Result<(), String> {
        if self.open.len() == MOST_DEPTH {
            return Err(format!("subgraphs are nested more than {MOST_DEPTH} deep"));
        }
        self.serials += 1;
        let mut subgraph = Subgraph { serial: self.serials, ..Subgraph::default() };
        let mut number = None;
        if let Some(name) = name {
            let parent = self.innermost().subgraph.serial;
            let known = *self.named_numbers.entry((parent, name)).or_insert(self.named.len());
            if known == MOST_NAMED_SUBGRAPHS {
                return Err(format!("there are more than {MOST_NAMED_SUBGRAPHS} named subgraphs"));
            }
            match self.named.get_mut(known) {
                Some(earlier) => subgraph = std::mem::take(earlier),
                None => self.named.push(Subgraph::default()),
            }
            number = Some(known);
        }
        let mut defaults = self.innermost().defaults.clone();
        defaults.overwrite(&subgraph.own_defaults);
        self.open.push(Open { subgraph, number, defaults });
        Ok(())
    }

    pub fn close_subgraph(&mut self) -> Endpoint {
        let Open { subgraph, number, .. } = self.open.pop().expect("the parser closes what it has opened");
        let Some(number) = number else { return Endpoint::Anonymous(subgraph.members) };
        self.named[number] = subgraph;
        Endpoint::Named(number)
    }

    /// The number of the task with this id, which is created if it is new. It joins the open subgraphs.
    pub fn mention(&mut self, id: Cow<'a, str>, line: usize) -> Result<u32, String> {
        let task = *self.node_numbers.entry(id).or_insert(self.nodes.len() as u32);
        if task as usize == MOST_TASKS {
            return Err(format!("there are more than {MOST_TASKS} tasks"));
        }
        if task as usize == self.nodes.len() {
            let attributes = self.innermost().defaults.node.clone();
            self.nodes.push(Node { attributes, line });
        }
        for open in self.open.iter_mut().rev() {
            if !open.subgraph.members.insert(task) {
                // The subgraphs further out have the task too.
                break;
            }
            self.members += 1;
        }
        if self.members > MOST_MEMBERS {
            return Err(format!("the subgraphs hold more than {MOST_MEMBERS} tasks in all"));
        }
        Ok(task)
    }

    pub fn set_attributes(&mut self, task: u32, attributes: &Attributes) {
        self.nodes[task as usize].attributes.overwrite(attributes);
    }

    /// Adds an edge from each task of each endpoint to each task of the next.
    pub fn connect(
        &mut self,
        endpoints: &[Endpoint],
        cost: Option<Cost>,
        key: Option<Cow<'a, str>>,
        line: usize,
    ) -> Result<(), String> {
        let key = if self.is_strict { Some(0) } else { key.map(|key| self.key_number(key)) };
        let cost_if_new = Cost::given(cost.or(self.innermost().defaults.edge.cost)).unwrap_or(0);
        for pair in endpoints.windows(2) {
            let tails = tasks_of(&pair[0], &self.named);
            let heads = tasks_of(&pair[1], &self.named);
            if heads.is_empty() {
                continue;
            }
            self.edges_given = self.edges_given.saturating_add(tails.len().saturating_mul(heads.len()));
            if self.edges_given > MOST_EDGES {
                return Err(format!("there are more than {MOST_EDGES} edges"));
            }
            for (from, to) in tails.iter().flat_map(|&from| heads.iter().map(move |&to| (from, to))) {
                match key.map(|key| self.edge_places.entry(EdgeIdentity { from, to, key })) {
                    Some(Entry::Occupied(place)) => {
                        if cost.is_some() {
                            self.edges[*place.get()].cost = cost_if_new;
                        }
                        continue;
                    }
                    Some(Entry::Vacant(place)) => drop(place.insert(self.edges.len())),
                    None => {}
                }
                self.edges.push(Edge { from, to, cost: cost_if_new, line });
            }
        }
        Ok(())
    }

    fn key_number(&mut self, key: Cow<'a, str>) -> u32 {
        let count = self.key_numbers.len() as u32;
        *self.key_numbers.entry(key).or_insert(count)
    }

    /// `attribute` is the name of the cost's attribute, for the error about a task that has no cost.
    pub fn finish(self, attribute: &str, default_cost: Option<u64>) -> Result<Listing, Fault> {
        let mut ids = vec![String::new(); self.nodes.len()];
        for (id, task) in self.node_numbers {
            ids[task as usize] = id.into_owned();
        }
        let mut tasks = Vec::with_capacity(ids.len());
        for (id, Node { attributes, line }) in ids.into_iter().zip(self.nodes) {
            let label = attributes.label.and_then(|label| label.text(&id, &self.name));
            let name = label.unwrap_or_else(|| id.clone());
            let Some(cost) = Cost::given(attributes.cost).or(default_cost) else {
                let attribute = quoted(attribute);
                let cause = format!(
                    "the task `{}` has no {attribute}; give it `[{attribute}=N]`, or use --default-cost or \
                     --cost-attribute",
                    quoted(&name)
                );
                return Err(Fault::new(line, cause));
            };
            tasks.push(Task { id, name, cost });
        }
        Ok(Listing { tasks, edges: self.edges })
    }
}

fn tasks_of<'g>(endpoint: &'g Endpoint, named: &'g [Subgraph]) -> &'g BTreeSet<u32> {
    match endpoint {
        Endpoint::Listed(tasks) | Endpoint::Anonymous(tasks) => tasks,
        Endpoint::Named(number) => &named[*number].members,
    }
}
