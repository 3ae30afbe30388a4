"""wikisem as users get it: installed outside the checkout, over the dependencies that run these tests."""

import json
import os
import shutil
import site
import subprocess
import sys
import venv

import pytest

from tests.support import REPOSITORY, made_up_texts, write_documents

SPAWNING = """
import multiprocessing, sys, wikisem

def scores(space):
    return wikisem.score(space, sys.argv[1:]).to_pandas()["score"].tolist()

if __name__ == "__main__":
    multiprocessing.set_start_method("spawn")
    corpus = wikisem.ingest("documents", "more", out="corpus", workers=2)
    space = wikisem.build(corpus, dims=5, out="space")
    with multiprocessing.Pool(1) as pool:
        assert pool.map(scores, [space]) == [scores(space)]
    print(wikisem.__file__)
"""


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


class Installed:
    def __init__(self, folder, requirement):
        self.folder, self.work = folder / "venv", folder / "work"
        self.work.mkdir()
        venv.create(self.folder)
        (self.packages,) = self.folder.glob("lib/*/site-packages")
        # As plain paths, these give the dependencies but not an editable install of the checkout.
        (self.packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(self.work)}
        offline = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
        self.run("python", "-m", "pip", "install", *offline, requirement)

    def run(self, program, *arguments):
        return call(self.folder / "bin" / program, *arguments, cwd=self.work, env=self.environment)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository that holds the working tree as it is."""
    folder = tmp_path_factory.mktemp("clone")
    listed = call("git", "ls-files", "--cached", "--others", "--exclude-standard", "-z", cwd=REPOSITORY)
    for name in listed.split("\0"):
        if (REPOSITORY / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, folder / name)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "-m", "All"]):
        call("git", *arguments, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def read_only(clone, tmp_path_factory):
    """From a wheel. Files take the place of its cache folders, since root could write despite any mode."""
    folder = tmp_path_factory.mktemp("wheel")
    call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=clone)
    installed = Installed(folder, next(folder.glob("*.whl")))
    for cache in list(installed.packages.rglob("__pycache__")):
        shutil.rmtree(cache)
        cache.touch()
    return installed


def test_a_read_only_wheel_runs_the_demo_and_spawns(read_only):
    before = set(read_only.packages.rglob("*"))
    outcome = json.loads(read_only.run("wikisem", "demo", "--json"))
    assert outcome["current"]["r"] > 0.5 and (read_only.work / "wikisem-demo/report.html").is_file()
    for name in ("documents", "more"):
        write_documents(read_only.work / name, made_up_texts(40, words=100, seed=len(name)))
    (read_only.work / "script.py").write_text(SPAWNING)
    found = read_only.run("python", "script.py", *made_up_texts(3, words=100))
    assert found.startswith(str(read_only.packages))
    assert set(read_only.packages.rglob("*")) == before
    assert list(read_only.work.glob(".cache/numba/**/*.nbi")), "Kernels are kept in the user's cache."
    assert {"py.typed", "__init__.pyi"} <= set(os.listdir(read_only.packages / "wikisem"))


def test_a_read_only_wheel_needs_no_home_either(read_only, monkeypatch):
    (read_only.work / "texts.txt").write_text("a black cat\nthe black dog")
    monkeypatch.setitem(read_only.environment, "HOME", os.devnull)
    (row,) = json.loads(read_only.run("wikisem", "score", "overlap", "texts.txt", "--json"))
    assert row["score"] == pytest.approx(0.5)


def test_a_git_url_installs_what_the_wheel_has_and_runs_a_job_from_conf(clone, read_only, tmp_path):
    installed = Installed(tmp_path, f"git+{clone.as_uri()}")

    def files_of(each):
        paths = (path.relative_to(each.packages) for path in each.packages.rglob("*") if path.is_file())
        return {path for path in paths if "__pycache__" not in path.parts and "dist-info" not in str(path)}

    assert files_of(installed) == files_of(read_only)
    write_documents(installed.work / "documents", made_up_texts(60, words=100))
    (installed.work / "texts.txt").write_text("\n".join(made_up_texts(4, words=100, seed=9)))
    (installed.work / "ratings.csv").write_text("doc_a,doc_b,rating\n1,2,1\n1,3,2\n1,4,5\n2,3,3\n2,4,1\n")
    inputs = {"dump": "documents", "news": "documents", "texts": "texts.txt", "ratings": "ratings.csv"}
    changes = [f"--set=inputs.{name}={path}" for name, path in inputs.items()]
    changes += ["--set=build.model=overlap", "--set=evaluate.report=false"]  # Fewer kernels to compile.
    outcome = json.loads(installed.run("wikisem", "run", "conf/demo.toml", *changes, "--json"))
    assert outcome["evaluation"]["models"][0]["pairs"] == 5
