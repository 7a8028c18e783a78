"""How deep among a cohort's principal components its signal lies.

A signal in the first few is soon learnt. One that is spread over the minor components keeps
gaining from more patients, which a pilot's own curve is too short to show.
"""

import numpy as np
import pandas as pd

from samplecast.arrays import Floats, Indices, Matrix
from samplecast.data.groups import or_own
from samplecast.learners.scaling import Scaler
from samplecast.protocols.cohort import CohortProtocol
from samplecast.protocols.protocol import CurveProtocol
from samplecast.targets.kinds import Target

#: At depth d, the signal along a component goes as its variance to the power 1 - d.
_DEPTHS = np.array([-0.5, 0, 0.5])
#: The shares of the labels' variance that could be signal.
_SHARES = np.linspace(0.02, 0.98, 25)[:, None, None]
#: Larger cohorts go mostly by their own slope.
_MOST_ROWS, _COLUMNS_AT_ONCE = 300, 500


def of_study(protocol: CurveProtocol) -> float:
    """A cohort's depth, from one sample of each patient who is trained on."""
    if not isinstance(protocol, CohortProtocol):
        return 0.0
    samples, rows = protocol.data.features.samples, protocol.rows
    rows = rows[np.unique(or_own(protocol.groups, samples)[rows], return_index=True)[1]]
    return signal_depth(samples.values, protocol.data.y, protocol.target, rows)


def signal_depth(values: Matrix, y: Floats, target: Target, rows: Indices) -> float:
    """The posterior mean of the depth in these rows, or 0 where they say nothing of it."""
    if len(rows) > _MOST_ROWS:
        rows = _some(rows, values, target.strata(y))
    responses = np.column_stack(target.as_responses(y[rows]))
    variances, components = np.linalg.eigh(_kernel(values, rows))
    if not (variances[-1] and np.ptp(responses, axis=0).all()):
        return 0.0
    responses = (responses - responses.mean(axis=0)) / np.ptp(responses, axis=0)
    signal = np.where(variances > 1e-6 * variances[-1], variances, 0) ** (1 - _DEPTHS[:, None])
    # By share, depth and component. Centring the responses took one component, of pure noise.
    expected = _SHARES * signal / signal.mean(axis=1, keepdims=True) + 1 - _SHARES
    volume = np.log(expected).sum(axis=2, keepdims=True) - np.log(1 - _SHARES)
    misfit = (len(rows) - 1) * np.log(1 / expected @ (components.T @ responses) ** 2)
    evidence = np.logaddexp.reduce(-(volume + misfit) / 2, axis=0).mean(axis=1)
    # The last digits differ between processors.
    return round(float(np.average(_DEPTHS, weights=np.exp(evidence - evidence.max()))), 3)


def _some(rows: Indices, values: Matrix, strata: Indices) -> Indices:
    """As many of each stratum as it has room for, and the same ones in any order of the file."""
    contents = np.fmax.reduce(values, axis=1)[rows], values.sum(axis=1)[rows]
    rows = np.random.default_rng(0).permutation(rows[np.lexsort(contents)])
    turn = pd.Series(rows).groupby(strata[rows]).cumcount().to_numpy()
    return rows[np.argsort(turn, kind="stable")[:_MOST_ROWS]]


def _kernel(values: Matrix, rows: Indices) -> Floats:
    """The products of these rows, once each column is standardised."""
    kernel = np.zeros((len(rows), len(rows)))
    for start in range(0, values.shape[1], _COLUMNS_AT_ONCE):
        block = values[rows, start : start + _COLUMNS_AT_ONCE]
        block = Scaler.fit(block).transform(block)
        kernel += block @ block.T
    return kernel
