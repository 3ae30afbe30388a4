"""An Airflow 3 DAG that looks for a new dump every day, and checks the current version afterwards."""

from datetime import UTC, datetime, timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

OUT = "s3://wikisem/simplewiki"
REBUILD = (
    f"wikisem run rebuild --out {OUT} --cache s3://wikisem/cache --json-logs"
    " --set inputs.texts=s3://wikisem/texts.csv --set inputs.ratings=s3://wikisem/ratings.csv"
)
ANOTHER_RUN_HOLDS_IT = 5

with DAG(
    "wikisem_rebuild",
    schedule="@daily",
    start_date=datetime(2026, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=1,
) as dag:
    rebuild = BashOperator(
        task_id="rebuild",
        bash_command=REBUILD,
        retries=2,  # Each try resumes the one before.
        retry_delay=timedelta(minutes=5),
        skip_on_exit_code=ANOTHER_RUN_HOLDS_IT,
    )
    rebuild >> BashOperator(task_id="verify", bash_command=f"wikisem info {OUT} --verify --json-logs")
