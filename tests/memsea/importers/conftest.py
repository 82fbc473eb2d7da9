from tests.memsea.client.conftest import home, memory, network

__all__ = ["home", "memory", "network"]
