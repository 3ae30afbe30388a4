# One image for the driver, Spark's and Dask's servers, and their workers, so that versions always agree.
#   docker build -f docker/Dockerfile -t wikisem .

FROM python:3.11-slim-bookworm AS build
COPY . /source
RUN python -m venv /opt/wikisem \
    && /opt/wikisem/bin/pip install --no-cache-dir -c /source/requirements.lock "/source[spark]"

FROM python:3.11-slim-bookworm
# Debian keeps only a package's newest version, so a pinned one would soon be gone.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends openjdk-17-jre-headless procps tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 wikisem
COPY --from=build /opt/wikisem /opt/wikisem
COPY docker/submit.py /opt/wikisem/submit.py
ENV PATH=/opt/wikisem/bin:$PATH \
    PYSPARK_PYTHON=/opt/wikisem/bin/python \
    SPARK_HOME=/opt/wikisem/lib/python3.11/site-packages/pyspark \
    NUMBA_CACHE_DIR=/home/wikisem/kernels
USER 10001
WORKDIR /home/wikisem
# tini passes SIGTERM on, and reaps the processes that Spark's workers leave.
ENTRYPOINT ["tini", "--"]
CMD ["wikisem", "--help"]
