//! Runs a kernel over a box of indices, in as many dispatches as the device's limits demand.

use std::hash::Hash;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::indexing::{count_groups, volume};
use super::interface::{AccessKey, Interface, Slot, Words};
use super::{Access, Plan};
use crate::device::{Binding, Buffer, Device, Dispatch, Pipeline, Queue, Shader, Touch, Usage};
use crate::error::{Error, Result, ensure, error};
use crate::expr::{Formula, RunScalar};
use crate::layout::{Dims, Excess, Piece, SplitBox, Tuple};
use crate::wgsl::Parameters;

/// What one dispatch over a piece would ask of the device.
pub(crate) struct Demand {
    pub workgroups: usize,
    /// Iterations of the loops that cutting the piece would shorten.
    pub iterations: usize,
    /// Roughly, arithmetic operations.
    pub work: f64,
}

/// Gives the demand of a piece with these extents.
pub(crate) type Estimate = Box<dyn Fn(&[usize]) -> Demand>;

impl Demand {
    /// For a kernel whose workgroups each take `per_group` of the `(axis, step)`s that cover a box, whose loops don't
    /// grow with the box, and which does `work` for each index.
    pub fn per_step(steps: &[(usize, usize)], per_group: usize, work: usize) -> Estimate {
        let steps = SmallVec::<[_; 6]>::from(steps);
        Box::new(move |extents| {
            let workgroups = count_groups(extents, &steps, per_group);
            Demand { workgroups, iterations: 0, work: volume(extents) * work as f64 }
        })
    }
}

/// A generator's choices. Together with the [`Interface`] they are the shader's cache key.
pub(crate) trait Kernel: Hash {
    const NAME: &'static str;
    /// Whether each element of an output depends only on the inputs at its own index.
    const IS_ELEMENTWISE: bool = false;
    /// Whether it may run without wgpu's checks. A mistake here is undefined behaviour on Metal, so it takes all of
    /// these, whatever the operands hold, poison included:
    ///
    /// - Every load and store, by spare lanes and invocations too, lies in the box and halo of its [`Access`], or in
    ///   an aligned vector that has such an element. The splitter binds those.
    /// - Every index of a workgroup or private array is in range.
    /// - Every loop ends, and no integer is divided by zero.
    const IS_TRUSTED: bool = false;

    /// The entry point and its helpers. The interface's declarations and the library are added to it.
    fn source(&self, interface: &Interface) -> String;
}

pub(crate) struct Launch {
    pub extents: Dims,
    /// Cuts along each axis fall on multiples of this.
    pub granules: Dims,
    /// The axes before this one are spread over invocations. The others are looped over within each.
    pub parallel_rank: usize,
    pub accesses: Vec<Access>,
    pub scalars: SmallVec<[RunScalar; 4]>,
    /// Further run-time parameters, by name.
    pub words: SmallVec<[(&'static str, u32); 2]>,
    pub faults: Vec<Error>,
    /// Whether a formula has a long path for unusual arguments.
    pub has_rare_paths: bool,
}

impl Launch {
    /// A launch over the shape of `accesses`, all of whose axes are parallel.
    pub fn new(accesses: Vec<Access>) -> Self {
        Self::over(accesses[0].region.layout.shape.clone(), accesses)
    }

    pub fn over(extents: Dims, accesses: Vec<Access>) -> Self {
        let (granules, parallel_rank) = (smallvec![1; extents.len()], extents.len());
        Self {
            extents,
            granules,
            parallel_rank,
            accesses,
            scalars: smallvec![],
            words: smallvec![],
            faults: vec![],
            has_rare_paths: false,
        }
    }

    /// Adds a formula's scalars and faults, after any that it has.
    pub fn with(mut self, formula: &Formula) -> Self {
        self.scalars.extend_from_slice(&formula.scalars);
        self.faults.extend_from_slice(&formula.faults);
        self.has_rare_paths |= formula.program.has_rare_paths();
        self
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

    /// The extents of the pieces that fit the device.
    pub fn piece_size(&self, name: &str, demand: &Estimate, device: &Device) -> Result<Dims> {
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

    /// Adds it to the plan.
    pub fn plan<K: Kernel>(self, plan: &mut Plan, kernel: &K, demand: Estimate) -> Result<()> {
        if self.extents.contains(&0) {
            return Ok(());
        }
        let device = plan.device();
        let (piece_size, mut interface) = (self.piece_size(K::NAME, &demand, device)?, self.interface(device)?);
        // A constant is not stored lane by lane, and a whole operand may be read many times.
        let is_constant = self.accesses.iter().all(|access| access.writes);
        if device.stalls_on_wide_stores() && !is_constant && !self.accesses.iter().any(|it| it.is_whole && it.writes) {
            interface.narrow_stores(K::IS_ELEMENTWISE);
        }
        let shader = || {
            let source = self.parameter_struct("Params", &interface, device)
                + &interface.declarations()
                + &kernel.source(&interface);
            // Without the checks, lavapipe takes almost twice as long over a float64 sine.
            let is_trusted = K::IS_TRUSTED && !(self.has_rare_paths && device.tuning().masks_branches);
            Shader { name: K::NAME, source, writes: interface.writes(), user: None, is_trusted }
        };
        let Some(pipeline) = plan.pipeline(&(K::NAME, kernel, &interface), &shader)? else { return Ok(()) };
        plan.launch(Fitted { launch: self, interface, pipeline, piece_size, demand, is_elementwise: K::IS_ELEMENTWISE })
    }

    pub fn interface(&self, device: &Device) -> Result<Interface> {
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
            let Access { region, writes, vector, halo, is_whole, .. } = access;
            let shares = |other: &Access| {
                let same_window = other.halo == *halo || region.binds_whole(device);
                !is_whole && other.vector == *vector && same_window && other.region.can_share_binding(region, device)
            };
            let earlier = interface.accesses.iter().zip(&self.accesses).find(|(_, other)| shares(other));
            let slot = match earlier.map(|(key, _)| key.slot) {
                Some(slot) => slot,
                None => region.is_stored().then(|| {
                    let paired = device.tuning().pairs_words && device.has_native_f64() && region.dtype.itemsize() == 4;
                    let words = if paired { Words::Paired } else { Words::Own };
                    interface.slots.push(Slot { dtype: region.dtype, vector: *vector, words, writes: false });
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

    pub fn parameter_struct(&self, name: &str, interface: &Interface, device: &Device) -> String {
        let first = Piece { origin: smallvec![0; self.extents.len()], extents: smallvec![1; self.extents.len()] };
        Parameters::declare(name, |parameters| drop(self.bind(&first, interface, device, parameters)))
    }

    /// Gives `parameters` those of one piece, and returns its bindings.
    fn bind(
        &self,
        piece: &Piece,
        interface: &Interface,
        device: &Device,
        parameters: &mut Parameters,
    ) -> SmallVec<[Binding<'_>; 8]> {
        parameters.new_line().numbered("extent", piece.extents.iter().map(|&extent| extent as u32));
        let origin = piece.origin.iter().map(|&index| u32::try_from(index).unwrap_or(u32::MAX));
        parameters.new_line().numbered("origin", origin);
        let mut bindings = SmallVec::<[Binding; 8]>::new();
        for (number, (access, key)) in self.accesses.iter().zip(&interface.accesses).enumerate() {
            let ((window, offset), layout) = (access.window(piece, device), &access.region.layout);
            let name = std::fmt::from_fn(|f| f.write_str(&interface.name(number)));
            // Negative values wrap, and so do the shader's sums, which end inside the window.
            parameters.new_line().word(format_args!("{name}_offset"), offset as u32);
            parameters.numbered(format_args!("{name}_stride"), layout.strides.iter().map(|&stride| stride as u32));
            if access.is_whole {
                parameters.numbered(format_args!("{name}_shape"), layout.shape.iter().map(|&extent| extent as u32));
                parameters.word(format_args!("{name}_size"), layout.size() as u32);
            }
            let Some(slot) = key.slot else {
                parameters.numbered(format_args!("{name}_base"), [window.start as u32, (window.start >> 32) as u32]);
                continue;
            };
            let unbound = access.region.buffer().filter(|_| slot == bindings.len());
            bindings.extend(unbound.map(|buffer| Binding {
                buffer,
                bytes: window,
                writes: interface.slots[slot].writes,
            }));
        }
        for (number, scalar) in self.scalars.iter().enumerate() {
            parameters.new_line().scalar(number, scalar.dtype, &scalar.bits);
        }
        self.words.iter().fold(parameters.new_line(), |line, &(name, value)| line.word(name, value));
        bindings
    }
}

/// A launch with its shader, and the size of its pieces.
pub(super) struct Fitted {
    pub launch: Launch,
    pub interface: Interface,
    pub pipeline: Pipeline,
    pub piece_size: Dims,
    pub demand: Estimate,
    pub is_elementwise: bool,
}

impl Fitted {
    pub fn issue(&self, queue: &mut Queue) -> Result<()> {
        let (Self { launch, interface, pipeline, .. }, device) = (self, queue.device());
        launch.accesses.iter().try_for_each(|access| access.region.allocate(queue))?;
        let touches = self.touches();
        let mut dispatch = |piece: Piece| {
            let (demand, mut bindings) = ((self.demand)(&piece.extents), SmallVec::new());
            let parameters = Parameters::words(|words| bindings = launch.bind(&piece, interface, device, words));
            queue.dispatch(&Dispatch {
                pipeline,
                parameters: &parameters,
                bindings: &bindings,
                touches: &touches,
                workgroups: [demand.workgroups as u32, 1, 1],
                work: demand.work as u64,
                faults: &launch.faults,
            })
        };
        let (whole, paced) = (launch.split_box(), self.paced(device));
        if !cfg!(feature = "seams") || !touches.iter().any(|touch| touch.buffer.has_seams()) {
            return whole.pieces(&paced).try_for_each(dispatch);
        }
        // Seams may cut a sum, so they come before the pace, which depends on the clock.
        for part in whole.pieces(&self.piece_size).flat_map(|piece| self.around_seams(piece, device)) {
            for mut piece in (SplitBox { extents: &part.extents, ..whole }).pieces(&paced) {
                piece.origin.iter_mut().zip(&part.origin).for_each(|(index, start)| *index += start);
                dispatch(piece)?;
            }
        }
        Ok(())
    }

    /// Cuts a piece so that as little of it as possible binds across a seam, where the device must copy.
    fn around_seams(&self, piece: Piece, device: &Device) -> Vec<Piece> {
        let Launch { extents, granules, parallel_rank, accesses, .. } = &self.launch;
        // A shader can continue its sums only if it was made for pieces that cut them.
        let cuts_sums = self.piece_size[*parallel_rank..] != extents[*parallel_rank..];
        let mut parts = vec![piece.clone()];
        for (access, buffer) in accesses.iter().filter_map(|access| Some((access, access.region.buffer()?))) {
            let mut axes: Dims = (0..if cuts_sums { extents.len() } else { *parallel_rank }).collect();
            axes.retain(|axis| !access.is_whole && access.region.layout.strides[*axis] != 0);
            axes.sort_by_key(|&axis| -access.region.layout.strides[axis].abs());
            for seam in buffer.seams(access.window(&piece, device).0) {
                let crosses = |part: &Piece| {
                    let (window, _) = access.window(part, device);
                    window.start < seam && seam < window.end
                };
                for &axis in &axes {
                    parts = parts.into_iter().flat_map(|part| part.around(axis, granules[axis], &crosses)).collect();
                }
            }
        }
        parts
    }

    /// Cuts a piece down to the time that its shader is measured to take. Cutting a sum would round it differently, so
    /// only the parallel axes are cut, and results don't depend on the clock.
    fn paced(&self, device: &Device) -> Dims {
        let is_slow = |extents: &[usize]| {
            let Demand { work, workgroups, .. } = (self.demand)(extents);
            device.would_overrun(&self.pipeline, work, workgroups)
        };
        let piece = SplitBox { extents: &self.piece_size, ..self.launch.split_box() };
        piece.pace(&|extents| (self.demand)(extents).workgroups, &is_slow).unwrap_or_else(|| self.piece_size.clone())
    }

    /// Every piece is given those of the whole launch, so that what a failure poisons doesn't depend on the limits.
    fn touches(&self) -> SmallVec<[Touch<&Arc<Buffer>>; 4]> {
        let mut outputs = self.launch.accesses.iter().filter(|access| access.writes);
        let only_output = outputs.next().filter(|_| self.is_elementwise && outputs.next().is_none());
        let mut touches = SmallVec::<[_; 4]>::new();
        for access in &self.launch.accesses {
            let usage = match only_output {
                _ if access.writes => Usage::Writes,
                Some(output) if !access.is_whole && access.region.is_in_step_with(&output.region) => Usage::ReadsInStep,
                _ => Usage::Reads,
            };
            let touch = |usage| access.region.buffer().map(|buffer| Touch { buffer, bytes: access.bytes(), usage });
            if access.is_whole && access.writes {
                touches.extend(touch(Usage::Reads));
            }
            touches.extend(touch(usage));
        }
        touches
    }
}
