"""Points of a dispersity mesh, as the models from sasmodels take them."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]

# A point is a row. It has its weight, the `radius_effective_mode`, the x and y components of the particle's three axes,
# and then the model's parameters without scale and background. Each magnetisation is a vector.
WEIGHT, MODE, AXES, PARAMETERS = 0, 1, 2, 8


class Sums(NamedTuple):
    """Weighted sums with a row for each mesh: of F² and F at each q, and of 1, the two volumes and the radius."""

    squares: Floats
    amplitudes: Floats
    totals: Floats


def axes(view: Floats, jitter: Floats) -> Floats:
    """The six columns, from theta, phi and psi, and from a row of their jitter for each point."""
    turned = np.eye(3)
    theta, phi, psi = jitter.T
    for axis, degrees in (2, view[1]), (1, view[0]), (2, view[2]), (0, phi), (1, theta), (2, psi):
        angle, first, second = np.radians(degrees), (axis + 1) % 3, (axis + 2) % 3
        turn = np.zeros((*np.shape(angle), 3, 3))
        turn[..., axis, axis] = 1
        turn[..., first, first] = turn[..., second, second] = np.cos(angle)
        turn[..., second, first], turn[..., first, second] = np.sin(angle), -np.sin(angle)
        turned = turned @ turn
    return turned[:, :2].transpose(0, 2, 1).reshape(-1, 6)


def sld_columns(table: Any) -> list[int]:
    return [PARAMETERS + at for at, each in enumerate(table.call_parameters[2:]) if each.type == "sld"]


def magnetisations(table: Any, rows: Floats) -> Floats:
    """A view with three numbers for each SLD of each row."""
    return rows[:, PARAMETERS + table.npars + 4 :].reshape(len(rows), table.nmagnetic, 3)


def spin_terms(table: Any, rows: Floats, counts: NDArray[np.intp]) -> tuple[Floats, NDArray[np.intp]]:
    """A row for each spin term of each point, and the new counts of the meshes.

    A term sees the part of the magnetisation M at right angles to q, along a direction u. So its SLD gains u·M here,
    and the shader takes (u·q)(M·q)/q² off again. For that, the x and y of u replace the two fractions of spins.
    """
    first = PARAMETERS + table.npars
    up_in, up_out = rows[:, first : first + 2].clip(0, 1).T
    theta, phi = np.radians(rows[:, first + 2 : first + 4].T)
    along = np.stack([np.sin(theta) * np.cos(phi), np.sin(theta) * np.sin(phi), np.cos(theta)], -1)
    across = np.stack([-np.sin(phi), np.cos(phi), 0 * phi], -1)
    third = np.cross(along, across)
    rises, falls = (1 - up_in) * up_out, up_in * (1 - up_out)
    weights = np.stack([(1 - up_in) * (1 - up_out), up_in * up_out, rises + falls, rises, falls], 1)
    weights /= np.maximum(up_out, 1 - up_out)[:, None]
    directions = np.stack([-along, along, across, -third, third], 1)

    point, term = np.nonzero(weights > 1e-8)
    terms, direction, slds = rows[point], directions[point, term], sld_columns(table)
    terms[:, WEIGHT] *= weights[point, term]
    nuclear = terms[:, slds] * (term < 2)[:, None]
    terms[:, slds] = nuclear + np.einsum("psk,pk->ps", magnetisations(table, terms), direction)
    terms[:, first : first + 2] = direction[:, :2]
    return terms, np.bincount(np.repeat(np.arange(len(counts)), counts)[point], minlength=len(counts))
