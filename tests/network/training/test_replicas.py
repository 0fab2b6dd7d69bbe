import keras
import numpy as np
import pytest

from pwim_keras import PWIM, InputError
from pwim_keras.api.plan import Request, plan
from pwim_keras.api.sources import Sources
from pwim_keras.network.survey import survey_text
from pwim_keras.network.training.batches import Batches
from pwim_keras.network.training.cluster import Cluster
from pwim_keras.network.training.learner import Learner
from pwim_keras.network.training.run import _agreed
from pwim_keras.network.weights import get_arrays, set_arrays
from pwim_keras.progress import Quiet
from tests.tiny import BARE, STEADY, TINY, TRAIN, largest_difference

# Batches of 5, 5 and 1: uneven shares, and then a replica with nothing.
PAIRS = TRAIN.take(range(11))


def train_on(devices, config):
    config, strategy = config.replace(batch_size=5), Cluster(devices).strategy
    assert strategy.num_replicas_in_sync == len(devices)
    learner = Learner(config, survey_text(config, PAIRS).vocabulary, PAIRS.task, strategy, 9)
    first, batches = get_arrays(learner.model), Batches(lambda _: PAIRS, {}, config)
    stream = batches.distribute(strategy, learner.model, first=0, epochs=3, any_cut=False)
    figures = [learner.step(stream) for _ in range(9)]
    assert largest_difference(first, get_arrays(learner.model)) > 1e-3
    return learner.model, figures


@pytest.mark.slow
def test_two_replicas_learn_what_one_does(record_property):
    config = STEADY.replace(lm_weight=1, clip_norm=0.1)
    config = config.replace(contrast=0)  # its rivals are those of one replica
    one, figures = train_on(["cpu"], config)
    two, mirrored_figures = train_on(["cpu:0", "cpu:1"], config)
    difference = largest_difference(get_arrays(one), get_arrays(two))
    record_property("difference", difference)
    assert difference < 1e-5
    assert {"pair_loss", "lm_forward_loss", "lm_backward_loss"} < set(figures[0])
    for alone, mirrored in zip(figures, mirrored_figures, strict=True):
        assert mirrored == pytest.approx(alone, rel=1e-4)


def fitted(devices, config, optimizer):
    keras.utils.set_random_seed(config.seed)
    with Cluster(devices).strategy.scope():
        model = PWIM(config, survey_text(config, PAIRS).vocabulary, PAIRS.task)
        model.compile(optimizer(), metrics=["accuracy"])
    return model, model.dataset(PAIRS, 5)


@pytest.mark.slow
def test_stock_fit_on_two_replicas_learns_what_one_does_from_uneven_batches():
    config = BARE.replace(dropout=0, word_dropout=0)
    found = []
    for devices in (["cpu"], ["cpu:0", "cpu:1"]):
        model, data = fitted(
            devices, config, lambda: keras.optimizers.SGD(1.0, global_clipnorm=0.1)
        )
        first, logs = get_arrays(model), model.fit(data, epochs=2, shuffle=False, verbose=0).history
        found.append((get_arrays(model), logs))
    (one, logs), (two, mirrored_logs) = found
    assert largest_difference(one, two) < 1e-5 < 1e-2 < largest_difference(first, two)
    assert mirrored_logs == {name: pytest.approx(own, rel=1e-4) for name, own in logs.items()}
    predicted = model.predict(data, verbose=0)
    accuracy = model.evaluate(data, verbose=0, return_dict=True)["accuracy"]
    assert accuracy == pytest.approx(np.mean(predicted.argmax(axis=1) == PAIRS.labels))


@pytest.mark.slow
def test_stock_fit_takes_the_step_of_the_loop_with_every_part_of_its_loss():
    own = {"optimizer": "sgd", "schedule": "constant", "learning_rate": 0.1, "weight_decay": 0}
    config = STEADY.replace(batch_size=len(PAIRS), clip_norm=0, **own)
    strategy = Cluster(["cpu"]).strategy
    learner = Learner(config, survey_text(config, PAIRS).vocabulary, PAIRS.task, strategy, 1)
    model, _ = fitted(["cpu"], config, lambda: keras.optimizers.SGD(0.1))
    set_arrays(model, get_arrays(learner.model))
    logs = model.fit(model.dataset(PAIRS), verbose=0).history
    stream = Batches(lambda _: PAIRS, {}, config).distribute(strategy, learner.model, 0, 1, False)
    figures = learner.step(stream)
    assert largest_difference(get_arrays(model), get_arrays(learner.model)) < 1e-6
    weights = {
        "pair_loss": 1,
        "contrast_loss": 0.3,
        "lm_forward_loss": 0.1,
        "lm_backward_loss": 0.1,
    }
    assert all(logs[name] == [pytest.approx(figures[name], rel=1e-4)] for name in weights)
    assert min(figures[name] for name in weights) > 0.1
    assert logs["loss"] == [
        pytest.approx(sum(w * figures[n] for n, w in weights.items()), rel=1e-4)
    ]


@pytest.mark.parametrize(
    ("config", "devices"),
    [
        (TINY.replace(mixed_precision="bfloat16", lm_weight=0), ["cpu"]),
        (BARE.replace(mixed_precision="float16", conv_filters=(2,)), ["cpu:0", "cpu:1"]),
    ],
    ids=["bfloat16", "float16"],
)
@pytest.mark.slow
def test_mixed_precision_trains_with_a_float32_cube(config, devices):
    network, figures = train_on(devices, config)
    assert all(np.isfinite(step["pair_loss"]) for step in figures)
    layer = network.get_layer("comparer").get_layer
    assert layer("conv_net").compute_dtype == config.mixed_precision
    assert layer("hidden").compute_dtype == config.mixed_precision
    cube = layer("alignment" if config.lexical else "interaction")
    assert cube.compute_dtype == layer("output").compute_dtype == "float32"


def test_an_epoch_holds_each_pair_once_and_any_step_can_be_resumed():
    batches = Batches(lambda _: TRAIN, {}, TINY)
    steps = [batches.at(step).tolist() for step in range(20)]
    assert sorted(np.concatenate(steps[:10])) == list(range(len(TRAIN)))
    assert steps[:10] != steps[10:]
    resumed = Batches(lambda _: TRAIN, {}, TINY)
    assert [resumed.at(step).tolist() for step in range(13, 20)] == steps[13:]


@pytest.mark.parametrize("devices", [["gpu:7"], ["cpu", "gpu"], ["tpu"]])
def test_devices_that_cannot_be_used_are_named(devices):
    with pytest.raises(InputError, match=devices[-1]):
        Cluster(devices)


@pytest.mark.parametrize(
    ("settings", "rate"),
    [({}, 0.00283), ({"learning_rate": 0.002}, 0.002), ({"learning_rate": 0.01234}, 0.01234)],
)
def test_only_a_learning_rate_that_nobody_chose_grows_with_the_devices(tmp_path, settings, rate):
    job = plan(Request(sources=Sources(train=TRAIN), out=tmp_path, settings=settings), Quiet())
    config = _agreed(job, Cluster(["cpu:0", "cpu:1"]), Quiet()).config
    assert (config.batch_size, config.learning_rate) == (64, rate)
