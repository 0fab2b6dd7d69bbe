"""One or two tables, with what the user has decided about their rows."""

from dataclasses import dataclass, replace
from pathlib import Path

from pwim_keras import runs
from pwim_keras.api.decisions import Decisions, column_rules, with_labels
from pwim_keras.config import Config
from pwim_keras.data.matches import Listed, read_matches
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.pairs import Pairs
from pwim_keras.data.tables import Tables
from pwim_keras.errors import InputError
from pwim_keras.fields.job import FieldJob, Rows
from pwim_keras.matching.rules import Rules
from pwim_keras.progress import Progress
from pwim_keras.runs.claims import Options, holds_user_files
from pwim_keras.wording import option


@dataclass(frozen=True, eq=False)
class Case:
    tables: Tables
    rows: Rows
    rules: Rules
    _of_columns: Rules

    @classmethod
    def of(
        cls, tables: Tables, decisions: Decisions, options: ReadOptions, progress: Progress
    ) -> "Case":
        listed, rules = None, column_rules(tables, decisions, progress)
        if decisions.labels is not None:
            own = ReadOptions(left_id=options.left_id, right_id=options.right_id, offered=())
            listed = read_matches(decisions.labels, own, tables)
        rows = Rows.of(tables)
        for pool, sheet in ((rows.left, tables.left), (rows.right, tables.right)):
            if not tables.is_single and sheet.id_column is not None:
                pool.sort_copies(sheet.column(sheet.id_column))
        return cls(tables, rows, rules, rules).decided(listed)

    def decided(self, listed: Listed | None) -> "Case":
        """With these labels in place of any earlier ones."""
        tables, labels, places = self.tables, None, []
        rules = with_labels(self._of_columns, tables, listed)
        if listed is not None and len(listed.is_match):
            sides = zip((tables.left, tables.right), listed.labelled.tolist(), strict=True)
            a, b = ([sheet.texts[row] for row in rows] for sheet, rows in sides)
            labels = Pairs(a, b, listed.is_match * 1.0, source=listed.name, fields=tables.fields)
            places = [
                f"{listed.unit} {at}, ids {tables.left.name_of(i)} and {tables.right.name_of(j)}"
                for at, i, j in zip(listed.lines, *listed.labelled.tolist(), strict=True)
            ]
        return replace(
            self, rows=replace(self.rows, labels=labels, label_places=places), rules=rules
        )

    def job(self, keep: str | Path | None) -> FieldJob:
        """A folder that holds this very run is used again."""
        path = None if keep is None else Path(keep)
        is_same = self.check_replaceable(path) == self.rows.fingerprints
        return FieldJob(self.rows, path, options=Options(resume=is_same, overwrite=not is_same))

    def refit(self, keep: Path | None) -> FieldJob:
        return FieldJob(self.rows, keep)

    def check_replaceable(self, keep: Path | None) -> dict[str, str]:
        """Only a fit to the same rows is, and not by one with no labels. Returns its inputs."""
        if keep is None or not holds_user_files(keep):
            return {}
        record = runs.read_record(keep) if (keep / runs.RECORD).is_file() else None
        own = self.rows.fingerprints
        if (
            record is None
            or (record.data.get("rows"), record.config) != (own["rows"], Config.load())
            or record.data.keys() - own.keys()
        ):
            raise InputError(
                f"{keep} holds {'another run' if record else 'other files'}. Give {option('run')} "
                "a new folder."
            )
        return record.data
