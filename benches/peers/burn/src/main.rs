//! Serves Burn to the benchmark's driver: `ndgpu-peer-burn ADAPTER BACKEND`. See benches/harness/worker.py.

mod cross;
mod einsum;
mod idioms;

use std::error::Error;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;
use std::{env, fs, io};

use burn::tensor::{DType, Device, DeviceKind, DeviceType, TensorData};
use serde_json::{Value, json};

use idioms::{Idiom, Output};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const PROTOCOL: u32 = 2;
const BURN_VERSION: &str = "0.22.1";

fn main() -> Result<()> {
    let [_, adapter, backend] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: ndgpu-peer-burn ADAPTER BACKEND".into());
    };
    let mut server = match open(adapter, backend) {
        Ok(device) => Server { device, idioms: Vec::new(), result: None },
        Err(error) => {
            println!("{}", json!({ "error": error.to_string() }));
            return Ok(());
        }
    };
    println!("{}", json!({ "protocol": PROTOCOL, "adapter": adapter, "version": BURN_VERSION }));
    for line in io::stdin().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        // Burn reports most failures by panicking, and the other idioms should still get their turn.
        let answer = catch_unwind(AssertUnwindSafe(|| server.answer(&request))).unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().and_then(|message| message.lines().next());
            Err(message.unwrap_or("panicked").into())
        });
        println!("{}", answer.unwrap_or_else(|error| json!({ "error": error.to_string() })));
    }
    Ok(())
}

fn open(adapter: &str, backend: &str) -> Result<Device> {
    let usual = if cfg!(target_os = "macos") { "metal" } else { "vulkan" };
    if backend != usual {
        return Err(format!("it runs on {usual}, not on {backend}").into());
    }
    let is_wanted = |device: &Device| device.identity().is_some_and(|identity| identity.name == adapter);
    Some(Device::wgpu(DeviceKind::DefaultDevice))
        .filter(is_wanted)
        .or_else(|| Device::enumerate(DeviceType::Wgpu).into_vec().into_iter().find(is_wanted))
        .ok_or_else(|| "the adapter is not among its devices".into())
}

struct Server {
    device: Device,
    idioms: Vec<Idiom>,
    result: Option<Output>,
}

impl Server {
    fn answer(&mut self, request: &Value) -> Result<Value> {
        match text(&request["do"])? {
            "load" => self.load(&request["work"], request["inputs"].as_array().ok_or("no inputs")?),
            "time" => self.time(text(&request["idiom"])?, request["calls"].as_u64().ok_or("no number of calls")?),
            "save" => self.save(text(&request["path"])?),
            other => Err(format!("unknown request {other}").into()),
        }
    }

    fn load(&mut self, work: &Value, inputs: &[Value]) -> Result<Value> {
        (self.idioms, self.result) = (Vec::new(), None);
        let inputs = inputs.iter().map(read_input).collect::<Result<Vec<_>>>()?;
        self.idioms = idioms::of(work, &inputs, &self.device).ok_or("no idiom for this work")?;
        self.device.sync()?;
        Ok(json!({ "idioms": self.idioms.iter().map(|idiom| idiom.name).collect::<Vec<_>>() }))
    }

    fn time(&mut self, name: &str, calls: u64) -> Result<Value> {
        let idiom = self.idioms.iter().find(|idiom| idiom.name == name).ok_or("unknown idiom")?;
        let mut seconds = Vec::new();
        for _ in 0..calls {
            // Freed first, so that Burn's pool can hand out the same memory again.
            self.result = None;
            self.device.sync()?;
            let start = Instant::now();
            let result = (idiom.call)();
            if let Output::OnDevice(_) = result {
                self.device.sync()?;
            }
            seconds.push(start.elapsed().as_secs_f64());
            self.result = Some(result);
        }
        Ok(json!({ "seconds": seconds }))
    }

    fn save(&mut self, path: &str) -> Result<Value> {
        let data = match self.result.take().ok_or("nothing has run")? {
            Output::OnDevice(download) => download(),
            Output::OnHost(data) => data,
        };
        let extents: String = data.shape().iter().map(|extent| format!("{extent},")).collect();
        let header = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({extents})}}\n");
        let mut file = fs::File::create(path)?;
        for part in [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data.as_bytes()]
        {
            file.write_all(part)?;
        }
        Ok(json!({}))
    }
}

fn text(value: &Value) -> Result<&str> {
    Ok(value.as_str().ok_or("expected a string")?)
}

/// The driver's files are f32 in C order, so the values are the file's last bytes.
fn read_input(input: &Value) -> Result<TensorData> {
    let shape: Vec<usize> = serde_json::from_value(input["shape"].clone())?;
    let mut bytes = fs::read(text(&input["path"])?)?;
    let header = bytes.len().checked_sub(4 * shape.iter().product::<usize>()).ok_or("the input is too short")?;
    Ok(TensorData::from_bytes_vec(bytes.split_off(header), shape, DType::F32))
}
