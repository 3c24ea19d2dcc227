"""What a process remembers of a database, so that it reads only what has changed."""

from collections.abc import Iterable
from typing import Any

from voxgauss.systems import registry
from voxgauss.systems.background import spread_out
from voxgauss.systems.base import System
from voxgauss.systems.speaker import SpeakerModel
from voxgauss.verifier.calibration import Fit, name_digest
from voxgauss.verifier.database import Tables

_PEERS = 64


class Roster:
    """The database at one revision. Models are read when first needed.

    Attributes:
        names: everyone enrolled, in order.
        peers: those of them who stand for the rest, so that a decision's cost is bounded.
    """

    def __init__(self, tables: Tables, earlier: "Roster | None", known: System[Any] | None) -> None:
        self.state = tables.state()
        held = earlier.system if earlier else known
        self.system: System[Any] = (
            held if held and held.fingerprint == self.state[0] else _stored_system(tables)
        )
        calibration = tables.part("calibration")
        self.fit = None if calibration is None else Fit.from_bytes(calibration, tables.path)
        self.checksums = tables.checksums()
        self.names = list(self.checksums)
        self.peers = (
            _calibrated_peers(self.names, self.fit) if self.fit else fresh_peers(self.names)
        )
        self._models: dict[str, SpeakerModel] = {}
        if earlier:
            self._models = {
                name: model
                for name, model in earlier._models.items()
                if earlier.checksums[name] == self.checksums.get(name)
            }

    def models(self, tables: Tables, names: Iterable[str]) -> dict[str, SpeakerModel]:
        """Return these speakers' models. `tables` must be at this roster's revision."""
        found = {}
        for name in names:
            if name not in self._models:
                if name not in self.checksums:
                    raise tables.unknown(name)
                self._models[name] = tables.speaker(name).model
            found[name] = self._models[name]
        return found


def fresh_peers(names: list[str]) -> list[str]:
    return spread_out(names, _PEERS)


def _calibrated_peers(names: list[str], fit: Fit) -> list[str]:
    """Return the peers of the calibration, with stand-ins for any who have been removed."""
    known = set(fit.peers)
    return sorted(names, key=lambda name: name_digest(name) not in known)[: len(known)]


def _stored_system(tables: Tables) -> System[Any]:
    system = registry.from_bytes(tables.part("system") or b"", tables.path)
    if system.fingerprint != tables.state()[0]:
        raise tables.damaged("its system")
    return system
