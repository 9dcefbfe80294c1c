"""Serves moto on the address given, one request at a time, until stdin closes.

moto's back ends are not thread-safe. Connections still get a thread each, so
that an idle one holds up nobody. The port is printed once it is listening.

moto checks no credentials. If REQUIRED_ACCESS_KEY_ID is set, a request that does
not name that key is refused.
"""

import logging
import os
import signal
import sys
import threading
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server


def main() -> None:
    """Run the server."""
    moto = DomainDispatcherApplication(create_backend_app)
    turn = threading.Lock()
    key = os.environ.get("REQUIRED_ACCESS_KEY_ID", "")

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # A signed link has the key in its query.
        if key not in environ.get("HTTP_AUTHORIZATION", "") + environ.get("QUERY_STRING", ""):
            start_response("403 Forbidden", [("Content-Length", "0")])
            return []
        with turn:
            return list(moto(environ, start_response))

    # A Ctrl-C is for the parent, which still needs moto while it shuts down.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server(sys.argv[1], 0, serve, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.port, flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main()
