"""Small PDF files, written by hand."""

# Bytes 128 and up draw the glyphs that TeX builds accented letters from.
TEX_GLYPHS = "/dieresis/acute/grave/circumflex/tilde/caron/cedilla/dotlessi/ring"
FONTS = (
    "/F<</Type/Font/Subtype/Type1/BaseFont/Helvetica"
    f"/Encoding<</BaseEncoding/WinAnsiEncoding/Differences[128{TEX_GLYPHS}]>>>>"
    "/U<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 3 0 R>>"
)


def stream(content, entries=""):
    return f"<<{entries}/Length {len(content)}>>stream\n{content}\nendstream"


def text(x, y, words, font="F", size=11):
    return f"BT /{font} {size} Tf {x} {y} Td ({words}) Tj ET\n"


def lines(*rows, x=72, y=700):
    return "".join(text(x, y - 14 * at, row) for at, row in enumerate(rows))


def pdf(*pages, page="", annotations=(), catalog="", info="", glyphs=None, appearance=""):
    """Takes each page's content. The annotations are objects 10 and up, on the last page.

    `glyphs` says what text each letter of the font U stands for. `appearance` is object 5.
    """
    pairs = [f"<{ord(c):02x}><{s.encode('utf-16-be').hex()}>" for c, s in (glyphs or {}).items()]
    cmap = (
        "begincmap 1 begincodespacerange<00><FF>endcodespacerange"
        f" {len(pairs)} beginbfchar{''.join(pairs)}endbfchar endcmap"
    )
    kids = "".join(f"{100 + 2 * at} 0 R " for at in range(len(pages)))
    objects = {
        1: f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
        2: f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 612 792]"
        f"/Resources<</Font<<{FONTS}>>>>>>",
        3: stream(cmap),
        4: f"<<{info}>>",
        5: stream(appearance, f"/Subtype/Form/BBox[0 0 150 16]/Resources<</Font<<{FONTS}>>>>"),
        **{number: f"<</Type/Annot{each}>>" for number, each in enumerate(annotations, 10)},
    }
    listed = "".join(f"{10 + at} 0 R " for at in range(len(annotations)))
    for at, content in enumerate(pages):
        own = page + f"/Annots[{listed}]" * (at == len(pages) - 1)
        objects[100 + 2 * at] = f"<</Type/Page/Parent 2 0 R/Contents {101 + 2 * at} 0 R{own}>>"
        objects[101 + 2 * at] = stream(content)
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in objects.items())
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R/Info 4 0 R>>\n%%EOF".encode("latin-1")
