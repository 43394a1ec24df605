//! `astype` between every pair of dtypes.

use half::f16;
use num_complex::{Complex, Complex32, Complex64};

use super::Cases;
use super::samples::{Float, Sample};

/// Any element's value, without loss.
#[derive(Clone, Copy)]
enum Exact {
    Integer(i128),
    Inexact(Complex64),
}

trait Cast: Sample {
    fn exact(self) -> Exact;
    fn cast(value: Exact) -> Self;
}

impl Cast for bool {
    fn exact(self) -> Exact {
        Exact::Integer(self.into())
    }

    fn cast(value: Exact) -> Self {
        match value {
            Exact::Integer(value) => value != 0,
            Exact::Inexact(z) => z != Complex::ZERO,
        }
    }
}

/// x86's conversion to a signed integer of this width, which gives the minimum for what does not fit.
fn truncate(value: f64, width: u32) -> i128 {
    let limit = 1_i128 << (width - 1);
    if value.abs() < limit as f64 { value as i128 } else { -limit }
}

fn truncate_to_u64(value: f64) -> i128 {
    if value > 0.0 { (value as i128).min(1 << 64) } else { truncate(value, 64) }
}

macro_rules! integer_casts {
    ($($($type:ty),* => $truncate:expr;)*) => {$($(
        impl Cast for $type {
            fn exact(self) -> Exact {
                Exact::Integer(self.into())
            }

            fn cast(value: Exact) -> Self {
                match value {
                    Exact::Integer(value) => value as Self,
                    Exact::Inexact(z) => $truncate(z.re) as Self,
                }
            }
        }
    )*)*};
}

integer_casts! {
    i8, i16, i32, u8, u16 => |value| truncate(value, 32);
    i64, u32 => |value| truncate(value, 64);
    u64 => truncate_to_u64;
}

macro_rules! float_casts {
    ($($type:ty => $working:ty),*) => {$(
        impl Cast for $type {
            fn exact(self) -> Exact {
                Exact::Inexact(self.wide().into())
            }

            fn cast(value: Exact) -> Self {
                match value {
                    Exact::Integer(value) => Self::nearest((value as $working).wide()),
                    Exact::Inexact(z) => Self::nearest(z.re),
                }
            }
        }
    )*};
}

float_casts!(f16 => f64, f32 => f32, f64 => f64);

impl<T: Float + Cast> Cast for Complex<T>
where
    Self: Sample,
{
    fn exact(self) -> Exact {
        Exact::Inexact(Complex::new(self.re.wide(), self.im.wide()))
    }

    fn cast(value: Exact) -> Self {
        let im = if let Exact::Inexact(z) = value { z.im } else { 0.0 };
        Self::new(T::cast(value), T::nearest(im))
    }
}

fn check_casts_from<T: Cast>() {
    let cases = Cases::<T>::new();
    macro_rules! check_casts_to {
        ($($type:ty),*) => {$(
            let dtype = <$type as ndgpu::Element>::DTYPE;
            cases.check(&format!("astype({dtype})"), cases.a.astype(dtype), |x, _| <$type>::cast(x.exact()));
        )*};
    }
    check_casts_to!(bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, f32, f64, Complex32, Complex64);
}

macro_rules! cast_tests {
    ($($name:ident: $type:ty),* $(,)?) => {$(
        #[test]
        fn $name() {
            check_casts_from::<$type>();
        }
    )*};
}

cast_tests! {
    from_bool: bool,
    from_int8: i8, from_int16: i16, from_int32: i32, from_int64: i64,
    from_uint8: u8, from_uint16: u16, from_uint32: u32, from_uint64: u64,
    from_float16: f16, from_float32: f32, from_float64: f64,
    from_complex64: Complex32, from_complex128: Complex64,
}
