"""The operator's settings for findings and simplify."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from ..removal.options import RemovalOptions

Score = Annotated[float, Field(ge=0, le=100)]
Command = Annotated[list[str], Field(min_length=1)]


class Thresholds(BaseModel):
    """A repository may set its own under [findings] in excise.toml."""

    max_complexity: PositiveInt = Field(default=15, description="A function's highest cyclomatic complexity.")
    max_function_lines: PositiveInt = Field(default=50, description="A function's most lines of code.")
    max_file_lines: PositiveInt = Field(default=500, description="A file's most lines of code.")
    max_methods: PositiveInt = Field(default=30, description="A file's most functions and methods.")
    min_maintainability: Score = Field(default=60, description="A file's lowest maintainability score.")
    max_over_engineering: Score = Field(default=60, description="A file's highest over-engineering score.")
    min_similarity: float = Field(default=0.8, ge=0.6, le=1, description="From here on, files are near-duplicates.")


class Analyser(BaseModel):
    """Commands are lists of arguments. They run in the worktree, without a shell."""

    model_config = ConfigDict(extra="forbid")

    report: Command | None = None  # Prints SARIF, or the JSON of knip, dependency-cruiser, ESLint or ruff.
    fix: Command | None = None
    slow: bool = False  # --fast leaves it out.


class FindingsOptions(RemovalOptions, Thresholds):
    single_points: NonNegativeInt = Field(default=10, description="The most single points of failure to report.")
    analysers: dict[str, Analyser] = Field(default={}, description="The tools and fixers that simplify runs, by name.")
    simplify_seconds: PositiveFloat = Field(default=300, description="When simplify stops.")
    worktree_days: NonNegativeFloat = Field(default=7, description="How long simplify keeps an untouched worktree.")
