"""Draws a picture as SVG: shape by kind, colour by effect, line by strength.

Colours are attributes, so that the file stands alone; the dashboard's style sheet overrides them by class.
"""

import math
import re
import unicodedata
from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, tostring

from ..model import DependencyType, Effect, NodeKind, Strength
from .labels import EFFECT_WORDS, Label, note_of
from .layout import BOX_HEIGHT, Point, lay_out
from .model import Box, Link, Picture, SubgraphView

_MARGIN, _PADDING, _MOST_TEXT, _TITLE_SIZE, _SUBTITLE_SIZE = 16, 17, 200, 14, 11.5
_LEGEND_WIDTH, _LEGEND_HEIGHT = 720, 100
_INK, _MUTED, _LINE = "#161b26", "#4d5668", "#8892a6"
_COLOURS = {  # Fill and outline.
    "focus": ("#232a3b", "#232a3b"),
    "unaffected": ("#ffffff", _LINE),
    Effect.BREAKS: ("#fde8e7", "#d1342c"),
    Effect.DEGRADES: ("#fef1d8", "#b97300"),
    Effect.MINOR: ("#e4effd", "#2f6fd0"),
    Effect.DEV_ONLY: ("#efeafb", "#7a62c4"),
}
_LINES = dict(zip(Strength, ((2.2, "none"), (1.1, "none"), (1.2, "6 4"), (1.4, "1.5 4")), strict=True))
_NOT_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


def draw_svg(picture: Picture, labels: Mapping[str, Label], *, standalone: bool) -> str:
    """A standalone picture has a background, a legend and its note."""
    layout = lay_out(picture, {id_: _box_width(label) for id_, label in labels.items()})
    width, height = layout.width, layout.height
    if standalone:
        width, height = max(width, _LEGEND_WIDTH), height + _LEGEND_HEIGHT
    frame = {"x": -_MARGIN, "y": -_MARGIN, "width": round(width + 2 * _MARGIN), "height": round(height + 2 * _MARGIN)}
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=" ".join(map(str, frame.values())))
    svg.attrib |= {"width": str(frame["width"]), "height": str(frame["height"])}
    svg.set("font-family", "Helvetica, Arial, sans-serif")
    if standalone:
        _add(svg, "rect", **frame, fill="#ffffff")
        _legend(_add(svg, "g", transform=f"translate(0 {layout.height + 36:.0f})"), note_of(picture))
    numbers = {box.id: number for number, box in enumerate(picture.boxes)}
    for link, curve in zip(picture.links, layout.curves, strict=True):
        ends = {"data_source": numbers[link.source], "data_target": numbers[link.target]}
        effect = picture.boxes[numbers[link.source]].effect if picture.view is SubgraphView.IMPACT else None
        _link(_add(svg, "g", **ends), link, curve, effect or "unaffected")
    for box in picture.boxes:
        x, y, box_width = layout.places[box.id]
        group = _add(svg, "g", data_box=numbers[box.id], transform=f"translate({x:.1f} {y:.1f})")
        _box(group, box, labels[box.id], box_width)
    return tostring(svg, encoding="unicode")


def _add(parent: Element, tag: str, text: str | None = None, /, **attributes: object) -> Element:
    element = SubElement(parent, tag, {k.rstrip("_").replace("_", "-"): str(v) for k, v in attributes.items()})
    element.text = text and _NOT_XML.sub("\ufffd", text)
    return element


def _text_width(text: str, size: float) -> float:
    """An estimate for Helvetica. The font that draws it is the viewer's, so it cannot be measured here."""

    def ems(character: str) -> float:
        if unicodedata.east_asian_width(character) in "WF" or character in "mwMW@…":
            return 0.95
        return 0.3 if character in "ijlft.,:;/·' -" else 0.72 if character.isupper() else 0.58

    return size * sum(map(ems, text))


def _fitted(text: str, size: float) -> str:
    """Cut in the middle, since names that share a start often differ at the end."""
    shown, keep = text, min(len(text) // 2, 40)
    while len(shown) > 81 or _text_width(shown, size) > _MOST_TEXT:
        shown, keep = f"{text[:keep]}…{text[-keep:]}", keep - 1
    return shown


def _box_width(label: Label) -> float:
    lines = ((label.title, _TITLE_SIZE), (label.subtitle, _SUBTITLE_SIZE))
    return round(max(60, *(_text_width(_fitted(text, size), size) for text, size in lines))) + 2 * _PADDING


def _outline(kind: NodeKind | None, width: float, height: float) -> str:
    x, y, cut = width / 2, height / 2, round(height / 4)
    match kind:
        case NodeKind.AGENT:
            return f"M{y - x} {-y}H{x - y}a{y} {y} 0 0 1 0 {height}H{y - x}a{y} {y} 0 0 1 0 {-height}Z"
        case NodeKind.WORKFLOW:
            return f"M{-x} 0L{cut - x} {-y}H{x - cut}L{x} 0L{x - cut} {y}H{cut - x}Z"
        case NodeKind.FILE:
            return f"M{-x} {-y}H{x - cut}L{x} {cut - y}V{y}H{-x}ZM{x - cut} {-y}v{cut}h{cut}"
        case NodeKind.RESOURCE:
            r = cut / 2
            body = f"M{r - x} {-y}H{x - r}a{r} {y} 0 0 1 0 {height}H{r - x}a{r} {y} 0 0 1 0 {-height}Z"
            return f"{body}M{x - r} {y}a{r} {y} 0 0 1 0 {-height}"
        case _:
            r = cut / 2
            right = f"q{r} 0 {r} {r}V{y - r}q0 {r} {-r} {r}"
            body = f"M{r - x} {-y}H{x - r}{right}H{r - x}q{-r} 0 {-r} {-r}V{r - y}q0 {-r} {r} {-r}Z"
            return f"{body}M{r + 1 - x} {-y}V{y}" if kind else body


def _box(group: Element, box: Box, label: Label, width: float) -> None:
    tone = "focus" if box.is_focus else box.effect or "unaffected"
    fill, stroke = _COLOURS[tone]
    group.set("class", f"box {tone.lower()}{' group' if box.group else ''}")
    _add(group, "title", f"{label.node.id if label.node else label.title}: {label.subtitle}")
    paint = {"fill": fill, "stroke": stroke, "stroke_width": 1.3}
    outline = _outline(label.node.kind if label.node else None, width, BOX_HEIGHT)
    if box.group:
        paint["stroke_dasharray"] = "4 3"
        _add(group, "path", d=outline, transform="translate(4 4)", **paint)
    _add(group, "path", d=outline, **paint)
    ink, muted = ("#ffffff", "#d5dae6") if box.is_focus else (_INK, _MUTED)
    title, subtitle = _fitted(label.title, _TITLE_SIZE), _fitted(label.subtitle, _SUBTITLE_SIZE)
    _add(group, "text", title, y=-2, fill=ink, font_size=_TITLE_SIZE, font_weight=600, text_anchor="middle")
    _add(group, "text", subtitle, y=13, fill=muted, font_size=_SUBTITLE_SIZE, text_anchor="middle", class_="subtitle")


def _link(group: Element, link: Link, curve: list[Point], tone: str) -> None:
    contains = link.type is DependencyType.CONTAINS
    several = f" ({link.size:,} dependencies)" if link.size > 1 else ""
    _add(group, "title", ("contains" if contains else f"{link.strength} {link.type}".lower()) + several)
    group.attrib |= {"class": f"link {tone.lower()}", "color": _COLOURS[tone][1]}
    if not link.is_main:
        group.set("opacity", "0.35")
    _line(group, Strength.IMPORTANT if contains else link.strength, curve[::-1] if contains else curve, contains)


def _line(parent: Element, strength: Strength, curve: list[Point], diamond: bool = False) -> None:
    (x, y), (thickness, dashes) = curve[-1], _LINES[strength]
    angle = math.atan2(y - curve[-2][1], x - curve[-2][0])
    # The line stops inside its arrowhead, or it would blunt the tip.
    points = [f"{px:.1f} {py:.1f}" for px, py in (*curve[:-1], (x - 7 * math.cos(angle), y - 7 * math.sin(angle)))]
    path = f"M{points[0]}C{' '.join(points[1:])}"
    _add(parent, "path", d=path, fill="none", stroke="currentColor", stroke_width=thickness, stroke_dasharray=dashes)
    turned = f"translate({x:.1f} {y:.1f}) rotate({math.degrees(angle):.0f})"
    _add(
        parent,
        "polygon",
        points="0,0 -6,4 -12,0 -6,-4" if diamond else "0,0 -9,4 -9,-4",
        transform=turned,
        fill="currentColor",
    )


def _legend(legend: Element, note: str) -> None:
    def entry(row: int, column: int, text: str) -> Element:
        group = _add(legend, "g", transform=f"translate({column * 140 + 16} {row * 20})", color=_LINE)
        _add(group, "text", text, x=24, y=4, font_size=_SUBTITLE_SIZE, fill=_MUTED)
        return group

    for column, kind in enumerate(NodeKind):
        _add(entry(0, column, kind.lower()), "path", d=_outline(kind, 30, 14), fill="#ffffff", stroke=_LINE)
    for column, (effect, word) in enumerate(EFFECT_WORDS.items()):
        fill, stroke = _COLOURS[effect]
        _add(entry(1, column, word), "path", d=_outline(None, 30, 14), fill=fill, stroke=stroke)
    sample: list[Point] = [(-15, 0), (0, 0), (0, 0), (15, 0)]
    for column, strength in enumerate(Strength):
        _line(entry(2, column, strength.lower()), strength, sample)
    _line(entry(2, len(Strength), "contains"), Strength.IMPORTANT, sample, diamond=True)
    _add(legend, "text", f"An arrow points to what is needed. {note}", y=66, font_size=_SUBTITLE_SIZE, fill=_MUTED)
