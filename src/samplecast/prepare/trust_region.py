"""Steps of the trust-region reflective method, for three parameters between zero and a limit.

The method is that of Branch, Coleman and Li (1999), with the constants of SciPy's `least_squares`.
Vectors are tuples and matrices tuples of rows, which Numba keeps in registers.
"""

import math

from samplecast.compiling import compiled

Vector = tuple[float, float, float]
Symmetric = tuple[Vector, Vector, Vector]
# The scale of each parameter, and the gradient and curvature in those scales.
Model = tuple[Vector, Vector, Symmetric]


@compiled
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled
def norm(a: Vector) -> float:
    return math.sqrt(dot(a, a))


@compiled
def times(a: Vector, b: Vector) -> Vector:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@compiled
def scaled(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@compiled
def moved(start: Vector, direction: Vector, stride: float) -> Vector:
    return (
        start[0] + stride * direction[0],
        start[1] + stride * direction[1],
        start[2] + stride * direction[2],
    )


@compiled
def scaled_model(point: Vector, limits: Vector, gradient: Vector, gram: Symmetric) -> Model:
    """Scale each parameter by its room to move downhill, which keeps steps off the bounds."""
    scale = (
        _root_of_room(point[0], limits[0], gradient[0]),
        _root_of_room(point[1], limits[1], gradient[1]),
        _root_of_room(point[2], limits[2], gradient[2]),
    )
    a = scaled(times(gram[0], scale), scale[0])
    b = scaled(times(gram[1], scale), scale[1])
    c = scaled(times(gram[2], scale), scale[2])
    curvature = (
        (a[0] + abs(gradient[0]), a[1], a[2]),
        (b[0], b[1] + abs(gradient[1]), b[2]),
        (c[0], c[1], c[2] + abs(gradient[2])),
    )
    return scale, times(gradient, scale), curvature


@compiled
def _root_of_room(value: float, limit: float, gradient: float) -> float:
    if gradient == 0:
        return 1.0
    return math.sqrt(limit - value if gradient < 0 else value)


@compiled
def damped_step(
    gradient: Vector, curvature: Symmetric, radius: float, damping: float
) -> tuple[Vector, float]:
    """The model's minimum within the radius, and the damping that gives it (Moré, 1978)."""
    step, length, shrinkage = _solve(gradient, curvature, 0.0)
    if length <= radius:
        return step, 0.0
    regular = math.isfinite(length)
    least = (length - radius) / shrinkage if regular else 0.0
    most = norm(gradient) / radius
    for _ in range(10):
        if damping < least or damping > most or damping == 0:
            damping = max(0.001 * most, math.sqrt(least * most))
        step, length, shrinkage = _solve(gradient, curvature, damping)
        if length < radius:
            most = damping
        correction = (length - radius) / shrinkage
        least = max(least, damping + correction)
        damping += correction * length / radius
        if abs(length - radius) < 0.01 * radius:
            break
    step, length, shrinkage = _solve(gradient, curvature, damping)
    return scaled(step, radius / length), damping


@compiled
def _solve(gradient: Vector, matrix: Symmetric, damping: float) -> tuple[Vector, float, float]:
    """The damped Newton step by LDL', its length, and how fast more damping shortens it."""
    inverse0 = 1 / (matrix[0][0] + damping)
    l10, l20 = matrix[1][0] * inverse0, matrix[2][0] * inverse0
    inverse1 = 1 / (matrix[1][1] + damping - l10 * matrix[1][0])
    reduced = matrix[2][1] - l20 * matrix[1][0]
    l21 = reduced * inverse1
    inverse2 = 1 / (matrix[2][2] + damping - l20 * matrix[2][0] - l21 * reduced)

    y1 = l10 * gradient[0] - gradient[1]
    p2 = (l20 * gradient[0] - l21 * y1 - gradient[2]) * inverse2
    p1 = y1 * inverse1 - l21 * p2
    p0 = -gradient[0] * inverse0 - l10 * p1 - l20 * p2
    length = norm((p0, p1, p2))
    w1 = p1 - l10 * p0
    w2 = p2 - l20 * p0 - l21 * w1
    shrinkage = (p0 * p0 * inverse0 + w1 * w1 * inverse1 + w2 * w2 * inverse2) / length
    return (p0, p1, p2), length, shrinkage


@compiled
def predicted_change(gradient: Vector, curvature: Symmetric, step: Vector) -> float:
    return dot(gradient, step) + _form(curvature, step, step) / 2


@compiled
def _form(matrix: Symmetric, a: Vector, b: Vector) -> float:
    return dot(a, (dot(matrix[0], b), dot(matrix[1], b), dot(matrix[2], b)))


@compiled
def step_inside(
    point: Vector,
    limits: Vector,
    model: Model,
    step: Vector,
    radius: float,
    closeness: float,
) -> Vector:
    """The step itself or, if it leaves the bounds, the best of three that stay inside.

    They are the step cut short, its reflection in the bound, and steepest descent. Each goes at
    most `closeness` of the way to a bound.
    """
    scale, gradient, _ = model
    stride, mirror = _first_bound(point, limits, times(scale, step))
    if stride >= 1:
        return step
    on_bound = scaled(step, stride)
    best = scaled(on_bound, closeness)

    bounce = times(step, mirror)
    landing = moved(point, times(scale, step), stride)
    to_bound = _first_bound(landing, limits, times(scale, bounce))[0]
    along, size = dot(on_bound, bounce), dot(bounce, bounce)
    to_radius = (math.sqrt(along**2 + size * (radius**2 - dot(on_bound, on_bound))) - along) / size
    shortest = (1 - closeness) * stride / min(to_bound, to_radius)
    longest = closeness * to_bound if to_bound <= to_radius else to_radius
    if 0 <= shortest <= longest:
        best = _better(model, best, _line_minimum(model, on_bound, bounce, shortest, longest))

    downhill = scaled(gradient, -1.0)
    to_bound = _first_bound(point, limits, times(scale, downhill))[0]
    to_radius = radius / norm(downhill)
    longest = closeness * to_bound if to_bound < to_radius else to_radius
    return _better(model, best, _line_minimum(model, (0.0, 0.0, 0.0), downhill, 0.0, longest))


@compiled
def _first_bound(point: Vector, limits: Vector, direction: Vector) -> tuple[float, Vector]:
    """The stride at which a ray meets a bound, and the signs that reflect it there."""
    a = _stride_to_bound(point[0], limits[0], direction[0])
    b = _stride_to_bound(point[1], limits[1], direction[1])
    c = _stride_to_bound(point[2], limits[2], direction[2])
    first = min(a, b, c)
    return first, (1.0 - 2 * (a == first), 1.0 - 2 * (b == first), 1.0 - 2 * (c == first))


@compiled
def _stride_to_bound(value: float, limit: float, direction: float) -> float:
    if direction == 0:
        return math.inf
    return max(-value / direction, (limit - value) / direction)


@compiled
def _line_minimum(
    model: Model,
    start: Vector,
    direction: Vector,
    shortest: float,
    longest: float,
) -> Vector:
    _, gradient, curvature = model
    descent = -dot(gradient, direction) - _form(curvature, start, direction)
    stride = descent / max(_form(curvature, direction, direction), 1e-300)
    return moved(start, direction, min(max(stride, shortest), longest))


@compiled
def _better(model: Model, a: Vector, b: Vector) -> Vector:
    _, gradient, curvature = model
    lower = predicted_change(gradient, curvature, a) < predicted_change(gradient, curvature, b)
    return a if lower else b
