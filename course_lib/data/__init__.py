"""The bundled data sets, readers for your own files, and the corpus that LDA works on."""

from .bundled import load, path
from .corpus import Corpus
from .words import korean_nouns

__all__ = ["Corpus", "korean_nouns", "load", "path"]
