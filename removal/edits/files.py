"""Edits the references in one file, in rounds: plan each, apply those that do not meet, parse, and go again."""

from bisect import bisect_right, insort
from collections.abc import Sequence
from itertools import accumulate

from ...graph.errors import Code, ExciseError
from ...graph.model import Node
from ...scan.text import decode, printable
from .actions import Cleanup, CleanupAction, EditedFile, Request, default_action, untouched
from .formats.fragments import cut_fragment
from .formats.markdown import emptied_headings
from .parsing import new_problem
from .planning import plan_edit
from .splices import Edit, Site, Span, Splice, apply_splices, line_end, line_start, manual
from .syntax import language_of


def edit_file(path: str, data: bytes, requests: Sequence[Request], fragments: Sequence[Node] = ()) -> EditedFile:
    """Carries out `requests`, and cuts out `fragments`: removed nodes that are defined in this file by their `lines`.

    Raises ExciseError when a fragment cannot be cut out, since the node would then outlive its removal.
    """
    decoded = decode(data)
    draft = _Draft(path, decoded.text, requests)
    for node in sorted(fragments, key=lambda node: node.lines, reverse=True):
        draft.cut(node)
    while draft.run_round():
        pass
    if len(draft.text) < len(decoded.text) and language_of(path, draft.text) == "markdown":
        draft.warnings += emptied_headings(decoded.text, draft.text)
    cleanups = [draft.cleanups[index] for index in range(len(requests))]
    warnings = [printable(f"{path}: {warning}") for warning in dict.fromkeys(draft.warnings)]
    return EditedFile(decoded.encode(draft.text), cleanups, warnings)


class _Draft:
    """The text so far. References are known by their request's index."""

    def __init__(self, path: str, text: str, requests: Sequence[Request]) -> None:
        self.path, self.text, self.requests = path, text, requests
        self.warnings: list[str] = []
        self.cleanups: dict[int, Cleanup] = {}
        self.spans: dict[int, Span] = {}  # Where the references that are still in the text stand now.
        self.scanned: dict[int, Site] = {}
        self.pending: set[int] = set()
        self.kept: set[int] = set()  # Someone asked that these stay, so no other edit may take them along.
        last_line = max((request.reference.line for request in requests), default=0)
        line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n", last_line))]
        for index, request in enumerate(requests):
            reference = request.reference
            start = line_starts[min(reference.line, len(line_starts)) - 1] + reference.column
            is_there = bool(reference.token) and text.startswith(reference.token, start)
            if is_there:
                self.spans[index] = start, start + len(reference.token)
            if cleanup := untouched(request):
                self.cleanups[index] = cleanup
                is_choice = request.action is not default_action(reference, False)
                if is_there and is_choice and request.action is cleanup.action:
                    self.kept.add(index)
            elif is_there:
                self.scanned[index] = Site(text, *self.spans[index], request, request.action)
                self.pending.add(index)
            elif not reference.token:
                self._settle(index, manual("No line names it: a tool loads it for this file, which may rely on it."))
            else:
                self._settle(index, manual("The file has changed since it was scanned."))

    def cut(self, node: Node) -> None:
        edit = cut_fragment(self.path, self.text, node)
        problem = edit.reason or self._problem([edit])
        if problem:
            message = f"{node.name} cannot be cut out of {self.path}: {problem} Take it out by hand, then scan again."
            raise ExciseError(Code.INVALID_INPUT, message)
        self.warnings += edit.warnings
        self._apply([edit])

    def run_round(self) -> bool:
        """False when nothing more can be done."""
        edits = {}
        for index in sorted(self.pending):
            as_scanned, (start, end) = self.scanned[index], self.spans[index]
            edit = plan_edit(as_scanned._replace(text=self.text, start=start, end=end), as_scanned)
            if any(_touches(edit.splices, self.spans[other]) for other in self.kept & self.spans.keys()):
                edit = manual("Its edit would take along another reference, which was to be left as it is.")
            if edit.splices:
                edits[index] = edit
            else:
                self._settle(index, edit)
        if not edits:
            return False
        batch = self._that_parse(self._that_do_not_meet(edits))
        for index, edit in batch.items():
            self._settle(index, edit)
            del self.spans[index]
        self._apply(list(batch.values()))
        return bool(self.pending)

    def _that_do_not_meet(self, edits: dict[int, Edit]) -> dict[int, Edit]:
        """The largest first: a row that goes whole settles every mention in it."""
        chosen: dict[int, Edit] = {}
        changed: list[Span] = []
        for index, edit in sorted(
            edits.items(), key=lambda pair: sum(start - end for start, end, _ in pair[1].splices)
        ):
            first, last = min(edit.splices).start, max(edit.splices).end
            start, end = edit.context or (first, last)
            start, end = line_start(self.text, min(start, first)) - 1, line_end(self.text, max(end, last)) + 2
            before = bisect_right(changed, (end, 0)) - 1
            if before < 0 or changed[before][1] <= start:
                chosen[index] = edit
                insort(changed, (first, last))
        return chosen

    def _that_parse(self, batch: dict[int, Edit]) -> dict[int, Edit]:
        """Halves the batch until it parses. The other half waits for the next round."""
        while problem := self._problem(list(batch.values())):
            if len(batch) == 1:
                self._settle(next(iter(batch)), manual(problem))
                return {}
            batch = dict(list(batch.items())[: len(batch) // 2])
        return batch

    def _problem(self, edits: list[Edit]) -> str | None:
        edited = apply_splices(self.text, (splice for edit in edits for splice in edit.splices))
        problem = new_problem(self.path, self.text, edited)
        return problem and f"The file would no longer parse ({problem})."

    def _settle(self, index: int, edit: Edit) -> None:
        request = self.requests[index]
        reason = edit.reason
        if reason is None and edit.action is not request.action:
            reason = _OTHER_ACTION[edit.action]
        self.cleanups[index] = Cleanup(request.reference, edit.action, reason and printable(reason))
        self.warnings += (f"line {request.reference.line}: {warning}" for warning in edit.warnings)
        self.pending.discard(index)

    def _apply(self, edits: list[Edit]) -> None:
        done = sorted(((splice, edit.action) for edit in edits for splice in edit.splices), key=lambda pair: pair[0])
        ends = [splice.end for splice, _ in done]
        growth = [0, *accumulate(len(text) - (end - start) for (start, end, text), _ in done)]
        for index, (start, end) in list(self.spans.items()):
            passed = bisect_right(ends, start)
            if passed < len(done) and done[passed][0].start < end:
                self._settle(index, Edit(done[passed][1], reason=self._reason_taken_along(index, done[passed][1])))
                del self.spans[index]
            else:
                self.spans[index] = start + growth[passed], end + growth[passed]
        self.text = apply_splices(self.text, (splice for splice, _ in done))

    def _reason_taken_along(self, index: int, action: CleanupAction) -> str | None:
        return None if action is self.requests[index].action else "It went with the entry that held it."


_OTHER_ACTION = {
    CleanupAction.REMOVE: "Neither a comment nor a stub is safe here, so it is taken out.",
    CleanupAction.STUB: "The text around it stays, and now says that it is unavailable.",
    CleanupAction.COMMENT_OUT: "It can hold no stub, so it is commented out.",
}


def _touches(splices: Sequence[Splice], span: Span) -> bool:
    return any(splice.start < span[1] and span[0] < splice.end for splice in splices)
