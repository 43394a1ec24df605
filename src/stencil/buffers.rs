//! The two sets of arrays that a stepper alternates between, and the copies around its steps.

use super::grid::{Grid, Margins, is_nothing};
use super::padded::{Move, allocate, halo_moves, has_aligned_rows};
use super::scheme::Scheme;
use crate::array::{Array, regions};
use crate::error::Result;

/// Each pair has an entry for either side. A run starts on side 0.
#[derive(Default)]
pub(super) struct Buffers {
    /// Every input, over the whole grid. An input that is not updated is the same on both sides.
    pub views: [Vec<Array>; 2],
    scratch: Vec<Array>,
    load: Vec<Move>,
    /// What fills the halos for one step, and for a pass of several.
    refresh: [[Vec<Move>; 2]; 2],
    save: [Vec<Move>; 2],
}

impl Buffers {
    /// The first `updated` inputs change. With a `wide` halo, every input has it, and it is filled for fused passes.
    pub fn new(scheme: &Scheme, grid: &Grid, updated: usize, wide: Option<&Margins>) -> Result<Self> {
        let (device, homes) = (scheme.device(), grid.align(&scheme.inputs)?);
        let shared_halo = wide.cloned().unwrap_or_else(|| grid.halo(&grid.reach));
        let alone = have_buffers_to_themselves(scheme)?;
        let mut buffers = Self::default();
        for (number, (home, source)) in homes.iter().zip(&scheme.inputs).enumerate() {
            let own_halo = grid.halo(&scheme.reach(|field| field == number));
            let pass_halo = wide.unwrap_or(&own_halo);
            let mut new_array = |halo: &Margins| {
                let array = allocate(device, scheme.stored[number], &grid.lengths, halo)?;
                buffers.scratch.push(array.clone());
                Ok::<_, crate::Error>(array)
            };

            if number >= updated {
                let is_slow = source.is_field() && home.is_writable() && !has_aligned_rows(home);
                let mut view = home.clone();
                if !source.is_scalar() && (is_slow || !is_nothing(pass_halo)) {
                    view = new_array(pass_halo)?;
                    buffers.load.push(Move::new(view.clone(), home.clone()));
                    buffers.load.extend(halo_moves(&view, pass_halo, &grid.modes)?);
                }
                buffers.views.iter_mut().for_each(|views| views.push(view.clone()));
                continue;
            }

            let serves_as_it_is = is_nothing(&shared_halo) && has_aligned_rows(home) && alone[number];
            let sides =
                [if serves_as_it_is { home.clone() } else { new_array(&shared_halo)? }, new_array(&shared_halo)?];
            // A move from an array to itself does nothing.
            buffers.load.push(Move::new(sides[0].clone(), home.clone()));
            buffers.load.extend(grid.rim().iter().map(|cells| Move::of(cells, &sides[1], home)));
            for (side, view) in sides.into_iter().enumerate() {
                let moves = |halo| halo_moves(&view, halo, &grid.modes).map(Vec::into_iter);
                buffers.load.extend(moves(&own_halo)?.filter(Move::is_constant));
                for (refresh, halo) in buffers.refresh[side].iter_mut().zip([&own_halo, pass_halo]) {
                    refresh.extend(moves(halo)?.filter(|step| !step.is_constant()));
                }
                buffers.save[side].push(Move::of(&grid.cells, home, &view));
                buffers.views[side].push(view);
            }
        }
        Ok(buffers)
    }

    /// Takes in the user's arrays as they are now.
    pub fn load(&self) -> Result<()> {
        self.scratch.iter().try_for_each(Array::discard)?;
        Move::make_all(&self.load)
    }

    pub fn refresh_halos(&self, side: usize, is_fused: bool) -> Result<()> {
        Move::make_all(&self.refresh[side][usize::from(is_fused)])
    }

    /// Gives the user's arrays the values on this side.
    pub fn save(&self, side: usize) -> Result<()> {
        Move::make_all(&self.save[side])
    }
}

/// For each input, whether no other lies in its buffer. A kernel can't write a buffer that it reads.
fn have_buffers_to_themselves(scheme: &Scheme) -> Result<Vec<bool>> {
    let regions = regions(&scheme.inputs.iter().map(|input| input.array().clone()).collect::<Vec<_>>())?;
    Ok(regions.iter().map(|region| regions.iter().filter(|other| other.shares_memory(region)).count() == 1).collect())
}
