//! Users' own kernels.

use ndgpu::{
    Array, Axes, Combine, DType, ElementwiseKernel, Expr, MapReduceKernel, Operand, RawKernel, Result, Scalar,
};
use wasm_bindgen::JsValue;

use crate::from_js::{FromJs, Named, Several, borrowed, expected, field};
use crate::handles::{Held, hold};
use crate::to_js::promise;

type Names = Named<Operand>;

exports! {
    elementwise_kernel(text: String) => ElementwiseKernel::parse(&text).map(hold);
    run_elementwise(kernel: Held<ElementwiseKernel>, names: Names, out: Option<Vec<Array>>) => match out {
        Some(out) => kernel.run_into(&names.pairs(), &borrowed(&out)).map(|()| None),
        None => kernel.run(&names.pairs()).map(Some),
    };

    map_reduce_kernel(text: Several<String>, combine: Combine, accumulator: Option<DType>) => {
        let kernel = match &text.0[..] {
            [text] => MapReduceKernel::parse(text, combine),
            texts => MapReduceKernel::new(texts.iter().map(|text| Expr::parse(text)).collect::<Result<Vec<_>>>()?, combine),
        };
        Ok(hold(accumulator.into_iter().fold(kernel?, MapReduceKernel::accumulator)))
    };
    run_map_reduce(kernel: Held<MapReduceKernel>, names: Names, axes: Axes, keepdims: bool) =>
        kernel.run(&names.pairs(), axes.keepdims(keepdims));

    raw_kernel(source: String, arrays: [Vec<String>; 3], parameters: Named<DType>, contiguous: bool,
        workgroup: Option<[u32; 3]>, work_per_invocation: Option<u64>) => {
        let mut kernel = RawKernel::new(source).contiguous(contiguous);
        for (names, declare) in arrays.iter().zip([RawKernel::input, RawKernel::output, RawKernel::atomic]) {
            kernel = names.iter().fold(kernel, |kernel, name| declare(kernel, name));
        }
        kernel = parameters.pairs().into_iter().fold(kernel, |kernel, (name, dtype)| kernel.parameter(name, dtype));
        kernel = workgroup.into_iter().fold(kernel, RawKernel::workgroup);
        Ok(hold(work_per_invocation.into_iter().fold(kernel, RawKernel::work_per_invocation)))
    };
    check(kernel: Held<RawKernel>, names: Names) => promise(kernel.check(&names.pairs()));
    launch(kernel: Held<RawKernel>, size: Several<usize>, names: Names) => kernel.launch(&size.0, &names.pairs());
}

impl FromJs for Expr {
    fn from_js(value: &JsValue) -> Result<Self> {
        String::from_js(value)?.parse()
    }
}

impl FromJs for (Expr, Scalar) {
    fn from_js(value: &JsValue) -> Result<Self> {
        Ok((field(value, "merge")?, field(value, "identity")?))
    }
}

impl FromJs for Combine {
    fn from_js(value: &JsValue) -> Result<Self> {
        match value.as_string().as_deref() {
            Some("sum") => Ok(Self::Sum),
            Some("product") => Ok(Self::Product),
            Some("max") => Ok(Self::Max),
            Some("min") => Ok(Self::Min),
            Some("any") => Ok(Self::Any),
            Some("all") => Ok(Self::All),
            Some(_) => Err(expected("sum, product, max, min, any, all or a rule", value)),
            None if value.is_array() => Vec::from_js(value).map(Self::Joint),
            None => FromJs::from_js(value).map(|(merge, identity)| Self::Each(merge, identity)),
        }
    }
}
