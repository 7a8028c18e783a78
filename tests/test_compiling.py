import subprocess
import sys

import simulated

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
