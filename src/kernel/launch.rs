//! Runs a kernel over a box of indices, in as many dispatches as the device's limits demand.

use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::Region;
use super::interface::{AccessKey, Interface, Slot};
use crate::device::{BUFFER_PADDING, Binding, Buffer, Device, Dispatch, Pipeline, Recorder, Shader, Touch, Usage};
use crate::error::{Error, Result, ensure, error};
use crate::expr::RunScalar;
use crate::layout::{ByteSet, Dims, Excess, Footprint, Piece, SplitBox, Tuple, reach};
use crate::wgsl;

/// What one dispatch over a piece would ask of the device.
pub(crate) struct Demand {
    pub workgroups: usize,
    /// Iterations of the loops that cutting the piece would shorten.
    pub iterations: usize,
    /// Roughly, arithmetic operations.
    pub work: f64,
}

/// A generator's choices. Together with the [`Interface`] they are the shader's cache key.
pub(crate) trait Kernel: Hash {
    const NAME: &'static str;
    /// Whether each element of an output depends only on the inputs at its own index.
    const IS_ELEMENTWISE: bool = false;

    fn demand(&self, extents: &[usize]) -> Demand;

    /// The entry point and its helpers. The interface's declarations and the library are added to it.
    fn source(&self, interface: &Interface) -> String;
}

/// An operand, whose layout has the shape of the launch's box.
#[derive(Clone)]
pub(crate) struct Access {
    pub region: Region,
    pub writes: bool,
    /// Whether the shader sees it as aligned vectors of four.
    pub vector: bool,
    /// How many elements below and above those of a piece the kernel also touches.
    pub halo: (isize, isize),
    /// The elements that it may touch, where the region and the halo would take in too many.
    pub within: Option<ByteSet>,
}

impl Access {
    pub fn read(region: Region) -> Self {
        Self { region, writes: false, vector: false, halo: (0, 0), within: None }
    }

    pub fn write(region: Region) -> Self {
        Self { writes: true, ..Self::read(region) }
    }

    /// All that the whole launch may touch of it.
    fn bytes(&self) -> ByteSet {
        match (&self.within, self.halo) {
            (Some(bytes), _) => bytes.clone(),
            (None, (0, 0)) => self.region.bytes(),
            (None, (below, above)) => {
                let ((low, high), itemsize) = (self.region.layout.bounds(), self.region.dtype.itemsize());
                ByteSet::range((low + below).max(0) as usize * itemsize..(high + above + 1) as usize * itemsize)
            }
        }
    }

    pub fn footprint(&self, device: &Device) -> Footprint<'_> {
        let limits = device.limits();
        let max_span = match self.region.buffer() {
            None => i32::MAX as isize,
            Some(_) if self.region.binds_whole(device) => isize::MAX,
            Some(_) => {
                let usable = limits.max_binding_size - limits.binding_alignment - BUFFER_PADDING;
                usable as isize / self.region.dtype.itemsize() as isize - 1 - (self.halo.1 - self.halo.0)
            }
        };
        Footprint { strides: &self.region.layout.strides, max_span }
    }

    /// The bytes to bind for a piece, and the position of the piece's first element among them.
    /// For positions there are no bytes, and the range starts at the piece's lowest value.
    fn window(&self, piece: &Piece, device: &Device) -> (Range<u64>, isize) {
        let layout = &self.region.layout;
        let first =
            layout.offset + piece.origin.iter().zip(&layout.strides).map(|(&i, s)| i as isize * s).sum::<isize>();
        let (below, above) = reach(&piece.extents, &layout.strides);
        let (low, high) = ((first + below + self.halo.0).max(0) as u64, (first + above + self.halo.1) as u64);
        let Some(buffer) = self.region.buffer() else { return (low..high + 1, -below) };
        if self.region.binds_whole(device) {
            return (0..buffer.padded_bytes(), first);
        }
        let itemsize = self.region.dtype.itemsize() as u64;
        let start = low * itemsize - low * itemsize % device.limits().binding_alignment;
        let end = ((high + 1) * itemsize).next_multiple_of(BUFFER_PADDING).min(buffer.padded_bytes());
        (start..end, first - (start / itemsize) as isize)
    }
}

pub(crate) struct Launch<'a> {
    pub extents: Dims,
    /// Cuts along each axis fall on multiples of this.
    pub granules: Dims,
    /// The axes before this one are spread over invocations. The others are looped over within each.
    pub parallel_rank: usize,
    pub accesses: Vec<Access>,
    pub scalars: &'a [RunScalar],
    /// Further run-time parameters, by name.
    pub words: SmallVec<[(&'static str, u32); 2]>,
    pub faults: &'a [Error],
}

impl Launch<'_> {
    /// A launch over the shape of `accesses`, all of whose axes are parallel.
    pub fn new(accesses: Vec<Access>) -> Self {
        let extents = accesses[0].region.layout.shape.clone();
        let (granules, parallel_rank) = (smallvec![1; extents.len()], extents.len());
        Self { extents, granules, parallel_rank, accesses, scalars: &[], words: Default::default(), faults: &[] }
    }

    /// Whether a piece of these extents, or the box's where they are smaller, fits every binding.
    pub fn binds(&self, extents: &[usize], device: &Device) -> bool {
        let clipped: Dims = extents.iter().zip(&self.extents).map(|(a, b)| *a.min(b)).collect();
        self.accesses.iter().all(|access| access.footprint(device).fits(&clipped))
    }

    /// Accesses that can share a binding must see it as the same type, so none is a vector unless all are.
    pub fn agree_on_vectors(&mut self, device: &Device) {
        for number in 0..self.accesses.len() {
            let region = &self.accesses[number].region;
            if self.accesses.iter().any(|other| !other.vector && other.region.can_share_binding(region, device)) {
                self.accesses[number].vector = false;
            }
        }
    }

    fn split_box(&self) -> SplitBox<'_> {
        SplitBox { extents: &self.extents, granules: &self.granules, parallel_rank: self.parallel_rank }
    }

    /// The extents of the pieces that `kernel` will run over.
    pub fn piece_size<K: Kernel>(&self, kernel: &K, device: &Device) -> Result<Dims> {
        self.fit(K::NAME, &|extents| kernel.demand(extents), device)
    }

    fn fit(&self, name: &str, demand: &dyn Fn(&[usize]) -> Demand, device: &Device) -> Result<Dims> {
        let limits = device.limits();
        let footprints: SmallVec<[_; 8]> = self.accesses.iter().map(|access| access.footprint(device)).collect();
        let excess = |extents: &[usize]| {
            let demand = demand(extents);
            let is_countable = |axes: &[usize]| axes.iter().map(|&extent| extent as f64).product::<f64>() < 2e9;
            let (parallel, serial) = extents.split_at(self.parallel_rank);
            if demand.workgroups > limits.max_workgroups as usize || !is_countable(parallel) {
                Some(Excess::Workgroups)
            } else if demand.iterations > limits.max_loop_iterations as usize || !is_countable(serial) {
                Some(Excess::LoopLength)
            } else {
                (demand.work > limits.max_submission_work as f64).then_some(Excess::Work)
            }
        };
        let size = self.split_box().fit(&footprints, &excess);
        size.ok_or_else(|| error!(Limit, "no part of a {name} over {} fits the device", Tuple(&self.extents)))
    }

    pub fn run<K: Kernel>(&self, recorder: &mut Recorder, kernel: &K) -> Result<()> {
        if self.extents.contains(&0) {
            return Ok(());
        }
        let device = recorder.device();
        let size = self.piece_size(kernel, device)?;
        let interface = self.interface(device)?;
        let pipeline = recorder.pipeline(&(K::NAME, kernel, &interface), || {
            let source = wgsl::indent(&(interface.declarations() + &kernel.source(&interface)));
            Ok(Shader {
                name: K::NAME,
                source: device.drop_needless_precautions(wgsl::link(&source, interface.native_wide)),
                writes: interface.writes(),
            })
        })?;
        let size = self.paced(size, &pipeline, &|extents| kernel.demand(extents), device);
        let touches = self.touches(K::IS_ELEMENTWISE);
        self.dispatch(recorder, (&pipeline, &interface, &touches), &size, &|extents| kernel.demand(extents))
    }

    /// Cuts a piece down to the time that its shader is measured to take. Cutting a sum would round it differently, so
    /// only the parallel axes are cut, and results don't depend on the clock.
    fn paced(&self, size: Dims, pipeline: &Pipeline, demand: &dyn Fn(&[usize]) -> Demand, device: &Device) -> Dims {
        let excess = |extents: &[usize]| {
            let Demand { work, workgroups, .. } = demand(extents);
            device.would_overrun(pipeline, work, workgroups).then_some(Excess::Workgroups)
        };
        SplitBox { extents: &size, ..self.split_box() }.fit(&[], &excess).unwrap_or_else(|| size.clone())
    }

    /// Every piece is given those of the whole launch, so that what a failure poisons doesn't depend on the limits.
    fn touches(&self, is_elementwise: bool) -> SmallVec<[Touch<&Arc<Buffer>>; 4]> {
        let mut outputs = self.accesses.iter().filter(|access| access.writes);
        let only_output = outputs.next().filter(|_| is_elementwise && outputs.next().is_none());
        let mut touches = SmallVec::<[_; 4]>::new();
        for access in &self.accesses {
            let usage = match only_output {
                _ if access.writes => Usage::Writes,
                Some(output) if access.region.is_in_step_with(&output.region) => Usage::ReadsInStep,
                _ => Usage::Reads,
            };
            touches.extend(access.region.buffer().map(|buffer| Touch { buffer, bytes: access.bytes(), usage }));
        }
        touches
    }

    fn dispatch(
        &self,
        recorder: &mut Recorder,
        (pipeline, interface, touches): (&Pipeline, &Interface, &[Touch<&Arc<Buffer>>]),
        piece_size: &[usize],
        demand: &dyn Fn(&[usize]) -> Demand,
    ) -> Result<()> {
        for piece in self.split_box().pieces(piece_size) {
            let (parameters, bindings) = self.bind(&piece, interface, recorder.device());
            let demand = demand(&piece.extents);
            recorder.dispatch(&Dispatch {
                pipeline,
                parameters: &parameters,
                bindings: &bindings,
                touches,
                workgroups: [demand.workgroups as u32, 1, 1],
                work: demand.work as u64,
                faults: self.faults,
            })?;
        }
        Ok(())
    }

    fn interface(&self, device: &Device) -> Result<Interface> {
        let mut interface = Interface {
            rank: self.extents.len(),
            native_wide: device.has_native_f64(),
            copies_parameters: device.tuning().copies_parameters,
            slots: Default::default(),
            accesses: Default::default(),
            scalars: self.scalars.iter().map(|scalar| scalar.dtype).collect(),
            words: self.words.iter().map(|&(name, _)| name).collect(),
            may_fault: !self.faults.is_empty(),
        };
        for access in &self.accesses {
            let Access { region, writes, vector, halo, .. } = access;
            let shares = |other: &Access| {
                let same_window = other.halo == *halo || region.binds_whole(device);
                other.vector == *vector && same_window && other.region.can_share_binding(region, device)
            };
            let earlier = interface.accesses.iter().zip(&self.accesses).find(|(_, other)| shares(other));
            let slot = match earlier.map(|(key, _)| key.slot) {
                Some(slot) => slot,
                None => region.buffer().map(|_| {
                    let paired = device.tuning().pairs_words && device.has_native_f64() && region.dtype.itemsize() == 4;
                    interface.slots.push(Slot { dtype: region.dtype, vector: *vector, paired, writes: false });
                    interface.slots.len() - 1
                }),
            };
            if let Some(slot) = slot {
                interface.slots[slot].writes |= writes;
            }
            interface.accesses.push(AccessKey { slot, writes: *writes });
        }
        let (needed, limit) = (interface.writes().len(), device.limits().max_bindings as usize);
        ensure!(needed <= limit, Limit, "a kernel needs {needed} storage buffers, but the device binds only {limit}");
        Ok(interface)
    }

    /// One piece's parameters, in the order that [`Interface::declarations`] names them, and its bindings.
    fn bind(&self, piece: &Piece, interface: &Interface, device: &Device) -> (Vec<u32>, SmallVec<[Binding<'_>; 8]>) {
        let mut parameters: Vec<u32> = Vec::with_capacity(64);
        parameters.extend(piece.extents.iter().map(|&extent| extent as u32));
        parameters.extend(piece.origin.iter().map(|&index| u32::try_from(index).unwrap_or(u32::MAX)));
        let mut bindings = SmallVec::<[Binding; 8]>::new();
        for (access, key) in self.accesses.iter().zip(&interface.accesses) {
            let (window, offset) = access.window(piece, device);
            // Negative values wrap, and so do the shader's sums, which end inside the window.
            parameters.push(offset as u32);
            parameters.extend(access.region.layout.strides.iter().map(|&stride| stride as u32));
            match key.slot.zip(access.region.buffer()) {
                None => parameters.extend([window.start as u32, (window.start >> 32) as u32]),
                Some((slot, buffer)) if slot == bindings.len() => {
                    bindings.push(Binding { buffer, bytes: window, writes: interface.slots[slot].writes });
                }
                Some(_) => {}
            }
        }
        for scalar in self.scalars {
            parameters.extend(&scalar.bits[..scalar.dtype.itemsize().div_ceil(4)]);
        }
        parameters.extend(self.words.iter().map(|&(_, value)| value));
        (parameters, bindings)
    }
}
