"""Starts `python -m MODULE` as a fork of a process that has loaded the libraries already.

Importing them is two thirds of a command's time, and the tests start hundreds. Each fork is a real
process with a session of its own, and loads Dibs and its settings afresh.
"""

import gc
import json
import os
import runpy
import socket
import sys
from importlib import import_module
from pathlib import Path

LIBRARIES = """
    aiohttp babel.dates babel.units celery.app.base celery.beat celery.worker.consumer
    dj_database_url django.contrib.admin django.core.handlers.wsgi django.core.mail
    django.core.management django.db.migrations.executor django.db.models django.forms
    django.template.defaulttags django.views.generic granian jsonschema msgspec prometheus_client
    psycopg psycopg_pool pydantic_settings redis rich.progress segno yaml
"""
LONGEST_REQUEST = 1 << 20


def serve(requests):
    """Returns only in a fork, with what that is to run."""
    while True:
        request, descriptors, _, _ = socket.recv_fds(requests, LONGEST_REQUEST, 3)
        if not request:
            sys.exit()
        if middle := os.fork():
            os.waitpid(middle, 0)
            for descriptor in descriptors:
                os.close(descriptor)
            continue
        requests.close()
        if os.fork():
            os._exit(0)
        return watched_fork(json.loads(request), *descriptors)


def watched_fork(request, stdout, stderr, report):
    """Only a parent learns an exit code, so this process stays to report the fork's."""
    if child := os.fork():
        os.write(report, f"{os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])}\n".encode())
        os._exit(0)
    os.setsid()
    os.write(report, f"{os.getpid()}\n".encode())
    os.dup2(stdout, 1)
    os.dup2(stderr, 2)
    for descriptor in (stdout, stderr, report):
        os.close(descriptor)
    return request


def write_calls_to(path):
    """Lets the test check what reaches the sandbox that this process is going to run."""
    from bot.sandbox.calls import CallLog

    add = CallLog.add

    def add_and_write(log, call):
        add(log, call)
        with Path(path).open("a") as file:
            file.write(json.dumps([call.method, call.params, call.refusal]) + "\n")

    CallLog.add = add_and_write


if __name__ == "__main__":
    for library in LIBRARIES.split():
        import_module(library)
    gc.freeze()
    wanted = serve(socket.socket(fileno=int(sys.argv[1])))
    os.chdir(wanted["cwd"])
    os.environ.clear()
    os.environ.update(wanted["env"])
    sys.argv = wanted["arguments"]
    if sys.argv[1:2] in (["up"], ["rehearse"]):
        write_calls_to(wanted["calls_file"])
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
