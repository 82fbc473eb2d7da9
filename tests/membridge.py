"""A MemBridge client for in-process tests."""

import json
import uuid

from django.test import Client


def new_uuid():
    return str(uuid.uuid4())


def draft(**fields):
    given = {"title": "Deploys", "body": "We deploy on Tuesdays.", "kind": "decision"}
    return {"id": new_uuid(), "project": "kiln", **given, "sources": ["chat"]} | fields


def draft_in(record):
    added = ("version", "agent", "createdAt", "updatedAt")
    return {name: value for name, value in record.items() if name not in added}


def put_request(memory, version=0, operation=None):
    return {"operationId": operation or new_uuid(), "memory": memory, "expectedVersion": version}


def forget_request(record, operation=None):
    named = {"project": record["project"], "id": record["id"]}
    return {"operationId": operation or new_uuid(), **named, "expectedVersion": record["version"]}


class Bridge:
    def __init__(self, token):
        self.client = Client(headers={"Authorization": f"Bearer {token}"})

    def send(self, route, body, content_type="application/json", method="POST"):
        data = body if isinstance(body, bytes) else json.dumps(body)
        return self.client.generic(method, f"/v1/{route}", data, CONTENT_TYPE=content_type)

    def ok(self, route, body):
        response = self.send(route, body)
        assert response.status_code == 200, response.content
        return response.json()

    def refusal(self, *request, **options):
        response = self.send(*request, **options)
        assert response.json().keys() == {"error"}, response.content
        assert response.json()["error"].keys() == {"code"}
        return response.status_code, response.json()["error"]["code"]

    def add(self, **fields):
        return self.ok("put", put_request(draft(**fields)))

    def edit(self, record, **fields):
        return self.ok("put", put_request(draft_in(record) | fields, record["version"]))

    def get(self, *ids, project="kiln"):
        return self.ok("get", {"project": project, "ids": ids})

    def titles(self, route, project="kiln", **fields):
        return [entry["title"] for entry in self.ok(route, {"project": project, **fields})]
