"""Texts as sequences of word ids. This is the only place where text is tokenised."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.kernels import eight_bytes, kernel, prefetch
from engine.store.arrays import frozen
from engine.text.boundaries import classes_for, find_words
from engine.text.strings import as_strings, buffers_of, from_buffers
from engine.work import Array

VERSION = 1
_REPLACED = str.maketrans({"’": "'", "\u0307": None, "\u00ad": None, "\u200d": None, "\u2060": None})


@dataclass(frozen=True)
class Tokenised:
    words: pa.LargeStringArray
    """The distinct words, in lower case and in order."""
    tokens: Array
    """The texts' words, one after another, as places in `words`."""
    offsets: Array
    """Where each text starts in `tokens`."""

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def to_lists(self) -> list[list[str]]:
        running = self.words.take(self.tokens).to_pylist()
        return [running[start:stop] for start, stop in pairwise(self.offsets)]


def fold(word: str) -> str:
    """One spelling for all the ways to write a word's case, accents, width and apostrophe."""
    return unicodedata.normalize("NFKC", word).lower().translate(_REPLACED)


def tokenise(texts: Iterable[str] | pa.Array | pa.ChunkedArray) -> Tokenised:
    """Takes up to 4 GB of text at a time."""
    data, _, starts, sizes, first_words = _find_words(as_strings(texts))
    slots = 1 << (len(starts) // 16 + 255).bit_length()
    while not (found := _intern(data, starts, sizes, slots))[0]:
        slots *= 4
    _, tokens, spelling_bytes, spelling_offsets = found
    distinct = pc.dictionary_encode(_fold_each(from_buffers(spelling_bytes, spelling_offsets)))
    order = pc.sort_indices(distinct.dictionary).to_numpy()
    place_of = np.empty(len(order), np.uint32)
    place_of[order] = np.arange(len(order))
    _renumber(tokens, place_of[distinct.indices.to_numpy()])
    return Tokenised(distinct.dictionary.take(order), frozen(tokens), frozen(first_words))


def word_spans(texts: Iterable[str]) -> list[tuple[Array, Array]]:
    """For each text, the bytes at which its words begin and end."""
    _, offsets, starts, sizes, first_words = _find_words(as_strings(texts))
    spans = [slice(*pair) for pair in pairwise(first_words)]
    return [
        (starts[span] - offset, starts[span] - offset + sizes[span])
        for span, offset in zip(spans, offsets, strict=False)
    ]


def _find_words(texts: pa.LargeStringArray) -> tuple[Array, ...]:
    data, offsets = buffers_of(texts)
    data, offsets = _lower_ascii(data[offsets[0] : offsets[-1]]), offsets - offsets[0]
    return data, offsets, *find_words(data, offsets, classes_for(data))


def _fold_each(spellings: pa.LargeStringArray) -> pa.LargeStringArray:
    unusual = pc.or_(pc.invert(pc.string_is_ascii(spellings)), pc.ends_with(spellings, "'s"))
    folded = [fold(word).removesuffix("'s") for word in spellings.filter(unusual).to_pylist()]
    return pc.replace_with_mask(spellings, unusual, as_strings(folded))


@kernel
def _lower_ascii(data: Array) -> Array:
    lowered = np.zeros(len(data) + 8, np.uint8)  # Padded, since words are read eight bytes at a time.
    for place in range(len(data)):
        lowered[place] = data[place] + 32 * (np.uint8(data[place] - 65) < 26)
    return lowered


@kernel
def _renumber(tokens: Array, new_ids: Array) -> None:
    for place in range(len(tokens)):
        tokens[place] = new_ids[tokens[place]]


@kernel
def _piece(data: Array, start: int, size: int) -> np.uint64:
    """Up to eight bytes as a number."""
    unused = np.uint64(8 * (8 - min(size, 8)))
    piece: np.uint64 = (eight_bytes(data, start) << unused) >> unused
    return piece


@kernel
def _key(data: Array, start: int, size: int) -> np.uint64:
    """A word of up to eight bytes is its own key. A longer one gets a hash, which may be shared."""
    key: np.uint64 = _piece(data, start, size)
    for done in range(8, size, 8):
        key *= np.uint64(0x9E3779B97F4A7C15)
        key = (key ^ (key >> np.uint64(32))) + _piece(data, start + done, size - done)
    return key


@kernel
def _intern(data: Array, starts: Array, sizes: Array, slots: int) -> tuple[bool, Array, Array, Array]:
    """Number the distinct spellings with a hash table. Gives up if they fill more than half of it."""
    batch = 64  # Slots are fetched for a batch at once, so that their cache misses overlap.
    table = np.zeros((slots, 2), np.uint64)  # A key; then a spelling's size and number.
    shift = np.uint64(64 - int(np.log2(slots)))
    keys, homes = np.empty(batch, np.uint64), np.empty(batch, np.uint64)
    tokens = np.empty(len(starts), np.uint32)
    spellings, offsets = np.empty(len(data) * 2, np.uint8), np.zeros(slots // 2 + batch + 1, np.int64)
    count = 0
    for first in range(0, len(starts), batch):
        if count > slots // 2:
            return False, tokens, spellings, offsets
        members = min(batch, len(starts) - first)
        for member in range(members):
            word = np.uint64(first + member)
            keys[member] = _key(data, np.int64(starts[word]), np.int64(sizes[word]))
            homes[member] = (keys[member] * np.uint64(0xD6E8FEB86659FD93)) >> shift
            prefetch(table, 2 * np.int64(homes[member]))
        for member in range(members):
            word = np.uint64(first + member)
            start, size, slot = np.int64(starts[word]), np.int64(sizes[word]), homes[member]
            while True:
                entry = np.int64(table[slot, 1])
                if entry == 0:
                    table[slot, 0], table[slot, 1] = keys[member], (size << 32) | count
                    for done in range(size):
                        spellings[offsets[count] + done] = data[start + done]
                    offsets[count + 1] = offsets[count] + size
                    tokens[word] = count
                    count += 1
                    break
                if table[slot, 0] == keys[member] and entry >> 32 == size:
                    number, same = entry & 0xFFFFFFFF, True
                    # With the later pieces equal, an equal key means that the first piece is equal too.
                    for done in range(8, size, 8):
                        known = _piece(spellings, offsets[number] + done, size - done)
                        same &= known == _piece(data, start + done, size - done)
                    if same:
                        tokens[word] = number
                        break
                slot = (slot + np.uint64(1)) & np.uint64(slots - 1)
    return True, tokens, spellings[: offsets[count]].copy(), offsets[: count + 1].copy()
