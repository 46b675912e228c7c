"""Clearing the copies of rows that SQLite leaves in a page when it rearranges it.

`secure_delete` zeroes a deleted row, but not an earlier copy in the gap between a page's pointers and its rows.
Only VACUUM clears those, and it rewrites the file while every writer waits. So the file is read here, with no lock,
and zeros are written over the few gaps that need them. SQLite never reads a gap: sqlite.org/fileformat2.html, 1.6.
"""

import sqlite3
import struct
from collections.abc import Iterable
from io import FileIO

from memvouch.model.files import sync
from memvouch.storage.sqlite.connections import when_free

_HEADER_BYTES = {0x02: 12, 0x05: 12, 0x0A: 8, 0x0D: 8}
"""By the first byte of a b-tree page."""
_MOST_PAGES = 0x02 << 24
"""Any other page starts with a page's number, which below this cannot be taken for such a byte."""
_LOCK_OFFSET = 1 << 30
"""The page here holds nothing, and Windows does not let it be read."""
_READ_BYTES = 1 << 20
_COUNT_AND_START = struct.Struct(">3xHH")


def page_bytes_if_plain(connection: sqlite3.Connection) -> int | None:
    """Give the size of a page, or None for a file in which the first byte of a page does not tell its kind."""
    sql = "SELECT * FROM pragma_page_size, pragma_page_count, pragma_auto_vacuum"
    [(page_bytes, pages, auto_vacuum)] = when_free(connection, sql)
    return page_bytes if not auto_vacuum and pages < _MOST_PAGES else None


def find(file: FileIO, page_bytes: int) -> list[int]:
    """Give the offset of each page with something in its gap. It may miss one that is written meanwhile."""
    found: list[int] = []
    zeros = memoryview(bytes(page_bytes))
    buffer, offset = bytearray(_READ_BYTES), 0
    while True:
        if offset == _LOCK_OFFSET:
            offset += page_bytes
        file.seek(offset)
        wanted = min(_READ_BYTES, _LOCK_OFFSET - offset) if offset < _LOCK_OFFSET else _READ_BYTES
        if not (size := file.readinto(memoryview(buffer)[:wanted]) // page_bytes * page_bytes):
            return found
        for page in range(0, size, page_bytes):
            start, end = _gap(buffer, page, page_bytes)
            if not buffer.startswith(zeros[: end - start], page + start):
                found.append(offset + page)
        offset += size


def clear(file: FileIO, page_bytes: int, offsets: Iterable[int]) -> None:
    """The caller holds the write lock, and the log has no page that the file lacks."""
    for offset in offsets:
        file.seek(offset)
        page = file.read(page_bytes)
        if len(page) < page_bytes:
            continue
        start, end = _gap(page, 0, page_bytes)
        pointers = struct.iter_unpack(">H", page[_HEADER_BYTES.get(page[0], 0) : start])
        # A damaged header must not cost the rows that it hides.
        if page[start:end].strip(b"\0") and all(pointer >= end for (pointer,) in pointers):
            file.seek(offset + start)
            file.write(bytes(end - start))
    sync(file.fileno())


def _gap(buffer: bytes | bytearray, page: int, page_bytes: int) -> tuple[int, int]:
    """Give where the gap of a page starts and ends. The first page holds only the schema, and counts as having none."""
    if (header := _HEADER_BYTES.get(buffer[page])) is None:
        return 0, 0
    rows, first_row = _COUNT_AND_START.unpack_from(buffer, page)
    start, end = header + 2 * rows, first_row or 65536
    return (start, end) if start <= end <= page_bytes else (0, 0)
