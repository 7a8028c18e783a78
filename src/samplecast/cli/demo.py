"""The `demo` command. Half of a first run is compiling, which only processes can share out."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from samplecast.cli.options import option
from samplecast.cli.studies import show_study

# A helper is too short-lived to gain from collecting its garbage, or from an orderly exit.
_HELPER = """
import gc, os, pathlib, sys
gc.disable()
from samplecast import demo
getattr(demo, sys.argv[1])(*map(pathlib.Path, sys.argv[2:]))
os._exit(0)
"""


def demo(
    out: Annotated[Path, option("Where to write. Default: samplecast-demo.", "DIR")] = Path(
        "samplecast-demo"
    ),
) -> None:
    """Try it out, on a real breast-cancer cohort and a simulated drug screen."""
    with meanwhile("compile_boosting") as compiled, meanwhile("start_screen", out) as started:
        from samplecast.demo import breast_cancer, simulated_screen

        show_study(lambda: breast_cancer(out / "breast-cancer"))
        print()
        compiled()
        started()
    # What a helper left undone is done here, where any error is explained.
    show_study(lambda: simulated_screen(out))


@contextmanager
def meanwhile(function: str, *paths: Path) -> Iterator[Callable[[], int]]:
    """Call a function of `samplecast.demo` in another process. Gives the way to wait for it."""
    command = [sys.executable, "-P", "-c", _HELPER, function, *map(str, paths)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            yield process.wait
        finally:
            process.kill()
