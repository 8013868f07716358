"""The bundled data sets, readers for your own files, and the corpus that LDA works on."""

from course_lib.data.corpus import Corpus
from course_lib.data.files import load, path
from course_lib.data.tables import read_table
from course_lib.data.texts import read_texts
from course_lib.data.words import korean_nouns

__all__ = ["Corpus", "korean_nouns", "load", "path", "read_table", "read_texts"]
