"""How long the commands that train nothing take, and what the first run pays for compiling.

python benchmarks/startup.py
"""

import os
import statistics
import sys
import tempfile
from pathlib import Path

import pandas as pd
from common import SAMPLECAST, cohort_files, measure, screen_files


def show(title, *command, runs=5):
    seconds = statistics.median(measure(*command).seconds for _ in range(runs))
    print(f"{title}: {seconds:.2f} s", flush=True)


def compiling(title, command, scratch):
    """The same small study twice, starting with an empty cache."""
    first, second = (measure(*command, "--out", scratch / f"{title}-{run}") for run in range(2))
    print(f"compiling for a {title}: {first.seconds - second.seconds:.1f} s", flush=True)


if __name__ == "__main__":
    responses, cells, drugs = screen_files("gdsc2")
    screen = [SAMPLECAST, "screen", responses, "--cells", cells, "--drugs", drugs]
    screen += ["--max-rows", 5000, "--models", "baseline,dgbdt"]
    features, labels = cohort_files("rosenwald_dlbcl")
    cohort = [SAMPLECAST, "cohort", features, "--labels", labels, "--target", "died_3y"]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ["NUMBA_CACHE_DIR"] = str(scratch / "compiled")
        compiling("screen", [*screen, "--repeats", 1], scratch)
        compiling("cohort", [*cohort, "--repeats", 1, "--permutations", 0], scratch)
        show("importing pandas", sys.executable, "-c", "import pandas")
        show("--help", SAMPLECAST, "--help")
        for title, command in {"screen": screen, "cohort": cohort}.items():
            measure(*command, "--out", scratch / title)
            show(f"report on a {title}", SAMPLECAST, "report", scratch / title, runs=3)
            show(f"forecast on a {title}", SAMPLECAST, "forecast", scratch / title, runs=3)
        scores = pd.read_csv(scratch / "screen" / "scores.csv")
        scores.query("model == 'dgbdt' and metric == 'mae'").to_csv(scratch / "1.csv", index=False)
        show("forecast on a CSV of one curve", SAMPLECAST, "forecast", scratch / "1.csv")
