import pytest
from helpers import SHARED

from salton.formats.documents.reading import read_document

FORMATS = SHARED / "formats"
needs_samples = pytest.mark.skipif(not FORMATS.is_dir(), reason="../shared/data is absent")


def sections_in(path, encoding=None):
    return read_document(path, encoding).sections


def words(name):
    return " ".join(section.text for section in sections_in(FORMATS / name)).split()
