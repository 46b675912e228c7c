"""Values on their way to and from PostgreSQL, where that differs from SQLite."""

import struct
from array import array

from psycopg.abc import Buffer
from psycopg.adapt import Dumper, Loader
from psycopg.pq import Format
from psycopg.types.numeric import Int8BinaryDumper

from memvouch.storage.postgres.exchange import Connection

VECTOR_COLUMN = "vector"

_ANY_OTHER_TYPE = 0
_VECTOR_HEADER = struct.Struct(">HH")


class Vector(bytes):
    """Little-endian 32-bit floats, for a column of pgvector's type."""


def pgvector_bytes(vector: Buffer) -> bytes:
    return _VECTOR_HEADER.pack(len(vector) // 4, 0) + _other_byte_order(vector)


class _VectorDumper(Dumper):
    format = Format.BINARY

    def dump(self, vector: Vector) -> bytes:
        return pgvector_bytes(vector)


class _VectorLoader(Loader):
    format = Format.BINARY

    def load(self, data: Buffer) -> bytes:
        return _other_byte_order(data[_VECTOR_HEADER.size :])


def _other_byte_order(floats: Buffer) -> bytes:
    swapped = array("f")
    swapped.frombytes(floats)
    swapped.byteswap()
    return swapped.tobytes()


def adapt(connection: Connection) -> None:
    # One width for every number, or a statement would be prepared again for each mix of widths.
    connection.adapters.register_dumper(int, Int8BinaryDumper)
    connection.adapters.register_dumper(Vector, _VectorDumper)
    # A restore gives pgvector's type a new id. It is the only type in the schema that is not built in.
    connection.adapters.register_loader(_ANY_OTHER_TYPE, _VectorLoader)
