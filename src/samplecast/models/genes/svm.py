"""A support vector machine on a precomputed kernel, by sequential minimal optimisation.

Pairs are chosen by second-order gain (Fan, Chen and Lin, JMLR 6:1889, 2005). Calling libsvm
through scikit-learn costs more per call than solving one of these small problems.
"""

import numpy as np

from samplecast.arrays import Floats, Indices, Matrix
from samplecast.compiling import cached, compiled

_MOST_STEPS = 10_000_000


def solve(kernel: Matrix, sign: Floats, cost: float, tolerance: float) -> tuple[Floats, float]:
    """The signed dual weights and the intercept, for labels `sign` of +1 and -1."""
    space = np.zeros((6, len(sign)))
    return space[0], _optimise(kernel, sign, cost, tolerance, space, space[5].view(np.int64))


@cached
def _optimise(
    kernel: Matrix, sign: Floats, cost: float, tolerance: float, space: Floats, work_bits: Indices
) -> float:
    n, weight, slope, diagonal, work = len(sign), space[0], space[1], space[2], space[5]
    # Added to a slope, these hide a weight that is at its upper or lower bound.
    cannot_rise, cannot_fall = space[3], space[4]
    for row in range(n):
        slope[row], diagonal[row] = sign[row], kernel[row, row]
        cannot_rise[row] = 0.0 if sign[row] > 0 else -np.inf
        cannot_fall[row] = np.inf if sign[row] > 0 else 0.0
    highest = 0.0
    for _ in range(_MOST_STEPS):
        for row in range(n):
            work[row] = slope[row] + cannot_rise[row]
        up = _argmax(work_bits)
        highest, up_kernel = work[up], kernel[up]
        violations = 0
        for row in range(n):
            gap = max(highest - (slope[row] + cannot_fall[row]), 0.0)
            violations += gap >= tolerance
            curvature = max(diagonal[up] + diagonal[row] - 2.0 * up_kernel[row], 1e-12)
            work[row] = gap * gap / curvature
        if not violations:
            break
        down = _argmax(work_bits)
        down_kernel = kernel[down]
        ceiling, floor = max(sign[up] * cost, 0.0), min(sign[down] * cost, 0.0)
        room_up, room_down = ceiling - weight[up], weight[down] - floor
        step = min(work[down] / (highest - slope[down]), room_up, room_down)
        weight[up] = ceiling if step == room_up else weight[up] + step
        weight[down] = floor if step == room_down else weight[down] - step
        for row in (up, down):
            cannot_rise[row] = 0.0 if weight[row] < max(sign[row] * cost, 0.0) else -np.inf
            cannot_fall[row] = 0.0 if weight[row] > min(sign[row] * cost, 0.0) else np.inf
        for row in range(n):
            slope[row] -= step * (np.float64(up_kernel[row]) - down_kernel[row])

    free, free_slopes, lowest = 0, 0.0, np.inf
    for row in range(n):
        lowest = min(lowest, slope[row] + cannot_fall[row])
        if cannot_rise[row] == 0 and cannot_fall[row] == 0:
            free, free_slopes = free + 1, free_slopes + slope[row]
    return free_slopes / free if free else (highest + lowest) / 2


@compiled
def _argmax(bits: Indices) -> int:
    # Floats are compared as integers, with negatives' bits flipped into order, to vectorise.
    largest = -(2**63)
    for index in range(len(bits)):
        largest = max(largest, bits[index] ^ ((bits[index] >> 63) & 0x7FFFFFFFFFFFFFFF))
    largest ^= (largest >> 63) & 0x7FFFFFFFFFFFFFFF
    found = len(bits)
    for index in range(len(bits)):
        found = min(found, index if bits[index] == largest else len(bits))
    return found
