import pytest

from support.workbench import Client, run_server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with run_server(tmp_path_factory.mktemp("workspaces")) as running:
        yield running


@pytest.fixture
def client(server):
    return Client(server.url)
