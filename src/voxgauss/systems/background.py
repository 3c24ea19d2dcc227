"""The training corpus, as a recipe sees it: bounded in memory whatever its size."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

import numpy as np

from voxgauss._checks import Floats
from voxgauss._jobs import each
from voxgauss.errors import VoxgaussError
from voxgauss.io.audio import read_recording
from voxgauss.io.corpus import Corpus
from voxgauss.systems.bandwidth import lacks_band
from voxgauss.systems.recordings import Features, Recording, Screen
from voxgauss.systems.settings import Settings

Item = TypeVar("Item")
Result = TypeVar("Result")
AnySettings = TypeVar("AnySettings", bound=Settings)

_RECORDINGS_HEARD = 5


class Background(Generic[AnySettings]):
    """A corpus with the settings that turn it into features.

    Attributes:
        own_dims: the width of the user's own features, if the corpus is made of those.
    """

    def __init__(self, corpus: Corpus, settings: AnySettings, screen: Screen) -> None:
        self.corpus, self.settings, self.screen = corpus, settings, screen
        self.recordings = [(entry.speaker, entry.recording) for entry in corpus.entries()]
        first = self.recordings[0][1]
        own = isinstance(first, Features) and first.front_end is None
        self.own_dims: int | None = first.frames.shape[1] if own else None
        # Jobs may travel to a cluster, so they hold this and not the corpus.
        self.features = functools.partial(settings.features, own_dims=self.own_dims)

    def map(
        self, function: Callable[[Features], Result], label: str
    ) -> Iterator[tuple[str, Result]]:
        """Yield (speaker, function(features)) for each good recording, and forget the bad."""
        features, given, good = self.features, self.recordings, []
        jobs = self.screen.map(lambda r: function(features(r)), [r for _, r in given], label)
        for index, result in jobs:
            good.append(given[index])
            yield given[index][0], result
        self.recordings = good

    def frames(self, limit: int) -> Floats:
        """Return at most `limit` frames, (n, D), taken evenly from all recordings."""
        share = max(1, limit // len(self.recordings))
        parts = self.map(lambda features: evenly(features.frames, share), "Features")
        return evenly(np.concatenate([part for _, part in parts]), limit)

    def by_speaker(self) -> dict[str, list[Recording]]:
        grouped: dict[str, list[Recording]] = {}
        for speaker, recording in self.recordings:
            grouped.setdefault(speaker, []).append(recording)
        return grouped

    def map_speakers(
        self,
        function: Callable[[list[Features]], Result],
        label: str,
        speakers: int,
        recordings: int = 8,
    ) -> dict[str, Result]:
        """Return function(a speaker's features), for at most so many speakers and recordings each.

        Call it after `map` or `frames`, which deal with bad recordings.
        """
        grouped = self.by_speaker()
        names, features = spread_out(list(grouped), speakers), self.features
        groups = [spread_out(grouped[name], recordings) for name in names]
        results = each(lambda group: function([features(r) for r in group]), groups, label)
        return dict(zip(names, results, strict=True))

    def require_audio(self, system: str) -> None:
        if self.own_dims:
            raise VoxgaussError(
                f"{system} measures the audio itself and cannot use your own features"
            )


def telephone_band(corpus: Corpus, sample_rate: int) -> bool:
    """Whether most of a few recordings have nothing above 4 kHz for a system of this rate."""
    verdicts = []
    for entry in spread_out(list(corpus.entries()), _RECORDINGS_HEARD):
        if not isinstance(entry.recording, Features):
            with contextlib.suppress(VoxgaussError):  # training will list the bad ones
                samples, original_rate = read_recording(entry.recording, sample_rate)
                verdicts.append(lacks_band(samples, original_rate, sample_rate))
    return 2 * sum(verdicts) > len(verdicts)


def evenly(frames: Floats, count: int) -> Floats:
    """Return at most `count` evenly spaced rows."""
    if len(frames) <= count:
        return frames
    return frames[np.arange(count) * len(frames) // count]


def spread_out(items: Sequence[Item], count: int) -> list[Item]:
    """Return at most `count` evenly spaced items."""
    count = min(count, len(items))
    return [items[i * len(items) // count] for i in range(count)]
