"""The compiled kernels: one source, built for each instruction set and chosen at import.

Kernels trust the shapes that they are given. Their callers check them first.
"""

import functools
import importlib
import os
from typing import TYPE_CHECKING, Any

from voxgauss._native.cpu import supported
from voxgauss.errors import VoxgaussError

if TYPE_CHECKING:
    from voxgauss._native import mixtures, predictive, quantized, spectral, supervectors, voice


class Build:
    """The kernel modules of one instruction set, each loaded when first used."""

    def __init__(self, name: str) -> None:
        if name not in supported():
            runnable = ", ".join(supported())
            raise VoxgaussError(f"VOXGAUSS_ISA is {name!r}, but this processor runs {runnable}")
        self.name = name

    if TYPE_CHECKING:
        spectral = spectral
        predictive = predictive
        voice = voice
        quantized = quantized
        supervectors = supervectors
        mixtures = mixtures
        mixtures_double = mixtures
    else:

        def __getattr__(self, attribute: str) -> Any:
            if attribute not in _MODULES:
                raise AttributeError(attribute)
            module = importlib.import_module(f"{__name__}.{_MODULES[attribute]}_{self.name}")
            setattr(self, attribute, module)
            return module


_MODULES = {
    "spectral": "spectral_single",
    "predictive": "predictive_double",
    "voice": "voice_single",
    "quantized": "quantized_single",
    "supervectors": "supervectors_single",
    "mixtures": "mixtures_single",
    "mixtures_double": "mixtures_double",
}
build = functools.cache(Build)
_active = build(os.environ.get("VOXGAUSS_ISA", "").strip().lower() or supported()[-1])


def kernels() -> Build:
    """Return the build in use. Cache what it makes under this key: builds do not mix."""
    return _active


def isa() -> str:
    """Return the name of the kernel build in use: "baseline", "avx2" or "avx512"."""
    return _active.name
