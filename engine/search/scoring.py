"""Running a program on one shard, and keeping each query's best documents."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.kernels import kernel
from engine.matrix.best import ALL_BITS, Best, keep_best, keep_best_listed
from engine.search.formulas import norms, saturate
from engine.search.phrases import Phrases
from engine.search.program import GROUP, Program
from engine.search.query import MUST, MUST_NOT, SHOULD, Everything, Pattern, Spelling
from engine.search.shard import Postings, Shard
from engine.search.word_sets import WordSets
from engine.store.arrays import frozen, offsets_of
from engine.text.strings import places_in
from engine.work import Array

_IS_GROUP, _IS_PLAIN, _IS_MADE = range(3)


class Leaves:
    """Some of a program's leaves, sorted into batches that a shard answers with one kernel each."""

    def __init__(self, program: Program, numbers: Sequence[int]) -> None:
        self.count = len(numbers)
        sorted_places: dict[tuple[type, str], list[int]] = defaultdict(list)
        for place, number in enumerate(numbers):
            leaf = program.leaves[number]
            sorted_places[type(leaf), leaf.field].append(place)
        self.batches: list[tuple[type, str, Array, Any]] = []
        for (kind, field), places in sorted_places.items():
            leaves: list[Any] = [program.leaves[numbers[place]] for place in places]
            if kind in (Pattern, Spelling):
                batch: Any = WordSets(leaves)
            else:
                batch = None if kind is Everything else Phrases(leaves, program.term_numbers[field])
            self.batches.append((kind, field, np.array(places), batch))


class Queries:
    """Some of a program's queries. Plain terms' postings are read where they lie; others are made."""

    def __init__(self, program: Program, span: slice) -> None:
        starts = program.query_starts[span.start : span.stop + 1]
        nodes = slice(starts[0], starts[-1])
        leaves = program.leaf_of_node[nodes]
        terms = program.plain_terms[leaves]
        is_made = (terms < 0) & (leaves != GROUP)
        self.plain_nodes, self.made_nodes = np.flatnonzero(terms >= 0), np.flatnonzero(is_made)
        self.plain_terms = terms[self.plain_nodes]
        made, self.made_leaves = np.unique(leaves[is_made], return_inverse=True)
        self.made = Leaves(program, made.tolist())
        kinds = _IS_PLAIN * (terms >= 0) + _IS_MADE * is_made
        self.tree = (
            starts - starts[0],
            program.parents[nodes],
            program.occurrences[nodes],
            program.weights[nodes],
            kinds,
        )


class ShardScorer:
    def __init__(self, program: Program, shard: Shard) -> None:
        self._program, self._shard = program, shard
        self._places = {
            name: places_in(shard.fields[name].term_hashes, hashes) if len(hashes) else np.empty(0, np.int64)
            for name, hashes in program.term_hashes.items()
        }
        self._norms: dict[str, Array] = {}

    def _norms_of(self, field: str) -> Array:
        if field not in self._norms:
            lengths = self._shard.fields[field].lengths
            self._norms[field] = norms(self._program.ranking, lengths, self._program.mean_lengths[field])
        return self._norms[field]

    def scores_of(self, leaves: Leaves) -> tuple[Array, Array, Array]:
        """Each leaf's span; and in those spans its documents, and their scores before its idf and boost."""
        spans, start = np.empty((leaves.count, 2), np.int64), 0
        docs, scores = [np.empty(0, np.uint16)], [np.empty(0, np.float32)]
        for kind, field, places, batch in leaves.batches:
            found = self._postings(field, batch)
            is_constant, is_classic = kind in (Pattern, Everything), self._program.ranking.is_classic
            _saturate_each(found, self._norms_of(field), is_constant, is_classic)
            spans[places] = found.spans + start
            docs.append(found.docs)
            scores.append(found.values)
            start += len(found.docs)
        if len(leaves.batches) == 1:  # Most of the room is unused, and not worth copying.
            return spans, docs[1], scores[1]
        return spans, np.concatenate(docs), np.concatenate(scores)

    def _postings(self, name: str, batch: Phrases | WordSets | None) -> Postings:
        field = self._shard.fields[name]
        if batch is None:
            room = offsets_of(np.array([size := len(self._shard)]))
            return Postings(
                room, room[None].copy(), np.arange(size, dtype=np.uint16), np.empty(size, np.float32)
            )
        return (
            batch.postings(field)
            if isinstance(batch, WordSets)
            else batch.postings(field, self._places[name])
        )

    def collect(self, queries: Queries, place_of_doc: Array, best: Best) -> None:
        """Add this shard's documents to the queries' best."""
        text, spans = self._shard.text, np.zeros((len(queries.tree[-1]), 2), np.int64)
        places = self._places["text"][queries.plain_terms, None]
        plain_docs, plain_counts, spans[queries.plain_nodes] = text.postings_in(
            np.where(places >= 0, text.posting_offsets[places + np.arange(2)], 0)
        )
        made_spans, made_docs, made_scores = self.scores_of(queries.made)
        spans[queries.made_nodes] = made_spans[queries.made_leaves]
        plain = (
            frozen(plain_docs),
            frozen(plain_counts),
            self._norms_of("text"),
            self._program.ranking.is_classic,
        )
        kept = best.keys, best.counts, best.floors, best.top
        _run(*queries.tree, spans, *plain, frozen(made_docs), made_scores, place_of_doc, *kept)


@kernel
def _saturate_each(found: Postings, norms: Array, is_constant: bool, is_classic: bool) -> None:
    for start, stop in found.spans:
        for place in range(np.uint64(start), np.uint64(stop)):
            frequency, norm = found.values[place], norms[found.docs[place]]
            found.values[place] = 1 if is_constant else saturate(frequency, norm, is_classic)


@kernel
def _run(
    starts: Array,
    parents: Array,
    occurrences: Array,
    weights: Array,
    kinds: Array,
    spans: Array,
    plain_docs: Array,
    plain_counts: Array,
    norms: Array,
    is_classic: bool,
    made_docs: Array,
    made_scores: Array,
    place_of_doc: Array,
    keys: Array,
    counts: Array,
    floors: Array,
    top: int,
) -> None:
    blocks = -(-len(norms) // 64)
    scores, slots = np.zeros(blocks * 64, np.float32), np.empty(len(parents), np.int64)
    hits = np.empty(len(norms) + 1, np.uint64)
    for query in range(len(counts)):
        nodes = slice(starts[query], starts[query + 1])
        if nodes.start == nodes.stop:
            continue
        kept, last = (place_of_doc, keys[query], counts[query], floors[query], top), nodes.stop - 1
        if last == nodes.start + 1 and kinds[last] == _IS_MADE and occurrences[last] != MUST_NOT:
            listed = slice(spans[last, 0], spans[last, 1])  # A lone leaf's list is the answer.
            counts[query], floors[query] = keep_best_listed(
                made_docs[listed], made_scores[listed], weights[last], *kept
            )
            continue
        # Where any clause will do and each adds to the score, a score above zero is a match.
        is_any, groups = True, 0
        for node in range(nodes.start, nodes.stop):
            is_any &= occurrences[node] == SHOULD and weights[node] > 1e-20
            slots[node - nodes.start] = groups + (kinds[node] == _IS_GROUP) - 1
            groups += kinds[node] == _IS_GROUP
        if is_any:
            matches = np.full((1, blocks), ALL_BITS)
        else:
            tree = parents[nodes], occurrences[nodes], kinds[nodes], spans[nodes]
            matches = _match(*tree, slots, plain_docs, made_docs, len(norms))
        for node in range(nodes.start, nodes.stop):
            if kinds[node] == _IS_GROUP or occurrences[node] == MUST_NOT:
                continue
            weight, within = weights[node], matches[0 if is_any else slots[parents[node]]]
            postings = range(np.uint64(spans[node, 0]), np.uint64(spans[node, 1]))
            if kinds[node] == _IS_MADE:
                for posting in postings:
                    if _has(within, made_docs[posting]):
                        scores[made_docs[posting]] += weight * made_scores[posting]
            elif is_any:
                for posting in postings:
                    doc = plain_docs[posting]
                    scores[doc] += weight * saturate(
                        np.float32(plain_counts[posting]), norms[doc], is_classic
                    )
            else:
                for posting in hits[
                    : _postings_within(within, plain_docs, spans[node, 0], spans[node, 1], hits)
                ]:
                    doc = plain_docs[posting]
                    scores[doc] += weight * saturate(
                        np.float32(plain_counts[posting]), norms[doc], is_classic
                    )
        counts[query], floors[query] = keep_best(scores, matches[0], is_any, *kept)


@kernel
def _postings_within(bits: Array, docs: Array, start: int, stop: int, found: Array) -> int:
    """Lists the postings whose documents' bits are set, with no branch to mispredict."""
    count = np.uint64(0)
    for posting in range(np.uint64(start), np.uint64(stop)):
        found[count] = posting
        count += np.uint64(_has(bits, docs[posting]))
    return int(count)


@kernel
def _has(bits: Array, doc: np.uint16) -> bool:
    return bool((bits[np.uint64(doc) >> np.uint64(6)] >> (np.uint64(doc) & np.uint64(63))) & np.uint64(1))


@kernel
def _match(
    parents: Array,
    occurrences: Array,
    kinds: Array,
    spans: Array,
    slots: Array,
    plain_docs: Array,
    made_docs: Array,
    doc_count: int,
) -> Array:
    """For each group, a bit for each document in which the group and all groups around it match."""
    groups, blocks = slots[len(parents) - 1] + 1, -(-doc_count // 64)
    allowed, optional = np.full((groups, blocks), ALL_BITS), np.zeros((groups, blocks), np.uint64)
    allowed[:, -1] >>= np.uint64(blocks * 64 - doc_count)
    has = np.zeros((groups, 3), np.bool_)
    leaf = np.empty(blocks, np.uint64)
    for node in range(len(parents) - 1, -1, -1):  # Members come before their group.
        if kinds[node] == _IS_GROUP:
            own = allowed[slots[node]]
            if has[slots[node], SHOULD] and not has[slots[node], MUST]:
                _combine(own, optional[slots[node]], MUST)
        else:
            own = leaf
            _set_bits(
                own, (plain_docs if kinds[node] == _IS_PLAIN else made_docs)[spans[node, 0] : spans[node, 1]]
            )
        if node:
            group = slots[parents[node]]
            has[group, occurrences[node]] = True
            _combine(
                optional[group] if occurrences[node] == SHOULD else allowed[group], own, occurrences[node]
            )
    for node in range(1, len(parents)):
        if kinds[node] == _IS_GROUP:
            _combine(allowed[slots[node]], allowed[slots[parents[node]]], MUST)
    return allowed


@kernel
def _set_bits(bits: Array, docs: Array) -> None:
    bits[:] = 0
    block, gathered = np.uint64(0), np.uint64(0)
    for place in range(len(docs)):
        doc = np.uint64(docs[place])
        # Gathered in a register, since reading back the last write would stall on a common term.
        gathered = gathered & (np.uint64(0) - np.uint64(doc >> np.uint64(6) == block)) | np.uint64(1) << (
            doc & np.uint64(63)
        )
        block = doc >> np.uint64(6)
        bits[block] = gathered


@kernel
def _combine(target: Array, bits: Array, occurrence: int) -> None:
    flip = ALL_BITS if occurrence == MUST_NOT else np.uint64(0)
    for block in range(len(target)):
        target[block] = (
            target[block] | bits[block] if occurrence == SHOULD else target[block] & (bits[block] ^ flip)
        )
