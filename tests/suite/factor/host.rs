//! Matrices on the host, in complex128, with which results are checked.

use fastrand::Rng;
use ndgpu::{Array, Complex32, Complex64, DType, Device};

#[derive(Clone)]
pub struct Matrix {
    pub rows: usize,
    pub columns: usize,
    pub elements: Vec<Complex64>,
}

impl Matrix {
    pub fn new(rows: usize, columns: usize, mut element: impl FnMut(usize, usize) -> Complex64) -> Self {
        Self { rows, columns, elements: (0..rows * columns).map(|n| element(n / columns, n % columns)).collect() }
    }

    pub fn identity(side: usize) -> Self {
        Self::new(side, side, |i, j| f64::from(i == j).into())
    }

    pub fn random(rng: &mut Rng, rows: usize, columns: usize, dtype: DType) -> Self {
        let imaginary = f64::from(dtype.is_complex());
        Self::new(rows, columns, |_, _| Complex64::new(rng.f64() - 0.5, imaginary * (rng.f64() - 0.5)))
    }

    pub fn at(&self, row: usize, column: usize) -> Complex64 {
        self.elements[row * self.columns + column]
    }

    pub fn map(&self, change: impl Fn(usize, usize, Complex64) -> Complex64) -> Self {
        Self::new(self.rows, self.columns, |i, j| change(i, j, self.at(i, j)))
    }

    pub fn adjoint(&self) -> Self {
        Self::new(self.columns, self.rows, |i, j| self.at(j, i).conj())
    }

    pub fn times(&self, other: &Self) -> Self {
        assert_eq!(self.columns, other.rows);
        Self::new(self.rows, other.columns, |i, j| (0..self.columns).map(|k| self.at(i, k) * other.at(k, j)).sum())
    }

    /// The size of its largest element, or NaN if any is.
    pub fn peak(&self) -> f64 {
        self.elements.iter().map(|z| z.norm()).max_by(f64::total_cmp).unwrap_or(0.0)
    }

    /// It differs from `expected` by no more than a few roundings of `scale` for each term of a sum of this length.
    #[track_caller]
    pub fn assert_near(&self, expected: &Self, scale: f64, dtype: DType, context: &str) {
        assert_eq!([self.rows, self.columns], [expected.rows, expected.columns], "{context}");
        let error = self.map(|i, j, z| z - expected.at(i, j)).peak();
        let allowed = 2.0 * (self.rows.max(self.columns) + 2) as f64 * dtype.finfo().unwrap().eps * scale;
        assert!(error <= allowed, "{context}: the error is {error:e}, but only {allowed:e} is allowed");
    }
}

pub fn upload(device: &Device, stack: &[Matrix], dtype: DType) -> Array {
    let (shape, all) = ([stack.len(), stack[0].rows, stack[0].columns], stack.iter().flat_map(|it| &it.elements));
    let array = match dtype {
        DType::F32 => device.array(&all.map(|z| z.re as f32).collect::<Vec<_>>(), &shape),
        DType::F64 => device.array(&all.map(|z| z.re).collect::<Vec<_>>(), &shape),
        DType::C64 => device.array(&all.map(|z| Complex32::new(z.re as f32, z.im as f32)).collect::<Vec<_>>(), &shape),
        _ => device.array(&all.copied().collect::<Vec<_>>(), &shape),
    };
    array.unwrap()
}

pub fn download(array: &Array) -> Vec<Matrix> {
    fn widened<T: ndgpu::Element>(array: &Array, widen: fn(T) -> Complex64) -> Vec<Complex64> {
        array.to_vec().unwrap().into_iter().map(widen).collect()
    }
    let all = match array.dtype() {
        DType::F32 => widened(array, |x: f32| f64::from(x).into()),
        DType::F64 => widened(array, |x: f64| x.into()),
        DType::C64 => widened(array, |z: Complex32| Complex64::new(z.re.into(), z.im.into())),
        _ => array.to_vec().unwrap(),
    };
    let [rows, columns] = *array.shape().last_chunk().unwrap();
    all.chunks(rows * columns).map(|elements| Matrix { rows, columns, elements: elements.to_vec() }).collect()
}
