"""What the command does through Python, and its batches."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sasdata
from support import COMMAND

EXAMPLES = Path(sasdata.__file__).parent / "example_data"
Q = np.geomspace(4e-3, 0.1, 30)

pytestmark = pytest.mark.skipif(not COMMAND.exists(), reason="the command is not built")


def run(folder, line, status=0, python=sys.executable):
    environment = os.environ | {"NDGPU_PYTHON": python}
    done = subprocess.run([COMMAND, "fit", *line.split()], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


def save(path, intensity):
    np.savetxt(path, np.transpose([Q, intensity, 0.01 * intensity]))


def test_a_plugin_runs_and_no_file_that_was_not_named(tmp_path):
    save(tmp_path / "data.txt", 7 / (1 + (40 * Q) ** 2) + 0.1)
    table = 'print("hello")\nparameters = [["size", "Ang", 20, [0, 1e3], "", ""]]\n'
    (tmp_path / "mine.py").write_text(table + 'Iq = "return 1 / (1 + square(q * size));"')
    for name in "numpy", "sasmodels", "ndgpu", "lorenz":
        (tmp_path / f"{name}.py").write_text("open('ran', 'w')")
    found = json.loads(run(tmp_path, "data.txt -m mine.py --no-search --json").stdout)
    assert found["parameters"]["size"]["value"] == pytest.approx(40, rel=1e-4)
    assert 'did you mean "lorentz"' in run(tmp_path, "data.txt -m lorenz", 1).stderr
    assert "NDGPU_PYTHON" in run(tmp_path, "data.txt -m lorentz", 1, str(tmp_path / "absent")).stderr
    assert not (tmp_path / "ran").exists()


def test_it_reads_what_only_python_can(tmp_path):
    names = "1d_data/FK403_0006_Nika.hdf 2d_data/P123_D2O_30_percent.dat sesans_data/sphere_isis.ses"
    listed = run(EXAMPLES, f"{names} --list").stdout
    assert all(
        text in listed for text in ("118 points of q, I, dI, dq", "pixels of qx, qy", "spin-echo length from 2.6")
    )


def test_a_chain_and_constraints(tmp_path):
    for name, rg in ("a", 30), ("c", 33):
        save(tmp_path / f"{name}.txt", 8 * np.exp(-((Q * rg) ** 2) / 3) + 0.5)
    table = run(tmp_path, "a.txt b.txt c.txt -m guinier --chain -o series", 3).stdout.splitlines()
    assert " 30.0" in table[1] and "failed: cannot read b.txt" in table[2] and " 33.0" in table[3]
    assert (tmp_path / "series.csv").exists() and (tmp_path / "series-rg.png").exists()
    options = "--constrain rg[2]=1.1*rg[1] --fix background[2]=0.5 --weights 1,2 --json"
    found = json.loads(run(tmp_path, f"a.txt c.txt -m guinier -m guinier {options}").stdout)
    assert found["parameters"]["rg[2]"]["value"] == pytest.approx(33, rel=1e-4) and found["curves"][1]["weight"] == 2
