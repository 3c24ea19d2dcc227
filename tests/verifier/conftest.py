import pytest

import voxgauss as vg
from voxgauss import synthetic


@pytest.fixture(scope="session")
def small_system(voices):
    return vg.train("default", voices.background, components=16, directions=16)


@pytest.fixture(scope="session")
def people():
    """Eight people's six recordings each: enrol with the first three."""
    return synthetic.corpus(8, 6, 4.0, seed=2)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "staff.db"


@pytest.fixture
def verifier(path, small_system, people):
    """A database of the first five people."""
    with vg.Verifier(path, small_system) as opened:
        for name in list(people)[:5]:
            opened.enroll(name, people[name][:3])
        yield opened
