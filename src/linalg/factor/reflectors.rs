//! Products of Householder reflectors.

use super::triangular::{Triangle, substitute};
use super::{binds, is_leaf};
use crate::array::Array;
use crate::array::functions::{equal, greater, multiply, r#where};
use crate::dtype::DType;
use crate::error::Result;
use crate::layout::Order;
use crate::linalg::matrices::*;
use crate::work::factor::{Diagonal, Factor};

/// `Q = H₀ H₁ …`, where `Hⱼ = I - tauⱼ vⱼ vⱼᴴ`, as LAPACK packs it.
pub(crate) struct Reflectors {
    /// `vⱼ` is zero above row `j` and one there. The rest of it lies below the diagonal, in column `j`.
    pub packed: Array,
    /// A vector for each matrix.
    pub tau: Array,
}

impl Reflectors {
    fn count(&self) -> usize {
        self.tau.shape()[self.tau.ndim() - 1]
    }

    /// `c = Q c`, in place.
    pub fn apply(&self, c: &Array) -> Result<()> {
        let work = if self.are_many() { self.workspace(c)? } else { c.clone() };
        let height = sides(&work)?[0];
        self.blocks().rev().try_for_each(|(first, part)| part.apply_block(&rows_of(&work, first..height), false))?;
        if self.are_many() { c.assign(rows_of(&work, 0..sides(c)?[0])) } else { Ok(()) }
    }

    /// The first columns of `Q`, in C order.
    pub fn form(&self, columns: usize) -> Result<Array> {
        let rows = sides(&self.packed)?[0];
        let identity = self.packed.device().eye(rows, columns, 0, self.packed.dtype())?;
        let q = self.workspace(&stacked(&identity, stack_shape(&self.packed))?)?;
        // From its first row down, a block finds only zeros in the columns before its own.
        for (first, part) in self.blocks().rev() {
            part.apply_block(&block(&q, first..sides(&q)?[0], first.min(columns)..columns), false)?;
        }
        compacted(rows_of(&q, 0..rows), Order::C)
    }

    /// Whether they are applied by products, which are fastest if the columns that they sum down lie along memory.
    fn are_many(&self) -> bool {
        self.count() > self.packed.device().tuning().factor_whole
    }

    fn workspace(&self, c: &Array) -> Result<Array> {
        let [rows, columns] = sides(c)?;
        match self.are_many() {
            true => padded_copy(c, c.dtype(), Order::F, [padded_length(rows, c.device()), columns]),
            false => working_copy(c, c.dtype(), Order::C),
        }
    }

    /// Runs of reflectors that are applied at once, each with the number of its first.
    fn blocks(&self) -> impl DoubleEndedIterator<Item = (usize, Self)> {
        let (rows, width) =
            (self.packed.shape()[self.packed.ndim() - 2], self.packed.device().tuning().reflector_block);
        (0..self.count()).step_by(width).map(move |first| {
            let run = first..self.count().min(first + width);
            let tau = first_column(&rows_of(&as_column(&self.tau), run.clone()));
            (first, Self { packed: block(&self.packed, first..rows, run), tau })
        })
    }

    /// `Q = I - V T Vᴴ`, and `T = (I + D S)⁻¹ D`, where `D` is the diagonal matrix of tau and `S` is the part of `Vᴴ V`
    /// above the diagonal. So `T` need not be formed: a triangular solve applies it, even where a tau is zero.
    ///
    /// `c` may end in rows of zeros, which the reflectors lack.
    pub(super) fn apply_block(&self, c: &Array, adjoint: bool) -> Result<()> {
        let (rows, step, tau) = (sides(c)?[0], Factor::Reflect { adjoint }, as_column(&self.tau));
        if c.size() == 0 {
            return Ok(());
        }
        if is_leaf(&step, &self.packed) && binds(&block(c, 0..rows, 0..1)) {
            return run(&step, &[&self.packed, &tau], &[c]);
        }
        let order = if c.strides()[c.ndim() - 1] == 1 { Order::C } else { Order::F };
        let vectors = padded_copy(&self.vectors()?, c.dtype(), Order::F, [rows, self.count()])?;
        let (tau, triangle) = if adjoint { (conjugated(&tau)?, Triangle::Lower) } else { (tau, Triangle::Upper) };
        let scaled = multiply(tau, conjugated(&transposed(&vectors))?)?;
        let weights = product(&scaled, c, order)?;
        if self.count() > 1 {
            substitute(&product(&scaled, &vectors, Order::F)?, &weights, triangle, Diagonal::Unit)?;
        }
        drop(scaled);
        subtract_product(c, &vectors, &weights)
    }

    /// `V`, with its zeros and ones.
    fn vectors(&self) -> Result<Array> {
        let count_up = |count: usize| self.packed.device().arange(0, count as i64, 1, DType::I32);
        let (rows, columns) = (as_column(&count_up(sides(&self.packed)?[0])?), count_up(self.count())?);
        r#where(greater(&rows, &columns)?, &self.packed, equal(&rows, &columns)?)
    }
}
