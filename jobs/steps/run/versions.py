"""A job's folder: a record for each version under versions/, and current.json, which names the one in use."""

import json
import re
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from engine.errors import UserError, some_of
from engine.store import files
from engine.store.lock import LOCK
from engine.store.manifest import CURRENT, FORMAT

_RESULT = re.compile(r"(corpus|subcorpus|space|scores|evaluation|sweep)-[0-9a-f]{20}(\.parquet)?")
_RECORD = re.compile(r"(\d+)\.json")


@dataclass(frozen=True)
class Version:
    results: dict[str, str]
    """Each kind of result's path, relative to the job's folder if it is inside."""
    further: list[str] = field(default_factory=list)
    """A sweep's subcorpora and spaces."""
    documents: int | None = None
    r: float | None = None
    changes: dict[str, Any] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    """The gates that it failed."""
    steps: list[dict[str, Any]] = field(default_factory=list)
    version: int = 0
    previous: int | None = None
    """The version that was current before this one."""
    withdrawn: bool = False
    """Whether an older version was put back in its place."""
    created: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    format: int = FORMAT


@dataclass(frozen=True)
class JobFolder:
    uri: str

    def refuse_if_foreign(self) -> None:
        names = files.names_in(self.uri)
        if (
            files.is_file(self.uri)
            or "_manifest.json" in names
            or (names and LOCK not in names and CURRENT not in names)
        ):
            raise UserError(
                f"{self.uri} is not a job's folder ({some_of(names)}). Choose a new or empty one."
            )

    def _read(self, name: str) -> Version:
        try:
            return Version(**json.loads(files.read_bytes(f"{self.uri}/{name}")))
        except (ValueError, TypeError) as error:
            raise UserError(f"{self.uri}/{name} is damaged, or is not wikisem's.") from error

    def _write(self, name: str, version: Version) -> None:
        files.write_bytes(f"{self.uri}/{name}", json.dumps(asdict(version), indent=1).encode())

    def current(self) -> Version | None:
        return self._read(CURRENT) if files.is_file(f"{self.uri}/{CURRENT}") else None

    def versions(self) -> list[Version]:
        """Oldest first."""
        return [
            self._read(f"versions/{name}")
            for name in files.names_in(f"{self.uri}/versions")
            if _RECORD.fullmatch(name)
        ]

    def record(self, version: Version) -> Version:
        """Give a version the next number, unless it is one that is on record already."""
        known = self.versions()
        same = [other.version for other in known if other.results == version.results]
        number = version.version or (
            same[-1] if same else max((other.version for other in known), default=0) + 1
        )
        self._write(f"versions/{number}.json", version := replace(version, version=number))
        return version

    def make_current(self, version: Version) -> Version:
        current = self.current()
        version = self.record(
            replace(version, previous=current.version if current else None, withdrawn=False)
        )
        self._write(CURRENT, version)
        return version

    def restore(self, number: int) -> Version:
        good = {version.version: version for version in self.versions() if not version.failures}
        if number not in good:
            raise UserError(
                f"{self.uri} has no good version {number}. It has {some_of(list(good), 20) or 'none'}."
            )
        if (current := self.current()) and current.version == number:
            return current
        for newer in (version for version in good.values() if version.version > number):
            self.record(replace(newer, withdrawn=True))
        return self.make_current(good[number])

    def prune(self, keep: int) -> None:
        """Spares the newest good versions, the current one, the one before it, and the last to be made."""
        known, current = self.versions(), self.current()
        spared = {version.version for version in known if not version.failures}
        spared = set(sorted(spared)[-keep:]) | {version.version for version in known[-1:]}
        spared |= {current.version, current.previous or 0} if current else set()
        for version in known:
            if version.version not in spared:
                files.remove(f"{self.uri}/versions/{version.version}.json")
        used = {path for v in known if v.version in spared for path in [*v.results.values(), *v.further]}
        for name in files.names_in(f"{self.uri}/versions"):
            if _RESULT.fullmatch(name) and f"versions/{name}" not in used:
                files.remove(f"{self.uri}/versions/{name}")
