"""`stsg app`."""

import os
import socket
import sys
from pathlib import Path

import click

from stsg.errors import InputError


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=8501, show_default=True)
@click.option("--public", is_flag=True, help="Serve other people, who can browse and ask but change nothing.")
@click.option("--address", help="Listen here. The default is 127.0.0.1, or 0.0.0.0 with --public.")
def command(port: int, public: bool, address: str | None) -> None:
    """Open the web app."""
    address = address or ("0.0.0.0" if public else "127.0.0.1")
    try:
        socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET).close()
    except OSError as error:
        raise InputError(f"Cannot listen on {address}:{port}: {error.strerror}. Try another --port.") from error

    from streamlit.web import cli

    package = Path(__file__).parent.parent
    folder = package / "app" if (package / "app").is_dir() else package.parent
    if public:
        os.environ["STSG_PUBLIC"] = "1"
    host = f"[{address}]" if ":" in address else address
    click.echo(f"STSG is at http://{host}:{port} (Ctrl-C stops it)", err=True)
    options = [f"--server.address={address}", f"--server.port={port}"]
    # Streamlit's own greeting asks an outside service for this machine's address.
    options.append("--logger.hideWelcomeMessage=true")
    if public or not sys.stderr.isatty():
        options.append("--server.headless=true")
    cli.main(["run", str(folder / "streamlit_app.py"), *options], prog_name="streamlit")
