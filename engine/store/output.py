"""Making a result's folder, so that the result is complete or is not there."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

from engine.errors import UserError, some_of
from engine.store import files
from engine.store.lock import LOCK, holding
from engine.store.manifest import MANIFEST, Manifest, check_files, fingerprint, read_manifest
from engine.store.staging import Staging

STAGING = "_staging"
INDEXES = "_index"
FINGERPRINT = "{fingerprint}"
_JOURNAL = f"{STAGING}/publishing.json"


@dataclass(frozen=True)
class Draft:
    """A finished result that is still in staging. `files` maps final names to staged files."""

    files: dict[str, str]
    counts: dict[str, Any]
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Result:
    uri: str
    manifest: Manifest
    reused: bool = False

    def __fspath__(self) -> str:
        """So that one step's result can be given to the next, or to a Parquet reader."""
        return self.uri


@dataclass(frozen=True)
class Output:
    """A result to be made. `{fingerprint}` in the path stands for the result's own."""

    path: str
    kind: str
    fingerprint: str
    settings: dict[str, Any]
    overwrite: bool = False

    @property
    def uri(self) -> str:
        return files.locate(self.path.replace(FINGERPRINT, self.fingerprint))

    def produce(self, make: Callable[[Staging], Draft], *, wait: bool = False) -> Result:
        """Reuse the folder's result if it has this fingerprint. Otherwise make and publish a new one."""
        if finished := self._reusable():
            return finished
        self._refuse_foreign_folder()
        with holding(self.uri, wait=wait):
            _finish_publishing(self.uri)
            if finished := self._reusable():
                return finished
            if previous := read_manifest(self.uri):
                self.check_replaceable(previous)
            try:
                draft = make(self._staging())
            except UserError:
                # Other input or settings will follow, so there is nothing to resume.
                for name in [STAGING] if previous else [STAGING, LOCK]:
                    files.remove(f"{self.uri}/{name}")
                files.remove_if_empty(self.uri)
                raise
            return Result(self.uri, self._publish(draft, previous))

    def check_replaceable(self, previous: Manifest) -> None:
        if previous.kind != self.kind:
            raise UserError(f"{self.uri} holds a {previous.kind}, not a {self.kind}. Choose another --out.")
        if not self.overwrite:
            raise UserError(
                f"{self.uri} holds a finished result of other inputs or settings. "
                "Add --overwrite to replace it, or choose another --out."
            )

    def _reusable(self) -> Result | None:
        manifest = read_manifest(self.uri)
        if manifest is None or manifest.fingerprint != self.fingerprint:
            return None
        try:
            check_files(self.uri, manifest)
        except UserError:
            if self.overwrite:
                return None
            raise
        return Result(self.uri, manifest, reused=True)

    def _refuse_foreign_folder(self) -> None:
        if files.is_file(self.uri):
            raise UserError(f"{self.uri} is a file, and a {self.kind} is a folder. Choose another --out.")
        names = files.names_in(self.uri)
        is_ours = MANIFEST in names or files.is_file(f"{self.uri}/{_JOURNAL}")
        strangers = [name for name in names if name not in (STAGING, LOCK) or LOCK not in names]
        if strangers and not is_ours:
            raise UserError(
                f"{self.uri} holds files that wikisem did not make ({some_of(strangers)}). "
                "Choose a new or empty folder."
            )

    def _staging(self) -> Staging:
        # Summaries hold whole paths, so attempts are of no use once the folder has been moved.
        name = fingerprint(self.fingerprint, self.uri)
        root = f"{self.uri}/{STAGING}"
        for stale in set(files.names_in(root)) - {name}:
            files.remove(f"{root}/{stale}")
        return Staging(f"{root}/{name}")

    def _publish(self, draft: Draft, previous: Manifest | None) -> Manifest:
        sizes = {name: files.stat(staged).size for name, staged in draft.files.items()}
        manifest = Manifest(self.kind, self.fingerprint, self.settings, draft.counts, draft.details, sizes)
        journal = {
            "remove": [*(previous.files.keys() - sizes.keys()), INDEXES] if previous else [],
            "move": {name: staged.removeprefix(f"{self.uri}/") for name, staged in draft.files.items()},
            "manifest": asdict(manifest),
        }
        files.write_bytes(f"{self.uri}/{_JOURNAL}", json.dumps(journal).encode())
        _finish_publishing(self.uri)
        return Manifest(**json.loads(manifest.to_json()))


def _finish_publishing(folder: str) -> None:
    """Carry out the journal. Each move can be repeated, so the next run finishes what a killed one began."""
    if not files.is_file(f"{folder}/{_JOURNAL}"):
        return
    journal = json.loads(files.read_bytes(f"{folder}/{_JOURNAL}"))
    for name in [MANIFEST, *journal["remove"]]:
        if ".." not in name.split("/"):
            files.remove(f"{folder}/{name}")
    for name, staged in journal["move"].items():
        if files.is_file(f"{folder}/{staged}"):
            files.move(f"{folder}/{staged}", f"{folder}/{name}")
    files.write_bytes(f"{folder}/{MANIFEST}", Manifest(**journal["manifest"]).to_json())
    files.remove(f"{folder}/{STAGING}")


def finished_manifest(folder: str) -> Manifest | None:
    """The manifest of a whole result of ours, or None for a folder of someone else's."""
    manifest = read_manifest(folder)
    if manifest:
        check_files(folder, manifest)
    elif files.is_folder(f"{folder}/{STAGING}") or files.is_file(f"{folder}/{LOCK}"):
        raise UserError(f"{folder} is unfinished. Run the command that makes it again, and it will resume.")
    return manifest
