"""The figures, as Vega-Lite specifications.

Users' labels go in only as data: a `sort` list of them would be compiled into code.
"""

import math
from collections import defaultdict
from string import ascii_uppercase
from typing import Any

import numpy as np

from engine.evaluation.evaluation import Evaluation
from engine.evaluation.misjudged import FALSE_POSITIVE, MISS, gaps
from engine.evaluation.scores import CONDITION_AXES
from engine.evaluation.statistics import Floats, Record, pearson, records, z_scores
from engine.evaluation.study import Study
from engine.evaluation.summary import within_condition

Chart = dict[str, Any]

MOST_POINTS = 4000
_MOST_MODELS = 12
_MOST_PANELS = 12
_MOST_TEXTS_MAPPED = 60
_LEAST_SHARE_MAPPED = 0.25
_INK, _GREY, _PALE, _BLUE, _ORANGE, _TEAL = "#1c2430", "#5d6877", "#b4bcc8", "#2563a8", "#d2691e", "#17806d"
_TINTS = ["#a9c8ea", "#f1c9a5", "#a8d8cc", "#d3bde0", "#e6d79a", "#edb5c1", "#c9cfd8"]
_TEXT = {"labelColor": _GREY, "titleColor": _INK, "labelFontSize": 12, "titleFontSize": 12.5}
_THEME = {
    "font": "Helvetica, Arial, sans-serif",
    "background": "white",
    "view": {"stroke": None},
    "axis": {**_TEXT, "gridColor": "#eceff3", "domainColor": _PALE, "tickColor": _PALE, "titlePadding": 10},
    "legend": {**_TEXT, "labelLimit": 320, "symbolSize": 160},
    "header": {"labelFontSize": 13, "labelFontWeight": "bold", "labelColor": _INK, "labelLimit": 0},
    "title": {"fontSize": 13, "color": _INK, "anchor": "start"},
    "range": {"category": [_BLUE, _ORANGE, _TEAL, "#8a4fa3", "#b8961e", "#c23b5a", "#4aa3c7", _GREY, _INK]},
}


def charts(evaluation: Evaluation, study: Study, gap: float) -> dict[str, Chart]:
    """The figures that this study has the data for, by the names of their files."""
    labels = plotted(evaluation)
    drawn = {
        "agreement": _bars(evaluation),
        "dimensions": _against_dimensions(evaluation, study),
        "scatter": _scatter(study, labels, gap),
        "heat-map": _heat_map(study, labels[0]),
        "correlations": _between_models(study, [label for label in evaluation.leading if label in labels]),
    }
    return {name: _without_nan(chart | {"config": _THEME}) for name, chart in drawn.items() if chart}


def plotted(evaluation: Evaluation) -> list[str]:
    """The baseline, and then the best of the other models."""
    return list(dict.fromkeys([evaluation.misjudged.model, *evaluation.leading]))[:_MOST_MODELS]


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_nan(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.5g}") if math.isfinite(value) else None
    return value


def _amount(field: str, title: str | None = None, **more: Any) -> Record:
    return {"field": field, "type": "quantitative", "title": title, **more}


def _name(field: str, title: str | None = None, **more: Any) -> Record:
    return {"field": field, "type": "nominal", "title": title, **more}


def _panels(field: str) -> Record:
    return _name(field, sort={"field": "place", "op": "min"})


def _layer(mark: str, encoding: Record | None = None, **style: Any) -> Chart:
    return {"mark": {"type": mark, **style}, "encoding": encoding or {}}


def _bar_rows(evaluation: Evaluation) -> list[Record]:
    """The leading models, under a heading for each condition. `line` is a row's place down the chart."""
    keys = ("model", "r", "low", "high", "bootstrap_low", "bootstrap_high", "published")
    groups: dict[str | None, list[Record]] = {row.get("condition"): [] for row in evaluation.models}
    for row in map(evaluation.model, evaluation.leading):
        groups[row.get("condition")].append(row)
    rows: list[Record] = []
    for place, (condition, members) in enumerate(group for group in groups.items() if group[1]):
        if len(groups) > 1:
            rows.append(dict.fromkeys(keys) | {"heading": condition or "Others"})
        for row in members:
            label = within_condition(row) if len(groups) > 1 else row["model"]
            if row["model"] in evaluation.partial:
                label += f" (only {row['pairs']:,} pairs)"
            rows.append(
                {key: row.get(key) for key in keys} | {"label": label, "tint": _TINTS[place % len(_TINTS)]}
            )
    return [{"line": line, "label": "", "heading": ""} | row for line, row in enumerate(rows)]


def _bars(evaluation: Evaluation) -> Chart:
    rows = _bar_rows(evaluation)
    step = 32 if len(rows) <= _MOST_MODELS else 22
    people = evaluation.agreement or {}
    marks = [
        {"r": people[key], "name": name}
        for key, name in (("one_against_rest", "one person"), ("ceiling", "ceiling"))
        if people.get(key, 0) > 0
    ]
    ends = [row[key] for row in rows for key in ("r", "low", "bootstrap_low", "published")]
    lowest = min([0, *(end for end in ends if end is not None and end < 0)])
    r = _amount(
        "r", "Correlation with people's ratings (r)", scale={"domain": [lowest, 1]}, axis={"tickCount": 10}
    )
    model = _name("line", scale={"domain": list(range(len(rows)))}, axis=None)
    beside = {"x": -10, "align": "right", "color": _INK}
    legend = {"Fisher's 95% interval": _INK, "95% bootstrap over texts": "#7d8898"}
    if any(row["published"] is not None for row in rows):
        legend["Published"] = _ORANGE
    colours = {"domain": list(legend), "range": list(legend.values())}

    def keyed(place: int) -> Record:
        return {
            "datum": list(legend)[place],
            "scale": colours,
            "legend": {"orient": "bottom", "symbolType": "circle", "symbolSize": 36, "symbolStrokeWidth": 6},
        }

    def across(low: str, high: str, place: int) -> Record:
        return {"y": model, "x": r | {"field": low}, "x2": {"field": high}, "color": keyed(place)}

    layers = [
        _layer(
            "bar",
            {
                "y": model,
                "x": r,
                "fill": _name("tint", scale=None),
                "tooltip": [_name("model", "model"), _amount("r", "r", format=".3f")],
            },
            size=0.65 * step,
        ),
        _layer("text", {"y": model, "text": _name("label")}, **beside, fontSize=12),
        _layer(
            "text", {"y": model, "text": _name("heading")}, **beside, fontSize=13, fontWeight="bold", dy=2
        ),
        {"data": {"values": marks}, **_layer("rule", {"x": r}, color=_TEAL, strokeDash=[4, 3])},
        {
            "data": {"values": marks},
            **_layer("text", {"x": r, "text": _name("name")}, color=_TEAL, y=-9, fontSize=12),
        },
        _layer("rule", across("bootstrap_low", "bootstrap_high", 1), size=1.5),
        _layer("rule", across("low", "high", 0), size=4),
        _layer(
            "text",
            {"y": model, "text": _amount("r", format=".3f")},
            x="width",
            dx=10,
            align="left",
            color=_INK,
            fontSize=12,
            fontWeight="bold",
        )
        | {"transform": [{"filter": "isValid(datum.r)"}]},
    ]
    if "Published" in legend:
        published = {"y": model, "x": r | {"field": "published"}, "color": keyed(2)}
        layers.append(
            _layer("point", published, shape="diamond", filled=True, size=130, opacity=1, stroke="white")
        )
    return {"data": {"values": rows}, "width": 680, "height": {"step": step}, "layer": layers}


def _against_dimensions(evaluation: Evaluation, study: Study) -> Chart | None:
    """A panel for each condition that sweeps `dims`, with a line for each setting of the other axes."""
    cells = [
        (model, row["r"])
        for model, row in zip(study.scores.models, evaluation.models, strict=True)
        if isinstance(model.axes.get("dims"), int) and not math.isnan(row["r"])
    ]
    dims, values = defaultdict(set), defaultdict(set)
    for model, _ in cells:
        dims[model.condition].add(model.axes["dims"])
        for axis in model.axes.keys() - {"dims", *CONDITION_AXES}:
            values[axis].add(str(model.axes[axis]))
    panels = [condition for condition, found in dims.items() if len(found) > 1][:_MOST_PANELS]
    if not panels:
        return None
    swept = sorted(axis for axis, found in values.items() if len(found) > 1)
    by_channel = {"color": swept[:1], "strokeDash": swept[1:]}
    rows = [
        {"condition": model.condition, "place": panels.index(model.condition)}
        | {"model": model.label, "dims": model.axes["dims"], "r": r}
        | {
            channel: ", ".join(str(model.axes.get(axis, "–")) for axis in axes)
            for channel, axes in by_channel.items()
        }
        for model, r in cells
        if model.condition in panels
    ]
    keys = {
        channel: _name(channel, ", ".join(axes).replace("_", " "))
        for channel, axes in by_channel.items()
        if axes
    }
    place = {
        "x": _amount(
            "dims",
            "Dimensions",
            scale={"zero": False, "nice": False, "padding": 10},
            axis={"tickCount": 6, "grid": False},
        ),
        "y": _amount("r", "r", scale={"zero": False}, axis={"tickCount": 6}),
    }
    tooltip = [_name("model", "model"), _amount("r", "r", format=".3f")]
    dots = {key: keys[key] for key in keys if key == "color"} | {"tooltip": tooltip}
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    return {
        "data": {"values": rows},
        "facet": _panels("condition"),
        "columns": columns,
        "spec": {
            "width": min(640, 810 // columns),
            "height": 280,
            "layer": [
                _layer("line", place | keys, size=1.6, color=_BLUE),
                _layer("circle", place | dots, size=18, opacity=1, color=_BLUE),
            ],
        },
        "resolve": {"scale": {"x": "independent"}},
    }


def _scatter(study: Study, labels: list[str], gap: float) -> Chart:
    """Scores against ratings, for the model that the parameter `model` numbers."""
    scores, ratings = study.scores.of(labels), study.ratings
    shown = np.flatnonzero(np.isfinite(ratings))
    if len(shown) > MOST_POINTS:
        shown = np.random.default_rng(0).choice(shown, MOST_POINTS, replace=False)
    apart = gaps(scores, ratings)[:, shown]
    kinds = ["in agreement", MISS, FALSE_POSITIVE]
    rows = records(
        ids=[list(study.pairs.names(pair)) for pair in shown],
        rating=ratings[shown],
        scores=scores[:, shown].T,
        verdicts=((apart >= gap) + 2 * (apart <= -gap)).T,
    )
    around = {"scale": {"zero": False, "nice": False, "padding": 12}, "axis": {"tickCount": 7}}
    legend = {"orient": "bottom", "symbolOpacity": 1}
    encoding = {
        "x": _amount("rating", "People's mean rating", **around),
        "y": _amount("score", "Model's score", **around),
        "color": _name("kind", scale={"domain": kinds, "range": [_PALE, _ORANGE, _BLUE]}, legend=legend),
        "shape": _name("kind", scale={"domain": kinds, "range": ["circle", "triangle-down", "triangle-up"]}),
    }
    return {
        "data": {"values": rows},
        "params": [
            {"name": "model", "value": 0},
            {"name": "labels", "value": labels},
            {"name": "kinds", "value": kinds},
        ],
        "transform": [
            {"calculate": "datum.scores[model]", "as": "score"},
            {"calculate": "kinds[datum.verdicts[model]]", "as": "kind"},
        ],
        "title": {"text": {"expr": "labels[model]"}},
        "width": 520,
        "height": 420,
        **_layer("point", encoding, filled=True, size=56, opacity=0.7, cursor="pointer"),
    }


def _heat_map(study: Study, label: str) -> Chart | None:
    """The most rated texts against each other, unless few of their pairs are rated."""
    pairs = study.pairs
    texts = np.argsort(-np.bincount(np.concatenate([pairs.a, pairs.b])), kind="stable")[:_MOST_TEXTS_MAPPED]
    pair = pairs.find(texts[:, None], texts[None, :])
    panels = {"People": study.ratings, label: study.scores.of([label])[0]}
    is_rated = (pair >= 0) & np.isfinite(study.ratings[pair])
    if is_rated.mean() < _LEAST_SHARE_MAPPED:
        return None
    ids = np.array(pairs.ids, dtype=object)[texts]
    order = ids[_like_beside_like(np.where(is_rated, study.ratings[pair], np.nanmin(study.ratings)))].tolist()
    (down, across), cells = np.nonzero(is_rated), pair[is_rated]
    rows = [
        {"panel": panel, "place": place, **row}
        for place, (panel, values) in enumerate(panels.items())
        for row in records(a=ids[down], b=ids[across], value=values[cells], z=z_scores(values)[cells])
    ]
    axis = {
        "labelFontSize": 8 if len(ids) > 30 else 11,
        "ticks": False,
        "domain": False,
        "labelLimit": 90,
        "labelPadding": 3,
    }
    shades = {
        "range": ["#f6f8fb", "#a9c8ea", _BLUE, "#0d2440"],
        "domain": [-1, 0.5, 2, 4],
        "clamp": True,
        "interpolate": "lab",
    }
    encoding = {
        "x": _name("b", scale={"domain": order}, axis=axis),
        "y": _name("a", scale={"domain": order}, axis=axis),
        "color": _amount("z", "z-score", scale=shades),
        "tooltip": [_name("a", "text"), _name("b", "with"), _amount("value", "similarity", format=".3f")],
    }
    return {
        "data": {"values": rows},
        "facet": {"column": _panels("panel") | {"header": {"labelFontSize": 12}}},
        "spec": {"width": 430, "height": 430, **_layer("rect", encoding)},
    }


def _like_beside_like(similarities: Floats) -> list[int]:
    from scipy.cluster import hierarchy

    distances = (similarities.max() - similarities)[np.triu_indices(len(similarities), 1)]
    return list(hierarchy.leaves_list(hierarchy.linkage(distances, "average", optimal_ordering=True)))


def _between_models(study: Study, labels: list[str]) -> Chart | None:
    if len(labels) < 2:
        return None
    scores = study.scores.of(labels)
    rows = [
        {"a": f"{label}  ({letter})", "b": other, "r": r}
        for label, letter, own in zip(labels, ascii_uppercase, scores, strict=False)
        for other, r in zip(ascii_uppercase, pearson(own, scores).tolist(), strict=False)
    ]
    axis = {"ticks": False, "domain": False, "labelLimit": 0, "maxExtent": 2000, "labelPadding": 6}
    place = {
        "x": _name("b", sort=None, axis=axis | {"labelAngle": 0, "orient": "top"}),
        "y": _name("a", sort=None, axis=axis),
    }
    shades = {"domain": [-1, 0, 1], "range": [_ORANGE, "#f6f8fb", _BLUE], "interpolate": "lab"}
    ink = {"condition": {"test": "abs(datum.r) > 0.65", "value": "white"}, "value": _INK}
    return {
        "data": {"values": rows},
        "width": {"step": 46},
        "height": {"step": 34},
        "layer": [
            _layer(
                "rect",
                place | {"fill": _amount("r", scale=shades, legend=None)},
                stroke="white",
                strokeWidth=2,
            ),
            _layer("text", place | {"text": _amount("r", format=".2f"), "color": ink}, fontSize=12),
        ],
    }
