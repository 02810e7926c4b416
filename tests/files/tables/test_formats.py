"""One table, saved in every way that people save it."""

import csv
import gzip
import io
import json
import zipfile
from pathlib import Path

import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from viz_attn import InputError, read_table

TEXTS = [
    "Great, really great; go and see it",
    "The café was naïve and it’s dull",
    "NA",
    'She said "no" twice',
    "A fine evening out.\nWe went back twice",
    '"Never again" is what I said',
]
LABELS = ["good", "bad"] * 3
ROWS = [["text", "label"], *map(list, zip(TEXTS, LABELS, strict=True))]


def written(rows=ROWS, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return stream.getvalue()


def workbook(**sheets):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(number, 0, row)
    return stream.getvalue()


def zipped(text):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("table.csv", text)
    return stream.getvalue()


@pytest.fixture
def read(tmp_path):
    def read_(content, **options):
        path = tmp_path / "table.dat"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read_


RECORDS = [{"id": i, "text": text, "label": label} for i, (text, label) in enumerate(ROWS[1:])]
SAVED = {
    "plain": written(),
    "semicolons": written(delimiter=";"),
    "tabs": written(delimiter="\t"),
    "all quoted": written(quoting=csv.QUOTE_ALL),
    "crlf and a bom": written().replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": written().replace("\n", "\r"),
    "windows-1252": written().encode("cp1252"),
    "utf-16": written(delimiter="\t").encode("utf-16"),
    "utf-16 without a mark": written().encode("utf-16-le"),
    "gzip": gzip.compress(written().encode()),
    "title": "Reviews, as of May\n\n" + written(delimiter=";"),
    "export details": "Exported,2024-05-01\nBy,the shop\n" + written(),
    "sep line": "sep=;\n" + written(delimiter=";"),
    "no header": written(ROWS[1:]),
    "unknown names": written([["v1", "v2"], *ROWS[1:]]),
    "title and unknown names": written([["Survey", ""], ["How was it?", "Mood"], *ROWS[1:]]),
    "pandas index": written([["", "a", "b"], *([i, *row] for i, row in enumerate(ROWS[1:]))]),
    "empty rows and columns": written(r for a, b in ROWS for r in (["", a, "", b, ""], [""] * 5)),
    "two files joined": written(ROWS[:4]) + written([ROWS[0], *ROWS[4:]]),
    "json lines": "\n".join(map(json.dumps, RECORDS)),
    "json list": json.dumps(RECORDS, indent=2),
    "excel": workbook(Notes=[["Read me"]], Data=[["Reviews"], [], *ROWS]),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_table(read, way):
    table = read(SAVED[way])
    assert (table.texts, table.labels) == (TEXTS, LABELS)


def test_chinese_as_excel_saves_it(read):
    rows = [["评论", "标签"], ["房间很干净，下次还来", "好"], ["太吵了，没睡着", "差"]]
    table = read(written(rows).encode("gb18030"))
    assert (table.texts, table.labels) == ([rows[1][0], rows[2][0]], ["好", "差"])
    assert "GB18030" in table.notes[0]


def test_an_encoding_can_be_named(read):
    data = "text,label\nОчень хорошо,да\nПлохо,нет\n".encode("cp1251")
    assert read(data, encoding="cp1251").texts == ["Очень хорошо", "Плохо"]
    with pytest.raises(InputError, match="not utf-8 text"):
        read(data, encoding="utf-8")
    with pytest.raises(InputError, match="no encoding 'latin-99'"):
        read(data, encoding="latin-99")


def test_quotes_in_an_unquoted_tsv_are_text(read):
    texts = ['"Opens here', "and", 'closes here"', '"Whole"', 'A 5" screen']
    table = read("label\ttext\n" + "".join(f"a\t{text}\n" for text in texts))
    assert table.texts == texts


def test_a_quote_that_never_closes_swallows_no_rows(read):
    table = read('label,text\na,"Never closed\nb,Next row\na,"Fine, this one"\n')
    assert table.texts == ['"Never closed', "Next row", "Fine, this one"]
    assert table.notes == ("1 row had quotes that don't pair up, which were kept as text: row 2.",)


def test_a_space_after_each_comma(read):
    table = read('label, text\na, "Good, very good"\nb, Quite bad\n')
    assert table.texts == ["Good, very good", "Quite bad"]


def test_one_text_a_line_keeps_its_commas(read):
    lines = ["Well, it was fine.", "No commas here.", 'One, two, "three" times.', "Yes, go."]
    table = read("\n".join(lines))
    assert (table.texts, table.labels, table.notes) == (lines, None, ())
    assert read("text\nWell, yes\nOh, no\n").texts == ["Well, yes", "Oh, no"]


def test_excel_numbers_and_sheets(read):
    book = workbook(First=[["text", "label"], ["So good", 1], ["So bad", 0]], Second=ROWS)
    assert read(book, sheet="first").labels == ["1", "0"]
    assert read(book).notes == ("Its longest sheet, “Second”, was read, and not “First”.",)
    with pytest.raises(InputError, match="no sheet 'Third'"):
        read(book, sheet="Third")


@pytest.mark.parametrize("name", ["xlwt.xls", "odfpy.ods"])
def test_older_and_open_workbooks(read, name):
    """Each was written by the library that it is named after: ROWS, and a sheet of numbers."""
    book = Path(__file__).with_name(name).read_bytes()
    table = read(book)
    assert (table.texts, table.labels, table.rows) == (TEXTS, LABELS, [2, 3, 4, 5, 6, 7])
    assert read(book, sheet="numbers").labels == ["1", "0"]
    with pytest.raises(InputError, match="damaged"):
        read(book[: len(book) // 2])


def test_half_an_emoji_in_json_is_replaced_and_counted(read):
    table = read('{"text": "cut \\ud83d"}\n{"text": "whole \\ud83d\\ude00"}')
    assert table.texts == ["cut ?", "whole 😀"]
    assert table.notes[0].startswith("1 row had half of a character")


REFUSED = {
    "is empty": b"",
    "is not a table": b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4,
    "is not a table. Give": b"%PDF-1.7\nsome words\n",
    "unpack it": zipped(written()),
    "is a web page": b"<!DOCTYPE html><p>Not found",
    "damaged or cut off": gzip.compress(written().encode())[:-20],
    "is damaged, needs a password": b"\xd0\xcf\x11\xe0" + bytes(600),
    "line 2 of": b'{"text": "a"}\n{"text": "b',
    "no rows below": b"text,label\n",
    "20,001 cells, and a table may have 16,384": b"a," * 20_000,
    "from row 2 on, open a quote": b"text,label\n" + b'x","\n' * 5_000,
    "no column of texts": b"x,y\n1,2\n3,4\n",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_is_no_table_is_refused_with_its_cause(read, cause):
    with pytest.raises(InputError, match=cause):
        read(REFUSED[cause])


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="can't be read: No such file"):
        read_table(tmp_path / "nothing.csv")


@pytest.mark.parametrize(
    ("setting", "most", "content"),
    [
        ("TABLE_ROWS", 5, written()),
        ("TABLE_ROWS", 5, written(ROWS[1:] * 20)),
        ("TABLE_CELLS", 5, written()),
        ("TABLE_CELLS", 1000, workbook(Data={0: ROWS[0], 5000: ["stray"]})),
        ("TABLE_CELLS", 1000, written([ROWS[0] + [*"abcdefgh"] * 10, *ROWS[1:] * 5])),
        ("TABLE_CELLS", 1000, written() + "\n" * 2000),
        ("UPLOAD_MB", 1, gzip.compress(b"a,b\n" * 300_000)),
    ],
    ids=["rows", "many rows", "cells", "stray cell", "wide header", "empty lines", "gzip"],
)
def test_past_a_limit(read, monkeypatch, setting, most, content):
    monkeypatch.setenv(f"VIZ_ATTN_MAX_{setting}", str(most))
    with pytest.raises(InputError, match=f"more than {most:,} .* VIZ_ATTN_MAX_{setting}"):
        read(content)


def test_exactly_the_limit_is_read(read, monkeypatch):
    monkeypatch.setenv("VIZ_ATTN_MAX_TABLE_ROWS", "6")
    assert len(read(written())) == 6


REUSING = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100)
PIECES = st.sampled_from([*"ab ,;\t|\"'\\\né好😀=", "NA", "word "])
WRITING = st.lists(PIECES, max_size=12).map(lambda pieces: "".join(pieces).strip())


@REUSING
@given(
    st.lists(st.tuples(WRITING, st.sampled_from(["yes", "no", ""])), max_size=8),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_what_a_writer_wrote_is_read_or_accounted_for(read, rows, separator, quoting, encoding):
    rows = [*rows, ("The last one", "yes")]
    table = read(written([ROWS[0], *rows], delimiter=separator, quoting=quoting).encode(encoding))
    assert list(zip(table.texts, table.labels, strict=True)) == [row for row in rows if all(row)]
    numbers = table.rows + [number for each in table.skipped.values() for number in each]
    assert sorted(numbers) == list(range(2, len(rows) + 2))


@REUSING
@given(st.binary(max_size=60) | st.lists(PIECES | st.sampled_from("{}[]:1\0")).map("".join))
def test_any_bytes_give_texts_or_a_message(read, content):
    try:
        table = read(content)
    except InputError as error:
        assert "table.dat" in str(error) or "column" in str(error)
    else:
        assert table.texts and all(table.texts)
