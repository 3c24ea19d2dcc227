"""Clocks, thread limits and peak memory."""

import contextlib
import ctypes
import os
import re
import sys
import time
from pathlib import Path

from threadpoolctl import threadpool_limits

import voxgauss as vg

CORES = vg.thread_count()


@contextlib.contextmanager
def cores(count):
    """Hold every library to `count` threads, even those that start their own, as Praat does."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(vg.threads(count))
        stack.enter_context(threadpool_limits(count))
        if count == 1 and hasattr(os, "sched_setaffinity"):
            allowed = os.sched_getaffinity(0)
            stack.callback(os.sched_setaffinity, 0, allowed)
            os.sched_setaffinity(0, [max(allowed)])
        yield


def seconds(job, calls=1):
    """Return the time of one call, as the mean of `calls`."""
    start = time.perf_counter()
    for _ in range(calls):
        job()
    return (time.perf_counter() - start) / calls


def calls_for(job):
    """Return how many calls fill 20 ms, so that a short job is timed with warm caches."""
    return max(1, min(int(0.02 / seconds(job)), 200))


def peak_megabytes(job):
    """Return how far the resident set grows during `job`, its result included. Linux only."""
    if sys.platform != "linux":
        return None

    def status(field):
        return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1])

    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    before = status("VmRSS")
    job()
    return max(status("VmHWM") - before, 0) / 1024
