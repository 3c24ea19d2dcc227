"""The `race` fixture: our call and its peers', alternating, on one thread and then on all."""

import time

import measure
import pytest
import report
import workloads

import voxgauss as vg

_rows = []


def pytest_addoption(parser):
    parser.addoption("--one-thread", action="store_true", help="skip the runs on all cores")


def pytest_configure(config):
    config.addinivalue_line("markers", "headline: in the short run that CI makes")


def pytest_benchmark_update_machine_info(machine_info):
    machine_info["voxgauss"] = _setting()


def pytest_terminal_summary(terminalreporter):
    if _rows:
        terminalreporter.section("voxgauss beside its peers")
        terminalreporter.write_line(report.caption(_setting()))
        terminalreporter.write_line(report.tables(_rows))


def _setting():
    return {"isa": vg.isa(), "cores": measure.CORES, "data": workloads.SOURCE}


@pytest.fixture
def race(benchmark, request):
    """race(work, ours, {peer: job}, target) records the best time of each; returns the row.

    The target is the ratio to the first peer that we aim for. It is reported, never asserted.
    """

    def run(work, ours, peers=None, target=None, *, rounds=5, steps=1, threaded=True):
        peers = peers or {}
        row = benchmark.extra_info
        row.update(section=request.module.SECTION, work=work, target=target)
        with measure.cores(1):
            row["peak_mb"] = measure.peak_megabytes(ours)
            times = {name: [] for name in peers}
            calls = {
                name: measure.calls_for(job) if rounds > 2 else 1 for name, job in peers.items()
            }
            own_calls = measure.calls_for(ours)

            def run_peers():
                for name, job in peers.items():
                    times[name].append(measure.seconds(job, calls[name]))

            benchmark.pedantic(
                lambda: measure.seconds(ours, own_calls), setup=run_peers, rounds=rounds
            )
            row["calls"] = own_calls
            row["seconds"] = benchmark.stats.stats.min / own_calls / steps
            row["peers"] = {name: min(values) / steps for name, values in times.items()}
        if threaded and measure.CORES > 1 and not request.config.getoption("--one-thread"):
            row.update(_on_all_cores(ours, own_calls, peers, calls, rounds, steps))
        _rows.append(row)
        return row

    return run


def _on_all_cores(ours, own_calls, peers, calls, rounds, steps):
    with measure.cores(measure.CORES):
        own = min(measure.seconds(ours, own_calls) for _ in range(rounds + 1))
        theirs = {
            name: min(measure.seconds(job, calls[name]) for _ in range(min(rounds, 3))) / steps
            for name, job in peers.items()
        }
    time.sleep(0.2)  # the peers' BLAS threads spin for a while
    return {"seconds_all": own / steps, "peers_all": theirs}
