"""Coupled-cluster doubles (CCD) for water, in NumPy. Import ndgpu in its place to run it on a GPU.

    python examples/ccd.py examples/data/water-6-31g

It works in spin orbitals. Labels i to n run over the occupied ones, and a to f over the empty ones.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

Tensor = Any


def contract(subscripts: str, *operands: Tensor) -> Tensor:
    return np.einsum(subscripts, *operands, optimize=True)


def antisymmetrised_integrals(folder: Path) -> Tensor:
    """<pq||rs> over spin orbitals, where 2p and 2p + 1 are the two spins of orbital p."""
    c = np.load(folder / "orbitals.npy")
    spatial = contract("wxyz,wp,xq,yr,zs->pqrs", np.load(folder / "eri.npy"), c, c, c, c)
    same_spin = np.eye(2)
    coulomb = np.kron(spatial, contract("pq,rs->pqrs", same_spin, same_spin)).transpose(0, 2, 1, 3)
    return coulomb - coulomb.transpose(0, 1, 3, 2)


def exchange_ij(x: Tensor) -> Tensor:
    return x - x.transpose(1, 0, 2, 3)


def exchange_ab(x: Tensor) -> Tensor:
    return x - x.transpose(0, 1, 3, 2)


def couplings(g: Tensor, t: Tensor, o: slice, v: slice) -> Tensor:
    """The doubles equation for t[i, j, a, b], without its term in the orbital energies."""
    oovv = g[o, o, v, v]
    holes = 0.5 * g[o, o, o, o] + 0.25 * contract("mnef,ijef->mnij", oovv, t)
    rings = g[o, v, v, o] + 0.5 * contract("mnef,jnbf->mbej", oovv, t)
    return (
        oovv
        + contract("mnij,mnab->ijab", holes, t)
        + 0.5 * contract("abef,ijef->ijab", g[v, v, v, v], t)
        + exchange_ij(exchange_ab(contract("mbej,imae->ijab", rings, t)))
        - 0.5 * exchange_ab(contract("mnef,mnbf,ijae->ijab", oovv, t, t))
        - 0.5 * exchange_ij(contract("mnef,jnef,imab->ijab", oovv, t, t))
    )


def main(folder: Path) -> None:
    electrons = 2 * json.loads((folder / "expected.json").read_text())["occupied"]
    o, v = slice(electrons), slice(electrons, None)
    g, e = antisymmetrised_integrals(folder), np.repeat(np.load(folder / "energies.npy"), 2)
    gaps = e[o, None, None, None] + e[o, None, None] - e[v, None] - e[v]

    t = g[o, o, v, v] / gaps
    print(f"MP2 correlation energy {np.sum(g[o, o, v, v] * t) / 4:.12f}")
    for _ in range(100):
        t, previous = couplings(g, t, o, v) / gaps, t
        if np.abs(t - previous).max() < 1e-10:
            print(f"CCD correlation energy {np.sum(g[o, o, v, v] * t) / 4:.12f}")
            return
    sys.exit("the amplitudes did not converge")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
