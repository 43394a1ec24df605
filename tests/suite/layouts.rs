//! Arrays, views and transfers.

use fastrand::Rng;
use ndgpu::{Complex32, DType, Device, ErrorKind, Limits, Order, s};

use crate::support::*;

fn random_shape(rng: &mut Rng) -> Vec<usize> {
    let rank = rng.usize(0..5);
    let extents: &[usize] = if rank < 3 { &[1, 3, 8, 12, 20, 33, 64] } else { &[1, 2, 3, 4, 8] };
    (0..rank).map(|_| *rng.choice(extents).unwrap()).collect()
}

#[test]
fn any_view_can_be_read_and_assigned_to_any_other() {
    for (device, seed) in both_devices().iter().flat_map(|device| seeds(70).map(move |seed| (device, seed))) {
        let rng = &mut Rng::with_seed(seed);
        let dtype = rng.choice([DType::F32, DType::F32, DType::F64, DType::U8, DType::I16, DType::C128]).unwrap();
        let shape = random_shape(rng);
        let [from, to] = [0; 2].map(|_| Sample::new(rng, device, &shape, dtype));
        let context = format!("seed {seed}: {:?} to {:?}", from.view.strides(), to.view.strides());
        assert_close(&values(&from.view), &from.values(), 0.0, &context);
        to.view.assign(&from.view).unwrap();
        to.assert_holds(&from.values(), &context);
    }
}

#[test]
fn orders_flags_and_strides_are_numpys() {
    let data = [0.0f32, 1.0, 2.0, 3.0, 4.0, 5.0];
    let fortran = device().array_in(&data, &[2, 3], Order::F).unwrap();
    assert_eq!(values(&fortran), [0.0, 2.0, 4.0, 1.0, 3.0, 5.0]);
    assert_eq!(fortran.byte_strides(), [4, 8]);
    assert!(fortran.is_contiguous(Order::F) && !fortran.is_contiguous(Order::C) && fortran.t().is_contiguous(Order::C));
    assert!((&fortran + 1).is_contiguous(Order::F));
    assert_eq!(fortran.as_contiguous(Order::C).unwrap().byte_strides(), [12, 4]);
    assert_eq!(fortran.to_bytes(Order::F).unwrap(), bytemuck::cast_slice::<f32, u8>(&data));
    assert_eq!(values(&fortran.reshape_in(&[3, 2], Order::F).unwrap()), [0.0, 3.0, 1.0, 4.0, 2.0, 5.0]);
}

#[test]
fn a_reshape_is_a_view_where_it_can_be() {
    let base = device().array(&(0..12).collect::<Vec<i32>>(), &[3, 4]).unwrap();
    let (view, copy) = (base.slice(s![.., ..;2]).unwrap().reshape(&[-1]).unwrap(), base.t().reshape(&[12]).unwrap());
    base.assign(&base * 10).unwrap();
    assert_eq!(view.to_vec::<i32>().unwrap(), [0, 20, 40, 60, 80, 100]);
    assert_eq!(copy.to_vec::<i32>().unwrap(), [0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11]);
    assert_error(base.reshape(&[5, -1]), ErrorKind::Shape, &["reshape", "(3, 4)", "(5, -1)"]);
    assert_error(base.reshape(&[-1, -1]), ErrorKind::Shape, &["one -1"]);
}

#[test]
fn broadcast_views_repeat_and_are_read_only() {
    let wide = vector(&[1, 2]).broadcast_to(&[2, 2]).unwrap();
    assert_eq!(wide.to_vec::<i32>().unwrap(), [1, 2, 1, 2]);
    assert_error(wide.assign(0), ErrorKind::Value, &["read-only"]);
    assert_error(wide.broadcast_to(&[2, 3]), ErrorKind::Shape, &["(2, 2)", "(2, 3)"]);
}

#[test]
fn empty_and_zero_dimensional_arrays_work() {
    let empty = device().array::<f32>(&[], &[3, 0, 2]).unwrap();
    assert_eq!((&empty + 1).t().slice(s![1]).unwrap().to_vec::<f32>().unwrap(), [0.0; 0]);
    assert_eq!(values(&empty.sum(1).unwrap()), [0.0; 6]);
    empty.assign(5).unwrap();
    let scalar = device().array(&[2.5f64], &[]).unwrap();
    assert_eq!(((&scalar * 2).item::<f64>().unwrap(), scalar.ndim(), scalar.size()), (5.0, 0, 1));
    assert_eq!(values(&scalar.sum(..).unwrap()), [2.5]);
}

#[test]
fn rank_32_works_and_33_is_refused() {
    let shape: Vec<usize> = (0..32).map(|axis| if axis % 3 == 0 { 2 } else { 1 }).collect();
    let data: Vec<u32> = (0..2048).collect();
    let reversed = device().array(&data, &shape).unwrap().t();
    let expected: Vec<_> = data.iter().map(|flat| flat.reverse_bits() >> 21).collect();
    assert_eq!(reversed.to_vec::<u32>().unwrap(), expected);
    assert_error(reversed.slice(s![NewAxis]), ErrorKind::Index, &["32"]);
    assert_error(device().zeros(&[1; 33], DType::F32), ErrorKind::Shape, &["32", "33"]);
}

#[test]
fn other_dtypes_see_the_same_bytes() {
    let z = vector(&[Complex32::new(1.0, 2.0), Complex32::new(3.0, 4.0)]);
    z.imag().unwrap().assign(z.real() * -1).unwrap();
    assert_eq!(z.view(DType::F32).unwrap().to_vec::<f32>().unwrap(), [1.0, -1.0, 3.0, -3.0]);
    assert_eq!((vector(&[0x0102_0304u32]) + 1).view(DType::U8).unwrap().to_vec::<u8>().unwrap(), [5, 3, 2, 1]);
    assert_error(vector(&[1u8, 2, 3]).view(DType::U16), ErrorKind::Value, &["uint8", "uint16"]);
}

#[test]
fn bad_requests_are_refused_by_name() {
    let x = device().array(&[0u8; 6], &[2, 3]).unwrap();
    assert_error(x.slice(s![.., 3]), ErrorKind::Index, &["index 3", "axis 1", "size 3"]);
    assert_error(x.slice(s![usize::MAX]), ErrorKind::Index, &["axis 0"]);
    assert_error(x.slice(s![0, 0, 0]), ErrorKind::Index, &["too many"]);
    assert_error(x.slice(s![..;0]), ErrorKind::Value, &["step"]);
    assert_error(x.transpose(&[0, 2]), ErrorKind::Axis, &["axis 2", "rank 2"]);
    assert_error(x.to_vec::<f32>(), ErrorKind::DType, &["uint8", "float32"]);
    assert_error(device().array(&[0u8; 5], &[2, 3]), ErrorKind::Shape, &["(2, 3)", "5"]);
    assert_error(device().zeros(&[usize::MAX, 2, 0], DType::U8), ErrorKind::Limit, &["counted"]);
}

#[test]
fn an_array_may_span_buffers_unless_one_is_handed_out() {
    let mut limits = Limits::UNLIMITED;
    (limits.max_buffer_size, limits.max_memory) = (4096, 1 << 20);
    let device = Device::options().cap_limits(limits).open().unwrap();
    let column = device.array(&[1.0f32; 1025], &[1025, 1]).unwrap();
    assert_error(column.share_buffer(), ErrorKind::Limit, &["4100", "4096", "several buffers"]);
    assert_error(device.zeros(&[1025, 1025], DType::F32), ErrorKind::OutOfMemory, &["4202500", "4352 in use"]);
    let sums = ndgpu::add(&column, column.t()).unwrap();
    assert_error(sums.eval(), ErrorKind::OutOfMemory, &["4202500", "4352 in use"]);
    assert_eq!(values(&sums.sum(1).unwrap()), [2050.0; 1025]);
}

#[test]
fn transfers_of_several_chunks_and_odd_lengths_arrive_whole() {
    let data: Vec<u8> = (0..=250).cycle().take((17 << 20) + 3).collect();
    let array = vector(&data);
    assert!(array.to_vec::<u8>().unwrap() == data);
    assert!(array.slice(s![5..-1]).unwrap().to_vec::<u8>().unwrap() == data[5..data.len() - 1]);
}

#[cfg(feature = "ndarray")]
#[test]
fn ndarray_views_go_there_and_back() {
    let host = ndarray::Array::from_shape_fn((4, 5, 6), |(i, j, k)| (100 * i + 10 * j + k) as f64);
    let view = host.slice(ndarray::s![..;-2, 1.., ..;3]).reversed_axes();
    assert_eq!(device().array_from_ndarray(&view).unwrap().to_ndarray::<f64>().unwrap(), view.into_dyn());
}

#[test]
fn numpys_read_only_views_are_read_only() {
    let matrix = vector(&[1, 2, 3, 4]).reshape(&[2, 2]).unwrap();
    for view in [matrix.diag(0), matrix.diagonal(1, [0, 1]), matrix.broadcast_to(&[2, 2]), matrix.imag()] {
        let view = view.unwrap().t();
        assert_error(view.assign(0), ndgpu::ErrorKind::Value, &["read-only"]);
        assert!(view.copy().unwrap().is_writable());
    }
    ndgpu::einsum("ii->i", &[&matrix]).unwrap().assign(0).unwrap();
    assert_eq!(values(&matrix), [0.0, 2.0, 3.0, 0.0]);
}
