"""python -m tests.benchmarks [NAME...] [--folder DIR]: wikisem beside its peers, in one run, as a table."""

import argparse
import sys
import tempfile
from pathlib import Path

from tests.benchmarks import compare, factorise, flow, index, ingest, scale, search, sweep, traffic, ways
from tests.benchmarks.harness import Bench
from tests.support import DATA

BENCHMARKS = {
    "ingest": ingest.rows,
    "index": index.rows,
    "search": search.rows,
    "svd": factorise.rows,
    "nmf": factorise.nmf_rows,
    "sweep": sweep.rows,
    "flow": flow.rows,
    "start": flow.start_rows,
    "compare": compare.rows,
    "ways": ways.rows,
    "memory": scale.memory_rows,
    "millions": scale.millions_rows,
    "mllib": scale.mllib_rows,
    "traffic": traffic.rows,
}


def amount(value, unit):
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def line(row):
    target = f"{row.target:.2g}×, {'met' if row.ratio >= row.target else '**missed**'}" if row.target else ""
    cells = [
        row.work,
        row.peer,
        amount(row.theirs, row.unit),
        amount(row.ours, row.unit),
        f"{row.ratio:.2f}×",
    ]
    return f"| {' | '.join([*cells, target, row.note])} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"Any of {', '.join(BENCHMARKS)}. Default: all."
    )
    parser.add_argument(
        "--folder", default=Path(tempfile.gettempdir(), "wikisem-benchmarks"), help="For inputs and outputs."
    )
    arguments = parser.parse_args()
    if not DATA.is_dir():
        sys.exit(f"The benchmarks need the shared data in {DATA}.")
    if unknown := set(arguments.names) - set(BENCHMARKS):
        parser.error(f"There is no benchmark {unknown.pop()!r}.")
    bench = Bench(arguments.folder)
    bench.wikisem("demo", "--out", bench.new_path())  # Kernels are compiled once for each installation.
    print("| Work | Against | Theirs | Ours | Ratio | Target | Note |\n|---|---|--:|--:|--:|---|---|")
    for name in arguments.names or BENCHMARKS:
        for row in BENCHMARKS[name](bench):
            print(line(row), flush=True)


if __name__ == "__main__":
    main()
