//! A symmetric, positive definite system with a unit diagonal, solved by LDLᵀ in skyline storage.
//!
//! Each row is stored from its first entry that is not zero, and factoring fills in nothing before
//! that. Joints come in breadth-first order, so a chain or a tree costs in proportion to its size.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::Fx;

/// Added to the diagonal. It makes redundant rows, such as those of a door's second hinge, share
/// their load, and is so small that a mass ratio of thousands hardly feels it.
pub(super) const COMPLIANCE: Fx = Fx::from_bits(1 << 10);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Equation {
    /// The column of its first entry, and where that lies among the entries.
    pub first: u32,
    pub start: u32,
    /// What its row and column are multiplied by, for the unit diagonal. 0 leaves it out.
    pub scale: Fx,
    inverse_pivot: Fx,
    /// The right-hand side, and then the solution.
    pub value: Fx,
}

pub(super) struct Skyline<'s> {
    pub equations: &'s mut [Equation],
    pub entries: &'s mut [Fx],
}

impl Skyline<'_> {
    /// Where the entry of a row at `column` lies.
    #[inline]
    pub fn at(&self, row: usize, column: usize) -> usize {
        self.equations[row].start as usize + column - self.equations[row].first as usize
    }

    /// Replaces the entries under the diagonal with those of L.
    pub fn factor(&mut self) {
        for row in 0..self.equations.len() {
            let (first, mut pivot) = (self.equations[row].first as usize, Fx::ONE + COMPLIANCE);
            for column in first..row {
                let from = first.max(self.equations[column].first as usize);
                let own = &self.entries[self.at(row, from)..self.at(row, column)];
                let known = dot(own, &self.entries[self.at(column, from)..]);
                self.entries[self.at(row, column)] -= known;
            }
            for column in first..row {
                let entry = &mut self.entries[self.at(row, column)];
                let share = *entry * self.equations[column].inverse_pivot;
                pivot -= core::mem::replace(entry, share) * share;
            }
            self.equations[row].inverse_pivot = Fx::ONE / pivot.max(COMPLIANCE);
        }
    }

    pub fn solve(&mut self) {
        for row in 0..self.equations.len() {
            for column in self.equations[row].first as usize..row {
                let known = self.entries[self.at(row, column)] * self.equations[column].value;
                self.equations[row].value -= known;
            }
        }
        for equation in &mut *self.equations {
            equation.value *= equation.inverse_pivot;
        }
        for row in (0..self.equations.len()).rev() {
            for column in self.equations[row].first as usize..row {
                let known = self.entries[self.at(row, column)] * self.equations[row].value;
                self.equations[column].value -= known;
            }
        }
    }
}

fn dot(one: &[Fx], other: &[Fx]) -> Fx {
    one.iter().zip(other).map(|(&a, &b)| a * b).sum()
}
