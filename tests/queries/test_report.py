"""Reports are checked as a browser would parse them."""

import csv
import itertools
import json
import os
import re
import subprocess
from pathlib import Path

import html5lib
import pytest
from oracles import require_program
from scipy.stats import binomtest

import stringbp as sbp

STEMS = ["".join(letters) for letters in itertools.product("ptkm", "aiu", "lnrs")]


def parse(path):
    """Fails on any markup that is not valid."""
    return html5lib.HTMLParser(strict=True, namespaceHTMLElements=False).parse(path.read_bytes())


def text(element):
    return " ".join("".join(element.itertext()).split())


def body(page, name):
    return page.findall(f".//table[@id='{name}']/tbody/tr")


def svg(page, tag):
    return list(page.iter(f"{{http://www.w3.org/2000/svg}}{tag}"))


@pytest.fixture
def report(tmp_path):
    def make(table, model=None):
        sbp.write_report(tmp_path / "report.html", table, model or sbp.TableModel().fit(table))
        return parse(tmp_path / "report.html")

    return make


def test_the_page_has_the_answers_and_probabilities_of_the_run(run, make_file, tmp_path):
    lines = [f"{stem},{stem}en,{stem}{'ao'[i % 5 < 2]}" for i, stem in enumerate(STEMS)]
    given = make_file("\n".join(["one,many,of", *lines, "sul,,", "sip,sipen,", ",,"]), "t.csv")
    out, candidates, path = (tmp_path / name for name in ("out.csv", "c.tsv", "r.html"))
    run(f"complete {given} -o {out} --candidates {candidates} --report {path} --nbest 2")
    page = parse(path)
    shown = [[cell.find("bdi").text for cell in row] for row in body(page, "cells")]
    assert shown == [line for line in csv.reader(out.read_text().splitlines()) if any(line)][1:]
    guesses = list(csv.DictReader(candidates.read_text().splitlines(), delimiter="\t"))
    best = [float(guess["probability"]) for guess in guesses if guess["rank"] == "1"]
    cells = page.findall(".//td[@data-probability]")
    assert [float(cell.get("data-probability")) for cell in cells] == pytest.approx(best, abs=1e-4)
    assert [cell.find("small").text for cell in cells] == [f"{int(100 * p)}%" for p in best]
    bands = [f"band{(p >= 0.5) + (p >= 0.8) + (p >= 0.95)}" for p in best]
    assert [cell.get("class") for cell in cells] == bands
    assert len(set(bands)) > 1
    rivals = [form for cell in cells for form in re.findall("\u2068(.*?)\u2069", cell.get("title"))]
    assert rivals == [guess["form"] for guess in guesses]
    assert {text(title) for title in svg(page, "title") if "rows" in text(title)} == {
        "from one to of, rows: 2",
        "from many to of, rows: 1",
        "from one to many, rows: 1",
    }


def test_accuracy_is_on_cells_that_the_learner_never_saw(report, tmp_path):
    noise = [f"{a}x{b}" for a, b in zip(reversed(STEMS), STEMS[7:] + STEMS[:7], strict=True)]
    rows = [{"a": s, "b": f"{s}en", "noise": n} for s, n in zip(STEMS, noise, strict=True)]
    table = sbp.Table.from_records([*rows, {"a": "sul"}])
    sbp.TableModel(effort="low").fit(table).save(tmp_path / "model")
    _, regular, random = body(report(table, sbp.TableModel.load(tmp_path / "model")), "columns")
    for row, accuracy in ((regular, 1), (random, 0)):
        right, cells = map(int, text(row[4]).split(" of "))
        assert 20 < cells <= len(STEMS)
        assert right / cells == pytest.approx(accuracy, abs=0.1)
        low, high = binomtest(right, cells).proportion_ci()
        assert row[6][0].get("title") == f"{100 * low:.0f} to {100 * high:.0f}%"


def test_the_page_says_why_it_has_no_accuracy(report):
    table = sbp.Table.from_records([{"one": "cat", "many": "cats"}, {"one": "hen", "many": None}])
    old = sbp.TableModel.load(Path(__file__).parents[1] / "saved" / "table-1.model")
    assert "saved without" in text(report(table, old).find(".//p[@id='method']"))
    assert "too few rows" in text(report(table).find(".//p[@id='method']"))


@pytest.mark.parametrize("extra_columns", [0, 60])
def test_text_stays_text_and_nothing_is_fetched(report, extra_columns):
    names = ['<b>"x"</b>', "a:b\\", "</script>&amp;", "{{ שם }}", *map(str, range(extra_columns))]
    rows = [{name: f"<i>{s}'\"{i}" for i, name in enumerate(names)} for s in STEMS[:4]]
    rows.append({names[0]: "<i>sul'\"0"})
    labelled = [row | {"id": f"<!--{i}"} for i, row in enumerate(rows)]
    page = report(sbp.Table.from_records(labelled, id="id"))
    last = body(page, "cells")[-1]
    assert [cell.find("bdi").text for cell in last] == [
        "<!--4",
        *(f"<i>sul'\"{i}" for i in range(len(names))),
    ]
    assert "<i>sul'\"1" in last[2].get("title")
    assert [text(row[0]) for row in body(page, "columns")] == names
    labels = {label.text.strip("\u2068\u2069") for label in svg(page, "text")}
    assert len(labels) == min(len(names), 40)
    assert names[0] in labels <= set(names)
    assert not page.findall(".//b") + page.findall(".//i")
    assert len(page.findall(".//script")) == 1
    assert not page.findall(".//*[@src]")
    assert all(link.get("href").startswith("#") for link in page.findall(".//*[@href]"))


def test_a_long_table_is_whole_but_opens_on_one_page(report):
    model = sbp.TableModel().fit(sbp.Table.from_records([{"a": "x", "b": "xs"}]))
    rows = [{"a": f"x{i}", "b": f"x{i}s", "new": "-"} for i in range(450)]
    page = report(sbp.Table.from_records([{"a": "x", "b": "xs"}, *rows]), model)
    assert ["hidden" in row.attrib for row in body(page, "cells")] == [False] * 200 + [True] * 251
    assert "filled 0 of 1 holes" in text(page.find(".//p[@id='summary']"))
    assert [text(cell) for cell in page.findall(".//td[@class='unfilled']")] == ["?"]


def test_a_report_never_replaces_the_table(run, make_file):
    given = make_file("a,b\nx,xs\ny,\n", "t.csv")
    assert "also an input" in run(f"complete {given} --report {given}", status=1).err


# Uses the page as a reader would, and leaves what it then shows in the title.
READER = """<script>
const seen = {}, visible = () => [...document.querySelectorAll("#cells tbody tr")]
  .filter(row => row.offsetHeight).map(row => row.querySelector("bdi").textContent);
const type = text => { byId("find").value = text; byId("find").dispatchEvent(new Event("input")); };
seen.opened = visible();
byId("next").click();
seen.next = visible();
type("PAL");
seen.found = visible();
type("");
byId("order").selectedIndex = 1;
byId("order").dispatchEvent(new Event("change"));
seen.leastSure = visible()[0];
type("no such word");
document.querySelector("#questions button").click();
const chosen = document.querySelector(".chosen");
const label = chosen.parentNode.querySelector("bdi").textContent;
seen.asked = [label, chosen.cellIndex, chosen.offsetHeight > 0];
seen.rivals = byId("choice").textContent;
seen.heat = [...document.querySelectorAll(".entropy td[style]")]
  .map(cell => [Number(cell.textContent), getComputedStyle(cell).backgroundColor]);
document.title = JSON.stringify(seen);
</script>"""


def test_the_script_pages_searches_and_shows_questions_in_a_browser(report, tmp_path):
    require_program("chromium")
    stems = [start + stem for start in ("", "so", "fe", "vu", "za") for stem in STEMS]
    rows = [{"one": s, "many": s + "en", "of": s + "ao"[n % 5 < 2]} for n, s in enumerate(stems)]
    table = sbp.Table.from_records([*rows, {"one": "sul"}])
    model = sbp.TableModel(effort="low").fit(table)
    page = report(table, model)
    assert [text(row[1]) for row in body(page, "questions")] == ["of", "many"]
    assert [text(cell) for cell in page.findall(".//table[@class='classes grid']//tr")[-1]] == [
        "of",
        "-a",
        "-o",
    ]

    path = tmp_path / "report.html"
    path.write_bytes(path.read_bytes().replace(b"</body>", READER.encode() + b"</body>"))
    # Without the sandbox it runs as root too. It is given no host that it could resolve.
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    options += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'profile'}"]
    command = ["chromium", *options, "--dump-dom", path.as_uri()]
    # The address sanitizer, which `./run sanitize` preloads, makes Chromium hang.
    environment = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    dom = subprocess.check_output(command, env=environment, timeout=120).decode()
    seen = json.loads(html5lib.parse(dom, namespaceHTMLElements=False).find(".//title").text)
    assert (seen["opened"], seen["next"]) == (stems[:200], [*stems[200:], "sul"])
    assert seen["found"] == [stem for stem in stems if "pal" in stem]
    assert seen["leastSure"] == "sul"
    assert seen["asked"] == ["sul", 2, True]
    assert {"sula", "sulo"} <= set(re.findall("\u2068(.*?)\u2069", seen["rivals"]))
    entropy = sbp.rules(table, model).paradigms[0].entropy
    expected = [bits for others in entropy.values() for bits in others.values()]
    assert [bits for bits, _ in seen["heat"]] == pytest.approx(expected, abs=0.005)
    opacities = [float(colour.strip(")").split()[-1]) for _, colour in seen["heat"]]
    assert opacities == pytest.approx([bits / 2 for bits in expected], abs=0.01)
    assert max(opacities) > 0.4
