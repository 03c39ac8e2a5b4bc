"""Mail, notebooks and JSON objects are read as their decoded text."""

import base64
import datetime as dt
import gzip
import json
from email.message import EmailMessage

import pytest

import salton
from salton.errors import SourceError
from salton.formats.documents.reading import read_document

SEPARATOR = b"From a@example.com Mon Jan  1 10:00:00 2024\n"
ENCRYPTED = b"Subject: Sealed\nContent-Type: application/pkcs7-mime\n\nMIAGCSqGSIb3"
KEY = "-----BEGIN PRIVATE" + " KEY-----\n" + "A" * 64


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_document(tmp_path / name)

    return read


def mail(text, subject="Note", **options):
    message = EmailMessage()
    message["From"], message["To"] = '"Büro, Bau" <a@example.com>', "b@example.com, c@example.com"
    message["Subject"], message["Date"] = subject, "Mon, 01 Jan 2024 10:00:00 +0100"
    message.set_content(text, **options)
    return message


@pytest.mark.parametrize("cte", ["base64", "quoted-printable", "8bit"])
@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-2"])
def test_a_message_is_decoded_with_its_fields(read, cte, charset):
    message = mail("Gerüst in Łódź", "Größe " * 15 + "x", cte=cte, charset=charset)
    [section], notes, searchable = read("m.eml", bytes(message))
    assert (section.title, section.text) == (message["Subject"], "Gerüst in Łódź")
    assert section.fields == {
        "sender": "Büro, Bau <a@example.com>",
        "recipients": ["b@example.com", "c@example.com"],
        "subject": message["Subject"],
        "date": dt.datetime(2024, 1, 1, 9, tzinfo=dt.UTC),
    }
    assert (notes, searchable) == ([], ("sender",))


def test_one_alternative_and_forwarded_mail_are_read_and_attachments_are_named(read):
    message = mail("The crane is here.")
    message.add_alternative("<p>The <b>crane</b> is here.", subtype="html")
    message.add_attachment(b"%PDF", "application", "pdf", filename="Plän.pdf")
    message.add_attachment(mail("<h1>Old</h1>news &amp; more", "Earlier", subtype="html"))
    [section], [note], _ = read("m.eml", bytes(message))
    assert (section.title, section.text.count("crane")) == ("Note", 1)
    assert section.text.endswith("Subject: Earlier\n\nOld\n\nnews & more")
    assert "'Plän.pdf'" in note


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (
            "Content-Type: text/plain; format=flowed; delsp=yes\n\nscaf \nfold\n> a  \n> b",
            "scaffold\n> a b",
        ),
        ("Content-Transfer-Encoding: base64\n\nY3JhbmVzI", "cranes"),
        ("Content-Type: multipart/mixed; boundary=b\nDate: soon\n\nNo boundary", "No boundary"),
        ("\ufeffSubject: Grüße aus Zürich\r\n\r\n", "Grüße aus Zürich"),
    ],
)
def test_odd_messages_keep_their_text(sections, content, text):
    assert [section.text for section in sections("m.eml", content)] == [text]


def test_an_encrypted_message_gives_its_reason(read):
    with pytest.raises(SourceError, match="encrypted; save a decrypted copy"):
        read("m.eml", ENCRYPTED)


def test_a_mailbox_loses_no_message_to_a_bad_one(read):
    first = b"Subject: A\n\n>From here\n\nFrom there on\nNote: this"
    nested = b"Content-Type: message/rfc822\n\n" * 2000
    messages = (first, nested, ENCRYPTED, bytes(mail("Last", cte="base64")))
    box = b"".join(SEPARATOR + message + b"\n\n" for message in messages)
    found, notes, _ = read("m.mbox.gz", gzip.compress(box))
    assert [(each.part.number, each.text) for each in found] == [
        (1, "From here\n\nFrom there on\nNote: this"),
        (3, "Sealed"),
        (4, "Last"),
    ]
    assert "message 2 is left out: malformed" in notes[0]
    assert "message 3 is left out: encrypted" in notes[1]


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_a_mailbox_may_have_any_line_end(sections, end):
    box = (SEPARATOR + bytes(mail("Crane", cte="base64")) + b"\n") * 2
    assert [each.text for each in sections("m.mbox", box.replace(b"\n", end))] == ["Crane"] * 2


FORMAT_4 = [
    {"cell_type": "markdown", "source": ["# Rain\n", "*Zürich*"]},
    {
        "cell_type": "code",
        "source": "# plot\nhistogram()",
        "outputs": [
            {"output_type": "stream", "text": ["1%\r\x1b[32mdone\x1b[0m \ud800\n"]},
            {"data": {"image/png": "AAEC", "text/plain": "<Figure size 640x480 with 1 Axes>"}},
            {"ename": "KeyError", "evalue": "rain", "traceback": ["site-packages"]},
        ],
    },
]
FORMAT_3 = [
    {"cell_type": "heading", "level": 1, "source": ["Rain"]},
    {"cell_type": "code", "input": ["2 + 2"], "outputs": [{"text": ["4"], "png": "AAEC"}]},
]


@pytest.mark.parametrize(
    ("notebook", "texts"),
    [
        ({"cells": FORMAT_4}, ["Rain\nZürich", "# plot\nhistogram()\n\ndone ?\nKeyError: rain"]),
        ({"worksheets": [{"cells": FORMAT_3}]}, ["Rain", "2 + 2\n\n4"]),
    ],
)
def test_a_notebook_is_read_by_cell_under_its_headings(sections, notebook, texts):
    found = sections("n.ipynb", json.dumps(notebook | {"metadata": {"kernelspec": "python3"}}))
    assert [each.text for each in found] == texts
    assert [(each.part, each.headings) for each in found] == [
        (("cell", n), ("Rain",)) for n in (1, 2)
    ]


def test_long_output_is_cut_with_a_note(read):
    cell = {"cell_type": "code", "source": "", "outputs": [{"text": "epoch\n" * 9000}]}
    found, [note], _ = read("n.ipynb", json.dumps({"cells": [cell]}))
    assert 9900 < sum(len(each.text) for each in found) <= 10_000
    assert "output of cell 1" in note


@pytest.mark.parametrize("content", ['{"cells": [', "[" * 5000, "{}"], ids=len)
def test_a_damaged_notebook_is_refused(read, content):
    with pytest.raises(SourceError, match=r"damaged|not a notebook"):
        read("n.ipynb", content)


def test_json_keeps_its_lines_through_comments_and_damage(sections):
    content = (
        '{\n// why\n"a": {"city": "Z\\u00fcrich\\nWest", "n": [1, 2]},\n"b": "C:\\dir", "c": "cut'
    )
    [found] = sections("s.json", content)
    assert found.text == "// why\na: city: Zürich West, n: 1, 2\nb: C:\\dir, c: cut"
    assert (found.line, found.end_line) == (2, 4)


@pytest.mark.parametrize("indent", [None, 2])
def test_a_large_object_is_cut_under_its_keys(sections, indent):
    values = {name: {f"k{n}": f"{name} tree" for n in range(300)} for name in ("lime", "oak")}
    found = sections("s.json", json.dumps({"trees": values}, indent=indent))
    assert max(len(each.text) for each in found) <= 2000
    assert sum(each.text.count(" tree") for each in found) == 600
    assert {each.headings for each in found if "k150: oak" in each.text} == {("trees", "oak")}


@pytest.mark.parametrize(
    ("content", "is_table"),
    [
        ('[{"text": "kiwi"}]', True),
        ('{"text": "kiwi"}', True),
        ('{"text": "kiwi"}\n{"text": "fig"}', True),
        ('{\n"text": "kiwi"}', False),
        ('{"fruit": {"name": "\\u006biwi"}}', False),
        ('["kiwi"]', False),
        ('[{"text": "kiwi"} // ripe\n]', False),
    ],
)
def test_named_json_is_a_table_only_if_it_holds_records(tmp_path, content, is_table):
    (tmp_path / "f.json").write_text(content)
    with salton.create(model=None) as index:
        index.sync(tmp_path / "f.json")
        [hit] = index.search("kiwi")
        assert (hit.location.row is not None) == is_table


def test_a_folder_searches_fields_and_leaves_out_encoded_keys(tmp_path):
    files = {
        "box.mbox": SEPARATOR + bytes(mail("The crane")),
        "note.md": b"---\ntitle: Boiler\naliases: [furnace]\n---\n# Bleeding\nOpen it.",
        "key.eml": b"Content-Transfer-Encoding: base64\n\n" + base64.b64encode(KEY.encode()),
        "key.ipynb": json.dumps({"cells": [{"outputs": [{"text": KEY}]}]}).encode(),
        "escaped.json": json.dumps({"k": KEY}).replace("P", "\\u0050").encode(),
        "web.json": json.dumps({"kty": "EC", "d": "a" * 43}).encode(),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    with salton.create(model=None) as index:
        index.sync(tmp_path)
        assert len(index) == 2
        assert index.search("büro")[0].location.message == 1
        assert [index.search(word)[0].title for word in ("boiler", "furnace")] == ["Bleeding"] * 2
