"""Writes small DOCX, PPTX, OpenDocument and EPUB files."""

import zipfile

RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PREFIXES = ("a", "c", "dgm", "m", "mc", "o", "p", "v", "wp")
NAMESPACES = f'xmlns:r="{RELATIONSHIPS}" ' + " ".join(f'xmlns:{p}="urn:{p}"' for p in PREFIXES)


def write_zip(path, parts):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def relationships(*links, base=RELATIONSHIPS):
    """Takes the id, type and target of each."""
    entries = (f'<Relationship Id="{i}" Type="{base}/{t}" Target="{to}"/>' for i, t, to in links)
    return f"<Relationships>{''.join(entries)}</Relationships>"


def drawn(text):
    return f"<a:p><a:r><a:t>{text}</a:t></a:r></a:p>"


def shape(text, placeholder="body"):
    return (
        f'<p:sp><p:nvSpPr><p:nvPr><p:ph type="{placeholder}"/></p:nvPr></p:nvSpPr>'
        f"<p:txBody>{drawn(text)}</p:txBody></p:sp>"
    )


def slide(shapes):
    return f"<p:sld {NAMESPACES}><p:cSld><p:spTree>{shapes}</p:spTree></p:cSld></p:sld>"


def pptx_parts(*slides):
    """The slides' names count down, so only the presentation gives their order."""
    numbers = range(len(slides), 0, -1)
    ids = "".join(f'<p:sldId id="{255 + n}" r:id="s{n}"/>' for n in numbers)
    return {
        "ppt/presentation.xml": (
            f"<p:presentation {NAMESPACES}><p:sldIdLst>{ids}</p:sldIdLst></p:presentation>"
        ),
        "ppt/_rels/presentation.xml.rels": relationships(
            *((f"s{n}", "slide", f"slides/slide{n}.xml") for n in numbers)
        ),
        **{f"ppt/slides/slide{n}.xml": slide(s) for n, s in zip(numbers, slides, strict=True)},
    }


def opendocument_parts(body, kind="text"):
    prefixes = ("office", "text", "table", "draw", "style", "svg", "dc", "presentation")
    namespaces = " ".join(f'xmlns:{prefix}="urn:{prefix}"' for prefix in prefixes)
    return {
        "content.xml": f"<office:document-content {namespaces}><office:automatic-styles>"
        '<style:style style:name="P1" style:parent-style-name="Title"/>'
        '<style:style style:name="Title"/><style:style style:name="T1">'
        '<style:text-properties style:text-position="super 58%"/></style:style>'
        f"</office:automatic-styles><office:body><office:{kind}>{body}</office:{kind}>"
        "</office:body></office:document-content>"
    }


def epub_parts(chapters, items="", spine=""):
    """Takes the body of each chapter by its file's name."""
    for number, name in enumerate(chapters):
        items += f'<item id="c{number}" href="text/{name.replace(" ", "%20")}"/>'
        spine += f'<itemref idref="c{number}"/>'
    return {
        "META-INF/container.xml": (
            '<container><rootfiles><rootfile full-path="book/a.opf"/></rootfiles></container>'
        ),
        "book/a.opf": "<package><metadata><title>The Book</title></metadata>"
        f"<manifest>{items}</manifest><spine>{spine}</spine></package>",
        **{
            f"book/text/{name}": f"<html><head><title>x</title></head><body>{body}</body></html>"
            for name, body in sorted(chapters.items())
        },
    }
