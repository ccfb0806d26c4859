"""A stand-in for AWX's REST API on loopback. It stores what awx.awx's modules send, and checks none of it."""

import json
import threading
from collections import defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

ROOT = "/api/v2/"
UNIFIED = ("job_templates", "workflow_job_templates", "projects")


class Store:
    def __init__(self):
        self.objects = []
        self.links = defaultdict(list)  # by an object's id and the relation's name

    def add(self, endpoint, **fields):
        number = len(self.objects) + 1
        url = f"{ROOT}{endpoint}/{number}/"
        own = {"id": number, "endpoint": endpoint, "type": endpoint[:-1], "url": url, "scm_revision": ""}
        self.objects.append({**fields, **own, "summary_fields": {}, "related": {"survey_spec": f"{url}survey_spec/"}})
        if endpoint == "job_templates":
            self.objects[-1]["organization"] = self[fields["project"]]["organization"]
        return self.objects[-1]

    def __getitem__(self, number):
        return self.objects[int(number) - 1]

    def find(self, endpoint, **wanted):
        endpoints = UNIFIED if endpoint == "unified_job_templates" else (endpoint,)
        own = (one for one in self.objects if one["endpoint"] in endpoints)
        return [one for one in own if all(str(one.get(name)) == str(value) for name, value in wanted.items())]

    def answer(self, method, url, body):
        endpoint, number, relation = [*url.path.removeprefix(ROOT).strip("/").split("/"), None, None][:3]
        if not number:
            if method == "POST":
                return 201, self.add(endpoint, **body)
            return 200, _page(self.find(endpoint, **dict(parse_qsl(url.query))))
        if relation == "create_approval_template":
            approval = self.add("workflow_approval_templates", **body)
            self[number]["unified_job_template"] = approval["id"]
            return 201, approval
        if relation == "survey_spec":
            self[number]["survey"] = body
            return 200, {}
        if method == "POST":
            self.links[int(number), relation].append(self[body["id"]])
            return 204, None
        return 200, _page(self.links[int(number), relation])


def _page(results):
    return {"count": len(results), "next": None, "results": results}


@contextmanager
def serving(store):
    """Yields the address."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
            status, answer = store.answer(self.command, urlsplit(self.path), body)
            self.send_response(status)
            self.send_header("X-API-Product-Name", "AWX")
            self.send_header("X-API-Product-Version", "24.6.1")
            self.end_headers()
            self.wfile.write(b"" if answer is None else json.dumps(answer).encode())

        do_GET = do_POST = respond  # noqa: N815

        def log_message(self, *__):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
