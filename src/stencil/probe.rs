//! Records chosen cells at each step, on the device.

use crate::array::Array;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::expr::Formula;
use crate::layout::Tuple;
use crate::work::{Kind, Work};

pub(super) struct Probe {
    /// The field on either side of the stepper, and where the cells lie in its buffer.
    sides: Vec<(Array, Array)>,
    pub trace: Array,
    recorded: usize,
}

impl Probe {
    pub fn new(sides: [&Array; 2], dtype: DType, cells: &[impl AsRef<[isize]>], steps: usize) -> Result<Self> {
        let (device, shape) = (sides[0].device(), sides[0].shape());
        let position = |field: &Array, cell: &[isize]| {
            let is_inside =
                |(&index, &length): (&isize, &usize)| (-(length as isize)..length as isize).contains(&index);
            let fits = cell.len() == shape.len() && cell.iter().zip(shape).all(is_inside);
            ensure!(fits, Index, "there is no cell {} in a grid of shape {}", Tuple(cell), Tuple(shape));
            let along = |axis: usize| cell[axis].rem_euclid(shape[axis] as isize) * field.strides()[axis];
            Ok((field.layout().offset + (0..shape.len()).map(along).sum::<isize>()) as i64)
        };
        let locate = |field: &Array| {
            let positions: Vec<_> = cells.iter().map(|cell| position(field, cell.as_ref())).collect::<Result<_>>()?;
            Ok((field.clone(), device.array(&positions, &[cells.len()])?))
        };
        let trace = device.fill(&[steps, cells.len()], 0.into(), dtype)?;
        trace.eval()?;
        Ok(Self { sides: sides.into_iter().map(locate).collect::<Result<_>>()?, trace, recorded: 0 })
    }

    pub fn is_full(&self) -> bool {
        self.recorded == self.trace.shape()[0]
    }

    /// Fills the next row.
    pub fn record(&mut self, side: usize) -> Result<()> {
        let row = self.trace.with_layout(self.trace.layout().narrow(0, self.recorded, 1).select_axes(&[1]));
        let (field, positions) = &self.sides[side];
        if field.dtype() == row.dtype() {
            gather_into(&row, field, positions)?;
        } else {
            let wide = Array::unwritten(row.device(), field.dtype(), row.shape())?;
            gather_into(&wide, field, positions).and_then(|()| row.assign(&wide))?;
        }
        self.recorded += 1;
        Ok(())
    }
}

fn gather_into(row: &Array, field: &Array, positions: &Array) -> Result<()> {
    Work::new(Kind::Gather(&Formula::identity([DType::I64])), [positions, field], [row]).run()
}
