//! Einsums and their plans.

use ndgpu::{Array, Einsum, EinsumPlan, EinsumStep, Optimize, Plan, Result, Scalar};
use wasm_bindgen::JsValue;

use crate::from_js::{FromJs, argument, borrowed, expected};
use crate::handles::{Held, hold};

exports! {
    einsum(subscripts: String, operands: Vec<Array>, optimize: Optimize, memory_limit: Option<usize>, out: Option<Array>) => {
        let einsum = configured(&subscripts, optimize, memory_limit);
        match out {
            Some(out) => einsum.run_into(&borrowed(&operands), &out).map(|()| None),
            None => einsum.run(&borrowed(&operands)).map(Some),
        }
    };
    einsum_path(subscripts: String, operands: JsValue, optimize: Optimize, memory_limit: Option<usize>) => {
        let einsum = configured(&subscripts, optimize, memory_limit);
        if argument::<Vec<JsValue>>("einsum_path", "operands", &operands)?.iter().all(JsValue::is_array) {
            let shapes: Vec<Vec<usize>> = argument("einsum_path", "shapes", &operands)?;
            return einsum.plan_shapes(&shapes.iter().map(Vec::as_slice).collect::<Vec<_>>()).map(hold);
        }
        einsum.plan(&borrowed(&argument::<Vec<Array>>("einsum_path", "operands", &operands)?)).map(hold)
    };
    describe_plan(plan: Held<EinsumPlan>) => {
        let row = |step: EinsumStep| (step.subscripts, step.kind.to_string(), step.flops, step.elements);
        let steps: Vec<_> = plan.steps().into_iter().map(row).collect();
        Ok((steps, plan.path(), plan.output_shape(), plan.flops(), plan.peak_memory()))
    };
    run_plan(plan: Held<EinsumPlan>, operands: Vec<Array>, out: Option<Array>) => match out {
        Some(out) => plan.run_into(&borrowed(&operands), &out).map(|()| None),
        None => plan.run(&borrowed(&operands)).map(Some),
    };
    compile_plan(c: String, a: String, b: String) => Ok(hold(ndgpu::compile_plan(&c, &a, &b)));
    execute_plan(plan: Held<Plan>, alpha: Scalar, c: Array, beta: Scalar, a: Array, b: Array) =>
        plan.execute(alpha, &c, beta, &a, &b);
}

fn configured(subscripts: &str, optimize: Optimize, memory_limit: Option<usize>) -> Einsum {
    memory_limit.into_iter().fold(Einsum::new(subscripts).optimize(optimize), Einsum::memory_limit)
}

impl FromJs for Optimize {
    fn from_js(value: &JsValue) -> Result<Self> {
        match value.as_string().as_deref() {
            Some("auto") => Ok(Self::Auto),
            Some("greedy") => Ok(Self::Greedy),
            Some("optimal") => Ok(Self::Optimal),
            Some("none") => Ok(Self::InOrder),
            Some(_) => Err(expected("auto, greedy, optimal, none or a path", value)),
            None => Ok(Option::from_js(value)?.map_or(Self::Auto, Self::Path)),
        }
    }
}
