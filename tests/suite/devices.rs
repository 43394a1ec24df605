//! Choosing devices, using several, and sharing one with an application.

use std::process::{Command, Stdio};

use ndgpu::{Backend, DType, Device, ErrorKind, Limits, Profile, s, wgpu};

use crate::support::*;

#[test]
fn devices_are_listed_best_first() {
    let all = ndgpu::devices(Backend::Auto);
    assert!(!all.is_empty() && all.is_sorted_by_key(|info| info.kind));
    assert!(ndgpu::devices(Backend::Cpu).iter().all(|info| info.kind == ndgpu::DeviceKind::Software));
    assert_eq!(Device::new(Backend::Auto, 0).unwrap().info(), &all[0]);
    assert_eq!(device(), ndgpu::default_device().unwrap());
    assert!(device().limits().max_binding_size >= 128 << 20);
}

#[test]
fn backends_are_named_in_any_case_or_refused() {
    assert_eq!(" VULKAN".parse(), Ok(Backend::Vulkan));
    assert_error(
        "glide".parse::<Backend>(),
        ErrorKind::Value,
        &["glide", "auto, vulkan, metal, dx12, gl, webgpu, cpu"],
    );
    assert_error("CUDA".parse::<Backend>(), ErrorKind::Value, &["use auto"]);
    assert_error(Device::new(Backend::WebGpu, 0), ErrorKind::Device, &["webgpu", &device().info().name]);
}

/// Also the child process of the next test, which reads what it prints.
#[test]
fn a_device_opens_as_the_environment_says() {
    let device = Device::options().interactive(std::env::var_os("NDGPU_TEST_ASKS").is_some()).open().unwrap();
    let x = device.array(&[1.0f32], &[]).unwrap();
    assert_eq!(values(&(&x + 1 + 1)), [3.0]);
    println!("opened {device} as {} in {} dispatches", device.profile(), device.stats().dispatches);
}

#[test]
fn the_environment_chooses_and_configures() {
    let run = |variables: &[(&str, &str)]| {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["a_device_opens_as_the_environment_says", "--nocapture"]).stdin(Stdio::null());
        for name in ["NDGPU_BACKEND", "NDGPU_DEVICE", "NDGPU_PROFILE", "NDGPU_FUSION"] {
            child.env_remove(name);
        }
        let output = child.envs(variables.iter().copied()).output().unwrap();
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
    };
    let all = ndgpu::devices(Backend::Auto);
    let (first, last) = (&all[0], &all[all.len() - 1]);
    let folder = std::env::temp_dir().join(format!("ndgpu-dump-{}", std::process::id()));
    for (variables, expected) in [
        (&[("NDGPU_TEST_ASKS", "1"), ("NDGPU_FUSION", "1")][..], format!("opened {first} as auto in 1 ")),
        (&[("NDGPU_DEVICE", &(all.len() - 1).to_string())], format!("opened {last}")),
        (
            &[("NDGPU_BACKEND", &last.backend.name().to_uppercase()), ("NDGPU_DEVICE", &last.name)],
            format!("opened {last}"),
        ),
        (&[("NDGPU_DEVICE", "99"), ("NDGPU_TEST_ASKS", "1")], format!("among the {} found; using {first}", all.len())),
        (&[("NDGPU_PROFILE", "Portable"), ("NDGPU_FUSION", "0")], "as portable in 2 ".into()),
        (&[("NDGPU_BACKEND", "opencl")], "NDGPU_BACKEND: unknown backend".into()),
        (&[("NDGPU_PROFILE", "turbo")], "NDGPU_PROFILE: unknown profile".into()),
        (&[("NDGPU_DUMP", folder.to_str().unwrap())], "opened".into()),
    ] {
        let printed = run(variables);
        assert!(printed.contains(&expected) && !printed.contains("Choose"), "{variables:?} gave: {printed}");
    }
    let dumped = std::fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
    assert!(std::fs::read_to_string(dumped).unwrap().contains("@compute"));
    std::fs::remove_dir_all(folder).unwrap();
}

#[test]
fn every_adapter_works_beside_the_default_one() {
    let here = vector(&[1.0f64, 2.0, 3.0, 4.0]).reshape(&[2, 2]).unwrap();
    for (index, info) in ndgpu::devices(Backend::Auto).iter().enumerate() {
        let other = Device::new(Backend::Auto, index).unwrap();
        let there = here.t().to_device(&other).unwrap();
        let product = ndgpu::einsum("ik,kj", &[&there, &(&there / 3)]).unwrap().to_device(&device()).unwrap();
        assert_close(&values(&product), &[7.0 / 3.0, 5.0, 10.0 / 3.0, 22.0 / 3.0], 1e-15, &info.to_string());
        assert_error(ndgpu::add(&here, &there), ErrorKind::Device, &["different devices", "to_device"]);
        assert_error(ndgpu::einsum("ij,ij", &[&here, &there]), ErrorKind::Device, &["different devices"]);
        assert_error(here.assign(&there), ErrorKind::Device, &["different devices"]);
    }
}

#[test]
fn the_portable_profile_has_webgpus_defaults() {
    let device = Device::options().profile(Profile::Portable).open().unwrap();
    let limits = device.limits();
    assert_eq!((limits.max_buffer_size, limits.max_binding_size, limits.max_bindings), (256 << 20, 128 << 20, 8));
    assert!(!device.has_native_f64() && !device.wgpu_device().features().contains(wgpu::Features::SHADER_F64));

    let mut caps = Limits::UNLIMITED;
    caps.max_binding_size = 64;
    assert_error(Device::options().cap_limits(caps).open(), ErrorKind::Limit, &["max_binding_size", "1024"]);
}

/// A device as an application would make it, with ndgpu on top.
pub fn application_device() -> Device {
    let descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor { backends: wgpu::Backends::PRIMARY, ..descriptor });
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let (required_features, required_limits) = (Device::wanted_features(&adapter), Device::wanted_limits(&adapter));
    let descriptor = wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
    Device::from_wgpu(device, queue).unwrap()
}

pub fn application_buffer(device: &Device, data: &[f32]) -> wgpu::Buffer {
    let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST;
    let descriptor =
        wgpu::BufferDescriptor { label: None, size: 4 * data.len() as u64, usage, mapped_at_creation: false };
    let buffer = device.wgpu_device().create_buffer(&descriptor);
    device.wgpu_queue().write_buffer(&buffer, 0, bytemuck::cast_slice(data));
    buffer
}

#[test]
fn a_shared_buffer_is_never_read_late() {
    let device = application_device();
    let x = device.array(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2]).unwrap();
    let before_sharing = &x * 10;
    let shared = x.slice(s![..;-1, 1]).unwrap().share_buffer().unwrap();
    assert_eq!((shared.byte_offset, shared.byte_strides.as_slice()), (12, &[-8][..]));
    assert!(shared.buffer.usage().contains(wgpu::BufferUsages::VERTEX | wgpu::BufferUsages::INDEX));
    let after_sharing = &x * 100;
    device.wgpu_queue().write_buffer(&shared.buffer, 12, bytemuck::bytes_of(&7.0f32));
    assert_eq!(values(&x), [1.0, 2.0, 3.0, 7.0]);
    assert_eq!((values(&before_sharing)[3], values(&after_sharing)[3]), (40.0, 400.0));

    // The array stays in that buffer, even through a write that overlaps itself.
    x.assign(x.t()).unwrap();
    let again = device.array_from_wgpu(shared.buffer, DType::F32, 0, &[4], &[4]).unwrap();
    assert_eq!(values(&again), [1.0, 3.0, 2.0, 7.0]);
    again.assign(x.reshape(&[4]).unwrap().slice(s![..;-1]).unwrap()).unwrap();
    assert_eq!(values(&x), [7.0, 2.0, 3.0, 1.0]);
}

#[test]
fn an_applications_buffer_is_checked_and_its_other_bytes_are_kept() {
    let device = application_device();
    let buffer = application_buffer(&device, &[1.0; 8]);
    let wrap =
        |offset, length, stride| device.array_from_wgpu(buffer.clone(), DType::F32, offset, &[length], &[stride]);
    wrap(0, 5, 4).unwrap().assign(2).unwrap();
    assert_eq!(values(&wrap(0, 8, 4).unwrap()), [2.0, 2.0, 2.0, 2.0, 2.0, 1.0, 1.0, 1.0]);
    assert_error(wrap(4, 8, 4), ErrorKind::Index, &["1 to 8"]);
    assert_error(wrap(2, 2, 4), ErrorKind::Value, &["multiples"]);
}

#[test]
fn a_readback_can_be_polled_or_awaited() {
    let x = vector(&[1, 2, 3]);
    let (polled, awaited) = ((&x * 2).read::<i32>().unwrap(), x.read::<i32>().unwrap());
    x.assign(0).unwrap();
    device().flush().unwrap();
    while !polled.is_ready() {
        std::thread::yield_now();
    }
    assert_eq!(polled.wait().unwrap(), [2, 4, 6]);
    assert_eq!(pollster::block_on(awaited).unwrap(), [1, 2, 3]);
    let slow = ndgpu::sin(device().ones(&[1 << 21], DType::F32).unwrap()).unwrap();
    assert!((pollster::block_on(slow.read::<f32>().unwrap()).unwrap()[0] - 1f32.sin()).abs() < 1e-6);
}
