"""One occurrence of a path or name, and what the words around it say."""

import re
from functools import cached_property

from ...graph.model import DependencyType, Strength
from ..facts import SCRIPTS, SourceFile
from ..forms import Form
from ..syntax.fields import Field
from ..syntax.layout import Fence
from ..syntax.usage import Usage, field_usage

REACH = 200  # How far along a line a cue may stand.

_COMMENT = re.compile(r"""^\s*(?:#(?!(?:include|import) *["<])|//|/?\*|--\s|;)|\s(?:#|//)\s|\s/\*""")
_LOADS = re.compile(
    r"\b(?:load|read|run|re-?run|execute|follow|invoke|call|spawn|dispatch|launch|delegate|import|include|source)"
    r"(?:s|ing)?\b[^.;]*$|<invoke-|<action>|\b(?:use|using|apply)\b[^.;,]{0,30}$",
    re.IGNORECASE,
)
_OPTIONAL = re.compile(
    r"\b(?:if|when|unless|optional(?:ly)?|may|can|could|consider|suggest\w*|recommend\w*|offer|see|next|or|user|tell"
    r"|try|not|never|don't|after|before|later|instead|option)\b|<output>|→|^\s*\|",
    re.IGNORECASE,
)
_EXAMPLE = re.compile(
    r"\b(?:e\.g\.?|eg|i\.e\.|examples?|such as|like|for instance|sample|converts?"
    r"|wrong|bad|invalid|avoid|instead of)(?![\w/-])|correct:|[❌✗]"
)
# It gives "" only for a tag that opens shown text. An action inside that text is done, not shown.
_SHOWING_TAG = re.compile(
    r"<(?:(?:output|ask|offer_next)(?:\s[^<>]*)?(?<!/)>|(/(?:output|ask|offer_next)|action|invoke-))"
)
_LIST_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s")
_CHOICES = re.compile(
    r"\b(?:options|choices|next steps|suggestions|you (?:can|could|may)(?: now| also)?)\W*$", re.IGNORECASE
)
_NEW_ORDER = re.compile(r"(?:[):;,|]|\. |then) *\**(?:read|load|run|use|see|follow|execute)\b")
_MESSAGE = re.compile(r"""\b(?:echo|printf|print_\w+|log\w*|die|warn)\s+(?:-\w+ )?["'][^"'(`]*$""")
_WRITES = re.compile(
    r"\b(?:creat|writ|sav|generat|output|produc|append|stor|sc?affold|emit|renam|delet|remov)\w*\b(?![/.-]\w)[^.;]*$"
    r"|(?:\s>>?|\s-o|--out[\w-]*[ =]|\b(?:mkdir|touch|tee|rm|cp|mv)\b.*)\s*\S*$",
    re.IGNORECASE,
)
_MAY_BE_ABSENT = re.compile(
    r"\b(?:if|whether|when)\b.{0,120}\b(?:exists?|present|available|found|missing|absent|any)\b"
    r"|\boptional|\[\[? !? ?-[efdx] "
    r"|\btest -[efdx]|2>/dev/null|\b(?:look|check|search|scan)(?:s|ing)? (?:for|in)\b|no longer|legacy|formerly",
    re.IGNORECASE,
)
_SHELL_LANGUAGES = ("bash", "sh", "shell", "zsh", "console", "powershell", "pwsh")
_COMMAND = re.compile(
    r"(?:^|[\s`(])(?:python3?|node|bash|sh|uv run|npx|tsx|bun|ruby|pwsh|source)\s+(?:-\S+\s+)*[\"']?$"
)


class Spot:
    def __init__(self, source: SourceFile, start: int, token: str) -> None:
        self.source = source
        self.start = start
        self.token = token
        self.end = start + len(token)
        self.line, self.line_start, self.line_end = source.layout.line_at(start)
        self.before = source.text[max(self.line_start, start - REACH) : start]
        self.after = source.text[self.end : min(self.line_end, self.end + REACH)].rstrip("\r")

    @cached_property
    def field(self) -> Field | None:
        return self.source.layout.field_at(self.start)

    @cached_property
    def fence(self) -> Fence | None:
        return self.source.layout.fence_at(self.start)

    @property
    def headings(self) -> str:
        return self.source.layout.headings_at(self.start)

    @property
    def is_whole_value(self) -> bool:
        return self.field is not None and self.field.value.strip().removeprefix("file:") == self.token

    @cached_property
    def is_comment(self) -> bool:
        if self.source.is_prose and not self._is_in_frontmatter:
            return self.before.rfind("<!--") > self.before.rfind("-->") or (
                self.fence is not None
                and self.fence.language not in ("", "md", "markdown", "text")
                and self._is_commented
            )
        return self.field is None and self._is_commented

    @property
    def _is_commented(self) -> bool:
        found = _COMMENT.search(self.before)
        return found is not None and not _is_open_string(self.before[: found.start()])

    @property
    def _is_in_frontmatter(self) -> bool:
        frontmatter = self.source.layout.frontmatter
        return frontmatter is not None and self.start < frontmatter[1]

    @property
    def is_in_string(self) -> bool:
        return _is_open_string(self.before)

    @property
    def is_quoted(self) -> bool:
        """It is all that stands between two quotes or backticks."""
        return self.before[-1:] in ("`", '"', "'") and self.after[:1] == self.before[-1:]

    @property
    def is_message(self) -> bool:
        """A script only prints it."""
        return self.source.suffix in SCRIPTS and _MESSAGE.search(self.before) is not None

    @property
    def is_shell(self) -> bool:
        if self.is_message:
            return False
        if self.source.suffix in SCRIPTS and (self.source.suffix or self.source.text.startswith("#!")):
            return True
        is_script = self.source.name in ("Makefile", "Dockerfile", "justfile") or ".husky/" in self.source.path
        return is_script or bool(
            (self.fence and self.fence.language in _SHELL_LANGUAGES) or _COMMAND.search(self.before)
        )

    @property
    def is_loaded(self) -> bool:
        """The sentence says to read or run it."""
        return _LOADS.search(self.before) is not None

    @property
    def is_optional(self) -> bool:
        is_conditional = re.match(r"[^.;:]{0,30}\b(?:when(?:ever)?|if)\b", self.after) is not None
        return self.is_message or is_conditional or _OPTIONAL.search(self.before) is not None or self._is_offered

    @property
    def _is_offered(self) -> bool:
        """A prompt only shows it to its user, or lists it as a choice."""
        if not self.source.is_prose:
            return False
        above = self.source.text[max(0, self.start - 10 * REACH) : self.start]
        tags = _SHOWING_TAG.findall(above)
        if tags and not tags[-1]:
            return True
        lead = next((line for line in reversed(above.split("\n")) if line.strip() and not _LIST_ITEM.match(line)), "")
        return bool(_LIST_ITEM.match(self.before) and _CHOICES.search(lead))

    @cached_property
    def is_example(self) -> bool:
        before = self.before[-100:].lower()
        found = _EXAMPLE.search(before)
        # In "for jobs like these: read a.md" the example has ended.
        return found is not None and not _NEW_ORDER.search(before, found.end())

    @property
    def is_in_example(self) -> bool:
        """It, its section or the line that leads into its fence calls it an example."""
        if self.is_example or _EXAMPLE.search(self.headings.lower()):
            return True
        lead = self.source.text[max(0, self.fence.start - 120) : self.fence.start] if self.fence else ""
        return _EXAMPLE.search(lead.lower()) is not None

    @property
    def _sentence(self) -> tuple[str, str]:
        """What stands before and after it, without a field's key or the neighbouring cells."""
        if self.field is None:
            return self.before, self.after
        kept = min(len(self.before), self.start - self.field.start)
        return self.before[len(self.before) - kept :], self.after[: max(0, self.field.end - self.end)]

    @property
    def is_written(self) -> bool:
        """The file is something that the text makes or unmakes."""
        if self.field and re.search(
            r"out(?:put)?(?![a-z])|output|creates|dest|target|default|result", self.field.key, re.I
        ):
            return True
        before = self._sentence[0]
        return _WRITES.search(before) is not None and not _LOADS.search(before[-30:])

    @property
    def may_be_absent(self) -> bool:
        return _MAY_BE_ABSENT.search(" ".join(self._sentence)) is not None

    def structural_usage(self) -> Usage | None:
        """What its field or XML element makes of it. None in running text."""
        if self.is_comment:
            return Usage(Form.NAME, Strength.OPTIONAL, DependencyType.KNOWLEDGE)
        if self.field:
            return field_usage(self.source, self.field, self.is_whole_value)
        attribute = (
            re.search(r"<([\w-]+)\s[^<>]*?([\w-]+)=[\"'][^\"']*$", self.before)
            if self.source.is_prose and "<" in self.before
            else None
        )
        if attribute and attribute[2] not in ("href", "src", "if", "alt", "title", "goal", "tag", "id", "name"):
            if attribute[1] == "item":
                return Usage(Form.FIELD if attribute[2] in ("data", "tmpl") else Form.ENTRY, Strength.IMPORTANT)
            return Usage(Form.FIELD, Strength.CRITICAL if self.is_quoted else Strength.IMPORTANT)
        return None


def _is_open_string(text: str) -> bool:
    return any(text.count(quote) % 2 for quote in "\"'`")
