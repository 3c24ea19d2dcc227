"""What a system is given: audio or features, one recording or thousands."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

from numpy.typing import ArrayLike, NDArray

from voxgauss._checks import Floats, as_frames, native, number, require_finite
from voxgauss._jobs import each
from voxgauss.errors import NoSpeechError, VoxgaussError
from voxgauss.io.audio import Audio

Item = TypeVar("Item")
Result = TypeVar("Result")


class Features:
    """The speech frames of one recording, (n, D): a system's, or your own.

    Args:
        speech_seconds: how much speech they hold; by default 10 ms a frame.
        extras: other arrays that a system measures, such as pitch.
    """

    def __init__(
        self,
        frames: ArrayLike,
        speech_seconds: float | None = None,
        extras: Mapping[str, NDArray[Any]] | None = None,
    ) -> None:
        self.frames: Floats = native(as_frames(frames))
        if len(self.frames) == 0:
            raise NoSpeechError("the features have no frames")
        require_finite(self.frames, "the feature array")
        seconds = len(self.frames) / 100 if speech_seconds is None else speech_seconds
        self.speech_seconds = number(seconds, "speech_seconds")
        self.extras = dict(extras or {})
        self.front_end: str | None = None  # what made them; None for the user's own

    def __len__(self) -> int:
        return len(self.frames)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return self.frames.astype(dtype or self.frames.dtype, copy=bool(copy))

    def __repr__(self) -> str:
        return f"<Features {self.frames.shape}, {self.speech_seconds:.1f} s of speech>"


Recording: TypeAlias = Audio | Features


class Screen:
    """Runs a job on many recordings, and reports all the bad ones rather than the first.

    Attributes:
        skipped: with `skip_bad`, the message of each recording that was left out.
    """

    def __init__(self, skip_bad: bool = False) -> None:
        self.skip_bad = skip_bad
        self.skipped: list[str] = []

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], label: str
    ) -> Iterator[tuple[int, Result]]:
        """Yield (index, result) for each good item. After the last, raise for any bad ones."""

        def attempt(item: Item) -> Result | VoxgaussError:
            try:
                return function(item)
            except VoxgaussError as error:
                return type(error)(*error.args)  # without the traceback, which holds the audio

        errors = []
        for index, result in enumerate(each(attempt, items, label)):
            if isinstance(result, VoxgaussError):
                errors.append(result)
            else:
                yield index, result
        if errors and (not self.skip_bad or len(errors) == len(items)):
            raise combined(errors)
        self.skipped = list(dict.fromkeys([*self.skipped, *map(str, errors)]))


def combined(errors: Sequence[VoxgaussError]) -> VoxgaussError:
    """Return one error that lists them all, a line each."""
    if len(errors) == 1:
        return errors[0]
    kind = NoSpeechError if all(isinstance(e, NoSpeechError) for e in errors) else VoxgaussError
    lines = dict.fromkeys(map(str, errors))
    return kind("\n  ".join([f"{len(errors)} recordings cannot be used:", *lines]))
