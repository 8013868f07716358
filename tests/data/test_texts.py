import textwrap

import pytest
from pandas.testing import assert_frame_equal

from course_lib import data

SPEECHES = data.load("sotu").iloc[::600].reset_index(drop=True)
TEXTS = list(SPEECHES["text"])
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
        "photo.png": b"\x89PNG",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    assert data.read_texts(tmp_path).to_dict("list") == {
        "file": ["a.txt", "b.TXT", "empty.txt", "sub/c.md"],
        "text": ["NA", "모든 국민은 법 앞에 평등하다.", "", "two\nlines"],
    }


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
        ("review.csv", SPEECHES.rename(columns={"text": "review"}).to_csv(index=False), TEXTS),
        ("unnamed.csv", SPEECHES.to_csv(index=False, header=False), TEXTS),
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


def test_a_doubtful_number_beside_the_texts_stays_as_typed(read):
    assert read("a.csv", "likes;text\n1.234;hello\n")["likes"][0] == "1.234"


def test_a_document_that_is_not_plain_text(read):
    with pytest.raises(ValueError, match="essay.rtf: .*Save it as"):
        read("essay.rtf", r"{\rtf1 Hello}")
