//! Native float64 quotients and roots, on a driver that is made to get them wrong.

use crate::wgsl::link;
use crate::{Device, Profile};

/// Its two primitives replace the library's. Each is off by up to `SLACK` ulp either way, by a hash of its result.
const KERNEL: &str = "
@group(0) @binding(0) var<storage, read_write> pairs: array<vec2<f64>>;

fn spoiled(x: f64) -> f64 {
    let hash = (bitcast<u64>(x) * 0x9e3779b97f4a7c15lu) >> 20u;
    return bitcast<f64>(bitcast<u64>(x) + hash % (2lu * SLACK + 1lu) - SLACK);
}

fn driver_divide_f64(a: f64, b: f64) -> f64 { return spoiled(a / b); }
fn driver_sqrt_f64(x: f64) -> f64 { return spoiled(sqrt(x)); }

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    opaque_zero = id.z;
    pairs[id.x] = vec2(divide_f64(pairs[id.x].x, pairs[id.x].y), sqrt_f64(pairs[id.x].x));
}";

fn operands() -> Vec<[f64; 2]> {
    let sizes = [0.0, 5e-324, 1e-310, f64::MIN_POSITIVE, 1.0, 2.0, 3.0, 4.0, 49.0, f64::MAX, f64::INFINITY, f64::NAN];
    let edges: Vec<_> = sizes.iter().flat_map(|&x: &f64| [x, -x, x.next_up(), x.next_down()]).collect();
    let mut pairs: Vec<_> = edges.iter().flat_map(|&a| edges.iter().map(move |&b| [a, b])).collect();
    let mut rng = fastrand::Rng::with_seed(16);
    while pairs.len() < 1 << 18 {
        let [a, b] = [(); 2].map(|()| f64::from_bits(rng.u64(..)));
        let [p, q] = [(); 2].map(|()| f64::from(rng.u32(1..1 << 26)));
        let faint = f64::from_bits(rng.u64(..1 << 54) >> rng.u32(..54));
        // Exact results, their neighbours, and subnormal quotients with their ties are where the last place shows most.
        pairs.extend([[a, b], [a, a], [p * q, q], [p * p, p], [(p * p).next_down(), p], [(p * p).next_up(), p]]);
        pairs.extend([[faint, f64::from(rng.u32(1..9))], [a, faint]]);
    }
    pairs.truncate(1 << 18);
    pairs
}

/// The pairs whose quotient or root is not the host's.
fn misses(device: &Device, source: &str) -> Vec<[f64; 2]> {
    let operands = operands();
    let array = device.array(operands.as_flattened(), &[operands.len(), 2]).unwrap();
    let (gpu, buffer) = (device.wgpu_device(), array.share_buffer().unwrap().buffer);
    let source = wgpu::ShaderSource::Wgsl(source.into());
    let pipeline = gpu.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &gpu.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let entries = &[wgpu::BindGroupEntry { binding: 0, resource: buffer.as_entire_binding() }];
    let layout = &pipeline.get_bind_group_layout(0);
    let mut encoder = gpu.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &gpu.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries }), &[]);
    pass.dispatch_workgroups(operands.len() as u32 / 64, 1, 1);
    drop(pass);
    device.wgpu_queue().submit([encoder.finish()]);

    let is_same = |a: f64, b: f64| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
    let results = array.to_vec::<f64>().unwrap();
    let is_wrong = |&([a, b], got): &([f64; 2], &[f64])| !is_same(got[0], a / b) || !is_same(got[1], a.sqrt());
    operands.into_iter().zip(results.chunks(2)).filter(is_wrong).map(|(pair, _)| pair).collect()
}

#[test]
fn quotients_and_roots_are_correctly_rounded_on_a_loose_driver() {
    let device = Device::options().profile(Profile::Gpu).open().unwrap();
    if !device.has_native_f64() {
        return;
    }
    let module =
        |slack: u64| device.drop_needless_precautions(link(&format!("const SLACK = {slack}lu;{KERNEL}"), true));
    // A few ulp, as on Mesa, and four of float32's, which is more than Vulkan allows.
    for slack in [3, 1 << 31] {
        let misses = misses(&device, &module(slack));
        assert!(misses.is_empty(), "{} are wrong at {slack} ulp, such as {:?}", misses.len(), misses[0]);
    }
    let trusting = module(3).replace("MAY_MISROUND = true", "MAY_MISROUND = false");
    assert!(misses(&device, &trusting).len() > 100_000, "the spoiled primitives were not used");
}
