"""Finds the names of components in free text, and how each is used."""

import re
from collections.abc import Callable, Iterator

from ....graph.model import Confidence, DependencyType, FileRole, NodeKind, Outcome, Strength
from ...facts import Link
from ...forms import Form
from ...syntax.path_words import PathWord
from ...syntax.usage import Usage
from ..catalog import Entry
from ..hits import Hit
from ..spot import Spot
from . import cues
from .index import Nickname, links_to, of_sorts, rule_for
from .sureness import NameJudge, is_in_module

_WORD = r"A-Za-z0-9_\u00c0-\u024f"
_IS_LETTER = re.compile(f"[{_WORD}]").match
_REST = re.compile(rf"(?:[{_WORD}]++|(?:-|::?)(?=[{_WORD}]))*+")
# What a removal leaves in a sentence. It must not bind to a namesake.
_MARKED_REMOVED = re.compile(r"\W{0,3}(?: \w+)? (?:\(removed;|was removed)")
_NAMED_PART = re.compile(r"(?i:agents|skills|commands|prompts)/([\w-]+)(?:/|\.md$|$)|(?<![\w-])([\w-]+)\.(?:md|toml)$")
_EMPHASISED = re.compile(r"(?<!\w)_[A-Za-z0-9-]+_(?!\w)")
_SLASH_SORTS = ("command", "skill", "prompt", "launcher", "workflow", "task", "AGENT")
_INVENTED = re.compile(r"(?:^|[:-])(?:name|command|cmd|foo|bar|x+|my|your|example|skill)(?:$|[:-])", re.IGNORECASE)


class NameSearch(NameJudge):
    """The names in one file."""

    def spots(self, is_taken: Callable[[int], bool]) -> Iterator[Spot]:
        """Each whole word, hyphens and qualifiers included, that holds a name."""
        text, done = self.source.text, 0
        for start, end in self.names.occurrences(text):
            start += text[start] == "/"
            if text[end : end + 1] == "_" and start and _EMPHASISED.match(text, start - 1) and not is_taken(start):
                yield Spot(self.source, start, text[start:end])
                continue
            is_inside = (start and _IS_LETTER(text, start - 1) and text[start] != "*") or (
                _IS_LETTER(text, end) and text[end - 1] != ":"
            )
            if start < done or is_inside or is_taken(start):
                continue
            left, right = _REST.match(text[max(0, start - 200) : start][::-1]), _REST.match(text, end - 1)
            assert left and right  # The pattern may match nothing.
            start, done = start - left.end() if text[start] != "*" else start, max(right.end(), end - 1)
            if text[start] == "*" and text[start:done] not in self.names.nicknames:
                start += 1
            done = max(done, end) if text[end - 1] != ":" else done
            yield Spot(self.source, start, text[start:done])

    def hits(self, spot: Spot) -> list[Hit]:
        if spot.token[0] == "*":
            plain = Spot(self.source, spot.start + 1, spot.token[1:])
            return self._exact_hits(plain) or self._nickname_hits(plain, spot.token)
        return self._exact_hits(spot) or self._nickname_hits(spot, spot.token)

    def hits_in_stale_path(self, word: PathWord) -> list[Hit]:
        """A path that leads to no file here may still be named for a component, as its installed copy is."""
        part = _NAMED_PART.search(word.token) if "-" in word.token and not word.is_url else None
        if not part or not (entries := self.names.exact.get(part[part.lastindex or 0])):
            return []
        spot = Spot(self.source, word.start + part.start(part.lastindex or 0), part[part.lastindex or 0])
        entries = [entry for entry in entries if entry.component.searched and entry.component.kind is not NodeKind.FILE]
        entries = [
            entry
            for entry in entries
            if part[1] or spot.token != entry.component.name or spot.token.partition("-")[0] in self.names.families
        ]
        if spot.is_example or spot.is_comment:
            return []
        links = links_to(
            self.names.choose(entries, self.catalog, self.source.path),
            Confidence.POSSIBLE,
            self.catalog,
            self.source.path,
        )
        return [Hit(spot, Usage(Form.NAME, Strength.IMPORTANT), link) for link in links]

    def _exact_hits(self, spot: Spot) -> list[Hit]:
        token, sigil = spot.token, cues.sigil(spot)
        name = token.removeprefix("agent-") if sigil == "@" and token not in self.names.exact else token
        entries = [entry for entry in self.names.named(name) if entry.component.searched]
        if _MARKED_REMOVED.match(spot.after):
            return []
        if not entries:
            return self._unknown_command(spot) if sigil == "/" else []
        if cues.is_part_of_something(spot):
            return []
        said = cues.kind_beside(spot)
        entries = self._of_the_right_kind(spot, entries, sigil, said)
        entries = self.names.choose(entries, self.catalog, self.source.path, f"{spot.before} {spot.after}")
        confidence = self._confidence(spot, entries, sigil, said) if entries else None
        if confidence is None:
            return []
        usage = self._usage(spot, sigil)
        home = self.catalog.scope_of(self.source.path)
        if home and home.component.subkind == "pack" and entries[0].scope is not home and not spot.is_whole_value:
            own = self.names.own_versions(entries[0], home)
            if own and not (spot.field and spot.field.keys[0] == "commands" and not spot.field.is_key):
                entries, confidence = own, Confidence.POSSIBLE
        if self._is_in_sample_page(spot):
            confidence = Confidence.POSSIBLE
        return [Hit(spot, usage, link) for link in links_to(entries, confidence, self.catalog, self.source.path)]

    def _is_in_sample_page(self, spot: Spot) -> bool:
        """A prompt fences the Markdown that it will write. Any other page fences Markdown only to show its form."""
        is_page = self.catalog.roles[self.source.path] is FileRole.DOCS
        return is_page and spot.fence is not None and spot.fence.language in ("md", "markdown", "mdx")

    def _of_the_right_kind(self, spot: Spot, entries: list[Entry], sigil: str, said: tuple[str, ...]) -> list[Entry]:
        if sigil == "/":
            ranked = (("command", "skill", "prompt", "launcher"), _SLASH_SORTS)
            return next(filter(None, (of_sorts(entries, sorts) for sorts in ranked)), [])
        if sigil == "*":
            return of_sorts(entries, ("WORKFLOW", "AGENT"))
        if sigil == "@" and (agents := of_sorts(entries, cues.AGENTS)):
            return agents
        if len({entry.component.subkind for entry in entries}) > 1:
            for sorts in (said, cues.kind_of_column(spot), cues.kind_of_section(spot), cues.kind_in_line(spot)):
                if sorts and (fitting := of_sorts(entries, sorts)):
                    return fitting
        return entries

    def _usage(self, spot: Spot, sigil: str) -> Usage:
        if self.source.is_code and not spot.is_comment:
            return Usage(Form.CODE_NAME, Strength.IMPORTANT)
        usage = spot.structural_usage()
        if usage and not (sigil == "/" and usage.form in (Form.SHELL, Form.NAME, Form.FIELD)):
            return usage
        if sigil in ("@", "*"):
            return Usage(Form.MENTION, Strength.OPTIONAL, DependencyType.KNOWLEDGE)
        form = Form.SLASH_COMMAND if sigil else Form.NAME
        if spot.is_comment or spot.is_example or (spot.field and spot.field.key == "description"):
            return Usage(form, Strength.OPTIONAL, DependencyType.KNOWLEDGE)
        is_prompt_of_job = sigil and spot.field is not None and spot.field.key == "prompt" and not self.source.is_prose
        is_ordered = (cues.is_run(spot) or (sigil and cues.is_numbered_step(spot))) and not spot.is_optional
        return Usage(form, Strength.CRITICAL if is_ordered or is_prompt_of_job else Strength.IMPORTANT)

    def _unknown_command(self, spot: Spot) -> list[Hit]:
        """The prefix is this workspace's own, so the command should be here."""
        prefix, _, rest = spot.token.partition(":")
        if not rest or prefix not in self.names.prefixes or self.role is not FileRole.LIVE or self.source.is_code:
            return []
        if (
            spot.is_comment
            or spot.is_in_example
            or spot.may_be_absent
            or _INVENTED.search(rest)
            or spot.after[:1] in ("-", "*", "{", "<")
        ):
            return []
        return [Hit(spot, self._usage(spot, "/"), Link(None, "same-scope", Outcome.BROKEN))]

    def _nickname_hits(self, spot: Spot, spelling: str) -> list[Hit]:
        if (
            spelling not in self.names.nicknames
            or self.role in (FileRole.TEST, FileRole.GENERATED)
            or cues.is_part_of_something(spot)
        ):
            return []
        sort, entries = self.names.nicknames[spelling]
        entries = self.names.choose(entries, self.catalog, self.source.path)
        rule = rule_for(entries[0], self.catalog, self.source.path) if entries else ""
        is_colleague = sort is Nickname.PERSONA and any(map(is_in_module, entries))
        if rule in ("", "other-repository") or (rule == "other-scope" and not is_colleague):
            return []
        if _MARKED_REMOVED.match(spot.after) or not self._is_meant(spot, sort, entries):
            return []
        usage = Usage(Form.PERSONA, Strength.IMPORTANT)
        return [
            Hit(spot, usage, link) for link in links_to(entries, Confidence.POSSIBLE, self.catalog, self.source.path)
        ]

    def _is_meant(self, spot: Spot, sort: Nickname, entries: list[Entry]) -> bool:
        if sort is Nickname.PERSONA:
            return not self.source.is_code or spot.is_quoted
        if sort is Nickname.LABEL:
            is_code = spot.before[-1:] + spot.after[:1] in ("``", "[]") and self.role is FileRole.DOCS
            return is_code or cues.sigil(spot) == "*"
        said = cues.kind_beside(spot) or (cues.kind_of_column(spot) if cues.stands_alone(spot) else ())
        if said:
            return bool(of_sorts(entries, said))
        if cues.sigil(spot):
            return "-" in spot.token
        is_long = " " in spot.token or "-" in spot.token
        if self.source.is_code:
            return is_long and spot.is_quoted
        is_card = spot.before.endswith(">") and spot.after.startswith("</") and self.source.suffix == ".html"
        if "-" in spot.token:
            return is_card or spot.is_quoted or cues.stands_alone(spot)
        return is_card or (is_long and self.role is FileRole.DOCS and cues.stands_alone(spot))
