"""Reusable plans for two operands, with prefactors."""

from typing import Any

from ndgpu import _ndgpu
from ndgpu._ndgpu import Array, Device
from ndgpu._views import GPUView, host_memory


class EinsumGenericPlan:
    """A pattern of labels from `compile_plan`. It knows no shapes, dtype or device, so it serves any operands."""

    def __init__(self, c: str, a: str, b: str) -> None:
        self._labels = c, a, b
        self._pattern = _ndgpu.Pattern(c, a, b)

    @property
    def kind(self) -> str:
        """`dot`, `direct product`, `ger`, `gemv`, `gemm` or `generic`."""
        return self._pattern.kind()

    def execute(self, c_pre: complex, c: Any, ab_pre: complex, a: Any, b: Any) -> None:
        """Computes `c = c_pre * c + ab_pre * sum(a * b)`, summed over every label that `c` lacks.

        The three share one dtype. Each is an array, a `GPUView` or a host buffer, which is treated as under MAP. Three
        equally long lists give one run for each triple. `c_pre = 0` overwrites `c`, NaNs and all.
        """
        operands = c, a, b
        are_lists = [isinstance(operand, list | tuple) for operand in operands]
        if all(are_lists):
            if not len(c) == len(a) == len(b):
                raise ValueError(f"execute: the lists have different lengths, {len(c)}, {len(a)} and {len(b)}")
            for each_c, each_a, each_b in zip(c, a, b, strict=True):
                self.execute(c_pre, each_c, ab_pre, each_a, each_b)
            return
        if any(are_lists):
            raise TypeError("execute: either all three operands are lists, or none is")
        device = next((operand.device for operand in operands if isinstance(operand, Array | GPUView)), None)
        self._pattern.execute(c_pre, _view(c, device, True), ab_pre, _view(a, device, False), _view(b, device, False))

    def __repr__(self) -> str:
        return f"{type(self).__name__}{self._labels}"


def _view(operand: Any, device: Device | None, is_output: bool) -> _ndgpu.View:
    if isinstance(operand, GPUView):
        return operand._view
    if isinstance(operand, Array):
        return _ndgpu.View.of_array(operand)
    return _ndgpu.View(host_memory(operand), is_output, device)


class EinsumDotPlan(EinsumGenericPlan):
    """The sum of an elementwise product."""


class EinsumDirectProductPlan(EinsumGenericPlan):
    """An elementwise product."""


class EinsumGerPlan(EinsumGenericPlan):
    """An outer product."""


class EinsumGemvPlan(EinsumGenericPlan):
    """A matrix times a vector."""


class EinsumGemmPlan(EinsumGenericPlan):
    """A matrix times a matrix."""


_CLASSES: dict[str, type[EinsumGenericPlan]] = {
    "dot": EinsumDotPlan,
    "direct product": EinsumDirectProductPlan,
    "ger": EinsumGerPlan,
    "gemv": EinsumGemvPlan,
    "gemm": EinsumGemmPlan,
}


def compile_plan(c: str, a: str, b: str) -> EinsumGenericPlan:
    """Plans `C = c_pre * C + ab_pre * sum(A * B)`. The output's labels come first, and each character names an axis."""
    return _CLASSES.get(_ndgpu.Pattern(c, a, b).kind(), EinsumGenericPlan)(c, a, b)
