"""Telling what a file is from its content."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import BinaryIO
from xml.etree import ElementTree

import pyarrow as pa

from wiki_ingest.companions import INDEX_LINE, check_complete, is_companion
from wiki_ingest.errors import DumpError
from wiki_ingest.streams.head import read_head

__all__ = ["OpenFile", "Source", "check_complete", "identify", "is_companion"]

OpenFile = Callable[[str], BinaryIO]

_FORMS_READ = (
    "Give a pages-articles XML dump (plain, gz or bz2), a CirrusSearch dump, WikiExtractor's output, "
    "or Parquet with a `text` column."
)
_UNPACK = "Unpack it first, or use the .bz2 form of the dump."
_REFUSED = [
    (re.compile(start, re.IGNORECASE | re.DOTALL), form, advice)
    for start, form, advice in [
        (rb"7z\xbc\xaf\x27\x1c", "a 7z archive", _UNPACK),
        (rb"PK\x03\x04", "a zip archive", _UNPACK),
        (rb"\xfd7zXZ", "an xz file", _UNPACK),
        (rb"\x28\xb5\x2f\xfd", "a Zstandard file", _UNPACK),
        (rb".{257}ustar", "a tar archive", _UNPACK),
        (rb"\x1f\x8b|BZh\d1AY|PAR1", "a file compressed twice", _UNPACK),
        (rb"ZIM\x04", "a ZIM archive", _FORMS_READ),
        (INDEX_LINE, "a multistream index, with no text", "Give the dump beside it; no index is needed."),
        (rb"(?:/\*M?![^\n]*\n)?-- (?:MySQL|MariaDB) dump", "an SQL dump", _FORMS_READ),
        (rb"\s*<(?:!doctype )?html", "a web page, perhaps left by a failed download", _FORMS_READ),
        (rb"\s*<feed>", "a dump of abstracts", _FORMS_READ),
        (rb"\s*(?:<\?xml[^>]*>\s*)?<!DOCTYPE", "XML with a DOCTYPE, which may declare entities", _FORMS_READ),
        (rb"\s*\Z", "an empty file", "Fetch it again, or leave it out."),
    ]
]
_MEDIAWIKI = re.compile(rb"\s*(?:<\?xml[^>]*>\s*)?(?:<!--[^>]*>\s*)*<mediawiki[\s>]")
_TEXT_TAG = re.compile(rb"<text\b[^<>]*>")
_TEXT_STORED_ELSEWHERE = re.compile(rb' (?:bytes="[1-9]|id=|location=)')
_WIKI_HOST = re.compile(
    r"//([a-z-]+)\.(?:m\.)?(wiktionary|wiki(?:[pm]edia|books|data|news|quote|source|versity|voyage))\.org"
)
_JSON_URL = re.compile(r'"url"\s*:\s*"([^"]*)"')
_URL_OF_PAGE_ID = re.compile(r"\?curid=\d+\Z")
_EXTRACTOR_FILE = re.compile(r"(?:\A|[/\\])wiki_\d+(?:\.bz2)?\Z")
_CIRRUS_LANGUAGE = re.compile(r'"language": ?"([a-z-]+)"')
_CIRRUS_WIKI = re.compile(r'"wiki": ?"(\w+)"')


@dataclass(frozen=True)
class Source:
    """A file of pages.

    `form` is "mediawiki", "cirrussearch", "wikiextractor", "wikiextractor-json" or "huggingface".
    """

    uri: str
    size: int
    form: str
    language: str | None
    compression: str | None = None
    encoding: str = "utf-8"
    namespaces: tuple[tuple[int, str], ...] = ()
    wiki: str | None = None
    """Its database's name, such as simplewiki. Page ids are unique only within a wiki."""

    @property
    def splittable(self) -> bool:
        return self.compression != "gz" and self.encoding == "utf-8"


def identify(uri: str, size: int, open_file: OpenFile) -> Source | None:
    """What a file holds, or None for Parquet that is not Wikipedia. Raises DumpError for a form not read."""
    with open_file(uri) as file:
        head = read_head(file, size)
        if head.compression is None and head.data.startswith(b"PAR1"):
            return _identify_parquet(uri, size, file)
    if head.damage and not head.data:
        raise DumpError(f"{uri} is damaged at its start: {head.damage.problem}. Fetch it again.")
    if not head.data and _EXTRACTOR_FILE.search(uri):  # it opens a file before it has a page for it
        return Source(uri, size, "wikiextractor", None, head.compression)
    for start, form, advice in _REFUSED:
        if start.match(head.data):
            raise DumpError(f"{uri} is {form}, and is not read. {advice}")
    source = Source(uri, size, "mediawiki", None, head.compression, head.encoding)
    if _MEDIAWIKI.match(head.data):
        return _identify_xml(source, head.data)
    return _identify_extract(source, head.data.decode(errors="replace").lstrip())


def _identify_xml(source: Source, head: bytes) -> Source:
    tags = _TEXT_TAG.findall(head)
    if all(tag.endswith(b"/>") for tag in tags) and any(map(_TEXT_STORED_ELSEWHERE.search, tags)):
        raise DumpError(
            f"{source.uri} is a stub dump, which has no text. Give the pages-articles dump instead."
        )
    if b"<logitem>" in head:
        raise DumpError(f"{source.uri} is a dump of logs, which has no text. {_FORMS_READ}")
    header = head.partition(b"<page>")[0].partition(b"</mediawiki>")[0] + b"</mediawiki>"
    try:
        root = ElementTree.fromstring(header.decode().lstrip())  # has no DOCTYPE, so declares no entity
        names = tuple(
            (int(name.get("key", "")), name.text or "") for name in root.iterfind(".//{*}namespace")
        )
    except (ElementTree.ParseError, ValueError) as error:
        raise DumpError(
            f"{source.uri} is cut off or broken in its header ({error}). Fetch it again."
        ) from error
    declared = root.get("{http://www.w3.org/XML/1998/namespace}lang")
    language = _language(declared) if declared else _language_of_url(root.findtext(".//{*}base") or "")
    wiki = root.findtext(".//{*}dbname") or _wiki_of_url(root.findtext(".//{*}base") or "")
    return replace(source, language=language, namespaces=names, wiki=wiki)


def _identify_extract(source: Source, head: str) -> Source:
    first_line = head.partition("\n")[0]
    if first_line.startswith("<doc id="):
        return replace(
            source, form="wikiextractor", language=_language_of_url(first_line), wiki=_wiki_of_url(first_line)
        )
    if re.match(r'\{ ?"index" ?:', first_line):
        language, wiki = _CIRRUS_LANGUAGE.search(head), _CIRRUS_WIKI.search(head)
        source = replace(source, wiki=wiki[1] if wiki else None)
        return replace(source, form="cirrussearch", language=_language(language[1]) if language else None)
    if url := _extractor_url(first_line):
        return replace(
            source, form="wikiextractor-json", language=_language_of_url(url), wiki=_wiki_of_url(url)
        )
    form = {"<": "XML other than a MediaWiki export", "{": "JSON other than an export of Wikipedia"}
    raise DumpError(
        f"{source.uri} is {form.get(head[:1], 'in an unknown form')}, and is not read. {_FORMS_READ}"
    )


def _extractor_url(line: str) -> str | None:
    """The address in a line of WikiExtractor's JSON. Other documents have its keys, but not its addresses."""
    # The line may be longer than the head, so its keys are looked for and not parsed.
    if not (line.startswith("{") and all(json.dumps(key) in line for key in ("id", "title", "text"))):
        return None
    url = found[1].replace("\\/", "/") if (found := _JSON_URL.search(line)) else ""
    return url if _WIKI_HOST.search(url) or _URL_OF_PAGE_ID.search(url) else None


def _identify_parquet(uri: str, size: int, file: BinaryIO) -> Source | None:
    from wiki_ingest.forms.huggingface import first_url  # pyarrow.parquet is slow to import

    try:
        url = first_url(file) or ""
    except (pa.ArrowException, OSError) as error:
        raise DumpError(f"{uri} is Parquet that is cut off or corrupt ({error}). Fetch it again.") from error
    return (
        Source(uri, size, "huggingface", _language_of_url(url), wiki=_wiki_of_url(url))
        if _WIKI_HOST.search(url)
        else None
    )


def _language_of_url(text: str) -> str | None:
    host = _WIKI_HOST.search(text)
    return _language(host[1]) if host else None


def _wiki_of_url(text: str) -> str | None:
    host = _WIKI_HOST.search(text)
    return host[1].replace("-", "_") + host[2].replace("wikipedia", "wiki") if host else None


def _language(code: str) -> str:
    return "en" if code == "simple" else code.lower().partition("-")[0]
