# compose.yaml runs this stage, with a command for each service.
FROM python:3.13-slim-bookworm AS service

ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore

# The client makes backups. Its version is that of compose.yaml's server, which could not restore a
# newer dump.
RUN apt-get update && apt-get install --yes --no-install-recommends postgresql-client-15 tini \
    && rm -rf /var/lib/apt/lists/*

# The dependencies first, so that a change to Dibs does not fetch them again.
COPY requirements.txt /src/
RUN pip install -r /src/requirements.txt
COPY . /src
RUN pip install --no-deps /src
# Readable, so that a one-off command can run there under another user id.
RUN groupadd --gid 10001 dibs && useradd --create-home --uid 10001 --gid dibs dibs \
    && chmod 755 /home/dibs

USER dibs
WORKDIR /home/dibs
# A new volume takes its owner from this folder.
RUN mkdir --mode=700 backups
EXPOSE 8000

# The default image is a whole deployment, with everything that it keeps in one folder.
FROM service

# A platform's volume often belongs to root, so only root can hand it over. `as-dibs` does that, and
# then runs its command as the user dibs.
USER root
# A shell in the container skips the entry point, so the command `dibs` goes through it as well.
RUN install --mode=755 /src/as-dibs.sh /usr/local/sbin/as-dibs \
    && printf '#!/bin/sh\nexec as-dibs /usr/local/bin/dibs "$@"\n' > /usr/local/sbin/dibs \
    && chmod 755 /usr/local/sbin/dibs
ENV PATH=/usr/local/sbin:$PATH DIBS_DATA_DIR=/home/dibs/data
HEALTHCHECK --start-period=120s --timeout=10s CMD ["python", "-c", "import http.client, os, sys; c = http.client.HTTPConnection('127.0.0.1', int(os.environ.get('PORT') or 8000)); c.request('GET', '/healthz'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["as-dibs", "tini", "-s", "--"]
CMD ["dibs", "up", "--host=0.0.0.0"]
