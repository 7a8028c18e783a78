from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats

import samplecast as sc
from samplecast.curves.forecasting import Forecast
from samplecast.learners.scaling import Scaler
from samplecast.study.signal_depth import signal_depth
from samplecast.targets.kinds import Classes, Continuous, Survival

ROWS = np.arange(100)


def simulated(components, rows=100, seed=0):
    """600 features from 40 factors of falling strength, and a number that some factors explain."""
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(rows, 40))
    x = factors / np.arange(1, 41) @ rng.normal(size=(40, 600)) + 0.1 * rng.normal(size=(rows, 600))
    y = factors[:, components].sum(axis=1)
    return x.astype(np.float32), y / y.std() + 0.5 * rng.normal(size=rows)


@pytest.mark.parametrize(
    ("target", "labels"),
    [
        (Continuous(), lambda y: y),
        (Classes(("a", "b")), lambda y: 1.0 * (y > 0)),
        (Classes(("a", "b", "c")), lambda y: 1.0 * np.digitize(y, [-0.5, 0.5])),
        (Survival(), lambda y: np.c_[np.exp(y), ROWS % 4 > 0]),
    ],
)
def test_a_signal_in_minor_components_is_deeper(target, labels):
    shallow, deep = (
        signal_depth(x, labels(y), target, ROWS)
        for x, y in map(simulated, (slice(1), slice(8, 20)))
    )
    assert shallow < -0.2 and deep > 0.1


def test_it_is_the_posterior_mean_by_scipys_normal_density():
    x, y = simulated(slice(4), rows=30)
    z = Scaler.fit(x).transform(x).astype(float)
    variances, components = np.linalg.eigh(z @ z.T)
    variances, along, evidence = variances[1:], components[:, 1:].T @ y, []
    for power in (1.5, 1, 0.5):
        signal, densities = 30 * variances**power / (variances**power).sum(), []
        for share in np.linspace(0.02, 0.98, 25):
            shape = share * signal + 1 - share
            deviations = np.sqrt(shape * np.mean(along**2 / shape))
            densities.append(stats.norm.logpdf(along, scale=deviations).sum())
        evidence.append(special.logsumexp(densities))
    expected = special.softmax(evidence) @ [-0.5, 0, 0.5]
    assert 0.05 < abs(expected) < 0.45
    assert signal_depth(x, y, Continuous(), ROWS[:30]) == pytest.approx(expected, abs=0.002)


def test_units_order_and_constant_columns_do_not_matter():
    x, y = simulated(slice(6))
    x[::7, ::5] = np.nan
    plain = signal_depth(x, y, Continuous(), ROWS)
    other = np.c_[1000 * x[:, ::-1] + 5, np.ones(100), np.full(100, np.nan)].astype(np.float32)
    assert signal_depth(other, 1e200 * y, Continuous(), ROWS[::-1]) == pytest.approx(
        plain, abs=2e-3
    )


def test_a_large_cohorts_depth_keeps_its_rare_class_in_any_order():
    x, y = simulated(slice(1), rows=3000)
    y, rows, target = 1.0 * (y > np.quantile(y, 0.997)), np.arange(3000), Classes(("a", "b"))
    orders = (np.random.default_rng(seed).permutation(rows) for seed in range(3))
    (depth,) = {signal_depth(x[order], y[order], target, rows) for order in orders}
    assert depth < -0.2


def test_constant_features_or_labels_say_nothing():
    x, y = simulated(slice(1))
    assert signal_depth(0 * x, y, Continuous(), ROWS) == 0
    assert signal_depth(x, 0 * y, Classes(("a", "b")), ROWS) == 0
    assert signal_depth(x, np.c_[np.exp(y), 0 * y], Survival(), ROWS) == 0


def test_a_study_saves_its_depth_and_expects_more_of_a_deep_signal(tmp_path):
    x, y = simulated(slice(8, 20))
    cohort, options = sc.Cohort(x, y > 0), {"sizes": 6, "repeats": 6, "permutations": 0, "jobs": 1}
    sc.learning_curves(cohort, "ridge", out=tmp_path, **options)
    result = sc.Result.load(tmp_path)
    deep, pilot = result.forecast("ridge"), result.state.facts.pilot
    assert pilot.signal_depth == signal_depth(x, cohort.y, Classes(("a", "b")), ROWS) > 0.2
    shallow = Forecast(deep.curve, replace(pilot, signal_depth=-0.5))
    assert deep.gain(320).value > 1.1 * shallow.gain(320).value


def test_a_patients_further_samples_and_a_test_cohort_do_not_count():
    x, y = simulated(slice(6))

    def depth(cohort, **options):
        options |= {"sizes": [30], "repeats": 1, "permutations": 0, "jobs": 1}
        return sc.learning_curves(cohort, "ridge", **options).state.facts.signal_depth

    again = x + np.random.default_rng(0).normal(0, 0.1, x.shape).astype(np.float32)
    twice = sc.Cohort(np.r_[x, again], np.r_[y, y], group=np.r_[ROWS, ROWS])
    assert depth(twice) == depth(sc.Cohort(x, y)) != 0
    other, labels = simulated(slice(1), seed=1)
    first, second = (depth(sc.Cohort(x, y), test_on=sc.Cohort(other, v)) for v in (labels, y))
    assert first == second != 0
