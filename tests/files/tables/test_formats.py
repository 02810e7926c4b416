"""One table, saved in every way that people save it."""

import csv
import gzip
import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import viz_attn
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


def parquet(columns, **metadata):
    stream = io.BytesIO()
    pq.write_table(pa.table(columns, metadata=metadata), stream)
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
    "a title like a header": "Reviews,May\n" + written(),
    "sep line": "sep=;\n" + written(delimiter=";"),
    "no header": written(ROWS[1:]),
    "unknown names": written([["v1", "v2"], *ROWS[1:]]),
    "title and unknown names": written([["Survey", ""], ["How was it?", "Mood"], *ROWS[1:]]),
    "pandas index": written([["", "a", "b"], *([i, *row] for i, row in enumerate(ROWS[1:]))]),
    "empty rows and columns": written(r for a, b in ROWS for r in (["", a, "", b, ""], [""] * 5)),
    "two files joined": written(ROWS[:4]) + written([ROWS[0], *ROWS[4:]]),
    "json lines": "\n".join(map(json.dumps, RECORDS)),
    "json list": json.dumps(RECORDS, indent=2),
    "json splits": json.dumps({"dev": RECORDS[:2], "version": 2, "train": RECORDS}),
    "json splits of lists": json.dumps({"dev": ROWS[1:3], "train": ROWS[1:]}, indent=1),
    "json lists under a header": json.dumps(ROWS),
    "json lines of lists": "\n".join(map(json.dumps, ROWS[1:])),
    "json columns": json.dumps({"text": TEXTS, "label": LABELS}),
    "pandas json": json.dumps({"x": dict(enumerate(TEXTS)), "y": dict(enumerate(LABELS))}),
    "pandas split": json.dumps({"columns": ROWS[0], "index": [*range(6)], "data": ROWS[1:]}),
    "parquet": parquet({"text": TEXTS, "label": LABELS, "photo": [b"\x89PNG\0"] * 6}),
    "parquet of class numbers": parquet(
        {"text": TEXTS, "label": [1, 0] * 3},
        huggingface=json.dumps(
            {"info": {"features": {"label": {"names": ["bad", "good"], "_type": "ClassLabel"}}}}
        ),
    ),
    "a header with a full stop": written([["Say how it was.", "Mood"], *ROWS[1:]]),
    "a long question": written([["Tell us all about it! " * 9, "Mood"], *ROWS[1:]]),
    "dates": written([["Mon Apr 06 22:19:45 PDT 2009", *row] for row in ROWS[1:]]),
    "excel": workbook(Notes=[["Read me"]], Data=[["Reviews"], [], *ROWS]),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_table(read, way):
    table = read(SAVED[way])
    assert (table.texts, table.labels) == (TEXTS, LABELS)


LEGACY = {
    "gb18030": ["没有热水，房间很干净，下次还来", "太吵了，没睡着"],
    "big5": ["房間很乾淨，下次還會再來", "太吵了，整晚都沒睡著"],
    "cp949": ["정말 재미있는 영화였습니다", "시간이 아까웠어요. 추천하지 않습니다"],
    "cp932": ["とても面白い映画でした", "時間の無駄でした。おすすめしません"],
    "cp1250": ["Świetny film, gorąco polecam każdemu", "Szkoda czasu, był nudny i za długi"],
    "cp1251": ["Очень хороший фильм, всем советую", "Скучно и слишком долго"],
    "cp1252": ["Un très bon film, à voir cet été", "C’était long et ça m’a déçu"],
    "cp1254": ["Çok güzel bir filmdi, bayıldım", "Sıkıcı ve değersiz, hiç beğenmedim, boş iş"],
}


@pytest.mark.parametrize("encoding", LEGACY)
@pytest.mark.parametrize("before", [0, 10_000], ids=["small", "after much ASCII"])
def test_each_language_as_excel_saves_it(read, encoding, before):
    texts = ["Nothing but plain letters"] * before + LEGACY[encoding]
    table = read(written([ROWS[0], *([text, "a"] for text in texts)]).encode(encoding))
    assert table.texts[before:] == LEGACY[encoding]
    assert table.notes[0].startswith("It was read as")


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("text\nIt’s good\r\nCaf".encode() + b"\xe9 \xe0 la cr\xe8me\n", 3),
        (b"text\nCaf\xe9\n" + "It’s good\nIt’s bad\n".encode(), 2),
        ("text\nCaf".encode("utf-8-sig") + b"\xe9\n", 2),
        ("text\nGood\nCaf".encode("utf-16") + b"\xe9", 3),
    ],
)
def test_a_bad_byte_in_unicode_is_named_by_its_line(read, content, line):
    with pytest.raises(InputError, match=f"Line {line} of table.dat is not utf-.* after “Caf”"):
        read(content)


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


JAWS = ['"Jaws is great', "Fine, I suppose", 'Too small at 50"', "A dull one", "A good one"]


@pytest.mark.parametrize("pattern", ["{label},{text}", "{text};{label}", "{id},{text}"])
def test_two_stray_quotes_swallow_no_rows(read, pattern):
    rows = [pattern.format(text=text, label="ab"[i % 2], id=i) for i, text in enumerate(JAWS)]
    table = read("\n".join([pattern.format(text="text", label="label", id="id"), *rows]))
    assert (table.texts, table.rows) == (JAWS, [2, 3, 4, 5, 6])
    assert "quotes that don't pair up, which were kept as text: rows 2 and 4." in table.notes[0]


def test_lines_that_could_be_one_text_or_several_get_a_note(read):
    table = read("\n".join(["text", *JAWS]))
    assert table.texts[0] == "Jaws is great\nFine, I suppose\nToo small at 50"
    assert "several lines between two quotes, which were read as one text: row 2" in table.notes[0]


def test_a_text_of_several_lines_with_commas_stays_whole(read):
    texts = ["Dear all, hello\nand, goodbye", "Short", "Long"]
    assert read(written([ROWS[0], *zip(texts, "aba", strict=True)])).texts == texts


def test_reading_leaves_the_csv_modules_limit_alone(read):
    check = "import csv, viz_attn; assert csv.field_size_limit() == 131_072"
    subprocess.run([sys.executable, "-c", check], check=True)
    table = read(written([*ROWS, ["long, " * 40_000, "bad"]]))
    assert table.skipped == {"had a text of over 100,000 characters": [8]}
    assert csv.field_size_limit() == 131_072


LINES = [text.replace("\n", " ") for text in [*TEXTS[:5], "Write to me@example.org, @you"]]
TAGS = ["{text}@{label}", "{text} @ {label}", "__label__{label} {text}", "{text}\t__label__{label}"]


@pytest.mark.parametrize("pattern", TAGS)
@pytest.mark.parametrize(
    "save",
    [
        lambda lines: "\r\n".join(lines).encode("cp1252"),
        lambda lines: written([line] for line in lines),
        lambda lines: workbook(Sheet=[[line] for line in lines]),
    ],
    ids=["as typed", "quoted by a spreadsheet", "excel"],
)
def test_lines_that_carry_their_labels(read, pattern, save):
    table = read(
        save([pattern.format(text=a, label=b) for a, b in zip(LINES, LABELS, strict=True)])
    )
    assert (table.texts, table.labels, table.rows) == (LINES, LABELS, [1, 2, 3, 4, 5, 6])


@pytest.mark.parametrize("end", ["to me@example.org", "to @united", "@ home", "and,@bob"])
def test_addresses_and_mentions_are_no_labels(read, end):
    lines = [f"Text number {i} went {end}" for i in range(9)]
    assert read("\n".join(["text", *lines])).texts == lines


@pytest.mark.parametrize("header", ["", "text\n", "Sentence@Sentiment\n"])
def test_tagged_lines_have_a_header_only_if_it_is_plain(read, header):
    table = read(header + "So it is@odd\n" + "So good@good\nSo bad@bad\n" * 6)
    assert table.labels == ["odd", *["good", "bad"] * 6]


def test_prices_are_no_labels(read):
    texts = [f"Buy some @ {100 + i % 2}" for i in range(9)]
    assert read(written([["label", "text"], *(["a", text] for text in texts)])).texts == texts


def test_fasttext_with_several_labels(read):
    table = read("__label__a __label__b Both of them\n__label__b , Only one\nNone at all\n")
    assert (table.texts, table.labels) == (["Both of them", "Only one"], [["a", "b"], ["b"]])


def test_a_split_can_be_named(read):
    assert read(SAVED["json splits"]).notes == (
        "Its longest split, “train”, was read, and not “dev”.",
    )
    assert read(SAVED["json splits"], sheet="dev").texts == TEXTS[:2]
    with pytest.raises(InputError, match=r"no sheet 'test'. Choose “train” or “dev”"):
        read(SAVED["json splits"], sheet="test")
    assert read('{"text": "One record", "spans": [[0, 3], [4, 9]]}').texts == ["One record"]


def test_a_hidden_sheet_is_read_only_by_name(read):
    with xlsxwriter.Workbook(stream := io.BytesIO()) as book:
        book.add_worksheet("Shown").write_column(0, 0, ["text", *TEXTS[:2]])
        (hidden := book.add_worksheet("Old")).write_column(0, 0, ["text", *TEXTS])
        hidden.hide()
    table = read(stream.getvalue())
    assert (table.texts, table.notes) == (TEXTS[:2], ())
    assert read(stream.getvalue(), sheet="old").texts == TEXTS


@pytest.mark.parametrize(
    ("save", "gap"),
    [(lambda rows: workbook(A=rows), []), (lambda rows: workbook(A=rows), [""]), (written, [""])],
)
def test_a_tally_beside_the_table_stays_out_of_its_texts(read, save, gap):
    tally = [["", ""], ["good", 3], ["bad", 3], *[["", ""]] * 4]
    table = read(save([[b, a, *gap, *more] for (a, b), more in zip(ROWS, tally, strict=True)]))
    assert (table.texts, table.labels) == (TEXTS, LABELS)


def test_a_merged_label_holds_for_all_its_rows(read):
    with xlsxwriter.Workbook(stream := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for cells, value in {"A1:B1": "Reviews", "B3:B6": "good", "B7:B9": "bad"}.items():
            sheet.merge_range(cells, value)
        sheet.write_column("A2", ["text", *TEXTS])
        sheet.write("B2", "label")
    for content in (stream.getvalue(), Path(__file__).with_name("merged.ods").read_bytes()):
        table = read(content)  # the second is the first, as LibreOffice saves it
        assert (table.texts, table.labels) == (TEXTS, ["good"] * 4 + ["bad"] * 2)


def test_a_header_merged_over_two_rows(read):
    with xlsxwriter.Workbook(stream := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:A2", "Text")
        sheet.merge_range("B1:C1", "Labels")
        for number, row in enumerate([["rude", "spam"], [1, 0], [0, 1]], 1):
            sheet.write_row(number, 1, row)
        sheet.write_column("A3", TEXTS[:2])
    table = read(stream.getvalue(), label_column=["rude", "spam"])
    assert (table.texts, table.labels) == (TEXTS[:2], [["rude"], ["spam"]])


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
    "it is damaged": SAVED["parquet"][:-20],
    "Row 2 of table.dat is not an object": b'{"text": "a"}\n["b"]',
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
        ("TABLE_ROWS", 5, SAVED["parquet"]),
        ("TABLE_CELLS", 5, SAVED["parquet"]),
        ("UPLOAD_MB", 1, parquet({"text": ["word " * 1000] * 300})),
        ("UPLOAD_MB", 1, gzip.compress(b"a,b\n" * 300_000)),
    ],
    ids=lambda value: value if value in ("TABLE_ROWS", "TABLE_CELLS", "UPLOAD_MB") else "",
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


@pytest.mark.parametrize("commas", [lambda row: 1, lambda row: 1 + row % 3])
def test_texts_that_all_have_unquoted_commas_are_read_whole(commas, tmp_path):
    texts = [f"Film number {row}" + ", but no" * commas(row) for row in range(40)]
    lines = [f"{['pos', 'neg'][row % 2]},{text}" for row, text in enumerate(texts)]
    (path := tmp_path / "t.csv").write_text("\n".join(["label,text", *lines]))
    assert viz_attn.read_table(path).texts == texts


def test_a_tally_below_the_table_is_no_text_and_no_class(tmp_path):
    lines = [f"Film number {row},{['pos', 'neg'][row % 2]}" for row in range(40)]
    tally = ["", "Total,40", "pos,20", "neg,20"]
    (path := tmp_path / "t.csv").write_text(
        "\n".join(["text,label", *lines[:-1], "", lines[-1], *tally])
    )
    table = viz_attn.read_table(path)
    assert (len(table), {*table.labels}) == (40, {"pos", "neg"})
    assert table.skipped["held a tally below the table"] == [44, 45, 46]
