"""A table of SQLite, DuckDB or PostgreSQL, named as `SQLALCHEMY_URL#table`."""

import datetime
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from decimal import Decimal
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from pwim_keras.errors import InputError
from pwim_keras.tables.catalogue import Entry, entry_of
from pwim_keras.tables.memory import read_memory
from pwim_keras.tables.sinks import Columns, Sink
from pwim_keras.tables.table import ABSENT, Table, cell_text
from pwim_keras.wording import lacking_extra, listed, quoted, without_passwords

_ADDRESS = re.compile(r"(sqlite|duckdb|postgres(ql)?)(\+\w+)?://")
# Up to the last @ before the options, since people type a password as it is.
_PASSWORD = re.compile(r"^(postgres[\w+]*://[^:/]*:)((?:(?![?&]\w+=).)*)(?=@)")
_REPLACE = "if_exists"
_POSTGRES_NAME_BYTES = 63


def is_database(source: Any) -> bool:
    return isinstance(source, str) and _ADDRESS.match(source) is not None


class Place:
    """A table's address. `name` is for messages, and has no password and no options."""

    def __init__(self, address: str) -> None:
        try:
            import sqlalchemy
        except ImportError:
            raise lacking_extra("a database", "databases") from None
        start, _, table = re.sub("^postgres:", "postgresql:", address).rpartition("#")
        *schema, self.table = map(unquote, table.split(".", 1))
        start = _PASSWORD.sub(lambda found: found[1] + quote(found[2], "%"), start)
        start = re.sub(r"[?&]password=[^&]*", lambda found: found[0].replace("@", "%40"), start)
        url = None
        with suppress(sqlalchemy.exc.ArgumentError, ValueError):
            url = sqlalchemy.make_url(start)
        # Past any other @ may lie the rest of a password, and what precedes it is no host.
        rest = re.sub("(user|password)=[^&]*", "", start.partition("@")[2]) + table
        is_unclear = start.startswith("postgres") and "@" in rest
        if (
            is_unclear
            or not (url and self.table)
            or url.query.get(_REPLACE, "replace") != "replace"
        ):
            raise InputError(
                f"{without_passwords(address)} names no table. Write it as "
                "sqlite:///people.db#table or postgresql://user@host/database#schema.table."
            )
        self.schema, self.replaces = next(iter(schema), None), _REPLACE in url.query
        self.url, self.sql = url.difference_update_query([_REPLACE]), sqlalchemy
        self.engine = url.get_backend_name()
        self.file = None if self.engine == "postgresql" else Path(url.database or "")
        where = f"{url.host or ''}/{url.database}" if self.file is None else self.file.resolve()
        self.name = f"{self.engine} {where}#{table}"
        self.check_names([*schema, self.table])

    def check_names(self, names: Sequence[str]) -> None:
        for name in names if self.file is None else ():
            if len(name.encode()) > _POSTGRES_NAME_BYTES:
                raise InputError(
                    f"{self.name}: PostgreSQL would cut the name {quoted(name)} at "
                    f"{_POSTGRES_NAME_BYTES} bytes. Shorten it."
                )

    @contextmanager
    def transaction(self, *, writes: bool = False) -> Iterator[Any]:
        # Open for writing, DuckDB would lock every other reader out.
        how = {"read_only": True} if self.engine == "duckdb" and not writes else {}
        try:
            engine = self.sql.create_engine(self.url, poolclass=self.sql.NullPool, connect_args=how)
            engine.dialect.supports_native_decimal = True  # or DuckDB is handed floats
            with engine.begin() as connection:
                if self.engine == "sqlite":  # its driver would commit a DROP at once
                    connection.exec_driver_sql("BEGIN")
                yield connection
        except (ImportError, self.sql.exc.NoSuchModuleError):
            raise lacking_extra("a database", "databases") from None
        except self.sql.exc.SQLAlchemyError as error:
            cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
            cause = cause.replace(self.url.password or "\0", "***")
            raise InputError(f"cannot use {self.name}: {cause}") from None

    def definition(self, names: Sequence[str] = (), kinds: Sequence[Any] = ()) -> Any:
        def exact(name: str | None) -> Any:
            return name and self.sql.quoted_name(name, True)

        own = enumerate(zip(names, kinds, strict=True))
        columns = [self.sql.Column(exact(name), kind, key=f"c{at}") for at, (name, kind) in own]
        return self.sql.Table(
            exact(self.table), self.sql.MetaData(), *columns, schema=exact(self.schema)
        )

    def everything(self) -> Any:
        return self.sql.select(self.sql.text("*")).select_from(self.definition())

    def described(self, connection: Any) -> tuple[list[str], Entry]:
        """Its columns, and what the database says it is."""
        names = list(connection.execute(self.everything().limit(0)).keys())
        return names, entry_of(connection, self.schema, self.table)

    def existing(self) -> tuple[list[str], Entry] | None:
        if self.file is None or self.file.is_file():  # or the driver would make one
            with self.transaction() as connection:
                with suppress(self.sql.exc.DBAPIError):
                    return self.described(connection)
                connection.rollback()
        return None

    def holds_rows_of(self, other: "Place") -> bool:
        """Whether writing this table would change the other, which may be a view."""
        files = [place.file for place in (self, other) if place.file and place.file.is_file()]
        if self.engine != other.engine or (len(files) == 2 and not files[0].samefile(files[1])):
            return False
        own, theirs = self.existing(), other.existing()
        return bool(own and theirs and own[1].stored & theirs[1].stored)


def read_database(address: str) -> Table:
    place = Place(address)
    if place.file is not None and not place.file.is_file():
        raise InputError(f"there is no database at {place.file}. Check the path.")
    with place.transaction() as connection:
        (names, entry), query = place.described(connection), place.everything()
        if entry.order:
            query = query.order_by(place.sql.literal_column(entry.order))
        rows = connection.execute(query).all()
    if entry.order is None:  # not by the database, which cannot sort every type
        rows.sort(key=lambda row: [(c if type(c) is int else 0, cell_text(c)) for c in row])
    table = read_memory({name: [row[at] for row in rows] for at, name in enumerate(names)})
    table.name = place.name
    return table


class DatabaseSink(Sink):
    """Rows wait in memory, since a column's type is known only after the last. One transaction."""

    def __init__(self, address: str, names: Sequence[str]) -> None:
        self._place, self._names = Place(address), names
        self._columns: list[list[Any]] = [[] for _ in names]
        self._store(rehearse=True)  # now, so that a refusal costs no time

    def write(self, columns: Columns) -> None:
        for own, cells in zip(self._columns, columns, strict=True):
            own += [None if cell is ABSENT or cell != cell else cell for cell in cells]

    def finish(self) -> None:
        self._store(rehearse=False)

    def _store(self, rehearse: bool) -> None:
        place, sql = self._place, self._place.sql
        place.check_names(self._names)
        if rehearse and place.file is not None and not place.file.exists():
            if not os.access(place.file.parent, os.W_OK):
                raise InputError(f"cannot write {place.file}. Check the path.")
            place = Place(f"{place.engine}:///:memory:#{quote(place.table).replace('.', '%2E')}")
            place.name, place.schema = self._place.name, self._place.schema
        is_kept = self._keeps(existing := place.existing())
        kinds = [_kind(place, cells) for cells in self._columns]
        columns = [
            [cell if cell is None or kind is not sql.Text else cell_text(cell) for cell in own]
            for kind, own in zip(kinds, self._columns, strict=True)
        ]
        if is_kept:  # its columns have types already, and a null suits any
            kinds = [None if kind is sql.Text else kind for kind in kinds]
        table, rows = place.definition(self._names, kinds), list(zip(*columns, strict=True))
        with place.transaction(writes=True) as connection:
            if is_kept:
                connection.execute(table.delete().where(sql.false() if rehearse else sql.true()))
            else:
                if existing:
                    connection.execute(sql.schema.DropTable(table))
                connection.execute(sql.schema.CreateTable(table))
            if rows:
                keyed = [{f"c{at}": cell for at, cell in enumerate(row)} for row in rows]
                connection.execute(table.insert(), keyed)
            if rehearse:
                connection.rollback()
            elif is_kept:
                self._check_kept(connection.execute(place.everything()).mappings().all(), columns)

    def _keeps(self, existing: tuple[list[str], Entry] | None) -> bool:
        """Whether only the rows are replaced, because more than rows would go with the table."""
        if existing is None:
            return False
        names, entry = existing
        if not entry.is_table:
            problem = "is a view. Name a new table"
        elif not self._place.replaces:
            problem = f"exists. Name a new table, or add ?{_REPLACE}=replace before the #"
        elif entry.is_referenced:
            problem = "has rows that a foreign key points to. Name a new table"
        elif entry.dependents and set(names) != set(self._names):
            problem = (
                f"has other columns than the result, and replacing it would lose "
                f"{listed(sorted({*entry.dependents}), 5)}. Name a new table, or give it the "
                f"columns {listed(map(quoted, self._names), 30)}"
            )
        else:
            return bool(entry.dependents)
        raise InputError(f"{self._place.name} {problem}.")

    def _check_kept(self, stored: Sequence[Any], columns: Columns) -> None:
        for name, cells in zip(self._names, columns, strict=True):
            if Counter(_value(row[name]) for row in stored) != Counter(map(_value, cells)):
                raise InputError(
                    f"{self._place.name} is left as it was, since its column {quoted(name)} would "
                    "change some values. Make that a column of text, or name a new table."
                )


def _value(cell: Any) -> str:
    """The same for 1.50 and 1.5, or true and 1, but not for 007 and 7."""
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ", "microseconds")  # as SQLite is given it
    text = cell_text(int(cell) if isinstance(cell, bool) else cell)
    return re.sub(r"^(-?\d+\.\d*?)0*$", r"\1", text).removesuffix(".")


def _kind(place: Place, cells: list[Any]) -> Any:
    """Text, unless another type holds every value exactly."""
    sql, known = place.sql, [cell for cell in cells if cell is not None]
    types = set(map(type, known))
    if types == {int}:
        return sql.BigInteger if max(map(abs, known)) < 2**63 else sql.Text
    if types == {int, float} and max(map(abs, known)) < 2**53:
        return sql.Double
    if types == {datetime.datetime}:
        return sql.Text if any(cell.tzinfo for cell in known) else sql.DateTime
    if types == {Decimal} and place.engine == "postgresql":
        return sql.Numeric
    # SQLite has no decimals, and DuckDB's have 38 digits.
    if types == {Decimal} and place.engine == "duckdb" and all(map(Decimal.is_finite, known)):
        scale = max(0, *(-cell.as_tuple().exponent for cell in known))
        fits = max(0, *(cell.adjusted() + 1 for cell in known)) + scale <= 38
        return sql.Numeric(38, scale) if fits else sql.Text
    plain = {float: sql.Double, bool: sql.Boolean, datetime.date: sql.Date, bytes: sql.LargeBinary}
    return plain.get(types.pop(), sql.Text) if len(types) == 1 else sql.Text
