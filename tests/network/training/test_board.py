import html
import json
import threading
from urllib.parse import urlencode
from urllib.request import urlopen
from wsgiref.simple_server import WSGIRequestHandler, make_server

import pytest
from tensorboard import plugin_util, program
from tensorboard.backend import application
from tensorboard.backend.event_processing import data_provider, plugin_event_multiplexer

from pwim_keras import runs
from pwim_keras.network.training.board import Board
from pwim_keras.reporting.report import literal
from tests.tiny import TINY, job_for


class Quiet(WSGIRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def fetch(run_folder):
    """TensorBoard's own application, on a loopback port."""
    board = program.TensorBoard()
    board.configure(logdir=str(run_folder))
    events = plugin_event_multiplexer.EventMultiplexer()
    events.AddRunsFromDirectory(str(run_folder)).Reload()
    provider = data_provider.MultiplexerDataProvider(events, str(run_folder))
    app = application.TensorBoardWSGIApp(
        board.flags, board.plugin_loaders, provider, board.assets_zip_provider, events
    )
    with make_server("127.0.0.1", 0, app, handler_class=Quiet) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()

        def fetch(route, parse=json.loads, **query):
            query = urlencode({"run": runs.TENSORBOARD, **query})
            with urlopen(
                f"http://127.0.0.1:{server.server_port}/data/plugin/{route}?{query}"
            ) as reply:
                return parse(reply.read())

        yield fetch
        server.shutdown()


def test_scalars_are_those_of_the_run(fetch, run_folder):
    history = runs.read_record(run_folder).history
    points = fetch("scalars/scalars", tag="dev/max_f1")
    assert [step for _, step, _ in points] == [0, 11, 22, 33]
    assert [value for *_, value in points] == pytest.approx([e["dev"]["max_f1"] for e in history])
    for name in ("pair_loss", "lm_forward_loss", "lm_backward_loss"):
        last = fetch("scalars/scalars", tag=f"train/{name}")[-1][2]
        assert last == pytest.approx(history[-1]["losses"][name], rel=0.1)
    assert all(
        value > 0 for *_, value in fetch("scalars/scalars", tag="train/lm_gradient_ratio")[1:]
    )
    assert {"train/learning_rate", "train/pairs_per_second"} < set(
        fetch("scalars/tags")["tensorboard"]
    )


def test_curves_pictures_errors_and_settings_are_there(fetch):
    assert len(fetch("pr_curves/pr_curves", tag="dev/pr_curves")["tensorboard"]) == 4
    assert len(fetch("images/images", tag="alignment/dev_pair_1")) == 4
    assert fetch("text/text", tag="dev/worst_errors")[-1]["text"].count("<li>") == 10
    settings = fetch("hparams/experiment", request=json.dumps({"experimentName": "x"}))
    assert "lm_weight" in {info["name"] for info in settings["hparamInfos"]}


def test_the_projector_has_a_vector_for_each_label(fetch, matcher):
    words = fetch("projector/metadata", bytes.decode, name="words").split()
    assert "the" in words
    assert (
        len(fetch("projector/tensor", bytes, name="words"))
        == len(words) * matcher.config.word_dim * 4
    )


def test_profiling_writes_a_trace(matcher, tmp_path):
    board = Board(job_for(tmp_path, TINY, profile=True), matcher._scorer.graph, 5)
    for step in range(1, 6):  # a run that ends before the trace would have
        board.step(step, 16, 0.1, {"pair_loss": 1.0})
    board.close()
    assert list(tmp_path.glob("tensorboard/plugins/profile/*/*.xplane.pb"))


def test_users_text_is_shown_as_typed():
    text = "<b>x</b> ![a](http://e.invalid/p.png) **b** `c` | #d &amp; \\"
    page = plugin_util.markdown_to_safe_html(literal(text))
    assert page.count("<") == 2
    assert html.unescape(page) == f"<p>{text}</p>"
