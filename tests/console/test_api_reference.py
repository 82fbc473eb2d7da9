REFERENCE = "/n/default/api/"


def test_it_shows_the_schema_that_agents_get(agent, viewer):
    schema = agent.ok("GET", "/api/v1/schema/")
    assert f'url: "{REFERENCE}openapi.json"' in viewer.get(f"{REFERENCE}?script").text
    assert viewer.get(f"{REFERENCE}openapi.json").json() == schema


def test_it_is_for_members(stranger):
    for path in REFERENCE, f"{REFERENCE}?script", f"{REFERENCE}openapi.json":
        assert stranger.get(path).status_code == 404
