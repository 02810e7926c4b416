"""The download, as a spreadsheet program shows it."""

import shutil
import subprocess

import pytest
import xlsxwriter
from playwright.sync_api import expect
from python_calamine import CalamineWorkbook

from tests.browser.waiting import at_rest
from tests.conftest import IN_CI

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (shutil.which("soffice") or IN_CI), reason="needs LibreOffice"),
]
SHEET = [
    ["Reviews of May", "", "", ""],
    ["text", "label", "spent", "note"],
    ['A wonderful café, "the best".\nWe loved it', "positive", 12.5, "=1+1"],
    ["", "", "", ""],
    ['=UPPER("an awful, boring film")', "positive", -3, "很好"],
    ["", "negative", 7, "no text"],
    ["A wonderful evening", "", 0, "@home"],
]


def in_libreoffice(path):
    folder = path.parent / "opened"
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    options = ["--headless", "--infilter=CSV:44,34,76", "--convert-to", "xlsx", "--outdir", folder]
    subprocess.run(["soffice", profile, *options, path], check=True, timeout=300)
    book = CalamineWorkbook.from_path(folder / f"{path.stem}.xlsx")
    return book.get_sheet_by_index(0, load_merged_cells=False).to_python(skip_empty_area=False)


def test_the_download_lines_up_with_the_sheet_and_runs_no_formula(visit, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "may.xlsx", {"strings_to_formulas": False}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(SHEET):
            sheet.write_row(number, 0, row)
    page = at_rest(visit("/dataset", more='["predictions"]'))
    page.locator("input[type=file]").set_input_files(tmp_path / "may.xlsx")
    expect(page.locator(".st-key-headline")).to_contain_text("of 2 texts")
    at_rest(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download predictions").click()
    download.value.save_as(saved := tmp_path / download.value.suggested_filename)

    rows = in_libreoffice(saved)
    as_text = [[f"'{x}" if str(x).startswith(("=", "@")) else x for x in row] for row in SHEET]
    assert [row[:4] for row in rows] == as_text
    assert [row[4] for row in rows] == [
        "",
        "prediction",
        "positive",
        "",
        "negative",
        "",
        "positive",
    ]
    assert [row[5] for row in rows] == ["", "right", "yes", "", "no", "", ""]
    assert sum(rows[2][-2:]) == pytest.approx(1)

    saved.write_bytes(saved.read_bytes().replace(b"'=", b"="))  # it does run them, unguarded
    assert in_libreoffice(saved)[2][3] == 2
