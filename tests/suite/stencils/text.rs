//! The text form.

use ndgpu::stencil::{Mode, create_stepper, parse, parse_updates};
use ndgpu::{ErrorKind, args, s};

use super::*;

#[test]
fn text_describes_a_stencil() {
    let (x, c, grid) = (ramp(&[5]) * ramp(&[5]), ramp(&[3]), ramp(&[2, 2]));
    let live = c.slice(s![2]).unwrap();
    let read = |text: &str| run(&parse(text, args![u = &x, c = &c, g = &grid, k = 0.25, live = &live]).unwrap(), None);
    assert_eq!(read(" u + k*(u[-1] - 2 * u[ 0 ] + u[+1]) / -(1 - 1.5)"), floats([0, 2, 5, 10, 0]));
    assert_eq!(read("d = u[1] - u[-1]; where(d > 4, d * coef(c), live)"), floats([0, 2, 8, 24, 0]));
    assert_eq!(read("correlate(u, c)"), floats([2, 9, 22, 41, 0]));
    assert_eq!(read("g[..., 1] * 10 + g[:, 0]"), floats([10, 0, 32, 0]));
    assert_eq!(read("laplacian(u) + central_difference(u, -1)"), floats([0, 4, 6, 8, 0]));
    assert_close(
        &read("laplacian(u, 4, 2 * k) + central_difference(u, 0, 1, 4, 2)"),
        &floats([0, 0, 10, 0, 0]),
        1e-6,
        "",
    );
}

#[test]
fn the_last_line_updates_the_first_arrays() {
    let (a, b, fixed) = (vector(&[1, 0]), vector(&[0, 0]), vector(&[0, 1]));
    let updates = parse_updates("a + b + f * step, a", args![a = &a, n = 3, b = &b, f = &fixed]).unwrap();
    create_stepper(updates.iter().map(|(field, next)| (field, next.clone())), Mode::Interior).unwrap().run(5).unwrap();
    assert_eq!((values(&a), values(&b)), (floats([8, 14]).into(), floats([5, 7]).into()));
    assert_error(parse_updates("a, a", &[("a", &a)]), ErrorKind::Value, &["2 new values"]);
}

#[test]
fn mistakes_point_at_their_columns() {
    let (x, grid) = (ramp(&[5]), ramp(&[2, 2]));
    let read = |text: &str| parse(text, args![u = &x, g = &grid, k = 2]).and_then(|found| create_kernel(&found, None));
    assert_error(read("u[1] + v[0]"), ErrorKind::Value, &["column 8", "`v`", "u, g, k"]);
    assert_error(read("u[1.5]"), ErrorKind::Value, &["column 3", "whole number"]);
    assert_error(read("u[1:2]"), ErrorKind::Value, &["column 4", "`]`"]);
    assert_error(read("u[1] é"), ErrorKind::Value, &["column 6", "operator"]);
    assert_error(read("1 + u[0, 1]"), ErrorKind::Index, &["column 5", "too many"]);
    assert_error(read("u * g"), ErrorKind::Shape, &["column 3", "rank"]);
    assert_error(read("u & 1"), ErrorKind::DType, &["column 3", "float32"]);
    assert_error(read("u + k[1]"), ErrorKind::Index, &["column 5", "one value"]);
    assert_error(read("2 * laplacian(u[1])"), ErrorKind::Value, &["column 5", "name of an array"]);
    assert_error(read("laplacian(u, u)"), ErrorKind::Value, &["numbers"]);
    assert_error(read("laplacian(u, -2)"), ErrorKind::Value, &["-2"]);
    assert_error(read("laplacian()"), ErrorKind::Value, &["name of an array"]);
    assert_error(read("u[9]"), ErrorKind::Index, &["no cell"]);
    assert_error(read("1 + 2"), ErrorKind::Value, &["no array"]);
    assert_error(read(&"(".repeat(5000)), ErrorKind::Value, &["nested"]);
    assert_error(read(&"u+".repeat(40_000)), ErrorKind::Value, &["65536"]);
}
