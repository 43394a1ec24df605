//! The most used parts of SciPy, with its names, dtypes and results.
