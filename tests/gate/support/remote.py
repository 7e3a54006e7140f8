"""The server of server.py over HTTP, on a loopback port of its own choosing. It also acts as a proxy.

It appends each request's line and headers to `requests.jsonl`. A call's `http` argument picks a fault of the transport.
A session lasts while its file in `sessions/` does.
"""

import json
import queue
import select
import socket
import ssl
import sys
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import server
from server import FLAGS, FOLDER, OUTPUT

SESSIONS = FOLDER / "sessions"

# The queues of GET streams, by session; of broken streams, by their last event; and of calls that await an answer.
notice_streams, broken_streams, asking_streams = {}, {}, {}


def is_reply(line):
    return "method" not in json.loads(line)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        message = json.loads(body)
        self.note(message.get("method"))
        needs_no_session = "modern-only" in FLAGS or server.is_modern(message) or message.get("method") == "initialize"
        if self.is_redirected() or self.is_out_of_service():
            return
        if "old" in FLAGS:
            self.post_to_old_endpoint(body)
        elif needs_no_session or self.has_session():
            self.post(server.receive(body))

    def do_GET(self):
        self.note()
        if self.is_redirected():
            return
        if "old" in FLAGS:
            session = uuid.uuid4().hex
            self.begin_events()
            self.send_chunk(b"event: endpoint\ndata: /messages?session=%s\n\n" % session.encode())
            self.send_events(notice_streams.setdefault(session, queue.Queue()), until_reply=False)
        elif self.has_session():
            resumed = broken_streams.pop(self.headers["Last-Event-ID"], None)
            lines = resumed or notice_streams.setdefault(self.headers["Mcp-Session-Id"], queue.Queue())
            self.begin_events()
            self.send_events(lines, until_reply=bool(resumed))

    def do_DELETE(self):
        self.note()
        if self.has_session():
            (SESSIONS / self.headers["Mcp-Session-Id"]).unlink()
            self.respond(200)

    def do_CONNECT(self):
        self.note()
        with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as target:
            self.send_response(200)
            self.end_headers()
            other = {self.connection: target, target: self.connection}
            while data := (source := select.select(list(other), [], [])[0][0]).recv(1 << 16):
                other[source].sendall(data)
        self.close_connection = True

    def post_to_old_endpoint(self, body):
        session = parse_qs(urlsplit(self.path).query).get("session")
        if not session:
            return self.respond(405)
        OUTPUT.set(notice_streams[session[0]].put)
        server.dispatch(server.receive(body))
        self.respond(202)

    def post(self, message):
        if "method" not in message or "id" not in message:
            if "method" not in message:
                OUTPUT.set(asking_streams.pop(message["id"]).put)
            server.dispatch(message)
            return self.respond(202)
        arguments = message.get("params", {}).get("arguments", {})
        fault = arguments.get("http")
        if fault == "drop" or fault == "drop-once" and self.is_first_time():
            self.close_connection = True
        elif isinstance(fault, int):
            # Real servers do quote a credential that they reject.
            self.respond(fault, f"no good: {self.headers['Authorization']}".encode(), {"Content-Type": "text/plain"})
        elif isinstance(fault, list):
            status, code, words = fault
            error = {"jsonrpc": "2.0", "id": message["id"], "error": {"code": code, "message": words}}
            self.respond(status, json.dumps(error).encode(), {"Content-Type": "application/json"})
        elif fault == "announce":
            notice_streams[self.headers["Mcp-Session-Id"]].put(json.dumps(arguments["notice"]).encode())
            self.answer(message, fault)
        else:
            self.answer(message, fault)

    def answer(self, message, fault):
        lines, headers = queue.Queue(), {}
        OUTPUT.set(lines.put)
        server.dispatch(message)
        if message["method"] == "initialize" and "modern-only" not in FLAGS:
            headers["Mcp-Session-Id"] = uuid.uuid4().hex
            SESSIONS.mkdir(exist_ok=True)
            (SESSIONS / headers["Mcp-Session-Id"]).touch()
        if fault in ("break", "cut"):
            self.begin_events()
            if fault == "break":
                broken_streams[event := uuid.uuid4().hex] = lines
                self.send_chunk(b"id: %s\nretry: 10\ndata:\n\n" % event.encode())
            self.close_connection = True
        elif "streams" in FLAGS or lines.empty() or not is_reply(lines.queue[0]):
            self.begin_events(headers)
            self.send_events(lines, until_reply=True)
        else:
            line = lines.get()
            is_refused = "error" in json.loads(line) and FLAGS & {"legacy-only", "modern-only"}
            self.respond(400 if is_refused else 200, line, {"Content-Type": "application/json", **headers})

    def is_first_time(self):
        was_seen = (FOLDER / "dropped").exists()
        (FOLDER / "dropped").touch()
        return not was_seen

    def is_redirected(self):
        query = parse_qs(urlsplit(self.path).query)
        if "redirect" in query:
            self.respond(int(query["redirect"][0]), headers={"Location": query["to"][0]})
        return "redirect" in query

    def is_out_of_service(self):
        """While the file `outage` holds a status."""
        if self.path == "/maintenance":
            self.respond(503)
        elif (FOLDER / "outage").exists():
            self.respond(int((FOLDER / "outage").read_text()), headers={"Location": "/maintenance"})
        else:
            return False
        return True

    def has_session(self):
        session = self.headers["Mcp-Session-Id"]
        if session and (SESSIONS / session).exists():
            return True
        self.respond(404 if session else 400)
        return False

    def respond(self, status, body=b"", headers=None):
        self.begin(status, {"Content-Length": len(body), **(headers or {})})
        self.wfile.write(body)

    def begin_events(self, headers=None):
        self.begin(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked", **(headers or {})})

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def send_events(self, lines, until_reply):
        while not self.has_client_left():
            try:
                line = lines.get(timeout=0.02)
            except queue.Empty:
                continue
            message = json.loads(line)
            if "method" in message and "id" in message:
                asking_streams[message["id"]] = lines
            self.send_chunk(b": a comment\r\nevent: message\r\ndata: %s\r\n\r\n" % line)
            if until_reply and is_reply(line):
                return self.send_chunk(b"")
        (FOLDER / "hung-up").touch()

    def has_client_left(self):
        """A client sends nothing while it reads a stream, so whatever can be read is the end."""
        return bool(select.select([self.connection], [], [], 0)[0])

    def send_chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def note(self, method=None):
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = {"verb": self.command, "path": self.path, "port": self.client_address[1], "method": method}
        with (FOLDER / "requests.jsonl").open("a") as log:
            log.write(json.dumps({**request, "headers": headers}) + "\n")

    def log_message(self, *_):
        pass


class Listener(ThreadingHTTPServer):
    request_queue_size = 128


def main():
    listener = Listener(("127.0.0.1", 0), Handler)
    if "tls" in FLAGS:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(FOLDER / "cert.pem", FOLDER / "key.pem")
        listener.socket = tls.wrap_socket(listener.socket, server_side=True)
    scheme = "https" if "tls" in FLAGS else "http"
    print(f"{scheme}://127.0.0.1:{listener.server_port}", file=sys.stderr, flush=True)
    listener.serve_forever()


main()
