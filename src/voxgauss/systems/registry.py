"""The systems by name: training one, and loading one that was saved or shipped."""

import importlib
from pathlib import Path
from typing import Any

from voxgauss._checks import one_of
from voxgauss.errors import blaming
from voxgauss.io import archive
from voxgauss.io.corpus import CorpusSource
from voxgauss.io.files import FilePath, read_model_file
from voxgauss.systems.base import System
from voxgauss.systems.recordings import Screen

SYSTEMS = {
    "default": "default.Default",
    "gmm-ubm": "gmm_ubm.GmmUbm",
    "p2d-clafic": "projected_gmm.Probabilistic2dClafic",
    "gmm": "projected_gmm.PlainGmm",
    "pca-gmm": "projected_gmm.PcaGmm",
    "clafic": "clafic.Clafic",
    "2d-clafic": "clafic.Clafic2d",
    "usm": "usm.USM",
}
SHIPPED = ("wideband", "telephone")


def system_class(name: str) -> type[System[Any]]:
    module, _, attribute = SYSTEMS[one_of(name, "the system", SYSTEMS)].partition(".")
    recipe: type[System[Any]] = getattr(
        importlib.import_module(f"voxgauss.systems.{module}"), attribute
    )
    return recipe


def train(
    name: str, background: CorpusSource, *, skip_bad: bool | Screen = False, **settings: Any
) -> System[Any]:
    """Train the system `name` on speakers other than those who will be enrolled.

    Args:
        background: a folder, a list file or {speaker: recordings}.
        skip_bad: leave out recordings that cannot be used, rather than list them and stop. Pass
            a `Screen` to learn which they were.
    """
    screen = skip_bad if isinstance(skip_bad, Screen) else Screen(skip_bad)
    return system_class(name).train(background, screen, **settings)


def load(source: FilePath = "wideband") -> System[Any]:
    """Return a saved system, or by name a shipped one: "wideband" or "telephone"."""
    path = Path(__file__).parents[1] / "models" / f"{source}.npz" if source in SHIPPED else source
    return from_bytes(read_model_file(path), str(path))


def from_bytes(data: bytes, source: str) -> System[Any]:
    """The inverse of `System.to_bytes`; errors name `source`."""
    header, arrays = archive.unpack(data, "system", source)
    with blaming(source):
        recipe = system_class(header["system"])
        system = recipe(recipe.settings_class.parse(header["settings"]), arrays, header["own_dims"])
        system.fingerprint = header["fingerprint"]  # stays as saved when settings gain fields
    return system
