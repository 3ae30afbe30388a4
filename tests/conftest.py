import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "wikisem", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("wikisem")


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory):
    """No test reads or fills the user's cache."""
    os.environ["WIKISEM_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def small_partitions(monkeypatch):
    """Makes a small corpus into many shards, segments, blocks and buckets."""

    def shrink(rows, shards_per_segment=3, entries_per_bucket=500):
        for module in ("engine.store.corpus", "engine.search.shard"):
            monkeypatch.setattr(f"{module}.PARTITION_ROWS", rows)
        monkeypatch.setattr("engine.store.corpus.ROWS_PER_GROUP", rows)
        monkeypatch.setattr("engine.search.index.SHARDS_PER_SEGMENT", shards_per_segment)
        monkeypatch.setattr("engine.store.buckets.ENTRIES_PER_BUCKET", entries_per_bucket)

    return shrink
