"""Each benchmark's last rows, as a table and a chart."""

import json
import re
from dataclasses import asdict
from pathlib import Path

from tests.benchmarks.harness import Row
from tests.support import REPOSITORY

_HEAD = "| Work | Against | Theirs | Ours | Ratio | Target | Note |\n|---|---|--:|--:|--:|---|---|"
_COLOURS = {"met": "#2166ac", "missed": "#d6604d", "no target": "#888888"}


def _amount(value, unit):
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def _verdict(row):
    return "no target" if not row.target else "met" if row.ratio >= row.target else "missed"


def line(row):
    target = f"{row.target:.2g}×, {_verdict(row).replace('missed', '**missed**')}" if row.target else ""
    amounts = [_amount(value, row.unit) for value in (row.theirs, row.ours)]
    return f"| {' | '.join([row.work, row.peer, *amounts, f'{row.ratio:.2f}×', target, row.note])} |"


class Results:
    def __init__(self, folder, names, docs=REPOSITORY / "docs"):
        self.folder, self._names, self._docs = Path(folder, "results"), list(names), docs
        self.folder.mkdir(parents=True, exist_ok=True)

    def lacking(self):
        return [name for name in self._names if not (self.folder / f"{name}.json").exists()]

    def keep(self, name, rows):
        (self.folder / f"{name}.json").write_text(json.dumps(list(map(asdict, rows))))
        (self.folder / "table.md").write_text(self._table(), "utf-8")
        (self.folder / "chart.svg").write_text(self._chart(), "utf-8")

    def put_in_docs(self):
        page = self._docs / "benchmarks.md"
        before, after = re.split(rf"{re.escape(_HEAD)}\n(?:\|.*\n)*", page.read_text("utf-8"))
        page.write_text(before + self._table() + after, "utf-8")
        (self._docs / "benchmarks.svg").write_text(self._chart(), "utf-8")

    def _rows(self):
        return {
            name: [Row(**row) for row in json.loads((self.folder / f"{name}.json").read_text())]
            for name in self._names
            if name not in self.lacking()
        }

    def _table(self):
        lines = [_HEAD]
        for name, rows in self._rows().items():
            lines += [f"| **`{name}`** | | | | | | |", *map(line, rows)]
        return "\n".join(lines) + "\n"

    def _chart(self):
        """A bar from a tie to each row's ratio, and a tick at its target."""
        from vl_convert import vegalite_to_svg

        values = [
            {
                "benchmark": name,
                "work": f"{row.work} · {row.peer}".replace("`", ""),
                "ratio": round(row.ratio, 2),
                "target": row.target or None,
                "verdict": _verdict(row),
            }
            for name, rows in self._rows().items()
            for row in rows
        ]
        axis = {
            "values": [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50],
            "labelExpr": "datum.value + '×'",
            "orient": "top",
        }
        across = {"type": "quantitative", "scale": {"type": "log", "nice": False, "padding": 8}, "axis": axis}
        across["title"] = "Theirs, or the limit, over ours: further right is better. A tick is the target."
        colour = {"field": "verdict", "scale": {"domain": list(_COLOURS), "range": list(_COLOURS.values())}}
        bars = {"x": across | {"field": "ratio"}, "x2": {"datum": 1}, "color": colour | {"title": None}}
        layers = [
            {"mark": "bar", "encoding": bars},
            {"mark": {"type": "tick", "color": "black"}, "encoding": {"x": across | {"field": "target"}}},
        ]
        down = {"field": "work", "sort": None, "title": None, "axis": {"labelLimit": 520, "ticks": False}}
        header = {"labelFontWeight": "bold", "labelAngle": 0, "orient": "right"}
        return vegalite_to_svg(
            {
                "data": {"values": values},
                "facet": {
                    "row": {"field": "benchmark", "sort": self._names, "title": None, "header": header}
                },
                "spec": {"width": 380, "height": {"step": 12}, "encoding": {"y": down}, "layer": layers},
                "resolve": {"scale": {"y": "independent"}},
                "spacing": 8,
                "config": {"legend": {"orient": "top"}, "mark": {"aria": False}, "axis": {"aria": False}},
            }
        )
