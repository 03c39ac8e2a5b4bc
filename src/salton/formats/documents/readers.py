"""Which module reads each suffix. Its `outlines` takes an `InputFile`, and yields `Outline`s."""

from salton.formats.documents import markup, office, pdf, structured

# A module is imported only when such a file is first read, since its library may be slow to load.
READERS = {
    suffix: f"{package.__name__}.{module}"
    for package in (markup, office, pdf, structured)
    for suffix, module in package.READERS.items()
}
