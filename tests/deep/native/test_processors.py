"""The engine compiled for other processors. Each runs some of the tests in a process with its own cache."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SCRIPT = """
import sys, numba, pytest, unittest.mock
with unittest.mock.patch.object(numba.config, "CPU_FEATURES", "{features}"):  # for the width alone
    import rlcore.deep.native.vectors
status = pytest.main(sys.argv[1:])
from rlcore.deep.native import elementwise, matmul
assert elementwise.WIDTH == matmul.WIDTH == {width}
sys.exit(status)
"""
CHOSEN = "matmul or extreme or approximations or adam or sum or amax or dot or index or writing or convolution"


def run_tests(cache, width, features, **variables):
    files = HERE / "test_matmul.py", HERE / "test_operators.py"
    command = [
        sys.executable,
        "-c",
        SCRIPT.format(features=features, width=width),
        *files,
        "-k",
        CHOSEN,
        "-qx",
        "--tb=short",
    ]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)} | variables
    done = subprocess.run(
        [*command, "-p", "no:cacheprovider"], cwd=HERE.parents[2], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert any(cache.rglob("*.nbc"))


@pytest.mark.skipif(platform.machine().lower() not in ("x86_64", "amd64"), reason="needs an x86 processor")
def test_with_avx2(tmp_path):
    run_tests(tmp_path, 8, "+avx2", NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES="+avx2,+fma")


def test_with_vectors_as_wide_as_those_of_avx512(tmp_path):
    """Where registers are narrower, LLVM splits each vector over several."""
    run_tests(tmp_path, 16, "+avx512f")
