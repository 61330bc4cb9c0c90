"""The server that the web tests start in the lab: HTTP and HTTPS on loopback, and a socket. Run it in its folder."""

import base64
import email
import gzip
import hashlib
import json
import re
import socketserver
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

CONTENT = b"payload\n"
PASSWORD = "s3cret-word"


def md5(*parts):
    return hashlib.md5(":".join(parts).encode()).hexdigest()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def reply(self, body=b"", status=200, headers=(), length=None):
        self.send_response_only(status)
        for header in (*headers, ("Content-Length", length or len(body)), ("Connection", "close")):
            self.send_header(*header)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def echo(self, body):
        headers = {name.lower(): text for name, text in self.headers.items()}
        if "multipart" in headers.get("content-type", ""):
            form = email.message_from_bytes(f"Content-Type: {headers.pop('content-type')}\r\n\r\n".encode() + body)
            parts = form.get_payload()
            shown = ("Content-Disposition", "Content-Type", "Content-Transfer-Encoding")
            body = repr([(*map(part.get, shown), part.get_payload(decode=True)) for part in parts])
            headers.pop("content-length", None)
            headers.pop("transfer-encoding", None)
        seen = {"method": self.command, "path": self.path, "headers": dict(sorted(headers.items())), "body": str(body)}
        self.reply(json.dumps(seen).encode(), headers=[("Content-Type", "application/vnd.echo+json")])

    def digest_is_right(self):
        sent = dict(re.findall(r'(\w+)="?([^",]*)', self.headers.get("Authorization", "")))
        steps = [sent.get(name, "") for name in ("nonce", "nc", "cnonce", "qop")]
        return sent.get("response") == md5(md5("me", "lab", PASSWORD), *steps, md5(self.command, self.path))

    def read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:size]
        self.rfile.readline()
        return body

    def serve(self):
        url = urlsplit(self.path)
        route, query = url.path.split("/")[1], dict(parse_qsl(url.query))
        body = self.read_body()
        basic = "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode()
        if route == "echo":
            self.echo(body)
        elif route == "reply":
            status, text = int(query.pop("status", 200)), query.pop("text", "")
            self.reply(text.encode("latin-1"), status, query.items())
        elif route == "dated" and self.headers.get("If-Modified-Since"):
            self.reply(status=304)
        elif route == "basic" and self.headers.get("Authorization") != basic:
            self.reply(status=401, headers=[("WWW-Authenticate", 'Basic realm="lab"')])
        elif route == "digest" and not self.digest_is_right():
            self.reply(status=401, headers=[("WWW-Authenticate", 'Digest realm="lab", nonce="n1", qop="auth"')])
        elif route == "gzip":
            self.reply(gzip.compress(CONTENT, mtime=0), headers=[("Content-Encoding", "gzip")])
        elif route in ("cut", "stall"):
            self.reply(CONTENT, length=999)
            time.sleep(60 if route == "stall" else 0)
        elif route == "zeros":
            self.reply(length=int(query["mb"]) << 20)
            for _ in range(int(query["mb"])):
                self.wfile.write(bytes(1 << 20))
        else:
            self.reply(CONTENT)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = serve


def secured(port, verify_mode):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    context.load_verify_locations("cert.pem")
    context.verify_mode = verify_mode
    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    return server


if __name__ == "__main__":
    servers = [ThreadingHTTPServer(("127.0.0.1", 8300), Handler), secured(8301, ssl.CERT_NONE)]
    servers += [secured(8302, ssl.CERT_REQUIRED), socketserver.ThreadingUnixStreamServer("socket", Handler)]
    for server in servers[1:]:
        threading.Thread(target=server.serve_forever, daemon=True).start()
    servers[0].serve_forever()
