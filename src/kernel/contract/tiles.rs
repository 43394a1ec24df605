//! Chooses a tile for a matrix product, from the device's table, by a model of its cost.

use super::tiled::{Loading, team_tile};
use crate::device::{Device, Tile};
use crate::dtype::DType;

pub(super) struct Shape {
    pub batch: usize,
    pub rows: usize,
    pub columns: usize,
    pub depth: usize,
    pub dtype: DType,
}

/// What a read of workgroup memory costs, in multiply-adds for each element.
const STAGED_LOAD_COST: f64 = 1.0;

fn table<'a>(shape: &Shape, device: &'a Device) -> &'a [Tile] {
    if shape.dtype.is_wide() { &device.tuning().wide_contract_tiles } else { &device.tuning().contract_tiles }
}

/// A staged tile takes a whole workgroup. The others share one.
pub(super) fn workgroup_size(tile: &Tile, device: &Device) -> usize {
    let team = tile.invocations.0 * tile.invocations.1;
    if tile.staged_depth > 0 { team } else { device.tuning().workgroup_size.next_multiple_of(team) }
}

/// The invocations that it takes to cover the output, idle ones included.
fn invocations(shape: &Shape, tile: &Tile) -> f64 {
    let (height, width) = team_tile(tile);
    let teams = shape.batch * shape.rows.div_ceil(height) * shape.columns.div_ceil(width);
    teams as f64 * (tile.invocations.0 * tile.invocations.1) as f64
}

/// Multiply-adds, and loads in their terms, for one invocation.
fn invocation_cost(shape: &Shape, tile: &Tile, loadings: [Loading; 2], device: &Device) -> f64 {
    let Tile { registers: (rows, columns), invocations: (down, across), staged_depth } = *tile;
    let load = |loading: Loading| device.tuning().load_cost * if loading == Loading::Scattered { 2.0 } else { 1.0 };
    let (left, right) = (rows as f64 * load(loadings[0]), columns as f64 * load(loadings[1]));
    let loads = match staged_depth {
        // Some drivers load a value once if the whole team reads it.
        0 if down == 1 && across > 1 => 0.7 * left + right,
        0 => left + right,
        _ => left / across as f64 + right / down as f64 + (rows + columns) as f64 * STAGED_LOAD_COST,
    };
    let steps = shape.depth.next_multiple_of(staged_depth.max(4)) as f64;
    let sums = (rows * columns) as f64;
    // Storing a large tile moves its rows through the registers.
    let moves = if staged_depth == 0 { rows as f64 } else { 0.0 };
    steps * (sums + loads) + sums * (device.tuning().load_cost + moves)
}

pub(super) fn choose(shape: &Shape, loadings: [Loading; 2], device: &Device) -> Tile {
    let enough = device.tuning().busy_contraction as f64;
    // Element-by-element loads take four times the code, which in a large tile is slow to compile.
    let compiles_quickly = |tile: &&Tile| {
        let is_scattered = |(loading, side): (&Loading, usize)| *loading == Loading::Scattered && side > 8;
        tile.staged_depth > 0 || !loadings.iter().zip([tile.registers.0, tile.registers.1]).any(is_scattered)
    };
    let time = |tile: &Tile| invocations(shape, tile).max(enough) * invocation_cost(shape, tile, loadings, device);
    let tiles = table(shape, device);
    *tiles.iter().filter(compiles_quickly).min_by(|a, b| time(a).total_cmp(&time(b))).unwrap_or(&tiles[0])
}

/// How many times more invocations the device could use than the most efficient tile gives it.
pub(super) fn missing_parallelism(shape: &Shape, device: &Device) -> usize {
    let work = |tile: &Tile| invocations(shape, tile) * invocation_cost(shape, tile, [Loading::AlongFree; 2], device);
    let best = table(shape, device).iter().min_by(|a, b| work(a).total_cmp(&work(b)));
    best.map_or(1, |tile| (2.0 * device.tuning().busy_contraction as f64 / invocations(shape, tile)) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Order, einsum};

    const DEPTH: usize = 44;

    /// A shape for which the model chooses `tile`, with an output that doesn't fill whole tiles.
    fn shape_for(tile: &Tile, dtype: DType, device: &Device) -> Option<[usize; 3]> {
        let sides = [4, 24, 28, 92, 252, 508, 1020, 2044, 16_380];
        let shapes = [1, 61, 1021]
            .into_iter()
            .flat_map(|batch| sides.map(|rows| sides.map(|columns| [batch, rows, columns])))
            .flatten();
        let is_chosen = |&[batch, rows, columns]: &[usize; 3]| {
            let shape = Shape { batch, rows, columns, depth: DEPTH, dtype };
            choose(&shape, [Loading::AlongDepth, Loading::AlongFree], device) == *tile
        };
        shapes.filter(is_chosen).min_by_key(|shape| shape.iter().product::<usize>())
    }

    #[test]
    fn every_tile_in_the_table_is_chosen_for_some_shape_and_is_right() {
        let device = Device::options().tuning(Default::default()).open().unwrap();
        for dtype in [DType::F32, DType::F64].into_iter().filter(|dtype| device.has_native_f64() || !dtype.is_wide()) {
            for tile in table(&Shape { batch: 1, rows: 1, columns: 1, depth: 1, dtype }, &device) {
                let [batch, rows, columns] =
                    shape_for(tile, dtype, &device).unwrap_or_else(|| panic!("{tile:?} is unused"));
                let [a, b] = [(rows, 7), (columns, 11)].map(|(side, period)| {
                    let data: Vec<_> = (0..batch * side * DEPTH).map(|n| (n % period) as i32).collect();
                    (device.array(&data, &[batch, side, DEPTH]).unwrap().astype(dtype).unwrap(), data)
                });
                let right = b.0.matrix_transpose().unwrap().copy_in(Order::C).unwrap();
                let product = einsum("bik,bkj->bij", &[&a.0, &right]).unwrap().astype(DType::I32).unwrap();
                for (n, value) in product.to_vec::<i32>().unwrap().into_iter().enumerate() {
                    let (row, column) = (n / columns, n / (rows * columns) * columns + n % columns);
                    let terms = (0..DEPTH).map(|k| a.1[row * DEPTH + k] * b.1[column * DEPTH + k]);
                    assert_eq!(value, terms.sum::<i32>(), "{tile:?} at {n} of {batch}×{rows}×{columns}");
                }
            }
        }
    }
}
