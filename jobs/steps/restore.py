from engine.errors import UserError
from engine.store import files
from engine.store.lock import holding
from jobs.runners import Runners
from jobs.settings.restore import Restore
from jobs.steps import run as job
from jobs.terminal import print_fields
from jobs.versions import JobFolder


def run(settings: Restore, runners: Runners) -> job.Outcome:
    folder = JobFolder(files.locate(settings.folder))
    if folder.current() is None:
        raise UserError(f"{folder.uri} is not the folder of a job that has a current version.")
    with holding(folder.uri, wait=False):
        current = folder.current()
        if not (number := settings.version or (current and current.previous)):
            raise UserError(f"No version of {folder.uri} was current before this one.")
        restored = folder.restore(number)
        folder.show_report(restored)
        return job.Outcome(folder.uri, restored, is_new=restored != current)


def show(outcome: job.Outcome) -> None:
    print(f"Version {outcome.current.version} is current{' again' * outcome.is_new}: {outcome.uri}")
    print_fields(outcome.current.results)
