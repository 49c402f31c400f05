"""The printed, JSON and HTML reports."""

import io
import json
import math
from html.parser import HTMLParser
from pathlib import Path

from posewright.cli.command import Measure
from posewright.cli.reports import page, record
from posewright.cli.reports.console import Console
from posewright.cli.task import Entry, Outcome, Result, RiskCurve

MARKUP = "<b title='a&b'>Arm \"L\"</b>"


def entry(name, severity=0.0, bone="arm"):
    result = Result(
        object=bone,
        action="Walk",
        findings=severity > 0,
        severity=severity,
        details=[f"{bone}: near lock"],
        report={"summary": "Looked", "notes": [bone]},
        measures=[Measure(bone, "slide", "units", 0.25, math.nan)],
        risks=[RiskCurve(bone, 1, 4, "00k3")],
    )
    return Entry(name, None, Outcome(results=[result]))


class Page(HTMLParser):
    def __init__(self, entries):
        super().__init__()
        self.tags, self.texts = [], []
        page.write(Path("report.html"), "check", entries)
        self.feed(Path("report.html").read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)


def test_the_page_lists_files_worst_first():
    broken = Entry("broken.bvh", None, Outcome(error="It is empty."))
    shown = Page([entry("fine.bvh"), entry("poor.bvh", 1), broken, entry("bad.bvh", 5)])
    names = [text for text in shown.texts if text.endswith(".bvh")]
    assert names == ["broken.bvh", "bad.bvh", "poor.bvh", "fine.bvh"]


def test_the_page_draws_risk_and_fetches_nothing():
    shown = Page([entry("a.bvh")])
    assert ("path", {"d": "M0 20V20h2V0h1V17h1V20z"}) in shown.tags
    assert "0.2500" in shown.texts
    assert not any(tag == "script" or {"src", "href"} & set(more) for tag, more in shown.tags)


def test_names_stay_text_in_the_page():
    shown = Page([entry(MARKUP, bone=MARKUP)])
    assert shown.tags == Page([entry("plain")]).tags
    assert MARKUP in shown.texts


def test_the_json_is_versioned_and_strict():
    record.write(Path("report.json"), "check", [entry("a.bvh", 1)])
    written = json.loads(Path("report.json").read_text())
    (file,) = written["files"]
    assert (written["version"], file["input"], file["status"]) == (1, "a.bvh", "findings")
    assert file["results"][0]["measures"][0]["after"] is None


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_terminal_gets_a_bar_and_a_log_plain_lines():
    terminal, log = Terminal(), io.StringIO()
    for stream in (terminal, log):
        Console(stream, total=2).show(entry("a\x1b[2J\n.bvh"))
    assert "[###############...............] 1/2" in terminal.getvalue()
    assert log.getvalue().splitlines()[0] == r"ok       a\x1b[2J\n.bvh"
    assert "#" not in log.getvalue()
