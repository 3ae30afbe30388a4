"""The servers start once, and all of this package's tests share them."""

import uuid

import pytest

from tests.clusters import servers
from tests.clusters.job import result_of, write_job
from tests.clusters.site import Site


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site")) as site:
        yield site


@pytest.fixture(scope="package")
def s3(site):
    with servers.S3(site).used_here() as server:
        yield server


@pytest.fixture
def remote(s3):
    """A folder on S3 for this test alone."""
    return f"s3://{servers.BUCKET}/{uuid.uuid4().hex[:8]}"


@pytest.fixture(scope="package")
def dask(site, s3):
    return servers.Dask(site).add_workers(2)


@pytest.fixture(scope="package")
def spark(site, s3):
    return servers.Spark(site).add_workers(2)


@pytest.fixture(scope="package")
def connect(spark):
    return spark.with_connect().entrance


@pytest.fixture(scope="package")
def local_job(site):
    return write_job(site.root / "inputs")


@pytest.fixture(scope="package")
def remote_job(s3):
    return write_job(f"s3://{servers.BUCKET}/inputs")


@pytest.fixture(scope="package")
def expected(site, local_job):
    """On one core and one disk, with no fault."""
    site.wikisem("run", local_job, "--out", site.root / "expected", "--workers", 1).ends()
    return result_of(site.root / "expected")
