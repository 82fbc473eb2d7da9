import pytest

from memory.embedding.encoder import ModelUnavailable
from memory.embedding.runtime.loading import load_encoder
from tests.memory.search.stores import RememberingEncoder, Store
from tests.services import missing


@pytest.fixture(scope="session")
def encoder():
    try:
        return RememberingEncoder(load_encoder("ibm-granite/granite-embedding-97m-multilingual-r2"))
    except ModelUnavailable as error:
        missing(f"needs the default model: {error}")


@pytest.fixture
def hybrid(encoder):
    return Store(encoder)


@pytest.fixture
def keyword():
    return Store(None)


@pytest.fixture(params=["hybrid", "keyword"])
def store(request):
    return request.getfixturevalue(request.param)
