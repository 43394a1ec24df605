"""Users' own kernels. Their arguments go by name."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from ndgpu import _ndgpu
from ndgpu._arguments import ArrayLike, Axes, DTypeLike, Ints, axis_list, counts, destination
from ndgpu._ndgpu import Array, Expr

Source: TypeAlias = str | Expr | Sequence[str | Expr]


def _one_or_all(results: Sequence[Array]) -> Any:
    return results[0] if len(results) == 1 else tuple(results)


class ElementwiseKernel:
    """One kernel for one or more expressions: `ElementwiseKernel("r = hypot(x, y); x / r, y / r")(x=a, y=b)`."""

    def __init__(self, source: Source) -> None:
        self._kernel = _ndgpu.Map(source)

    def __call__(self, /, *, out: Array | Sequence[Array] | None = None, **arguments: ArrayLike) -> Any:
        """The result, or a tuple of several. `out` may overlap the arguments."""
        if out is None:
            return _one_or_all(self._kernel.run(arguments))
        outputs = [destination("elementwise kernel", x) for x in (out if isinstance(out, Sequence) else [out])]
        self._kernel.run_into(arguments, outputs)
        return _one_or_all(outputs)


class MapReduceKernel:
    """Computes expressions and folds them in one pass: `MapReduceKernel("(x - y)**2", "sum")(x=a, y=b, axis=0)`.

    `combine` is "sum", "prod", "max", "min", "any" or "all"; or an associative and commutative expression of `a` and
    `b`, with its `identity`; or one expression of `a0`, `a1`, ..., `b0`, `b1`, ... and one identity for each output.
    """

    def __init__(
        self,
        source: Source,
        combine: Source = "sum",
        identity: complex | Sequence[complex] = (),
        *,
        accumulator: DTypeLike = None,
    ) -> None:
        identities = identity if isinstance(identity, Sequence) else [identity]
        self._kernel = _ndgpu.MapReduce(source, combine, identities, accumulator)

    def __call__(self, /, *, axis: Axes = None, keepdims: bool = False, **arguments: ArrayLike) -> Any:
        """The result, or a tuple of several."""
        return _one_or_all(self._kernel.run(arguments, axis_list(axis), keepdims))


class RawKernel:
    """A kernel in WGSL, over named arrays and numbers. The manual's page on kernels describes what the source sees."""

    def __init__(
        self,
        source: str,
        *,
        inputs: Sequence[str] = (),
        outputs: Sequence[str] = (),
        atomics: Sequence[str] = (),
        parameters: Mapping[str, DTypeLike] | None = None,
        contiguous: bool = False,
        workgroup: Ints | None = None,
        work_per_invocation: int = 4096,
    ) -> None:
        group = None if workgroup is None else counts("raw kernel", workgroup)
        group = group and group + [1] * (3 - len(group))
        numbers = list((parameters or {}).items())
        self._written = (*outputs, *atomics)
        self._kernel = _ndgpu.Raw(source, [inputs, outputs, atomics], numbers, contiguous, group, work_per_invocation)

    def launch(self, size: Ints, /, **arguments: ArrayLike) -> None:
        """Queues the kernel for each `id` below `size`, which has one to three numbers: x, then y, then z."""
        for name in self._written:
            if name in arguments and not isinstance(arguments[name], Array):
                raise TypeError(f"raw kernel: the output {name} must be an ndgpu array")
        self._kernel.launch(counts("raw kernel", size), arguments)
