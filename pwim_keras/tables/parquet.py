"""Parquet files, in and out. Importing this loads pyarrow, so it is imported only when needed."""

import tempfile
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pwim_keras.errors import InputError
from pwim_keras.tables.limits import check_unpacked_size, check_width
from pwim_keras.tables.sinks import Sink
from pwim_keras.tables.table import ABSENT, NumberedRow, Row, Table, cell_text, column_names
from pwim_keras.wording import quoted

_BATCH_ROWS = 256
_ROW_GROUP_ROWS = 20_000
_CURE = "Write it as JSON Lines or CSV."


def read_parquet(file: BinaryIO, name: str) -> Table:
    packed = file.seek(0, 2)
    try:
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
        parquet = pq.ParquetFile(
            file,
            metadata=metadata,
            read_dictionary=list(suspect),
            buffer_size=2**16,
            pre_buffer=False,
        )
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise _damaged(name, error) from None

    def rows() -> Iterator[NumberedRow]:
        number = unpacked = 0
        try:
            for batch in parquet.iter_batches(_BATCH_ROWS, use_threads=False):
                unpacked += sum(map(_unpacked_bytes, batch.columns))
                check_unpacked_size(name, packed, unpacked, _CURE)
                for row in zip(*map(_values, batch.columns), strict=True):
                    number += 1
                    yield number, row
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise _damaged(name, error) from None

    columns = column_names(schema.names, len(schema))
    notes = ["Read as Parquet."]
    return Table(
        name,
        "parquet",
        columns,
        rows(),
        unit="row",
        notes=notes,
        schema=schema,
        size=metadata.num_rows,
    )


def _damaged(name: str, error: Exception) -> InputError:
    return InputError(
        f"{name} is a damaged Parquet file ({quoted(str(error), 80)}). Copy it again."
    )


def _unpacked_bytes(column: Any) -> int:
    if pa.types.is_dictionary(column.type):
        sizes = pc.binary_length(column.dictionary.cast(pa.large_binary()))
        return int(pc.sum(sizes.take(column.indices)).as_py() or 0)
    return int(column.nbytes)


def _carrier(kind: Any) -> Any:
    """A type that Python can hold exactly: its dates stop at microseconds."""
    if getattr(kind, "unit", None) == "ns":
        return pa.string() if pa.types.is_timestamp(kind) else pa.int64()
    return kind


def _values(column: Any) -> list[Any]:
    if column.type == pa.float32():
        column = column.cast(pa.string()).cast(pa.float64())  # 3.6, not 3.5999999
    return list(column.cast(_carrier(column.type)).to_pylist())


class ParquetSink(Sink):
    """Rows wait in a temporary file, because a column's type is known only after the last."""

    def __init__(self, file: BinaryIO, names: Sequence[str], schema: Any) -> None:
        self._file = file
        self._names = list(names)
        self._known = list(schema.types) if schema else []
        self._types: list[set[Any]] = [set() for _ in names]
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115 - closed by `close`
        self._sizes: list[int] = []

    def write(self, rows: Sequence[Row]) -> None:
        arrays = [self._array(at, cells) for at, cells in enumerate(zip(*rows, strict=True))]
        for types, array in zip(self._types, arrays, strict=True):
            types.add(array.type)
        table = pa.table(arrays, self._names)
        buffer = pa.BufferOutputStream()
        with pa.ipc.new_stream(buffer, table.schema) as stream:
            stream.write_table(table)
        self._sizes.append(self._spool.write(buffer.getvalue()))

    def finish(self) -> None:
        types = [*self._known, *map(_common_type, self._types[len(self._known) :])]
        schema = pa.schema(zip(self._names, types, strict=True))
        self._spool.seek(0)
        with pq.ParquetWriter(self._file, schema) as writer:
            group: list[Any] = []
            for left, size in zip(reversed(range(len(self._sizes))), self._sizes, strict=True):
                table = pa.ipc.open_stream(self._spool.read(size)).read_all()
                group.append(pa.table(list(map(_converted, table.columns, types)), schema=schema))
                if not left or sum(map(len, group)) >= _ROW_GROUP_ROWS:
                    writer.write_table(pa.concat_tables(group))
                    group.clear()

    def close(self) -> None:
        self._spool.close()

    def _array(self, column: int, cells: Sequence[Any]) -> Any:
        values = [None if cell is ABSENT else cell for cell in cells]
        if column < len(self._known):
            return pa.array(values, _carrier(self._known[column])).cast(self._known[column])
        # Arrow would quietly turn true into 1.0 among floats, and cannot store {}.
        kinds = {type(value) for value in values} - {type(None)}
        if (len(kinds) < 2 or kinds == {int, float}) and not kinds & {dict, list}:
            try:
                return pa.array(values)
            except (pa.ArrowException, OverflowError, UnicodeError):
                pass
        return _texts(values)


def _texts(values: Sequence[Any]) -> Any:
    encoded = [
        None if v is None else cell_text(v).encode("utf-8", "backslashreplace") for v in values
    ]
    return pa.array(encoded, pa.string())


def _common_type(types: set[Any]) -> Any:
    types = types - {pa.null()}
    if types == {pa.int64(), pa.float64()}:
        return pa.float64()
    return types.pop() if len(types) == 1 else pa.string()


def _converted(column: Any, kind: Any) -> Any:
    if kind == pa.string() != column.type:
        return _texts(column.to_pylist())
    return column.cast(kind, safe=False)
