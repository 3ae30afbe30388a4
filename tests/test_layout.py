"""The import rule: `jobs` imports the other two packages, and only `jobs` imports a scheduler."""

import ast

import pytest

from tests.support import REPOSITORY

SCHEDULERS = {"pyspark", "dask", "distributed", "dask_ml", "loky"}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = (
                [node.module or ""]
                if isinstance(node, ast.ImportFrom)
                else [alias.name for alias in node.names]
            )
            yield from (name.partition(".")[0] for name in names)


@pytest.mark.parametrize(("package", "other"), [("engine", "wiki_ingest"), ("wiki_ingest", "engine")])
def test_the_import_rule(package, other):
    paths = list((REPOSITORY / package).rglob("*.py"))
    assert paths
    assert not {
        (path.name, name)
        for path in paths
        for name in imported_by(path)
        if name in {other, "jobs", *SCHEDULERS}
    }
