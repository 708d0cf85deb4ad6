//! DOT, with a `weight` on each node and on any edge.
//!
//! `graphviz-rust` does not serve: it gives no line for a statement, and refuses `a -> {b c}`.

use std::collections::HashMap;

use super::tokens::{Token, split};
use super::{Fault, Listing, MOST_EDGES, MOST_TASKS, cost};

const MOST_DEPTH: usize = 100;

struct Parser {
    /// The next is the last.
    tokens: Vec<(Token, usize)>,
    line: usize,
    listing: Listing,
    numbers: HashMap<String, usize>,
    /// By task: its weight, and the line that first names it.
    weights: Vec<(Option<u64>, usize)>,
}

pub(super) fn parse(text: &str) -> Result<Listing, Fault> {
    let (tokens, (listing, numbers, weights)) =
        (split(text)?.into_iter().rev().collect(), Default::default());
    let mut parser = Parser { tokens, line: 1, listing, numbers, weights };
    parser.keyword("strict");
    if !parser.keyword("digraph") {
        return Err(parser.expected("`digraph`, or the count of tasks of an STG file"));
    }
    parser.name();
    parser.block([None; 2], 0)?;
    parser.eat(&Token::Sign(';'));
    if !parser.tokens.is_empty() {
        return Err(parser.expected("the end of the file"));
    }
    let Parser { mut listing, weights, .. } = parser;
    for (name, (weight, line)) in listing.names.iter().zip(weights) {
        listing.costs.push(
            weight.ok_or_else(|| (line, format!("the task `{name}` has no weight; give it `[weight=N]`")))?,
        );
    }
    Ok(listing)
}

impl Parser {
    fn take_if(&mut self, fits: impl FnOnce(&Token) -> bool) -> Option<Token> {
        let (token, line) = self.tokens.pop_if(|(token, _)| fits(token))?;
        self.line = line;
        Some(token)
    }

    fn eat(&mut self, wanted: &Token) -> bool {
        self.take_if(|token| token == wanted).is_some()
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        self.take_if(|token| matches!(token, Token::Word(word) if word.eq_ignore_ascii_case(keyword)))
            .is_some()
    }

    fn name(&mut self) -> Option<String> {
        let (Token::Word(mut name) | Token::Quoted(mut name)) =
            self.take_if(|token| matches!(token, Token::Word(_) | Token::Quoted(_)))?
        else {
            return None;
        };
        while self.eat(&Token::Sign('+')) {
            let Some(Token::Quoted(more)) = self.take_if(|token| matches!(token, Token::Quoted(_))) else {
                return None;
            };
            name += &more;
        }
        Some(name)
    }

    fn expected(&self, what: &str) -> Fault {
        let (found, line) = match self.tokens.last() {
            None => return (self.line, format!("the file ends where {what} should be")),
            Some((Token::Word(text) | Token::Quoted(text), line)) => (text.chars().take(40).collect(), line),
            Some((Token::Arrow, line)) => ("->".to_owned(), line),
            Some((Token::Sign(sign), line)) => (sign.to_string(), line),
        };
        (*line, format!("expected {what}, found `{found}`"))
    }

    /// The weight among any lists of attributes that follow.
    fn weight(&mut self) -> Result<Option<u64>, Fault> {
        let mut weight = None;
        while self.eat(&Token::Sign('[')) {
            while !self.eat(&Token::Sign(']')) {
                let key = self.name().ok_or_else(|| self.expected("an attribute or `]`"))?;
                let value = if self.eat(&Token::Sign('=')) {
                    self.name().ok_or_else(|| self.expected("a value"))?
                } else {
                    String::new()
                };
                if key.eq_ignore_ascii_case("weight") {
                    weight = Some(cost(&value).map_err(|cause| (self.line, format!("the weight {cause}")))?);
                }
                self.take_if(|token| matches!(token, Token::Sign(',' | ';')));
            }
        }
        Ok(weight)
    }

    /// Gives the tasks that it names. `defaults` are the weights of new nodes and edges.
    fn block(&mut self, mut defaults: [Option<u64>; 2], depth: usize) -> Result<Vec<usize>, Fault> {
        if depth > MOST_DEPTH {
            return Err((self.line, format!("subgraphs are nested more than {MOST_DEPTH} deep")));
        } else if !self.eat(&Token::Sign('{')) {
            return Err(self.expected("`{`"));
        }
        let mut named = Vec::new();
        while !self.eat(&Token::Sign('}')) {
            if let Some(of) = ["node", "edge", "graph"].iter().position(|keyword| self.keyword(keyword)) {
                let weight = self.weight()?;
                defaults.get_mut(of).into_iter().for_each(|default| *default = weight.or(*default));
            } else if matches!(self.tokens[..], [.., (Token::Sign('='), _), _]) {
                self.tokens.truncate(self.tokens.len() - 2);
                self.name().ok_or_else(|| self.expected("a value"))?;
            } else if !self.eat(&Token::Sign(';')) {
                named.extend(self.chain(defaults, depth)?);
            }
        }
        named.sort_unstable();
        named.dedup();
        Ok(named)
    }

    fn chain(&mut self, defaults: [Option<u64>; 2], depth: usize) -> Result<Vec<usize>, Fault> {
        let mut links = vec![self.link(defaults, depth)?];
        while self.eat(&Token::Arrow) {
            links.push(self.link(defaults, depth)?);
        }
        let weight = self.weight()?;
        if let ([tasks], Some(_)) = (&links[..], weight) {
            tasks.iter().for_each(|&task| self.weights[task].0 = weight);
        }
        for pair in links.windows(2) {
            if self.listing.edges.len() + pair[0].len() * pair[1].len() > MOST_EDGES {
                return Err((self.line, format!("there are more than {MOST_EDGES} edges")));
            }
            let edges = pair[0].iter().flat_map(|&from| {
                pair[1].iter().map(move |&to| (from, to, weight.or(defaults[1]).unwrap_or(0)))
            });
            self.listing.edges.extend(edges.map(|edge| (edge, self.line)));
        }
        Ok(links.concat())
    }

    /// A subgraph, or nodes with commas between them.
    fn link(&mut self, defaults: [Option<u64>; 2], depth: usize) -> Result<Vec<usize>, Fault> {
        if self.keyword("subgraph") {
            self.name();
            return self.block(defaults, depth + 1);
        } else if matches!(self.tokens.last(), Some((Token::Sign('{'), _))) {
            return self.block(defaults, depth + 1);
        }
        let mut tasks = Vec::new();
        while tasks.is_empty() || self.eat(&Token::Sign(',')) {
            let name = self.name().ok_or_else(|| self.expected("a task or `}`"))?;
            let task = *self.numbers.entry(name.clone()).or_insert(self.weights.len());
            if task == MOST_TASKS {
                return Err((self.line, format!("there are more than {MOST_TASKS} tasks")));
            } else if task == self.weights.len() {
                self.weights.push((defaults[0], self.line));
                self.listing.names.push(name);
            }
            tasks.push(task);
            while self.eat(&Token::Sign(':')) {
                self.name().ok_or_else(|| self.expected("a port"))?;
            }
        }
        Ok(tasks)
    }
}
