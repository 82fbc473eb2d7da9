from memory.search.query.prompt_parts import split_prompt

FRAMES = "\n".join(f'  File "/srv/app/step{n}.py", line {n}, in run' for n in range(40))


def test_a_short_prompt_is_all_request():
    assert split_prompt("x = f(1)\n  y\nKeyError: 3") == ("x = f(1)\n  y\nKeyError: 3", "", "")


def test_request_errors_and_log_are_told_apart():
    request, errors, pasted = split_prompt(
        f"看下 job_42\n\n{FRAMES}\nKeyError: 'zone'\nCan you fix it?"
    )
    assert request == "看下 job_42\nCan you fix it?"
    assert errors == "KeyError: 'zone'"
    assert pasted == 'File "/srv/app/step0.py", line 0, in run'


def test_prose_inside_a_fence_is_not_the_request():
    assert split_prompt(f"why?\n```\nthis reads like a sentence\n{FRAMES}\n```").request == "why?"


def test_a_huge_request_keeps_both_its_ends():
    request = split_prompt("First this. " + "and so on " * 4_000 + "Last that.").request
    assert request.startswith("First this.")
    assert request.endswith("Last that.")
    assert len(request) < 1_000


def test_frames_in_libraries_are_dropped():
    library = '  File "/usr/lib/python3/site-packages/click/core.py", line 40, in invoke'
    parts = split_prompt(
        f"why?\nTraceback (most recent call last):\n{library}\n{FRAMES}\nKeyError: 3"
    )
    assert parts.request == "why?"
    assert "click" not in parts.pasted
    assert "step0.py" in parts.pasted
