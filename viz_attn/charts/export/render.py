"""The one route from a chart to a picture: Vega-Lite → SVG → PDF or PNG, with no browser."""

import math
import threading
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from viz_attn.charts.colours import INK
from viz_attn.charts.export import fonts
from viz_attn.charts.labels import printable
from viz_attn.files import child
from viz_attn.settings import limit
from viz_attn.text.wording import joined

Spec = dict[str, Any]

CONVERT = "viz_attn.charts.export.convert:convert"
TURNS = threading.Semaphore(2)  # each conversion takes about 150 MB
SCALE, DPI, MOST_PIXELS = 3, 300, 24_000_000  # of a PNG
SVG = "{http://www.w3.org/2000/svg}"
FAINT = "#5c5e6b"
GUIDE = {"labelFontSize": 12, "labelColor": INK, "labelLimit": 0}
GUIDE |= {"titleFontSize": 12, "titleColor": FAINT, "titleFontWeight": "normal"}
PAPER = {
    "font": f"{fonts.BASE}, Helvetica, Arial, sans-serif",
    "background": "white",
    "padding": 16,
    "aria": False,
    "view": {"stroke": None},
    "axis": GUIDE | {"domain": False, "tickColor": "#c8c8d0", "gridColor": "#ececf1"},
    "legend": GUIDE,
    "title": {"anchor": "start", "color": INK, "fontSize": 14, "fontWeight": "normal"}
    | {"subtitleColor": FAINT, "subtitleFontSize": 12, "subtitleLineHeight": 17},
}


def render(spec: Spec, kind: str) -> bytes:
    """`kind` is svg, pdf or png."""
    svg = convert("vegalite_to_svg", vl_spec=cleaned(spec) | {"config": PAPER})
    if kind == "svg":
        return svg
    root = ElementTree.fromstring(svg)
    # A PDF can't hold the colour font, which many machines have.
    typeset(root, f"Noto Color Emoji, {fonts.EMOJI}" if kind == "png" else fonts.EMOJI)
    drawing = ElementTree.tostring(root, "unicode")
    if kind == "pdf":
        return convert("svg_to_pdf", svg=drawing)
    area = float(root.attrib["width"]) * float(root.attrib["height"])
    scale = min(SCALE, math.sqrt(MOST_PIXELS / area))
    return convert("svg_to_png", svg=drawing, ppi=DPI, scale=scale * 72 / DPI)


def convert(function: str, **arguments: Any) -> bytes:
    return apart(CONVERT, function, arguments, fonts.folders())


def apart(function: str, *arguments: object) -> bytes:
    """Make a file in a child process, where it holds up nobody's typing."""
    failed = "This figure could not be drawn or written. Try a smaller part, or another format."
    seconds = limit("export_seconds")
    with TURNS:
        return child.call(function, *arguments, seconds=seconds, megabytes=3000, failed=failed)


def cleaned(value: Any) -> Any:
    """With printable strings, and with whole labels: Vega would cut an emoji in half."""
    if isinstance(value, dict):
        return {key: cleaned(part) for key, part in value.items() if key != "labelLimit"}
    if isinstance(value, list | tuple):
        return [cleaned(part) for part in value]
    return printable(value) if isinstance(value, str) else value


def typeset(root: Element, emoji: str) -> None:
    """Give each stretch of text its font. Left to choose, the converter draws boxes or fails."""
    texts = list(root.iter(f"{SVG}text"))
    if lost := fonts.missing(" ".join(line for text in texts for line in text.itertext())):
        texts.append(footnote(root, lost))
    for text in texts:
        if "".join(text.itertext()).isascii():
            continue
        size = float(text.attrib["font-size"].removesuffix("px"))
        back = {"start": 0, "middle": 0.5, "end": 1}[text.get("text-anchor", "start")]
        lines = [(line.text or "", float(line.get("dy", 0))) for line in list(text) or [text]]
        text.tag, text.text, text[:], y = f"{SVG}g", None, [], 0.0
        text.set("text-anchor", "start")
        text.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
        for line, down in lines:
            x, y = -back * fonts.width(line, size), y + down
            for family, run in fonts.runs(line):
                font = {"font-family": emoji if family == fonts.EMOJI else family}
                SubElement(text, f"{SVG}text", font, x=f"{x:.2f}", y=f"{y:.2f}").text = run
                x += fonts.advance(family, run, size)


def footnote(root: Element, lost: list[str]) -> Element:
    """A line at the bottom that names the characters which no font has."""
    wide, tall = root.attrib["width"], str(float(root.attrib["height"]) + 20)
    root.attrib |= {"height": tall, "viewBox": f"0 0 {wide} {tall}"}
    root[0].set("height", tall)  # the background
    codes = joined([f"U+{ord(letter[0]):04X}" for letter in dict.fromkeys(lost)], most=3)
    look = {"font-family": fonts.BASE, "font-size": "11", "fill": FAINT}
    note = SubElement(root, f"{SVG}text", look, transform=f"translate(16,{float(tall) - 12})")
    note.text = f"{fonts.MISSING}: no font for {codes}. The SVG keeps them."
    return note
