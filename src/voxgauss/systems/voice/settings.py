"""The settings of `usm`."""

import sys
from dataclasses import dataclass
from typing import Literal

from voxgauss.errors import VoxgaussError
from voxgauss.systems.settings import Count
from voxgauss.systems.voice.front_end import VoiceFrontEnd


@dataclass(frozen=True)
class UsmSettings(VoiceFrontEnd):
    components: int = 128  # of each gender's UBM
    iterations: int = 20
    relevance: float = 16.0
    ubm: Literal["gender", "merged"] = "gender"  # "merged" has no USM and no gender check
    gender_check: bool = True
    family: Literal["nearest", "gender", "none"] = "nearest"
    family_size: int = 2
    prior: Literal["ubm", "family"] = "ubm"
    usm_rule: bool = True  # whether a family's score may stand in for the client's
    norm: Literal["none", "t"] = "none"
    cohort: int = 60  # background speakers for T-norm
    held_out: Count = 16  # background speakers who set the threshold, and train nothing
    background_frames: int = 400_000  # the most that training holds
    seed: Count = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.prior == "family" and self.members < 2:
            raise VoxgaussError("prior=family needs families: ubm=gender, and 2 members or more")

    @property
    def members(self) -> int:
        """The size of a family; 1 means that there are none."""
        if self.ubm == "merged" or self.family == "none":
            return 1
        return sys.maxsize if self.family == "gender" else self.family_size
