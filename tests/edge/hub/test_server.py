import socket

import pytest

from edge.hub.errors import PortError
from tests.edge.hub.helpers import hub_in_thread


def test_taken_port_names_the_key(tmp_path, broker):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(PortError, match=r"hub\.port.*choose another"),
        hub_in_thread(tmp_path, broker.port, port=taken.getsockname()[1]),
    ):
        pass
