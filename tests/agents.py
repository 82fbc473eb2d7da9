"""A REST caller for in-process tests."""

import json

from django.test import Client

from accounts.provisioning import create_token


class Agent:
    def __init__(self, name, project="kiln", **token_options):
        self.project = project
        self.token = create_token(agent=name, **token_options)
        self.client = Client(headers={"Authorization": f"Bearer {self.token}"})

    def send(self, method, route, body=None, *, project=None, key=None, **headers):
        path = route if route[0] == "/" else f"/api/v1/projects/{project or self.project}/{route}"
        data = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body)
        headers |= {"Idempotency-Key": key} if key else {}
        return self.client.generic(method, path, data, "application/json", headers=headers)

    def ok(self, method, route, body=None, **options):
        response = self.send(method, route, body, **options)
        assert response.status_code in (200, 201), response.content
        return response.json()

    def refused(self, status, method, route, body=None, **options):
        response = self.send(method, route, body, **options)
        assert response.status_code == status, response.content
        assert set(response.json()["error"]) == {"code", "message", "details"}
        return response.json()["error"]

    def add(self, text, *, project=None, **fields):
        return self.ok("POST", "cards/", {"text": text, **fields}, project=project)

    def edit(self, card, **fields):
        body = {"expected_version": card["version"], **fields}
        return self.ok("PATCH", f"cards/{card['id']}/", body)

    def forget(self, card):
        return self.ok("DELETE", f"cards/{card['id']}/?expected_version={card['version']}")

    def listed(self, query="", **options):
        return texts(self.ok("GET", f"cards/?{query}", **options)["results"])

    def found(self, query, *, project=None, **fields):
        reply = self.ok("POST", "search/", {"query": query, **fields}, project=project)
        return texts(reply["results"])

    def context(self, **fields):
        return self.ok("POST", "context/", fields)


def texts(cards):
    return [card["text"] for card in cards]
