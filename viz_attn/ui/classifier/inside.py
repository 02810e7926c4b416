"""The diagram of the model at work on the visitor's text."""

from pathlib import Path

from viz_attn.charts import diagram
from viz_attn.explain.study import Study
from viz_attn.ui.assets import component
from viz_attn.ui.memory import remembered

STYLE = Path(diagram.__file__).with_suffix(".css").read_text("utf-8")
INSIDE = component(Path(__file__), f'<style>{STYLE}</style><div class="inside"></div>')


def show_diagram(study: Study) -> None:
    def draw() -> str:
        return diagram.diagram(study.explanation, study.model.stages(study.whole[0]))

    INSIDE(key="inside", data={"html": remembered("diagram", study, draw)})
