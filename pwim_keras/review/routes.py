"""The page's addresses. They answer only whoever has its token, and no other page."""

import io
import tempfile
from pathlib import Path
from typing import Any, Literal

import flask
from pydantic import BaseModel, Field, NonNegativeInt, ValidationError
from werkzeug.exceptions import Forbidden
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from pwim_keras.api import grouped
from pwim_keras.api.side_by_side import SideBySide
from pwim_keras.errors import InputError, PwimError
from pwim_keras.matching.grouping import Clusters
from pwim_keras.review.answers import Pair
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
# A row that is taken out is labelled against this many of the rows that it leaves.
_AGAINST = 12


class _Labels(BaseModel):
    labels: list[tuple[NonNegativeInt, NonNegativeInt, Literal["yes", "no", "unsure"] | None]]


class _Rows(BaseModel):
    a: NonNegativeInt
    b: NonNegativeInt = 0


class _Threshold(BaseModel):
    threshold: float = Field(gt=0, lt=1)


def page(session: Session, token: str) -> DispatcherMiddleware:
    """The token starts every path. A cookie would also go to other users' ports on this host."""
    app, views, request = flask.Flask(__name__), Views(session), flask.request
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=2**20)
    offset = session.latest.offset

    def known_rows(given: Any) -> _Rows:
        rows = _Rows.model_validate(given)
        return rows if max(rows.a, rows.b) < len(views.texts) else flask.abort(404)

    def as_pair(a: int, b: int) -> Pair:
        a, b = sorted((a, b))
        if a == b or b >= len(views.texts) or (offset and not a < offset <= b):
            raise InputError("a label needs two rows; of two tables, one from each.")
        return a, b - offset

    def changed(labels: dict[Pair, str | None]) -> Json:
        undo = [[a, b + offset, label] for (a, b), label in session.answer(labels).items()]
        return {"undo": undo, **question()}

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
        return views.status()

    @app.get("/api/question")
    def question() -> Json:
        pair = session.question()
        return {"pair": pair and views.pair(pair[0], pair[1] + offset), "status": views.status()}

    @app.get("/api/pair")
    def pair() -> Json:
        rows = known_rows(request.args.to_dict())
        return views.pair(rows.a, rows.b, "why" in request.args)

    @app.post("/api/labels")
    def labels() -> Json:
        given = _Labels.model_validate(request.get_json()).labels
        return changed({as_pair(a, b): label for a, b, label in given})

    @app.post("/api/take-out")
    def take_out() -> Json:
        row = known_rows(request.get_json()).a
        others = [own for own in session.outcome.members(row)[::-1].tolist() if own != row]
        pairs = [
            as_pair(row, own) for own in others if not offset or (own < offset) != (row < offset)
        ]
        given = session.answers.given
        return changed(dict.fromkeys(pairs[:_AGAINST] + [p for p in pairs if p in given], "no"))

    @app.post("/api/merge")
    def merge() -> Json:
        rows = known_rows(request.get_json())
        # One yes would let the two rows leave together, so each is tied to its own cluster too.
        groups = [[row, *session.outcome.members(row)[::-1].tolist()] for row in (rows.a, rows.b)]
        one, other = (list(dict.fromkeys(own))[:_AGAINST] for own in groups)
        pairs = [(own, rows.b) for own in one] + [(rows.a, own) for own in other]
        pairs += [(a, b) for a in one for b in other] if offset else []
        pairs = [(a, b) for a, b in pairs if not offset or (a < offset) != (b < offset)] or pairs
        return changed({as_pair(a, b): "yes" for a, b in pairs})

    @app.get("/api/clusters")
    def clusters() -> Json:
        number = max(request.args.get("page", 0, int), 0)
        return views.clusters(request.args.get("search", ""), number) | {"status": views.status()}

    @app.get("/api/threshold")
    def preview() -> Json:
        return views.preview(_Threshold.model_validate(request.args.to_dict()).threshold)

    @app.post("/api/threshold")
    def set_threshold() -> Json:
        session.threshold = _Threshold.model_validate(request.get_json()).threshold
        return views.status()

    @app.get("/download/<any(result, merged):what>.<any(csv, xlsx):suffix>")
    def download(what: str, suffix: str) -> Any:
        with tempfile.TemporaryDirectory() as folder:
            _write(session, what, path := Path(folder) / f"{what}.{suffix}")
            return flask.send_file(io.BytesIO(path.read_bytes()), None, True, path.name)

    refusal = Forbidden("Open the whole address that pwim review printed, with its token.")
    return DispatcherMiddleware(refusal, {f"/{token}": app})


def _write(session: Session, what: str, path: Path) -> None:
    tables, found = session.case.tables, session.outcome.result
    if not isinstance(found, Clusters):
        sheet = SideBySide(tables.left.listing(), tables.right.listing())
        with sheet.writing(path) as writer:
            sheet.write(
                writer, zip(found.left.tolist(), found.right.tolist(), found.score, strict=True)
            )
    elif what == "merged":
        with grouped.merged_writer(path, tables.left) as writer:
            grouped.write_merged(writer, tables.left, found.cluster, None)
    else:
        with open_writer(path, tables.left.table, grouped.ADDED) as writer:
            grouped.write_grouped(
                writer, tables.left, grouped.added_columns(found, tables.left.texts)
            )
