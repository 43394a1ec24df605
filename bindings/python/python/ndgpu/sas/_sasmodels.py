"""The models of the user's installed sasmodels, which is imported only when one is asked for."""

import importlib.util
import json
import os
import warnings
from typing import Any

import numpy as np

from ndgpu._arguments import DTypeLike
from ndgpu._ndgpu import Device
from ndgpu.sas._environment import precision

_PACKAGES = "sasmodels", "pycparser", "pcpp"


def require(what: str, *packages: str) -> None:
    """For the features that the package's extra brings the libraries of."""
    if missing := [name for name in packages if importlib.util.find_spec(name) is None]:
        raise ImportError(f'{what} needs {" and ".join(missing)}, which ndgpu\'s extra "sas" installs')


def warn_of_host(info: Any) -> None:
    warnings.warn(f"{info.id} is written in Python, so sasmodels runs it on the host", stacklevel=3)


def build_model(
    info: Any, dtype: DTypeLike = "double", platform: str | None = None, device: Device | None = None
) -> Any:
    """Takes the place of sasmodels' `build_model` and `load_model`, and runs the model's C on a device.

    `info` is a `ModelInfo`, or a name, expression or plugin's path that `load_model_info` takes. The result works with
    `call_kernel`, `call_Fq`, `DirectModel` and `bumps_model`. Double precision is emulated where it is not native. A
    part that is written in Python runs on the host, with a warning. `platform` is ignored.
    """
    require("a model of sasmodels", *_PACKAGES)
    from sasmodels import core, mixture, product

    from ndgpu.sas._kernel_model import DeviceModel

    if isinstance(info, str | os.PathLike):
        info = core.load_model_info(os.fspath(info))
    if info.composition is not None:
        kind, parts = info.composition
        models = [build_model(part, dtype, device=device) for part in parts]
        return mixture.MixtureModel(info, models) if kind == "mixture" else product.ProductModel(info, *models)
    if not info.compiled:
        warn_of_host(info)
        return core.build_model(info)
    name = dtype.removesuffix("!") if isinstance(dtype, str) else dtype
    chosen = precision("double" if name is None or name == "default" else name)
    # Structure factors cancel badly in float32, and cost little.
    return DeviceModel(info, np.dtype("float64" if info.structure_factor else chosen), device)


def find_model(name: str, dtype: str, device: Device) -> tuple[str, Any]:
    """The engine's description of a model of sasmodels' or of a plugin, and what evaluates it."""
    is_plugin, name = name.endswith(".py"), name.removeprefix("sasmodels:")
    try:
        require("a model or a plugin of sasmodels", *_PACKAGES)
    except ImportError as error:
        if is_plugin:
            raise
        return json.dumps({"unknown": {"known": [], "advice": f" ({error})"}}), None
    from sasmodels import core, generate, modelinfo

    from ndgpu.sas._external import ExternalModel

    # For any other name, sasmodels would look for a file to run.
    if not is_plugin and name not in (known := core.list_models()):
        return json.dumps({"unknown": {"known": known, "advice": ""}}), None
    if is_plugin:
        os.stat(name)  # For Python's own FileNotFoundError.
    info = modelinfo.make_model_info(generate.load_kernel_module(os.path.abspath(name) if is_plugin else name))
    if info.composition is not None:
        raise ValueError(f"{name} combines other models; write that as an expression such as sphere+cylinder")
    if not info.compiled:
        warn_of_host(info)
    model = ExternalModel(info, dtype, device, is_plugin)
    return model.description, model.evaluate
