//! A user's program, which scripts/test-installs builds against the packaged crate. It leaves its inputs and the right
//! answers as files, for checking the command.

use ndgpu::stencil::{create_descriptor, create_kernel};

fn main() -> ndgpu::Result<()> {
    let device = ndgpu::default_device()?;

    let (a, square) = (device.array(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?, [7.0f32, 10.0, 15.0, 22.0]);
    assert_eq!(ndgpu::einsum("ik,kj->ij", &[&a, &a])?.to_vec::<f32>()?, square);

    let (x, sums) = (device.array(&[0.0f32, 1.0, 2.0, 3.0, 4.0], &[5])?, [0.0f32, 3.0, 6.0, 9.0, 0.0]);
    let d = create_descriptor(&x)?;
    assert_eq!(create_kernel(&(d.at([-1])? + d.at([0])? + d.at([1])?), None)?.execute()?.to_vec::<f32>()?, sums);

    a.save("a.npy")?;
    x.save("x.npy")?;
    device.array(&square, &[2, 2])?.save("square.npy")?;
    device.array(&sums, &[5])?.save("sums.npy")
}
