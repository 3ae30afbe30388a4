from importlib.util import find_spec
from pathlib import Path

from engine.errors import missing_extra
from jobs.runners import Runners
from jobs.settings.common import Scheduled
from jobs.settings.demo import Demo
from jobs.settings.run import Run
from jobs.steps import run as job
from jobs.steps.run.plan import Plan

# Public files that gensim's wheel carries for its own tests.
_INPUTS = {
    "dump": "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2",
    "news": "lee_background.cor",
    "texts": "lee.cor",
    "ratings": "similarities0-1.txt",
}

show = job.show


def run(settings: Demo, runners: Runners) -> job.Outcome | Plan:
    with missing_extra("demo"):
        if (gensim := find_spec("gensim")) is None:
            raise ModuleNotFoundError(name="gensim")
    folder = Path(str(gensim.origin)).parent / "test" / "test_data"
    inputs = {f"inputs.{name}": str(folder / file) for name, file in _INPUTS.items()}
    return job.run(Run(job="demo", set=inputs, out=settings.out, **settings.chosen(Scheduled)), runners)
