"""Writes the corpus's entries as a file of each format, by that format's usual library."""

import csv
import json
import mailbox
import textwrap
from email.message import EmailMessage
from html import escape
from itertools import islice


def runs_of(rows, size):
    rows = iter(rows)
    return iter(lambda: list(islice(rows, size)), [])


def markup(rows):
    return "".join(
        f"<h2>{escape(row['title'])}</h2>\n<p>{escape(row['text'])}</p>\n" for row in rows
    )


def write_html(path, rows):
    path.write_text(f"<!doctype html><meta charset=utf-8><body>{markup(rows)}</body>", "utf-8")


def write_md(path, rows):
    path.write_text(
        "".join(f"## {r['title']}\n\n**Entry.** {r['text']}\n\n" for r in rows), "utf-8"
    )


def write_json(path, rows):
    path.write_text(json.dumps({row["id"]: row for row in rows}, indent=1))


def write_ipynb(path, rows):
    cells = [
        {"cell_type": "markdown", "metadata": {}, "source": [f"## {r['title']}\n", r["text"]]}
        for r in rows
    ]
    path.write_text(json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}, indent=1))


def write_mbox(path, rows):
    box = mailbox.mbox(path)
    for some in runs_of(rows, 5):
        message = EmailMessage()
        message["From"], message["Subject"] = "desk@example.com", some[0]["title"]
        message["Date"] = "Tue, 02 Jan 2024 09:30:00 +0000"
        message.set_content("\n\n".join(row["text"] for row in some), cte="quoted-printable")
        box.add(message)
    box.close()


def write_rtf(path, rows):
    plain = (" ".join(filter(str.isalnum, row["text"].split())) for row in rows)
    body = "".join(rf"\pard{{\b Entry.}} {text}\par" + "\n" for text in plain)
    path.write_text(r"{\rtf1\ansi\ansicpg1252 " + body + "}", "cp1252", "replace")


def write_pdf(path, rows):
    from reportlab.pdfgen.canvas import Canvas

    canvas = Canvas(str(path))
    lines = (line for r in rows for line in (r["title"], *textwrap.wrap(r["text"], 85)))
    for page in runs_of(lines, 50):
        text = canvas.beginText(50, 790)
        text.textLines(page)
        canvas.drawText(text)
        canvas.showPage()
    canvas.save()


def write_docx(path, rows):
    from docx import Document

    document = Document()
    last = document.add_paragraph()  # Appending would look for the end each time.
    for row in rows:
        last.insert_paragraph_before(row["title"])._p.style = "Heading2"
        last.insert_paragraph_before(row["text"])
    document.save(path)


def write_pptx(path, rows):
    from pptx import Presentation

    deck = Presentation()
    for first, *others in runs_of(rows, 5):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = first["title"]
        slide.placeholders[1].text = "\n".join(row["text"] for row in (first, *others))
    deck.save(path)


def write_epub(path, rows):
    from ebooklib import epub

    book = epub.EpubBook()
    for number, some in enumerate(runs_of(rows, 50)):
        chapter = epub.EpubHtml(title=some[0]["title"], file_name=f"{number}.xhtml")
        chapter.content = markup(some)
        book.add_item(chapter)
        book.spine.append(chapter)
        book.toc.append(chapter)
    book.add_item(epub.EpubNcx())
    book.add_item(epub.EpubNav())
    epub.write_epub(path, book)


def write_odt(path, rows):
    from odf.opendocument import OpenDocumentText
    from odf.text import H, P

    document = OpenDocumentText()
    for row in rows:
        document.text.addElement(H(outlinelevel=2, text=row["title"]))
        document.text.addElement(P(text=row["text"]))
    document.save(str(path))


def cells_of(rows):
    return [("title", "text", "length"), *((r["title"], r["text"], len(r["text"])) for r in rows)]


def write_csv(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(cells_of(rows))


def write_xlsx(path, rows):
    import xlsxwriter

    with xlsxwriter.Workbook(
        path, {"strings_to_formulas": False, "strings_to_urls": False}
    ) as book:
        sheet = book.add_worksheet()
        for number, cells in enumerate(cells_of(rows)):
            sheet.write_row(number, 0, cells)


def write_xls(path, rows):
    import xlwt

    sheet = (book := xlwt.Workbook()).add_sheet("Entries")
    for number, cells in enumerate(cells_of(rows)):
        for column, cell in enumerate(cells):
            sheet.write(number, column, cell)
    book.save(path)


def write_ods(path, rows):
    import pandas

    header, *cells = cells_of(rows)
    pandas.DataFrame(cells, columns=header).to_excel(path, index=False, engine="odf")


WRITERS = {name[6:]: write for name, write in dict(globals()).items() if name.startswith("write_")}
