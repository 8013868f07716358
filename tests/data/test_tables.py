import re
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from course_lib import data

SHAPES = {
    "sotu": (2988, 5),
    "korean_constitution": (130, 4),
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
    "rows of commas": CLEAN.replace("\n", "\n,,,,,,,\n,,,,,,,\n"),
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
    "utf-8": "Rêve °C 물 키 大韓民國",
}


@pytest.mark.parametrize(
    "encoding, word", [(e, word) for e, words in LONE_WORDS.items() for word in words.split()]
)
@pytest.mark.parametrize("rows", [1, 200])
def test_one_word_outside_ascii(read, encoding, word, rows):
    text = "place,x\n" + "the old town,2\n" * rows + f"{word},1.5\n"
    assert read(text.encode(encoding))["place"].iloc[-1] == word


@pytest.mark.parametrize("names", ["temp °C,dose µg", "°N,°E", "°C,°F", "µm,µg"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_units_in_the_names_are_not_taken_for_korean(read, names, encoding):
    assert list(read(f"{names}\n1.5,2\n".encode(encoding))) == names.split(",")


@pytest.mark.parametrize("names", ["키,몸무게", "국어,영어", "기온(℃),강수량(mm)"])
def test_korean_names_above_many_numbers(read, names):
    text = names + "\n" + "171.5,60.2\n" * 1000
    assert list(read(text.encode("cp949"))) == names.split(",")


@pytest.mark.parametrize("encoding", ["cp949", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("rows", [1, 50, 20_000])
def test_an_english_table_with_two_korean_values(read, encoding, rows):
    text = "sex,height\n" + "남,171.5\n여,160.2\n" * rows
    assert list(read(text.encode(encoding))["sex"]) == ["남", "여"] * rows


def test_english_with_curly_apostrophes_is_not_taken_for_korean(read):
    texts = ["we’re here to stay", "We’re glad of that"]
    assert list(read("\n".join(["text", *texts]).encode("cp1252"))["text"]) == texts


@pytest.mark.parametrize("encoding", ["cp949", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("seed", range(3))
def test_a_long_korean_file(read, encoding, seed):
    words = " ".join(data.load("korean_constitution")["nouns"]).split()
    texts = [" ".join(row) for row in np.random.default_rng(seed).choice(words, (6_000, 10))]
    assert list(read("\n".join(["text", *texts]).encode(encoding), sep=",")["text"]) == texts


@pytest.mark.parametrize("chardet", [None, SimpleNamespace(detect=lambda raw: {})])
def test_a_missing_or_old_chardet_matters_only_to_guess_an_encoding(read, monkeypatch, chardet):
    monkeypatch.setitem(sys.modules, "chardet", chardet)
    assert len(data.read_texts(data.path("korean_constitution"))) == 130
    assert_frame_equal(read(CLEAN), PENGUINS)
    assert read("town\nZürich\n", encoding="utf-8")["town"][0] == "Zürich"
    with pytest.raises(ImportError, match="pip install -U chardet"):
        read("town\nZürich\n")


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
        (pd.Series([1.5, 2.5, 3.5]).to_csv(), {"0": [1.5, 2.5, 3.5]}),
        (pd.Series(["wet", "dry"], name="day").to_csv(), {"day": ["wet", "dry"]}),
        (pd.DataFrame([[5, 3], [2, 9]]).to_csv(), {"0": [5, 2], "1": [3, 9]}),
        ("x\n9.172\n9.350\n", {"x": [9.172, 9.35]}),
        ("x\ty\n3.600\t79\n1.800\t54\n", {"x": [3.6, 1.8], "y": [79, 54]}),
        ('x,y\n"12,345",3\n', {"x": [12345], "y": [3]}),
        ('x,y\n30%,"$1,000"\n2.5%,$7\n', {"x": [30, 2.5], "y": [1000, 7]}),
        ("revenu\n1 234,50\n2 100,25\n", {"revenu": [1234.5, 2100.25]}),
        ("day\n14 Jan 2023\n5 Feb 2023\n", {"day": ["14 Jan 2023", "5 Feb 2023"]}),
        (",rain\n0,dry\n1,rain\n", {"rain": ["dry", "rain"]}),
        ("# x y\n1 2.5 3\n2 4.5 5\n", {"#": [1, 2], "x": [2.5, 4.5], "y": [3, 5]}),
        ("n\n1\n2\n3\n4\n5+\n", {"n": ["1", "2", "3", "4", "5+"]}),
        ("zip,x\n02134,1\n00501,2\n", {"zip": ["02134", "00501"], "x": [1, 2]}),
        ("x,zip\n0,90210\n7,02134\n", {"x": [0, 7], "zip": ["90210", "02134"]}),
        ("word,n\nmean,4\nmode,9\nsum,2\n", {"word": ["mean", "mode", "sum"], "n": [4, 9, 2]}),
        ("text,n\nHi,4\nNote: late,9\n", {"text": ["Hi", "Note: late"], "n": [4, 9]}),
        ("day\r\r\nwet\r\r\ndry\r\r\n", {"day": ["wet", "dry"]}),
        ("x\ninf\n2\n", {"x": [np.inf, 2]}),
        ("move\n+\n-\n+\n", {"move": ["+", "-", "+"]}),
        ("rain\nNone\nheavy\n", {"rain": ["None", "heavy"]}),
        ("인구,,\n,,(단위: 명)\n시도,남,여\n서울,4,5\n", {"시도": ["서울"], "남": [4], "여": [5]}),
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
        ("x\ty\n1,234\t3\n", "line 2, column 'x': 1,234.*decimal="),
        ("x;y\n" + "1;2\n" * 200 + "1.234;3\n", r"line 202, column 'x': 1\.234.*decimal="),
        ("시도,2023.01,2023.02\n서울,941,940\n", "line 1.*header=True"),
        ("Country,2023,2022\nPeru,34,33\n", "line 1.*header=True"),
        ("Country,2023\nPeru,34\n", "line 1.*header=True"),
        ("dose,0.5,1.0\nmouse,3.1,2.2\n", "line 1.*header=True"),
        ("x,y\n30%,1\n0.4,2\n0.5,3\n", "line 2 has '30%'"),
        ("x,y\n$3,1\n$4,2\nfree,3\n", "line 4 has 'free'"),
        ("x,y\n$3,1\n€4,2\n", r"line 2 has '\$3'"),
        ("x,y\n" + "1,2\n" * 200 + "3\n4,5\n", "line 202 has 1 cells"),
        ("x,y\n1.5,2\n3.5,4\nSource: me,\n", "line 4.*Source: me"),
        ("city,y\na,2\nb,4\nSource: me,\n", "line 4.*Source: me"),
        ("39,1\n40,5\n", "two columns.*decimal commas"),
        ("land,2019,2020\nPeru,1.5,2.5\n", "line 1.*header=True"),
        ("0\n1.5\n2.5\n", "line 1.*header=True"),
        ("x,y\n1,2\n3,4,5\n6,7\n", "line 3 has 3 cells"),
        ("x,y\n1,2\n3\n6,7\n", "line 3 has 1 cells"),
        ('x,y\n1,"open\n2,shut\n', 'line 2 has a stray "'),
        ("x,y\nmm,g\n1.5,2\n3.5,4\n", "line 2 has 'mm'.*'x'"),
        ("x,y\n1.5,2\nabout 3,4\n5,6\n", "line 3 has 'about 3'"),
        ("x;y\n1.5;2\n3,5;4\n", "line 3 has '3,5'.*column 'x'"),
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
    assert read("39,1\n40,5\n", sep=",")[1].tolist() == [1, 5]
    assert read("39,1\n40,5\n", sep=";")[0].tolist() == [39.1, 40.5]
    assert read("x,y\nmm,g\n1.5,2\n3.5,4\n", skip=[2])["x"].tolist() == [1.5, 3.5]
    assert read("Heights\ncm\n171.5\n", skip=[1])["cm"].tolist() == [171.5]
    assert read("c,x\nNA,1\nFR,X\n", as_text=["c", "x"]).values.tolist()[0] == ["NA", "1"]
    assert read('x,y\n1,"open\n2,shut\n', quotes=False)["y"].tolist() == ['"open', "shut"]
    with pytest.raises(ValueError, match="as_text has 'z'.*'x', 'y'"):
        read("x,y\n1,2\n", as_text=["z"])


@pytest.mark.parametrize("header", [False, None])
def test_a_first_row_with_a_gap_is_not_a_title(read, header):
    assert read("a,\nb,2\nc,3\n", header=header)[0].tolist() == ["a", "b", "c"]


def test_a_first_row_of_gaps_is_not_the_names(read):
    assert read("NA,NA\n1.5,2\n").fillna(0).to_dict("list") == {0: [0, 1.5], 1: [0, 2]}


@pytest.mark.parametrize("mark", ["..", "n.a.", "-", "?", "NA"])
def test_marks_among_numbers_are_gaps(read, mark):
    x = pd.Series(np.arange(30.0) + 0.5, name="x").mask(lambda x: x.index % 10 == 3)
    assert_frame_equal(read(x.to_csv(na_rep=mark)), x.to_frame())


def test_a_long_file_is_typed_as_a_whole(read):
    n = 300_000  # pandas reads this many rows in several parts
    table = read("x,code,note\n" + "1.5,7,\n" * n + "..,5+,late\n")
    assert table["x"].sum() == 1.5 * n and np.isnan(table["x"][n])
    assert table["code"].value_counts().to_dict() == {"7": n, "5+": 1}
    assert table["note"].dropna().to_dict() == {n: "late"}


@pytest.mark.parametrize(
    "text",
    [
        "day\nwet\nNA\ndry\n",
        "day\nwet\n\ndry\n\n",
        'day\nwet\n""\ndry\n',
        "day,mm\nwet,3\nNA,NA\ndry,0\n",
    ],
)
def test_a_gap_in_a_sequence_keeps_its_place(read, text):
    assert read(text)["day"].fillna("gap").tolist() == ["wet", "gap", "dry"]


@pytest.mark.parametrize("label", ["총계", "계", "전국", "Insgesamt", ""])
@pytest.mark.parametrize("line", [2, 5])
def test_a_total_shows_by_arithmetic(read, label, line):
    rows = ["시도,인구,가구,비율", "서울,941,410,1.5", "부산,330,152,1.2", "대구,238,101,1.1"]
    rows.insert(line - 1, f"{label},1509,663,1.3")
    text = "\n".join(rows)
    with pytest.raises(ValueError, match=rf"line {line} .*total.*skip=\[{line}\]"):
        read(text)
    assert read(text, skip=[line])["인구"].tolist() == [941, 330, 238]
    assert len(read(text, check_ends=False)) == 4


@pytest.mark.parametrize("label", ["Subtotal", "소계", "합 계", "TOTAL"])
@pytest.mark.parametrize("grand", [False, True])
def test_subtotals_are_refused_together(read, label, grand):
    rows = ["area,town,n", "N,a,12", "N,b,30", f"N,{label},42", "S,c,7", "S,d,9", f"S,{label},16"]
    text, lines = "\n".join(rows + ["Total,,58"] * grand), [4, 7] + [8] * grand
    with pytest.raises(ValueError, match=re.escape(f"skip={lines}")):
        read(text)
    assert read(text, skip=lines)["n"].tolist() == [12, 30, 7, 9]


@pytest.mark.parametrize(
    "rows, lines",
    [
        ("A,120 B,340 C,515 D,227 Total,1202 Average,300.5", [6, 7]),
        ("A,33.3 B,33.3 C,16.7 D,16.6 Total,100", [6]),
        ("합계,1203 서울,120 부산,340 대구,515 세종,227", [2]),
        ("합계,1500 서울,120 부산,340 대구,515 세종,-", [2]),
        ("전국,5100 서울,941 부산,330 전국,5090 서울,938 부산,329", [2, 5]),
    ],
)
def test_a_named_summary_need_not_add_up(read, rows, lines):
    text = "\n".join(["name,n", *rows.split()])
    with pytest.raises(ValueError, match=re.escape(f"skip={lines}")):
        read(text)
    assert len(read(text, skip=lines)) == len(rows.split()) - len(lines)


def test_a_long_table_with_many_totals_gets_a_short_error(read):
    with pytest.raises(ValueError, match="There are 99 such lines.*check_ends=False"):
        read("sex,n\n" + "Total,7\nM,3\nF,4\n" * 99)


def test_all_the_notes_under_a_table_are_named_at_once(read):
    text = "시도,n\n서울,4\n부산,3\n세종,\n자료: 통계청,\n주) 외국인 제외,\n"
    with pytest.raises(ValueError, match=r"skip=\[5, 6\]"):
        read(text)
    assert read(text, skip=[5, 6])["시도"].tolist() == ["서울", "부산", "세종"]


@pytest.mark.parametrize("sep", " \t")
def test_a_table_from_r_has_no_cell_above_its_row_labels(read, sep):
    table = read('"x" "y"\n"a" 1.5 2\n"b" 2.5 4\n'.replace(" ", sep))
    assert table.to_dict() == {"x": {"a": 1.5, "b": 2.5}, "y": {"a": 2, "b": 4}}


def test_a_table_from_numpy_keeps_its_names(tmp_path):
    np.savetxt(tmp_path / "a.txt", [[1.5, 2], [2.5, 4]], header="x y")
    assert data.read_table(tmp_path / "a.txt").to_dict("list") == {"x": [1.5, 2.5], "y": [2, 4]}


@pytest.mark.parametrize(
    "text",
    [
        "answer,age\n" + "전체,31\n일부,33\n전체,28\n없음,30\n" * 20,
        "rating,stars,year\nPoor,1,2020\nAverage,2,2020\nGood,3,2020\n",
        "film,stars\nAlien,4\nStar Wars: A New Hope,\nJaws,\n",
        "word,n\ntotal,90\n" + "".join(f"w{n},{n}\n" for n in range(50, 9, -1)),
    ],
)
def test_a_word_for_total_can_be_data(read, text):
    assert len(read(text)) == text.count("\n") - 1


@pytest.mark.parametrize(
    "text",
    [
        "word,n\nthe,90\ntotal,4\nof,50",
        "x\n1\n2\n3",
        "name,x,y,z\na,1,10,2\nb,2,20,4\nc,3,30,6",
        "name,p\na,50\nb,30\nc,20",
        "p\n.5\n.25\n.125\n.125",
        "name,x\na,1\nb,0\nc,0\nd,1",
        "name,x\na,7.25\nb,7.25",
    ],
)
def test_a_sum_by_chance_is_not_a_total(read, text):
    assert len(read(text)) == text.count("\n")


@settings(derandomize=True, deadline=None, max_examples=30)
@given(seed=st.integers(0, 2**32), shape=st.tuples(st.integers(4, 30), st.integers(1, 4)))
def test_any_table_is_read_without_its_total_and_refused_with_it(tmp_path_factory, seed, shape):
    table = pd.DataFrame(np.random.default_rng(seed).uniform(50, 99, shape).round(1))
    table = table.add_prefix("x").rename("row{}".format)
    file = tmp_path_factory.getbasetemp() / "total.csv"
    table.to_csv(file)
    assert_frame_equal(data.read_table(file), table)
    table.loc["Yhteensä"] = table.sum()
    table.to_csv(file)
    with pytest.raises(ValueError, match="total"):
        data.read_table(file)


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
    assert_frame_equal(data.read_table(tmp_path / "p.xlsx", sheet="birds"), PENGUINS)
    with pytest.raises(ValueError, match="no sheet is called 'fish'.*'birds'"):
        data.read_table(tmp_path / "p.xlsx", sheet="fish")


def test_a_hidden_sheet_is_passed_over(tmp_path):
    with pd.ExcelWriter(tmp_path / "p.xlsx") as book:
        data.load("challenger").to_excel(book, sheet_name="old", index=False)
        PENGUINS.to_excel(book, sheet_name="birds", index=False)
        book.sheets["old"].sheet_state = "hidden"
    assert_frame_equal(data.read_table(tmp_path / "p.xlsx"), PENGUINS)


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
