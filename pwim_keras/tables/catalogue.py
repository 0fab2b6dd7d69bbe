"""What a database itself says of a table: what it reads, its order, and what depends on it."""

import re
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Entry:
    """A table or a view that exists.

    Attributes:
        stored: The tables that hold its rows, each the same however it was named or reached.
        order: SQL that gives a table's rows in a lasting order. For a view it is None, or empty
            if the view orders its own rows.
        dependents: What would be lost with it: views, indexes, triggers, constraints and grants.
        is_referenced: A foreign key points to its rows.
    """

    is_table: bool
    stored: set[Any]
    order: str | None
    dependents: list[str]
    is_referenced: bool


_POSTGRES = """
SELECT relkind IN ('r', 'p'),
  -- Reading it has locked every table behind it. Lower numbers are the system's own.
  ARRAY(SELECT concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()), database, relation)
        FROM pg_locks WHERE pid = pg_backend_pid() AND relation >= 16384),
  CASE WHEN relkind IN ('r', 'p') THEN coalesce(
    (SELECT substring(pg_get_constraintdef(oid) FROM '[(](.*?)[)](?: [A-Z]|$)')
     FROM pg_constraint WHERE conrelid = own.oid AND contype = 'p'), 'tableoid, ctid')
  WHEN pg_get_viewdef(own.oid) ~ 'ORDER BY' THEN '' END,
  ARRAY(SELECT pg_describe_object(classid, objid, 0) FROM pg_depend
        WHERE refobjid = own.oid AND refclassid = own.tableoid AND deptype <> 'i'
        UNION SELECT 'grants' WHERE relacl IS NOT NULL
        UNION SELECT 'its parent table' FROM pg_inherits WHERE inhrelid = own.oid),
  EXISTS(SELECT FROM pg_constraint WHERE confrelid = own.oid)
FROM pg_class own WHERE oid = CAST(%s AS regclass)
"""
_SQLITE_VIEW = "SELECT sql FROM sqlite_master WHERE type = 'view' AND lower(name) = lower(?)"
_DUCKDB_VIEW = """
SELECT sql FROM duckdb_views() WHERE NOT internal AND lower(view_name) = lower($1)
AND lower($2) IN (lower(schema_name), CASE schema_name WHEN 'main' THEN lower(database_name) END)
"""
_RULES = re.compile(r"\b(PRIMARY KEY|UNIQUE|CHECK|REFERENCES|DEFAULT|NOT NULL|GENERATED)\b", re.I)


def entry_of(connection: Any, schema: str | None, name: str) -> Entry:
    """Call it in the transaction that has just selected from the table, and from no other."""
    quoted_name = ".".join('"' + part.replace('"', '""') + '"' for part in (schema, name) if part)
    driver, query = connection.connection.driver_connection, f"SELECT * FROM {quoted_name}"
    if connection.engine.name == "postgresql":
        is_table, stored, *rest = connection.exec_driver_sql(_POSTGRES, (quoted_name,)).one()
        return Entry(is_table, set(stored), *rest)
    if connection.engine.name == "sqlite":
        stored = []

        def allow(action: int, table: str | None, *others: Any) -> int:
            stored.append(table and table.lower())
            return 0

        driver.set_authorizer(allow)  # which is asked about every table that a query reads
        driver.execute(f"EXPLAIN {query}").close()
        driver.set_authorizer(None)
        view = driver.execute(_SQLITE_VIEW, [name]).fetchall()
    else:
        driver.execute("PRAGMA disable_optimizer")  # which would leave out an empty table
        plan = driver.execute(f"EXPLAIN (FORMAT JSON) {query}").fetchall()[0][1]
        driver.execute("PRAGMA enable_optimizer")
        stored = re.findall('"Table": "(.*)"', plan)
        view = driver.execute(_DUCKDB_VIEW, [name, schema or "main"]).fetchall()
    # Both keep the statement that made each object. A namesake in another schema counts too,
    # which at worst spares a table that could have been dropped.
    objects = driver.execute("SELECT type, name, sql FROM sqlite_master WHERE sql > ''").fetchall()
    own = "".join(sql for kind, n, sql in objects if (kind, n.lower()) == ("table", name.lower()))
    mention = rf"""(?<!\w){re.escape(name).replace('"', '"+')}(?!\w)"""
    reference = re.compile(rf"REFERENCES\s*(\S+\.)?\W?{mention}", re.I)
    dependents = [
        f"{kind} {each}"
        for kind, each, sql in objects
        if kind != "table" and re.search(mention, sql, re.I)
    ]
    dependents += map(str.upper, _RULES.findall(re.sub('"[^"]*"', "", own)))
    if view:
        order = "" if re.search(r"ORDER\s+BY", view[0][0], re.I) else None
    else:
        order = "" if re.search(r"WITHOUT\s+ROWID", own, re.I) else "rowid"
    is_referenced = any(reference.search(sql) for *_, sql in objects)
    return Entry(not view, set(stored) - {None}, order, dependents, is_referenced)
