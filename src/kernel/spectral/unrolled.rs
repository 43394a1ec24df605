//! What `sweeps.wgsl` does, for one invocation that keeps the upper triangle and the vectors in registers.
//!
//! Registers can't be indexed, so every round rotates the same pairs, and then all players but the last move on by one
//! place. After a sweep they are back where they began.

use crate::wgsl::{emit, list};

#[derive(Clone, Copy, Hash)]
pub(super) struct UnrolledSweeps {
    pub players: usize,
    pub with_vectors: bool,
}

/// An element off the diagonal of a Hermitian matrix, of which only the upper triangle has names.
fn element(name: &str, row: usize, column: usize) -> String {
    if row < column { format!("{name}{row}_{column}") } else { format!("conjugate({name}{column}_{row})") }
}

impl UnrolledSweeps {
    fn cells(self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.players * self.players).map(move |place| (place / self.players, place % self.players))
    }

    fn above(self) -> impl Iterator<Item = (usize, usize)> {
        self.cells().filter(|(row, column)| row < column)
    }

    fn vectors(self) -> impl Iterator<Item = (usize, usize)> {
        self.cells().filter(move |_| self.with_vectors)
    }

    /// Declares `new_` values for all the variables.
    fn rotate(self, code: &mut String) {
        let pairs: Vec<_> = (0..self.players / 2).map(|pair| [pair, self.players - 1 - pair]).collect();
        for &[p, q] in &pairs {
            let block = format!("d{p}, d{q}, a{p}_{q}");
            emit!(code, "let turn{p} = rotation_for({block}, needs_rotation({block}, sweep));");
            emit!(code, "let new_d{p} = sub(d{p}, turn{p}.shift);\nlet new_d{q} = add(d{q}, turn{p}.shift);");
            emit!(code, "let new_a{p}_{q} = zero();");
        }
        for (number, &[p, q]) in pairs.iter().enumerate() {
            for &[r, s] in &pairs[number + 1..] {
                for row in [p, q] {
                    let both = list([r, s], |column| element("a", row, column));
                    emit!(code, "let half{row}_{r} = turned_first(turn{r}, {both});");
                    emit!(code, "let half{row}_{s} = turned_second(turn{r}, {both});");
                }
                for column in [r, s] {
                    let both = format!("conjugate_rotation(turn{p}), half{p}_{column}, half{q}_{column}");
                    emit!(code, "let new_a{p}_{column} = turned_first({both});");
                    emit!(code, "let new_a{column}_{q} = conjugate(turned_second({both}));");
                }
            }
            for (row, _) in self.vectors().filter(|&(_, column)| column == p) {
                emit!(code, "let new_v{row}_{p} = turned_first(turn{p}, v{row}_{p}, v{row}_{q});");
                emit!(code, "let new_v{row}_{q} = turned_second(turn{p}, v{row}_{p}, v{row}_{q});");
            }
        }
    }

    fn move_on(self, code: &mut String) {
        let last = self.players - 1;
        let next = |place: usize| if place == last { last } else { (place + 1) % last };
        (0..self.players).for_each(|place| emit!(code, "d{place} = new_d{};", next(place)));
        self.above().for_each(|(p, q)| emit!(code, "a{p}_{q} = {};", element("new_a", next(p), next(q))));
        self.vectors().for_each(|(row, column)| emit!(code, "v{row}_{column} = new_v{row}_{};", next(column)));
    }

    pub fn source(self) -> String {
        let at = |row: usize, column: usize| row * self.players + column;
        let mut code = "fn diagonalise(lane: u32, players: u32) -> bool {\n".to_owned();
        (0..self.players).for_each(|place| emit!(code, "var d{place} = diagonal({place}u);"));
        self.above().for_each(|(row, column)| emit!(code, "var a{row}_{column} = a[{}];", at(row, column)));
        self.vectors().for_each(|(row, column)| emit!(code, "var v{row}_{column} = v[{}];", at(row, column)));
        emit!(code, "var sweep = 0u;\nfor (; sweep < MAX_SWEEPS; sweep++) {{\nvar is_needed = false;");
        self.above().for_each(|(p, q)| emit!(code, "is_needed |= needs_rotation(d{p}, d{q}, a{p}_{q}, sweep);"));
        // The bound comes from a parameter, or the driver would unroll this loop too.
        emit!(code, "if !is_needed {{ break; }}\nfor (var stage = 1u; stage < players; stage++) {{");
        self.rotate(&mut code);
        self.move_on(&mut code);
        emit!(code, "}}\n}}");
        (0..self.players).for_each(|place| emit!(code, "a[{}] = from_real(d{place});", at(place, place)));
        self.vectors().for_each(|(row, column)| emit!(code, "v[{}] = v{row}_{column};", at(row, column)));
        code + "return sweep < MAX_SWEEPS;\n}\n\n"
    }
}
