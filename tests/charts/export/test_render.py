import io
from xml.etree import ElementTree

import numpy as np
import pypdfium2
import pytest
from PIL import Image

from viz_attn import AttentionMaps, InputError
from viz_attn.charts.export import marks, render

SCRIPTS = [
    "好",
    "坏",
    "한",
    "😀",
    "😡",
    "👨‍👩‍👧",
    "❤️",
    "好😀₁a",
    "坏😀₁a",
    "שלום",
    "مرحبا",
    "ไทย",
    "↵",
]
LACKING = "ཀ"
PITCH = 60


@pytest.mark.parametrize("kind", ["png", "pdf"])
def test_every_script_is_drawn_on_a_machine_with_no_fonts(kind, tmp_path, monkeypatch):
    (tmp_path / "fonts.conf").write_text(f"<fontconfig><dir>{tmp_path}</dir></fontconfig>")
    monkeypatch.setenv("FONTCONFIG_FILE", str(tmp_path / "fonts.conf"))
    labels = [*SCRIPTS, LACKING]
    rows = [marks.label(text, (i + 0.5) * PITCH, 15) for i, text in enumerate(labels)]
    made = render.render(marks.sheet(marks.texts(rows, 14), PITCH * len(labels), 30), kind)
    if kind == "pdf":
        [page] = pypdfium2.PdfDocument(made)
        written = "".join(page.get_textpage().get_text_range().split())
        assert [text for text in ["好", "😡", "nofontforU+0F40"] if text not in written] == []
        image = page.render(scale=3).to_pil()
    else:
        image = Image.open(io.BytesIO(made))
        assert image.convert("RGBA").getpixel((0, 0)) == (255, 255, 255, 255)
    pixels = np.asarray(image.convert("L"))[48:138, 48:]  # inside the margin, at three to one
    inks = [
        int((pixels[:, 3 * PITCH * i :][:, : 3 * PITCH] < 200).sum()) for i in range(len(labels))
    ]
    assert min(inks) > 50
    assert len(set(inks)) == len(inks)  # empty boxes would all be alike


def test_markup_and_control_characters_stay_text():
    tokens = ["<script>f()</script>", "]]>&amp;", "a\x01\x1b\ufffe", "'\"\\", "好😀"]
    maps = AttentionMaps.from_arrays(np.eye(5), tokens)
    root = ElementTree.fromstring(maps.figure(pin=(2, 0), name="<b>\x07").to_bytes("svg"))
    texts = ["".join(text.itertext()) for text in root.iter(f"{render.SVG}text")]
    assert {*tokens[:2], r"a\x01\x1b\ufffe", *tokens[3:]} <= {*texts}
    assert any(text.startswith(r"<b>\x07") for text in texts)
    assert not {"script", "b"} & {node.tag.split("}")[1] for node in root.iter()}


def test_a_chart_that_cannot_be_drawn_gets_a_message():
    with pytest.raises(InputError, match="could not be drawn"):
        render.render({"mark": "nonesuch"}, "svg")
