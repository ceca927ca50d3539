"""A disk that keeps only what POSIX promises, replayed from the journal of tests/faults/seam.cc.

A file's bytes are durable once it is synced, and a name once its folder is. Bytes whose sync failed
never reach the disk, as in Linux, which marks them clean.
"""

import random
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from tests.support.server import BIN

SECTOR = 512
Change = tuple[int, bytes | None]  # A write at an offset, or a new size.


def apply(content: bytearray, change: Change) -> None:
    offset, data = change
    content.extend(bytes(max(0, offset - len(content))))
    if data is None:
        del content[offset:]
    else:
        content[offset : offset + len(data)] = data


@dataclass
class File:
    live: bytearray = field(default_factory=bytearray)
    durable: bytearray = field(default_factory=bytearray)
    pending: list[Change] = field(default_factory=list)

    def change(self, change: Change) -> None:
        apply(self.live, change)
        self.pending.append(change)

    def sync(self) -> None:
        for change in self.pending:
            apply(self.durable, change)
        self.pending.clear()

    def save(self, path: Path, luck: random.Random, share: float) -> None:
        content = self.durable.copy()
        for offset, data in self.pending:
            if data is None:
                pieces: list[Change] = [(offset, None)]
            else:
                pieces = [(offset + i, data[i : i + SECTOR]) for i in range(0, len(data), SECTOR)]
            for piece in pieces:
                if luck.random() < share:
                    apply(content, piece)
        path.write_bytes(content)


@dataclass
class Folder:
    live: dict[str, "File | Folder"] = field(default_factory=dict)
    durable: dict[str, "File | Folder"] = field(default_factory=dict)

    def sync(self) -> None:
        self.durable = self.live.copy()

    def save(self, path: Path, luck: random.Random, share: float) -> None:
        """What a power cut leaves, if `share` of what was not synced got through all the same."""
        path.mkdir(parents=True)
        for name in sorted(self.live.keys() | self.durable.keys()):
            if entry := (self.live if luck.random() < share else self.durable).get(name):
                entry.save(path / name, luck, share)

    def find(self, path: PurePath) -> "File | Folder":
        if not path.parts:
            return self
        return self.folder(path.parent).live[path.name]

    def folder(self, path: PurePath) -> "Folder":
        found = self.find(path)
        if isinstance(found, File):
            raise NotADirectoryError(path)
        return found

    def play(self, kind: str, path: PurePath, number: int, data: bytes) -> None:
        names = self.folder(path.parent).live
        if kind in "cm":
            names.setdefault(path.name, File() if kind == "c" else Folder())
        entry = self.find(path)
        if kind == "s":
            entry.sync()
        elif kind in "ur":
            del names[path.name]
            if kind == "r":
                names[PurePath(data.decode()).name] = entry
        elif isinstance(entry, Folder):
            return
        elif kind == "f":
            entry.pending.clear()
        elif kind == "w":
            entry.change((number, data))
        elif kind == "t" or number:  # Or a file that was opened with O_TRUNC.
            entry.change((number if kind == "t" else 0, None))


class Disk:
    """Watches the files under `root` of a server that is started with `environment`."""

    def __init__(self, folder: Path) -> None:
        self.root = folder / "root"
        self.root.mkdir(parents=True)
        self._journal, self._dials = folder / "journal", folder / "dials"
        self._journal.touch()
        self._dials.touch()
        self.set()
        self.environment = {"LD_PRELOAD": f"{BIN}/fault_seam.so", "FAULT_FOLDER": str(folder)}

    def set(self, room: int = -1, syncs: int = -1) -> None:
        """Files may grow by `room` bytes, and one sync fails after `syncs` more."""
        with self._dials.open("r+b") as dials:
            dials.write(struct.pack("qq", room, syncs))

    def clock(self) -> int:
        return self._journal.stat().st_size

    def moments(self) -> Iterator[tuple[int, Folder]]:
        """Just before each sync, when the most is at stake, and at the end."""
        journal, top, at = self._journal.read_bytes(), Folder(), 0
        while at < len(journal):
            kind, number, path_size, data_size = struct.unpack_from("qqqq", journal, at)
            if chr(kind) in "sf":
                yield at, top
            middle = at + 32 + path_size
            path, data = journal[at + 32 : middle], journal[middle : middle + data_size]
            top.play(chr(kind), PurePath(path.decode()), number, data)
            at = middle + data_size
        yield at, top
