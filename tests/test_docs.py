"""The manual's examples run, and its links lead somewhere."""

import re
import shutil
from pathlib import Path

import pytest

import voxgauss as vg

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def readers_folder(voices, tmp_path, monkeypatch):
    """A working folder with the corpora and recordings that the examples name."""
    for name, folder in vars(voices).items():
        shutil.copytree(folder, tmp_path / name)
    ana, ben, stranger, *_ = vg.read_corpus(voices.enroll).values()
    for name, takes in {"ana": ana, "ben": ben}.items():
        for number, take in enumerate(takes, 1):
            shutil.copy(take, tmp_path / f"{name}{number}.wav")
    shutil.copy(stranger[0], tmp_path / "stranger.wav")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, readers_folder):
    namespace = {"__name__": "example"}
    for number, code in enumerate(examples(page)):
        script = Path(f"example{number}.py")  # Numba caches only functions that have a file
        script.write_text(code)
        exec(compile(code, script.resolve(), "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_every_public_name_is_in_the_reference():
    reference = (ROOT / "docs/api.md").read_text()
    assert [name for name in vg.__all__ if not re.search(rf"[`.]{name}\b", reference)] == []
