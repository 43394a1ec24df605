//! The simulation: a plane wave meets a wall with two slits. It knows nothing of windows.

use ndgpu::stencil::{Mode, Stepper, create_descriptor, create_stepper, step_number};
use ndgpu::{Array, DType, Device, ElementwiseKernel, Result, args, s};

pub const ROWS: usize = 400;
pub const COLUMNS: usize = 640;
/// The width in cells of the border that absorbs waves.
const BEACH: f64 = 40.0;

pub struct Tank {
    pub height: Array,
    /// 1 in the wall and 0 in the water.
    pub wall: Array,
    previous: Array,
    x: Array,
    y: Array,
    stepper: Stepper,
    stone: ElementwiseKernel,
}

impl Tank {
    pub fn new(device: &Device) -> Result<Self> {
        let zeros = || device.zeros(&[ROWS, COLUMNS], DType::F32);
        let (height, previous, wall, paddle) = (zeros()?, zeros()?, zeros()?, zeros()?);
        paddle.slice(s![.., 44])?.assign(0.16)?;
        for rows in [0..156, 170..230, 244..400] {
            wall.slice(s![rows, 150..156])?.assign(1)?;
        }

        let x = device.arange(0, COLUMNS as i64, 1, DType::F32)?;
        let y = device.arange(0, ROWS as i64, 1, DType::F32)?.reshape(&[-1, 1])?;
        let inertia = ElementwiseKernel::parse(
            "shore = minimum(minimum(x, columns - 1 - x), minimum(y, rows - 1 - y))
             1 - 0.12 * maximum(1 - shore / beach, 0) ** 2",
        )?
        .run(args![x = &x, y = &y, columns = COLUMNS as f64, rows = ROWS as f64, beach = BEACH])?;

        let (u, old) = (create_descriptor(&height)?, create_descriptor(&previous)?);
        let free = &u + &create_descriptor(&inertia[0])? * (&u - &old) + 0.25 * u.laplacian(2, &[1.0])?;
        let driven = free + &create_descriptor(&paddle)? * (0.14 * step_number()).sin()?;
        let next = driven * (1 - &create_descriptor(&wall)?);
        let stepper = create_stepper([(&u, next), (&old, (&u).into())], Mode::Nearest)?;

        // The dent displaces no water in all, and both time levels get it, so it starts at rest.
        let stone = ElementwiseKernel::parse(
            "r2 = ((x - x0) ** 2 + (y - y0) ** 2) / 60; dent = 8 * (1 - r2) * exp(-r2); u + dent, old + dent",
        )?;
        Ok(Self { height, wall, previous, x, y, stepper, stone })
    }

    pub fn advance(&mut self, steps: u64) -> Result<()> {
        self.stepper.run(steps)
    }

    /// `across` and `down` are fractions of the tank's sides.
    pub fn drop_stone(&self, across: f64, down: f64) -> Result<()> {
        let (x0, y0) = (across * COLUMNS as f64, down * ROWS as f64);
        let arguments = args![u = &self.height, old = &self.previous, x = &self.x, y = &self.y, x0 = x0, y0 = y0];
        self.stone.run_into(arguments, &[&self.height, &self.previous])
    }
}
