import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import salton

NOTICE = "compiling for this machine"
LOCATE = """
from salton.kernels.arrays import Strings
from salton.index.dictionary import IN_ORDER, locate
print(locate(*Strings.of(["a", "c"]), IN_ORDER, *Strings.of(["c"]))[0])
"""


def run(code, **environment):
    command, environment = [sys.executable, "-c", code], os.environ | environment
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


@pytest.mark.slow
def test_compiling_is_told_and_follows_a_change_to_another_file(tmp_path):
    copy = tmp_path / "salton"
    shutil.copytree(Path(salton.__file__).parent, copy, ignore=shutil.ignore_patterns("*.nb?"))

    def notices():
        done = run(LOCATE, PYTHONPATH=str(tmp_path))
        assert done.stdout == "[1]\n"
        return done.stderr.count(NOTICE)

    assert (notices(), notices()) == (1, 0)
    with (copy / "kernels" / "jit.py").open("a") as callee:
        callee.write("# changed\n")
    assert notices() == 1


@pytest.mark.slow
def test_every_kernel_runs_from_the_cache_without_the_compiler():
    code = "import sys, salton.api.warmup as w; w.run_every_kernel(); print(*sys.modules)"
    run(code)
    done = run(code)
    assert NOTICE not in done.stderr
    assert "numba.np.linalg" not in done.stdout.split()
