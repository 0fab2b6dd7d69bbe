"""Parquet files, in and out. Importing this loads pyarrow, so it is imported only when needed."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import accumulate, groupby, starmap, zip_longest
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pwim_keras.errors import InputError
from pwim_keras.tables.limits import check_unpacked_size, check_width
from pwim_keras.tables.sinks import Columns, Sink
from pwim_keras.tables.table import ABSENT, Row, Table, cell_text, column_names
from pwim_keras.wording import quoted

_BATCH_ROWS = 256
_ROW_GROUP_ROWS = 20_000
_CURE = "Write it as JSON Lines or CSV."


def read_parquet(file: BinaryIO, name: str) -> Table:
    packed = file.seek(0, 2)
    with _refusing_damage(name):
        metadata = pq.read_metadata(file)
        check_width(name, metadata.num_columns)
        groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
        chunks = [group.column(c) for group in groups for c in range(group.num_columns)]
        check_unpacked_size(name, packed, sum(c.total_uncompressed_size for c in chunks), _CURE)
        # A huge value that many rows share has to be measured before it is copied into each.
        suspect = {
            chunk.path_in_schema
            for chunk in chunks
            if chunk.total_uncompressed_size > max(2**18, 20 * chunk.total_compressed_size)
        }
        schema = metadata.schema.to_arrow_schema()
        parquet = pq.ParquetFile(file, read_dictionary=suspect, buffer_size=2**16, pre_buffer=False)

    def rows() -> Iterator[Row]:
        unpacked = 0
        with _refusing_damage(name):
            for batch in parquet.iter_batches(_BATCH_ROWS, use_threads=False):
                unpacked += sum(map(_unpacked_bytes, batch.columns))
                check_unpacked_size(name, packed, unpacked, _CURE)
                yield from zip(*map(values_of, batch.columns), strict=True)

    table = Table(name, "parquet", column_names(schema.names, len(schema)), enumerate(rows(), 1))
    table.notes.append("Read as Parquet.")
    return replace(table, unit="row", schema=schema, size=metadata.num_rows)


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        cause = quoted(str(error), 80)
        raise InputError(f"{name} is a damaged Parquet file ({cause}). Copy it again.") from None


def _unpacked_bytes(column: Any) -> int:
    if pa.types.is_dictionary(column.type):
        sizes = pc.binary_length(column.dictionary.cast(pa.large_binary()))
        return int(pc.sum(sizes.take(column.indices)).as_py() or 0)
    return int(column.nbytes)


class _Spelled(str):
    """A date or time that Python cannot hold, as text that can be written back exactly."""

    scalar: Any


def values_of(column: Any) -> list[Any]:
    """An Arrow array as Python's values, whose dates stop at microseconds and the year 9999."""
    if column.type == pa.float32():
        column = column.cast(pa.string()).cast(pa.float64())  # 3.6, not 3.5999999
    with suppress(OverflowError, ValueError):
        if "[ns" not in str((coarse := _in_microseconds(column)).type):
            return list(coarse.to_pylist())
    return list(map(_value, column))


def _value(scalar: Any) -> Any:
    if not scalar.is_valid:
        return None
    if isinstance(scalar, pa.StructScalar):
        return {key: _value(item) for key, item in scalar.items()}
    if isinstance(scalar, pa.ListScalar):
        return values_of(scalar.values)
    try:
        return _in_microseconds(scalar).as_py()
    except (OverflowError, ValueError):
        text = _Spelled(scalar.cast(pa.string()).as_py())
        text.scalar = scalar
        return text


def _in_microseconds(values: Any) -> Any:
    """Raises `ValueError` if that would round one."""
    if getattr(kind := values.type, "unit", None) != "ns":
        return values
    is_stamp = pa.types.is_timestamp(kind)
    return values.cast(pa.timestamp("us", kind.tz) if is_stamp else str(kind).replace("ns", "us"))


def _exact(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _exact(item) for key, item in value.items()}
    return list(map(_exact, value)) if isinstance(value, list) else getattr(value, "scalar", value)


class ParquetSink(Sink):
    """Rows wait in a temporary file, because a column's type is known only after the last."""

    def __init__(self, file: BinaryIO, names: Sequence[str], schema: Any) -> None:
        self._file, self._names = file, names
        self._known = list(schema.types) if schema else []
        self._types: list[set[Any]] = [set() for _ in names]
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115 - closed by `close`
        self._sizes: list[int] = []

    def write(self, columns: Columns) -> None:
        arrays = list(starmap(_array, zip_longest(columns, self._known)))
        for types, array in zip(self._types, arrays, strict=True):
            types.add(array.type)
        batch = pa.record_batch(arrays, self._names)
        with pa.ipc.new_stream(self._spool, batch.schema) as stream:
            stream.write_batch(batch)
        self._sizes.append(len(batch))

    def finish(self) -> None:
        types = [*self._known, *map(_common_type, self._types[len(self._known) :])]
        schema = pa.schema(zip(self._names, types, strict=True))
        self._spool.seek(0)
        with pq.ParquetWriter(self._file, schema) as writer:
            for _, group in groupby(accumulate(self._sizes), lambda end: end // _ROW_GROUP_ROWS):
                parts = [pa.ipc.open_stream(self._spool).read_all().columns for _ in group]
                tables = [pa.table(list(map(_converted, p, types)), schema=schema) for p in parts]
                writer.write_table(pa.concat_tables(tables))

    def close(self) -> None:
        self._spool.close()


def _array(cells: Sequence[Any], known: Any) -> Any:
    values = [None if cell is ABSENT else cell for cell in cells]
    if known is not None:
        return pa.array(_exact(values), known)
    # Arrow would quietly turn true into 1.0 among floats, and cannot store {}.
    kinds = set(map(type, values)) - {type(None)}
    if (len(kinds) < 2 or kinds == {int, float}) and not kinds & {dict, list}:
        with suppress(pa.ArrowException, OverflowError, UnicodeError, TypeError):
            return pa.array(values)
    return _texts(values)


def _texts(values: Sequence[Any]) -> Any:
    encoded = [
        None if v is None else cell_text(v).encode("utf-8", "backslashreplace") for v in values
    ]
    return pa.array(encoded, pa.string())


def _common_type(types: set[Any]) -> Any:
    with suppress(pa.ArrowException):
        schemas = [pa.schema({"cells": kind}) for kind in types - {pa.null()}]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    return pa.string()


def _converted(column: Any, kind: Any) -> Any:
    if kind == pa.string() != column.type:
        return _texts(column.to_pylist())
    return column.cast(kind, safe=False)
