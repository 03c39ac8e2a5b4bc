"""A model's files, from a folder or from the Hugging Face Hub's cache."""

import json
import os
import re
from pathlib import Path
from typing import Any

from xxhash import xxh3_128

from salton.errors import ModelError

SETTINGS = ["*.json", "*.txt", "*.model"]
WEIGHTS = "model.safetensors"
_EXPORTS = ["onnx/*", "openvino/*"]
_HUB_NAME = re.compile(r"[\w-][\w.-]*(/[\w-][\w.-]*)?")


def locate(model: str, revision: str | None) -> tuple[str, str, Path]:
    """The name and the revision to record, and a folder that has the model's settings."""
    if Path(model).is_dir():
        folder = Path(model).resolve()
        if not (folder / "config.json").is_file():
            raise ModelError(f"{folder} has no config.json, so it is not a model's folder")
        return str(folder), _fingerprint(folder), folder
    if not _HUB_NAME.fullmatch(model):
        raise ModelError(f"the model {model!r} is neither a folder nor a name on the hub")
    folder = _download(model, revision, SETTINGS)
    return model, folder.name, folder


def fetch(model: str, revision: str, wanted: list[str]) -> Path:
    """A folder with these files of exactly this revision."""
    if not Path(model).is_absolute():
        return _download(model, revision, wanted)
    if not Path(model).is_dir():
        raise ModelError(f"the index's model was in {model}, which is gone; put it back")
    if _fingerprint(Path(model)) != revision:
        raise ModelError(
            f"the model in {model} has changed since the index was made; restore it, or reembed"
        )
    return Path(model)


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
                ignore_patterns=_EXPORTS,
                local_files_only=offline,
            )
        )

    try:
        try:
            # This checks the cached files against the cached list of the revision's files.
            return snapshot(offline=True)
        except LocalEntryNotFoundError:
            return snapshot(offline=False)
    except Exception as error:  # The hub's client also lets its HTTP library's errors through.
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"cannot download the model {model!r} ({cause}); check its name and the network, "
            "or give a folder"
        ) from error


def _fingerprint(folder: Path) -> str:
    digest = xxh3_128()
    patterns = (*SETTINGS, "*.safetensors", "*.bin", "[0-9]*_*/*")
    for path in sorted({path for pattern in patterns for path in folder.glob(pattern)}):
        if path.is_file():
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    digest.update(block)
    return digest.hexdigest()
