"""How sure it is that a name in free text means the component that has it. None: it does not."""

from functools import cache

from ....graph.model import Confidence, FileRole
from ...facts import SourceFile
from ..catalog import Catalog, Entry
from ..spot import Spot
from . import cues
from .index import NameIndex, of_sorts, rule_for


def is_in_module(entry: Entry) -> bool:
    """Unlike plugins, modules are installed side by side and know one another's names."""
    return entry.scope is not None and entry.scope.component.subkind == "module"


class NameJudge:
    """The view from one file."""

    def __init__(self, source: SourceFile, role: FileRole, names: NameIndex, catalog: Catalog) -> None:
        self.source = source
        self.role = role
        self.names = names
        self.catalog = catalog
        self._holds = cache(source.text.__contains__)

    def _confidence(self, spot: Spot, entries: list[Entry], sigil: str, said: tuple[str, ...]) -> Confidence | None:
        token, rule = spot.token, rule_for(entries[0], self.catalog, self.source.path)
        is_foreign = rule == "other-repository" or (rule == "other-scope" and not is_in_module(entries[0]))
        is_said = bool(said and of_sorts(entries, said))
        if self.source.is_code:
            return self._confidence_in_code(spot, entries, sigil, is_said)
        if ":" in token:
            return Confidence.EXACT
        if is_foreign and spot.is_in_example:
            return Confidence.POSSIBLE if self._is_unmistakable(token, entries[0]) else None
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
        return any(self._holds(f"{name}.{extension}") for extension in ("yaml", "yml", "json", "csv"))

    def _is_cued_elsewhere(self, name: str) -> bool:
        return self._holds(f"`{name}`") or self._holds(f"/{name}")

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
