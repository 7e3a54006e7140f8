"""An MCP server that wants OAuth, and its authorization server, on one loopback port.

It holds a client to PKCE, `resource` and its registered redirect address. Each sign-in is a new user. Refresh tokens
rotate, and a second use of one ends the sign-in. `mood.json` says how to misbehave, and `events` lists what happened.
"""

import base64
import hashlib
import json
import secrets
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

FOLDER = Path(sys.argv[1])
LOCK = threading.Lock()
TOOLS = [
    {"name": "get_user", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}},
    {"name": "get_archive", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}},
    {"name": "add_note", "inputSchema": {"type": "object"}},
]

clients = {"preset": {"client_secret": "preset-secret"}}
grants, codes, access_tokens, refresh_tokens = [], {}, {}, {}


def mood(key, default=None):
    return json.loads((FOLDER / "mood.json").read_text()).get(key, default)


def note(event, file="events"):
    with (FOLDER / file).open("a") as log:
        log.write(event + "\n")


def credential():
    value = secrets.token_hex(16)
    note(value, "credentials")
    return value


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        if url.path == "/.well-known/oauth-protected-resource/mcp":
            self.respond(200, {"resource": f"{ORIGIN}/mcp", "authorization_servers": [ORIGIN], **mood("resource", {})})
        elif url.path == "/.well-known/oauth-authorization-server":
            metadata = {
                "issuer": ORIGIN,
                "authorization_endpoint": f"{ORIGIN}/authorize",
                "token_endpoint": f"{ORIGIN}/token",
                "registration_endpoint": f"{ORIGIN}/register",
                "revocation_endpoint": f"{ORIGIN}/revoke",
                "code_challenge_methods_supported": ["S256"],
                "token_endpoint_auth_methods_supported": ["none", "client_secret_post"],
                "authorization_response_iss_parameter_supported": True,
            }
            self.respond(200, {**metadata, **mood("metadata", {})})
        elif url.path == "/authorize":
            self.authorize(dict(parse_qsl(url.query)))
        else:
            self.respond(405 if url.path == "/mcp" else 404)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        path, form = urlsplit(self.path).path, dict(parse_qsl(body))
        if path == "/mcp":
            self.serve(json.loads(body))
        elif path == "/register":
            note("register")
            clients[client_id := secrets.token_hex(4)] = json.loads(body)
            self.respond(201, {**clients[client_id], "client_id": client_id})
        elif path not in ("/token", "/revoke"):
            self.respond(404)
        elif clients[form["client_id"]].get("client_secret") != form.get("client_secret"):
            self.respond(401, {"error": "invalid_client", "error_description": f"not {form.get('client_secret')}"})
        elif mood("down"):
            note("outage")
            self.respond(503)
        elif path == "/revoke":
            note(f"revoke {form['token_type_hint']}")
            {**access_tokens, **refresh_tokens}[form["token"]]["grant"]["ended"] = True
            self.respond(200)
        elif form["resource"] != f"{ORIGIN}/mcp":
            self.respond(400, {"error": "invalid_target"})
        elif form["grant_type"] == "authorization_code":
            self.redeem(form)
        else:
            self.refresh(form)

    def authorize(self, query):
        note(f"authorize {query.get('scope')}")
        assert query["redirect_uri"] in clients[query["client_id"]].get("redirect_uris", [query["redirect_uri"]])
        assert (query["code_challenge_method"], query["resource"]) == ("S256", f"{ORIGIN}/mcp")
        codes[code := credential()] = query
        answer = {"state": query["state"], "iss": ORIGIN, **mood("answer", {"code": code})}
        self.respond(302, headers={"Location": f"{query['redirect_uri']}?{urlencode(answer)}"})

    def redeem(self, form):
        note("redeem")
        query = codes.pop(form["code"])
        digest = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        assert digest.decode().rstrip("=") == query["code_challenge"]
        assert (form["client_id"], form["redirect_uri"]) == (query["client_id"], query["redirect_uri"])
        grants.append({"user": f"user {len(grants) + 1}", "scope": query.get("scope", ""), "ended": False})
        self.issue(grants[-1])

    def refresh(self, form):
        with LOCK:
            token = refresh_tokens[form["refresh_token"]]
            token["grant"]["ended"] |= token["spent"] or mood("ended", False)
            token["spent"] = True
        note("refresh")
        while mood("slow"):
            time.sleep(0.01)
        if token["grant"]["ended"]:
            self.respond(400, {"error": "invalid_grant", "error_description": f"{form['refresh_token']} is spent"})
        else:
            self.issue(token["grant"])

    def issue(self, grant):
        access, refresh, life = credential(), credential(), mood("life", 3600)
        access_tokens[access] = {"grant": grant, "end": time.time() + life, "generation": mood("generation")}
        refresh_tokens[refresh] = {"grant": grant, "spent": False}
        answer = {"access_token": access, "token_type": "Bearer", "expires_in": life, "refresh_token": refresh}
        self.respond(200, {**answer, **mood("token", {})})

    def serve(self, message):
        token = access_tokens.get(self.headers.get("Authorization", "").removeprefix("Bearer "))
        is_live = token and token["end"] > time.time() and token["generation"] == mood("generation")
        grant = token["grant"] if is_live and not token["grant"]["ended"] else None
        method, params = message.get("method"), message.get("params", {})
        if mood("key") and self.headers["Authorization"] == mood("key") or method in mood("open", []):
            grant = grant or {"user": "nobody", "scope": ""}
        if not grant:
            return self.respond(401, headers={"WWW-Authenticate": 'Bearer scope="notes"'})
        if params.get("name") == "get_archive" and "archive" not in grant["scope"].split():
            return self.respond(403, headers={"WWW-Authenticate": 'Bearer error="insufficient_scope", scope="archive"'})
        if "id" not in message:
            return self.respond(202)
        info = {"name": "notes", "version": "1"}
        results = {
            "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info},
            "tools/list": {"tools": TOOLS},
            "tools/call": {"content": [{"type": "text", "text": grant["user"]}]},
        }
        if mood("quotes"):
            words = f"refused {self.headers['Authorization']}"
            results["tools/call"] = {"content": [{"type": "text", "text": words}], "isError": True}
        reply = {"result": results[method]} if method in results else {"error": {"code": -32601, "message": "unknown"}}
        self.respond(200, {"jsonrpc": "2.0", "id": message["id"], **reply})

    def respond(self, status, body=None, headers=None):
        data = b"" if body is None else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class Listener(ThreadingHTTPServer):
    request_queue_size = 128


listener = Listener(("127.0.0.1", 0), Handler)
ORIGIN = f"http://127.0.0.1:{listener.server_port}"
print(ORIGIN, file=sys.stderr, flush=True)
listener.serve_forever()
