from memsea.client import configuration
from memsea.folder import service
from tests.console.test_files import FILES, folder  # noqa: F401
from tests.memsea.client.conftest import home, network  # noqa: F401


def test_a_folder_stays_on_the_page_when_another_agent_syncs_it(owner, network, folder):  # noqa: F811
    configuration.save(configuration.read_saved() | {"client_tokens": {}})
    assert not service.sync(network.client(), folder, is_interactive=False).report.stopped
    assert str(folder) in owner.get(FILES).text
