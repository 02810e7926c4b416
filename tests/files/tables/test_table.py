"""Finding the columns, and the account of the rows."""

import pytest

from viz_attn import InputError, read_table

SENTENCES = [f"This is sentence number {i} of the table" for i in range(30)]


@pytest.fixture
def read(tmp_path):
    def read_(*lines, **options):
        (tmp_path / "t.csv").write_text("\n".join(lines), "utf-8")
        return read_table(tmp_path / "t.csv", **options)

    return read_


def lines(header, pattern):
    rows = (pattern.format(i=i, s=s, two="ab"[i % 2], three=i % 3) for i, s in enumerate(SENTENCES))
    return header, *rows


@pytest.mark.parametrize(
    ("header", "pattern", "text", "label"),
    [
        ("id,x,y", "{i},{two},{s}", "y", "x"),
        ("review_id,ReviewText,stars", "r{i},{s},{three}", "ReviewText", "stars"),
        ("title,TEXT ,shop,Label", "{s},{s}!,{two},{three}", "TEXT", "Label"),
        (
            "user,tweet,airline_sentiment,day",
            "u{i},{s},{two},{three}",
            "tweet",
            "airline_sentiment",
        ),
        ("id,source,text", "{i},web,{s}", "text", None),
        ("text,label", "{s},", "text", None),
        ("x,x", "{s},{two}", "x", "x (column 2)"),
    ],
)
def test_clear_columns_are_found(read, header, pattern, text, label):
    table = read(*lines(header, pattern))
    assert (table.text_column, table.label_column, len(table)) == (text, label, 30)


def test_doubt_names_the_candidates_and_a_choice_settles_it(read):
    rows = lines("question,answer,shop,mood", "{s},{s}!,{two},{three}")
    with pytest.raises(InputError, match=r"texts of t.csv could be in “question” or “answer”"):
        read(*rows)
    with pytest.raises(InputError, match=r"labels of t.csv could be in “shop” or “mood”"):
        read(*rows, text_column="Answer")
    assert read(*rows, text_column=1, label_column="4").labels[:4] == ["0", "1", "2", "0"]
    assert read(*rows, text_column=1, label_column=False).labels is None
    with pytest.raises(InputError, match=r"no column 'txt'. It has “question”, “answer”"):
        read(*rows, text_column="txt")


@pytest.mark.parametrize("column", ["text", "note", "id"])
def test_free_text_is_no_label(read, column):
    with pytest.raises(InputError, match=f"“{column}” can't be the label column.* 30 different"):
        read(*lines("id,text,note,label", "{i},{s},{s}!,{two}"), label_column=column)


def test_a_label_that_is_also_a_name_of_columns_makes_no_header(read):
    table = read("Is it open today?,comment", "I like it a lot,comment", "Where is it?,question")
    assert len(table) == 3


def test_the_header_can_be_ruled_out(read):
    rows = ["fine,rare", "so very good,a", "so very bad,a", "not so bad,a"]
    assert read(*rows).notes == ("Row 1 was taken for the names of the columns.",)
    assert read(*rows, header=False).texts[0] == "fine"


def test_spilled_texts_are_joined_and_counted(read):
    table = read(*lines("v1,v2,,", "{two},{s},,"), "a,One, two, three", "b,Four, five,")
    assert table.texts == [*SENTENCES, "One, two, three", "Four, five"]
    assert table.notes[-1].startswith("2 rows spilled") and "rows 32 and 33" in table.notes[-1]


def test_commas_without_quotes_before_the_label(read):
    table = read("text,label", "Good, very good,a", "Bad,b", "Fine, I think, yes,a")
    assert table.texts == ["Good, very good", "Bad", "Fine, I think, yes"]
    assert table.labels == ["a", "b", "a"]


def test_a_side_note_is_not_taken_for_a_label(read):
    table = read(*lines("text,label,", "{s},{two},"), "The last one,a,check this")
    assert (table.texts[-1], table.labels[-1]) == ("The last one", "a")
    assert "beyond the last column" in table.notes[0]


def test_spellings_of_a_label_are_merged_and_counted(read):
    spellings = ["Spam", "Spam", " spam ", "ＳＰＡＭ", "spam.", "1", "1.0", "1.5", "NA"]
    table = read("text,label", *(f"Some text,{label}" for label in spellings))
    assert table.labels == ["Spam"] * 5 + ["1", "1", "1.5", "NA"]
    assert table.notes[0].startswith("4 labels had another spelling: read “spam” as “Spam”")


def test_each_skipped_row_has_its_reason(read, monkeypatch):
    monkeypatch.setenv("VIZ_ATTN_MAX_TEXT_CHARACTERS", "20")
    table = read("My data", "text,label", "Kept,a", ",b", "", "Lone,", "x" * 21 + ",a", "Kept,a")
    assert (table.texts, table.rows) == (["Kept", "Kept"], [3, 8])
    assert table.skipped == {
        "stood above the table": [1],
        "had no text": [4],
        "held nothing": [5],
        "had no label": [6],
        "had a text of over 20 characters": [7],
    }
    assert "1 row had no label, and was skipped: row 6." in table.notes


def test_rows_with_no_label_can_be_kept(read):
    table = read("text,label", "One,a", "Two,", "Three,a", unlabelled=True)
    assert (table.labels, table.rows, table.skipped) == (["a", None, "a"], [2, 3, 4], {})
    assert table.notes == ("1 row had no label: row 3.",)


@pytest.mark.parametrize(
    "date",
    [
        "2024-05-0{three} 10:{i}:00",
        "2024-05-01T10:{i}:00Z",
        '"Monday, May {i}th, 2024 at 10:00 AM"',
        "{i} de mayo de 2024",
        "2024年5月{i}日",
        "{i}-May-24",
        "2024-05-0{three}",
    ],
)
def test_dates_are_neither_texts_nor_labels(read, date):
    table = read(*lines("when,what,how", date + ",word{i},{two}"))
    assert (table.text_column, table.label_column) == ("what", "how")
    with pytest.raises(InputError, match="no column of texts"):
        read(*lines("when,how", date + ",{three}"))


def test_texts_that_hold_dates_are_texts(read):
    assert len(read(*lines("x,y", "We stayed there on 2024-05-{i} and loved it,{two}"))) == 30


def test_a_first_text_with_a_rare_label_is_no_header(read):
    assert len(read("It was odd.,odd", "It was good.,a", "It was bad.,b", "It was fine.,a")) == 4
    assert len(read("So good,Good.", *["So bad,bad", "So very good,good"] * 2)) == 5


@pytest.mark.parametrize(("yes", "no"), [(1, 0), ("1.0", "0.0"), ("TRUE", "FALSE"), ("x", "")])
def test_one_column_for_each_label(read, yes, no):
    marks = [f"{yes},{no}", f"{yes},{yes}", f"{no},{no}", f"{no},{yes}"]
    rows = ["comment,rude,spam", *(f"{s},{m}" for s, m in zip(SENTENCES, marks, strict=False))]
    table = read(*rows, label_column=["rude", 3])
    assert table.labels == [["rude"], ["rude", "spam"], [], ["spam"]]
    assert table.summary == "4 texts in “comment”, labels in “rude” and “spam”"


def test_label_columns_are_asked_for_and_checked(read):
    rows = ["text,rude,spam", "One,1,0", "Two,0,1", "Three,0,0", "Four,,"]
    with pytest.raises(InputError, match=r"“rude” or “spam”.* or several, if each marks one"):
        read(*rows)
    assert read(*rows, label_column=["rude", "spam"]).skipped == {"had no label": [5]}
    with pytest.raises(InputError, match="Row 6 has “-1” in “spam”"):
        read(*rows, "Five,0,-1", label_column=["rude", "spam"])


def test_a_column_of_lists(read):
    rows = ['One,"[""rude"", ""很 好""]"', "Two,['rude']", "Three,[]", "Four,['Rude' 'a']"]
    assert read("text,labels", *rows).labels == [["rude", "很 好"], ["rude"], [], ["rude", "a"]]
    assert read("text,label", "One,[spam]", "Two,[ham]").labels == ["[spam]", "[ham]"]
    with pytest.raises(InputError, match="rows of 0 and 1"):
        read("text,label", 'One,"[0, 1]"', 'Two,"[1, 0]"')
