"""Small-angle scattering: models averaged over size and orientation, with sasmodels' names and conventions.

    model = nd.sas.load_model("sphere@hardsphere", dtype="single")
    kernel = model.make_kernel(model.make_input([q], resolution={"type": "pinhole", "dq": 0.05 * q}))
    intensity = kernel({"radius": 120, "radius_pd": 0.2, "radius_pd_n": 35})

q is in 1/Å, lengths in Å, scattering length densities in 1e-6/Å², angles in degrees and intensities in 1/cm.
"""

from ndgpu._estimates import AsymmetricError, Profile
from ndgpu.sas._batch import Batch, fit_batch
from ndgpu.sas._data import DataFile, SkippedLine, load_data
from ndgpu.sas._environment import Environment, Program, compile_model, environment, get_warp, has_double
from ndgpu.sas._fitting import FitResult, FittedCurve, fit
from ndgpu.sas._kernels import Input, Kernel
from ndgpu.sas._models import Model, Parameter, Table, built_in_models, load_model
from ndgpu.sas._posterior import Posterior
from ndgpu.sas._sasmodels import build_model
from ndgpu.sas._sets import DataSet, DataSet2D, SesansData, from_sasdata

__all__ = [
    "AsymmetricError",
    "Batch",
    "DataFile",
    "DataSet",
    "DataSet2D",
    "Environment",
    "FitResult",
    "FittedCurve",
    "Input",
    "Kernel",
    "Model",
    "Parameter",
    "Posterior",
    "Profile",
    "Program",
    "SesansData",
    "SkippedLine",
    "Table",
    "build_model",
    "built_in_models",
    "compile_model",
    "environment",
    "fit",
    "fit_batch",
    "from_sasdata",
    "get_warp",
    "has_double",
    "load_data",
    "load_model",
]
