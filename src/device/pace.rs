//! Keeps each batch short enough that no watchdog ends it, by measuring how fast each shader runs.
//!
//! An estimate of work says little about time: cards differ a thousandfold, and one card's float64 may be 64 times
//! slower than its float32. So a shader starts with a small budget of work for a batch, which follows what is measured.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use parking_lot::Mutex;

use super::{Device, DeviceKind, Pipeline};

/// The seconds that a full batch should take. Metal has ended batches of a few tenths.
const TARGET: f64 = 0.05;
/// A batch less full than this is not worth timing, since fixed costs would decide its time.
const LEAST_LOAD: f64 = 1.0 / 16.0;

/// The seconds on a clock that all threads share.
#[cfg(not(target_family = "wasm"))]
pub(super) fn now() -> f64 {
    static START: std::sync::LazyLock<std::time::Instant> = std::sync::LazyLock::new(std::time::Instant::now);
    START.elapsed().as_secs_f64()
}

#[cfg(target_family = "wasm")]
pub(super) fn now() -> f64 {
    wasm_bindgen_futures::js_sys::Date::now() / 1e3
}

/// How much of one shader's work fills a batch.
pub(super) struct Budget {
    work: AtomicU64,
    least: u64,
    most: u64,
}

impl Budget {
    /// It starts at what the slowest adapters of a kind do in [`TARGET`].
    pub fn new(kind: DeviceKind, most: u64) -> Arc<Self> {
        let start: u64 = match kind {
            DeviceKind::Discrete => 1 << 31,
            DeviceKind::Integrated | DeviceKind::Other => 1 << 29,
            DeviceKind::Software => 1 << 27,
        };
        // A stall, or another program's load, must not cut work into crumbs.
        let least = (start / 16).min(most);
        Arc::new(Self { work: start.min(most).into(), least, most })
    }

    pub fn get(&self) -> u64 {
        self.work.load(Ordering::Relaxed)
    }

    fn set(&self, work: f64) {
        self.work.store((work as u64).max(self.least).min(self.most), Ordering::Relaxed);
    }
}

/// The work in a batch.
#[derive(Default)]
pub(super) struct Load {
    /// The fraction of a batch that it fills.
    pub share: f64,
    by_shader: Vec<(Arc<Budget>, u64)>,
    is_done: AtomicBool,
}

impl Load {
    pub fn add(&mut self, budget: &Arc<Budget>, work: u64) {
        match self.by_shader.iter_mut().find(|(known, _)| Arc::ptr_eq(known, budget)) {
            Some((_, total)) => *total = total.saturating_add(work),
            None => self.by_shader.push((budget.clone(), work)),
        }
    }

    /// It was done within this long of its submission, so no shader in it can have taken longer.
    fn took_at_most(&self, seconds: f64) {
        for (budget, work) in &self.by_shader {
            // A browser's clock counts whole milliseconds.
            budget.set((*work as f64 * TARGET / (seconds.max(0.0) + 1e-3)).max(budget.get() as f64));
        }
        self.is_done.store(true, Ordering::Relaxed);
    }
}

/// The batches that are being timed.
#[derive(Default)]
pub(super) struct Pace(Mutex<VecDeque<Arc<Load>>>);

impl Pace {
    /// Call it right after the batch is submitted.
    pub fn watch(&self, queue: &wgpu::Queue, load: Load, submitted: f64) {
        if load.share < LEAST_LOAD || load.by_shader.is_empty() {
            return;
        }
        let load = Arc::new(load);
        if cfg!(not(target_family = "wasm")) {
            self.0.lock().push_back(load.clone());
        }
        queue.on_submitted_work_done(move || load.took_at_most(now() - submitted));
    }

    /// The host has just waited this long, so the batches that have ended meanwhile took at least that.
    pub fn waited(&self, seconds: f64) {
        let mut running = self.0.lock();
        let count = running.iter().take_while(|load| load.is_done.load(Ordering::Relaxed)).count();
        let ended: Vec<_> = running.drain(..count).collect();
        let overrun = seconds / (TARGET * ended.iter().map(|load| load.share).sum::<f64>());
        if seconds > TARGET && overrun > 1.25 {
            for load in &ended {
                // A batch of one shader tells the budget that it was filled by, so several such cuts don't compound.
                let cut = |(budget, work): &(Arc<Budget>, u64)| {
                    let then = if load.by_shader.len() == 1 { *work as f64 / load.share } else { budget.get() as f64 };
                    budget.set((then / overrun).min(budget.get() as f64));
                };
                load.by_shader.iter().for_each(cut);
            }
        }
    }
}

impl Device {
    /// Whether a dispatch of this shader should be cut, because it would overfill a batch and still leave the device
    /// enough to do. With fewer workgroups, each part would take as long as the whole.
    pub(crate) fn would_overrun(&self, pipeline: &Pipeline, work: f64, workgroups: usize) -> bool {
        let busy = match self.info().kind {
            DeviceKind::Discrete => 256,
            DeviceKind::Integrated | DeviceKind::Other => 32,
            DeviceKind::Software => 8,
        };
        workgroups > busy && work > pipeline.0.budget.get() as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs full batches on a device that does `speed` of work a second, and gives the seconds that each takes.
    fn simulate(budget: &Arc<Budget>, speed: f64) -> Vec<f64> {
        let pace = Pace::default();
        let run = |_| {
            let mut load = Load { share: 1.0, ..Load::default() };
            load.add(budget, budget.get());
            let (seconds, load) = (budget.get() as f64 / speed, Arc::new(load));
            pace.0.lock().push_back(load.clone());
            load.took_at_most(seconds);
            pace.waited(seconds);
            seconds
        };
        (0..6).map(run).collect()
    }

    #[test]
    fn a_budget_follows_the_speed_of_its_shader() {
        let budget = Budget::new(DeviceKind::Discrete, 1 << 37);
        let settles = |times: &[f64]| times.iter().all(|&seconds| (0.03..0.1).contains(&seconds));
        let fast = simulate(&budget, 1e12);
        assert!(fast[0] < 0.01 && settles(&fast[2..]) && fast[1] < 0.1, "{fast:?}");
        // The card is now shared, or has slowed down.
        let slow = simulate(&budget, 1e10);
        assert!(settles(&slow[1..]), "{slow:?}");
    }

    #[test]
    fn work_is_cut_to_the_budget_with_the_same_bits() {
        let device = Device::options().open().unwrap();
        let x = device.generator(1).random(&[1 << 12, 1 << 9], crate::DType::F32).unwrap();
        x.eval().unwrap();
        let run = |work: u64| {
            let budgets: Vec<_> = device.0.pipelines.all().iter().map(|known| known.0.budget.clone()).collect();
            budgets.iter().for_each(|budget| budget.work.store(work, Ordering::Relaxed));
            let before = device.stats().dispatches;
            let results = [x.sum(1), x.sum(..), crate::matmul(&x, &x.slice(crate::s![..16]).unwrap().t())];
            let dispatches = device.stats().dispatches - before;
            (results.map(|result| result.unwrap().to_bytes(crate::Order::C).unwrap()), dispatches)
        };
        let [_, (whole, few), (cut, many)] = [0, u64::MAX, 1 << 16].map(run);
        assert!(whole == cut && many > few, "{few} and {many} dispatches");
    }
}
