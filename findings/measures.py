"""Size, complexity and signs of over-engineering of source files, from lizard. Results are kept by file digest."""

import hashlib
import math
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from ..graph.model import FileRole, Node
from ..scan.text import decode, printable
from .survey import Survey

_SUFFIXES = (".py", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".java", ".go", ".rs", ".c", ".cc", ".cpp", ".h")
_SUFFIXES += (".cs", ".rb", ".php", ".swift", ".kt", ".scala", ".lua")
_VENDORED = re.compile(r"(?:^|/)(?:_?vendor|third[_-]party)/|\.min\.\w+$")
_VERSION = 1  # Of what `measure` works out. Raising it drops the kept results.
_MOST_KEPT = 50_000
_MOST_BYTES = 1_000_000
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_COMMENT = re.compile(r"^[ \t]*(?:#(?!!)|//)(.*)\n(?=(.*))", re.MULTILINE)
_VAGUE = {"a", "an", "and", "the", "to", "of", "for", "this", "it", "process", "handle", "execute", "run", "do"}
_VAGUE |= {"perform", "get", "set", "return", "call", "create", "initialize", "update", "check", "data", "action"}
_VAGUE |= {"result", "value", "function", "method", "logic", "item", "items", "input", "output", "helper", "main"}


class Function(NamedTuple):
    name: str
    line: int
    lines: int
    complexity: int


class Measures(NamedTuple):
    lines: int  # Of code: without comments and blank lines.
    functions: list[Function]
    name_length: float  # The mean over the distinct names of functions and parameters.
    empty_comments: float  # The share of comments that are blank, vague or repeat the next line.
    repeats: int  # Functions with the shape of an earlier one.

    @property
    def complexity(self) -> int:
        """One, and one more for each branch in the file."""
        return 1 + sum(function.complexity - 1 for function in self.functions)

    @property
    def maintainability(self) -> float:
        """From 100 down, with the file's length, its worst function and its branches."""
        worst = max((function.complexity for function in self.functions), default=1)
        cost = 8 * math.log2(1 + self.lines / 100) + 0.8 * (worst - 1) + 0.02 * (self.complexity - 1)
        return round(max(0.0, 100 - cost), 1)

    @property
    def over_engineering(self) -> list[tuple[int, str]]:
        """The points and the words of each sign that holds."""
        signs = (
            (self.name_length > 25, 20, f"Names are {self.name_length:.0f} characters long on average"),
            (self.empty_comments > 0.5, 15, f"{self.empty_comments:.0%} of its comments say nothing"),
            (self.repeats > 3, 20, f"{self.repeats} functions repeat another but for names and values"),
            (
                self.complexity < 5 and self.lines > 100,
                15,
                f"{self.lines} lines have a complexity of {self.complexity}",
            ),
        )
        return [(points, words) for holds, points, words in signs if holds]


def measure(path: str, text: str) -> Measures:
    import lizard

    text = text.replace("\r\n", "\n")
    info = lizard.analyze_file.analyze_source_code(path, text)
    found, lines = info.function_list, text.split("\n")
    functions = [Function(f.name, f.start_line, f.nloc, f.cyclomatic_complexity) for f in found]
    names = {name for f in found for name in re.findall(r"\w+", " ".join([f.name, *f.parameters]))} - {"self", "cls"}
    bodies = (" ".join(lines[f.start_line - 1 : f.end_line]) for f in found if f.nloc >= 4)
    shapes = Counter(re.sub(r"[\w\s]+", "w", body) for body in bodies)
    comments = [_says_nothing(*pair) for pair in _COMMENT.findall(text)]
    return Measures(
        info.nloc,
        functions,
        sum(map(len, names)) / (len(names) or 1),
        sum(comments) / (len(comments) or 1),
        shapes.total() - len(shapes),
    )


def _says_nothing(comment: str, next_line: str) -> bool:
    words, below = ({word.lower() for word in _WORD.findall(text)} for text in (comment, next_line))
    return comment.isascii() and words <= _VAGUE | below


def _measure_file(file: Path) -> tuple[str, Any]:
    """The digest is that of the bytes read, which may be newer than the scan. Plain lists, for JSON."""
    try:
        data = file.read_bytes() if file.resolve() == file and file.stat().st_size <= _MOST_BYTES else b""
        found = measure(file.name, printable(decode(data).text))
    except (OSError, UnicodeDecodeError, RecursionError, IndexError):
        return "", None
    plain = list(found._replace(functions=[list(function) for function in found.functions]))
    return hashlib.sha256(data).hexdigest() + file.suffix, plain


def measured_files(survey: Survey, wanted: Callable[[str], bool]) -> Iterator[tuple[Node, Measures]]:
    """Live source files. Those that the survey's deadline cuts off go into its `unreached`."""
    files = {
        node.id: node
        for (repository, path), node in survey.files.items()
        if node.role is FileRole.LIVE and path.endswith(_SUFFIXES) and wanted(path)
        if not _VENDORED.search(path) and not survey.ignores(repository, path)
    }
    keys = {id_: f"{node.digest}{Path(node.path or '').suffix}" for id_, node in files.items()}
    store = survey.options.home / "cache" / f"measures-{_VERSION}.json"
    kept = _read_kept(store) if files else {}
    if missing := [id_ for id_, key in keys.items() if key not in kept]:
        survey.unreached.update(missing)
        for id_ in takewhile(lambda _: not survey.is_late, missing):
            keys[id_], plain = _measure_file(survey.file_of(files[id_]))
            kept[keys[id_]] = plain
            survey.unreached.discard(id_)
        _keep(store, kept)
    for id_, key in sorted(keys.items()):
        if plain := kept.get(key):
            yield files[id_], Measures(plain[0], [Function(*function) for function in plain[1]], *plain[2:])


def _read_kept(store: Path) -> dict[str, Any]:
    try:
        return orjson.loads(store.read_bytes())
    except (OSError, ValueError):
        return {}


def _keep(store: Path, kept: dict[str, Any]) -> None:
    """Only a cache: failing to write it costs time and nothing else."""
    with suppress(OSError):
        store.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        store.parent.mkdir(mode=0o700, exist_ok=True)
        draft = store.with_suffix(f".{os.urandom(6).hex()}")
        draft.write_bytes(orjson.dumps(dict(list(kept.items())[-_MOST_KEPT:])))
        draft.replace(store)
