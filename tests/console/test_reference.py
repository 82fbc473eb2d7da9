import re

REFERENCE = "/n/default/api/"


def test_it_shows_every_route_and_object_of_the_schema(agent, viewer):
    page, schema = viewer.get(REFERENCE).text, agent.ok("GET", "/api/v1/schema/")
    anchors = set(re.findall(r'id="([\w-]+)"', page))
    routes = {each["operationId"] for path in schema["paths"].values() for each in path.values()}
    assert routes | {f"shape-{name}" for name in schema["components"]["schemas"]} <= anchors
    assert {"shape-NewCard"} <= set(re.findall(r'href="#([\w-]+)"', page)) <= anchors
    assert "<code>Idempotency-Key</code>" in page
    assert "maxLength <code>32000</code>" in page
    assert viewer.get(f"{REFERENCE}openapi.json").json() == schema


def test_it_is_for_members(stranger):
    for path in REFERENCE, f"{REFERENCE}openapi.json":
        assert stranger.get(path).status_code == 404
