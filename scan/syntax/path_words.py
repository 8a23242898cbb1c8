"""Finds the words of a text that could be paths."""

import re
from typing import NamedTuple

# A word with no slash is a path only if it ends in one of these.
EXTENSIONS = (
    "md mdc mdx markdown txt rst adoc yaml yml json jsonc jsonl toml csv tsv xml ini cfg conf html htm css scss svg png"
    " jpg jpeg gif webp ico pdf py pyi ipynb js mjs cjs jsx ts mts cts tsx vue svelte astro sh bash zsh ps1 bat cmd rb"
    " go rs java kt swift cs c h cc cpp hpp php lua pl sql graphql proto tf dot mmd j2 jinja tmpl tpl hbs template"
    " xlsx docx pptx xsd ttf prompty excalidraw"
)
_EXTENSION = rf"\.(?:{'|'.join(EXTENSIONS.split())})(?![A-Za-z0-9_(-])"
HAS_EXTENSION = re.compile(_EXTENSION + "$")

# Scripts without spaces between words are left out, so that a path inside a Chinese sentence keeps its bounds.
_LETTERS = r"A-Za-z0-9_\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u0dff\u1e00-\u1fff"
_PLAIN = rf"[{_LETTERS}./~$%@+*-]"
NOT_IN_PATHS = re.compile(rf"[^{_LETTERS}./~$%@+-]")
_RIGHT = re.compile(
    rf"(?:{_PLAIN}++|\{{\{{?[\w .:|,-]{{1,60}}\}}\}}?|(?<=[/_-])<[\w -]{{1,40}}>|(?<=/)\[[\w -]{{1,40}}\])*+"
)
# Matched against the text reversed. The last choice is the quote in `"$DIR"/x.js`.
_LEFT = re.compile(
    rf"(?:{_PLAIN}++|\}}\}}?[\w .:|,-]{{1,60}}\{{\{{?|(?<![^/_.-])>[\w -]{{1,40}}<|(?<![^/_.-])\][\w -]{{1,40}}\["
    r'|(?<![^/])"(?=\}?\w+\{?\$))*+'
)
_ANCHOR_IN_TEXT = re.compile(rf"/|{_EXTENSION}")
# Code is full of slashes, so there a path needs an extension or a leading dot.
_ANCHOR_IN_CODE = re.compile(rf"\.(?:/|{_EXTENSION[2:]})")
_URL_REST = re.compile(r"[^\s\"'`<>)\]|]*")
_LONGEST = 400


class PathWord(NamedTuple):
    start: int
    token: str
    is_url: bool = False  # The token is what follows "://".


def path_words(text: str, is_code: bool) -> list[PathWord]:
    search = (_ANCHOR_IN_CODE if is_code else _ANCHOR_IN_TEXT).search
    words, at = [], 0
    while anchor := search(text, at):
        word, at = word_around(text, anchor.start(), at)
        if word:
            words.append(word)
    return words


def word_around(text: str, anchor: int, floor: int = 0) -> tuple[PathWord | None, int]:
    """The word that holds the dot or slash at `anchor`, and where to search on."""
    left = _LEFT.match(text[max(floor, anchor - _LONGEST) : anchor + 1][::-1])
    right = _RIGHT.match(text, anchor)
    assert left and right  # Both match the anchor itself.
    start, end = anchor + 1 - left.end(), right.end()
    if text.startswith("://", start - 1) and (rest := _URL_REST.match(text, start)):
        return PathWord(start + 2, rest[0][2:].rstrip(".,;:*"), True), max(rest.end(), end)
    if end - start > _LONGEST:
        return None, end
    written = text[start:end]
    # Emphasis, an include's "@" and a sentence's full stop are not part of the path.
    token = written if written.startswith(("*.", "*/", "**/")) else written.lstrip("*+").removeprefix("@").lstrip("-")
    start += len(written) - len(token)
    token = token.rstrip(".")
    if not token.endswith(("/*", "/**")):
        token = token.rstrip("*.~@%")
    if token.startswith("_") and token.endswith("_") and HAS_EXTENSION.search(token.strip("_")):
        start, token = start + 1, token[1:-1]
    is_path = "/" in token[1:] or HAS_EXTENSION.search(token)
    return PathWord(start, token) if is_path and not token.startswith("//") else None, end
