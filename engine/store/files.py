"""The one filesystem layer. Every path is a string: an absolute local path, or a URI."""

import fnmatch
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from urllib.parse import unquote, urlsplit

import pyarrow as pa
from pyarrow import fs

from engine.errors import UserError

_SCHEMES = {"s3": "s3", "s3a": "s3", "gs": "gs", "hdfs": "hdfs"}


@dataclass(frozen=True)
class File:
    uri: str
    size: int
    modified: int

    @property
    def name(self) -> str:
        return name_of(self.uri)


def locate(path: str | os.PathLike[str]) -> str:
    """The form of a user's path that means the same on every worker."""
    text = os.fspath(path)
    scheme, separator, rest = text.partition("://")
    if not separator:
        return os.path.abspath(os.path.expanduser(text)).replace(os.sep, "/")
    if scheme == "file":
        return locate(unquote(urlsplit(text).path))
    if scheme not in _SCHEMES:
        raise UserError(f"Cannot read {scheme}:// paths. Use a local path, s3://, gs:// or hdfs://.")
    if re.match(r"[^/]*:[^@]*@", rest):
        raise UserError("A path must not hold keys, since paths are logged. Put them in the environment.")
    return f"{_SCHEMES[scheme]}://{rest.rstrip('/')}"


def is_local(uri: str) -> bool:
    return "://" not in uri


def name_of(uri: str) -> str:
    return uri.rpartition("/")[2]


def parent_of(uri: str) -> str:
    return uri.rpartition("/")[0] or "/"


def within(folder: str, path: str) -> str:
    """A path that may be relative to a folder."""
    return path if os.path.isabs(path) or not is_local(path) else f"{folder}/{path}"


@cache
def _remote(root: str) -> tuple[fs.FileSystem, str]:
    filesystem, prefix = fs.FileSystem.from_uri(root)
    return filesystem, prefix.rstrip("/")


def _resolve(uri: str) -> tuple[fs.FileSystem, str]:
    if is_local(uri):
        return fs.LocalFileSystem(), uri
    root = "/".join(uri.split("/")[:3])
    filesystem, prefix = _remote(root)
    return filesystem, prefix + uri.removeprefix(root)


def _info(uri: str) -> fs.FileInfo:
    filesystem, path = _resolve(uri)
    return filesystem.get_file_info(path)


def is_file(uri: str) -> bool:
    return bool(_info(uri).type == fs.FileType.File)


def is_folder(uri: str) -> bool:
    return bool(_info(uri).type == fs.FileType.Directory)


def stat(uri: str) -> File:
    info = _info(uri)
    if info.type != fs.FileType.File:
        problem = "is a folder, not a file" if info.type == fs.FileType.Directory else "does not exist"
        raise UserError(f"{uri} {problem}.")
    return File(uri, info.size, info.mtime_ns or 0)


def _natural_order(uri: str) -> list[str | int]:
    return [int(piece) if i % 2 else piece for i, piece in enumerate(re.split(r"(\d+)", uri))]


def _entries(folder: str) -> list[tuple[str, fs.FileInfo]]:
    if not is_folder(folder):
        return []
    filesystem, path = _resolve(folder)
    found = filesystem.get_file_info(fs.FileSelector(path, allow_not_found=True))
    entries = [(f"{folder.rstrip('/')}/{info.base_name}", info) for info in found]
    return sorted(entries, key=lambda entry: _natural_order(entry[0]))


def names_in(folder: str) -> list[str]:
    """The names of a folder's files and folders, part-2 before part-10. None for a missing folder."""
    return [name_of(uri) for uri, _ in _entries(folder)]


def files_in(folder: str) -> list[File]:
    """The data files below a folder, in natural order: names that start with `_` or `.` are not data."""
    found = []
    for uri, info in _entries(folder):
        if info.base_name.startswith(("_", ".")):
            continue
        if info.type == fs.FileType.Directory:
            found += files_in(uri)
        else:
            found.append(stat(uri) if info.size is None else File(uri, info.size, info.mtime_ns or 0))
    return found


def matching(pattern: str) -> list[str]:
    """The paths that a path or a glob pattern names."""
    if _info(pattern).type != fs.FileType.NotFound:
        return [pattern]
    if not re.search(r"[*?\[]", pattern):
        return []
    return [
        uri
        for folder in matching(parent_of(pattern))
        for uri, info in _entries(folder)
        if fnmatch.fnmatchcase(info.base_name, name_of(pattern)) and not info.base_name.startswith(("_", "."))
    ]


def open_input(uri: str) -> pa.NativeFile:
    filesystem, path = _resolve(uri)
    return filesystem.open_input_file(path)


def open_mapped(uri: str) -> pa.NativeFile:
    """Like `open_input`, but a local file is read only where its bytes are touched."""
    return pa.memory_map(uri) if is_local(uri) else open_input(uri)


def read_bytes(uri: str) -> bytes:
    with open_input(stat(uri).uri) as file:
        return bytes(file.read())


def make_folder(uri: str) -> None:
    if is_local(uri):  # Object stores have no folders, and HDFS makes them when a file is written.
        os.makedirs(uri, exist_ok=True)


@contextmanager
def open_output(uri: str) -> Iterator[pa.NativeFile]:
    """A file that appears whole when the block ends, or not at all."""
    make_folder(parent_of(uri))
    draft = f"{parent_of(uri)}/_draft-{uuid.uuid4().hex}"
    filesystem, path = _resolve(draft)
    try:
        with filesystem.open_output_stream(path, compression=None) as file:
            yield file
        move(draft, uri)
    except BaseException:
        remove(draft)
        raise


def write_bytes(uri: str, data: bytes) -> None:
    with open_output(uri) as file:
        file.write(data)


def move(source: str, target: str) -> None:
    make_folder(parent_of(target))
    filesystem, path = _resolve(source)
    filesystem.move(path, _resolve(target)[1])


def copy(source: str, target: str) -> str:
    with open_input(source) as original, open_output(target) as file:
        shutil.copyfileobj(original, file, 16 << 20)
    return target


def remove(uri: str) -> None:
    """Delete a file, or a folder with all that it holds, if it exists."""
    filesystem, path = _resolve(uri)
    with suppress(FileNotFoundError):
        if is_folder(uri):
            filesystem.delete_dir(path)
        else:
            filesystem.delete_file(path)


def remove_if_empty(folder: str) -> None:
    if is_local(folder):
        with suppress(OSError):
            os.rmdir(folder)
