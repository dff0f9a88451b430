"""Install lacli in a new virtual environment, and run it outside the checkout.

    python .ci/check_install.py [REQUIREMENT]

REQUIREMENT can be a git URL. By default, a wheel is built from the checkout.
"""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent

with tempfile.TemporaryDirectory() as name:
    directory = Path(name)
    scripts = directory / "venv" / ("Scripts" if os.name == "nt" else "bin")

    def run_command(*command):
        subprocess.run(command, cwd=directory, check=True)

    if len(sys.argv) > 1:
        requirement = sys.argv[1]
    else:
        run_command(sys.executable, "-m", "build", "--wheel", "--outdir", directory, CHECKOUT)
        (requirement,) = directory.glob("*.whl")
    venv.create(directory / "venv")
    pip = sys.executable, "-m", "pip", "--python", directory / "venv"
    # Compiling every module of the dependencies takes longer than the rest of this check.
    run_command(*pip, "install", "--quiet", "--no-compile", requirement)
    run_command(scripts / "lacli", "--version")
    run_command(scripts / "lacli", "init", "configs")
    for engine in "numpy", "compiled":
        run_command(
            scripts / "lacli", "run", "configs/ca5.yaml", "--engine", engine, "--out", engine
        )
        actual, expected = (
            root / "ca5/curves.csv" for root in (directory / engine, CHECKOUT / "results")
        )
        assert actual.read_bytes() == expected.read_bytes(), f"{engine} differs from results/ca5"
    run_command(scripts / "lacli", "plot", "compiled")
    assert (directory / "compiled/ca5/curves.png").stat().st_size > 10_000
