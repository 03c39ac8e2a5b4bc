"""The `salton index` and `reembed` commands."""

import shutil
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import salton
from salton.cli import flags
from salton.cli.embedders import EmbedderFlags
from salton.cli.terminal import printable, progress_bar, say
from salton.errors import InputError, LockTimeoutError, SourceError
from salton.types.file_names import LOCK, MANIFEST
from salton.types.space import BY_LANGUAGE, ModelOptions, default_model

if TYPE_CHECKING:
    from salton import Encoder, Index, SyncReport

_MIN_WATCH_SECONDS = 0.5


@dataclass(frozen=True)
class Settings:
    """The flags that fix an index, and those that say how to run it."""

    language: str | None
    model: str | None
    shards: int | None
    quantize: bool | None
    model_options: dict[str, Any]
    runtime: dict[str, Any]
    embedder: EmbedderFlags

    @classmethod
    def take(cls, given: dict[str, Any]) -> "Settings":
        runtime = {
            k: v for k, v in given.items() if k in ("threads", "device", "reranker", "timeout")
        }
        fixed = given.get("language"), given["model"], given.get("shards"), given.get("quantize")
        return cls(*fixed, flags.take(ModelOptions, given), runtime, EmbedderFlags.take(given))

    @property
    def chosen_model(self) -> str | None:
        """The built-in model that the flags name, if they name no embedder."""
        if self.model and Path(self.model).is_dir():
            return str(Path(self.model).resolve())
        if self.language and self.model is None:
            return default_model(self.language)
        return None if self.model == "none" else self.model or BY_LANGUAGE

    def model_for(self, path: Path | None = None) -> "Encoder | str | None":
        """`path` is an index whose embedder's name stands for a missing --model."""
        return self.embedder.load(self.model, path) if self.embedder else self.chosen_model

    def create(self, path: Path) -> "Index":
        fixed: dict[str, Any] = {"model": self.model_for(), "language": self.language or "english"}
        return salton.create(
            path,
            shards=self.shards,
            quantize=self.quantize,
            **fixed,
            **self.model_options,
            **self.runtime,
        )

    def open(self, path: Path) -> "Index":
        """A flag that the index cannot honour is an error."""
        index = salton.open(path, model=self.embedder.load(self.model, path), **self.runtime)
        wanted = dict(self.model_options)
        if self.model not in (None, BY_LANGUAGE) and not self.embedder:
            wanted["model"] = self.chosen_model
        for name, value in wanted.items():
            own = getattr(index.space, name, None)
            if name == "model" and index.space:
                own = own if own == value else index._models.present_name(index.space)
            if own != value:
                raise InputError(
                    f"{path} has {name} {own!r}, not {value!r}; change that with salton reembed"
                )
        if self.language and self.language.lower() != (own := index.info()["analyzer"]["language"]):
            raise InputError(
                f"{path} has language {own!r}; for {self.language!r}, build a new index"
            )
        if self.shards and self.shards != (own := index.info()["shards"]):
            raise InputError(f"{path} has {own} shards; for {self.shards}, build a new index")
        if self.quantize is not None and self.quantize != index.info()["quantized"]:
            raise InputError(
                f"{path} keeps its vectors otherwise; to change that, build a new index"
            )
        return index


def synced(index: "Index", *sources: str, **options: Any) -> "SyncReport":
    with progress_bar("Indexing") as progress:
        return index.sync(*sources, progress=progress, **options)


def tell(report: "SyncReport", most: int | None = None) -> None:
    skips = [f"skipped {path}: {reason}" for path, reason in report.skipped.items()]
    for lines in (report.notes + report.earlier_notes, skips):
        for line in lines[:most]:
            say(line)
        if most and len(lines) > most:
            say(f"and {len(lines) - most:,} more; salton index lists all")


def reembedded(index: "Index", settings: Settings) -> None:
    with progress_bar("Embedding") as progress:
        model = settings.model_for(index.path)
        index.reembed(model, progress=progress, **settings.model_options)


@click.command()
@flags.index_argument
@click.argument("sources", metavar="[SOURCE]...", nargs=-1)
@flags.source_flags
@click.option("--allow-empty", is_flag=True, help="Believe a folder that has become empty.")
@click.option("--forget", is_flag=True, help="Drop these sources and their documents.")
@click.option("--watch", is_flag=True, help="Keep the index level until interrupted.")
@click.option("--shards", type=int, help="Split a new index by id, to serve it from a cluster.")
@click.option(
    "--quantize/--no-quantize",
    default=None,
    help="Keep a new index's vectors in 8 bits. Default: a built-in model's.",
)
@flags.ray_flag
@flags.language_flag
@flags.model_flag
@flags.flags_of(ModelOptions)
@flags.runtime_flags
@flags.timeout_flag
def index(path: Path, sources: tuple[str, ...], watch: bool, **given: Any) -> None:
    """Create an index, or bring one level with files and folders.

    With no SOURCE, it is brought level with all that it has.

    \b
      salton index papers.salton papers.csv --id doi --text abstract
      salton index notes.salton ~/notes --exclude drafts/ --watch
    """
    options = flags.take_source_options(given) | {
        name: given[name] for name in ("allow_empty", "forget", "ray")
    }
    settings = Settings.take(given)
    if watch and ("-" in sources or options["forget"]):
        raise InputError("--watch goes with neither standard input nor --forget")
    is_new = not (path / MANIFEST).exists()
    # A mistyped command should leave no empty index behind.
    if is_new and not sources:
        raise InputError(f"{path} is not an index yet; name the files or folders to put in it")
    for source in sources if is_new else ():
        if source != "-" and not Path(source).expanduser().exists():
            raise SourceError(
                f"{source} does not exist; check the path, and that its disk is there"
            )
    with ExitStack() as stack:
        if options["ray"] is not None:
            settings = _for_cluster(stack, options["ray"], settings, is_new)
        opened = stack.enter_context(settings.create(path) if is_new else settings.open(path))
        try:
            report = synced(opened, *sources, **options)
        except InputError:
            if is_new:
                _remove_if_unused(opened)
            raise
        tell(report)
        click.echo(f"{report}; {len(opened):,} in the index")
        if watch:
            _watch(opened, sources, options, report)


def _for_cluster(stack: ExitStack, address: str, settings: Settings, is_new: bool) -> Settings:
    """Connects. A new index gets float32 vectors where there are GPUs, which cannot run int8."""
    from salton.runtime.ray_cluster import connected, import_ray

    stack.enter_context(connected(address))
    is_built_in = settings.chosen_model and not settings.embedder
    if is_new and is_built_in and import_ray().cluster_resources().get("GPU"):
        return replace(settings, model_options={"precision": "float32"} | settings.model_options)
    return settings


def _remove_if_unused(index: "Index") -> None:
    """Removes an empty new index, whose language and model would bind the corrected command."""
    with index.batch():
        files = [path for path in index.path.rglob("*") if path.is_file()]
        is_unused = {file.name for file in files} == {MANIFEST, LOCK}
        is_unused = is_unused and not index.info()["corpus_version"]
        if is_unused:
            (index.path / MANIFEST).unlink()
    if is_unused:
        shutil.rmtree(index.path, ignore_errors=True)


def _watch(
    index: "Index", sources: tuple[str, ...], options: dict[str, Any], last: "SyncReport"
) -> None:
    """Polls, which also works on network disks, for at most a tenth of the time."""
    say("watching; press Ctrl-C to stop")
    pause, skipped, fault = _MIN_WATCH_SECONDS, last.skipped, ""
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(pause)
            started = time.monotonic()
            try:
                report = index.sync(*sources, **options)
            except (InputError, LockTimeoutError) as error:  # A file may be half saved.
                if str(error) != fault:
                    say(f"error: {error}; still watching")
                fault = str(error)
                continue
            if report.added or report.changed or report.removed or report.skipped != skipped:
                tell(replace(report, earlier_notes=[]))
                click.echo(f"{report}; {len(index):,} in the index")
            else:
                pause = max(_MIN_WATCH_SECONDS, 10 * (time.monotonic() - started))
            skipped, fault = report.skipped, ""


@click.command()
@flags.index_argument
@flags.model_flag
@flags.flags_of(ModelOptions)
@flags.runtime_flags
@flags.timeout_flag
def reembed(path: Path, **given: Any) -> None:
    """Move an index to another model, or to other settings. It serves meanwhile.

    \b
      salton reembed papers.salton --model intfloat/e5-small-v2
    """
    settings = Settings.take(given)
    with salton.open(path, **settings.runtime) as opened:
        if settings.model is None and opened.space and not settings.embedder:
            if opened.space.has_embedder:
                raise InputError(
                    "give the index's embedder by --service or --embedder, or name a --model"
                )
            if not opened.space.built_in:
                raise InputError("this would replace your own vectors; to do so, name a --model")
            settings = replace(settings, model=opened.space.model)
        reembedded(opened, settings)
        model = opened.space.model if opened.space else "none"
        click.echo(printable(f"{len(opened):,} documents, model {model}"))
