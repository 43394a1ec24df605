//! `einsum`: subscripts, order and memory.

use fastrand::Rng;
use ndgpu::{Array, DType, Device, Einsum, ErrorKind, Limits, Optimize, PlanKind, Subscript, einsum, einsum_path, s};

use crate::support::*;

#[test]
fn einsum_reads_numpys_subscripts() {
    let a = device().array(&[1, 2, 3, 4], &[2, 2]).unwrap();
    let run = |text: &str, operands: &[&ndgpu::Array]| values(&einsum(text, operands).unwrap());
    assert_eq!(run("ii", &[&a]), [5.0]);
    assert_eq!(run("ii->i", &[&a]), [1.0, 4.0]);
    assert_eq!(run("ba", &[&a]), [1.0, 3.0, 2.0, 4.0]);
    assert_eq!(run(" αβ , βγ -> γα ", &[&a, &a]), [7.0, 15.0, 10.0, 22.0]);
    assert_eq!(run("ij,j", &[&a, &vector(&[0.5f32])]), [1.5, 3.5]);

    let ones = |shape: &[usize]| device().ones(shape, DType::F32).unwrap();
    assert_eq!(run("...ij,...jk->...ik", &[&ones(&[1, 3, 4]), &ones(&[2, 4, 5])]), [4.0; 30]);
    assert_eq!(einsum("i...k,k...j->i...j", &[&ones(&[2, 1, 3]), &ones(&[3, 2])]).unwrap().shape(), [2, 1, 2]);

    assert_error(
        einsum("ij,jk", &[&a, &ones(&[3, 2])]),
        ErrorKind::Shape,
        &["'j'", "2 in operand 0", "3 in operand 1"],
    );
    assert_error(einsum("ij,jk", &[&a]), ErrorKind::Value, &["2 operands"]);
    assert_error(einsum("ijk", &[&a]), ErrorKind::Shape, &["2 axes"]);
    assert_error(einsum("ij->k", &[&a]), ErrorKind::Value, &["'k'"]);
    assert_error(einsum("ij->ii", &[&a]), ErrorKind::Value, &["twice"]);
    assert_error(einsum("i1", &[&a]), ErrorKind::Value, &["'1'"]);
    assert_error(einsum("i..", &[&a]), ErrorKind::Value, &["'.'"]);
    assert_error(einsum("i...->i", &[&a]), ErrorKind::Value, &["..."]);
}

/// Label numbers for each operand and for the output, and each label's size.
struct Network {
    inputs: Vec<Vec<usize>>,
    output: Vec<usize>,
    sizes: Vec<usize>,
}

impl Network {
    fn random(rng: &mut Rng, operands: usize, labels: usize, sizes: &[usize]) -> Self {
        let mut term = |_| (0..rng.usize(0..4)).map(|_| rng.usize(0..labels)).collect();
        let inputs: Vec<Vec<_>> = (0..operands).map(&mut term).collect();
        let mut output: Vec<_> =
            (0..labels).filter(|label| inputs.concat().contains(label) && rng.u8(0..3) == 0).collect();
        rng.shuffle(&mut output);
        let size = |label: usize| if inputs.concat().contains(&label) { *rng.choice(sizes).unwrap() } else { 1 };
        Self { sizes: (0..labels).map(size).collect(), inputs, output }
    }

    /// A ring of matrices, each with one label for its left neighbour and one for its right.
    fn ring(sizes: Vec<usize>) -> Self {
        Self { inputs: (0..sizes.len()).map(|n| vec![n, (n + 1) % sizes.len()]).collect(), output: Vec::new(), sizes }
    }

    fn einsum(&self) -> Einsum {
        let list = |labels: &Vec<usize>| labels.iter().map(|&label| Subscript::Label(label)).collect();
        Einsum::from_lists(self.inputs.iter().map(list).collect(), Some(list(&self.output)))
    }

    fn shape(&self, labels: &[usize]) -> Vec<usize> {
        labels.iter().map(|&label| self.sizes[label]).collect()
    }

    fn plan(&self, optimize: Optimize) -> ndgpu::EinsumPlan {
        let shapes: Vec<_> = self.inputs.iter().map(|labels| self.shape(labels)).collect();
        self.einsum().optimize(optimize).plan_shapes(&shapes.iter().map(Vec::as_slice).collect::<Vec<_>>()).unwrap()
    }

    fn by_plain_loops(&self, operands: &[Sample]) -> Vec<f64> {
        let (values, shape): (Vec<_>, _) = (operands.iter().map(Sample::values).collect(), self.shape(&self.output));
        let mut sums = vec![0.0; shape.iter().product()];
        for index in indices(&self.sizes) {
            let at = |labels: &[usize], shape: &[usize]| {
                labels.iter().zip(shape).fold(0, |flat, (&label, &size)| flat * size + index[label] % size)
            };
            let factors = (0..operands.len()).map(|n| values[n][at(&self.inputs[n], operands[n].view.shape())]);
            sums[at(&self.output, &shape)] += factors.product::<f64>();
        }
        sums
    }
}

#[test]
fn random_expressions_agree_with_plain_loops() {
    for (device, seed) in both_devices().iter().flat_map(|device| seeds(30).map(move |seed| (device, seed))) {
        let rng = &mut Rng::with_seed(seed);
        let network = Network::random(rng, 1 + seed as usize % 5, 5, &[1, 2, 3, 4, 4, 5, 8]);
        let sample = |labels: &Vec<usize>| {
            let dtype = rng.choice([DType::F32, DType::F32, DType::F32, DType::I16]).unwrap();
            Sample::new(rng, device, &network.shape(labels), dtype)
        };
        let operands: Vec<_> = network.inputs.iter().map(sample).collect();
        let out = Sample::new(rng, device, &network.shape(&network.output), DType::F32);
        let mut einsum =
            network.einsum().optimize(rng.choice([Optimize::Auto, Optimize::Greedy, Optimize::InOrder]).unwrap());
        if rng.bool() {
            einsum = einsum.memory_limit(rng.usize(4..40));
        }
        einsum.run_into(&operands.iter().map(|sample| &sample.view).collect::<Vec<_>>(), &out.view).unwrap();
        out.assert_holds(&network.by_plain_loops(&operands), &format!("seed {seed}: {einsum:?} {:?}", network.sizes));
    }
}

/// The fewest FLOPs of any path that starts with `path`, by trying them all.
fn cheapest(network: &Network, path: Vec<Vec<usize>>) -> f64 {
    let left = network.inputs.len() - path.len();
    let pairs = (0..left).flat_map(|second| (0..second).map(move |first| vec![first, second]));
    let costs = pairs.map(|pair| cheapest(network, [path.clone(), vec![pair]].concat()));
    costs.reduce(f64::min).unwrap_or_else(|| network.plan(Optimize::Path(path.clone())).flops())
}

#[test]
fn few_operands_get_the_cheapest_of_all_paths() {
    for seed in seeds(12) {
        let network = Network::random(&mut Rng::with_seed(seed), 5, 6, &[2, 3, 7, 20, 50]);
        let plan = network.plan(Optimize::Auto);
        assert_eq!(plan.flops(), cheapest(&network, Vec::new()), "seed {seed}:\n{plan}");
        assert_eq!(network.plan(Optimize::Path(plan.path())).flops(), plan.flops(), "seed {seed}:\n{plan}");
    }
}

#[test]
fn a_textbook_chain_gets_its_known_order() {
    // The matrix chain of Cormen, Leiserson, Rivest and Stein, section 15.2, takes 15,125 multiplications.
    let sizes = [30, 35, 15, 5, 10, 20, 25];
    let plan = Einsum::new("ab,bc,cd,de,ef,fg").plan_shapes(&sizes.windows(2).collect::<Vec<_>>()).unwrap();
    assert_eq!((plan.flops(), plan.output_shape(), plan.slices()), (2.0 * 15_125.0, vec![30, 25], 1));
    assert!(plan.steps().iter().all(|step| step.kind == PlanKind::Gemm));
    assert!(plan.to_string().contains("ad,dg->ag"), "{plan}");
}

#[test]
fn hundreds_of_operands_and_labels_are_planned_and_run() {
    let rng = &mut Rng::with_seed(0);
    let network = Network::ring((0..300).map(|_| rng.usize(2..30)).collect());
    let (auto, greedy) = (network.plan(Optimize::Auto).flops(), network.plan(Optimize::Greedy).flops());
    assert!(auto <= greedy && auto < 300.0 * 2.0 * 30f64.powi(3), "{auto} {greedy}");

    // The trace of the 70th power of this matrix is the Lucas number L(70).
    let fibonacci = device().array(&[1i64, 1, 1, 0], &[2, 2]).unwrap();
    let trace = Network::ring(vec![2; 70]).einsum().run(&[&fibonacci; 70]).unwrap();
    assert_eq!(trace.item::<i64>().unwrap(), 425_730_551_631_123);
}

#[test]
fn steps_are_named_by_kind() {
    use PlanKind::*;
    for (text, kind) in [
        ("ij,ji", Dot),
        ("ij,ij->ij", DirectProduct),
        ("ij,kl", Ger),
        ("ij,ii->ij", DirectProduct),
        ("ij,jj->i", Gemv),
        ("ij,jk", Gemm),
        ("ij,ij->i", Batched),
    ] {
        assert_eq!(Einsum::new(text).plan_shapes(&[&[2, 2], &[2, 2]]).unwrap().steps()[0].kind, kind, "{text}");
    }
}

#[test]
fn dtypes_promote_and_empty_axes_sum_to_zero() {
    let (bytes, halves) = (vector(&[100i8, 100]), vector(&[0.5f32, 0.25]));
    assert_eq!(einsum("i,i", &[&bytes, &bytes]).unwrap().item::<i8>().unwrap(), 20_000i32 as i8);
    assert_eq!(einsum("i,i,i", &[&bytes, &bytes, &halves]).unwrap().item::<f32>().unwrap(), 7500.0);
    let wide = device().zeros(&[], DType::I64).unwrap();
    Einsum::new("i,i").run_into(&[&bytes, &bytes], &wide).unwrap();
    assert_eq!(wide.item::<i64>().unwrap(), 20_000);
    assert_error(Einsum::new("i,i").run_into(&[&halves, &halves], &wide), ErrorKind::DType, &["float32", "int64"]);
    assert_error(Einsum::new("i,i").run_into(&[&bytes, &bytes], &halves), ErrorKind::Shape, &["(2,)", "()"]);

    let empty = device().zeros(&[2, 0], DType::F32).unwrap();
    assert_eq!(values(&einsum("ij,kj,k->i", &[&empty, &empty, &halves]).unwrap()), [0.0; 2]);
    assert_eq!(einsum("ij,i->j", &[&empty, &halves]).unwrap().shape(), [0]);
}

#[test]
fn one_operand_with_nothing_to_sum_gives_a_view() {
    let a = device().array(&[1, 2, 3, 4], &[2, 2]).unwrap();
    einsum("ii->i", &[&a]).unwrap().assign(0).unwrap();
    assert_eq!(values(&a), [0.0, 2.0, 3.0, 0.0]);
}

#[test]
fn a_sliced_einsum_may_write_over_its_operand() {
    let a = device().array(&[1, 1, 0, 0, 1, 1, 0, 0, 1], &[3, 3]).unwrap();
    Einsum::new("ij,jk,kl").memory_limit(2).run_into(&[&a, &a, &a], &a).unwrap();
    assert_eq!(a.to_vec::<i32>().unwrap(), [1, 3, 3, 0, 1, 3, 0, 0, 1]);
}

fn held_bytes(device: &Device) -> u64 {
    device.stats().bytes_in_use + device.stats().bytes_pooled
}

#[test]
fn the_memory_limit_and_the_buffer_limit_are_kept() {
    let mut limits = Limits::UNLIMITED;
    limits.max_buffer_size = 64 << 10;
    // Every order of this network has an intermediate of 32³ elements.
    let network = "ab,ac,ad,bc,bd,cd->";
    for (device, limit) in [(own_device(), Some(4096)), (Device::options().cap_limits(limits).open().unwrap(), None)] {
        let ones = upload(&device, &[1.0; 1024], &[32, 32], DType::F32);
        let einsum = limit.into_iter().fold(Einsum::new(network), Einsum::memory_limit);
        let (plan, before) = (einsum.plan(&[&ones; 6]).unwrap(), held_bytes(&device));
        assert!(plan.slices() > 1 && limit.is_none_or(|limit| plan.peak_memory() <= limit as f64), "{plan}");
        assert_eq!(values(&plan.run(&[&ones; 6]).unwrap()), [32f64.powi(4)]);
        assert!(limit.is_none_or(|limit| held_bytes(&device) - before <= 2 * 4 * limit as u64));
    }
    let ones = device().ones(&[32, 32], DType::F32).unwrap();
    assert_error(Einsum::new(network).memory_limit(0).run(&[&ones; 6]), ErrorKind::Limit, &["limit is 0"]);
}

#[test]
fn a_plan_with_an_empty_label_needs_no_memory() {
    let einsum = Einsum::new("ij,jk,kl->il").optimize(Optimize::InOrder).memory_limit(1);
    assert_eq!(einsum.plan_shapes(&[&[9, 9], &[9, 9], &[9, 0]]).unwrap().peak_memory(), 0.0);
}

#[test]
fn plans_and_paths_are_checked() {
    let a = device().ones(&[2, 2], DType::F32).unwrap();
    let along = |path: &[&[usize]]| {
        Einsum::new("ij,jk,kl").optimize(Optimize::Path(path.iter().map(|step| step.to_vec()).collect())).run(&[&a; 3])
    };
    assert_eq!(values(&along(&[&[2, 0, 1]]).unwrap()), [4.0; 4]);
    assert_error(along(&[&[0, 1], &[1, 2]]), ErrorKind::Value, &["step 1", "2 operands"]);
    assert_error(along(&[&[0, 0]]), ErrorKind::Value, &["distinct"]);
    assert_error(along(&[&[0, 1]]), ErrorKind::Value, &["leaves 2"]);
    let plan = einsum_path("ij,jk", &[&a, &a]).unwrap();
    assert_error(plan.run(&[&a, &a.slice(s![..1]).unwrap()]), ErrorKind::Shape, &["operand 1", "(1, 2)", "(2, 2)"]);
    assert_error(einsum("", &[]), ErrorKind::Value, &["no operands"]);
    assert_error(einsum(&",".repeat(5000), &[&a; 5001]), ErrorKind::Value, &["2048"]);
}

/// TCCG's `abcd-ebad-ce`, at full size in a full run: its large operand is then 248 MiB.
#[test]
fn a_permuted_contraction_needs_no_copy() {
    let (device, [a, b, c, d, e]) =
        (own_device(), if is_full_run() { [96, 84, 24, 84, 96] } else { [48, 20, 24, 20, 48] });
    let patterned = |shape: &[usize], period: usize| -> (Array, Vec<f32>) {
        let data: Vec<_> = (0..shape.iter().product()).map(|n: usize| (n % period) as f32).collect();
        (device.array(&data, shape).unwrap(), data)
    };
    let ((large, large_data), (small, small_data)) = (patterned(&[d, a, b, e], 13), patterned(&[e, c], 7));
    let operands = (large.nbytes() + small.nbytes() + 4 * a * b * c * d) as u64;
    let result = Einsum::new("dabe,ec->dcba").memory_limit(operands as usize / 4 / 50).run(&[&large, &small]).unwrap();
    let computed = result.to_vec::<f32>().unwrap();
    assert!(held_bytes(&device) < operands + operands / 10, "{} for {operands}", held_bytes(&device));
    for (n, &value) in computed.iter().enumerate().step_by(if is_full_run() { 7 } else { 3 }) {
        let (i_d, i_c, i_b, i_a) = (n / (a * b * c), n / (a * b) % c, n / a % b, n % a);
        let row = &large_data[((i_d * a + i_a) * b + i_b) * e..][..e];
        assert_eq!(value, row.iter().enumerate().map(|(i_e, x)| x * small_data[i_e * c + i_c]).sum::<f32>(), "at {n}");
    }
}
