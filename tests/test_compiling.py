import subprocess
import sys

import numba
import numpy as np
import pytest
import simulated

from samplecast.compiling import compiled

KERNEL = """
from samplecast.compiling import cached

@cached
def double(number):
    return 2 * number

print(double(21))
"""


def test_kernels_run_where_no_folder_is_writable(tmp_path):
    # A file in a folder's place stops even the superuser.
    (blocked := tmp_path / "__pycache__").touch()
    (tmp_path / "kernel.py").write_text(KERNEL)
    places = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    options = {"cwd": tmp_path, "env": simulated.environment(**places), "capture_output": True}
    done = subprocess.run([sys.executable, "kernel.py"], text=True, **options)
    assert done.stdout == "42\n", done.stderr


def test_inner_kernels_serve_several_callers_and_get_no_machine_code_of_their_own():
    @compiled
    def squares(values):
        if not len(values):
            raise ValueError("no values")
        return values * values

    @compiled
    def length(values):
        return np.sqrt(squares(values).sum())

    first = numba.njit(lambda values: length(values))
    second = numba.njit(lambda values: length(values) + squares(values)[0])
    assert (first(np.array([3.0, 4])), second(np.array([3.0, 4]))) == (5, 14)
    with pytest.raises(ValueError, match="no values"):
        second(np.empty(0))
    for kernel in (squares, length):
        (version,) = kernel.overloads.values()
        assert not list(version.library.get_defined_functions())
