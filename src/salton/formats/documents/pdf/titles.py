"""A PDF's own title, unless the program that wrote the file made it up."""

import re

import pypdfium2 as pdfium

PLACEHOLDER = re.compile(
    r"""
    [\W_]*
    | \(?(?:
        (?:untitled|unnamed|new|blank)(?:[ ](?:document|presentation|spreadsheet|design|page))?
        | unknown | unspecified | anonymous | none | null | default | (?:no[ ]|document[ ])?title
        | (?:pdf[ ]|word[ ])?do[ck]umento? | doc | pdf | print | scan(?:ned[ ](?:document|image))?
        | slide | sheet | book | page | layout
        | (?:powerpoint[ -])?pr[eéä]sentation(?:[ ]powerpoint)?
        | folie | diapositiv[ae] | unbenannt | ohne[ ]titel | sans[ ](?:titre|nom)
        | sin[ ]título | senza[ ]titolo | sem[ ]título | naamloos | без[ ]названия | 無題 | 无标题
    )[ _-]*\d{0,3}\)?
    | microsoft[ ](?:office[ ])?(?:word|powerpoint|excel)(?:[ ]-[ ].*)?
    | (?:[a-z]:[\\/]|\\\\|~?/\S+/|(?:file|https?)://|about:blank).*
    | .*\.(?:pdf|docx?|rtf|od[tpsg]|pptx?|xlsx?|txt|html?|tex|dvi|e?ps|indd|qx[dp]|cdr|pages
        |jpe?g|png|tiff?|tmp)
    """,
    re.IGNORECASE | re.VERBOSE,
)


def own_title(document: pdfium.PdfDocument) -> str:
    try:
        title = " ".join(document.get_metadata_value("Title").split())
    except UnicodeError:
        return ""
    return "" if PLACEHOLDER.fullmatch(title) else title
