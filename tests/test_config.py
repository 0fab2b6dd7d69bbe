import pytest

from pwim_keras import Config, InputError
from pwim_keras.config import preset_names


def test_settings_override_the_file_which_overrides_its_preset(tmp_path):
    (tmp_path / "c.toml").write_text('preset = "paper-lm-c2w-bigram"\nepochs = 3\nseed = 4\n')
    config = Config.load(file=tmp_path / "c.toml", seed="5")
    assert (config.encoder, config.ngram, config.loss) == ("c2w", 2, "hinge")
    assert (config.epochs, config.seed) == (3, 5)


@pytest.mark.parametrize("name", preset_names())
def test_a_written_configuration_reads_back_the_same(name, tmp_path):
    (tmp_path / "c.toml").write_text(Config.load(name).to_toml())
    assert Config.load(file=tmp_path / "c.toml") == Config.load(name)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("learning_rat = 0.1", r"c\.toml: .*did you mean learning_rate"),
        ("dropout = 1.5", "dropout is 1.5, but it should be less than 1"),
        ("learning_rate = nan", "finite"),
        ('encoder = "bert"', "one of cnn, c2w, word"),
        ('preset = "../secret"', "no preset"),
        ('vectors = "glove.txt"', "encoder='word'"),
        ("epochs: 3", "not a TOML file"),
    ],
)
def test_a_mistake_is_named(text, message, tmp_path):
    (tmp_path / "c.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        Config.load(file=tmp_path / "c.toml")
