"""Pilots drawn from large cohorts, each with the true curve on patients outside it.

    python benchmarks/pilot_corpus.py CACHE [KIND...]

A draw takes one label, sets a pool of patients aside, and measures the true curve on the rest.
Its pilots come from the pool. The learners are called directly, which saves most of the time.
"""

import pickle
import sys
import time
import zlib
from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from common import DATA, TWELVE, cohort_files, screen_files

import samplecast as sc
from samplecast.curves.curve import Curve
from samplecast.curves.forecasting import MIN_SIZES
from samplecast.curves.scale import Scale
from samplecast.features import FeatureTable
from samplecast.models.enet.learner import TunedElasticNet
from samplecast.models.forest.learner import Forest
from samplecast.models.genes.learner import GeneClassifiers
from samplecast.models.ridge.learner import BlendedRidge
from samplecast.protocols.pilot import Pilot
from samplecast.study.signal_depth import signal_depth
from samplecast.targets.kinds import Classes, Continuous, Survival
from samplecast.targets.metrics import METRICS, score

#: The number of draws of each kind of pilot.
DRAWS = {
    **{"ordinary": 104, "derived": 520, "far": 234, "rare": 120, "survival": 196, "numeric": 124},
    **{"several": 230, "external": 182, "sites": 100, "hospitals": 22, "small": 49, "noise": 260},
    **{"large": 20, "twelve": 70, "others": 9},
}
#: With further draws of the scarcest kinds, which are tested on and never trained on.
TESTED_DRAWS = DRAWS | {
    "large": 220,
    "small": 200,
    "hospitals": 120,
    "ordinary": 184,
    "far": 454,
    "survival": 364,
}
#: Each cohort's labels of two classes and, after the bar, of more.
LABELS = {
    "metabric_breast": "er her2_gain grade_2_vs_3 lymph_node lobular_vs_ductal tp53_mutated "
    "pik3ca_mutated died_5y | grade pam50_claudin site",
    "tcga_breast_rnaseq": "er pgr her2 lobular_vs_ductal tp53_mutated pik3ca_mutated late_stage |",
    "tcga_lung_rnaseq": "tp53_mutated late_stage sex died_3y |",
    "tcga_glioma_rnaseq": "idh1_mutated tp53_mutated grade_2_vs_3 sex |",
    "tcga_kidney_rppa": "clear_cell high_grade late_stage sex died_3y | cancer_type",
    "tcga_pancancer_mirna": "lung_squamous_vs_adeno late_stage sex died_3y | cancer_type",
    "tcga_breast": "er luminal_a_vs_b | subtype",
    "scanb_breast": "pgr her2 grade_2_vs_3 luminal_a_vs_b lymph_node | grade pam50",
    "nki_breast": "metastasis died lymph_node | grade",
    "platelets_rnaseq": "cancer | cancer_type",
    "rosenwald_dlbcl": "gcb_vs_other died | subgroup",
}
CLINICAL = ["support", "rhc", "framingham", "nwtco", "leukaemia", "trace"]
CELL_LINES = ["gdsc1", "ctrp"]
LARGE = ["metabric_breast", "tcga_pancancer_mirna"]
#: Labels that METABRIC shares with other cohorts.
EXTERNAL = {
    "scanb_breast": "grade_2_vs_3 lymph_node os",
    "tcga_breast_rnaseq": "er tp53_mutated pik3ca_mutated lobular_vs_ductal os",
}
#: Cohorts are left out of training in these folds.
FOLDS = {
    "metabric": ["metabric_breast"],
    "mirna": ["tcga_pancancer_mirna"],
    "breast": ["tcga_breast_rnaseq", "tcga_breast"],
    "kidney": ["tcga_kidney_rppa"],
    "lung": ["tcga_lung_rnaseq", "tcga_glioma_rnaseq"],
    "scanb": ["scanb_breast"],
    "others": ["nki_breast", "platelets_rnaseq", "rosenwald_dlbcl", *CELL_LINES],
    "clinical": CLINICAL,
}
_FOLD = {cohort: fold for fold, cohorts in FOLDS.items() for cohort in cohorts}
_SHARING = {("mirna", fold) for fold in ("breast", "kidney", "lung", "external")}
_SHARING |= {("external", fold) for fold in ("metabric", "breast", "scanb")}
SCORED_BY = {
    "classes": ["aac", "error_rate", "brier"],
    "survival": ["cindex"],
    "values": ["mae", "r2", "pearson"],
}
MARGIN, MOST_GENES, MOST_TESTED, FEWEST_TESTED = 20, 1500, 600, 80
FEWEST_AT_A_SITE = 10
MULTIPLES = np.array([0.5, 1, 2, 4, 8, 16, 20])


class Population(NamedTuple):
    cohort: str
    label: str
    x: np.ndarray
    y: np.ndarray
    target: object
    #: Whether each row belongs to the external cohort, on which all fits are scored.
    external: np.ndarray | None = None
    #: Each row's fold of sites, where those take turns to be tested on.
    site: np.ndarray | None = None

    def take(self, rows):
        return self._replace(x=self.x[rows], y=self.y[rows])


@cache
def tables(cohort):
    """The features, and a table of labels for the same rows."""
    if cohort in CLINICAL:
        table = pd.read_parquet(DATA / "clinical" / f"{cohort}.parquet")
        x = pd.get_dummies(table.drop(columns=["time", "event"]), dtype=float)
        return x.fillna(x.median()), table[["time", "event"]].add_prefix("os_")
    if cohort in CELL_LINES:
        responses, cells = map(pd.read_parquet, screen_files(cohort)[:2])
        x = cells.set_index("cell").select_dtypes("number")
        auc = responses.pivot_table("auc", "cell", "drug", observed=True).reindex(x.index)
        return x, auc.loc[:, auc.count() >= auc.count().quantile(0.7)]
    features, labels = cohort_files(cohort)
    x = pd.read_parquet(features).set_index("sample")
    if cohort == "platelets_rnaseq":  # The only one of raw counts.
        x = np.log2(1e6 * x.div(x.sum(axis=1), axis=0) + 1)
    return x, pd.read_csv(labels)


def labelled(cohort, label, values, rng, without=()):
    """A population with these labels: text, numbers, or times and events."""
    values = pd.DataFrame(values)
    known, x = values.notna().all(axis=1).to_numpy(), tables(cohort)[0].drop(columns=list(without))
    x = x.to_numpy(np.float32)[known][:, np.sort(rng.permutation(x.shape[1])[:MOST_GENES])]
    y = values[known].to_numpy()
    if y.shape[1] == 2:
        target = Survival()
    elif y.dtype.kind == "f":
        y, target = y[:, 0], Continuous()
    else:
        names, y = np.unique(y[:, 0], return_inverse=True)
        target = Classes(tuple(map(str, names)))
    return Population(cohort, label, np.ascontiguousarray(x), y.astype(float), target)


def column(cohort, label):
    """A label's column, or an endpoint's time and event."""
    labels = tables(cohort)[1]
    return labels[label] if label in labels else labels.filter(regex=f"^{label}_")


def in_turn(choices, draw):
    return choices[np.random.default_rng(0).permutation(len(choices))[draw % len(choices)]]


def named(cohorts, part):
    return [(name, label) for name in cohorts for label in LABELS[name].split("|")[part].split()]


def two_classes(draw, rng, cohorts=tuple(LABELS)):
    cohort, label = in_turn(named(cohorts, 0), draw)
    return labelled(cohort, label, column(cohort, label), rng)


def number(draw, rng, cohorts=(*list(LABELS)[:8], *CELL_LINES, *CELL_LINES, "support", "rhc")):
    """A drug's response, the patient's age, or one feature with some noise added."""
    cohort = in_turn(cohorts, draw)
    x, labels = tables(cohort)
    if cohort in CELL_LINES or ("age_years" in labels and rng.random() < 0.3):
        label = rng.choice(labels.columns) if cohort in CELL_LINES else "age_years"
        return labelled(cohort, label, labels[label].astype(float), rng)
    label = rng.choice(x.columns[x.nunique() > 20])
    noise = rng.normal(0, rng.uniform(0, 1.2) * x[label].std(), len(x))
    return labelled(cohort, label, x[label] + noise, rng, without=[label])


def cut(population, rng):
    above = population.y > np.quantile(population.y, rng.uniform(0.25, 0.75))
    return population._replace(y=1.0 * above, target=Classes(("low", "high")))


def far(draw, rng):
    if draw % 3:
        return two_classes(draw - draw // 3, rng, LARGE)
    return cut(number(draw // 3, rng, (*LARGE, "support", "rhc")), rng)


def large(draw, rng):
    cohorts = (*LARGE, "tcga_pancancer_mirna", "support", "rhc")
    if draw % 4 == 1:
        cohort = in_turn((*cohorts, "framingham", "nwtco"), draw // 4)
        return labelled(cohort, "os", column(cohort, "os"), rng)
    return number(draw // 4, rng, cohorts) if draw % 4 == 2 else far(draw, rng)


def rare(draw, rng):
    """The smaller class is thinned to between 8 and 18 in 100."""
    population = two_classes(draw, rng, tuple(LABELS)[:6])
    smaller = population.y == np.bincount(population.y.astype(int)).argmin()
    kept = rng.permutation(np.flatnonzero(smaller))[: int(rng.uniform(0.09, 0.22) * sum(~smaller))]
    return population.take(np.r_[kept, np.flatnonzero(~smaller)])


def survival(draw, rng):
    ends = [
        (cohort, name.removesuffix("_event"))
        for cohort in (*LABELS, *CLINICAL)
        for name in tables(cohort)[1].filter(like="_event")
    ]
    cohort, label = in_turn(ends, draw)
    return labelled(cohort, label, column(cohort, label), rng)


def several(draw, rng):
    """Up to five of the commonest classes."""
    cohort, label = in_turn(named(LABELS, 1), draw)
    values = column(cohort, label)
    common = rng.permutation(values.value_counts().loc[lambda n: n >= 35].index[:12])
    return labelled(cohort, label, values.where(values.isin(common[: rng.integers(3, 6)])), rng)


def external(draw, rng):
    """METABRIC and another cohort, either way round, with each gene standardised within each."""
    other, label = in_turn([(c, label) for c in EXTERNAL for label in EXTERNAL[c].split()], draw)
    cohorts = [other, "metabric_breast"][:: rng.choice([1, -1])]
    genes = tables(other)[0].columns.intersection(tables("metabric_breast")[0].columns)
    parts = [labelled(name, label, column(name, label), rng) for name in cohorts]
    known = (pd.DataFrame(column(name, label)).notna().all(axis=1).to_numpy() for name in cohorts)
    x = [tables(name)[0].loc[rows, genes] for name, rows in zip(cohorts, known, strict=True)]
    x = pd.concat((part - part.mean()) / part.std() for part in x).to_numpy(np.float32)
    y, is_external = (
        np.concatenate([part.y for part in parts]),
        np.arange(len(x)) >= len(parts[0].y),
    )
    return parts[0]._replace(x=np.ascontiguousarray(x), y=y, external=is_external)


def sites(draw, rng, cohorts=tuple(LABELS)[:6], more=()):
    """METABRIC's five sites, or TCGA's hospitals in five folds."""
    cohort, label = in_turn([*named(cohorts, 0), *more], draw)
    values, labels = pd.DataFrame(column(cohort, label)), tables(cohort)[1]
    site = labels["site"] if "site" in labels else labels["sample"].str.split("-").str[1]
    site = pd.factorize(site[values.notna().all(axis=1)])[0]
    folds = rng.permutation(max(site) + 1)[site] % 5
    return labelled(cohort, label, values, rng)._replace(site=folds)


def hospitals(draw, rng):
    """Two of those folds are a fixed test set."""
    cohorts = tuple(LABELS)[2:6]
    population = sites(draw, rng, cohorts, [(cohort, "os") for cohort in cohorts])
    return population._replace(external=population.site < 2, site=None)


def any_target(draw, rng):
    return (two_classes, two_classes, two_classes, survival, number)[draw % 5](draw, rng)


def noise(draw, rng):
    population = any_target(draw, rng)
    return population._replace(y=rng.permutation(population.y))


POPULATIONS = {
    **{"ordinary": two_classes, "twelve": two_classes, "numeric": number},
    **{"small": any_target, "sites": sites, "hospitals": hospitals},
    "others": lambda draw, rng: (two_classes, survival, number)[draw % 3](draw // 3, rng),
    "derived": lambda draw, rng: cut(number(draw, rng), rng),
    **{kind.__name__: kind for kind in (far, large, rare, survival, several, external, noise)},
}


def stratified(rows, population, rng):
    """These rows in a random order, each beginning of which has their proportions."""
    rows = rng.permutation(rows)
    strata = population.target.strata(population.y[rows])
    place = np.empty(len(rows))
    for stratum in np.unique(strata):
        own = strata == stratum
        place[own] = (np.arange(own.sum()) + 0.5) / own.sum()
    return rows[np.argsort(place, kind="stable")]


def curves(population, learners, rows, repeats_at, rng, test, trained=False):
    """By model and metric, scores with a row for each size and a column for each repeat."""
    x, y, target = population[2:5]
    names = [str(i) for i in range(max(x.shape))]
    table = FeatureTable(names[: len(x)], names[: x.shape[1]], x, pd.DataFrame())
    data, metrics = sc.CohortFeatures(table, target), [METRICS[m] for m in SCORED_BY[target.kind]]
    shape = (len(repeats_at), max(repeats_at.values()))
    found = defaultdict(lambda: np.full(shape, np.nan, np.float32))
    for learner in learners.values():
        learner.prepare(data)
    for repeat in range(shape[1]):
        order, tasks = stratified(rows, population, rng), {}
        if population.site is not None:
            test = rows[population.site[rows] == repeat % 5]
            order = stratified(np.setdiff1d(rows, test), population, rng)
        for row, (size, repeats) in enumerate(repeats_at.items()):
            if repeat < repeats and (test is None or len(test) >= FEWEST_AT_A_SITE):
                train, tested = order[:size], (order[size:] if test is None else test)[:MOST_TESTED]
                task = sc.Task(
                    repeat, size, 0, train, train[:0], tested, y[train], y[:0], train[:40]
                )
                tasks[task] = row, target.held_out(y, tested), target.held_out(y, train[:40])
        for family, learner in learners.items():
            for made in learner.predict(data, sc.Batch(list(tasks))) if tasks else ():
                (row, tested, seen), model = tasks[made.task], made.model or family
                for name, value in score(metrics, tested, made.values, made.ranking).items():
                    found[model, name][row, repeat] = value
                if trained and repeat < 3:
                    fitted = score(metrics, seen, made.train_values, made.train_ranking)
                    for name, value in fitted.items():
                        found[model, f"train_{name}"][row, repeat] = value
    return dict(found)


def events(target, y):
    """The events, or the members of the smallest class. Every number counts as one."""
    counts = np.bincount(target.strata(y), minlength=2 if y.ndim == 2 else len(target.classes))
    return int(counts[-1] if y.ndim == 2 else counts.min())


def pilots_of(kind, draw):
    rng = np.random.default_rng([zlib.crc32(kind.encode()), draw])
    population = POPULATIONS[kind](draw, rng)
    y, target, learners = population.y, population.target, {"ridge": BlendedRidge()}
    if kind == "twelve" or (kind == "noise" and draw % 5 == 0):
        twelve = {f"{m}-{top}": (m, top) for m in TWELVE["models"] for top in TWELVE["top"]}
        learners["twelve"] = GeneClassifiers(twelve)
    if kind == "others":
        learners |= {"enet": TunedElasticNet(), "forest": Forest(trees=30)}
    is_external = population.external is not None
    apart = population.external if is_external else np.zeros(len(population.y), bool)
    rows, others = (rng.permutation(np.flatnonzero(side)) for side in (~apart, apart))
    size = min(int(rng.choice(PATIENTS.get(kind, _USUAL_PATIENTS))), len(rows) // 35 * 10)
    if size < (30 if kind == "small" else 50):
        return []
    largest = size if is_external else size - min(MARGIN, max(size - 25, 10))
    # The pool leaves patients enough for the truth, where the cohort has them.
    spare = len(rows) - (20 if kind == "far" else 4) * largest - 150
    pool, rest = np.split(rows, [max(min(spare, max(2 * size, 400)), size)])
    test_pool, test_rest = np.split(others, [len(others) // 3])
    most_trained = len(rest) - FEWEST_TESTED
    if population.site is not None:
        most_trained = len(rest) - np.bincount(population.site[rest]).max()

    true_sizes = np.round(MULTIPLES * largest).astype(int)
    true_sizes = true_sizes[true_sizes <= min(most_trained, 1600)]
    true_sizes = true_sizes[: {"far": 7, "noise": 4, "others": 4, "twelve": 4}.get(kind, 5)]
    if len(true_sizes) < 2:
        return []
    # Fits are dear at large sizes, and scores are noisy where few patients are left to test on.
    repeats = np.maximum(2400 // true_sizes, 3000 // (len(rest) - true_sizes)).clip(4, 24)
    repeats = {"others": repeats // 2 + 1, "sites": (repeats + 4) // 5 * 5}.get(kind, repeats)
    if kind == "large" and draw >= DRAWS[kind]:
        # Their gains are so small that the noise of 4 repeats would pass for misses.
        repeats[:] = 32
    repeats_at = dict(zip(true_sizes.tolist(), repeats.tolist(), strict=True))
    truth = curves(population, learners, rest, repeats_at, rng, test_rest if is_external else None)
    about = {"kind": kind, "draw": draw, "cohort": population.cohort, "label": population.label}
    about |= {"size": size, "target": target.kind, "true_sizes": true_sizes, "truth": truth}
    about |= {"features": population.x.shape[1], "outside": len(rest)}

    pilots = []
    for _ in range(min(round(3 * len(pool) / size) - 2, 4)):
        draws = (rng.permutation(pool)[:size] for _ in range(20))
        fewest, most = (8, 15) if kind == "rare" else (5, size)
        usable = (own for own in draws if fewest <= events(target, y[own]) <= most)
        if (own := next(usable, None)) is None:
            continue
        test = rng.permutation(test_pool)[: rng.choice([40, 70, 120])] if is_external else None
        last = largest
        repeats = 5 if kind in ("large", "others") else rng.choice([6, 10, 14, 25], p=_REPEATS)
        if population.site is not None:
            last, repeats = size - np.bincount(population.site[own]).max(), 10
        sizes = np.linspace(MARGIN, last, 13 if size == 100 and kind != "others" else 7)
        if kind in ("large", "small") or last < 2 * MARGIN:
            sizes = np.geomspace(*((MARGIN, last, 14) if kind == "large" else (10, last, 7)))
        repeats_at = dict.fromkeys(sizes.round().astype(int).tolist(), int(repeats))
        scores = curves(population, learners, own, repeats_at, rng, test, trained=True)
        labels = {"events": events(target, y[own]), "classes": len(target.classes), "y": y[own]}
        labels["signal_depth"] = signal_depth(population.x, y, target, own)
        if is_external:
            labels |= {"test_size": len(test), "test_events": events(target, y[test])}
        pilots.append(about | labels | {"sizes": np.array(list(repeats_at)), "scores": scores})
    return pilots


_USUAL_PATIENTS = [60, 70, 80, 100, 100, 100, 120, 160, 240]
PATIENTS = {
    **{"ordinary": [100], "far": [100], "rare": [60, 70, 80, 100, 100], "small": [30, 36, 42, 50]},
    **{"large": [300, 400, 600, 800], "sites": [100, 120, 160], "twelve": [60, 80, 100, 100, 120]},
    "others": [60, 80, 100],
}
_REPEATS = [0.25, 0.35, 0.25, 0.15]


def corpus(folder, kinds=tuple(DRAWS), draws=DRAWS):
    """Every pilot of these kinds. Draws that the folder lacks are made."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    wanted = [(draw / draws[kind], kind, draw) for kind in kinds for draw in range(draws[kind])]
    for _, kind, draw in sorted(wanted):
        path = Path(folder) / f"pilots-{kind}-{draw}.pickle"
        if not path.exists():
            start = time.process_time()
            path.write_bytes(pickle.dumps(pilots_of(kind, draw)))
            print(f"{kind} {draw}: {time.process_time() - start:.1f} s", flush=True)
        yield from pickle.loads(path.read_bytes())


def as_study(pilot, metric):
    """The pilot's `Pilot` and each model's `Curve`, as a study of it would have them."""
    # A study counts at least one event in its test set.
    tested = (pilot["test_size"], max(pilot["test_events"], 1)) if "test_size" in pilot else ()
    events = None if pilot["target"] == "values" else pilot["events"]
    design = {"classes": pilot["classes"], "folds": 5 * (pilot["kind"] == "sites")}
    design["signal_depth"] = pilot["signal_depth"]
    stated = Pilot(pilot["size"], "samples", pilot["target"], events, *tested, **design)
    found = {}
    for (model, name), scores in pilot["scores"].items():
        if name == metric:
            errors, trained = as_errors(scores, name), pilot["scores"][model, f"train_{name}"]
            trained = pd.DataFrame(as_errors(trained[:, :3], name)).mean(axis=1).to_numpy()
            sizes, repeats = pilot["sizes"].astype(float), np.arange(errors.shape[1])
            curve = Curve(Scale(METRICS[name]), sizes, errors, repeats, trained)
            if (curve.counts > 0).sum() >= MIN_SIZES:
                found[model] = curve.take(curve.counts > 0)
    return stated, found


def as_errors(scores, metric):
    return np.maximum(Scale(METRICS[metric]).error(scores.astype(float)), 0)


def true_errors(pilot, model, metric):
    """The median error at each of the `true_sizes`."""
    return np.nanmedian(as_errors(pilot["truth"][model, metric], metric), axis=1)


def with_repeats(curves, count):
    """The same curves from their first repeats. One with too few sizes then is left out."""
    fewer = {
        model: replace(curve, errors=curve.errors[:, :count], repeats=curve.repeats[:count])
        for model, curve in curves.items()
    }
    return {m: c.take(c.counts > 0) for m, c in fewer.items() if (c.counts > 0).sum() >= MIN_SIZES}


def fold_of(pilot):
    return "external" if pilot["kind"] == "external" else _FOLD[pilot["cohort"]]


def is_apart(fold, other):
    """Whether two folds have no patient in common. The miRNA cohort spans all of TCGA."""
    return fold != other and (fold, other) not in _SHARING and (other, fold) not in _SHARING


if __name__ == "__main__":
    print(f"{len(list(corpus(sys.argv[1], sys.argv[2:] or DRAWS, TESTED_DRAWS))):,} pilots")
