"""Scores on disk: one Parquet table, with its manifest in the file's metadata."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import pyarrow as pa

from engine.errors import UserError
from engine.store import files
from engine.store.manifest import Manifest, follow_current
from engine.store.output import Output, Result
from engine.store.parquet import is_parquet, open_parquet, parquet_writer

SCORES = pa.schema({"doc_a": pa.string(), "doc_b": pa.string(), "model": pa.string(), "score": pa.float64()})
_KEY = b"wikisem"


def table_manifest(uri: str) -> Manifest | None:
    """The manifest of a table that wikisem wrote, or None for any other file."""
    if not is_parquet(uri):
        return None
    with open_parquet(uri) as file:
        record = (file.metadata.metadata or {}).get(_KEY)
    return Manifest.from_json(record, uri) if record else None


def scores_uri(path: str) -> str:
    return files.stat(follow_current(path, "scores")).uri


def produce_table(
    output: Output, schema: pa.Schema, make: Callable[[], Iterable[pa.Table]], details: dict[str, Any]
) -> Result:
    """Like `Output.produce`, for a result that is one file. `make` yields the table piece by piece."""
    uri = output.uri
    if files.is_folder(uri):
        raise UserError(f"{uri} is a folder. Give --out the name of a file, such as {output.kind}.parquet.")
    if files.is_file(uri) and files.stat(uri).size:
        previous = table_manifest(uri)
        if previous is None:
            raise UserError(f"{uri} is a file that wikisem did not make. Choose another --out.")
        if previous.fingerprint == output.fingerprint:
            return Result(uri, previous, reused=True)
        output.check_replaceable(previous)
    manifest = Manifest(output.kind, output.fingerprint, output.settings, details=details)
    rows = 0
    with parquet_writer(uri, schema) as writer:
        for table in make():
            writer.write_table(table.cast(schema))
            rows += len(table)
        manifest = replace(manifest, counts={"rows": rows})
        writer.add_key_value_metadata({_KEY: manifest.to_json()})
    return Result(uri, manifest)
