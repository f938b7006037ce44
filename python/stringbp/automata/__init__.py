"""Alphabets, acceptors and transducers: immutable values that pickle by content."""

from stringbp.automata.acceptor import Acceptor, Ranking
from stringbp.automata.alphabet import Alphabet, Kind, Text
from stringbp.automata.transducer import Transducer

__all__ = ["Acceptor", "Alphabet", "Kind", "Ranking", "Text", "Transducer"]
