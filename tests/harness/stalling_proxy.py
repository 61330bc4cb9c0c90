"""A TCP proxy on loopback that falls silent partway through an answer. Arguments: PORT SERVER SERVER_PORT BYTES."""

import socket
import socketserver
import sys
import threading

port, address, allowance = int(sys.argv[1]), (sys.argv[2], int(sys.argv[3])), int(sys.argv[4])


class Handler(socketserver.BaseRequestHandler):
    def handle(self):
        with socket.create_connection(address) as server:
            threading.Thread(target=self.answer, args=[server], daemon=True).start()
            while data := self.request.recv(1 << 16):
                server.sendall(data)

    def answer(self, server):
        left = allowance
        while left and (data := server.recv(min(left, 1 << 16))):
            self.request.sendall(data)
            left -= len(data)


socketserver.ThreadingTCPServer.allow_reuse_address = True
socketserver.ThreadingTCPServer(("127.0.0.1", port), Handler).serve_forever()
