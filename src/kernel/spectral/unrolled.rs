//! What `team_eigh.wgsl` does, for one invocation that keeps the upper triangle and the vectors in registers.
//!
//! Registers can't be indexed, and unrolled loads are slow to compile. So every turn of a loop works on the same
//! places, and then the players move on by one, until they are back where they began.

use crate::wgsl::{emit, list};

#[derive(Clone, Copy, Hash)]
pub(super) struct UnrolledEigh {
    pub players: usize,
    pub with_vectors: bool,
}

/// What moves along with the diagonal.
#[derive(PartialEq)]
enum Part {
    Triangle,
    Vectors,
}

/// An element off the diagonal of a Hermitian matrix, of which only the upper triangle has names.
fn element(name: &str, row: usize, column: usize) -> String {
    if row < column { format!("{name}{row}_{column}") } else { format!("conjugate({name}{column}_{row})") }
}

impl UnrolledEigh {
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

    /// Moves each of the first `circle` players to the place before it, from the values whose names have this prefix.
    fn move_on(self, code: &mut String, prefix: &str, circle: usize, parts: &[Part]) {
        let next = |place: usize| if place < circle { (place + 1) % circle } else { place };
        let mut moves: Vec<_> = (0..self.players).map(|p| (format!("d{p}"), format!("{prefix}d{}", next(p)))).collect();
        for (p, q) in self.above().filter(|_| parts.contains(&Part::Triangle)) {
            moves.push((format!("a{p}_{q}"), element(&format!("{prefix}a"), next(p), next(q))));
        }
        for (p, q) in self.vectors().filter(|_| parts.contains(&Part::Vectors)) {
            moves.push((format!("v{p}_{q}"), format!("{prefix}v{p}_{}", next(q))));
        }
        moves.iter().for_each(|(to, from)| emit!(code, "let next_{to} = {from};"));
        moves.iter().for_each(|(to, _)| emit!(code, "{to} = next_{to};"));
    }

    fn load(self, code: &mut String) {
        (0..self.players).for_each(|place| emit!(code, "var d{place} = ZERO;"));
        self.above().for_each(|(row, column)| emit!(code, "var a{row}_{column} = zero();"));
        emit!(code, "for (var row = 0u; row < players; row++) {{");
        let element = |ahead: usize| format!("normalised(element_at(row, (row + {ahead}u) % CAPACITY), level)");
        emit!(code, "d0 = real_part({});", element(0));
        // Each pair of players is at most half the circle apart, one way round or the other.
        (1..=self.players / 2).for_each(|ahead| emit!(code, "a0_{ahead} = {};", element(ahead)));
        self.move_on(code, "", self.players, &[Part::Triangle]);
        emit!(code, "}}");
        self.vectors().for_each(|(p, q)| emit!(code, "var v{p}_{q} = {}();", if p == q { "one" } else { "zero" }));
    }

    fn store(self, code: &mut String) {
        emit!(code, "for (var column = 0u; column < params.size; column++) {{\nvar rank = 0u;");
        for ahead in 1..self.players {
            let other = format!("((column + {ahead}u) % CAPACITY)");
            emit!(code, "rank += u32(({other} < params.size) & precedes(d{ahead}, d0, {other} < column));");
        }
        emit!(code, "set_values(rank, ldexp_R(d0, exponent_of(level)));");
        for (row, _) in self.vectors().filter(|&(_, column)| column == 0) {
            let store = format!("set_vectors({row}u * params.size + rank, v{row}_0);");
            if row + 1 < self.players {
                emit!(code, "{store}");
            } else {
                emit!(code, "if params.size == CAPACITY {{ {store} }}");
            }
        }
        self.move_on(code, "", self.players, &[Part::Vectors]);
        emit!(code, "}}");
    }

    pub fn source(self) -> String {
        let mut code = "fn run(index: u32, lane: u32) {\nlet level = matrix_magnitude(lane);\n".to_owned();
        // This is `CAPACITY`, but comes from a parameter, or the driver would unroll the loops.
        emit!(code, "let players = params.size + params.size % 2u;");
        self.load(&mut code);
        emit!(code, "var sweep = 0u;\nfor (; sweep < MAX_SWEEPS; sweep++) {{\nvar is_needed = false;");
        self.above().for_each(|(p, q)| emit!(code, "is_needed |= needs_rotation(d{p}, d{q}, a{p}_{q}, sweep);"));
        emit!(code, "if !is_needed {{ break; }}\nfor (var stage = 1u; stage < players; stage++) {{");
        self.rotate(&mut code);
        self.move_on(&mut code, "new_", self.players - 1, &[Part::Triangle, Part::Vectors]);
        emit!(code, "}}\n}}\nreport(level, sweep < MAX_SWEEPS);");
        self.store(&mut code);
        code + "}\n\n"
    }
}
