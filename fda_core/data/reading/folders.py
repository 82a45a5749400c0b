"""Many files as one source: a folder on disk, a zip or a list. Nothing is ever unpacked to disk."""

from __future__ import annotations

import io
import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path, PurePath, PurePosixPath
from typing import IO
from zipfile import ZipInfo

from ...runtime.progress import pulse
from .. import limits
from ..limits import DataError
from .files import File, is_clutter, load, name_of, open_zip

MAX_FILES = 200_000
_UTF8_NAME = 0x800


class Folder:
    """Files by their relative paths, without clutter, in natural order: 2.png comes before 10.png.

    Attributes
    ----------
    sizes : dict
        Each path, with / between its parts, and its size in bytes.
    open : callable
        From a path to an open binary file.
    """

    def __init__(
        self, name: str, sizes: Mapping[str, int], open: Callable[[str], IO[bytes]], is_zip: bool = False
    ) -> None:
        _check_count(name, len(sizes))
        self.name, self.open, self.is_zip = name, open, is_zip
        self.sizes = {path: sizes[path] for path in sorted(sizes, key=_natural) if not is_clutter(path)}

    @classmethod
    def on_disk(cls, root: Path) -> Folder:
        sizes, visited = {}, set()
        for parent, subfolders, names in os.walk(root, followlinks=True):
            visited.add(Path(parent).resolve())  # A link may lead back up.
            subfolders[:] = [
                name
                for name in sorted(subfolders)
                if not is_clutter(f"{name}/") and Path(parent, name).resolve() not in visited
            ]
            for path in filter(Path.is_file, (Path(parent, name) for name in names)):
                sizes[path.relative_to(root).as_posix()] = path.stat().st_size
            _check_count(name_of(root), len(sizes))
            pulse()
        # A name on disk need not be valid text.
        paths = {_normalized(os.fsencode(path).decode(errors="backslashreplace")): path for path in sizes}
        sizes = {shown: sizes[path] for shown, path in paths.items()}
        return cls(name_of(root.resolve()), sizes, lambda path: (root / paths[path]).open("rb"))

    @classmethod
    def in_zip(cls, name: str, raw: bytes) -> Folder:
        archive = open_zip(raw)
        members = {_path_of(member): member for member in archive.infolist()}
        sizes = {path: member.file_size for path, member in members.items() if not path.endswith("/")}
        return cls(name, sizes, lambda path: archive.open(members[path]), is_zip=True)

    @classmethod
    def of_files(cls, files: Sequence[File], keep_order: bool = False) -> Folder:
        """What their paths have in common is dropped, since it may well be a hidden folder."""
        given = [
            file if isinstance(file, str | os.PathLike) else getattr(file, "name", "file") for file in files
        ]
        places = [PurePath(str(name)).parts for name in given]
        levels = zip(*(place[:-1] for place in places), strict=False)
        depth = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
        contents: dict[str, bytes] = {}
        size = 0
        for file, place in zip(files, places, strict=True):
            path = _normalized("/".join(place[depth:]))
            if path in contents:
                path = str(PurePosixPath(path).with_stem(f"{PurePosixPath(path).stem} ({len(contents) + 1})"))
            content = load(file)
            contents[path] = content.encode(errors="replace") if isinstance(content, str) else content
            limits.check_unpacked(size := size + len(content))
        folder = cls.in_memory("data", contents)
        if keep_order:
            folder.sizes = {path: folder.sizes[path] for path in contents if path in folder.sizes}
        return folder

    @classmethod
    def in_memory(cls, name: str, contents: Mapping[str, bytes]) -> Folder:
        sizes = {path: len(content) for path, content in contents.items()}
        return cls(name, sizes, lambda path: io.BytesIO(contents[path]))

    def read(self, path: str, most: int | None = None) -> bytes:
        """The first bytes of a file, or all: never more than a zip declares."""
        with self.open(path) as file:
            return file.read(most or self.sizes[path] + 1)

    def check_size(self, paths: Iterable[str]) -> None:
        """Before all these files are held at once."""
        limits.check_unpacked(sum(self.sizes[path] for path in paths))


def suffix(path: str) -> str:
    return PurePosixPath(path).suffix.lower()


def _check_count(name: str, count: int) -> None:
    if count > MAX_FILES:
        raise DataError(f"{name} has more files than the limit of {MAX_FILES:,}. Use fewer.")


def _path_of(member: ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):  # macOS and Linux write UTF-8 without saying so.
            name = name.encode("cp437").decode()
    return _normalized(name.replace("\\", "/")).removeprefix("./").lstrip("/") or "/"


def _normalized(path: str) -> str:
    """macOS writes é as e and an accent."""
    return unicodedata.normalize("NFC", path)


def _natural(path: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.casefold()), path
