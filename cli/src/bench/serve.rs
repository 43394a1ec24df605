//! ndgpu as one of the engines that benches/run.py drives. benches/harness/worker.py describes the protocol.

use std::io::{self, Write};
use std::mem::discriminant;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use ndgpu::Device;
use serde::Deserialize;
use serde_json::{Value, json};

use super::cases::{self, Case, Work};
use super::trial::Trial;

const PROTOCOL: u32 = 2;

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
enum Request {
    Load { work: Work, inputs: Vec<InputFile> },
    Time { calls: usize },
    Save { path: PathBuf },
}

#[derive(Deserialize)]
struct InputFile {
    path: PathBuf,
}

pub fn run(device: &Device, cases: &[Case], tccg_mib: u16, out: &mut dyn Write) -> Result<()> {
    let describe = |case: &Case| {
        let Case { name, work, dtype, shapes } = case;
        let (tolerance, flops) = (case.tolerance(), case.flops());
        json!({ "name": name, "work": work, "dtype": dtype.name(), "shapes": shapes, "tolerance": tolerance, "flops": flops })
    };
    let greeting = json!({
        "protocol": PROTOCOL,
        "version": env!("CARGO_PKG_VERSION").to_owned() + if cfg!(debug_assertions) { " (debug)" } else { "" },
        "adapter": device.info().name,
        "backend": device.info().backend.name(),
        "driver": device.info().driver,
        "native_f64": device.has_native_f64(),
        "software": device.info().kind == ndgpu::DeviceKind::Software,
        "tuning": device.tuning_choices().iter().collect::<std::collections::BTreeMap<_, _>>(),
        "tccg_mib": tccg_mib,
        "cases": cases.iter().map(describe).collect::<Vec<_>>(),
    });
    writeln!(out, "{greeting}")?;
    let mut server = Server { device, trial: None };
    for line in io::stdin().lines() {
        let answer = server.answer(&line?).unwrap_or_else(|error| json!({ "error": format!("{error:#}") }));
        writeln!(out, "{answer}")?;
    }
    Ok(())
}

struct Server<'a> {
    device: &'a Device,
    trial: Option<Trial>,
}

impl Server<'_> {
    fn answer(&mut self, request: &str) -> Result<Value> {
        match serde_json::from_str(request)? {
            Request::Load { work, inputs } => {
                self.trial = None;
                let is_a_row =
                    |case: &Case| discriminant(&case.work) == discriminant(&work) && case.shapes.len() == inputs.len();
                ensure!(cases::all(1).iter().any(is_a_row), "{work:?} does not take {} inputs", inputs.len());
                let inputs = inputs.iter().map(|input| self.device.load(&input.path)).collect::<Result<_, _>>()?;
                self.trial = Some(Trial::new(self.device, work.prepare(inputs)?)?);
                Ok(json!({ "idioms": ["ndgpu"] }))
            }
            Request::Time { calls } => {
                let trial = self.trial.as_mut().context("nothing is loaded")?;
                let seconds = (0..calls).map(|_| trial.time()).collect::<Result<Vec<_>, _>>()?;
                Ok(json!({ "seconds": seconds }))
            }
            Request::Save { path } => {
                self.trial.as_ref().context("nothing is loaded")?.result()?.save(path)?;
                Ok(json!({}))
            }
        }
    }
}
