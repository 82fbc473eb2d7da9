"""Runs consolidation for in-process tests."""

from memory import tasks


def consolidate(agent, project=None, **asked):
    response = agent.send("POST", "consolidate/", asked, project=project)
    assert response.status_code == 202, response.content
    tasks.consolidate()
    job = agent.ok("GET", response.json()["job"])
    assert job["state"] == "done", job
    return job


def proposals(agent, **options):
    return agent.ok("GET", "proposals/", **options)["results"]


def decide(agent, proposal, decision, **fields):
    return agent.ok("POST", f"proposals/{proposal['id']}/", {"decision": decision, **fields})
