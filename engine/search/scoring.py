"""Running a program on one shard, and keeping each query's best documents."""

import numpy as np

from engine.kernels import kernel
from engine.matrix.best import ALL_BITS, Best, keep_best
from engine.search.formulas import norms, saturate
from engine.search.matching import Matches, phrase_postings, word_postings, words_matching
from engine.search.program import GROUP, Program
from engine.search.query import MUST, MUST_NOT, SHOULD, Everything, Pattern, Phrase, Spelling, Term
from engine.search.shard import Shard
from engine.store.arrays import frozen, offsets_of
from engine.text.strings import places_in
from engine.work import Array


class ShardScorer:
    def __init__(self, program: Program, shard: Shard) -> None:
        self._program, self._shard = program, shard
        self._places = {
            name: places_in(field.term_hashes, program.term_hashes[name])
            for name, field in shard.fields.items()
        }
        self._norms: dict[str, Array] = {}

    def _norms_of(self, field: str) -> Array:
        if field not in self._norms:
            lengths = self._shard.fields[field].lengths
            self._norms[field] = norms(self._program.ranking, lengths, self._program.mean_lengths[field])
        return self._norms[field]

    def leaf_scores(self, leaf_number: int) -> Matches:
        """A leaf's documents, and their scores before its idf and boost."""
        leaf = self._program.leaves[leaf_number]
        if isinstance(leaf, Everything):
            return np.arange(len(self._shard), dtype=np.uint16), np.ones(len(self._shard), np.float32)
        field = self._shard.fields[leaf.field]
        if isinstance(leaf, Pattern):
            docs, _ = word_postings(field, words_matching(field.words, leaf))
            return docs, np.ones(len(docs), np.float32)
        docs, frequencies = self._frequencies(leaf)
        return docs, _saturate_each(
            docs, frequencies, self._norms_of(leaf.field), self._program.ranking.is_classic
        )

    def _frequencies(self, leaf: Term | Phrase | Spelling) -> Matches:
        field = self._shard.fields[leaf.field]
        if isinstance(leaf, Spelling):
            return word_postings(field, words_matching(field.words, leaf))
        numbers, places = self._program.term_numbers[leaf.field], self._places[leaf.field]
        terms = [places[numbers[term]] for term in (leaf.terms if isinstance(leaf, Phrase) else [leaf.term])]
        if min(terms) < 0:
            return np.empty(0, np.uint16), np.empty(0, np.float32)
        if isinstance(leaf, Phrase):
            return phrase_postings(field, leaf, terms)
        docs, counts, (span,) = field.postings_in(field.posting_offsets[None, terms[0] : terms[0] + 2])
        return docs[slice(*span)].copy(), counts[slice(*span)].astype(np.float32)

    def collect(self, queries: slice, place_of_doc: Array, best: Best) -> None:
        """Add this shard's documents to the best of some queries."""
        program, text = self._program, self._shard.text
        starts = program.query_starts[queries.start : queries.stop + 1]
        nodes = slice(starts[0], starts[-1])
        leaves = program.leaf_of_node[nodes]
        # The kernel reads plain terms' postings where they lie. Other leaves are scored first.
        numbers = program.plain_terms[leaves]
        is_plain, is_made = numbers >= 0, (numbers < 0) & (leaves != GROUP)
        spans = np.zeros((len(leaves), 2), np.int64)
        places = self._places["text"][numbers[is_plain], None]
        plain_docs, plain_counts, spans[is_plain] = text.postings_in(
            np.where(places >= 0, text.posting_offsets[places + np.arange(2)], 0)
        )
        distinct, uses = np.unique(leaves[is_made], return_inverse=True)
        made = [self.leaf_scores(leaf) for leaf in distinct.tolist()]
        spans[is_made] = offsets_of(np.array([len(docs) for docs, _ in made], np.int64))[
            uses[:, None] + np.arange(2)
        ]
        _run(
            starts - starts[0],
            program.parents[nodes],
            program.occurrences[nodes],
            program.weights[nodes],
            is_plain + 2 * is_made,
            spans,
            plain_docs,
            plain_counts,
            self._norms_of("text"),
            program.ranking.is_classic,
            frozen(np.concatenate([np.empty(0, np.uint16), *(docs for docs, _ in made)])),
            np.concatenate([np.empty(0, np.float32), *(scores for _, scores in made)]),
            place_of_doc,
            best.keys,
            best.counts,
            best.floors,
            best.top,
        )


_IS_GROUP, _IS_PLAIN, _IS_MADE = range(3)


@kernel
def _saturate_each(docs: Array, frequencies: Array, norms: Array, is_classic: bool) -> Array:
    for place in range(len(docs)):
        frequencies[place] = saturate(frequencies[place], norms[docs[place]], is_classic)
    return frequencies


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
    for query in range(len(counts)):
        nodes = slice(starts[query], starts[query + 1])
        if nodes.start == nodes.stop:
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
            else:
                for posting in postings:
                    doc = plain_docs[posting]
                    if is_any or _has(within, doc):
                        scores[doc] += weight * saturate(
                            np.float32(plain_counts[posting]), norms[doc], is_classic
                        )
        counts[query], floors[query] = keep_best(
            scores, matches[0], is_any, place_of_doc, keys[query], counts[query], floors[query], top
        )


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
        gathered = gathered * np.uint64(doc >> np.uint64(6) == block) | np.uint64(1) << (doc & np.uint64(63))
        block = doc >> np.uint64(6)
        bits[block] = gathered


@kernel
def _combine(target: Array, bits: Array, occurrence: int) -> None:
    flip = ALL_BITS if occurrence == MUST_NOT else np.uint64(0)
    for block in range(len(target)):
        target[block] = (
            target[block] | bits[block] if occurrence == SHOULD else target[block] & (bits[block] ^ flip)
        )
