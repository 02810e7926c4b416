from pathlib import Path

import numpy as np
import pytest

from viz_attn import Evaluation
from viz_attn.charts import dataset
from viz_attn.charts.export.dataset import confusion_figure

NAMES = [
    f"Complaint about the {what}"
    for what in ["delivery", "billing", "staff", "app", "price", "food"]
]


def evaluation(count):
    rows = np.arange(count)
    return Evaluation(tuple(NAMES[:count]), rows, np.eye(count), rows, rows < 0, {}, 0, ())


def test_an_export_has_whole_class_names():
    chart = str(confusion_figure(evaluation(3)).chart())
    assert [chart.count(name) for name in NAMES[:3]] == [2, 2, 2]


@pytest.mark.parametrize("count", [2, 4, 6])
def test_the_screen_has_whole_class_names(browser, count):
    page = browser.new_page(viewport={"width": 390, "height": 800})
    style = Path(dataset.__file__).with_suffix(".css").read_text()
    html = dataset.confusion(evaluation(count), None)
    page.set_content(f'<style>{style}</style><div class="va-picks">{html}</div>')
    cut = "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).length"
    assert page.locator("th[scope]").all_inner_texts() == NAMES[:count] * 2
    assert page.locator("th, th span").evaluate_all(cut) == 0
    page.close()
