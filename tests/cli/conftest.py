import json
from typing import NamedTuple

import pytest

from voxgauss import cli


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def error(self):
        """The one line of a command that failed as it should."""
        assert (self.status, self.out, len(self.err.splitlines())) == (2, "", 1), self
        assert "unexpected" not in self.err
        return self.err


@pytest.fixture
def voxgauss(capfd):
    """Run a command in this process."""
    return lambda *arguments: Outcome(cli.run([*map(str, arguments)]), *capfd.readouterr())
