"""What RTF's control words and character sets stand for."""

CHARACTERS = {
    "line": "\n",
    "column": "\n",
    "page": "\n",
    "tab": "\t",
    "emdash": "—",
    "endash": "–",
    "lquote": "‘",
    "rquote": "’",
    "ldblquote": "“",
    "rdblquote": "”",
    "bullet": "•",
    "emspace": " ",
    "enspace": " ",
    "qmspace": " ",
    "zwj": "\u200d",
    "zwnj": "\u200c",
    "\\~": "\xa0",
    "\\_": "-",
    "\\-": "",
}
PARAGRAPH_ENDS = ("par", "sect", "\\\n", "\\\r")
ASIDES = ("footnote", "annotation", "shptxt", "dptxbxtext")
MARGINS = tuple(kind + pages for kind in ("header", "footer") for pages in ("", "l", "r", "f"))
# These optional groups hold text, or groups that do. Any other optional group is skipped.
CONTAINERS = ("shpinst", "do", "nesttableprops", "moMath", "moMathPara")
# These properties of a shape hold its WordArt and its description.
SHAPE_TEXTS = ("gtextUNICODE", "wzDescription")
EQUATION_TERMS = ("me", "mnum", "mden", "msub", "msup", "mdeg", "mlim", "mfName")
# These groups hold no text, or repeat it for older readers.
UNSHOWN = (
    *("colortbl", "info", "pict", "nonshppict", "shprslt", "nonesttables", "mmathPict"),
    *("listtext", "pntext", "pn", "xe", "tc", "tcn", "filetbl", "listtable", "revtbl"),
    *("listoverridetable", "ftnsep", "ftnsepc", "ftncn", "aftnsep", "aftnsepc", "aftncn"),
    *("objdata", "objclass", "objname", "template", "mctrlPr", "mchr", "mdegHide", "mlimLoc"),
    *("msubHide", "msupHide", "mtype", "mbegChr", "mendChr", "mjc", "mpos", "mgrow", "mmPr"),
)

WESTERN = 1252
SYMBOL = 42  # This is Windows' number for the encoding of a symbol font.
UTF_16 = 1200
DOCUMENT_CODE_PAGES = {"mac": 10000, "pc": 437, "pca": 850}
# A font whose character set is not here uses the document's code page.
CHARSET_CODE_PAGES = {
    0: WESTERN,
    2: SYMBOL,
    77: 10000,
    78: 932,
    79: 949,
    80: 936,
    81: 950,
    85: 10006,
    86: 10081,
    88: 10029,
    89: 10007,
    128: 932,
    129: 949,
    130: 1361,
    134: 936,
    136: 950,
    161: 1253,
    162: 1254,
    163: 1258,
    177: 1255,
    178: 1256,
    186: 1257,
    204: 1251,
    222: 874,
    238: 1250,
    254: 437,
    255: 850,
}
# Python calls every other code page "cp" and its number.
CODECS = {
    UTF_16: "utf-16-le",
    10000: "mac-roman",
    10006: "mac-greek",
    10007: "mac-cyrillic",
    10029: "mac-latin2",
    10081: "mac-turkish",
    20866: "koi8-r",
    28591: "latin-1",
}
