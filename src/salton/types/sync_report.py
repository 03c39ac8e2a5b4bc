"""What a sync did."""

from dataclasses import dataclass, field

_OUTCOMES = ("added", "changed", "removed", "skipped")


@dataclass
class SyncReport:
    """The files that a sync added, changed, removed and skipped."""

    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # each with its reason
    unchanged: int = 0
    documents: int = 0  # written
    embedded: int = 0  # passages that went through the model
    notes: list[str] = field(default_factory=list)  # such as the columns that were picked
    # These say what was left out of the unchanged files, or guessed, when they were read.
    earlier_notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        counts = (f"{len(getattr(self, name)):,} {name}" for name in _OUTCOMES)
        return (
            f"files: {', '.join(counts)}, {self.unchanged:,} unchanged; "
            f"{self.documents:,} documents written, {self.embedded:,} passages embedded"
        )
