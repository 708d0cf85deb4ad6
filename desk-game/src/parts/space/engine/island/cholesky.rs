//! A symmetric, positive definite system with two unknowns for each body, solved by Cholesky's method.
//!
//! Each row is stored from its first entry that can be non-zero up to the diagonal. The bodies are put in
//! an order in which neighbours are near each other, so those rows are short.

use glam::{DMat2, DVec2};

use super::ordering::narrow_ranks;
use crate::parts::space::engine::rules::MOST_IN_SMALL_ISLAND;

pub struct Envelope {
    /// For each body, its place in the matrix.
    ranks: Vec<usize>,
    /// For each row, its first column.
    firsts: Vec<usize>,
    /// For each row, where it starts in `entries`.
    starts: Vec<usize>,
    entries: Vec<f64>,
}

impl Envelope {
    /// For `bodies` that are joined in `couples`. A couple with a higher number is ignored. `None` if a solution
    /// would take more than `most_work` multiplications.
    pub fn new(bodies: usize, couples: impl Iterator<Item = [usize; 2]>, most_work: usize) -> Option<Self> {
        let couples: Vec<_> = couples.filter(|[a, b]| *a.max(b) < bodies).collect();
        // A small island is cheap in any order.
        let ranks = if bodies > MOST_IN_SMALL_ISLAND {
            narrow_ranks(bodies, &couples)
        } else {
            (0..bodies).collect()
        };
        let mut lowest: Vec<usize> = (0..bodies).collect();
        for couple in couples {
            let [a, b] = couple.map(|body| ranks[body]);
            lowest[a.max(b)] = lowest[a.max(b)].min(a.min(b));
        }
        let firsts: Vec<_> = (0..2 * bodies).map(|row| 2 * lowest[row / 2]).collect();
        let mut matrix = Self { ranks, firsts, starts: Vec::new(), entries: Vec::new() };
        if matrix.work() > most_work {
            return None;
        }
        let mut length = 0;
        for (row, first) in matrix.firsts.iter().enumerate() {
            matrix.starts.push(length);
            length += row + 1 - first;
        }
        matrix.entries = vec![0.0; length];
        Some(matrix)
    }

    /// About how many multiplications a solution takes.
    pub fn work(&self) -> usize {
        let of_row = |(row, first): (usize, &usize)| (row + 8 - first).saturating_pow(2) / 2;
        self.firsts.iter().enumerate().map(of_row).fold(1, usize::saturating_add)
    }

    pub fn clear(&mut self) {
        self.entries.fill(0.0);
    }

    fn place(&self, row: usize, column: usize) -> usize {
        self.starts[row] + column - self.firsts[row]
    }

    /// Adds a symmetric block for two bodies, which may be the same.
    pub fn add(&mut self, first: usize, second: usize, block: DMat2) {
        let higher = self.ranks[first].max(self.ranks[second]);
        let lower = self.ranks[first].min(self.ranks[second]);
        for down in 0..2 {
            for across in 0..2 {
                let row = 2 * higher + down;
                let column = 2 * lower + across;
                if column <= row {
                    let place = self.place(row, column);
                    self.entries[place] += block.col(across)[down];
                }
            }
        }
    }

    /// Replaces the matrix by its lower factor. In exact arithmetic no pivot is less than its body's mass, so a
    /// pivot that rounding has made smaller is raised to that.
    fn factor(&mut self, masses: &[f64]) {
        for row in 0..self.firsts.len() {
            for column in self.firsts[row]..=row {
                let first = self.firsts[row].max(self.firsts[column]);
                let ours = &self.entries[self.place(row, first)..self.place(row, column)];
                let theirs = &self.entries[self.place(column, first)..self.place(column, column)];
                let known: f64 = ours.iter().zip(theirs).map(|(a, b)| a * b).sum();
                let place = self.place(row, column);
                let rest = self.entries[place] - known;
                self.entries[place] = if column == row {
                    rest.max(masses[row / 2]).sqrt()
                } else {
                    rest / self.entries[self.place(column, column)]
                };
            }
        }
    }

    /// Replaces `values`, the right-hand side, by the solution. The matrix must be filled anew afterwards.
    pub fn solve(&mut self, values: &mut [DVec2], masses: &[f64]) {
        let mut ranked_masses = vec![0.0; masses.len()];
        let mut flat = vec![0.0; 2 * values.len()];
        for (body, &rank) in self.ranks.iter().enumerate() {
            ranked_masses[rank] = masses[body];
            values[body].write_to_slice(&mut flat[2 * rank..]);
        }
        self.factor(&ranked_masses);
        for row in 0..flat.len() {
            let first = self.firsts[row];
            let entries = &self.entries[self.place(row, first)..self.place(row, row)];
            let known: f64 = entries.iter().zip(&flat[first..row]).map(|(a, b)| a * b).sum();
            flat[row] = (flat[row] - known) / self.entries[self.place(row, row)];
        }
        for row in (0..flat.len()).rev() {
            flat[row] /= self.entries[self.place(row, row)];
            for column in self.firsts[row]..row {
                flat[column] -= self.entries[self.place(row, column)] * flat[row];
            }
        }
        for (value, &rank) in values.iter_mut().zip(&self.ranks) {
            *value = DVec2::from_slice(&flat[2 * rank..]);
        }
    }
}
