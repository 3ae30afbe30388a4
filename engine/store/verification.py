"""Reading a result through, to check it against its manifest."""

import pyarrow as pa
import pyarrow.parquet as pq

from engine.errors import UserError
from engine.store import files
from engine.store.manifest import Manifest, read_manifest
from engine.store.output import INDEXES
from engine.store.scores import table_manifest
from engine.threads import in_threads


def problems_of(uri: str) -> list[str]:
    """A sentence for each thing that is wrong with a result of ours, its indexes included."""
    try:
        if files.is_file(uri):
            return _of_table(uri)
        if manifest := read_manifest(uri):
            return _of_folder(uri, manifest)
    except UserError as error:
        return [str(error)]
    return [f"{uri} {'has no manifest' if files.is_folder(uri) else 'is missing'}."]


def _of_folder(folder: str, manifest: Manifest) -> list[str]:
    def problem_of(name: str) -> str | None:
        uri = f"{folder}/{name}"
        if not files.is_file(uri):
            return f"{uri} is missing."
        is_whole = files.stat(uri).size == manifest.files[name]
        if not is_whole or (name in manifest.checksums and files.checksum(uri) != manifest.checksums[name]):
            return f"{uri} has been changed."
        return None

    problems = list(filter(None, in_threads(problem_of, manifest.files)))
    if manifest.kind == "corpus":  # Other readers would take it for part of the table.
        names = (file.uri.removeprefix(f"{folder}/") for file in files.files_in(folder))
        strangers = (name for name in names if name.endswith(".parquet") and name not in manifest.files)
        problems += [f"{folder}/{name} is not in the manifest." for name in strangers]
    for name in files.names_in(f"{folder}/{INDEXES}"):
        if index := read_manifest(uri := f"{folder}/{INDEXES}/{name}"):
            problems += _of_folder(uri, index)
    return problems


def _of_table(uri: str) -> list[str]:
    """Its manifest is inside it, so the checksums are Parquet's own, one for each page."""
    if not (manifest := table_manifest(uri)):
        return [f"{uri} has no manifest."]
    if manifest.checksums:  # A manifest beside a file counts only while the checksum holds.
        return []
    with files.open_input(uri) as file:
        try:
            rows = sum(map(len, pq.ParquetFile(file, page_checksum_verification=True).iter_batches()))
        except (pa.ArrowException, OSError) as error:
            if getattr(error, "errno", None):  # The disk's fault, not the file's.
                raise
            return [f"{uri} has been changed."]
    expected = manifest.counts["rows"]
    return [] if rows == expected else [f"{uri} has {rows:,} rows, and its manifest says {expected:,}."]
