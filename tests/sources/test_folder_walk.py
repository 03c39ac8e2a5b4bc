import os
import random
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest

from salton.errors import SourceError
from salton.ingest.walk import walk

PATTERNS = [
    *("*", "*/", "a", "a/", "/a", "a/b", "a/*", "a/**", "a/**/", "**/b", "a/**/x.md", "**", "b/"),
    *("*.md", "/x.md", "x.md ", "x.md/", "?.log", "[xy].*", "[!x].*", "[[:alpha:]].log", "b/*.md"),
    *("\\#c", "#c", "*/x.md", "X.MD", "/", "[", "{a,b}", "x**d", "**/a/b", "/*"),
]


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("text")


def listed(root, **patterns):
    return [found.relative for found in walk(root, **patterns).files]


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_ignore_files_agree_with_git(tmp_path):
    def git(*arguments, folder=tmp_path):
        command = ["git", "-c", f"core.excludesFile={os.devnull}", *arguments]
        return subprocess.check_output(command, cwd=folder, text=True).splitlines()

    git("init", "-q")
    folders = ["", "a/", "b/", "a/a/", "a/b/", "b/a/", "a/b/a/"]
    make(tmp_path, *map("".join, product(folders, ["x.md", "y.log", "#c"])))
    (tmp_path / ".git/info").mkdir(exist_ok=True)
    choose = random.Random(0)
    for _ in range(150):
        rules = {}
        for name in (".git/info/exclude", ".gitignore", "a/.gitignore"):
            picked = choose.sample(PATTERNS, choose.randint(0, 4))
            rules[name] = [choose.choice(["", "!"]) + pattern for pattern in picked]
            (tmp_path / name).write_text("\n".join(rules[name]))
        for folder in (tmp_path, tmp_path / "a"):
            kept = git("ls-files", "--others", "--exclude-standard", folder=folder)
            if expected := sorted(name for name in kept if not name.endswith(".gitignore")):
                assert listed(folder) == expected, rules
            elif folder == tmp_path:
                assert listed(folder) == [], rules


def test_an_ignored_folder_is_read_when_it_is_the_root(tmp_path):
    make(tmp_path, ".git/HEAD", "build/a.md")
    (tmp_path / ".gitignore").write_bytes(b"\xef\xbb\xbf*\r\n")
    assert (listed(tmp_path), listed(tmp_path / "build")) == ([], ["a.md"])


def test_include_and_exclude(tmp_path):
    make(tmp_path, "a.md", "a.py", "docs/b.txt", "docs/c.log", "old/d.md")
    picked = listed(tmp_path, include=["*.md", "docs/", "!*.log"], exclude=["old"])
    assert picked == ["a.md", "docs/b.txt"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs links, pipes and names of any bytes")
def test_what_is_skipped_and_what_is_reported(tmp_path):
    root = tmp_path / "root"
    make(tmp_path, "outside.txt")
    make(root, "a.csv", ".env", ".cache/a", "index/salton.json", "index/a", "p.png", "\udcff.txt")
    links = {"twin": "a.csv", "env": ".env", "up": ".", "out": "../outside.txt", "loop": "loop"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe")
    found = walk(root)
    assert [(each.path, each.stat.st_size) for each in found.files] == [(str(root / "a.csv"), 4)]
    assert {name: reason.split(";")[0] for name, reason in found.skipped.items()} == {
        "p.png": "a picture",
        "\\xff.txt": "its name is not valid Unicode",
        "env": "a link to .env, which is left out",
        "out": "a link that leaves the folder",
        "loop": "a broken link",
        "pipe": "a pipe, socket or device",
    }


def test_only_an_unreadable_root_is_an_error(tmp_path, monkeypatch):
    def scandir(path, real=os.scandir):
        if Path(path).name == "locked":
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    make(tmp_path, "a.md", "locked/b.md")
    monkeypatch.setattr(os, "scandir", scandir)
    assert (listed(tmp_path), list(walk(tmp_path).unreadable)) == (["a.md"], ["locked"])
    for name, cause in (("locked", "Permission denied"), ("gone", "No such file")):
        with pytest.raises(SourceError, match=cause):
            walk(tmp_path / name)


def test_walking_imports_no_reader():
    code = "import sys, salton.ingest.walk; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"chardet", "mammoth", "markdown_it", "pygments", "pypdfium2"} & set(loaded)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_what_git_tracks_is_read_even_if_it_is_ignored(tmp_path):
    make(tmp_path, "a.log", "b.log", "docs/build/c.md", "docs/build/d.md", "docs/build/e/f.md")
    (tmp_path / ".gitignore").write_text("*.log\nbuild/\n")
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    subprocess.run(["git", "add", "-f", "a.log", "docs/build/c.md"], cwd=tmp_path, check=True)
    assert listed(tmp_path) == ["a.log", "docs/build/c.md"]
    assert listed(tmp_path / "docs") == ["build/c.md"]
    (tmp_path / ".git/index").write_bytes(b"damaged")
    assert "could not list its tracked files" in walk(tmp_path).notes[0]
