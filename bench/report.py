"""Turn saved results into the table and chart of docs/speed.md, or compare two runs.

python bench/report.py RESULTS.json [--against EARLIER.json] [--write-docs]
"""

import argparse
import itertools
import json
import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
COLUMNS = [
    "Work",
    "voxgauss",
    "Peer",
    "Ratio",
    "Target",
    "All cores",
    "Ratio on all",
    "Peak MB",
    "Note",
]


def duration(seconds):
    for unit, scale in (("s", 1), ("ms", 1e3), ("µs", 1e6)):
        if seconds * scale >= 1 or unit == "µs":
            value = seconds * scale
            return f"{value:.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def ratio(row, suffix=""):
    """Return the first peer's time over ours, or None."""
    peers = row.get(f"peers{suffix}")
    return next(iter(peers.values())) / row[f"seconds{suffix}"] if peers else None


def cells(row):
    lead, lead_all, target = ratio(row), ratio(row, "_all"), row["target"]
    return [
        row["work"],
        duration(row["seconds"]),
        ", ".join(f"{name} {duration(seconds)}" for name, seconds in row["peers"].items()),
        f"**{lead:.1f}x**" if lead else "",
        f"{target:g}x {'met' if lead >= target else 'MISSED'}" if target else "",
        f"{row['seconds'] / row['seconds_all']:.2f}x" if "seconds_all" in row else "",
        f"{lead_all:.1f}x" if lead_all else "",
        "" if row["peak_mb"] is None else f"{row['peak_mb']:.0f}",
        row.get("note", ""),
    ]


def tables(rows):
    """Return a Markdown table for each section, without its empty columns."""
    blocks = []
    for section, group in itertools.groupby(rows, lambda row: row["section"]):
        columns = [c for c in zip(COLUMNS, *map(cells, group), strict=True) if any(c[1:])]
        header, *body = (f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))
        blocks.append("\n".join([f"### {section}", "", header, "|---" * len(columns) + "|", *body]))
    return "\n\n".join(blocks)


def caption(setting, processor=""):
    return (
        f"Measured on {setting['data']}, with the `{setting['isa']}` kernels and "
        f"{setting['cores']} cores{processor and ' of ' + processor}.\n"
    )


def comparison(rows, earlier):
    """List each job's time in both runs, the largest slowdown first."""
    before = {row["work"]: row["seconds"] for row in earlier}
    both = [(row["seconds"] / before[row["work"]], row) for row in rows if row["work"] in before]
    return "\n".join(
        f"{change - 1:+7.0%}  {duration(before[row['work']]):>8} -> "
        f"{duration(row['seconds']):>8}  {row['work']}"
        for change, row in sorted(both, key=lambda pair: -pair[0])
    )


def chart(rows, path):
    from matplotlib.figure import Figure

    rows = [row for row in rows if row.get("chart")][::-1]
    figure = Figure(figsize=(8, 0.3 * len(rows) + 0.7), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh([row["chart"] for row in rows], list(map(ratio, rows)), color="#2a6f97")
    axes.bar_label(
        bars, [f"{ratio(row):.1f}x {next(iter(row['peers']))}" for row in rows], padding=4
    )
    axes.set(
        xlabel="times faster than the peer, on one thread", xlim=(0, 1.35 * max(map(ratio, rows)))
    )
    axes.margins(y=0.02)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def read(path):
    """Return the rows of a saved run, and a sentence on where it ran."""
    saved = json.loads(Path(path).read_text())
    machine = saved["machine_info"]
    rows = [result["extra_info"] for result in saved["benchmarks"]]
    return rows, caption(machine["voxgauss"], machine["cpu"].get("brand_raw", ""))


def write_docs(text, isa):
    """Replace the part of docs/speed.md that holds the results of this kernel build."""
    page = DOCS / "speed.md"
    part = rf"(?<=<!-- {isa} -->\n).*?(?=<!-- end -->)"
    written = re.sub(part, lambda _: text + "\n", page.read_text(), count=1, flags=re.DOTALL)
    page.write_text(written)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results")
    parser.add_argument("--against", help="an earlier run to compare with")
    parser.add_argument("--write-docs", choices=["results", "avx2"], help="the part to replace")
    options = parser.parse_args()
    rows, where = read(options.results)
    text = f"{where}\n{tables(rows)}"
    print(comparison(rows, read(options.against)[0]) if options.against else text)
    if options.write_docs:
        write_docs(text, options.write_docs)
    if options.write_docs == "results":
        chart(rows, DOCS / "figures" / "speed.png")


if __name__ == "__main__":
    main()
