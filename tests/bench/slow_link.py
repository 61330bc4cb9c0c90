"""A ProxyCommand for ssh that holds the bytes back in each direction. Arguments: HOST PORT ROUND_TRIP_MS."""

import os
import queue
import socket
import sys
import threading
import time

host, port, delay = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]) / 2000
link = socket.create_connection((host, port))
link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def carry(read, write):
    held = queue.SimpleQueue()

    def take():
        for data in iter(read, b""):
            held.put((time.monotonic() + delay, data))
        held.put((0, b""))

    threading.Thread(target=take, daemon=True).start()
    while True:
        due, data = held.get()
        if not data:
            os._exit(0)
        time.sleep(max(0, due - time.monotonic()))
        write(data)


def show(data):
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


threading.Thread(target=carry, args=(lambda: os.read(0, 1 << 16), link.sendall), daemon=True).start()
carry(lambda: link.recv(1 << 16), show)
