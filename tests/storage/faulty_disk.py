"""A disk that fails, or loses power, at a chosen operation."""

from functools import partial

from salton.store import disk

OPERATIONS = ("write", "write_with", "sync", "rename", "remove")


class Power(BaseException):
    """It is lost."""


class FaultyDisk:
    """Fails at one operation, and knows what has been synced."""

    def __init__(self, folder, monkeypatch, fail_at, error):
        self.folder, self.fail_at, self.error = folder, fail_at, error
        self.count = 0
        # A file's bytes are shared by its names, as an inode's are.
        self.names = {path.name: [path.read_bytes()] for path in folder.iterdir()}
        self.synced_names = dict(self.names)
        self.real = {name: getattr(disk, name) for name in OPERATIONS}
        for name in self.real:
            monkeypatch.setattr(disk, name, partial(self.operate, name))

    def operate(self, name, path, *arguments):
        is_own = self.folder in (path, path.parent)
        (getattr(self, name) if is_own else self.real[name])(path, *arguments)

    def fail_if_due(self):
        self.count += 1
        if self.count == self.fail_at or (self.count > self.fail_at and self.error is Power):
            raise self.error

    def write(self, path, pieces):
        content = b"".join(pieces)
        self.names[path.name] = [content[: len(content) // 2]]
        path.write_bytes(content[: len(content) // 2])
        self.fail_if_due()
        path.unlink()
        self.real["write"](path, [content])

    def write_with(self, path, save):
        save(path)
        content = path.read_bytes()
        path.unlink()
        self.write(path, [content])

    def sync(self, path):
        self.fail_if_due()
        if path == self.folder:
            self.synced_names = dict(self.names)
        else:
            self.names[path.name][0] = path.read_bytes()

    def rename(self, source, target):
        self.fail_if_due()
        self.real["rename"](source, target)
        self.names[target.name] = self.names.pop(source.name)

    def remove(self, path):
        self.fail_if_due()
        self.real["remove"](path)
        del self.names[path.name]

    def aftermaths(self, scratch):
        """The folder after power is lost, for each choice of which unsynced entries made it."""
        old, new = self.synced_names, self.names
        choices = [
            old,
            new,
            old | {"salton.json": new["salton.json"]},
            {name: old[name] for name in old if name in new},
        ]
        for number, names in enumerate(choices):
            (folder := scratch / str(number)).mkdir(parents=True)
            for name, (content,) in names.items():
                (folder / name).write_bytes(content)
            yield folder
