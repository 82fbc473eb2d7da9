import pytest


def stamp(get_response):
    def middleware(request):
        response = get_response(request)
        response["Stamp"] = "seen"
        return response

    return middleware


@pytest.mark.parametrize("path", ["/api/v1/me/", "/mcp", "/v1/identity", "/healthz", "/sign-in/"])
def test_every_request_passes_the_last_middleware(db, settings, client, path):
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, f"{__name__}.stamp"]
    assert client.get(path)["Stamp"] == "seen"


def test_the_api_answers_in_english_and_sets_no_cookie(agent):
    agent.add("The kiln is lit")
    headers = {"Accept-Language": "zh-CN"}
    error = agent.refused(404, "POST", "proposals/1/", {"decision": "merge"}, **headers)
    assert error["message"].isascii()
    assert not agent.client.cookies
