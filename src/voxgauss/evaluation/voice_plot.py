"""Pitch and formant tracks over a spectrogram, and the F1-F2 clusters."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from voxgauss._checks import Float32
from voxgauss.dsp.framing import frame
from voxgauss.dsp.pitch import HIGH_HZ
from voxgauss.errors import VoxgaussError
from voxgauss.evaluation.plots import new_figure
from voxgauss.io.audio import Audio, read_recording
from voxgauss.systems.voice.profile import WIDEBAND_RATE, VoiceProfile

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_RECORDINGS = 20
_TOP_HZ = 5500
_RANGE_DB = 55
_WINDOW, _FFT_SIZE, _SHORTEST_HOP = 96, 256, 16  # 6 ms shows formants rather than harmonics
_MOST_COLUMNS = 2000
_PITCH_COLOUR, _FORMANT_COLOUR = "#0072b2", "#d55e00"
_CLUSTER_COLOURS = ("#009e73", "#cc79a7")


def require_room(count: int) -> None:
    if count > MOST_RECORDINGS:
        raise VoxgaussError(f"a plot holds at most {MOST_RECORDINGS} recordings, not {count}")


def draw_voices(voices: Sequence[tuple[str, Audio, VoiceProfile]]) -> "Figure":
    """Return a row of plots for each (title, recording, its profile)."""
    require_room(len(voices))
    figure = new_figure(10, 2.8 * len(voices))
    rows = figure.subplots(len(voices), 2, width_ratios=[3, 1], squeeze=False)
    for (title, recording, profile), (left, right) in zip(voices, rows, strict=True):
        left.set_title(title, loc="left", fontsize="medium", parse_math=False)
        _draw_spectrogram(left, read_recording(recording, WIDEBAND_RATE)[0])
        _draw_tracks(left, profile)
        _draw_clusters(right, profile)
    return figure


def _draw_spectrogram(axes: "Axes", samples: Float32) -> None:
    frames = frame(samples, _WINDOW, max(_SHORTEST_HOP, len(samples) // _MOST_COLUMNS))
    size = np.abs(np.fft.rfft(np.diff(frames), _FFT_SIZE)).T
    decibels = 20 * np.log10(size / (size.max() or 1) + 1e-6)
    extent = (0, len(samples) / WIDEBAND_RATE, 0, WIDEBAND_RATE / 2)
    axes.imshow(
        decibels, "Greys", vmin=-_RANGE_DB, vmax=0, origin="lower", aspect="auto", extent=extent
    )
    axes.set(xlabel="Time (s)", ylim=(0, _TOP_HZ))


def _draw_tracks(axes: "Axes", profile: VoiceProfile) -> None:
    shown = _thinned(profile)
    times, tracks = profile.times[shown], profile.tracks[shown]
    axes.plot(times, tracks[:, 1:], ".", color=_FORMANT_COLOUR, markersize=2.5)
    axes.set_ylabel("F1 to F4 (Hz)", color=_FORMANT_COLOUR)
    pitch = axes.twinx()
    pitch.plot(times, tracks[:, 0], color=_PITCH_COLOUR, linewidth=2)
    pitch.set_ylim(0, 1.1 * HIGH_HZ)
    pitch.set_ylabel("F0 (Hz)", color=_PITCH_COLOUR)


def _draw_clusters(axes: "Axes", profile: VoiceProfile) -> None:
    """Phoneticians' axes: both reversed, so that the vowels lie as they do in the mouth."""
    shown = _thinned(profile)
    tracks, clusters = profile.tracks[shown], profile.clusters[shown]
    for cluster, colour in enumerate(_CLUSTER_COLOURS):
        own, centroid = tracks[clusters == cluster], profile.centroids[cluster]
        axes.plot(own[:, 2], own[:, 1], ".", color=colour, markersize=3, alpha=0.6)
        axes.plot(centroid[2], centroid[1], "X", color=colour, markersize=11, mec="black", zorder=3)
    axes.set(xlabel="F2 (Hz)", ylabel="F1 (Hz)", xlim=(3400, 500), ylim=(1300, 100))
    axes.set_title("Two clusters of F0 to F4", fontsize="medium")


def _thinned(profile: VoiceProfile) -> slice:
    return slice(None, None, 1 + len(profile.times) // _MOST_COLUMNS)
