"""The page, served on loopback from now until it is closed."""

import secrets
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from socket import create_server
from typing import Any

from pwim_keras.api.case import Case
from pwim_keras.api.decisions import Decisions
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.several import is_source, read_several
from pwim_keras.data.tables import Tables, read_sheets
from pwim_keras.errors import InputError
from pwim_keras.progress import Progress
from pwim_keras.review.session import Session
from pwim_keras.wording import lacking_extra, option

_HOST = "127.0.0.1"


class Review(ExitStack):
    """The page of `pwim review`, for files or data frames: one, two to link, or several by name.

    Every answer is in the file at once. `close` waits for a refit that is under way.

    Args:
        labels: The file that every answer goes into. It need not exist.
        run: A folder to keep the latest model in.
        port: 0 takes any free one.
        same, apart, unique_in, fields, id: As for `dedupe`.

    Attributes:
        url: Where to point a browser. It ends in a secret, which is all that guards the table.

    Example:

    >>> page = Review(frame, labels="labels.csv")  # doctest: +SKIP
    >>> page.url  # doctest: +SKIP
    'http://127.0.0.1:41237/5f0c9e7b21d84a63b8e1c4f7a90d3e52/'
    """

    def __init__(
        self,
        left: Any,
        right: Any = None,
        *,
        labels: str | Path,
        run: str | Path | None = None,
        port: int = 0,
        same: Sequence[str] = (),
        apart: Sequence[str] = (),
        unique_in: Sequence[str] = (),
        fields: Any = (),
        id: str | None = None,
        _progress: Progress | None = None,
        _before_tensorflow: Callable[[], None] = lambda: None,
    ) -> None:
        super().__init__()
        try:
            from werkzeug import serving

            from pwim_keras.review.routes import page
        except ImportError:
            raise lacking_extra("the page", "review") from None

        class Handler(serving.WSGIRequestHandler):
            def log(self, *_: Any) -> None:
                """An address may hold what the user searched for."""

        decisions = Decisions(labels=labels, same=same, apart=apart, unique_in=unique_in)
        options = ReadOptions(fields=fields, id=id, offered=("fields", "id"))
        if isinstance(left, Mapping) and right is None and all(map(is_source, left.values())):
            left = read_several(left, options, decisions.unique_in)
        if not isinstance(tables := left, Tables):
            tables = read_sheets(left, right, options, unread=decisions.unique_in)
        progress = _progress or Progress()
        case = Case.of(tables, replace(decisions, labels=None), options, progress)
        session = Session(case, labels, run, progress)
        with ExitStack() as started:
            try:
                socket = started.enter_context(create_server((_HOST, port)))
            except (OSError, OverflowError) as error:
                raise InputError(
                    f"cannot listen on port {port} ({error}). Give another {option('port')}."
                ) from None
            _before_tensorflow()
            session.start()
            started.callback(session.close)
            port, token = socket.getsockname()[1], secrets.token_hex(16)
            server = serving.make_server(
                _HOST, port, page(session, token), True, request_handler=Handler, fd=socket.fileno()
            )
            threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
            started.callback(server.shutdown)
            self.url = f"http://{_HOST}:{port}/{token}/"
            self.push(started.pop_all())
