"""PDFs in general, and those that are made of formulas, points or other PDFs."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, TypeAlias

from ndgpu._arguments import ArrayLike, count
from ndgpu._ndgpu import Array, Device, FitPdf, Parameter
from ndgpu.fit._data import DataSet
from ndgpu.fit._resident import Resident, device_of, floats, listed, on_device

if TYPE_CHECKING:
    from ndgpu.fit._backend import Backend

Argument: TypeAlias = Parameter | float


def Formula(name: str, formula: str, parameters: Parameter | Sequence[Parameter]) -> Parameter:
    """A parameter that follows from others, by an expression in their names such as `"mean + 2 * width"`."""
    return Parameter._formula(name, formula, listed(parameters))


class PDF(Resident[FitPdf]):
    """A probability density, which is normalised over whatever range it is used in.

    Where a `range` is left out, it is the observables' bounds. A number in place of a parameter is a constant.
    """

    @property
    def name(self) -> str:
        """The name, which messages and plots use."""
        return self._handle.name()

    @property
    def parameters(self) -> dict[str, Parameter]:
        """What it depends on, constant or not, through any formulas."""
        return {parameter.name: parameter for parameter in self._handle.parameters()}

    @property
    def extended(self) -> bool:
        """Whether it has yields, and so predicts the number of events."""
        return self._handle.is_extended()

    def __call__(self, *points: ArrayLike | DataSet, range: str | None = None) -> Array:
        """The density at the parameters' values, for a data set or an array for each observable.

        It is normalised to 1 over `range`, and is zero outside the bounds. A data set's column that is named as a
        parameter gives that a value for each event.
        """
        if len(points) == 1 and isinstance(data := points[0], DataSet):
            return self._handle.density_of(data._handle, range)
        return self._handle.density([on_device(values, self._handle.device()) for values in points], range)

    def integral(self, over: str | None = None, range: str | None = None) -> float:
        """The probability of the named range `over`, when it is normalised to 1 over `range`."""
        return self._handle.integral(over, range)

    def generate(
        self,
        size: int | None = None,
        seed: int | None = None,
        range: str | None = None,
        *,
        given: DataSet | None = None,
    ) -> DataSet:
        """Draws events on the device. With no `size`, an extended PDF draws a Poisson number around its yields.

        A seed gives the same events on every backend, to rounding. Without one they differ each time. Parameters that
        are named as columns of `given` take their values from its events, at random, and are columns of the result.
        """
        size, columns = None if size is None else count("generate", size), None if given is None else given._handle
        return DataSet._wrap(self._handle.generate(size, seed_or_any(seed), range, columns))


def seed_or_any(seed: int | None) -> int:
    return secrets.randbits(64) if seed is None else seed


def handles(pdfs: Sequence[PDF]) -> list[FitPdf]:
    for pdf in pdfs:
        if not isinstance(pdf, PDF):
            raise TypeError(f"expected a PDF, not {type(pdf).__name__}")
    return [pdf._handle for pdf in pdfs]


def device_of_parts(backend: Backend | None, parts: list[FitPdf]) -> Device:
    return parts[0].device() if backend is None and parts else device_of(backend)


class FormulaPDF(PDF):
    """A density from an expression in the names of up to three observables and any parameters.

    It is normalised numerically. The text is that of `nd.Expr`, such as `"1 / ((x - m)**2 + w**2)"`.
    """

    def __init__(
        self,
        name: str,
        formula: str,
        observables: Parameter | Sequence[Parameter],
        parameters: Parameter | Sequence[Parameter] = (),
        *,
        backend: Backend | None = None,
    ) -> None:
        self._handle = FitPdf.formula(device_of(backend), name, formula, listed(observables), listed(parameters))


class InterpPDF(PDF):
    """A density through points whose positions ascend, and zero beyond them.

    The spline is cubic with not-a-knot ends, as in SciPy, and next to a steep step it may dip below zero.
    """

    def __init__(
        self,
        name: str,
        x: Parameter,
        positions: ArrayLike,
        values: ArrayLike,
        method: Literal["spline", "linear"] = "spline",
        *,
        backend: Backend | None = None,
    ) -> None:
        self._handle = FitPdf.interpolated(device_of(backend), name, x, floats(positions), floats(values), method)


class AddPDFs(PDF):
    """A sum. With a coefficient for each PDF it is extended, and they are yields in the fit range.

    With one fewer they are fractions, and the last PDF takes the rest. After a result's `apply` either kind goes on
    referring to that fit's range, until it is given another value.
    """

    def __init__(
        self, name: str, pdfs: Sequence[PDF], coefficients: Sequence[Argument], *, backend: Backend | None = None
    ) -> None:
        parts = handles(pdfs)
        self._handle = FitPdf.sum(device_of_parts(backend, parts), name, parts, list(coefficients))


class ProdPDFs(PDF):
    """A product. If some of the PDFs share an observable, it is normalised numerically as a whole.

    One may have another's observable as an argument. If just one is extended, so is the product, whose events the
    yields then count.
    """

    def __init__(self, name: str, pdfs: Sequence[PDF], *, backend: Backend | None = None) -> None:
        parts = handles(pdfs)
        self._handle = FitPdf.product(device_of_parts(backend, parts), name, parts)


class ConvPDFs(PDF):
    """The integral of `shape(t) * resolution(x - t)` over all `t`. The two may be given in either order.

    A part that does not fall off on both sides needs a `support`, outside which it is zero: `(0, inf)` for a decay from
    zero, or `(-inf, inf)` if it has no end. If both fall off, a support is that of the first.
    """

    def __init__(
        self,
        name: str,
        shape: PDF,
        resolution: PDF,
        support: tuple[float, float] | None = None,
        *,
        backend: Backend | None = None,
    ) -> None:
        parts = handles([shape, resolution])
        self._handle = FitPdf.convolution(device_of_parts(backend, parts), name, parts[0], parts[1], support)
