import json
from typing import Any

from engine.errors import UserError
from engine.store import files
from engine.store.corpus import Corpus
from engine.store.manifest import CURRENT, Manifest
from engine.store.output import finished_manifest
from engine.store.scores import table_manifest
from jobs.runners import Runners
from jobs.settings.info import Info
from jobs.terminal import print_fields


def run(settings: Info, runners: Runners) -> dict[str, Any]:
    uri = files.locate(settings.path)
    if files.name_of(uri) == CURRENT:
        uri = files.parent_of(uri)
    if not files.is_file(f"{uri}/{CURRENT}"):
        return _describe(uri)
    current = json.loads(files.read_bytes(f"{uri}/{CURRENT}"))
    results = {name: _describe(files.within(uri, path)) for name, path in current["results"].items()}
    return {"uri": uri, "kind": "job", **current, "results": results}


def _describe(uri: str) -> dict[str, Any]:
    manifest: Manifest | None = (
        finished_manifest(uri) if files.is_folder(uri) else table_manifest(files.stat(uri).uri)
    )
    if manifest:
        return {"uri": uri, **vars(manifest)}
    try:
        corpus = Corpus.open(uri)
        return {
            "uri": uri,
            "kind": "corpus",
            "counts": {"documents": len(corpus), "files": len(corpus.files)},
        }
    except UserError as error:
        raise UserError(
            f"{uri} is neither a result of wikisem's nor Parquet with a `text` column."
        ) from error


def show(info: dict[str, Any]) -> None:
    partial = " (partial)" if info.get("details", {}).get("partial") else ""
    print(f"{info['kind'].title()}{partial}: {info['uri']}")
    made = {name: info[name] for name in ("version", "created", "fingerprint") if name in info}
    print_fields(info.get("counts", {}) | info.get("details", {}).get("fit", {}) | made)
    settings = {name: value for name, value in info.get("settings", {}).items() if value not in (None, [])}
    if settings and info["kind"] != "index":
        print("Settings:")
        print_fields(settings)
    for result in info.get("results", {}).values():
        print()
        show(result | {"settings": {}})
