"""What long runs rest on: resuming after kills, the cost of bookkeeping, and using more cores.

python benchmarks/dependability.py kills|overhead|cores
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from common import SAMPLECAST, measure, screen_files

import samplecast as sc
from samplecast.demo import simulate_screen


class Logged(sc.Learner):
    """Takes a twentieth of a second, and lists each fit that it starts in $FIT_LOG."""

    def predict(self, data, batch):
        for task in batch:
            with Path(os.environ["FIT_LOG"]).open("a") as log:
                print(task.repeat, task.size, file=log)
            time.sleep(0.05)
            yield sc.Prediction(task, task.y_train.mean() + task.test % task.seed / 1e6)


class Trivial(sc.Learner):
    def predict(self, data, batch):
        for task in batch:
            yield sc.Prediction(task, task.y_train[0] + task.test / 1e6)


def simulated_command(scratch):
    for name, table in simulate_screen(30, 20, 6).items():
        table.to_csv(scratch / f"{name}.csv", index=False)
    os.chdir(Path(__file__).parent)
    responses, cells, drugs = (scratch / f"{name}.csv" for name in ("responses", "cells", "drugs"))
    return [SAMPLECAST, "screen", responses, "--cells", cells, "--drugs", drugs]


def kills(scratch, count=50):
    command = [*simulated_command(scratch), "--models", "dependability:Logged,dgbdt"]
    command += ["--repeats", "120", "--out"]
    rng, saved, again, landed = random.Random(0), set(), 0, Counter()
    for run in range(count + 1):
        os.environ["FIT_LOG"] = str(log := scratch / f"{run}.log")
        log.touch()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([*command, scratch / "killed"], **quiet) as process:
            if run < count:
                # A third of the kills come during start-up, and the rest once fits are under way.
                while run % 3 and not log.stat().st_size and process.poll() is None:
                    time.sleep(0.01)
                time.sleep(rng.uniform(0, 0.8))
                process.kill()
        landed[process.returncode] += 1
        again += len(saved & set(log.read_text().splitlines()))
        if (scratch / "killed/journal/state.json").exists():
            fits = sc.Result.load(scratch / "killed").fits.query("model == 'Logged'")
            saved = {f"{repeat} {size}" for repeat, size in fits[["repeat", "size"]].to_numpy()}
    measure(*command, scratch / "calm")
    first, second = ((scratch / name / "scores.csv").read_bytes() for name in ("killed", "calm"))
    print(f"{landed[-9]} kills; equal scores: {first == second}; saved fits made again: {again}")


def overhead(scratch):
    command = [*simulated_command(scratch), "--models", "dependability:Trivial"]
    sizes = ",".join(map(str, range(200, 400, 2)))
    cost = measure(*command, "--repeats", 1000, "--sizes", sizes, "--out", scratch / "study")
    fits = len(sc.Result.load(scratch / "study").fits)
    print(
        f"{fits:,} fits, each with two trivial predictors: {cost.seconds / fits * 1e3:.2f} ms "
        f"a fit for the whole command, {cost.peak_mb:.0f} MB"
    )
    reopen = "import sys, samplecast; samplecast.Result.load(sys.argv[1]).scores"
    print(f"reopening: {measure(sys.executable, '-c', reopen, scratch / 'study').seconds:.1f} s")


def cores(scratch):
    """The fits alone: start-up and the report use one core, whatever the study's size."""
    screen = sc.Screen(*screen_files("gdsc1"))
    sc.learning_curves(screen, ["dgbdt"], repeats=1, sizes=[100])
    seconds = []
    for jobs in (1, 2):
        start = time.perf_counter()
        sc.learning_curves(screen, ["dgbdt"], repeats=6, jobs=jobs)
        seconds.append(time.perf_counter() - start)
    one, two = seconds
    print(f"one core {one:.1f} s, two cores {two:.1f} s: {one / two:.2f}x")


if __name__ == "__main__":
    cases = {case.__name__: case for case in (kills, overhead, cores)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=cases)
    with tempfile.TemporaryDirectory() as folder:
        cases[parser.parse_args().case](Path(folder))
