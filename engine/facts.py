"""What the report is told about a run, beyond the Parquet files in its folder."""

from attrs import frozen

from .exhibits import Piece
from .planning.blocks import Report


@frozen
class SourceFacts:
    """What was found in the files of a `data` or `train` block."""

    files: tuple[str, ...]
    """File names, without folders."""
    columns: dict[str, str | tuple[str, ...]]
    """For each role that has one (`text`, `label`, `author`, ...), the user's column."""
    renamed: dict[str, str]
    """The names in `posts.parquet` of the user's columns that clash with an output column."""
    classes: tuple[str, ...] = ()
    """The gold labels' names; none if the data has no labels."""
    multi: bool = False
    notes: tuple[str, ...] = ()
    random_gold: bool = False
    """Whether the gold labels are those of a random sample, so that they can correct shares."""
    gold_file: str | None = None
    """The file that the gold labels come from, if not from a column of the data."""


@frozen
class StepFacts:
    name: str
    kind: str
    plugin: str
    seconds: float
    pieces: tuple[Piece, ...] = ()
    classes: tuple[str, ...] = ()
    """The labels that it answers with; none unless it is a labeler or classifier."""
    multi: bool = False
    learnt_from: str | None = None
    """For a classifier, `gold` or a step's name."""
    lexicon: str | None = None
    towards_aspects: bool = False
    """Whether it answers for each aspect, instead of giving it the whole post's answer."""
    only_teaches: bool = False
    """If so, it has answers on some test rows only."""
    untuned_of: str | None = None
    """The tuned step of which this is the untuned twin; it has answers on test rows only."""


@frozen
class RunFacts:
    name: str
    seed: int
    report: Report
    data: SourceFacts
    steps: tuple[StepFacts, ...]
    answer: str | None
    """The step that the `sentiment` column comes from, if any step gives labels."""
    train: SourceFacts | None = None
    """The file that the classifiers learnt from, if not `data`; see `held-out.parquet`."""
    folds: int | None = None
    """If set, every row is a test row, answered by a model that was fitted on the other folds."""
    demonstration: bool = False
    """Whether the model was fitted on the shipped sample."""
    notes: tuple[str, ...] = ()
    """What a reader must know before any finding."""
