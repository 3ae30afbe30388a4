from tests.benchmarks.harness import Row
from tests.benchmarks.results import Results


def test_the_docs_get_each_benchmarks_last_rows_and_keep_their_prose(tmp_path):
    head = "| Work | Against | Theirs | Ours | Ratio | Target | Note |\n|---|---|--:|--:|--:|---|---|\n"
    (page := tmp_path / "benchmarks.md").write_text(f"Before\n\n{head}| stale |\n\nAfter\n\n| Another |\n")
    results = Results(tmp_path, ["one", "two"], tmp_path)
    results.keep("two", [Row("Slow", "peer", 1, 4, 2)])
    assert results.lacking() == ["one"]
    results.keep("one", [Row("Earlier", "peer", 1, 1)])
    results.keep("one", [Row("Quick", "peer", 9, 3, 2)])
    results.put_in_docs()
    assert page.read_text("utf-8") == (
        f"Before\n\n{head}| **`one`** | | | | | | |\n| Quick | peer | 9 s | 3 s | 3.00× | 2×, met |  |\n"
        "| **`two`** | | | | | | |\n"
        "| Slow | peer | 1 s | 4 s | 0.25× | 2×, **missed** |  |\n\nAfter\n\n| Another |\n"
    )
    chart = (tmp_path / "benchmarks.svg").read_text("utf-8")
    assert "Quick · peer" in chart and "Slow · peer" in chart and "Earlier" not in chart
