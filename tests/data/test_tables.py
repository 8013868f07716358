import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from course_lib import data

SHAPES = {
    "sotu": (2988, 5),
    "korean_constitution": (130, 3),
    "penguins": (344, 8),
    "challenger": (23, 4),
    "seattle_weather": (1461, 3),
    "onegin_counts": (2, 3),
}
PENGUINS = data.load("penguins").head(12)
CLEAN = PENGUINS.to_csv(index=False)
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        file = tmp_path / "table.csv"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return data.read_table(file, **options)

    return read


@pytest.mark.parametrize("name", SHAPES)
def test_a_bundled_set_is_credited_and_reads_alike_both_ways(name):
    file = data.path(name)
    assert data.load(name).shape == SHAPES[name]
    assert_frame_equal(data.read_table(file), data.load(name))
    assert file.name in (file.parent / "SOURCES.md").read_text(encoding="utf-8")


def test_an_unknown_set_lists_the_known_ones():
    with pytest.raises(ValueError, match="challenger.*sotu.*read_table"):
        data.load("mine.csv")


FORMS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "semicolons": PENGUINS.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": PENGUINS.to_csv(index=False, decimal=","),
    "pipes": PENGUINS.to_csv(index=False, sep="|"),
    "spaces": PENGUINS.to_csv(index=False, sep=" ", na_rep="NA"),
    "unicode text": PENGUINS.to_csv(index=False, sep="\t").encode("utf-16"),
    "sep line": "sep=;\n" + PENGUINS.to_csv(index=False, sep=";"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,,,,,,\n"),
    "title": "Penguins, Palmer Station\n\n" + CLEAN,
    "padded title": "Penguins,,,,,,,\n,,,,,,,\n" + CLEAN,
    "trailing columns": CLEAN.replace("\n", ",,\n"),
    "trailing commas under the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "pandas row labels": PENGUINS.to_csv(),
    "dashes": PENGUINS.to_csv(index=False, na_rep="-"),
    "spreadsheet errors": PENGUINS.to_csv(index=False, na_rep="#DIV/0!"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_table(read, form):
    assert_frame_equal(read(FORMS[form]), PENGUINS)


@pytest.mark.parametrize(
    "encoding, names",
    [
        ("cp949", ["서울특별시", "부산광역시", "제주도"]),
        ("cp1252", ["Zürich", "São José", "Île Rêve"]),
        ("utf-8", ["Boë Bédâ-Tiçmôrä", "Rêve", "dry"]),
        ("utf-8", ["Лубе Тавага", "<script>", "$x$"]),
    ],
)
def test_encodings(read, encoding, names):
    text = "place,x\n" + "".join(f"{name},1.5\n" for name in names)
    assert list(read(text.encode(encoding))["place"]) == names


LONE_WORDS = {
    "cp1252": "Rêve ação AÇÃO Größe päättää süß déçu °C µm it’s a–b ½cup",
    "cp949": "물 가진 30일 A형 TV를 x축 ②국군의 ℃ 大韓民國 똠방각하",
}


@pytest.mark.parametrize(
    "encoding, word", [(e, word) for e, words in LONE_WORDS.items() for word in words.split()]
)
@pytest.mark.parametrize("rows", [1, 200])
def test_one_word_outside_ascii(read, encoding, word, rows):
    text = "place,x\n" + "the old town,2\n" * rows + f"{word},1.5\n"
    assert read(text.encode(encoding))["place"].iloc[-1] == word


def test_a_named_encoding(read):
    assert read("город,x\nОмск,1\n".encode("cp1251"), encoding="cp1251")["город"][0] == "Омск"


@pytest.mark.parametrize(
    "text, expected",
    [
        ("x\n1.5\n2\n", {"x": [1.5, 2]}),
        ("x\n1,5\n2,25\n", {"x": [1.5, 2.25]}),
        ("x\n1,5\n2\n-3,5\n", {"x": [1.5, 2, -3.5]}),
        ("39.1\n40.5\n", {0: [39.1, 40.5]}),
        ("0.9,0.1\n0.5,0.5\n", {0: [0.9, 0.5], 1: [0.1, 0.5]}),
        ("0,9;0,1\n0,5;0,5\n", {0: [0.9, 0.5], 1: [0.1, 0.5]}),
        ("9e-01 1e-01\n5e-01 5e-01\n", {0: [0.9, 0.5], 1: [0.1, 0.5]}),
        ("Adelie,39.1\nGentoo,46.1\n", {0: ["Adelie", "Gentoo"], 1: [39.1, 46.1]}),
        ("wet\ndry\nwet\n", {0: ["wet", "dry", "wet"]}),
        ("state\nwet\ndry\n", {"state": ["wet", "dry"]}),
        ("city\nNew York\nSan Jose\n", {"city": ["New York", "San Jose"]}),
        ("x,y\n1.234,2.345\n", {"x": [1.234], "y": [2.345]}),
        ("x;y\n1.234;0,5\n", {"x": [1234], "y": [0.5]}),
        ("x;y\n1,234;0,5\n", {"x": [1.234], "y": [0.5]}),
        ('x,y\n"1,234.5",−2\n', {"x": [1234.5], "y": [-2]}),
        ("x;y\n1\xa0234,5;2\n", {"x": [1234.5], "y": [2]}),
        ("code,x\nNA,1\nFR,2\n", {"code": ["NA", "FR"], "x": [1, 2]}),
        ("x,x\n1,2\n", {"x": [1], "x.1": [2]}),
        ('a,b\n"two\n\nlines",1\n', {"a": ["two\n\nlines"], "b": [1]}),
        ("id,tags\n1,a;b\n2,c;d\n", {"id": [1, 2], "tags": ["a;b", "c;d"]}),
    ],
)
def test_small_tables(read, text, expected):
    assert read(text).to_dict("list") == expected


def test_labels_under_an_empty_name_become_the_index(read):
    assert read(",wet,dry\nwet,.6,.4\ndry,.2,.8\n").loc["dry", "wet"] == 0.2


@pytest.mark.parametrize(
    "content, message",
    [
        ("x;y\n1;2\n1.234;3\n", r"line 3, column 'x': 1\.234.*decimal="),
        ('x,y\n"1,234",3\n', "line 2, column 'x': 1,234.*decimal="),
        ("39,1\n40,5\n", "two columns.*decimal commas"),
        ("land,2019,2020\nPeru,1.5,2.5\n", "line 1.*header=True"),
        ("0\n1.5\n2.5\n", "line 1.*header=True"),
        ("x,y\n1,2\n3,4,5\n6,7\n", "line 3 has 3 cells"),
        ("x,y\n1,2\n3\n6,7\n", "line 3 has 1 cells"),
        ('x,y\n1,"open\n2,shut\n', 'line 2 has a stray "'),
        ("x,y\nmm,g\n1.5,2\n3.5,4\n", "line 2 has 'mm'.*'x'"),
        ("x,y\n1.5,2\nabout 3,4\n5,6\n", "line 3 has 'about 3'"),
        ("x;y\n1.5;2\n3,5;4\n", r"\. or ,.*column 'x'"),
        ("name,x\na,1\nb,2\nTotal,3\n", r"line 4 \(Total\)"),
        ("x,y\n", "no rows"),
        ("", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not plain text"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_place(read, content, message):
    with pytest.raises(ValueError, match="table.csv: .*" + message):
        read(content)


def test_the_cures_that_the_errors_name(read):
    assert read("x;y\n1.234;3\n", decimal=".")["x"][0] == 1.234
    assert read("x;y\n1.234;3\n", decimal=",")["x"][0] == 1234
    assert list(read("0,1\n.5,.5\n", header=True)) == ["0", "1"]
    assert read("0,1\n.5,.5\n", header=False).shape == (2, 2)


def test_a_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent.csv"):
        data.read_table(tmp_path / "absent.csv")


def test_xlsx_with_a_title_and_a_margin(tmp_path):
    table = PENGUINS.assign(ratio=1.234, day=pd.Timestamp("2012-01-31"))
    with pd.ExcelWriter(tmp_path / "p.xlsx") as book:
        table.to_excel(book, sheet_name="birds", index=False, startrow=3, startcol=1)
        book.sheets["birds"]["B1"] = "Penguins"
    assert_frame_equal(data.read_table(tmp_path / "p.xlsx"), table.assign(day="2012-01-31"))


def test_a_sheet_of_notes_is_not_taken_for_the_table(tmp_path):
    with pd.ExcelWriter(tmp_path / "p.xlsx") as book:
        pd.DataFrame({"Notes": ["By me"]}).to_excel(book, sheet_name="notes", index=False)
        PENGUINS.to_excel(book, sheet_name="birds", index=False)
    with pytest.raises(ValueError, match="first sheet"):
        data.read_table(tmp_path / "p.xlsx")


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    seed=st.integers(0, 2**32),
    shape=st.tuples(st.integers(2, 6), st.integers(1, 4)),
    sep=st.sampled_from(",;\t"),
    decimal=st.sampled_from(".,"),
    header=st.booleans(),
)
def test_numbers_survive_any_dialect(tmp_path_factory, seed, shape, sep, decimal, header):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=shape) * 10.0 ** rng.integers(-6, 7)).add_prefix("x")
    file = tmp_path_factory.getbasetemp() / "dialect.csv"
    table.to_csv(file, sep=sep, decimal=decimal, header=header, index=False)
    if shape[1] == 1 and decimal == "," and sep != "," and not header:
        file.write_text("x\n" + file.read_text())  # without a name it could be two columns
    np.testing.assert_allclose(data.read_table(file), table, rtol=1e-11)


@pytest.mark.parametrize("read", [data.read_table, data.read_texts])
def test_a_huge_file_is_refused_before_it_is_read(read, tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(501_000_000)
    with pytest.raises(ValueError, match="huge.csv: this is 501 MB, and the limit is 500 MB"):
        read(tmp_path / "huge.csv")
