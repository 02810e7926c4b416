"""Reading the heatmaps on a page."""

import numpy as np

SHEET = ".st-key-{} .sheet"
VALUES = """async (root, rows) => {
  while (!root.sheet?.picture || (rows && root.sheet.sides[0].length !== rows)) {
    await new Promise((resume) => setTimeout(resume, 50));
  }
  const { map: { values, levels, keyed }, sides } = root.sheet;
  const striped = (at) => keyed[65535 - levels[at]]?.pattern;
  const cell = (at) => (striped(at) ? null : values[at]);
  return sides[0].map((_, i) => sides[1].map((_, j) => cell(i * sides[1].length + j)));
}"""


def sheet(page, key):
    return page.locator(SHEET.format(key))


def drawn(page, key, rows=0):
    """A heatmap's values once it has so many rows, with NaN where a cell is striped."""
    return np.array(sheet(page, key).evaluate(VALUES, rows), float)


def spot(figure, row, column):
    """The middle of a cell, as a `position` in the figure's stage."""
    figure.locator(".legend span").first.wait_for()
    marks = "(root, cell) => root.sheet.picture.marks(cell).pin"
    x, y, wide, tall = figure.evaluate(marks, [row, column])
    return {"x": x + wide / 2, "y": y + tall / 2}


def click(page, key, row, column):
    figure = sheet(page, key)
    figure.locator(".stage").click(position=spot(figure, row, column))
