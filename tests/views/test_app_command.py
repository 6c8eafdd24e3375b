import socket

from click.testing import CliRunner

from stsg.cli.main import main


def test_a_port_in_use_gets_one_message():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = CliRunner().invoke(main, ["app", "--port", str(taken.getsockname()[1])])
    assert result.exit_code == 2
    assert "Try another --port" in result.output
