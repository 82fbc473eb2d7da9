# Build from the top of the repository: docker build --file deploy/Dockerfile .
FROM python:3.11-slim-bookworm AS build

# Debian keeps only the newest version of each package, so a pin would soon fail.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends gcc libc6-dev libmariadb-dev pkg-config \
    && rm -rf /var/lib/apt/lists/* \
    && python -m venv /opt/memsea
ENV PATH=/opt/memsea/bin:$PATH PIP_CONSTRAINT=/source/constraints.txt
WORKDIR /source

# PIP_CONSTRAINT pins the versions. PyPI's build of PyTorch would bring several GB of CUDA.
COPY constraints.txt .
# hadolint ignore=DL3013
RUN pip install --no-cache-dir --no-deps --index-url https://download.pytorch.org/whl/cpu torch
COPY . .
# hadolint ignore=DL3013
RUN pip install --no-cache-dir ".[semantic,mysql]"

FROM python:3.11-slim-bookworm

# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libmariadb3 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home memsea \
    && install --directory --owner memsea --mode 700 /state /cache
COPY --from=build /opt/memsea /opt/memsea
ENV PATH=/opt/memsea/bin:$PATH MEMSEA_HOME=/state XDG_CACHE_HOME=/cache
USER 10001
WORKDIR /state
VOLUME ["/state", "/cache"]
EXPOSE 8765
CMD ["memsea", "serve", "--host", "0.0.0.0"]
