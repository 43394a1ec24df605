"""Records NumPy's answers for tests/suite/functions. Run it after adding a case there.

Each `numpy("...")` and `check("...", ...)` in those tests holds a NumPy expression. A line of the record has the
expression, its dtype, shape, bytes, str and repr, with `|` for each line break.
"""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np

FOLDER = Path(__file__).resolve().parent.parent / "tests" / "suite" / "functions"
CASE = re.compile(r'(?:numpy|check)\(\s*"([^"]+)"')


def names() -> dict[str, Any]:
    """NumPy's own names, and the operands that many cases share."""
    rng = np.random.default_rng(0)
    holed = rng.normal(size=(3, 5)).astype("f4")
    holed[0, 1] = holed[0, 3] = holed[2, 0] = holed[:, 4] = np.nan
    operands = {
        "a": rng.integers(-9, 10, (2, 3, 4)).astype("i4"),
        "b": np.array([[0, 1, 0], [1, 1, 0]], "f8"),
        "m": rng.normal(size=(3, 4)).astype("f4"),
        "v": np.array([3, -1, 4, 2], "f4"),
        "z": (rng.normal(size=(2, 4)) + 1j * rng.normal(size=(2, 4))).astype("c8"),
        "h": holed,
        "none": np.zeros((0, 3), "f4"),
        "one": np.array(2.5, "f4"),
    }
    return {**vars(np), **operands}


def record(expression: str) -> str:
    value = np.asarray(eval(expression, names()))
    shape = " ".join(map(str, value.shape))
    fields = [expression, value.dtype.name, shape, value.tobytes().hex(), str(value), repr(value)]
    return "\t".join(fields).replace("\n", "|") + "\n"


def main() -> None:
    warnings.simplefilter("ignore")
    expressions = {case for path in FOLDER.glob("*.rs") for case in CASE.findall(path.read_text())}
    (FOLDER / "answers.tsv").write_text("".join(map(record, sorted(expressions))))


if __name__ == "__main__":
    main()
