import gzip
import os
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from reading import sections_in

from salton.errors import SourceError
from salton.formats import limits


def places(found):
    return [(section.title, section.line, section.end_line) for section in found]


def test_markdown_follows_headings_outside_front_matter_and_fences(sections):
    found = sections(
        "n.md",
        '---\ntitle: "Log"\n# comment\n---\nIntro\n\n# A\n\n## The *B* `c`\n\n```\n# no\n```\n'
        "\nOther\n=====\nend\n",
    )
    assert places(found) == [("Log", 5, 5), ("The B c", 7, 12), ("Other", 15, 17)]
    assert [section.headings for section in found] == [(), ("A", "The B c"), ("Other",)]


RST = """\
:mod:`os.path` --- Paths
========================

.. module:: os.path

.. function:: join(path, \\
                   *paths)
              glue(path)

   Join them::

      .. function:: example()

Prose again.

.. class:: Entry

   An entry.

   .. method:: stat()

      Its status.

.. c:function:: PyObject *Py_Join(int a)

   In C.

.. _label:

Part
----

Detail
~~~~~~

Text.
"""


def test_sphinx_definitions_get_their_qualified_names(sections):
    found = sections("p.rst.txt", RST)
    assert places(found) == [
        ("os.path --- Paths", 1, 4),
        ("os.path.join, os.path.glue", 6, 12),
        ("os.path --- Paths", 14, 14),
        ("os.path.Entry", 16, 18),
        ("os.path.Entry.stat", 20, 22),
        ("Py_Join", 24, 26),
        ("Detail", 28, 36),
    ]
    assert found[-1].headings == ("os.path --- Paths", "Part", "Detail")


@pytest.mark.parametrize(
    ("name", "code", "expected"),
    [
        (
            "m.py",
            'import a\nclass A:\n    # Why.\n    @b\n    def f(\n        x,\n    ):\n        """\n'
            'def no():\n"""\n        def inner(): pass\n    @b\n    def g(): pass\nx = 1\n',
            [("m", 1, 1), ("A.f", 2, 11), ("A.g", 12, 13), ("m", 14, 14)],
        ),
        (
            "m.js",
            "class A {\n  async f(x) {\n    g(x);\n  }\n}\nconst h = (a) => {\n};\n"
            "export function k() {\n}\nif (a) {\n}\n",
            [("A.f", 1, 5), ("h", 6, 7), ("k", 8, 9), ("m", 10, 11)],
        ),
        ("m.go", "package m\nfunc (s *S) Run() {\n}\n", [("m", 1, 1), ("S.Run", 2, 3)]),
        ("m.c", "int a(void);\nint b(void)\n{\n  a();\n}\n", [("m", 1, 1), ("b", 2, 5)]),
        ("m.rs", "impl<T> Show for S<T> {\n    pub fn f() {\n    }\n}\n", [("S.f", 1, 4)]),
        ("M.java", "public class M {\n  void f() {\n  }\n}\n", [("M.f", 1, 4)]),
    ],
)
def test_code_is_split_by_definition(sections, name, code, expected):
    assert places(sections(name, code)) == expected


def test_html_gives_shown_text_on_its_source_lines(sections):
    found = sections(
        "p.html",
        "<title>Page</title><style>p{}</style>\n<p>in<b>tro</b> &amp;<![if x]>\n"
        "<h1><div>One</div></h1><script>'<h2>no</h2>'</script><!-- no -->\n"
        "<table><tr><td>a<td>b</table>\n<h2>Two</h2>\n\nR&D",
    )
    assert places(found) == [("Page", 1, 2), ("One", 3, 4), ("Two", 5, 7)]
    assert [each.text for each in found] == ["Page\n\nintro &", "One\n\na b", "Two\n\nR&D"]


LINES = st.sampled_from(
    [
        *("", "", " ", "# A", "### B", "---", "====", "```", "title: x", "Text", "  more::"),
        *(".. function:: f(", "   .. class:: C", ".. _a:", "class A:", "  def f():", "@d", '"""'),
        *("a\fb\u2028c\x85d", "word " * 150, "x" * 2100),
    ]
)


@settings(deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(LINES, max_size=30), st.sampled_from(["txt", "rst", "py"]))
def test_sections_are_the_files_lines_each_once(sections, lines, suffix):
    covered = []
    for section in sections(f"f.{suffix}", "\n".join(lines), "utf-8"):
        assert section.text == "\n".join(lines[section.line - 1 : section.end_line])
        covered += [at for at in range(section.line - 1, section.end_line) if lines[at].strip()]
    assert covered == [at for at, line in enumerate(lines) if line.strip()]


MARKUP = ["", "", " ", "# @", "---", "===", "```", "- @", "> @", "    @", "*@", "@*", "`@", "@`"]
MARKUP += ["[@", "@](", "url)", "<b", "a=1>@</b>", "<div>@", "@ | @", "-|-", "@&#10;@", "\u3000"]


@settings(deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(MARKUP), max_size=20))
def test_markdown_keeps_each_word_on_its_line(sections, shapes):
    lines = [shape.replace("@", f"w{number}w") for number, shape in enumerate(shapes, 1)]
    # A code span over several lines is shown on its first.
    in_code = "`@" in shapes or "@`" in shapes or "```" in shapes
    for section in sections("f.md", "\n".join(lines), "utf-8"):
        assert section.end_line == section.line + section.text.count("\n")
        for number, line in enumerate(section.text.split("\n"), section.line):
            found = [int(word) for word in re.findall(r"w(\d+)w", line)]
            assert all(own == number or (in_code and own > number) for own in found)


def test_an_edit_changes_only_nearby_sections(sections):
    paragraphs = [f"Paragraph {number}\n" + "word " * 40 for number in range(500)]
    before = {each.text for each in sections("a.txt", "\n\n".join(paragraphs))}
    paragraphs.insert(3, "new " * 100)
    after = {each.text for each in sections("a.txt", "\n\n".join(paragraphs))}
    assert 1 <= len(after - before) <= 3
    assert all(len(text) <= 2000 and text.startswith(("Paragraph", "new")) for text in after)


@pytest.mark.parametrize("name", ["e.txt", "e.md", "e.rst", "e.py", "e.html", "e.json", "e.mbox"])
def test_an_empty_file_has_no_sections(sections, name):
    assert sections(name, "") == []


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("program", b"\x7fELF\2\1\1\0\0\0" + bytes(range(256)), "binary"),
        ("p.PNG", b"x", "a picture"),
        ("p.pdf", b"%PDF-1.4 cut", "damaged"),
        ("p.pdf", b"", "damaged"),
        ("p.docx", b"PK\3\4 cut", "damaged"),
        ("p.docx", b"\xd0\xcf\x11\xe0", "encrypted"),
        ("big.txt.gz", gzip.compress(b"a" * 2000, mtime=0), "over 1,000 characters"),
    ],
)
def test_an_unreadable_file_names_its_cause(sections, monkeypatch, name, content, cause):
    monkeypatch.setattr(limits, "MAX_DOCUMENT_CHARACTERS", 1000)
    with pytest.raises(SourceError, match=f"{name}: .*{cause}"):
        sections(name, content)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_or_a_missing_file_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(SourceError, match="not a regular file"):
        sections_in(tmp_path / "pipe")
    with pytest.raises(SourceError, match="No such file"):
        sections_in(tmp_path / "gone")
