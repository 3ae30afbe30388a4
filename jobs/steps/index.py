from engine.search.index import Index
from engine.store import files
from engine.store.corpus import Corpus, is_table_of_texts
from engine.store.output import FINGERPRINT, Result
from engine.text.analysis import Analysis
from engine.text.options import Language
from jobs.runners import Runners
from jobs.settings import index
from jobs.terminal import print_result

show = print_result


def open_index(path: str, language: Language, runners: Runners) -> Index:
    return index_of(open_corpus(path, runners), language, runners)


def index_of(corpus: Corpus, language: Language, runners: Runners) -> Index:
    return Index.of(corpus, Analysis.for_search(language, corpus.language), runners.text, runners.cache)


def open_corpus(path: object, runners: Runners, prefer: tuple[str, ...] = ("corpus",)) -> Corpus:
    """Texts in memory, or in a file that is not Parquet, serve as a corpus too, by way of the cache."""
    if not isinstance(path, str) or (is_table_of_texts(path) and files.is_file(files.locate(path))):
        from jobs.settings.ingest import Ingest
        from jobs.steps import ingest

        path = ingest.run(Ingest(sources=[path], out=f"{runners.cache}/corpora/{FINGERPRINT}"), runners).uri
    return Corpus.open(path, prefer=prefer)


def run(settings: index.Index, runners: Runners) -> Result:
    return open_index(settings.corpus, settings, runners).result
