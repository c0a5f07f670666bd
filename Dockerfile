FROM python:3.13-slim-bookworm

ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore

# For backups. The version is that of compose.yaml's server, which could not restore a newer dump.
RUN apt-get update && apt-get install --yes --no-install-recommends postgresql-client-15 \
    && rm -rf /var/lib/apt/lists/*

# The dependencies first, so that a change to Dibs does not fetch them again.
COPY requirements.txt /src/
RUN pip install -r /src/requirements.txt
COPY . /src
RUN pip install --no-deps /src
# Readable, so that a one-off command can run there under another user id.
RUN useradd --create-home --uid 10001 dibs && chmod 755 /home/dibs

USER dibs
WORKDIR /home/dibs
# A new volume takes its owner from this folder.
RUN mkdir --mode=700 backups
EXPOSE 8000
CMD ["dibs", "serve", "--host=0.0.0.0"]
