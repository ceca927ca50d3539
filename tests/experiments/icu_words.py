"""Copies lines from standard input, with spaces between the words that ICU finds."""

import sys

import icu

breaker = icu.BreakIterator.createWordInstance(icu.Locale.getRoot())
for line in sys.stdin:
    text = icu.UnicodeString(icu.Normalizer2.getNFKCCasefoldInstance().normalize(line))
    breaker.setText(text)
    ends = list(breaker)
    pieces = [str(text[begin:end]) for begin, end in zip([0, *ends], ends, strict=False)]
    print(*(piece for piece in pieces if any(map(str.isalpha, piece))))
