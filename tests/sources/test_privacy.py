"""Secrets stay out of an index, and an index is no more readable than its sources."""

import base64
import gzip
import json
import os
import stat

import pytest

import salton

BODY = base64.b64encode(b"not a real key " * 8).decode()
KEY = f"-----BEGIN RSA PRIVATE KEY-----\n{BODY[:64]}\n{BODY[64:]}\n-----END RSA PRIVATE KEY-----\n"
SECRETS = {
    **dict.fromkeys(["id_rsa", "server.pem", "prod.env", "Credentials.JSON"], b"word"),
    **dict.fromkeys(["terraform.tfstate", "terraform.tfstate.backup", "secrets.yml"], b"word"),
    **dict.fromkeys(["credentials (1).json", "secrets.prod.yaml", "env.production"], b"word"),
    "key.py": "".join(f'b"{line}\\n"\n' for line in KEY.splitlines()).encode(),
    "key.php": " .\n".join(f'"{line}\\n"' for line in KEY.splitlines()).encode(),
    "Key.java": "".join(f'sb.append("{line}\\n");\n' for line in KEY.splitlines()).encode(),
    "key.xml": ("<a>" + KEY.replace("\n", "&#10;") + "</a>").encode(),
    "key.jwk": json.dumps({"kty": "RSA", "e": "AQAB", "d": BODY[:64]}).encode(),
    "deploy": KEY.encode(),
    "notes.md": f"# word\n\n```\n{KEY}```\n".encode(),
    "utf16.txt": KEY.encode("utf-16"),
    "packed.txt.gz": gzip.compress(KEY.encode(), mtime=0),
    "project-1234.json": json.dumps({"type": "service_account", "private_key": KEY}).encode(),
    "rows.jsonl": json.dumps({"text": "word", "extra": {"key": KEY}}).encode(),
    "cluster.yaml": b"client-key-data: " + base64.b64encode(KEY.encode()),
    "backup.asc": b"-----BEGIN PGP PRIVATE KEY BLOCK-----\nVersion: 2\n\n" + BODY.encode(),
}
HARMLESS = {
    "ssl.md": "word\n-----BEGIN RSA PRIVATE KEY-----\n... (private key in base64) ...\n",
    "id_rsa.pub": f"ssh-rsa {BODY} word",
    "credentials.md": "word on how to rotate them",
    "public.jwk": json.dumps({"kid": "word", "kty": "RSA", "n": BODY[:64]}),
    "env.py": "word = 1",
}


def test_a_folder_leaves_out_secrets_and_naming_one_reads_it(index, tmp_path):
    (folder := tmp_path / "project").mkdir()
    for name, content in (SECRETS | {n: text.encode() for n, text in HARMLESS.items()}).items():
        (folder / name).write_bytes(content)
    for _ in range(2):
        assert set(index.sync(folder).skipped) == {str(folder / name) for name in SECRETS}
    assert len(index) == len(index.search("word")) == len(HARMLESS)
    index.sync(folder / "deploy", folder / "prod.env")
    report = index.sync(folder)
    assert (len(index), len(report.skipped)) == (len(HARMLESS) + 2, len(SECRETS) - 2)
    index.sync(folder / "deploy", folder / "prod.env", forget=True)
    assert len(index) == len(HARMLESS)


def test_a_file_that_gains_a_key_loses_its_documents(index, tmp_path):
    (folder := tmp_path / "project").mkdir()
    (folder / "a.md").write_text("word")
    index.sync(folder)
    (folder / "a.md").write_text(f"word\n{KEY}")
    assert (len(index.sync().skipped), len(index)) == (1, 0)


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
@pytest.mark.parametrize(
    ("file", "folder", "expected"),
    [(0o644, 0o755, 0o755), (0o600, 0o755, 0o700), (0o640, 0o755, 0o750), (0o644, 0o700, 0o700)],
)
@pytest.mark.parametrize("is_closed_later", [True, False])
def test_an_index_is_no_more_readable_than_its_sources(
    tmp_path, file, folder, expected, is_closed_later
):
    (notes := tmp_path / "notes").mkdir()
    (notes / "a.md").write_text("word")
    (notes / "deploy").write_text(KEY)
    (notes / "deploy").chmod(0o600)
    index = salton.create(tmp_path / "index", model=None, shards=2)
    index.path.chmod(0o755)
    if is_closed_later:
        notes.chmod(0o755)
        (notes / "a.md").chmod(0o644)
        index.sync(notes)
    (notes / "a.md").chmod(file)
    notes.chmod(folder)
    index.sync(notes)
    index.add([{"id": "later"}])
    index.label("word", "later", 1)
    assert stat.S_IMODE(index.path.stat().st_mode) == expected
    holding = [path for path in index.path.rglob("*") if path.suffix != ".lock"]
    assert not any(path.stat().st_mode & 0o077 & ~expected for path in holding)
