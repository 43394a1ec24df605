"""Likelihood fits of densities to events that live on any backend.

    P, bk = nd.fit.Parameter, nd.fit.Backend("auto")
    mass = P("mass", bounds=(60, 120))
    peak = bk.Gaussian("peak", mass, P("mean", 90, bounds=(80, 100)), P("width", 3, bounds=(0.1, 10)))
    result = nd.fit.minimize("uml", peak, bk.DataSet.from_array(events, mass))
    result.values["mean"], result.errors["mean"], result.covariance, result.fval

Whatever takes a `backend` uses the default device without one, which `NDGPU_BACKEND` and `NDGPU_DEVICE` choose.
"""

from ndgpu._estimates import AsymmetricError, Profile
from ndgpu._ndgpu import Parameter
from ndgpu.fit._backend import Backend
from ndgpu.fit._cost import Category, Cost, minimize
from ndgpu.fit._data import BinnedDataSet, DataSet
from ndgpu.fit._pdf import PDF, AddPDFs, ConvPDFs, Formula, FormulaPDF, InterpPDF, ProdPDFs
from ndgpu.fit._result import EventCount, FitResult
from ndgpu.fit._shapes import (
    Amoroso,
    Argus,
    Chebyshev,
    CrystalBall,
    Exponential,
    ExpPoly,
    Gaussian,
    Landau,
    Polynomial,
    PowerLaw,
)

__all__ = [
    "PDF",
    "AddPDFs",
    "Amoroso",
    "Argus",
    "AsymmetricError",
    "Backend",
    "BinnedDataSet",
    "Category",
    "Chebyshev",
    "ConvPDFs",
    "Cost",
    "CrystalBall",
    "DataSet",
    "EventCount",
    "ExpPoly",
    "Exponential",
    "FitResult",
    "Formula",
    "FormulaPDF",
    "Gaussian",
    "InterpPDF",
    "Landau",
    "Parameter",
    "Polynomial",
    "PowerLaw",
    "ProdPDFs",
    "Profile",
    "minimize",
]
