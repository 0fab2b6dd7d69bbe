"""The one configuration: everything that decides a model's shape and how it is trained."""

import difflib
import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_serializer,
    model_validator,
)

from pwim_keras.data.task import Task
from pwim_keras.data.word_vectors import vector_width
from pwim_keras.errors import InputError
from pwim_keras.lexical.token_rules import DEFAULT_MAX_TOKENS
from pwim_keras.retired import Earlier, explicit
from pwim_keras.wording import option

_PRESETS = Path(__file__).parent / "presets"

_Size = Annotated[int, Field(ge=1, le=8192)]
_SizeOrOff = Annotated[int, Field(ge=0, le=8192)]
_Rate = Annotated[float, Field(ge=0, lt=1)]

ENCODERS = ("cnn", "c2w", "word")
_OPTIMIZERS = "adam rmsprop adadelta adafactor adagrad adamax adamw ftrl lamb lion nadam sgd"


class Config(BaseModel):
    """Settings of a model and its training. `Config()` is the `default` preset.

    Each field is also a key of a TOML file and, with dashes, a flag of `pwim fit`.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    # Text
    max_tokens: int = Field(
        DEFAULT_MAX_TOKENS, ge=1, le=1024, description="tokens of a text that are read"
    )
    ngram: int = Field(1, ge=1, le=3, description="characters in each piece of a word")
    overlap: bool = Field(False, description="let a word's n-grams overlap")
    max_ngrams: int = Field(20, ge=1, le=256, description="n-grams of a word that are read")

    # Word vectors
    encoder: str = Field("cnn", description="cnn, c2w, word, or the name of a registered layer")
    encoder_settings: str = Field("{}", description="a registered encoder's arguments, as JSON")
    char_dim: _Size = Field(16, description="width of an n-gram's embedding")
    cnn_filters: tuple[_SizeOrOff, ...] = Field(
        (0, 32, 32, 32), description="maps of the char CNN's filters of width 1, 2, 3, ..."
    )
    c2w_units: _Size = Field(64, description="units a direction in C2W's BiLSTM")
    word_dim: _Size = Field(48, description="width of a C2W, looked-up or projected word vector")
    project: bool = Field(True, description="project word vectors to word_dim and normalise them")
    common_words: int = Field(
        4000, ge=0, description="the most words with a learned vector on top of their spelling's"
    )
    pretrained: bool = Field(False, description="insist on a file of word vectors")
    vectors: str | None = Field(None, description="GloVe or fastText text file for encoder word")
    update_vectors: bool = Field(True, description="train the word encoder's table")
    train_encoder: bool = Field(True, description="off leaves the word encoder as it starts")
    spread_words: bool = Field(
        True, description="start a subword encoder so that different words lie far apart"
    )
    backbone: str | None = Field(
        None, description="a pretrained BERT-like model to add: a Hugging Face name, or a folder"
    )
    backbone_prefix: str | None = Field(
        None, max_length=100, description="goes before each text, if not what its own files say"
    )
    backbone_rate: float = Field(5e-5, ge=0, description="its highest learning rate; 0 freezes it")

    # Context, interaction and ConvNet
    context_units: _Size = Field(32, description="units a direction in the shared BiLSTM")
    scale_cube: bool = Field(
        True, description="divide the paper's distances and dot products by √width"
    )
    lexical: bool = Field(True, description="the default model; off gives the paper's")
    unmatched_units: _SizeOrOff = Field(
        32, description="features of how each word is matched, with lexical"
    )
    conv_filters: tuple[_Size, ...] = Field(
        (16, 16), description="maps of each ConvNet block; none leaves the ConvNet out"
    )
    mean_pool: bool = Field(True, description="pool the last maps by mean as well as by max")
    dense_units: _Size = Field(48, description="width of the dense layer before the output")
    ordered: bool | None = Field(
        None, description="the order of the two texts matters (default: for classes and ranking)"
    )

    # Language model
    lm_weight: float = Field(0.0, ge=0, description="γ, the weight of the LM loss; 0 turns it off")
    lm_units: _Size = Field(32, description="units a direction in the LM's own BiLSTM")
    lm_dim: _Size = Field(32, description="width of the LM's tanh projection")
    lm_projection: Literal["trained", "fixed", "centred"] = Field(
        "trained", description="fixed draws it from [0, 1) for good, and centred from [-0.5, 0.5)"
    )
    lm_words: int = Field(1000, ge=1, description="the most words that the LM predicts")

    # Training
    loss: Literal["cross-entropy", "hinge"] = Field("cross-entropy", description="the pair loss")
    label_smoothing: _Rate = Field(0.1, description="share of a label spread over all labels")
    contrast: float = Field(
        0.3,
        ge=0,
        description="weight of telling a match from the batch's other texts, with lexical",
    )
    anchors: _Rate = Field(
        0.1, description="noisy copies and unrelated pairs added for each pair, with lexical"
    )
    noise: _Rate = Field(0.1, description="share of texts given typos in training, with lexical")
    optimizer: str = Field("adam", description="a Keras optimizer's name, or a registered one's")
    optimizer_settings: str = Field("{}", description="its further arguments, as JSON")
    learning_rate: float = Field(2e-3, gt=0, description="the highest learning rate")
    schedule: Literal["cosine", "constant"] = Field(
        "cosine", description="warm up and decay along a cosine, or hold the rate"
    )
    weight_decay: float = Field(0.3, ge=0, description="decoupled decay of the weight matrices")
    clip_norm: float = Field(5.0, ge=0, description="limit on the gradient's norm; 0 for none")
    dropout: _Rate = Field(0.2, description="share of units dropped in training")
    word_dropout: _Rate | None = Field(
        None, description="share of whole words dropped in training (default: by the task)"
    )
    word_disguise: _Rate | None = Field(
        None, description="share of rare words made random in training (default: by the task)"
    )
    batch_size: int = Field(
        32, ge=1, description="pairs a step over all devices; unless given, this many on each"
    )
    by_length: bool = Field(True, description="batch pairs of similar length, to pad less")
    epochs: int | None = Field(
        None, ge=0, description="the most passes over the data (default: by its size)"
    )
    patience: int = Field(
        4, ge=0, description="stop after this many epochs without a better dev figure; 0 never"
    )
    mixed_precision: Literal["off", "float16", "bfloat16"] = Field(
        "off", description="train the convolutions and dense layers in 16 bits"
    )
    seed: int = Field(0, ge=0, lt=2**31, description="seed of the weights, shuffle and dropout")
    dev_share: float = Field(0.1, gt=0, le=0.5, description="share split off when there is no dev")
    precision: float | None = Field(
        None, gt=0, le=1, description="choose the threshold for this precision, not the best F1"
    )

    earlier: Earlier = Field(Earlier(), exclude=True, repr=False)

    @model_validator(mode="before")
    @classmethod
    def _set_earlier_aside(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        settings = explicit(given)
        earlier = {name: settings.pop(name) for name in Earlier._fields if name in settings}
        return {**settings, "earlier": earlier}

    @field_validator("encoder", "optimizer")
    @classmethod
    def _check_name(cls, name: str, info: Any) -> str:
        known = ENCODERS if info.field_name == "encoder" else _OPTIMIZERS.split()
        if name not in known and ">" not in name:
            raise ValueError(
                f"it should be one of {', '.join(known)}, or registered as package>Name"
            )
        return name

    @field_validator("encoder_settings", "optimizer_settings", mode="before")
    @classmethod
    def _as_json(cls, value: Any) -> str:
        """Text, because TOML cannot hold the None that Keras's settings are full of."""
        try:
            return json.dumps({**(json.loads(value) if isinstance(value, str) else value)})
        except (TypeError, ValueError):
            raise ValueError("it should be a JSON object") from None

    @field_validator("backbone", "vectors", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> Any:
        return str(value) if isinstance(value, Path) else value

    @model_validator(mode="after")
    def _check_combinations(self) -> Self:
        if self.encoder == "cnn" and not any(self.cnn_filters):
            raise ValueError("cnn_filters needs at least one width with maps")
        if self.vectors is not None and self.encoder != "word":
            raise ValueError(f"vectors are for the word encoder: add {option('encoder', 'word')}")
        if self.backbone is not None and not self.reads_overlap:
            raise ValueError("a backbone needs lexical")
        if self.backbone_prefix and self.backbone is None:
            raise ValueError(f"a prefix is for a backbone: add {option('backbone')}")
        if self.epochs == 0 and not self.lexical:
            raise ValueError("epochs is 0, but only the default model knows anything untrained")
        if not self.ordered and any(filters % 2 for filters in self.conv_filters):
            raise ValueError("conv_filters must be even unless ordered is set")
        return self

    @classmethod
    def load(
        cls, preset: str | None = None, file: "str | Path | Config | None" = None, **settings: Any
    ) -> "Config":
        """A preset, then a TOML file on top of it, then `settings` on top of both.

        A file may name the preset that it builds on, under the key `preset`. A `Config` can stand
        in for both.
        """
        if isinstance(file, Config):
            if preset is not None:
                raise InputError("a preset cannot be combined with a Config.")
            return file.replace(**settings)
        from_file = {} if file is None else read_toml(Path(file))
        values = _preset(preset or from_file.get("preset", "default"))
        return _validate(values, {}).updated(file, **settings)

    def updated(self, file: str | Path | None, **settings: Any) -> "Config":
        """A copy with a TOML file's settings on top, and `settings` on top of those."""
        from_file = {} if file is None else explicit(read_toml(Path(file)))
        from_file.pop("preset", None)
        origins = {key: f"{file}: " for key in from_file if key not in settings}
        return _validate({**self.model_dump(), **from_file, **settings}, origins)

    def replace(self, **settings: Any) -> "Config":
        """A validated copy with these settings changed."""
        return self.updated(None, **settings)

    def for_vectors(self) -> "Config":
        """With the width of its file of word vectors, if it names one."""
        return self.replace(word_dim=vector_width(Path(self.vectors))) if self.vectors else self

    @property
    def reads_overlap(self) -> bool:
        """Whether the model has lexical additions, and not the first release's."""
        return self.lexical and not self.earlier.first_default

    def is_ordered(self, task: Task) -> bool:
        return task.is_ordered(self.ordered)

    def words_dropped(self, task: Task) -> float:
        """A grade or a class can hang on any word, so dropping many would make labels wrong."""
        usual = 0.15 if task.yes_no else 0.05
        return usual if self.word_dropout is None else self.word_dropout

    def words_disguised(self, task: Task) -> float:
        """Likewise. Only the default model disguises words."""
        return 0.2 * task.yes_no if self.word_disguise is None else self.word_disguise

    def every_setting(self) -> dict[str, Any]:
        """With those of earlier releases, even where they have their usual values."""
        return self.earlier._asdict() | self.model_dump()

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump(exclude_none=True))

    @model_serializer(mode="wrap")
    def _with_earlier(self, dump: Any) -> dict[str, Any]:
        usual, own = Earlier()._asdict(), self.earlier._asdict()
        return {name: own[name] for name in own if own[name] != usual[name]} | dump(self)


# Those that have a flag.
SETTINGS = {name: field for name, field in Config.model_fields.items() if name != "earlier"}


def preset_names() -> list[str]:
    return sorted(path.stem for path in _PRESETS.glob("*.toml"))


def _preset(name: str) -> dict[str, Any]:
    if name not in preset_names():
        raise InputError(f"there is no preset {name!r}. Choose from: {', '.join(preset_names())}.")
    values = read_toml(_PRESETS / f"{name}.toml")
    return {**_preset(values.pop("preset")), **values} if "preset" in values else values


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(f"{path} is not a TOML file: {error}.") from None


def _validate(values: Mapping[str, Any], origins: Mapping[str, str]) -> Config:
    try:
        return Config.model_validate(values)
    except ValidationError as error:
        problems = [_explain(problem, origins) for problem in error.errors()]
        raise InputError("; ".join(problems) + ".") from None


def _explain(problem: Mapping[str, Any], origins: Mapping[str, str]) -> str:
    if not problem["loc"]:
        return problem["msg"].removeprefix("Value error, ")
    key = str(problem["loc"][-1 if problem["loc"][0] == "earlier" else 0])
    origin = origins.get(key, "")
    if problem["type"] == "extra_forbidden":
        close = difflib.get_close_matches(key, SETTINGS, n=1)
        cure = f"did you mean {close[0]}?" if close else "the help of `pwim fit` lists them"
        return f"{origin}there is no setting {key!r} ({cure})"
    rule = problem["msg"].removeprefix("Value error, ").replace("Input", "it", 1)
    return f"{origin}{key} is {problem['input']!r}, but {rule}"
