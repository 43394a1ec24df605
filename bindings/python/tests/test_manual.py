"""The manual's examples run, its links and excerpts are true, and the module is described."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import sasdata
from support import COMMAND, ROOT, examples, run_examples

import ndgpu as nd

PAGES = ["README.md", "CHANGELOG.md", *sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))]
# Its code blocks are excerpts of the source, and not programs.
GUIDE = "CONTRIBUTING.md"
COMMANDS = [line for page in PAGES for line in re.findall("^ndgpu .*", "".join(examples(page, "sh")), re.MULTILINE)]
LINK = re.compile(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)")


@pytest.mark.parametrize(
    ("language", "runners", "mention"),
    [
        ("python", "bindings/python/tests/test_*.py", 'run_examples("{}")'),
        ("rust", "src/lib.rs", 'include_str!("../{}")'),
        ("js", "web/tests/*.test.js", '"../../{}"'),
        ("c", "scripts/test-c", '"$root/{}"'),
        ("wgsl", "tests/suite/sas/model_files.rs", 'include_str!("../../../{}")'),
    ],
)
def test_something_runs_every_page_that_has_examples(language, runners, mention):
    source = "".join(path.read_text() for path in ROOT.glob(runners))
    pages = [page for page in PAGES if examples(page, language)]
    assert pages and [page for page in pages if mention.format(page) not in source] == []


def test_no_example_escapes_by_its_label():
    labels = {label for page in PAGES for label in re.findall(r"^ *```(.+)", (ROOT / page).read_text(), re.MULTILINE)}
    assert labels <= {"python", "rust", "js", "c", "wgsl", "sh", "text"}


def prose(path):
    return re.sub(r"^```.*?^```", "", path.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(path):
    headings = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in [GUIDE, *PAGES]:
        for name, anchor in LINK.findall(re.sub(r"`[^`]*`", "", prose(ROOT / page))):
            target = (ROOT / page).parent / name if name else ROOT / page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page}: {name}#{anchor}")
    assert broken == []


def test_the_guides_excerpts_are_in_the_file_that_it_last_linked_to():
    steps = re.findall(r"(.*?)```\w+\n(.*?)```", (ROOT / GUIDE).read_text(), re.DOTALL)
    assert steps
    files = []
    for text, excerpt in steps:
        files += [name for name, _ in LINK.findall(text) if name and not name.endswith(".md")]
        source = " ".join((ROOT / files[-1]).read_text().split())
        for part in re.split(r"^ *\.\.\.$", excerpt, flags=re.MULTILINE):
            assert " ".join(part.split()) in source, files[-1]


def test_the_readmes_example_runs():
    assert run_examples("README.md")["cube"].tolist() == [[37, 54], [81, 118]]


def test_the_tutorial_runs_and_saves_what_it_says(capsys):
    names = run_examples("docs/tutorial.md")
    plain, queued, stepped = names["plain"], names["queued"], names["stepped"]
    assert plain["submissions"] >= 100 > 2 * queued["submissions"]
    assert stepped["dispatches"] < 0.4 * plain["dispatches"]
    printed = capsys.readouterr().out
    assert "\n28.25\n" in printed and len(re.findall(r"^stencil-\w+ +1 ", printed, re.MULTILINE)) == 1


def test_the_examples_for_cupys_users_run():
    names = run_examples("docs/cupy.md")
    np.testing.assert_allclose([names["on_host"], names["lengths"].get()], np.sqrt([[5, 50]] * 2), rtol=1e-6)
    assert names["squares"].tolist() == [[1, 0, 1], [4, 9, 16]] and names["y"].tolist() == [1, 3, 5, 7, 9, 11]


def test_the_fourier_example_runs():
    assert run_examples("docs/fft.md")["power"][50] == pytest.approx(500, rel=1e-4)


def test_the_tuning_example_explains_two_reductions(capsys):
    run_examples("docs/tuning.md")
    assert capsys.readouterr().out.count("reduce {") == 2


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """A folder with the files that the manual's commands name."""
    folder, q = tmp_path_factory.mktemp("commands"), np.geomspace(4e-3, 0.05, 30)
    for name in ("x.npy", "plate.npy"):
        np.save(folder / name, np.eye(16, dtype="f4"))
    shutil.copy(Path(sasdata.__file__).parent / "example_data/1d_data/latex_smeared.xml", folder)
    for name, model in [("silica", "sphere@hardsphere"), ("run_1", "sphere"), ("run_2", "sphere")]:
        model = nd.sas.load_model(model)
        intensity = model.make_kernel(model.make_input([q]))({"radius": 110, "radius_pd": 0.15, "sld": 3.5}).get()
        np.savetxt(folder / f"{name}.txt", np.transpose([q, intensity, 0.01 * intensity]))
    return folder


@pytest.mark.skipif(not COMMAND.exists(), reason="the command is not built")
@pytest.mark.parametrize("line", [line for line in COMMANDS if not line.startswith("ndgpu tune ")])
def test_a_command_runs_and_writes_its_output(line, inputs):
    before, command = set(inputs.iterdir()), shlex.quote(str(COMMAND)) + line.removeprefix("ndgpu")
    printed = subprocess.check_output(["sh", "-c", command], cwd=inputs, text=True)
    written = {path.stem for path in set(inputs.iterdir()) - before}
    assert "latex_usans" in printed if "--list" in line else written
    assert written >= {Path(name).stem for name in re.findall(r" -o (\S+)", line)}


@pytest.mark.skipif(not COMMAND.exists(), reason="the command is not built")
@pytest.mark.parametrize("line", [line for line in COMMANDS if line.startswith("ndgpu tune ")])
def test_a_tuning_command_saves_a_file(line, tmp_path):
    # With no time, it saves the defaults.
    words = shlex.split(re.sub(r"--seconds \d+", "", line), comments=True)
    subprocess.run([COMMAND, *words[1:], "--seconds=0"], env=os.environ | {"NDGPU_TUNING": str(tmp_path)}, check=True)
    assert [path.read_text().splitlines()[0] for path in tmp_path.iterdir()] == ["ndgpu tuning 1"]


def test_the_manuals_examples_run():
    names = run_examples("docs/python.md")
    np.testing.assert_array_equal(names["product"], 2 * np.eye(3))
    np.testing.assert_allclose(np.asarray(names["total"]), (names["host"] ** 2).sum(axis=0), rtol=1e-5)


def test_the_stencil_examples_run():
    names = run_examples("docs/stencils.md")
    assert names["x"].tolist() == [0.5, 2, 3, 2, 0.5] and names["trace"][-1, 0] == names["u"].arr[100, 150] != 0


def test_the_random_examples_run():
    names = run_examples("docs/random.md")
    assert names["first"].tolist() == names["again"].tolist() and abs(names["waits"].mean() - 6) < 0.1


def test_the_scipy_example_runs():
    names = run_examples("docs/scipy.md")
    np.testing.assert_allclose(names["centres"], [(14.5, 19.5), (44.5, 39.5)])


def test_every_public_function_has_a_docstring():
    functions = {name: getattr(nd, name) for name in nd.__all__ if callable(getattr(nd, name))}
    assert [name for name, function in functions.items() if not function.__doc__] == []


def test_the_list_of_what_is_missing_is_fresh():
    page = runpy.run_path(ROOT / "scripts/missing.py")["page"]()
    committed = (ROOT / "docs/missing.md").read_text()
    if f"NumPy {np.__version__}" not in committed:
        pytest.skip("the page compares with the NumPy of scripts/requirements.txt")
    assert page == committed, "run scripts/generate"
