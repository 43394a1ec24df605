"""Restricted Hartree-Fock for water, on the device. Only the test for convergence reads anything back.

    python examples/hartree_fock.py examples/data/water-6-31g

Each round solves Roothaan's equations F C = S C e. Pulay's DIIS then mixes the last few Fock matrices, in the
proportions that make the mixture of their errors least.
"""

import json
import sys
from collections import deque
from pathlib import Path

import ndgpu as np

HISTORY = 8


def density(fock: np.Array, overlap: np.Array, occupied: int) -> np.Array:
    orbitals = np.linalg.eigh(fock, overlap).eigenvectors[:, :occupied]
    return np.asarray(2 * orbitals @ orbitals.T)


def extrapolated(focks: np.Array, errors: np.Array) -> np.Array:
    products = np.einsum("ipq,jpq->ij", errors, errors)
    # The errors shrink by orders of magnitude, so the equations are scaled to a unit diagonal.
    scale = 1 / np.sqrt(np.diag(products))
    weights = scale * np.linalg.lstsq(products * np.outer(scale, scale), scale)[0]
    return np.asarray(np.einsum("i,ipq->pq", weights / weights.sum(), focks))


def main(folder: Path) -> None:
    molecule = json.loads((folder / "expected.json").read_text())
    overlap, core, eri = (np.load(folder / f"{name}.npy") for name in ("overlap", "core", "eri"))
    focks: deque[np.Array] = deque(maxlen=HISTORY)
    errors: deque[np.Array] = deque(maxlen=HISTORY)

    guess = core
    for step in range(1, 100):
        d = density(guess, overlap, molecule["occupied"])
        fock = core + np.einsum("pqrs,rs->pq", eri, d) - np.einsum("prqs,rs->pq", eri, d) / 2
        error = fock @ d @ overlap - overlap @ d @ fock
        if np.linalg.norm(error) < 1e-8:
            energy = np.sum(d * (core + fock)) / 2 + molecule["nuclear_repulsion_hartree"]
            print(f"Converged in {step} rounds. Hartree-Fock energy {energy:.12f}")
            return
        focks.append(fock)
        errors.append(error)
        guess = extrapolated(np.stack(list(focks)), np.stack(list(errors)))
    sys.exit("the density did not converge")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
