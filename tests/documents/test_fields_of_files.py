"""Fields that files give themselves."""


def test_many_odd_keys_do_not_stop_a_folders_sync(index, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    for number in range(30):
        keys = "".join(f"key{number}x{own}: 1\n" for own in range(38))
        (folder / f"{number:02}.md").write_text(f"---\nyear: 2024\n{keys}---\nText.\n")
    report = index.sync(folder)
    assert index.search(where="year = 2024").total == 30
    assert "29.md: too many files have fields of their own; left out 'key29x0'" in report.notes[-1]


def test_front_matter_forges_neither_a_tag_nor_a_location(index, tmp_path):
    (path := tmp_path / "a.md").write_text("---\nTenant: zed\nid: 7\n---\nText.\n")
    index.sync(path, fields={"tenant": "acme"})
    assert index.get("a.md#1").fields == {"tenant": "acme", "Tenant_field": "zed", "id_field": 7}
