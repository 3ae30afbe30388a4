"""Finding a wiki's newest complete dump on a mirror, and fetching it into a cache."""

from wiki_ingest.download.dump import Dump, DumpFile
from wiki_ingest.download.fetch import fetch_dump
from wiki_ingest.download.find import DEFAULT_MIRROR, find_dump, is_dump_name

__all__ = ["DEFAULT_MIRROR", "Dump", "DumpFile", "fetch_dump", "find_dump", "is_dump_name"]
