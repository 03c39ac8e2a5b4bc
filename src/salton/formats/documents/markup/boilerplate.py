"""Tells a page's menus, banners, sidebars, footers and tables of contents from its content.

An element's tag, role or name only makes it a suspect. It is judged once the whole page is known,
so that one which turns out to hold the content is kept.
"""

import re
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple


class Kind(Enum):
    NAVIGATION = auto()
    BANNER = auto()
    SIDEBAR = auto()
    FOOTER = auto()
    MENU = auto()  # Its name suggests navigation, but a restaurant has a menu too.
    LIST = auto()  # It may be a table of contents that nothing marks as one.
    MAIN = auto()
    ARTICLE = auto()
    FOOTNOTES = auto()
    CONTROL = auto()  # It is a widget inside the text, such as a heading's permalink.


def _by_name(names: Mapping[Kind, str]) -> dict[str, Kind]:
    return {name: kind for kind, spaced in names.items() for name in spaced.split()}


_TAGS = _by_name(
    {
        Kind.NAVIGATION: "nav search",
        Kind.BANNER: "header",
        Kind.SIDEBAR: "aside",
        Kind.FOOTER: "footer",
        Kind.LIST: "ul ol",
        Kind.MAIN: "main",
        Kind.ARTICLE: "article",
    }
)
_ROLES = _by_name(
    {
        Kind.NAVIGATION: "navigation search menu menubar doc-toc doc-pagelist",
        Kind.BANNER: "banner",
        Kind.SIDEBAR: "complementary",
        Kind.FOOTER: "contentinfo",
        Kind.MAIN: "main",
        Kind.ARTICLE: "article",
        Kind.FOOTNOTES: "doc-footnote doc-endnote doc-endnotes doc-bibliography",
    }
)
# These are classes and ids, in lower case and with hyphens for underscores.
_NAMES = _by_name(
    {
        Kind.NAVIGATION: (
            "sphinxsidebar md-sidebar navheader navfooter navbox catlinks"
            " printfooter mw-navigation cookie-banner cookie-notice cookie-consent"
        ),
        Kind.BANNER: "header site-header masthead",
        Kind.SIDEBAR: "sidebar side-bar site-sidebar widget-area",
        Kind.FOOTER: "footer site-footer page-footer",
        Kind.MENU: (
            "nav navbar navigation menu main-menu main-nav site-nav top-nav topnav sidenav navpath"
            " nav-menu nav-links breadcrumb breadcrumbs pagination pager toc table-of-contents"
            " tableofcontents markdown-toc toctree-wrapper"
        ),
        Kind.FOOTNOTES: "footnote footnotes footnote-list endnotes references",
        Kind.CONTROL: (
            "headerlink hash-link mw-editsection mw-jump-link mw-cite-backlink viewcode-link"
            " skip-link skip-to-content md-skip"
        ),
    }
)
_FOOTNOTE_ID = re.compile(r"(fn|footnote)[-:_]?\d")
_MAX_CONTROL_CHARACTERS = 40
_MIN_ARTICLE_CHARACTERS = 1000
MIN_CONTENTS_ENTRIES = 3


def kind_of(tag: str, attributes: Mapping[str, str | None]) -> Kind | None:
    kind = _TAGS.get(tag)
    if not attributes or tag in ("html", "body"):
        return kind
    if role := _ROLES.get(attributes.get("role") or ""):
        return role
    own_id = attributes.get("id") or ""
    if own_id and _FOOTNOTE_ID.match(own_id):
        return Kind.FOOTNOTES
    # Generators make a section's id from its heading, which may well be "Footer".
    is_section = tag == "section" or attributes.get("class") == "section"
    names = f"{attributes.get('class') or ''} {'' if is_section else own_id}"
    for name in names.lower().replace("_", "-").split():
        named = _NAMES.get(name)
        if named is Kind.FOOTNOTES or (named and kind in (None, Kind.LIST)):
            return named
    return kind


class Counts(NamedTuple):
    """What a page or a stretch of it holds."""

    characters: int
    linked: int  # the characters in links, outside headings
    linked_here: int  # the characters in links to places on this page
    headed: int  # the characters in headings
    titles: int  # the h1 elements
    main_titles: int  # those of them inside the main content or an article
    mains: int
    articles: int
    footnotes: int

    def since(self, start: "Counts") -> "Counts":
        return Counts(*(now - then for now, then in zip(self, start, strict=True)))

    @property
    def prose(self) -> int:
        return self.characters - self.linked - self.headed


class Suspect(NamedTuple):
    kind: Kind
    lines: range
    counts: Counts
    in_main: bool
    in_article: bool
    in_section: bool  # A section, a quotation or a figure has its own header and footer.


def is_control(own: Counts, opens_heading: bool) -> bool:
    """Some generators put the permalink around the heading's own text."""
    return own.characters <= (1 if opens_heading else _MAX_CONTROL_CHARACTERS)


def boilerplate(suspects: Sequence[Suspect], page: Counts) -> list[Suspect]:
    return [
        suspect
        for suspect in suspects
        if not _holds_content(suspect, page) and _is_boilerplate(suspect, page)
    ]


def _holds_content(suspect: Suspect, page: Counts) -> bool:
    own = suspect.counts
    if own.mains or own.footnotes:
        return True
    is_like_article = own.titles or own.articles or own.prose >= _MIN_ARTICLE_CHARACTERS
    may_be_content = suspect.in_main or not page.mains
    return may_be_content and bool(is_like_article) and 2 * own.prose > page.prose


def _is_boilerplate(suspect: Suspect, page: Counts) -> bool:
    own = suspect.counts
    is_links = own.linked > own.prose
    is_outside = not (suspect.in_main or suspect.in_article or suspect.in_section)
    match suspect.kind:
        case Kind.NAVIGATION:
            return True
        case Kind.MENU:
            return is_links
        case Kind.LIST:
            is_long = len(suspect.lines) > MIN_CONTENTS_ENTRIES
            return is_long and own.linked_here >= 0.9 * own.characters > 0
        case Kind.FOOTER:
            return is_outside
        case Kind.BANNER:
            # It has the page's title, unless the content has one of its own.
            return is_outside and (page.main_titles > 0 or (is_links and not own.titles))
        case Kind.SIDEBAR:
            has_landmark = page.mains > 0 or page.articles > own.articles
            return is_outside and (has_landmark or is_links)
    return False
