"""The HTML report: one page, with no scripts and nothing to fetch.

It is built as a tree of elements, so names from files can only ever be text.
"""

import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ...scene.files.paths import atomic
from ..command import Measure
from ..task import RISK_STEPS, Entry, Result, RiskCurve, worst_first
from .console import totals

T = TypeVar("T")

_OPEN_FILES = 5
_OPEN_MEASURES = 12
_OPEN_CURVES = 6
_TOP = len(RISK_STEPS) - 1
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_STYLE = """
:root { color-scheme: light dark; --line: #8884; --faint: #8881; --dim: #808890; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em; }
h1 { font-size: 1.5em; margin: 0; }
h2 { font-size: 1em; margin: 1.1em 0 0; }
p, ul { margin: .3em 0; }
p, li, summary, th { overflow-wrap: anywhere; }
summary { cursor: pointer; }
main { margin-top: 1.2em; }
main > details { border-top: 1px solid var(--line); padding: .45em 0; }
main > details > div { margin: .3em 0 .8em 1.1em; }
.status { display: inline-block; width: 5em; margin-right: .7em; border-radius: .3em;
  color: #fff; font-size: .85em; text-align: center; }
.ok { background: #2e7d46; } .findings { background: #a86400; } .error { background: #c03030; }
.dim, thead, caption { color: var(--dim); }
table { border-collapse: collapse; margin: .5em 0; font-size: .9em; }
th { font-weight: normal; text-align: left; padding: 1px 1.5em 1px 0; }
td { padding: 1px 0 1px 1.5em; text-align: right; font-variant-numeric: tabular-nums; }
.risks { width: 100%; table-layout: fixed; margin-bottom: 0; }
.risks th { width: 14em; } .risks td { padding-left: 0; } .risks td:last-child { width: 4em; }
.axis { display: flex; justify-content: space-between; }
svg { display: block; width: 100%; height: 1.9em; background: var(--faint); fill: #6b8fb5; }
svg.high { fill: #d9602e; }
"""


def write(path: Path, command: str, entries: list[Entry]) -> None:
    title = f"posewright {command}"
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        Element("meta", {"http-equiv": "Content-Security-Policy", "content": _POLICY}),
        _tag("title", text=title),
        _tag("style", text=_STYLE),
    )
    files = [_file(entry, index < _OPEN_FILES) for index, entry in enumerate(worst_first(entries))]
    body = _tag(
        "body",
        _tag("h1", text=title),
        _tag("p", text=f"{totals(entries)}. The worst are first.", kind="dim"),
        _tag("main", *files),
    )
    markup = ElementTree.tostring(_tag("html", head, body, lang="en"), "unicode", method="html")
    with atomic(path) as partial:
        partial.write_text(f"<!doctype html>\n{markup}\n", "utf-8", "backslashreplace")


def _file(entry: Entry, is_open: bool) -> Element:
    outcome = entry.outcome
    status = _tag("span", text=outcome.status, kind=f"status {outcome.status}")
    body = _tag("div")
    if outcome.error is not None:
        body.append(_tag("p", text=outcome.error))
    if entry.output:
        body.append(_tag("p", text=f"Written to {entry.output}", kind="dim"))
    body.extend(_tag("p", text=note, kind="dim") for note in outcome.notes)
    for result in sorted(outcome.results, key=lambda result: -result.severity):
        body.append(_result(result))
    details = _tag("details", _tag("summary", status, _tag("span", text=entry.input)), body)
    if is_open or outcome.error is not None:
        details.set("open", "")
    return details


def _result(result: Result) -> Element:
    section = _tag(
        "section", _tag("h2", text=result.subject), _tag("p", text=result.report["summary"])
    )
    section.extend(_tag("p", text=note, kind="dim") for note in result.report["notes"])
    section.extend(_first_few(_measures, result.measures, _OPEN_MEASURES))
    curves = sorted(result.risks, key=lambda curve: max(curve.steps), reverse=True)
    at_risk = [curve for curve in curves if max(curve.steps) > RISK_STEPS[0]]
    section.extend(_first_few(_risks, at_risk, _OPEN_CURVES))
    if safe := [curve.subject for curve in curves[len(at_risk) :]]:
        section.append(_folded(f"No gimbal risk ({len(safe)})", _tag("p", text=", ".join(safe))))
    if result.details:
        lines = _tag("ul", *(_tag("li", text=line) for line in result.details))
        section.append(_folded(f"Details ({len(result.details)})", lines))
    return section


def _first_few(table: Callable[[list[T]], Element], rows: list[T], count: int) -> Iterator[Element]:
    if rows:
        yield table(rows[:count])
    if others := rows[count:]:
        yield _folded(f"More ({len(others)})", table(others))


def _measures(measures: list[Measure]) -> Element:
    rows = [
        _row(
            f"{measure.subject}: {measure.quantity}",
            _figure(measure.before, measure.unit),
            _figure(measure.after, measure.unit),
        )
        for measure in measures
    ]
    return _tag("table", _tag("thead", _row("", "Before", "After")), _tag("tbody", *rows))


def _figure(value: float | None, unit: str) -> str:
    if value is None:
        return ""
    return f"{value:,.3f}\N{DEGREE SIGN}" if unit == "degrees" else f"{value:,.4f}"


def _risks(curves: list[RiskCurve]) -> Element:
    first, last = min(curve.first for curve in curves), max(curve.last for curve in curves)
    ends = _tag("span", text=f"frame {first:g}"), _tag("span", text=f"{last:g}")
    head = _row("Gimbal risk", _tag("div", *ends, kind="axis"), "Peak")
    rows = []
    for curve in curves:
        peak = RISK_STEPS.index(max(curve.steps)) / _TOP
        rows.append(_row(curve.subject, _chart(curve, first, last, peak), f"{peak:.0%}"))
    return _tag("table", _tag("thead", head), _tag("tbody", *rows), kind="risks")


def _chart(curve: RiskCurve, first: float, last: float, peak: float) -> Element:
    """The curve as an area of steps, on an axis from frame `first` to `last`."""
    per_frame = len(curve.steps) / (curve.last - curve.first + 1)
    left, width = (first - curve.first) * per_frame, (last - first + 1) * per_frame
    steps = "".join(
        f"V{_TOP - RISK_STEPS.index(step)}h{len(list(run))}"
        for step, run in itertools.groupby(curve.steps)
    )
    return _tag(
        "svg",
        _tag("path", d=f"M0 {_TOP}{steps}V{_TOP}z"),
        kind="high" if peak >= 0.85 else "",
        viewBox=f"{left:g} 0 {width:g} {_TOP}",
        preserveAspectRatio="none",
    )


def _folded(label: str, content: Element) -> Element:
    return _tag("details", _tag("summary", text=label, kind="dim"), content)


def _row(heading: str, *cells: str | Element) -> Element:
    data = [_tag("td", text=cell) if isinstance(cell, str) else _tag("td", cell) for cell in cells]
    return _tag("tr", _tag("th", text=heading), *data)


def _tag(tag: str, /, *children: Element, text: str = "", kind: str = "", **more: str) -> Element:
    element = Element(tag, more | ({"class": kind} if kind else {}))
    element.text = text
    element.extend(children)
    return element
