//! Many threads, too little memory, a lost device, long work, endless variety and growing sizes.

use std::process::{Command, Stdio};

use fastrand::Rng;
use ndgpu::stencil::{create_kernel, parse};
use ndgpu::{Array, Backend, DType, Device, ErrorKind, Op, Order, RawKernel, Result, args, s};

use crate::support::*;

/// Runs the calling test again in a process of its own, and tells whether this is that process.
fn is_alone(test: &str) -> bool {
    if std::env::var_os("NDGPU_TEST_ALONE").is_some() {
        return true;
    }
    let mut child = Command::new(std::env::current_exe().unwrap());
    let output =
        child.args(["--exact", test, "--nocapture"]).env("NDGPU_TEST_ALONE", "1").stdin(Stdio::null()).output();
    let (output, passed) = (output.unwrap(), "1 passed");
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && printed.contains(passed), "{printed}");
    print!("{printed}");
    false
}

/// A figure of this process from Linux, in bytes.
fn process_memory(name: &str) -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?;
    Some(1024 * kibibytes.parse::<u64>().ok()?)
}

#[test]
fn eight_threads_share_a_device_and_its_arrays() {
    for index in 0..ndgpu::devices(Backend::Auto).len() {
        let device = Device::new(Backend::Auto, index).unwrap();
        let (counter, rows) = (device.zeros(&[8, 8], DType::I32).unwrap(), device.zeros(&[8, 5], DType::U8).unwrap());
        let (recording, ()) = device.capture(|| counter.update(Op::Add, 1)).unwrap();
        let work = |thread: isize| -> Result<()> {
            // Neighbouring rows share words.
            let own = rows.slice(s![thread])?;
            for step in 1..=40 {
                if thread % 2 == 0 { counter.update(Op::Add, 1) } else { recording.replay() }?;
                own.update(Op::Add, 1)?;
                let snapshot = counter.copy()?;
                let square = ndgpu::matmul(&snapshot, &snapshot.t())?;
                if step % 8 == thread {
                    let count = snapshot.max(..)?.item::<i32>()?;
                    assert!(count > step as i32, "{count} at step {step}");
                    assert_eq!(square.to_vec::<i32>()?, [8 * count * count; 64]);
                    assert_eq!(own.to_vec::<u8>()?, [step as u8; 5]);
                }
            }
            Ok(())
        };
        std::thread::scope(|scope| (0..8).for_each(|thread| drop(scope.spawn(move || work(thread).unwrap()))));
        assert_eq!(counter.to_vec::<i32>().unwrap(), [1 + 8 * 40; 64]);
        assert_eq!(rows.to_vec::<u8>().unwrap(), [40; 40]);
    }
}

/// Caps a software adapter's memory, which is the process's, and gives the most that filling the device may take.
/// An integrated GPU would take the host's memory until the system gave out, so it is not filled.
#[cfg(target_os = "linux")]
fn room_to_fill(device: &Device) -> Option<u64> {
    match device.info().kind {
        ndgpu::DeviceKind::Discrete => device.info().memory.map(|memory| memory + (1 << 30)),
        ndgpu::DeviceKind::Software => {
            let cap = format!("--as={}", process_memory("VmSize:").unwrap() + (1 << 30));
            let process = format!("--pid={}", std::process::id());
            assert!(Command::new("prlimit").args([&cap, &process]).status().unwrap().success());
            Some(2 << 30)
        }
        _ => None,
    }
}

#[cfg(target_os = "linux")]
#[test]
fn running_out_of_memory_empties_the_pool_and_then_is_an_error() {
    if !is_alone("stress::running_out_of_memory_empties_the_pool_and_then_is_an_error") {
        return;
    }
    const BLOCK: usize = 16 << 20;
    let device = own_device();
    let block = |length: usize| device.ones(&[length], DType::F32)?.eval().cloned();
    let last_of = |array: &Array| array.slice(s![-1])?.item::<f32>();
    let small = block(1024).unwrap();
    let add_one = || small.update(Op::Add, 1).and_then(|()| last_of(&small));
    assert_eq!((last_of(&block(BLOCK).unwrap()), add_one()), (Ok(1.0), Ok(2.0)));
    let Some(room) = room_to_fill(&device) else { return println!("{device} is not filled") };

    let mut held = Vec::new();
    let refusal = loop {
        match block(BLOCK) {
            // A discrete GPU's driver may go on into the host's memory.
            Ok(_) if device.stats().bytes_in_use > room => {
                return assert_eq!(device.info().kind, ndgpu::DeviceKind::Discrete);
            }
            Ok(array) => held.push(array),
            refusal => break refusal,
        }
    };
    assert_error(refusal, ErrorKind::OutOfMemory, &["no room for 67108864 more bytes"]);
    assert_eq!((last_of(&held[0]), add_one()), (Ok(1.0), Ok(3.0)));

    // With no room even for a batch's parameters, work on existing arrays goes on, or fails and loses nothing.
    let mut crumbs = Vec::new();
    for length in (4..20).rev().filter(|_| device.info().backend == Backend::Vulkan) {
        crumbs.extend((0..256).map_while(|_| block(1 << length).ok()));
    }
    let added = (0..200).filter(|_| small.update(Op::Add, 1).is_ok()).count();
    drop(crumbs);
    assert_eq!((last_of(&small), added), (Ok(203.0), 200));

    // The freed memory waits in the pool, as far as its cap allows, in the wrong size.
    held.truncate(held.len() - 8);
    assert!(device.stats().bytes_pooled >= 4 * BLOCK as u64);
    let larger: Vec<_> = (0..16).map_while(|_| block(BLOCK / 4 * 5).ok()).collect();
    assert_eq!(last_of(&larger[0]), Ok(1.0));
    assert!(device.stats().bytes_pooled < BLOCK as u64);
}

/// What wgpu has taken from the driver, where it tells.
fn reserved(device: &Device) -> Option<u64> {
    device.wgpu_device().generate_allocator_report().map(|report| report.total_reserved_bytes)
}

#[test]
fn arrays_take_little_more_than_their_size_and_can_be_given_back() {
    const BYTES: u64 = 64 << 20;
    let device = own_device();
    let new = |_| device.ones(&[BYTES as usize / 4], DType::F32).unwrap().eval().unwrap().clone();
    let Some(before) = reserved(&device) else { return };
    let arrays: Vec<_> = (0..12).map(new).collect();
    assert!(reserved(&device).unwrap() <= before + 15 * BYTES, "{:?}", reserved(&device));

    drop(arrays);
    let (pooled, memory) = (device.stats().bytes_pooled, device.info().memory.unwrap());
    assert!(pooled >= BYTES && pooled <= memory / 4, "{pooled} of {memory}");
    device.free_unused_memory().unwrap();
    assert_eq!(device.stats().bytes_pooled, 0);
    assert!(reserved(&device).unwrap() <= before + 4 * BYTES, "{:?}", reserved(&device));
}

#[test]
fn a_large_readback_stages_a_few_chunks_of_the_values_at_its_call() {
    const LENGTH: usize = 25 << 20;
    let device = own_device();
    let allocated = || device.wgpu_device().generate_allocator_report().map_or(0, |r| r.total_allocated_bytes);
    let x = device.arange(0, LENGTH + 3, 1, DType::U32).unwrap().eval().unwrap().slice(s![3..]).unwrap();
    let before = allocated();
    let (polled, awaited) = (x.read::<u32>().unwrap(), x.read::<u32>().unwrap());
    assert!(allocated() <= before + (49 << 20));
    let mut host = vec![0u32; LENGTH];
    x.copy_to_host(&mut ndgpu::HostView::new(&mut host, &[LENGTH]).unwrap()).unwrap();
    x.slice(s![-1]).unwrap().assign(0).unwrap();
    while !polled.is_ready() {
        std::thread::yield_now();
    }
    let expected: Vec<u32> = (3..).take(LENGTH).collect();
    assert!([host, polled.wait().unwrap(), pollster::block_on(awaited).unwrap()].iter().all(|read| *read == expected));
}

#[test]
fn a_lost_device_fails_every_pending_read_and_another_can_be_opened() {
    let device = own_device();
    let x = device.ones(&[256, 256], DType::F32).unwrap();
    let (recording, square) = device.capture(|| ndgpu::matmul(&x, &x)).unwrap();
    let mut pending: Vec<_> = (0..4).map(|_| ndgpu::matmul(&square, &x).unwrap().read::<f32>().unwrap()).collect();
    let unsent = (&square + 1).eval().unwrap().clone();
    device.wgpu_device().destroy();

    assert_error(device.synchronize(), ErrorKind::DeviceLost, &["lost"]);
    assert_error(pollster::block_on(pending.remove(0)), ErrorKind::DeviceLost, &["lost"]);
    for readback in pending {
        assert!(readback.is_ready());
        assert_error(readback.wait(), ErrorKind::DeviceLost, &["lost"]);
    }
    assert_error(unsent.to_vec::<f32>(), ErrorKind::DeviceLost, &["lost"]);
    assert_error(recording.replay(), ErrorKind::DeviceLost, &["lost"]);
    assert_eq!(values(&own_device().ones(&[1], DType::F32).unwrap()), [1.0]);
}

#[test]
fn a_lost_default_device_is_replaced() {
    if is_alone("stress::a_lost_default_device_is_replaced") {
        let lost = device();
        lost.wgpu_device().destroy();
        assert_error(lost.synchronize(), ErrorKind::DeviceLost, &["lost"]);
        assert_eq!(values(&vector(&[1.0f32])), [1.0]);
    }
}

/// Direct3D's bytecode runs this many instructions for each.
#[test]
fn emulated_functions_count_for_what_they_run() {
    let (mut limits, size) = (ndgpu::Limits::UNLIMITED, 20_000);
    limits.max_submission_work = 4_000_000;
    let device = Device::options().profile(ndgpu::Profile::Portable).cap_limits(limits).open().unwrap();
    let ones = device.array(&vec![1f64; size], &[size]).unwrap();
    for (op, instructions, expected) in [(Op::Exp, 3568, std::f64::consts::E), (Op::Log, 5931, 0.0)] {
        let (before, result) = (device.stats().submissions, ndgpu::apply(op, [(&ones).into()]).unwrap());
        assert!(result.deferred_work() >= size as u64 * instructions, "{op}");
        assert_close(&values(&result), &vec![expected; size], 1e-15, op.name());
        assert!(device.stats().submissions - before >= size as u64 * instructions / limits.max_submission_work, "{op}");
    }
}

#[test]
fn long_contractions_are_cut_into_submissions_that_no_watchdog_ends() {
    let (device, n) = (own_device(), if is_full_run() { 16_384 } else { 256 });
    let (ones, sums) = (device.ones(&[8, n], DType::I32).unwrap(), device.zeros(&[8], DType::I32).unwrap());
    ndgpu::compile_plan("q", "qi", "qj").execute(0, &sums, 1, &ones, &ones).unwrap();
    assert_eq!(values(&sums), [(n * n) as f64; 8]);
    // Each term takes at least two loads, a product and a sum.
    assert!(device.stats().submissions > 4 * 8 * (n * n) as u64 / device.limits().max_submission_work);

    let (device, n) = (own_device(), if is_full_run() { 3072 } else { 1344 });
    let ones = device.ones(&[n, n], DType::F32).unwrap();
    let product = ndgpu::matmul(&ones, &ones).unwrap();
    assert_eq!([product.min(..), product.max(..)].map(|end| end.unwrap().item::<f32>()), [Ok(n as f32), Ok(n as f32)]);
    assert!(device.stats().submissions > (n * n * n) as u64 / device.limits().max_submission_work + 1);
}

#[test]
fn ten_thousand_shapes_and_many_expressions_leave_memory_bounded() {
    if !is_alone("stress::ten_thousand_shapes_and_many_expressions_leave_memory_bounded") {
        return;
    }
    // Every expression is a shader of its own, so only the full run has as many of them as of shapes.
    let (device, mut rng, kinds) = (own_device(), Rng::with_seed(0), if is_full_run() { 10_000 } else { 32 });
    let mut halfway = None;
    for round in 0..10_000usize {
        let shape = [1 + round % 100, 1 + round / 100 * 3];
        let x = device.array(&vec![rng.i32(..); shape[0] * shape[1]], &shape).unwrap();
        let steps = || (0..14).map(|bit| (round % kinds) >> bit & 1 == 1);
        let result = steps().fold(x.clone(), |y, triples| if triples { y * 3 } else { y + 1 });
        result.eval().unwrap();
        if round % 50 == 0 {
            let step = |y: i32, triples| if triples { y.wrapping_mul(3) } else { y.wrapping_add(1) };
            let expected = steps().fold(x.to_vec::<i32>().unwrap()[0], step);
            assert_eq!(result.to_vec::<i32>().unwrap(), vec![expected; x.size()]);
        }
        if round == 5_000 {
            halfway = process_memory("VmRSS:");
        }
    }
    let stats = device.stats();
    assert!(
        stats.shaders_compiled >= kinds as u64 && stats.bytes_in_use == 0 && stats.bytes_pooled < 64 << 20,
        "{stats:?}"
    );
    if let Some((halfway, end)) = halfway.zip(process_memory("VmRSS:")) {
        println!("{} MiB halfway, and {} MiB at the end", halfway >> 20, end >> 20);
        assert!(end < halfway + (64 << 20));
    }
}

/// A kernel that is only checked fills a place in the cache, and a driver spends little on it.
#[test]
fn the_pipeline_cache_drops_the_shader_that_was_used_longest_ago() {
    const CAPACITY: u64 = 1024;
    let device = own_device();
    let x = device.array(&[1u32, 2], &[2]).unwrap();
    let compiled = || device.stats().shaders_compiled;
    let square = || assert_eq!((&x * &x).to_vec::<u32>().unwrap(), [1, 4]);
    let double = || assert_eq!((&x + &x).to_vec::<u32>().unwrap(), [2, 4]);
    let total = device.array(&[0i32], &[1]).unwrap();
    let (recording, ()) = device.capture(|| total.update(Op::Subtract, 1)).unwrap();
    square();
    double();

    let before = compiled();
    for number in 0..CAPACITY {
        let kernel = RawKernel::new(format!("fn kernel(id: vec3u) {{}} // {number}")).output("x");
        pollster::block_on(kernel.check(args![x = &x])).unwrap();
        if number == CAPACITY / 2 {
            double();
        }
    }
    double();
    assert_eq!(compiled(), before + CAPACITY);
    square();
    assert_eq!(compiled(), before + CAPACITY + 1);
    // A recording keeps the pipelines that the cache has dropped.
    recording.replay().unwrap();
    assert_eq!((total.to_vec::<i32>().unwrap(), compiled()), (vec![-2], before + CAPACITY + 1));
}

/// Dispatches stand for time, which the benchmark measures.
#[test]
fn dispatches_and_memory_grow_no_faster_than_the_work() {
    type Work = fn(&Array) -> Result<Array>;
    let works: [(&str, Work); 7] = [
        ("chain", |x| Ok(x * x + ndgpu::sin(x)?)),
        ("sums", |x| x.sum(0)?.sum(..)),
        ("transpose", |x| x.t().copy_in(Order::C)),
        ("product", |x| ndgpu::matmul(&x.t().slice(s![..8])?, &x.slice(s![.., ..8])?)),
        ("stencil", |x| create_kernel(&parse("laplacian(u)", &[("u", x)])?, None)?.execute()),
        ("scan", |x| x.cumulative_sum(0)),
        ("sort", |x| x.sort(1)),
    ];
    let measure = |work: Work, rows: usize| {
        [rows, 10 * rows].map(|rows| {
            let device = own_device();
            work(device.ones(&[rows, 256], DType::F32).unwrap().eval().unwrap()).unwrap().eval().unwrap();
            device.synchronize().unwrap();
            device.stats()
        })
    };
    for (name, work) in works {
        let small = measure(work, 256);
        // Longer launches are cut by the clock, so their count says how fast the machine is.
        assert!(small[1].dispatches <= 10 * small[0].dispatches, "{name}: {small:?}");
        let [usual, tenfold] = if is_full_run() { measure(work, 16_384) } else { small };
        // A buffer is rounded up by a sixteenth at most.
        assert!(tenfold.peak_bytes_in_use <= usual.peak_bytes_in_use * 170 / 16, "{name}: {usual:?}, {tenfold:?}");
    }
}
