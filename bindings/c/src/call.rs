//! Calls to the engine's table of functions. `generated.rs` has a function for each row, which is built on [`Call`].

use std::ffi::c_char;

use ndgpu::table::{FUNCTIONS, Function, Kind, SharedGenerator, Value, find};
use ndgpu::{Array, Device, Order, Result, Scalar};

use crate::array::{ndgpu_array, with_arrays};
use crate::device::ndgpu_device;
use crate::dtype::{ndgpu_dtype, ndgpu_order, to_optional_dtype, to_order};
use crate::handle::get;
use crate::kernel::ndgpu_argument;
use crate::pointer::{create_up_to, list, per_axis, text};
use crate::status::{invalid, ndgpu_status};
use crate::value::ndgpu_value;

/// Calls any of NumPy's functions by its full name, such as "linalg.norm", with every argument by name. The "generator"
/// of a function of "random" is a list of a device and a seed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_call(
    function: *const c_char,
    arguments: *const ndgpu_argument,
    count: usize,
    out: *mut *mut ndgpu_array,
    capacity: usize,
    out_count: *mut usize,
) -> ndgpu_status {
    create_up_to(out, capacity, out_count, || Call::new(text(function, "function")?)?.options(arguments, count)?.run())
}

/// A row, and the arguments that it has so far. Each method that takes a name adds one.
pub(crate) struct Call {
    row: &'static Function,
    values: Vec<Value>,
}

impl Call {
    pub fn new(full_name: &str) -> Result<Self> {
        find(&FUNCTIONS, full_name).map(Self::of).ok_or_else(|| invalid(format!("there is no function {full_name:?}")))
    }

    pub fn of(row: &'static Function) -> Self {
        Self { row, values: vec![Value::Missing; row.parameters().count()] }
    }

    fn with(mut self, name: &str, value: impl FnOnce(Kind) -> Result<Value>) -> Result<Self> {
        let Some((place, parameter)) = self.row.parameters().enumerate().find(|(_, it)| it.name == name) else {
            let names: Vec<_> = self.row.parameters().map(|parameter| parameter.name).collect();
            return Err(invalid(format!("{} has no parameter {name:?}, but {}", self.row.name, names.join(", "))));
        };
        match std::mem::replace(&mut self.values[place], value(parameter.kind)?) {
            Value::Missing => Ok(self),
            _ => Err(invalid(format!("`{name}` is given twice"))),
        }
    }

    pub fn array(self, name: &str, array: *mut ndgpu_array) -> Result<Self> {
        self.with(name, |_| Ok(Value::Array(Array::clone(&*get(array, name)?))))
    }

    pub unsafe fn arrays(self, name: &str, arrays: *const *mut ndgpu_array, count: usize) -> Result<Self> {
        let values = |arrays: &[&Array]| Ok(arrays.iter().map(|&array| Value::Array(array.clone())).collect());
        self.with(name, |_| with_arrays(arrays, count, name, values).map(Value::List))
    }

    pub fn device(self, name: &str, device: *mut ndgpu_device) -> Result<Self> {
        self.with(name, |_| Ok(Value::Device(Device::clone(&*get(device, name)?))))
    }

    pub fn generator(self, name: &str, device: *mut ndgpu_device, seed: u64) -> Result<Self> {
        self.with(name, |_| Ok(generator(&*get(device, "device")?, seed)))
    }

    pub fn dtype(self, name: &str, dtype: ndgpu_dtype) -> Result<Self> {
        self.with(name, |_| Ok(to_optional_dtype(dtype)?.map_or(Value::None, Value::DType)))
    }

    pub fn number(self, name: &str, number: impl Into<Scalar>) -> Result<Self> {
        self.with(name, |_| Ok(Value::Number(number.into(), None)))
    }

    /// A count of `NDGPU_ALL_AXES` is Python's `None`.
    pub unsafe fn per_axis<T: Copy + Into<Scalar>>(self, name: &str, items: *const T, count: usize) -> Result<Self> {
        let number = |&item: &T| Value::Number(item.into(), None);
        self.with(name, |kind| match count {
            usize::MAX if kind == Kind::Ints => Ok(Value::None),
            _ => Ok(Value::List(per_axis(items, count, name)?.iter().map(number).collect())),
        })
    }

    pub fn order(self, name: &str, order: ndgpu_order) -> Result<Self> {
        self.with(name, |_| Ok(if to_order(order)? == Order::C { "C" } else { "F" }.into()))
    }

    #[allow(dead_code, reason = "it is for a row that requires a word")]
    pub unsafe fn word(self, name: &str, word: *const c_char) -> Result<Self> {
        self.with(name, |_| text(word, name).map(Value::from))
    }

    pub unsafe fn value(self, name: &str, value: ndgpu_value) -> Result<Self> {
        self.with(name, |kind| value.argument(kind, name, 0))
    }

    pub unsafe fn options(self, options: *const ndgpu_argument, count: usize) -> Result<Self> {
        let add = |call: Self, option: &ndgpu_argument| call.value(text(option.name, "options[].name")?, option.value);
        list(options, count, "options")?.iter().try_fold(self, add)
    }

    pub fn run(self) -> Result<Vec<Array>> {
        self.row.call(self.values)
    }

    pub fn run_for_one(self) -> Result<Array> {
        self.run().map(|mut results| results.remove(0))
    }
}

pub(crate) fn generator(device: &Device, seed: u64) -> Value {
    Value::Generator(SharedGenerator::new(device.generator(seed).into()))
}
