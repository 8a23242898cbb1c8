"""Decides whether a name in free text refers to the component that has it, and how sure that is."""

import re
from collections.abc import Callable, Iterator

from ....graph.model import Confidence, DependencyType, FileRole, Outcome, Strength
from ...facts import Link, Mention, SourceFile
from ...forms import Form
from ...syntax.usage import Usage
from ..catalog import Catalog, Entry
from ..hits import Hit
from ..spot import Spot
from . import cues
from .index import NameIndex, Nickname, links_to, of_sorts, rule_for

_WORD = r"A-Za-z0-9_\u00c0-\u024f"
_IS_LETTER = re.compile(f"[{_WORD}]").match
_REST = re.compile(rf"(?:[{_WORD}]++|(?:-|::?)(?=[{_WORD}]))*+")
# What a removal leaves in a sentence. It must not bind to a namesake.
_MARKED_REMOVED = re.compile(r"\W{0,3}(?: \w+)? (?:\(removed;|was removed)")
_SLASH_SORTS = ("command", "skill", "prompt", "launcher", "workflow", "task", "AGENT")
_INVENTED = re.compile(r"(?:^|[:-])(?:name|command|cmd|foo|bar|x+|my|your|example|skill)(?:$|[:-])", re.IGNORECASE)


def mention_links(source: SourceFile, mention: Mention, names: NameIndex, catalog: Catalog) -> list[Link]:
    name, path = mention.key or mention.token, source.path
    entries = of_sorts(names.named(name), mention.subkinds)
    if not entries and mention.form is not Form.DATA_FLOW:
        entries = of_sorts(names.named(name.lower().replace("_", "-").replace(" ", "-")), mention.subkinds)
    entries = names.choose(entries, catalog, path)
    is_foreign = bool(entries) and ":" not in name and all(rule_for(e, catalog, path) == "other-scope" for e in entries)
    if is_foreign and source.is_prose and Spot(source, mention.start, mention.token).is_in_example:
        return links_to(entries, Confidence.POSSIBLE, catalog, path)
    if entries:
        return links_to(entries, Confidence.LIKELY if is_foreign else Confidence.EXACT, catalog, path)
    if not mention.required:
        return []
    spot = Spot(source, mention.start, mention.token)
    is_ours = ":" not in name or name.partition(":")[0] in names.prefixes
    is_meant = catalog.roles[path] is FileRole.LIVE and not spot.is_comment and not spot.is_in_example
    return [Link(None, "repository", Outcome.BROKEN if is_ours and is_meant else Outcome.EXTERNAL)]


class NameSearch:
    """The names in one file."""

    def __init__(self, source: SourceFile, role: FileRole, names: NameIndex, catalog: Catalog) -> None:
        self.source = source
        self.role = role
        self.names = names
        self.catalog = catalog

    def spots(self, is_taken: Callable[[int], bool]) -> Iterator[Spot]:
        """Each whole word, hyphens and qualifiers included, that holds a name."""
        text, done = self.source.text, 0
        for start, end in self.names.occurrences(text):
            start += text[start] == "/"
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
        if rule_for(entries[0], self.catalog, self.source.path) == "core" and not spot.is_whole_value:
            own = self.names.own_versions(entries[0], self.catalog.scope_of(self.source.path))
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

    def _confidence(self, spot: Spot, entries: list[Entry], sigil: str, said: tuple[str, ...]) -> Confidence | None:
        token, rule = spot.token, rule_for(entries[0], self.catalog, self.source.path)
        is_foreign = rule in ("other-scope", "other-repository")
        is_said = bool(said and of_sorts(entries, said))
        if self.source.is_code:
            return self._confidence_in_code(spot, entries, sigil, is_said)
        if ":" in token:
            return Confidence.EXACT
        if is_foreign and spot.is_in_example:
            return None
        if token in cues.KIND_WORDS and not sigil:
            return None  # A task called "workflow" is not what that word means in a sentence.
        if not cues.is_distinctive(token):
            confidence = self._confidence_of_common_word(spot, entries, sigil, is_said)
            return confidence if not is_foreign else Confidence.POSSIBLE if confidence is Confidence.LIKELY else None
        if " " in token:
            is_cued = is_said or (spot.is_whole_value and not is_foreign) or sigil == "@"
            return Confidence.LIKELY if is_cued else Confidence.POSSIBLE if cues.stands_alone(spot) else None
        if sigil or is_said:
            return Confidence.LIKELY
        if spot.is_quoted or cues.stands_alone(spot) or cues.is_run(spot):
            is_label = spot.field is not None and spot.field.key in cues.LABEL_KEYS and spot.is_whole_value
            return (
                None
                if is_label
                else Confidence.POSSIBLE
                if is_foreign and not (cues.is_run(spot) or self._is_unmistakable(token, entries[0]))
                else Confidence.LIKELY
            )
        if self._names_an_output(token) or (said and not is_said):
            return None
        is_unmistakable = self._is_unmistakable(token, entries[0])
        is_agent = "AGENT" in entries[0].sorts  # Its name is a job title, where a skill's is often a plain phrase.
        is_trigger = (
            spot.field is not None
            and spot.field.key == "trigger"
            and token in " ".join(v for k, v in spot.field.group.values.items() if k != "trigger")
        )
        if (
            is_unmistakable
            or is_agent
            or is_trigger
            or self._is_cued_elsewhere(token)
            or self._is_among_its_kind(spot, entries)
        ):
            return Confidence.POSSIBLE if is_foreign and not is_unmistakable else Confidence.LIKELY
        return None if is_foreign else Confidence.POSSIBLE

    def _is_unmistakable(self, name: str, entry: Entry) -> bool:
        is_long = name.count("-") + name.count("_") > 1
        return is_long or name != entry.component.name or name.partition("-")[0] in self.names.families

    def _confidence_of_common_word(
        self, spot: Spot, entries: list[Entry], sigil: str, is_said: bool
    ) -> Confidence | None:
        is_marked = spot.is_quoted or cues.is_bold(spot)
        if sigil:
            return Confidence.LIKELY if sigil != "@" or of_sorts(entries, cues.AGENTS) else None
        if is_said:
            is_sure = is_marked or (bool(of_sorts(entries, cues.AGENTS)) and cues.kind_follows(spot))
            return Confidence.LIKELY if is_sure else Confidence.POSSIBLE if cues.is_definite(spot) else None
        if not (is_marked or cues.stands_alone(spot)):
            return None
        placed = cues.kind_of_column(spot) or (cues.kind_of_section(spot) if cues.leads_its_line(spot) else ())
        if (placed and of_sorts(entries, placed)) or self._is_among_its_kind(spot, entries):
            return Confidence.LIKELY
        if spot.before.endswith("`") and not spot.fence:
            return Confidence.LIKELY if cues.is_run(spot) else Confidence.POSSIBLE
        return None

    def _confidence_in_code(self, spot: Spot, entries: list[Entry], sigil: str, is_said: bool) -> Confidence | None:
        is_distinctive = cues.is_distinctive(spot.token)
        if spot.is_comment:
            return Confidence.POSSIBLE if (is_distinctive or sigil == "/") and not spot.is_example else None
        if not is_distinctive:
            is_key = spot.after.startswith(":") and not spot.before.strip()
            if (spot.is_quoted or is_key) and self._is_among_its_kind(spot, entries):
                return Confidence.LIKELY
            is_asked_for = spot.is_quoted and of_sorts(entries, cues.kind_in_line(spot) or ("",))
            is_passed = spot.is_quoted and spot.before[:-1].endswith("(") and of_sorts(entries, cues.AGENTS)
            return Confidence.POSSIBLE if is_asked_for or is_passed else None
        if spot.is_quoted or sigil == "/" or is_said or ":" in spot.token:
            return Confidence.POSSIBLE if " " in spot.token else Confidence.LIKELY
        return Confidence.POSSIBLE if "-" in spot.token and not self._names_an_output(spot.token) else None

    def _names_an_output(self, name: str) -> bool:
        """This file speaks of a data file of that name, so the bare name may well mean that file."""
        return any(f"{name}.{extension}" in self.source.text for extension in ("yaml", "yml", "json", "csv"))

    def _is_cued_elsewhere(self, name: str) -> bool:
        return f"`{name}`" in self.source.text or f"/{name}" in self.source.text

    def _is_among_its_kind(self, spot: Spot, entries: list[Entry]) -> bool:
        """It is one of an enumeration whose neighbours name components of the same kind."""
        kind = entries[0].component.kind
        others = [word for word in cues.neighbours(spot) if word != spot.token]
        alike = [word for word in others if any(e.component.kind is kind for e in self.names.exact.get(word, ()))]
        return (
            len(set(alike)) >= 2
            or any(map(cues.is_distinctive, alike))
            or (len(others) == len(alike) == 1 and kind == "AGENT")
        )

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
        # Modules are installed side by side, so their personas know one another.
        is_colleague = sort is Nickname.PERSONA and any(
            e.scope and e.scope.component.subkind == "module" for e in entries
        )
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
