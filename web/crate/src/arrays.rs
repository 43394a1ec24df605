//! An array's facts, views, elements and elementwise operations.

use ndgpu::{Array, DType, Error, ErrorKind, Index, Op, Operand, Order, Result, Selector};
use wasm_bindgen::prelude::*;

use crate::device::gpu_device;
use crate::from_js::argument;
use crate::to_js::promise;

exports! {
    describe(array: Array) =>
        Ok((array.dtype().name(), array.shape().to_vec(), array.strides().to_vec(), gpu_device(array.device())));
    data(array: Array, dtype: Option<DType>) => {
        let typed = dtype.filter(|&dtype| dtype != array.dtype()).map_or(Ok(array.clone()), |dtype| array.astype(dtype))?;
        let flat = typed.as_contiguous(Order::C)?.reshape(&[array.size()])?;
        // The bytes of a slice may lie further into its base than the module can count.
        let readback = flat.view(DType::U8).or_else(|_| flat.copy()?.view(DType::U8))?.read::<u8>()?;
        promise(async { readback.await.map(|bytes| js_sys::Uint8Array::from(bytes.as_slice())) })
    };
    share_buffer(array: Array) => array.share_buffer()
        .map(|shared| (shared.buffer.as_webgpu().map(JsValue::from), shared.byte_offset, shared.byte_strides));
    evaluate(array: Array) => array.eval().map(drop);

    slice(array: Array, index: Vec<Index>) => array.slice(index);
    view(array: Array, dtype: DType) => array.view(dtype);
    astype(array: Array, dtype: DType) => array.astype(dtype);
    copy(array: Array) => array.copy_in(Order::C);
    assign(array: Array, value: Operand) => array.assign(value);

    get(array: Array, index: Vec<Selector>) => {
        let waits = index.iter().any(|item| matches!(item, Selector::Array(mask) if mask.dtype() == DType::Bool));
        let (array, index) = if waits { (array.copy()?, snapshot(index)?) } else { (array, index) };
        promise(async move { array.get_async(&index).await })
    };
    put(array: Array, index: Vec<Selector>, value: Operand) => array.set(index, value);
    set(array: Array, index: Vec<Selector>, value: Operand) => {
        let value = if let Operand::Array(value) = value { value.copy()?.into() } else { value };
        let index = snapshot(index)?;
        promise(async move { array.set_checked_async(&index, value).await })
    };

    apply(name: String, operands: JsValue, out: JsValue) => {
        let (op, operands): (Op, Vec<Operand>) = (name.parse()?, argument(&name, "operands", &operands)?);
        match argument(&name, "out", &out)? {
            Some(out) => ndgpu::apply_into(op, operands, &out).map(|()| None),
            None if operands.iter().any(|operand| matches!(operand, Operand::Array(_))) => ndgpu::apply(op, operands).map(Some),
            None => Err(Error::new(ErrorKind::Value, format!("{name}: at least one operand must be an NDArray"))),
        }
    };
}

/// The caller may write the arrays while a promise is pending. A copy costs nothing until then.
fn snapshot(index: Vec<Selector>) -> Result<Vec<Selector>> {
    let fixed = |item| if let Selector::Array(array) = item { array.copy().map(Selector::Array) } else { Ok(item) };
    index.into_iter().map(fixed).collect()
}
