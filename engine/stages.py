"""The four kinds of stage. A plugin is a frozen attrs subclass of one, whose fields are options.

A docstring under a field is that option's help. Every option has a default. A validator or
`__attrs_post_init__` refuses a bad value by raising `ValueError`.
"""

from collections.abc import Generator, Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from attrs import field, frozen, validators
from numpy.typing import NDArray

from .exhibits import Piece
from .inputs import Inputs, Lesson, Need
from .kinds import SENTIMENT, TEXT, Kind

ModelName = Annotated[str, "a model"]
"""An option's type: a name on the Hugging Face Hub, or a folder relative to the pipeline file."""


class Fitted:
    """What a stage has learnt."""

    def apply(self, inputs: Inputs) -> Any:
        """The value of the kind that the stage gives, or a tuple in the order of `gives`.

        A row's result must not depend on the other rows, and there may be no rows at all.
        """
        raise NotImplementedError(f"{type(self).__name__} needs an `apply` method")

    def save(self, folder: Path) -> None:
        """Write all that `Stage.load` needs into an empty folder, without pickle."""

    def describe(self) -> Iterable[Piece]:
        """Notes, tables and charts for the report. Asked after fitting, never after loading."""
        return ()


@frozen
class Stage(Fitted):
    """Options. A stage that learns nothing defines `apply` itself and is its own fitted state."""

    kind: ClassVar[str]
    name: ClassVar[str]
    needs: ClassVar[tuple[Kind[Any] | Need, ...]] = (TEXT,)
    gives: ClassVar[tuple[Kind[Any], ...]] = ()
    lexicon: ClassVar[str | None] = None
    """The lexicon that its output is made from, so that no classifier is shown its own labels."""
    english_only: ClassVar[bool] = False
    """Its answers on other languages are dropped, as are those of classifiers that it teaches."""
    batch_rows: ClassVar[int] = 8192
    """The most rows in one call of `apply`; slow stages lower it to show progress."""

    def inputs(self) -> tuple[Need, ...]:
        """What it needs. Override this where that depends on the options."""
        return tuple(need if isinstance(need, Need) else Need(need) for need in self.needs)

    def check(self) -> None:
        """Raise `EngineError` if something that it will need is missing. Must be quick."""

    def load(self, folder: Path) -> Fitted:
        """Read back what `Fitted.save` wrote."""
        return self


@frozen
class Unsupervised(Stage):
    learns_from_posts: ClassVar[bool] = True
    """False if `fit` only loads and checks something. One fit then serves all folds and seeds."""

    def fit(self, inputs: Inputs, seed: int) -> Fitted:
        """Learn from the training rows, which hold one post of each group of copies."""
        return self


@frozen
class Extractor(Unsupervised):
    kind = "extractor"


@frozen
class Labeler(Unsupervised):
    kind = "labeler"
    gives: ClassVar[tuple[Kind[Any], ...]] = (SENTIMENT,)


@frozen
class Classifier(Stage):
    kind = "classifier"
    gives = (SENTIMENT,)
    multi_label: ClassVar[bool] = False
    """Whether it can learn several labels for one post."""
    warms_up: ClassVar[bool] = False
    """Whether it learns from `Lesson.warm_up`."""

    labels: str | None = None
    """`gold` or a step to learn from. By default gold if there is enough, else the last labeler."""
    warm_up: str | None = None
    """A step whose labels it learns first; with `data.gold` and no `labels`, the last labeler."""

    def fit(self, lesson: Lesson, seed: int) -> Fitted:
        raise NotImplementedError

    @classmethod
    def fit_many(cls, candidates: Sequence[tuple[Self, Lesson]], seed: int) -> list[Fitted]:
        """Fit a search's candidates, each to the result that `fit` would give it."""
        return [stage.fit(lesson, seed) for stage, lesson in candidates]


@frozen
class Range:
    """The values that an optimizer may give an option: `low` to `high`, or `choices`."""

    low: float | None = None
    high: float | None = None
    log: bool = False
    choices: tuple[Any, ...] = ()

    def __attrs_post_init__(self) -> None:
        if self.choices:
            if self.low is not None or self.high is not None or self.log:
                raise ValueError("give either choices, or low and high")
        elif self.low is None or self.high is None or not self.low < self.high:
            raise ValueError("give choices, or a low that is below high")
        elif self.log and self.low <= 0:
            raise ValueError("a logarithmic range must be above 0")


Search = Generator[NDArray[np.float64], NDArray[np.float64], None]


@frozen
class Optimizer(Stage):
    kind = "optimizer"
    needs = ()

    tune: dict[str, Range] = field(factory=dict)
    """`STEP.OPTION` and its range: `{low, high}`, with `log: true` if wanted, or `{choices}`."""
    population: int = field(default=10, validator=validators.ge(2))
    """Candidates in each iteration."""
    iterations: int = field(default=25, validator=validators.ge(1))
    """Populations to try, the first random one included."""
    metric: str = "macro_f1"
    """The score to improve, as named in `metrics.json`."""
    folds: int | None = field(default=None, validator=validators.optional(validators.ge(2)))
    """Score candidates on this many folds of the training rows, not on the validation rows."""
    seconds: float | None = field(default=None, validator=validators.optional(validators.gt(0)))
    """Start no new iteration after this long."""

    def search(self, dimensions: int, random: np.random.Generator) -> Search:
        """Yield populations of points in [-1, 1]^dimensions, and be sent each one's costs."""
        raise NotImplementedError
