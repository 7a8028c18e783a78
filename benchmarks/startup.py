"""The first demo, and the commands that train nothing, beside an earlier release.

python benchmarks/startup.py EARLIER_SAMPLECAST

Both releases answer from the same two studies, which the earlier one makes. Compile both first
(`python -m compileall`), as an installation does.
"""

import os
import statistics
import sys
import tempfile
from pathlib import Path

import pandas as pd
from common import SAMPLECAST, cohort_files, measure, screen_files


def side_by_side(title, words, runs=15, is_first_run=False):
    """Median wall seconds. Each run has an empty folder to write in."""
    seconds = {release: [] for release in (EARLIER, SAMPLECAST)}
    for _ in range(runs):
        for release, times in seconds.items():
            os.chdir(folder := tempfile.mkdtemp(dir=scratch))
            if is_first_run:
                os.environ.update(NUMBA_CACHE_DIR=folder, MPLCONFIGDIR=folder)
            times.append(measure(release, *words).seconds)
    before, now = map(statistics.median, seconds.values())
    print(f"| {title} | {before:.2f} | {now:.2f} | {now / before:.2f} |", flush=True)


if __name__ == "__main__":
    EARLIER = Path(sys.argv[1]).absolute()
    responses, cells, drugs = screen_files("gdsc2")
    screen = [responses, "--cells", cells, "--drugs", drugs, "--max-rows", 5000]
    features, labels = cohort_files("rosenwald_dlbcl")
    studies = {
        "screen": [*screen, "--models", "baseline,dgbdt", "--repeats", 5],
        "cohort": [features, "--labels", labels, "--target", "died_3y"],
    }
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        print("| seconds | earlier | now | ratio |\n| --- | ---: | ---: | ---: |")
        side_by_side("The first `demo`", ["demo"], runs=5, is_first_run=True)
        side_by_side("`--help`", ["--help"])
        for kind, options in studies.items():
            measure(EARLIER, kind, *options, "--out", scratch / kind)
            side_by_side(f"`forecast` on a {kind}", ["forecast", scratch / kind])
            side_by_side(f"`report` on a {kind}", ["report", scratch / kind, "--out", "page"])
        scores = pd.read_csv(scratch / "screen" / "scores.csv").drop(columns="rows")
        scores.query("model == 'dgbdt' and metric == 'mae'").to_csv(scratch / "1.csv", index=False)
        side_by_side("`forecast` on a CSV of one curve", ["forecast", scratch / "1.csv"])
        libraries = "import pandas, pydantic, scipy.special, jinja2, matplotlib.figure"
        least = min(measure(sys.executable, "-c", libraries).seconds for _ in range(7))
        print(f"Importing a report's libraries takes {least:.2f} s.")
        os.chdir(scratch.parent)
