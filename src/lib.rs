//! NumPy's ndarray on any GPU.
