import json
from pathlib import Path

import pytest

from wiki_ingest.errors import DumpError
from wiki_ingest.rules import Rules
from wiki_ingest.wikitext import prose

CASES_FILE = Path(__file__).with_name("wikitext-cases.jsonl")  # model-labelled
CASES = [json.loads(line) for line in CASES_FILE.read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case):
    text = " ".join(prose(case["wikitext"], case["lang"], Rules()).split())
    assert [wanted for wanted in case["contains"] if wanted not in text] == []
    assert [unwanted for unwanted in case["excludes"] if unwanted in text] == []


@pytest.mark.parametrize(
    ("wikitext", "expected"),
    [
        # Templates
        ("{{convert|5|ft|6|in|m}} or {{convert|3|to|4|sqmi|0}}", "5 ft 6 in or 3 to 4 sq mi"),
        ("{{Convert|20|C|1}}, {{cvt|2|x|3|m}}", "20 °C, 2 by 3 m"),
        ("{{Template:Nowrap|a {{lang|fr|b<ref>c</ref>}}{{fact}} &amp; d}}", "a b & d"),
        ("{{birth_date|df=y|1931|4|17}}; {{as of|2019|5}}", "17 April 1931; As of May 2019"),
        ("{{nihongo|A|亜|A|born 1971}} sang", "A (亜, A, born 1971) sang"),
        ("{{lang-grc-gre|λόγος}} {{frac|2|1|4}} 3{{frac|2}}", "λόγος 2 1/4 3 1/2"),
        ("at {{coord|35|55|N|9|25|W|type:city}}.{{coord|1|2|display=title}}", "at 35°55′N 9°25′W."),
        ("Said:{{quote\n|text=No [[a|b]] {c} < d\n|author=E}}Then", "Said:\nNo b {c} < d\nThen"),
        ("{{nowrap|1=a = b}} {{nowrap|[[Mass–energy equivalence|E=mc2]]}}", "a = b E=mc2"),
        ("''Time''{{'s}} a{{!}}b", "Time's a|b"),
        ("a {{{1|x}}} b {{box|<math>{{</math>}} c", "a b c"),
        ("Still open {{as of|2019|lc=y}}", "Still open as of 2019"),
        # Links
        ("[[Media:a.png|a plan]] [[commons:b.jpg|a photo]]", "a plan a photo"),
        ("[[wikt:sow]] [[:de:Haus]] [[Paris (band)|]] [[CSI: Miami]]", "sow Haus Paris CSI: Miami"),
        ("[[File:a.png|b [http://c d]]]e [[Nuotrauka:f.JPG|g]]", "e"),
        ("[//a.org b] and [sic] [1]", "b and [sic] [1]"),
        # Emphasis, tags and entities
        ("l'''Aurore'' and '''b'''", "l'Aurore and b"),
        ("''Time'''s cover", "Time's cover"),
        ("10<sup>5</sup> on the 4<sup>th</sup> vector<T> 1 < 2", "10^5 on the 4th vector<T> 1 < 2"),
        ("<nowiki>[[a]] <!-- ''b'' --></nowiki> c", "[[a]] <!-- ''b'' --> c"),
        ("R&D &notes; &amp;lt; in&shy;side __init__", "R&D &notes; &lt; inside __init__"),
        ("a<source lang=c>x <!-- {{\n\n== y ==\n</source> b", "a b"),
        ("-{zh-hans:计算机; zh-hant:電腦}-和-{软件}-", "计算机和软件"),
        # Holes
        ("A (French: {{IPA|a}}; born 1900, {{x}}) b", "A (born 1900) b"),
        ("A (B ({{x}})) c {{x}}, d, {{x}}, e {{x}}.", "A (B) c, d, e."),
        ("東京（{{audio|a}}）は", "東京は"),
        ("A (&nbsp;{{x}}) b (1&nbsp;m&nbsp;{{x}}) c ({{x}} – born 1)", "A b (1 m) c (born 1)"),
        # Lines
        ("!Kung is a language.\n\n!Head\n|-\n|cell", "!Kung is a language."),
        ("a\nb\n\nc\n----\nd", "a b\nc\nd"),
        (":''For the city, see [[B]].''\nA wrote:\n:''Go.''", "A wrote:\nGo."),
        ("a\n==References==\n* b\n===Books===\nc\n==Legacy==<!-- d -->\ne", "a\ne"),
        ("==Sources==\nTwo sagas survive.\n* Smith, 1990\n==Cast==\n* Ann", "Two sagas survive.\nAnn"),
        # What is never closed costs no more than its paragraph.
        ("a<ref>b\n\nc<ref>d</ref> e", "a\nc e"),
        ("a<ref name=b / > c<REF>d</ref > e", "a c e"),
        ("a <math>b\n\nc <math>d</math> e", "a\nc e"),
        ("a {{lang|fr|b\n\nc {{x}} d", "a\nc d"),
        ("{{Infobox\nname = a |\nsize = b\nThe town {{x}} is old.", "The town is old."),
        ("{|\n| a\n\nb\n{|\n| c\n|}\nd", "b\nd"),
        ("{|\n| a\n==B==\nc\n{{start}}\n| d\ne\n|}\nf", "c\nf"),
        ("<gallery>\na.jpg|b\n\nc", "c"),
        ('a.<ref name="b"/Then [[c d</ref> e}} f -->', "a. Then c d e f"),
    ],
)
def test_exact_prose(wikitext, expected):
    assert prose(wikitext, "en", Rules()) == expected


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        (Rules(), "Lead.\nBody:\nitem\nquoted"),
        (Rules(lead_only=True), "Lead."),
        (Rules(keep_headings=True), "Lead.\nEarly life\nBody:\nitem\nquoted"),
        (Rules(keep_lists=False), "Lead.\nBody:\nquoted"),
        (Rules(words=2), "Lead.\nBody:"),
    ],
)
def test_options(rules, expected):
    assert (
        prose("Lead.\n== Early [[life]] ==\nBody:\n*# item\n: quoted\n==See also==\n* a", "en", rules)
        == expected
    )


def test_templates_follow_the_language():
    assert prose("le {{date|9|5|1962}}", "fr", Rules()) == "le 9 mai 1962"
    assert prose("a {{s|XX}}", "fr", Rules()) == "a XXe siècle"
    assert prose("a {{s|XX}}", "en", Rules()) == "a"


def test_a_users_table_adds_replaces_and_removes():
    table = """
        "line|tube *" = ["{1} line to {end}", "{1} line"]
        convert = ""
        hms = "the ship {1}"
        [de]
        hms = "Schiff {1}"
    """
    wikitext = "{{Line|Red}}, {{tube map|Blue|end=Bank}}, {{HMS|Ark}} {{convert|1|m}}"
    assert prose(wikitext, "en", Rules(templates=table)) == "Red line, Blue line to Bank, the ship Ark"
    assert prose("{{HMS|Ark}}", "de", Rules(templates=table)) == "Schiff Ark"


@pytest.mark.parametrize(
    "table",
    [
        "a =",
        "a = 3",
        'a = "{1"',
        'a = "{}"',
        'a = "{1:>9}"',
        'a = "{@al}"',
        '[templates]\na = "b"',
        "[fr]\na = [1]",
    ],
)
def test_a_bad_table_is_refused(table):
    with pytest.raises(DumpError, match="table of templates"):
        prose("a", "en", Rules(templates=table))
