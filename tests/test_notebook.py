from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from playwright.sync_api import expect

NOTEBOOK = Path(__file__).parents[1] / "examples" / "tour.ipynb"


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    folder, notebook = tmp_path_factory.mktemp("notebook"), nbformat.read(NOTEBOOK, 4)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(NOTEBOOK.parents[1]))
        NotebookClient(notebook, timeout=600, startup_timeout=300).execute(cwd=str(folder))
    assert (folder / "words.pdf").read_bytes().startswith(b"%PDF")
    results = [out for cell in notebook.cells for out in cell.get("outputs", ()) if "data" in out]
    return [out.data.get("text/html") or out.data.get("image/svg+xml") for out in results]


@pytest.mark.slow
def test_every_cell_of_the_example_ends_in_a_picture(outputs):
    kinds = [output.split(">")[0].split()[0] for output in outputs]
    assert kinds == ["<style", "<style", "<iframe", "<svg", "<iframe"]


@pytest.mark.slow
def test_outputs_work_side_by_side_with_no_network(browser, outputs):
    with browser.new_context(offline=True) as context:
        page, problems = context.new_page(), []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: problems.append(request.url))
        page.set_content("".join(outputs))

        first, second = page.locator("form").all()
        second.get_by_text("Leave-one-out", exact=True).click()
        expect(second.locator(".va-leave_one_out")).to_be_visible()
        expect(first.locator(".va-attention")).to_be_visible()

        heads, tensors = (frame.content_frame for frame in page.locator("iframe").all())
        heads.get_by_role("radio", name="Layer 0, head 3").click()
        expect(heads.locator(".title")).to_have_text("Layer 0, head 3")
        expect(tensors.locator(".attends p")).to_have_text("Attention is all you need")
        expect(tensors.get_by_role("radio")).to_have_count(4)
    assert not problems
