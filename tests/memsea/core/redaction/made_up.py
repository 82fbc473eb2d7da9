"""Made-up secrets, assembled from parts so that scanners don't flag them."""

import random
import string

ALPHANUMERIC = string.ascii_letters + string.digits


def generated(length, alphabet=ALPHANUMERIC):
    return "".join(random.Random(length).choices(alphabet, k=length))


def marker(edge, name):
    return f"-----{edge} {name}-----"


HEX = generated(32, "0123456789abcdef")
COMMIT = generated(40, "0123456789abcdef")
UUID = "3f2b8c1e-7a4d-4e9b-b6c0-5d1e8f7a2c93"
AWS_ID = "AK" + "IA" + generated(16, string.ascii_uppercase + "234567")
AWS_SECRET = "/" + generated(19) + "+" + generated(19)
KEY_LINES = f"{generated(64)}\n{generated(65)}\nq8Zx=="
TOKENS = [
    ("openai_key", "sk" + "-" + generated(48)),
    ("openai_key", "sk" + "-proj-" + generated(20) + "_-" + generated(70)),
    ("openai_key", "sk" + "-" + HEX),
    ("anthropic_key", "sk" + "-ant-api03-" + generated(93) + "AA"),
    ("github_token", "gh" + "p_" + generated(36)),
    ("github_token", "github" + "_pat_" + generated(22) + "_" + generated(59)),
    ("gitlab_token", "gl" + "pat-" + generated(20)),
    ("npm_token", "np" + "m_" + generated(36)),
    ("pypi_token", "py" + "pi-AgE" + generated(80)),
    ("huggingface_token", "h" + "f_" + generated(34, string.ascii_letters)),
    ("aws_key_id", AWS_ID),
    ("google_key", "AI" + "za" + generated(35)),
    ("google_token", "ya" + "29." + generated(60)),
    ("slack_token", "xo" + "xb-1234567890-987654321-" + generated(24)),
    ("stripe_key", "sk" + "_live_" + generated(24)),
    ("tencent_key_id", "AK" + "ID" + generated(32)),
    ("alibaba_key_id", "LT" + "AI" + generated(20)),
    ("memsea_token", "ms" + "ea_" + generated(41) + "_-"),
    ("jwt", "ey" + f"J{generated(30)}.ey" + f"J{generated(50)}.{generated(43)}"),
]


def short(value):
    return value[:50]
