from types import SimpleNamespace

import pytest

from salton.formats import limits
from salton.formats.tables.table_file import open_table
from salton.types.sync_options import TableOptions


@pytest.fixture
def read(tmp_path):
    """Read a path, or content saved under `name`, into plain lists."""

    def read(content, name="t.csv", **options):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / name
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        with open_table(path, TableOptions(**options)) as tables:
            table = tables.by_sheet[tables.main_sheet]
            batches = list(table.batches())
        found = SimpleNamespace(columns=table.columns, notes="\n".join(tables.notes))
        for part in ("ids", "titles", "texts", "rows", "lines"):
            arrays = [getattr(batch, part) for batch in batches]
            setattr(found, part, arrays[0] and [v for each in arrays for v in each.to_pylist()])
        found.done = [batch.done for batch in batches]
        found.fields = {field: [] for batch in batches for field in batch.fields}
        for batch in batches:
            for field, column in found.fields.items():
                values = batch.fields.get(field, [None] * len(batch.rows))
                column += values if isinstance(values, list) else values.to_pylist()
        return found

    return read


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(limits, "BATCH_ROWS", 2)
