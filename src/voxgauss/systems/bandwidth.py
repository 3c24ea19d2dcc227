"""Keeping telephone-band audio away from a wideband system."""

from voxgauss._checks import Float32
from voxgauss.errors import VoxgaussError


def require_bandwidth(samples: Float32, original_rate: int, sample_rate: int) -> None:
    """Raise if audio, now at `sample_rate`, lacks the band that a system of that rate uses."""
    if original_rate <= 8000 < sample_rate:
        raise VoxgaussError(
            "this is telephone-band audio, but the system is wideband; use the `telephone` "
            "system, or train one with sample_rate=8000"
        )
