//! Users' own WGSL.

use fastrand::Rng;
use ndgpu::{Backend, DType, ErrorKind, RawKernel, args, s};

use crate::support::*;

fn from_x_to_y(source: &str) -> RawKernel {
    RawKernel::new(source).input("x").output("y")
}

#[test]
fn accessors_serve_every_dtype_and_view() {
    let source = "fn kernel(id: vec3u) { y_set(id.x, id.y, x_get_flat(id.y * x_shape1() + id.x)); }";
    for (number, &dtype) in DType::ALL.iter().enumerate() {
        let rng = &mut Rng::with_seed(number as u64);
        let (x, y) = (Sample::new(rng, &device(), &[5, 7], dtype), Sample::new(rng, &device(), &[7, 5], dtype));
        from_x_to_y(source).contiguous(number % 3 == 0).launch(&[7, 5], args![x = &x.view, y = &y.view]).unwrap();
        let transposed: Vec<_> = indices(&[7, 5]).map(|index| x.values()[index[1] * 7 + index[0]]).collect();
        y.assert_holds(&transposed, dtype.name());
    }
}

#[test]
fn the_library_and_parameters_work_in_f64() {
    let device = own_device();
    let kernel = from_x_to_y(
        "diagnostic(off, derivative_uniformity);
         fn kernel(id: vec3u) { y[id.x] = add_f64(exp_f64(multiply_f64(a(), x[id.x])), lit_f64(0.1)); }",
    );
    let kernel = kernel.parameter("a", DType::F64).contiguous(true);
    let (x, y) = (device.array(&[0.5, -3.0], &[2]).unwrap(), device.array(&[0.0; 2], &[2]).unwrap());
    for a in [0.3f64, 1.7] {
        kernel.launch(&[2], args![x = &x, y = &y, a = a]).unwrap();
        assert_close(&values(&y), &[0.5, -3.0].map(|x| (a * x).exp() + 0.1), 1e-15, "exp");
    }
    assert_eq!(device.stats().shaders_compiled, 1);
}

#[test]
fn a_split_launch_meets_each_index_once() {
    let body = "atomicAdd(&seen[(id.x + launch_size().x * (id.y + 6 * id.z)) % 250], 1);";
    let loose = RawKernel::new(format!("fn kernel(id: vec3u) {{ {body} }}"));
    let fixed = RawKernel::new(format!("fn kernel(id: vec3u, local: vec3u, group: vec3u) {{ {body} }}"));
    for kernel in [loose, fixed.workgroup([25, 2, 1])] {
        let (seen, kernel) = (shrunk_device().zeros(&[250], DType::U32).unwrap(), kernel.atomic("seen"));
        kernel.launch(&[125, 6, 3], args![seen = &seen]).unwrap();
        kernel.launch(&[0, 6], args![seen = &seen]).unwrap();
        assert_eq!(values(&seen), [9.0; 250]);
    }
}

#[test]
fn workgroups_share_memory() {
    let kernel = from_x_to_y(
        "var<workgroup> tile: array<i32, 4>;
         fn kernel(id: vec3u, local: vec3u, group: vec3u) {
             tile[local.x] = x_get(id.x);
             workgroupBarrier();
             y_set(id.x, tile[3 - local.x] + 10 * i32(group.x));
         }",
    );
    let (kernel, x) = (kernel.workgroup([4, 1, 1]), vector(&[0, 1, 2, 3, 4, 5, 6, 7]));
    kernel.launch(&[8], args![x = &x, y = &x]).unwrap();
    assert_eq!(x.to_vec::<i32>().unwrap(), [3, 2, 1, 0, 17, 16, 15, 14]);
    assert_error(kernel.launch(&[7], args![x = &x, y = &x]), ErrorKind::Value, &["multiple", "(4, 1, 1)"]);
}

#[test]
fn an_array_is_bound_whole_or_refused() {
    let device = shrunk_device();
    let x = upload(&device, &(0..2000).map(f64::from).collect::<Vec<_>>(), &[2000], DType::F32);
    let (kernel, y) = (from_x_to_y("fn kernel(id: vec3u) { y_set(id.x, x_get(id.x)); }"), x.slice(s![1990..]).unwrap());
    assert_error(kernel.launch(&[10], args![x = &x, y = &y]), ErrorKind::Limit, &["`x`", "8000", "1024"]);
    let column = x.reshape(&[10, 200]).unwrap().slice(s![.., 3]).unwrap();
    kernel.launch(&[10], args![x = &column, y = &y]).unwrap();
    assert_eq!(values(&y), (0..10).map(|row| f64::from(200 * row + 3)).collect::<Vec<_>>());
}

#[test]
fn a_mistake_shows_the_users_line_and_loses_no_work() {
    let (x, y) = (vector(&[1.0f32]), vector(&[2.0f32]));
    let queued = (&x + 5).eval().unwrap().clone();
    for (source, parts) in [
        ("fn kernel(id: vec3u) {\n  let a = lit_f64(0.5); y_set(0, oops);\n}", ["line 2, column 34", "oops"]),
        ("fn kernel(id: vec3u) {\n\n  y_set(0, 1.0)\n}", ["line 4, column 1", "`;`"]),
        ("fn kernel(id: vec3u) {\n  y_set(0, id.x);\n}", ["line 2", "y_set(0, id.x);"]),
        ("fn kernel(id: vec3u) {\n  x_set(0, 1.0);\n}", ["line 2, column 3", "x_set"]),
        ("fn kernel(id: vec3u) {\n  y_set(0, 1.0);", ["line 2", "raw kernel"]),
        ("fn kernel(id: vec3u) {}\nfn select(a: f32) {}", ["line 2, column 1", "`select` is taken"]),
        ("fn kernel(id: vec3u) { let a = lit_f64(x); }", ["column 32", "decimal"]),
        ("fn other() {}", ["must define", "fn kernel(id: vec3u)"]),
        ("fn kernel(id: u32) {}", ["raw kernel", "fn kernel(id:"]),
    ] {
        assert_error(from_x_to_y(source).launch(&[1], args![x = &x, y = &y]), ErrorKind::Shader, &parts);
        assert_error(pollster::block_on(from_x_to_y(source).check(args![x = &x, y = &y])), ErrorKind::Shader, &parts);
    }
    pollster::block_on(from_x_to_y("fn kernel(id: vec3u) { y_set(0, 9.0); }").check(args![x = &x, y = &y])).unwrap();
    let kernel = from_x_to_y("fn kernel(id: vec3u) {}");
    assert_error(kernel.launch(&[1], args![x = &x]), ErrorKind::Value, &["`y`"]);
    assert_error(kernel.launch(&[1], args![x = 1, y = &y]), ErrorKind::Value, &["`x` must be an array"]);
    assert_error(kernel.input("a b").launch(&[1], args![x = &x, y = &y]), ErrorKind::Value, &["not a name"]);
    assert_eq!((values(&queued), values(&y)), (vec![6.0], vec![2.0]));
}

#[test]
fn a_bad_index_poisons_only_the_outputs() {
    let kernel = from_x_to_y("fn kernel(id: vec3u) { y_set(id.x, x_get(id.x)); }");
    for length in [0, 2] {
        let (x, y) = (vector(&[1, 2][..length]), vector(&[0, 0, 0]));
        kernel.launch(&[3], args![x = &x, y = &y]).unwrap();
        assert_error(y.to_vec::<i32>(), ErrorKind::Index, &["`x`", &format!("({length},)")]);
        assert_eq!(x.to_vec::<i32>().unwrap(), [1, 2][..length]);
    }
}

#[test]
fn a_long_loop_finishes_or_is_an_error() {
    let kernel = RawKernel::new(
        "fn kernel(id: vec3u) {
             var state = 1u;
             for (var turn = 0u; turn < turns(); turn++) { state = state * 3u + turn; }
             y_set(state);
             if id.x == 0 { return; }
             y_set(0u);
         }",
    );
    let kernel = kernel.output("y").parameter("turns", DType::U32);
    for turns in [60_000u32, 200_000] {
        let (y, bystander) = (device().zeros(&[], DType::U32).unwrap(), vector(&[1]) + 1);
        bystander.eval().unwrap();
        kernel.launch(&[1], args![y = &y, turns = turns]).unwrap();
        match y.item::<u32>() {
            Ok(state) => {
                assert_eq!(state, (0..turns).fold(1u32, |state, turn| state.wrapping_mul(3).wrapping_add(turn)))
            }
            cut => {
                assert!(turns > 65_535);
                assert_error(cut, ErrorKind::Shader, &["cut a loop short"]);
            }
        }
        assert_eq!(values(&bystander), [2.0]);
    }
}

#[test]
fn a_chain_of_operators_has_a_limit() {
    let y = vector(&[0u32]);
    let launch = |operators: usize| {
        let source = format!("fn kernel(id: vec3u) {{ y_set(0, 0u{}); }}", " + max(id.x, 1u)".repeat(operators));
        RawKernel::new(source).output("y").launch(&[1], args![y = &y])
    };
    assert_error(launch(10_000), ErrorKind::Value, &["line 1", "256 operators"]);
    // Compilers that descend from clang allow 256 brackets, and the statement has a few of its own.
    let most = if matches!(device().info().backend, Backend::Dx12 | Backend::Metal) { 240 } else { 256 };
    launch(most).unwrap();
    assert_eq!(values(&y), [most as f64]);
}

#[test]
fn the_library_keeps_two_sum_exact_in_a_long_kernel() {
    let step = "s = add_f32(a, b); v = subtract_f32(s, a);
        b = add_f32(subtract_f32(a, subtract_f32(s, v)), subtract_f32(b, v));\n";
    let source = format!(
        "fn kernel(id: vec3u) {{ let a = x[0]; var b = x[1]; var s = a; var v = a;\n{} y[0] = b; }}",
        step.repeat(40)
    );
    let (x, y) = (vector(&[1e10f32, 1e-10]), vector(&[0f32]));
    RawKernel::new(source).input("x").output("y").contiguous(true).launch(&[1], args![x = &x, y = &y]).unwrap();
    assert_eq!(y.to_vec::<f32>().unwrap(), [1e-10]);
}
