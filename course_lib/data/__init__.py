"""The bundled data sets, readers for your own files, and the corpus that LDA works on."""

from .corpus import Corpus
from .readers import load, path, read_table, read_texts
from .words import korean_nouns

__all__ = ["Corpus", "korean_nouns", "load", "path", "read_table", "read_texts"]
