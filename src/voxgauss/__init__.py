"""Fast classical speaker verification.

Each name is imported when it is first used, so a program pays only for what it calls.
"""

import importlib
from typing import TYPE_CHECKING

from voxgauss._native import isa
from voxgauss._threads import thread_count, threads
from voxgauss.errors import NoSpeechError, VoxgaussError

if TYPE_CHECKING:
    from voxgauss.dsp.formants import formants
    from voxgauss.dsp.framing import frame, preemphasize
    from voxgauss.dsp.lpc import autocorrelation, levinson, lpc_to_cepstrum, lpcc
    from voxgauss.dsp.mfcc import mfcc
    from voxgauss.dsp.pitch import pitch
    from voxgauss.dsp.speech import detect_speech
    from voxgauss.dsp.stream import FeatureStream
    from voxgauss.dsp.trajectories import add_deltas, normalize, rasta, warp
    from voxgauss.evaluation import evaluate
    from voxgauss.gmm.kmeans import kmeans
    from voxgauss.gmm.llr import llr
    from voxgauss.gmm.model import GMM
    from voxgauss.gmm.statistics import Stats
    from voxgauss.io.audio import read_audio
    from voxgauss.io.corpus import read_corpus
    from voxgauss.scoring import metrics
    from voxgauss.scoring.normalization import as_norm, s_norm, t_norm, z_norm
    from voxgauss.subspace import Subspace
    from voxgauss.systems.base import System
    from voxgauss.systems.recordings import Features
    from voxgauss.systems.registry import load, train
    from voxgauss.systems.speaker import SpeakerModel
    from voxgauss.systems.voice.profile import describe_voice
    from voxgauss.verifier import Verifier

__version__ = "0.1.0"

_NAMES = {
    "dsp.formants": ["formants"],
    "dsp.framing": ["frame", "preemphasize"],
    "dsp.lpc": ["autocorrelation", "levinson", "lpc_to_cepstrum", "lpcc"],
    "dsp.mfcc": ["mfcc"],
    "dsp.pitch": ["pitch"],
    "dsp.speech": ["detect_speech"],
    "dsp.stream": ["FeatureStream"],
    "dsp.trajectories": ["add_deltas", "normalize", "rasta", "warp"],
    "evaluation": ["evaluate"],
    "gmm.kmeans": ["kmeans"],
    "gmm.llr": ["llr"],
    "gmm.model": ["GMM"],
    "gmm.statistics": ["Stats"],
    "io.audio": ["read_audio"],
    "io.corpus": ["read_corpus"],
    "scoring.metrics": ["metrics"],
    "scoring.normalization": ["as_norm", "s_norm", "t_norm", "z_norm"],
    "subspace": ["Subspace"],
    "systems.base": ["System"],
    "systems.recordings": ["Features"],
    "systems.registry": ["load", "train"],
    "systems.speaker": ["SpeakerModel"],
    "systems.voice.profile": ["describe_voice"],
    "verifier": ["Verifier"],
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}

__all__ = [
    "GMM", "FeatureStream", "Features", "NoSpeechError", "SpeakerModel", "Stats", "Subspace",
    "System", "Verifier", "VoxgaussError", "add_deltas", "as_norm", "autocorrelation",
    "describe_voice", "detect_speech", "evaluate", "formants", "frame", "isa", "kmeans", "levinson",
    "llr", "load", "lpc_to_cepstrum", "lpcc", "metrics", "mfcc", "normalize", "pitch",
    "preemphasize", "rasta", "read_audio", "read_corpus", "s_norm", "t_norm", "thread_count",
    "threads", "train", "warp", "z_norm",
]  # fmt: skip


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'voxgauss' has no attribute {name!r}")
    module = importlib.import_module(f"voxgauss.{_HOMES[name]}")
    value = globals()[name] = module if name == "metrics" else getattr(module, name)
    return value


def __dir__() -> list[str]:
    return __all__
