import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import salton

NOTICE = "compiling for this machine"
PACK = """
import numpy
from salton.kernels.bits import pack, unpack
print(unpack(pack(numpy.array([1]))))
"""


def run(code, **environment):
    command, environment = [sys.executable, "-c", code], os.environ | environment
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


@pytest.mark.slow
def test_compiling_is_told_and_follows_a_change_to_another_file(tmp_path):
    copy = tmp_path / "salton"
    shutil.copytree(Path(salton.__file__).parent, copy, ignore=shutil.ignore_patterns("*.nb?"))

    def notices():
        done = run(PACK, PYTHONPATH=str(tmp_path))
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


def test_a_cache_that_names_a_module_of_another_release_is_dropped(tmp_path):
    (tmp_path / "uses.py").write_text(
        "from salton.kernels.jit import kernel\n@kernel\ndef first(pair):\n    return pair[0]\n"
    )
    for module in ("old", "new"):
        (tmp_path / f"{module}.py").write_text(
            "from typing import NamedTuple\nclass Pair(NamedTuple):\n    a: int\n    b: int\n"
        )
        code = f"import uses, {module}; print(uses.first({module}.Pair(1, 2)))"
        assert run(code, PYTHONPATH=str(tmp_path)).stdout == "1\n"
        (tmp_path / f"{module}.py").unlink()
