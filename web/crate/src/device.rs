//! Devices, and the arrays that they make.

use js_sys::Uint8Array;
use ndgpu::table::SharedGenerator;
use ndgpu::wgpu::PowerPreference;
use ndgpu::{DType, Device, DeviceKind, Error, ErrorKind, Limits, Order, Result};
use wasm_bindgen::prelude::*;

use crate::from_js::{FromJs, Several, expected};
use crate::handles::{Held, ViewStorage, hold};
use crate::to_js::{ToJs, make_error, promise};

type Shape = Several<usize>;

exports! {
    open_device(profile: Option<String>, power_preference: PowerPreference, fusion: Option<bool>, limits: Limits) => {
        let profile = profile.map_or(Ok(Default::default()), |name| name.parse())?;
        let options = Device::options().profile(profile).cap_limits(limits);
        let options = fusion.into_iter().fold(options, ndgpu::DeviceOptions::fusion);
        let opening = async move {
            options.open_async(power_preference).await.map(|device| hold(device).to_js()).map_err(|error| {
                if error.kind() == ErrorKind::Device { make_error("unsupported", &error.to_string()) } else { error.to_js() }
            })
        };
        Ok(JsValue::from(wasm_bindgen_futures::future_to_promise(opening)))
    };
    describe_device(device: Held<Device>) => {
        let Limits { max_buffer_size, max_binding_size, max_workgroups, .. } = *device.limits();
        let is_software = device.info().kind == DeviceKind::Software;
        Ok((gpu_device(&device), is_software, (max_buffer_size, max_binding_size, u64::from(max_workgroups))))
    };
    stats(device: Held<Device>) => {
        let now = device.stats();
        Ok((now.shaders_compiled, now.dispatches, now.submissions, now.buffers_created, now.bytes_in_use, now.bytes_pooled))
    };
    flush(device: Held<Device>) => device.flush();
    free_unused_memory(device: Held<Device>) => device.free_unused_memory();
    synchronize(device: Held<Device>) => promise(device.synchronize_async());

    array(device: Held<Device>, bytes: Uint8Array, dtype: DType, shape: Shape) => {
        let (length, mut start) = (bytes.length(), 0);
        if shape.0.iter().fold(dtype.itemsize() as f64, |bytes, &extent| bytes * extent as f64) != f64::from(length) {
            let message = format!("array: shape {:?} of {dtype} does not take {length} bytes", shape.0);
            return Err(Error::new(ErrorKind::Shape, message));
        }
        // The module's memory never shrinks, so it sees only a chunk at a time.
        device.array_from_chunks(dtype, &shape.0, Order::C, &mut |chunk| {
            bytes.subarray(start, start + chunk.len() as u32).copy_to(chunk);
            start += chunk.len() as u32;
            Ok(())
        })
    };
    view_storage(device: Held<Device>, shape: Shape, dtype: DType) => device.zeros(&shape.0, dtype).map(ViewStorage).map(hold);
    view_array(view: Held<ViewStorage>) => Ok(view.0.clone());
    generator(device: Held<Device>, seed: u64) => Ok(hold(SharedGenerator::new(device.generator(seed).into())));
}

#[wasm_bindgen]
pub fn capture_shaders(work: &js_sys::Function) -> Result<JsValue, JsValue> {
    let (done, shaders) = ndgpu::capture_shaders(|| work.call0(&JsValue::UNDEFINED));
    done.map(|_| shaders.into_iter().map(|shader| (shader.name, shader.source)).collect::<Vec<_>>().to_js())
}

pub fn gpu_device(device: &Device) -> Option<JsValue> {
    device.wgpu_device().as_webgpu().map(JsValue::from)
}

impl FromJs for PowerPreference {
    fn from_js(value: &JsValue) -> Result<Self> {
        match Option::<String>::from_js(value)?.as_deref() {
            None | Some("high-performance") => Ok(Self::HighPerformance),
            Some("low-power") => Ok(Self::LowPower),
            Some(_) => Err(expected("high-performance or low-power", value)),
        }
    }
}

impl FromJs for Limits {
    fn from_js(value: &JsValue) -> Result<Self> {
        let [buffer, binding, workgroups] = <[Option<u32>; 3]>::from_js(value)?.map(|cap| cap.unwrap_or(u32::MAX));
        let mut caps = Limits::UNLIMITED;
        (caps.max_buffer_size, caps.max_binding_size, caps.max_workgroups) =
            (buffer.into(), binding.into(), workgroups);
        Ok(caps)
    }
}
