"""A TCP relay that counts connections, to see whether the proxy keeps them alive."""

import select
import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

from config.rehearsal.processes import LOOPBACK


class _Pipe(BaseRequestHandler):
    def handle(self):
        self.server.connections.append(self.client_address)
        with suppress(OSError), socket.create_connection(self.server.target) as upstream:
            other = {self.request: upstream, upstream: self.request}
            while True:
                for end in select.select(other, [], [])[0]:
                    if not (data := end.recv(65536)):
                        return
                    other[end].sendall(data)


@contextmanager
def relay_to(port):
    with ThreadingTCPServer((LOOPBACK, 0), _Pipe) as server:
        server.daemon_threads = True
        server.target, server.connections = (LOOPBACK, port), []
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
