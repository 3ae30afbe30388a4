"""The documents of one shard that hold a set of words or a phrase, and how often they do."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.kernels import kernel, lowest_bit, prefetch, which_reach
from engine.search.query import Pattern, Phrase, Spelling
from engine.search.shard import Field
from engine.text.strings import buffers_of
from engine.work import Array

Matches = tuple[Array, Array]
"""Document numbers in order, and a frequency for each."""


def words_matching(dictionary: pa.LargeStringArray, leaf: Pattern | Spelling) -> Array:
    """Places in a sorted dictionary."""
    if isinstance(leaf, Spelling):
        word = leaf.word.encode(errors="replace")
        leaf = Pattern(leaf.field, word, word + b"\0", None, leaf.word)
    bounds = (np.frombuffer(bound, np.uint8) for bound in (leaf.low, leaf.high))
    start, stop = _stretch(*buffers_of(dictionary), *bounds)
    if leaf.regex is None:
        return np.arange(start, stop)
    matched = pc.match_substring_regex(dictionary[start:stop], leaf.regex)
    words: Array = start + np.flatnonzero(matched.to_numpy(zero_copy_only=False))
    return words


def word_postings(field: Field, words: Array) -> Matches:
    """For some ascending places in the dictionary."""
    postings = field.posting_offsets, field.posting_docs, field.posting_counts
    text = field.positions, field.position_offsets, field.tokens
    matches: Matches = _word_postings(
        words, field.term_of_word, field.words_per_term, *postings, *text, len(field.lengths)
    )
    return matches


def phrase_postings(field: Field, phrase: Phrase, terms: Sequence[int]) -> Matches:
    """`terms` are the places of the phrase's terms in this shard, all of which it holds."""
    wanted = np.array([terms, phrase.offsets], np.int64)
    postings = (
        field.posting_offsets,
        field.posting_docs,
        field.token_offsets,
        field.position_offsets,
        field.positions,
    )
    matches: Matches = (
        _sloppy_phrase(wanted[0], wanted[1], *postings, phrase.slop)
        if phrase.slop
        else _exact_phrase(wanted[0], wanted[1], *postings, field.tokens, field.term_of_word)
    )
    return matches


@kernel
def _stretch(data: Array, offsets: Array, low: Array, high: Array) -> tuple[int, int]:
    start = _first_not_before(data, offsets, low)
    return start, max(start, _first_not_before(data, offsets, high))


@kernel
def _first_not_before(data: Array, offsets: Array, key: Array) -> int:
    low, high = 0, len(offsets) - 1
    while low < high:
        middle = (low + high) // 2
        start, size, same = offsets[middle], offsets[middle + 1] - offsets[middle], 0
        while same < min(size, len(key)) and data[start + same] == key[same]:
            same += 1
        if same < len(key) and (same == size or data[start + same] < key[same]):
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _word_postings(
    words: Array,
    term_of_word: Array,
    words_per_term: Array,
    posting_offsets: Array,
    posting_docs: Array,
    posting_counts: Array,
    positions: Array,
    position_offsets: Array,
    tokens: Array,
    doc_count: int,
) -> Matches:
    counts = np.zeros(-(-doc_count // 64) * 64, np.float32)
    chosen, chosen_per_term = (
        np.zeros(len(term_of_word), np.bool_),
        np.empty(len(words_per_term) + 1, np.int32),
    )
    for word in words:
        chosen[word], chosen_per_term[term_of_word[word]] = True, 0
    for word in words:
        chosen_per_term[term_of_word[word]] += 1
    for word in words:
        term = term_of_word[word]
        count, chosen_per_term[term] = chosen_per_term[term], 0
        if term < 0 or not count:
            continue
        postings = range(np.uint64(posting_offsets[term]), np.uint64(posting_offsets[term + 1]))
        if count == words_per_term[term]:
            for posting in postings:
                counts[posting_docs[posting]] += posting_counts[posting]
            continue
        # Only some forms of this term are wanted, so each use of it is looked up in the text.
        use, last_use = position_offsets[term], position_offsets[term + 1] - 1
        for posting in postings:
            for _ in range(posting_counts[posting]):
                prefetch(tokens, positions[min(use + 24, last_use)])
                counts[posting_docs[posting]] += chosen[tokens[positions[use]]]
                use += 1
    docs, frequencies, found = np.empty(doc_count, np.uint16), np.empty(doc_count, np.float32), 0
    for block in range(0, doc_count, 64):
        bits = which_reach(counts, block, np.float32(1))
        while bits:
            doc = block + np.int64(lowest_bit(bits))
            docs[found], frequencies[found] = doc, counts[doc]
            found += 1
            bits &= bits - np.uint64(1)
    return docs[:found].copy(), frequencies[:found].copy()


@kernel
def _rarest(terms: Array, position_offsets: Array) -> int:
    rarest, fewest = 0, position_offsets[-1]
    for number, term in enumerate(terms):
        if position_offsets[term + 1] - position_offsets[term] < fewest:
            rarest, fewest = number, position_offsets[term + 1] - position_offsets[term]
    return rarest


@kernel
def _seek(values: Array, start: int, stop: int, wanted: int) -> int:
    """The first place from `start` whose value is at least `wanted`. Quick when that is near."""
    step = 1
    while start + step < stop and values[start + step] < wanted:
        start, step = start + step, step * 2
    stop = min(stop, start + step)
    while start < stop:
        middle = (start + stop) // 2
        start, stop = (middle + 1, stop) if values[middle] < wanted else (start, middle)
    return start


@kernel
def _exact_phrase(
    terms: Array,
    offsets: Array,
    posting_offsets: Array,
    posting_docs: Array,
    token_offsets: Array,
    position_offsets: Array,
    positions: Array,
    tokens: Array,
    term_of_word: Array,
) -> Matches:
    """Reads the text around each use of the rarest term."""
    rarest = _rarest(terms, position_offsets)
    anchor = terms[rarest]
    posting, last_use = posting_offsets[anchor], position_offsets[anchor + 1] - 1
    most = posting_offsets[anchor + 1] - posting
    docs, frequencies, found = np.empty(most, np.uint16), np.zeros(most, np.float32), 0
    for use in range(position_offsets[anchor], last_use + 1):
        prefetch(tokens, positions[min(use + 24, last_use)])
        start = np.int64(positions[use]) - offsets[rarest]
        matched = start >= 0 and start + offsets[-1] < len(tokens)
        for number in range(len(terms)):
            if not matched:
                break
            matched = number == rarest or term_of_word[tokens[start + offsets[number]]] == terms[number]
        if not matched:
            continue
        while token_offsets[np.int64(posting_docs[posting]) + 1] <= positions[use]:
            posting += 1
        doc = np.int64(posting_docs[posting])
        if token_offsets[doc] <= start and start + offsets[-1] < token_offsets[doc + 1]:
            found += found == 0 or docs[found - 1] != doc
            docs[found - 1] = doc
            frequencies[found - 1] += 1
    return docs[:found], frequencies[:found]


@kernel
def _sloppy_phrase(
    terms: Array,
    offsets: Array,
    posting_offsets: Array,
    posting_docs: Array,
    token_offsets: Array,
    position_offsets: Array,
    positions: Array,
    slop: int,
) -> Matches:
    anchor = terms[_rarest(terms, position_offsets)]
    candidates = posting_docs[posting_offsets[anchor] : posting_offsets[anchor + 1]]
    docs, frequencies, found = np.empty(len(candidates), np.uint16), np.empty(len(candidates), np.float32), 0
    # A repeated term's cursors stay in order, so that no word is used twice.
    next_repeat, earlier_repeats = np.zeros(len(terms), np.int64), np.zeros(len(terms), np.int64)
    for number in range(len(terms)):
        for later in range(number + 1, len(terms)):
            if terms[later] == terms[number]:
                next_repeat[number], earlier_repeats[later] = later, earlier_repeats[number] + 1
                break
    cursors, stops = position_offsets[terms], position_offsets[terms]
    for doc in candidates:
        has_all = True
        for number in range(len(terms)):
            end_of_term = position_offsets[terms[number] + 1]
            first = _seek(positions, stops[number], end_of_term, token_offsets[doc])
            stops[number] = _seek(positions, first, end_of_term, token_offsets[np.int64(doc) + 1])
            cursors[number] = first + earlier_repeats[number]
            has_all = cursors[number] < stops[number]
            if not has_all:
                break
        if has_all:
            docs[found] = doc
            frequencies[found] = _sloppy_frequency(positions, cursors, stops, offsets, next_repeat, slop)
            found += frequencies[found] > 0
    return docs[:found], frequencies[:found]


@kernel
def _sloppy_frequency(
    positions: Array, cursors: Array, stops: Array, offsets: Array, next_repeat: Array, slop: int
) -> float:
    """Moves the hindmost term forward. Each tightest window adds 1 / (1 + distance), as in Lucene."""
    frequency, moving, tightest = 0.0, -1, np.int64(slop + 1)
    while True:
        hindmost, low, high = -1, np.int64(1) << 62, -np.int64(1) << 62
        for number in range(len(cursors)):
            place = np.int64(positions[cursors[number]]) - offsets[number]
            if place < low or (place == low and number == moving):
                hindmost, low = number, place
            high = max(high, place)
        if hindmost != moving:
            frequency += (tightest <= slop) / (1 + tightest)
            moving, tightest = hindmost, np.int64(slop + 1)
        tightest = min(tightest, high - low)
        number = moving
        while True:
            cursors[number] += 1
            if cursors[number] == stops[number]:
                return frequency + (tightest <= slop) / (1 + tightest)
            if not next_repeat[number] or cursors[next_repeat[number]] != cursors[number]:
                break
            number = next_repeat[number]
