import pytest
from reading import sections_in


@pytest.fixture
def sections(tmp_path):
    def sections(name, content, encoding=None):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return sections_in(tmp_path / name, encoding)

    return sections
