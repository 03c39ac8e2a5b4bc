"""Reads HTML and Markdown."""

MARKDOWN = (".md", ".markdown", ".mdown", ".mkd", ".mdx", ".qmd", ".rmd")
READERS = dict.fromkeys((".html", ".htm", ".xhtml"), "html") | dict.fromkeys(MARKDOWN, "markdown")
