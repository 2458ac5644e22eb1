"""How data are read: the options, and what follows from them."""

import codecs
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import OptionError, quoted
from ..options.groups import ReadingOptions
from .labels import Matcher, Notation, spell

MARKERS = ("?", "NA", "N/A", "NaN", "null")


@dataclass(frozen=True)
class Reading(ReadingOptions):
    def __post_init__(self) -> None:
        if self.na is not None:
            object.__setattr__(self, "na", tuple(map(spell, [self.na] if np.isscalar(self.na) else self.na)))
        if self.weights is not None:
            if not np.isscalar(self.weights):
                raise OptionError("--weights takes the name of a column. Add the weights to the frame.")
            object.__setattr__(self, "weights", spell(self.weights))
        if self.separator in ("tab", "\\t"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and (len(self.separator.encode()) != 1 or self.separator in '"\r\n\0'):
            raise OptionError(f"--separator must be one plain character or 'tab', not {quoted(self.separator)}.")
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except LookupError:
                raise OptionError(f"--encoding {quoted(self.encoding)} is unknown. Try utf-8 or cp1252.") from None
            object.__setattr__(self, "encoding", codecs.lookup(self.encoding).name.removesuffix("-sig"))

    @property
    def notation(self) -> Notation:
        return Notation(self.decimal, stated=self.decimal is not None)

    @cached_property
    def _markers(self) -> Matcher:
        return Matcher(MARKERS if self.na is None else self.na)

    def is_missing(self, text: str) -> bool:
        return not text.strip() or bool(self._markers.find(text, bool(self.exact_labels)))
