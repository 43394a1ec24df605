//! Stencils and steppers, from the text form.

use std::cell::RefCell;
use std::ops::ControlFlow;

use ndgpu::stencil::{self, Boundary, Kernel, Stepper, create_descriptor};
use ndgpu::{Array, Device, Operand, Result, Scalar};

use crate::from_js::Named;
use crate::handles::{Held, hold};
use crate::to_js::promise;

/// A part of a long run ends after this many batches. Each part may copy the fields in and out.
const BATCHES_IN_A_PART: u64 = 4;

struct Stepping {
    stepper: RefCell<Stepper>,
    device: Device,
}

exports! {
    create_stencil(text: String, names: Named<Operand>, boundary: Option<String>, cval: Option<Scalar>, out: Option<Array>) => {
        let boundary = parse_boundary(boundary, cval)?;
        let output = out.map(|out| create_descriptor(&out)?.at([])).transpose()?;
        promise(async move {
            let description = stencil::parse_async(&text, &names.pairs()).await?;
            stencil::create_kernel_with(&description, output.as_ref(), boundary).map(hold)
        })
    };
    execute_stencil(stencil: Held<Kernel>) => stencil.execute();

    create_stepper(text: String, names: Named<Operand>, boundary: Option<String>, cval: Option<Scalar>, fuse: Option<bool>) => {
        let boundary = parse_boundary(boundary, cval)?;
        promise(async move {
            let updates = stencil::parse_updates_async(&text, &names.pairs()).await?;
            let mut stepper = stencil::create_stepper(updates.iter().map(|(field, new)| (field, new.clone())), boundary)?;
            fuse.into_iter().for_each(|fuse| stepper.set_fusion(fuse));
            let device = updates[0].0.array().device().clone();
            let gpu = crate::device::gpu_device(&device);
            Ok((hold(Stepping { stepper: stepper.into(), device }), gpu))
        })
    };
    run_stepper(stepper: Held<Stepping>, steps: u64, only_a_part: bool) => {
        let batches = || stepper.device.stats().submissions;
        let last = batches() + BATCHES_IN_A_PART;
        let progress = |_| if only_a_part && batches() >= last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        stepper.stepper.borrow_mut().run_with(steps, progress)
    };
    step(stepper: Held<Stepping>) => Ok(stepper.stepper.borrow().step());
    set_step(stepper: Held<Stepping>, step: u64) => {
        stepper.stepper.borrow_mut().set_step(step);
        Ok(())
    };
}

fn parse_boundary(text: Option<String>, cval: Option<Scalar>) -> Result<Boundary> {
    Boundary::parse(text.as_deref().unwrap_or("interior"), cval.unwrap_or(Scalar::Int(0)))
}
