"""The default system's settings."""

from dataclasses import dataclass

from voxgauss.systems.default.streams import StreamsFrontEnd
from voxgauss.systems.settings import Count

_FEWEST_SCORES = 20


@dataclass(frozen=True)
class DefaultSettings(StreamsFrontEnd):
    components: int = 64  # in a stream; the first has twice as many
    directions: int = 128  # within-speaker directions shrunk in each stream
    copies: Count = 2  # of the background, through simulated microphones, rooms and noise
    cohort: int = 300  # background speakers kept for adaptive S-norm
    cohort_top: int = 100  # how many of them it uses
    seed: Count = 0

    def top(self, members: int) -> int:
        """Return how many scores adaptive S-norm uses: a third of a small cohort's."""
        return max(min(self.cohort_top, max(members // 3, _FEWEST_SCORES)), 2)
