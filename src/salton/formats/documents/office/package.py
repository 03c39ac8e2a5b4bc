"""The relationships that lead from one part of a DOCX or PPTX file to another."""

import posixpath
from xml.etree.ElementTree import Element

from salton.formats.documents.office.archive import Archive, resolve


class Relationships:
    """Those of the part `source`, or of the whole file for "". Only parts in the file are kept."""

    def __init__(self, archive: Archive, source: str) -> None:
        folder, name = posixpath.split(source)
        self._by_id: dict[str, str] = {}
        self._by_type: dict[str, str] = {}
        for link in archive.optional_xml(posixpath.join(folder, "_rels", f"{name}.rels")):
            target = resolve(source, link.get("Target", ""))
            if link.get("TargetMode") != "External" and target in archive:
                self._by_id[link.get("Id", "")] = target
                # Strict and Transitional OOXML agree only on the last word of a type.
                self._by_type.setdefault(posixpath.basename(link.get("Type", "")), target)

    def of_type(self, name: str) -> str:
        return self._by_type.get(name, "")

    def target(self, element: Element, attribute: str = "id") -> str:
        """Returns the part that an element refers to, or "". A slide has a plain `id` as well."""
        ids = (
            value for key, value in element.items() if key.endswith(f"relationships {attribute}")
        )
        return self._by_id.get(next(ids, ""), "")


def main_part(archive: Archive, usual_name: str, root_tag: str) -> tuple[str, Element]:
    name = Relationships(archive, "").of_type("officeDocument") or usual_name
    root = archive.xml(name)
    if root.tag != root_tag:
        raise archive.damaged()
    return name, root
