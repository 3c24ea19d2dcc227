"""The default system: supervectors of several cepstral streams, compensated and compared."""

from voxgauss.systems.default.system import Default

__all__ = ["Default"]
