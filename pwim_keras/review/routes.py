"""The page's addresses. They answer only whoever has its token, and no other page."""

import io
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import flask
from pydantic import BaseModel, Field, NonNegativeInt, ValidationError
from werkzeug.exceptions import Forbidden
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from pwim_keras.api import results
from pwim_keras.api.doubts import write_doubts
from pwim_keras.api.journal import Key
from pwim_keras.api.side_by_side import SideBySide
from pwim_keras.errors import InputError, PwimError
from pwim_keras.matching.grouping import Clusters
from pwim_keras.matching.master import Master
from pwim_keras.review.answers import Pair
from pwim_keras.review.corrections import merging, splitting
from pwim_keras.review.session import Session
from pwim_keras.review.views import Json, Views
from pwim_keras.tables.writer import open_writer

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; frame-ancestors 'none'; form-action 'none'; base-uri 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class _Pair(BaseModel):
    rows: tuple[Key, Key]


class _Answer(_Pair):
    label: Literal["yes", "no", "unsure"] | None
    version: str
    showing: tuple[Key, Key] | None = None


class _Correction(BaseModel):
    """`version` is that of the state in which the user saw the rows."""

    action: Literal["merge", "split", "threshold"]
    rows: list[Key] = []
    threshold: float | None = Field(None, gt=0, lt=1)
    version: str


class _Undo(BaseModel):
    entry: NonNegativeInt


def page(session: Session, token: str) -> DispatcherMiddleware:
    """The token starts every path. A cookie would also go to other users' ports on this host."""
    app, views, request = flask.Flask(__name__), Views(session), flask.request
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=2**20)
    history = session.history

    def pair_of(keys: tuple[Key, Key]) -> Pair:
        return history.pair(*map(history.row, keys))

    def labels_of(asked: _Correction) -> dict[Pair, str]:
        session.look()
        history.require(asked.version)
        rows, outcome = [*map(history.row, dict.fromkeys(asked.rows))], session.settled()
        if asked.action == "threshold":
            return {}
        if not rows or (asked.action == "merge" and len(rows) != 2):
            raise InputError("choose the rows first.")
        if asked.action == "merge":
            return merging(history, outcome, *rows)
        return splitting(history, outcome, rows)

    @app.before_request
    def refuse_other_origins() -> None:
        own = f"http://{request.host}"
        is_foreign = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        if request.headers.get("Origin", own) != own or (is_foreign and request.path != "/"):
            flask.abort(403)

    @app.after_request
    def restrict(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(PwimError)
    @app.errorhandler(OSError)
    @app.errorhandler(ValidationError)
    def refuse(error: Exception) -> tuple[Json, int]:
        return {"error": str(error)}, 400 if isinstance(error, ValidationError) else 409

    @app.get("/")
    def index() -> flask.Response:
        return app.send_static_file("index.html")

    @app.get("/api/status")
    def status() -> Json:
        return {"status": views.status()}

    @app.get("/api/question")
    def question() -> Json:
        return {**status(), "question": views.question(session.question({}))}

    @app.post("/api/answer")
    def answer() -> Json:
        given = _Answer.model_validate(request.get_json())
        what = (given.label or "Label removed").capitalize()
        entry = history.label(what, {pair_of(given.rows): given.label}, given.version, True)
        pair = pair_of(given.showing) if given.showing else session.question({})
        return {**status(), "entry": entry, "question": views.question(pair)}

    @app.post("/api/pair")
    def pair() -> Json:
        own = pair_of(_Pair.model_validate(request.get_json()).rows)
        return {"pair": views.pair(own, True) if "why" in request.args else views.question(own)}

    @app.post("/api/meant")
    def meant() -> Json:
        history.confirm(pair_of(_Pair.model_validate(request.get_json()).rows))
        return status()

    @app.get("/api/clusters")
    def clusters() -> Json:
        number = max(request.args.get("page", 0, int), 0)
        session.look()
        return views.clusters(request.args.get("search", ""), number) | status()

    @app.post("/api/preview")
    def preview() -> Json:
        state = history.supposing(
            labels_of(asked := _Correction.model_validate(request.get_json()))
        )
        state = replace(state, threshold=asked.threshold) if asked.action == "threshold" else state
        return views.preview(session.outcome_of(state), [*map(history.row, asked.rows)])

    @app.post("/api/correct")
    def correct() -> Json:
        labels = labels_of(asked := _Correction.model_validate(request.get_json()))
        if asked.action == "threshold":
            return {"entry": history.set_threshold(asked.threshold, asked.version), **status()}
        what = "Merge" if asked.action == "merge" else "Split" if asked.rows[1:] else "Take out"
        return {"entry": history.label(what, labels, asked.version, False), **status()}

    @app.get("/api/history")
    def entries() -> Json:
        return {**status(), "entries": views.history()}

    @app.post("/api/undo")
    def undo() -> Json:
        history.undo(number := _Undo.model_validate(request.get_json()).entry)
        steps = history.journal.entries[number].labels
        return {**status(), "rows": steps[0][:2] if len(steps) == 1 else None}

    @app.get("/download/<any(result, merged):what>.<any(csv, xlsx):suffix>")
    def download(what: str, suffix: str) -> Any:
        with tempfile.TemporaryDirectory() as folder:
            _write(session, what, path := Path(folder) / f"{what}.{suffix}")
            return flask.send_file(io.BytesIO(path.read_bytes()), None, True, path.name)

    refusal = Forbidden("Open the whole address that pwim review printed, with its token.")
    return DispatcherMiddleware(refusal, {f"/{token}": app})


def _write(session: Session, what: str, path: Path) -> None:
    session.history.refresh()
    tables, found = session.case.tables, session.settled().result
    if not isinstance(found, Clusters):
        sheet = SideBySide(tables.left.listing(), tables.right.listing())
        with sheet.writing(path) as writer:
            results.write_links(writer, sheet, found)
            write_doubts(writer, tables, found)
    elif what == "merged":
        with results.merged_writer(path, tables, master := Master(tables.left)) as writer:
            results.write_merged(writer, tables, master, found, found.cluster)
    else:
        with open_writer(path, tables.left.table, results.added_names()) as writer:
            added = results.added_columns(found, tables.left.texts)
            results.write_grouped(writer, tables, found, added)
