import textwrap

import pytest
from pandas.testing import assert_frame_equal

from course_lib import data

SPEECHES = data.load("sotu").iloc[::600].reset_index(drop=True)
TEXTS = list(SPEECHES["text"])
NUMBERED = SPEECHES[["year", "text"]]
WRAPPED = [textwrap.fill(text) for text in TEXTS]


@pytest.fixture
def read(tmp_path):
    def read(name, text, saved_as="utf-8", **options):
        (tmp_path / name).write_bytes(text.encode(saved_as))
        return data.read_texts(tmp_path / name, **options)

    return read


@pytest.mark.parametrize("name", ["sotu", "korean_constitution"])
def test_bundled_texts(name):
    assert_frame_equal(data.read_texts(data.path(name)), data.load(name))


def test_a_folder_gives_its_text_files_in_order(tmp_path):
    for name, content in {
        "b.TXT": "모든 국민은 법 앞에 평등하다.".encode("cp949"),
        "sub/c.md": "two\r\nlines\r\n".encode("utf-16"),
        "a.txt": b"NA",
        "empty.txt": b"",
        ".DS_Store": b"\0\0\0\1Bud1",
        "._a.txt": b"\0\5\26\7",
        ".ipynb_checkpoints/a-checkpoint.txt": b"NA",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    assert data.read_texts(tmp_path).to_dict("list") == {
        "file": ["a.txt", "b.TXT", "empty.txt", "sub/c.md"],
        "text": ["NA", "모든 국민은 법 앞에 평등하다.", "", "two\nlines"],
    }


def test_a_folder_says_which_files_it_skipped(tmp_path):
    for name in ["a.txt", "b.docx", "c.hwp"]:
        (tmp_path / name).write_text("cat")
    with pytest.warns(UserWarning, match="Skipped 2 of the files: b.docx, c.hwp"):
        assert list(data.read_texts(tmp_path)["file"]) == ["a.txt"]


def test_a_folder_without_texts(tmp_path):
    with pytest.raises(ValueError, match="no .txt"):
        data.read_texts(tmp_path)


@pytest.mark.parametrize(
    "name, text, expected",
    [
        ("lines.txt", "\r\n".join(TEXTS), TEXTS),
        ("spaced.txt", "\n\n".join(TEXTS), TEXTS),
        ("wrapped.txt", "\n \n\n".join(WRAPPED), WRAPPED),
        ("indented.txt", "\tOne.\n\tTwo.\n\tThree.", ["One.", "Two.", "Three."]),
        ("quoted.csv", SPEECHES.assign(text=WRAPPED).to_csv(index=False), WRAPPED),
        ("one.csv", SPEECHES["text"].to_csv(index=False), TEXTS),
        ("bare.csv", "text\nWell, yes\nOh, no\n", ["Well, yes", "Oh, no"]),
        ("review.csv", NUMBERED.rename(columns={"text": "review"}).to_csv(index=False), TEXTS),
        (
            "phrase.csv",
            "리뷰 내용\n배송이 빨라서 좋아요\n너무 비싸요\n",
            ["배송이 빨라서 좋아요", "너무 비싸요"],
        ),
        ("baskets.txt", "milk,bread,eggs\nbeer,chips\n", ["milk,bread,eggs", "beer,chips"]),
        ("form.csv", "id,Tell us more\n1,loud\n2,good\n", ["loud", "good"]),
        ("note.csv", "id,text\n1,fine\n2,Note: late\n", ["fine", "Note: late"]),
        ("unnamed.csv", NUMBERED.to_csv(index=False, header=False), TEXTS),
        ("title.csv", 'Survey\n"who","Text"\n"me","a b"\n"you","c"\n', ["a b", "c"]),
        ("id.csv", 'Survey\nid,text\na,"I said, no"\nb,yes\n', ["I said, no", "yes"]),
        ("na.csv", "id,text\n1,NA\n2,\n3,007\n4,null\n", ["NA", "", "007", "null"]),
        ("book.csv", "id,text\n1," + "word" * 50_000, ["word" * 50_000]),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 14 else "",
)
def test_the_documents_of_a_file(read, name, text, expected):
    assert list(read(name, text)["text"]) == expected


def test_excels_unicode_text_is_a_table(read):
    assert_frame_equal(read("s.txt", SPEECHES.to_csv(index=False, sep="\t"), "utf-16"), SPEECHES)


def test_a_stray_blank_line_does_not_make_two_giant_documents(read):
    text = "\n".join(TEXTS[:3] + [""] + TEXTS[3:])
    with pytest.raises(ValueError, match="5 documents.* or 2 .*unit="):
        read("a.txt", text)
    assert list(read("a.txt", text, unit="line")["text"]) == TEXTS
    assert len(read("a.txt", text, unit="paragraph")) == 2


def test_a_first_document_is_not_lost_as_a_column_name(read):
    with pytest.raises(ValueError, match="column=.*unit='line'"):
        read("a.csv", "cat dog\ndog fish\n")
    assert list(read("a.csv", "cat dog\ndog fish\n", unit="line")["text"]) == [
        "cat dog",
        "dog fish",
    ]


REVIEWS = ["배송이 빨라요", "좋아요", "It broke on the second day, and nobody answered my letters"]


@pytest.mark.parametrize(
    "name",
    [
        "리뷰 내용",
        "본문",
        "body",
        "Customer feedback",
        "개요",
        "Any other comments",
        "Comments (optional)",
    ],
)
@pytest.mark.parametrize("texts", [REVIEWS[:2], REVIEWS])
def test_the_name_of_a_single_column(read, name, texts):
    assert list(read("a.csv", "\n".join([name, *texts]))["text"]) == texts


@pytest.mark.parametrize(
    "first",
    ["별로예요", "Love it!", "Great phone", "Perfect.", "Where is my order?", "내용 좋아요"],
)
def test_a_short_first_text_is_not_taken_for_a_name(read, first):
    text = "\n".join([first, *REVIEWS])
    with pytest.raises(ValueError, match="header=False"):
        read("a.csv", text)
    assert list(read("a.csv", text, header=False)["text"]) == [first, *REVIEWS]


def test_a_first_text_beside_a_gap_is_not_taken_for_a_name(read):
    with pytest.raises(ValueError, match="header=False"):
        read("a.csv", "Great phone and good battery,NA\nIt broke,1\nfine by me,3\n")


def test_choosing_a_column(read):
    text = "pros,cons\nit is very fast,it is very loud\n"
    for column in [None, "absent"]:
        with pytest.raises(ValueError, match="'pros', 'cons'"):
            read("a.csv", text, column=column)
    assert read("a.csv", text, column="cons")["text"][0] == "it is very loud"
    assert read("a.csv", "text,body\na,b\n", column="body").to_dict("list") == {
        "text.1": ["a"],
        "text": ["b"],
    }


@pytest.mark.parametrize("other", ["Wireless Mouse with Six Buttons", "Jan 4 2024 10:30 PM"])
def test_two_columns_of_words_bring_a_question(read, other):
    text = f"about,review\n{other},good\n{other},too loud\n"
    with pytest.raises(ValueError, match="column= with one of 'about', 'review'"):
        read("a.csv", text)
    assert list(read("a.csv", text, column="review")["text"]) == ["good", "too loud"]


def test_a_column_without_a_name_is_chosen_by_its_number(read):
    assert list(read("a.csv", SPEECHES.to_csv(index=False, header=False), column=4).text) == TEXTS


@pytest.mark.parametrize("closing", ['bad"', 'so "bad" now'])
def test_quotes_in_two_reviews_do_not_swallow_the_rows_between(read, closing):
    text = f'id\ttext\n1\t"great\n2\tfine\n3\t{closing}\n4\tgood\n'
    with pytest.raises(ValueError, match='line 2 has a stray ".*quotes=False'):
        read("a.tsv", text)
    assert list(read("a.tsv", text, quotes=False)["text"]) == ['"great', "fine", closing, "good"]


def test_a_total_is_not_a_document(read):
    text = "id,stars,text\n1,5,good\n2,1,bad\n3,4,fine\nTotal,10,\n"
    with pytest.raises(ValueError, match=r"a.csv: line 5 \(Total\)"):
        read("a.csv", text)
    assert list(read("a.csv", text, skip=[5])["text"]) == ["good", "bad", "fine"]


def test_a_doubtful_number_beside_the_texts_stays_as_typed(read):
    assert read("a.csv", "likes;text\n1.234;hello\n")["likes"][0] == "1.234"


def test_a_document_that_is_not_plain_text(read):
    with pytest.raises(ValueError, match="essay.rtf: .*Save it as"):
        read("essay.rtf", r"{\rtf1 Hello}")
