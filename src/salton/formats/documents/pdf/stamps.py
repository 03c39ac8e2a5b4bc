"""The text of annotations that only draw it, as most stamps do."""

from contextlib import closing

import pypdfium2 as pdfium
from pypdfium2 import raw

from salton.formats.documents.pdf.page_text import read_page


def read_stamps(document: pdfium.PdfDocument, at: int, stamps: set[int]) -> list[str]:
    """Takes the indexes of a page and of its annotations. It changes the page, in memory only.

    PDFium reads no text from an appearance, so the annotations are first made part of the page.
    """
    with closing(document[at]) as page:
        own_objects = raw.FPDFPage_CountObjects(page)
        for index in set(range(raw.FPDFPage_GetAnnotCount(page))) - stamps:
            annotation = raw.FPDFPage_GetAnnot(page, index)
            raw.FPDFAnnot_SetFlags(annotation, raw.FPDF_ANNOT_FLAG_HIDDEN)
            raw.FPDFPage_CloseAnnot(annotation)
        # Flattening takes a page that inherits its size for US Letter.
        page.set_mediabox(*page.get_bbox())
        if raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) != raw.FLATTEN_SUCCESS:
            return []
    with closing(document[at]) as page:
        for index in range(own_objects):
            raw.FPDFPageObj_SetIsActive(raw.FPDFPage_GetObject(page, index), False)
        found = read_page(page)
    return [line.text for line in found.lines + found.asides]
