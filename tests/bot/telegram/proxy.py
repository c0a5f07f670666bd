"""A proxy on loopback that speaks HTTP's CONNECT and SOCKS5, and reaches one port of loopback."""

import select
import socket
import struct
import threading
from base64 import b64encode
from contextlib import suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import quote

from config.rehearsal.processes import LOOPBACK

USER, PASSWORD = "dibs", "p@ss/hush-hush"


class Proxy(ThreadingTCPServer):
    """`fault` is "login", "target", "reset", "silence" or "babble" before a tunnel is made, or
    "cut" once a request has gone through."""

    daemon_threads = True
    block_on_close = False

    def __init__(self, scheme, target_port):
        super().__init__((LOOPBACK, 0), Tunnel)
        self.scheme, self.target_port = scheme, target_port
        self.address = f"{LOOPBACK}:{self.server_address[1]}"
        self.url = f"{scheme}://{USER}:{quote(PASSWORD, safe='')}@{self.address}"
        self.needs_login = True
        self.fault = None
        self.asked_for = []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class Tunnel(StreamRequestHandler):
    def handle(self):
        with suppress(OSError):
            if self.server.fault == "silence":
                self.rfile.read()
            elif self.server.fault == "reset":
                self.request.recv(1)
                self.request.setsockopt(
                    socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
                )
                self.rfile.close()
                self.request.close()
            elif self.server.fault == "babble":
                self.request.recv(4096)
                self.wfile.write(b"HTTP/1.1 403 \0\xff " + PASSWORD.encode() + b"\r\n\r\n")
            elif self.http() if self.server.scheme == "http" else self.socks():
                self.relay()

    def http(self):
        request, *headers = iter(lambda: self.rfile.readline().decode().strip(), "")
        method, target, _ = request.split()
        login = b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        if method != "CONNECT":
            status = "405 Method Not Allowed"
        elif not self.admits(f"Proxy-Authorization: Basic {login}" in headers):
            status = "407 Proxy Authentication Required"
        else:
            status = "200 OK" if self.reaches(target) else "502 Bad Gateway"
        self.wfile.write(f"HTTP/1.1 {status}\r\n\r\n".encode())
        return status == "200 OK"

    def socks(self):
        self.rfile.read(1)
        self.counted()
        self.wfile.write(b"\5\2" if self.server.needs_login else b"\5\0")
        if self.server.needs_login:
            self.rfile.read(1)
            login = self.counted().decode(), self.counted().decode()
            admitted = self.admits(login == (USER, PASSWORD))
            self.wfile.write(b"\1\0" if admitted else b"\1\1")
            if not admitted:
                return False
        by_name = self.rfile.read(4)[3] == 3
        host = self.counted().decode() if by_name else socket.inet_ntoa(self.rfile.read(4))
        reached = self.reaches(f"{host}:{int.from_bytes(self.rfile.read(2))}")
        self.wfile.write((b"\5\0\0\1" if reached else b"\5\4\0\1") + bytes(6))
        return reached

    def counted(self):
        return self.rfile.read(self.rfile.read(1)[0])

    def admits(self, right_login):
        return self.server.fault != "login" and (right_login or not self.server.needs_login)

    def reaches(self, target):
        self.server.asked_for.append(target)
        return self.server.fault != "target"

    def relay(self):
        with socket.create_connection((LOOPBACK, self.server.target_port)) as target:
            other = {self.request: target, target: self.request}
            while True:
                source = select.select(list(other), [], [])[0][0]
                data = source.recv(65536)
                if not data or (source is target and self.server.fault == "cut"):
                    return
                other[source].sendall(data)
