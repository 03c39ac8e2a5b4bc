"""A model's files, from a folder or from the Hugging Face Hub's cache."""

import errno
import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xxhash import xxh3_128

from salton.errors import ModelError, first_line, listing

if TYPE_CHECKING:
    from tokenizers import Tokenizer

SETTINGS = ["*.json", "*.txt", "*.model"]
WEIGHTS = "model.safetensors"
_EXPORTS = ["onnx/model.onnx", "model.onnx"]
# A large export has its weights in a file beside it.
_EXPORT_FILES = [f"{export}{end}" for export in _EXPORTS for end in ("", "_data*", ".data")]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*"]
_UNWRITABLE = (errno.EACCES, errno.EROFS, errno.ENOSPC, errno.ENOTDIR, errno.EEXIST)
_HUB_NAME = re.compile(r"[\w-][\w.-]*(/[\w-][\w.-]*)?")


def locate(model: str, revision: str | None) -> tuple[str, str, Path]:
    """Returns the name and the revision to record, and a folder that has the model's settings."""
    if Path(model).is_dir():
        folder = Path(model).resolve()
        if not any((folder / name).is_file() for name in ("config.json", "modules.json")):
            raise ModelError(f"{folder} has no config.json, so it is not a model's folder")
        return str(folder), _fingerprint(folder), folder
    if not _HUB_NAME.fullmatch(model):
        raise ModelError(f"the model {model!r} is neither a folder nor a name on the hub")
    folder = _download(model, revision, SETTINGS)
    return model, folder.name, folder


def fetch(model: str, revision: str, wanted: list[str]) -> Path:
    """Returns a folder with these files of exactly this revision."""
    if not Path(model).is_absolute():
        return _download(model, revision, wanted)
    if not Path(model).is_dir():
        raise ModelError(
            f"the index's model was in {model}, which is gone; put it back, or reembed with its "
            "new folder"
        )
    if not has_revision(model, revision):
        raise ModelError(
            f"the model in {model} has changed since the index was made; restore it, or reembed"
        )
    return Path(model)


def fetch_export(model: str, revision: str) -> Path | None:
    """Returns the model's own ONNX export, if this revision has one."""
    if Path(model).is_absolute() and "+" not in revision:
        return None
    folder = fetch(model, revision, _EXPORT_FILES)
    return next((folder / name for name in _EXPORTS if (folder / name).is_file()), None)


def has_revision(folder: str, revision: str | None) -> bool:
    """An export that was not there to be recorded changes nothing, since it is never run."""
    own = _fingerprint(Path(folder))
    return revision in (own, own.partition("+")[0])


def read_tokenizer(folder: Path) -> "Tokenizer":
    """Returns the model's tokenizer, set neither to pad nor to cut."""
    from tokenizers import Tokenizer

    try:
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    except Exception as error:  # The library raises no narrower kind.
        raise ModelError(f"cannot read {folder / 'tokenizer.json'}: {error}") from None
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def read_json(path: Path, absent: Any) -> Any:
    try:
        return json.loads(path.read_bytes()) if path.is_file() else absent
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot read {path}: {error}") from None


def _download(model: str, revision: str | None, wanted: list[str]) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import LocalEntryNotFoundError

    def snapshot(offline: bool) -> Path:
        return Path(
            snapshot_download(
                model,
                revision=revision,
                allow_patterns=wanted,
                ignore_patterns=None if wanted == _EXPORT_FILES else _OTHER_RUNTIMES,
                local_files_only=offline,
            )
        )

    try:
        with suppress(LocalEntryNotFoundError):
            if not _unaccounted(model, folder := snapshot(offline=True), wanted):
                return folder
            revision = folder.name  # The cached revision is completed, and not replaced.
        folder = snapshot(offline=False)
    except ModelError:
        raise
    except Exception as error:  # The hub's client also lets its HTTP library's errors through.
        raise ModelError(f"cannot download the model {model!r}: {_advice(error)}") from error
    # Where the hub cannot be reached, its client returns whatever is cached.
    if missing := _unaccounted(model, folder, wanted):
        raise ModelError(
            f"the model {model!r} is only partly cached, without {listing(missing, 3)}, and the "
            "hub did not give the rest; check the network or, if it is gated, run `hf auth login`"
        )
    return folder


def _unaccounted(model: str, folder: Path, wanted: list[str]) -> list[str]:
    """Returns the files that the model may have and that the cache lacks.

    The hub's client checks a cached revision against its list of files, if it has that list. Other
    libraries download one file at a time, and leave only a record of those that do not exist.
    """
    from huggingface_hub import get_cached_repo_tree, try_to_load_from_cache
    from huggingface_hub.errors import CachedRepoTreeNotFoundError

    with suppress(CachedRepoTreeNotFoundError):
        get_cached_repo_tree(model, revision=folder.name)
        return []
    needed = ["config.json", "modules.json", "tokenizer.json", "tokenizer_config.json"]
    if modules := read_json(folder / "modules.json", []):
        needed += ["sentence_bert_config.json", "config_sentence_transformers.json"]
        needed += [f"{m['path']}/config.json" for m in modules if m["type"].endswith("Pooling")]
    if wanted == _EXPORT_FILES:
        needed.append(_EXPORTS[0])
    elif wanted != SETTINGS and not any(folder.glob("*.safetensors")):
        needed.append("pytorch_model.bin" if "*.bin" in wanted else WEIGHTS)
    return [n for n in needed if try_to_load_from_cache(model, n, revision=folder.name) is None]


def _advice(error: Exception) -> str:
    from huggingface_hub import constants
    from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError

    login = "log in with `hf auth login`, or set HF_TOKEN"
    if isinstance(error, GatedRepoError):
        return f"it is gated; accept its terms on its page on the hub, then {login}"
    if isinstance(error, RepositoryNotFoundError):
        return f"the hub has no such public model; check its name or, if it is private, {login}"
    if isinstance(error, OSError) and error.errno in _UNWRITABLE:
        return (
            f"the cache {constants.HF_HUB_CACHE} cannot be written ({error.strerror}); "
            "set HF_HOME to a folder that can"
        )
    return f"{first_line(error)}; check its name and the network, or give a folder"


def _fingerprint(folder: Path) -> str:
    """Returns a hash of the model's files; and after a plus sign, one of any export."""
    own = _digest(folder, [*SETTINGS, "*.safetensors", "*.bin", "[0-9]*_*/*"])
    has_export = any((folder / name).is_file() for name in _EXPORTS)
    return f"{own}+{_digest(folder, _EXPORT_FILES)}" if has_export else own


def _digest(folder: Path, patterns: list[str]) -> str:
    digest = xxh3_128()
    for path in sorted({path for pattern in patterns for path in folder.glob(pattern)}):
        if path.is_file():
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    digest.update(block)
    return digest.hexdigest()
