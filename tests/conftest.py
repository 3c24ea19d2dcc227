import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

import voxgauss as vg
from voxgauss import _native, synthetic

settings.register_profile(
    "quick",
    max_examples=25,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "kernels: runs on every kernel build, and in `make sanitize`"
    )
    # A failed bounds check in a kernel has no caller to raise to.
    config.addinivalue_line("filterwarnings", "error::pytest.PytestUnraisableExceptionWarning")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "each_isa" in item.fixturenames:
            item.add_marker("kernels")


@pytest.fixture(scope="session")
def shared():
    """The folder of real speech and reference results. Where it is named, it must exist."""
    named = os.environ.get("VOXGAUSS_SHARED")
    folder = Path(named or Path(__file__).parents[2] / "shared")
    if not (folder / "speech").is_dir():
        (pytest.fail if named else pytest.skip)(f"no real speech in {folder}; set VOXGAUSS_SHARED")
    return folder


@pytest.fixture(scope="session")
def speech(shared):
    """Eight seconds of read speech at 16 kHz, as (samples, rate)."""
    samples, rate = vg.read_audio(shared / "speech/libri20/enroll/ls116/288048/20s-0.ogg")
    samples = samples[: 8 * rate]
    samples.flags.writeable = False
    return samples, rate


@pytest.fixture(params=_native.supported())
def each_isa(request, monkeypatch):
    """Repeat a test on every kernel build that this processor can run."""
    monkeypatch.setattr(_native, "_active", _native.build(request.param))
    return request.param


@pytest.fixture(scope="session")
def voices(tmp_path_factory):
    """Small corpora of synthetic voices, as folders: .background, .enroll and .test."""
    root = tmp_path_factory.mktemp("voices")
    return SimpleNamespace(
        background=synthetic.write_corpus(
            root / "background", synthetic.corpus(24, 2, 4.0, seed=1)
        ),
        enroll=synthetic.write_corpus(root / "enroll", synthetic.corpus(6, 3, 4.0, seed=2)),
        test=synthetic.write_corpus(
            root / "test", synthetic.corpus(6, 3, 4.0, seed=2, first_take=3)
        ),
    )
