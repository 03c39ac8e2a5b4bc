"""HTML and Markdown are read as the prose that a reader sees."""

import datetime as dt

import pytest

from salton.formats.documents.reading import read_document

LINKS = "<a href=/p>Pricing</a><a href=/c>Careers</a>"
ARTICLE = "<h1>Badges</h1><p>Hold it on the reader.</p>"
CONTENTS = "<ul><li><a href=#a>Careers</a><li><a href=#b>Two</a><li><a href=#c>Three</a></ul>"


def text_of(found):
    return "\n".join(section.text for section in found)


@pytest.mark.parametrize(
    "page",
    [
        f"<nav>{LINKS}</nav><main>{ARTICLE}</main><footer>Careers</footer>",
        f"<div role=navigation><h3>Careers</h3></div>{ARTICLE}",
        f"<header><h1>Careers</h1></header><article>{ARTICLE}</article><aside>Careers</aside>",
        f"<div id=header>{LINKS}</div>{ARTICLE}<div class=footer>Careers</div>",
        f"<ul class='big menu'><li>{LINKS}</ul>{ARTICLE}<div id=sidebar>{LINKS}</div>",
        f"<main>{ARTICLE}<div class=toctree-wrapper>{LINKS}</div>{CONTENTS}</main>",
        f"<a class=skip-link href=#m>Careers</a>{ARTICLE}",
    ],
)
def test_boilerplate_is_left_out(sections, page):
    assert [each.text for each in sections("p.html", page)] == ["Badges\n\nHold it on the reader."]


@pytest.mark.parametrize(
    "page",
    [
        f"<article><header>Careers</header>{ARTICLE}</article>",
        f"<article>{ARTICLE}<footer>Careers</footer></article>",
        f"<main>{ARTICLE}<aside>Careers</aside></main>",
        f"{ARTICLE}<aside>Careers</aside>",
        "<header><h1>Careers</h1></header><main><p>Apply now.</p></main>",
        f"<main>{ARTICLE}</main><footer><ol><li id=fn1>Careers</ol></footer>",
        f"{ARTICLE}<blockquote>Work.<footer>Careers</footer></blockquote>",
        f"{ARTICLE}<div class=menu>Careers soup</div>",
        f"{ARTICLE}<section id=footer>Careers</section>",
        f"{ARTICLE}<div><header><h2><a href=/c>Careers</a></h2></header>Apply now.</div>",
        f"<main>{ARTICLE}<div class=toctree-wrapper>Careers, as one long page</div></main>",
        f"<title>Links</title><nav>{LINKS}</nav>",
        f"<p>Hi.</p><div class=sidebar><main>{ARTICLE}Careers</main></div>",
        f"<p>Hi.</p><nav>{ARTICLE}Careers</nav>",
        "<p>Hi.</p><div><nav>Home<p>Careers</div>",
        "<h1><a class=headerlink href=#c>Careers</a></h1><p>Apply now.",
    ],
)
def test_content_is_never_taken_for_boilerplate(sections, page):
    assert "Careers" in text_of(sections("p.html", page))


@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        (LINKS, "Pricing Careers"),
        ("asthma<sup>12</sup><sup>13</sup>and Smith<sup>a</sup>", "asthma 12 13 and Smith a"),
        ("x<sup><a href=n>2</a></sup> 10<sup>3</sup> too<a href=#n>1</a>", "x 2 10 3 too 1"),
        ("H<sub>2</sub>O 1<sup>st</sup> km<sup>2</sup> <a href=w>wiki</a>s", "H2O 1st km2 wikis"),
        ("<ruby>大<rp>(<rt>おお<rp>)</rp>\n 阪<rt>さか</ruby>の支店", "大阪の支店 (おおさか)"),
        ("See<img src=m.png alt='evacuation  map'>here", "See evacuation map here"),
        ("Name<a class=headerlink href=#n>¶</a>", "Name"),
        (f"a&#{'1' * 5000};b", "a b"),
    ],
    ids=lambda value: value[:20],
)
def test_inline_html_neither_fuses_nor_splits_words(sections, markup, shown):
    assert text_of(sections("p.html", f"<p>{markup}</p>")) == shown


def test_lines_stay_right_after_boilerplate(sections):
    [found] = sections("p.html", f"<nav>\n{LINKS}\n</nav>\n<h2>A</h2>\n<p>b&#10;c\nd</p>")
    assert (found.title, found.line, found.end_line) == ("A", 4, 6)


@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        ("## A *b* ## \n__c__ ~~d~~ ==e== snake_case", "A b\nc d e snake_case"),
        ("Caf&eacute; &amp; \\*tea\\* `a *b* &lt;`", "Café & *tea* a *b* &lt;"),
        ("[a](http://x\n'title')[b][r] ![a *map*](m.png)\n\n[r]: http://y", "a\nb a map"),
        ("[[Note]], [[Note#Part|label]], ![[map.png|200]]", "Note, label, map.png"),
        ("| a | b |\n|---|:-:|\n| `c|d` | e\\|f | extra |", "a b\n\nc|d e|f extra"),
        ("a<br>b <!-- no\nno --> <b>c</b>d<sup>12</sup> List<String>", "a b\ncd 12 List<String>"),
        ("<p align=center>\n<img alt=Logo src=l.png>\n</p>\n\n<!-- no -->\nend", "Logo\n\n\n\nend"),
        (
            "> - one\n>\n> 2. two\n\n***\nthree[^1]\n\n[^1]: Ibid.",
            "one\n\n2. two\n\n\nthree[1]\n\n[1] Ibid.",
        ),
        ("a\n```py\n  x = *y*  # [z](w)\n```", "a\n\n  x = *y*  # [z](w)"),
        ("- [A](#a)\n- [B](#b)\n  - [C](#c)\n\nText", "Text"),
        ("<!-- never closed\n\nText", "<!-- never closed\n\nText"),
    ],
)
def test_markdown_is_prose_line_for_line(sections, markup, shown):
    assert text_of(sections("n.md", markup)) == shown


@pytest.fixture
def read(tmp_path):
    def read(front_matter):
        (tmp_path / "n.md").write_text(f"{front_matter}\nOpen the valve.", "utf-8")
        return read_document(tmp_path / "n.md")

    return read


@pytest.mark.parametrize(
    "front_matter",
    [
        "---\ntitle: 1984\naliases: [Boiler]\ndate: 2024-01-02\nland: NO\nby: {age: 3}\n---",
        '+++\ntitle = 1984\naliases = ["Boiler"]\ndate = 2024-01-02\nland = "NO"\nby.age = 3\n+++',
    ],
)
def test_front_matter_becomes_fields(read, front_matter):
    [section], notes, searchable = read(front_matter)
    assert (section.title, section.text, section.line) == ("1984", "Open the valve.", 8)
    assert section.fields == {
        "title": "1984",
        "aliases": ["Boiler"],
        "date": dt.date(2024, 1, 2),
        "land": "NO",
        "by_age": 3,
    }
    assert (notes, searchable) == ([], ("title", "aliases"))


def test_front_matter_is_bounded(read):
    keys = "".join(f"k{number}: 1\n" for number in range(50))
    [section], [note], _ = read(f"---\n_file: x\nodd: [[1]]\n{keys}title: Last\n---")
    assert (len(section.fields), section.title) == (40, "Last")
    assert "'_file', 'odd', 'k39'" in note


BOMB = "a0: &a0 {x: 1}" + "".join(
    f"\na{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}" for n in range(40)
)


@pytest.mark.parametrize(
    "broken", ["title: a: b", BOMB, "a: " + "[" * 30_000, "a: !!python/name:os.system"], ids=len
)
def test_broken_front_matter_is_text(read, broken):
    found, [note], _ = read(f"---\n{broken}\n---")
    assert text_of(found).split() == f"{broken} Open the valve.".split()
    assert "not valid YAML" in note
