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
from ndgpu.fit._cost import Category, Cost, minimize, toy_study
from ndgpu.fit._data import BinnedDataSet, DataSet
from ndgpu.fit._inference import CLs, Goodness, Projection, Significance, ToyStudy, UpperLimit
from ndgpu.fit._pdf import PDF, AddPDFs, ConvPDFs, Formula, FormulaPDF, InterpPDF, ProdPDFs
from ndgpu.fit._result import EventCount, FitResult
from ndgpu.fit._shapes import (
    Amoroso,
    Argus,
    Bernstein,
    BifurcatedGaussian,
    BreitWigner,
    Chebyshev,
    CrystalBall,
    DoubleCrystalBall,
    Exponential,
    ExpPoly,
    Gaussian,
    GaussianDecay,
    JohnsonSU,
    Landau,
    Polynomial,
    PowerLaw,
    RelativisticBreitWigner,
    Voigtian,
)
from ndgpu.fit._templates import HistPDF, KernelDensity, MorphPDF, Template
from ndgpu.fit._workspace import load, save

__all__ = [
    "PDF",
    "AddPDFs",
    "Amoroso",
    "Argus",
    "AsymmetricError",
    "Backend",
    "Bernstein",
    "BifurcatedGaussian",
    "BinnedDataSet",
    "BreitWigner",
    "CLs",
    "Category",
    "Chebyshev",
    "ConvPDFs",
    "Cost",
    "CrystalBall",
    "DataSet",
    "DoubleCrystalBall",
    "EventCount",
    "ExpPoly",
    "Exponential",
    "FitResult",
    "Formula",
    "FormulaPDF",
    "Gaussian",
    "GaussianDecay",
    "Goodness",
    "HistPDF",
    "InterpPDF",
    "JohnsonSU",
    "KernelDensity",
    "Landau",
    "MorphPDF",
    "Parameter",
    "Polynomial",
    "PowerLaw",
    "ProdPDFs",
    "Profile",
    "Projection",
    "RelativisticBreitWigner",
    "Significance",
    "Template",
    "ToyStudy",
    "UpperLimit",
    "Voigtian",
    "load",
    "minimize",
    "save",
    "toy_study",
]
