"""A server that offers nothing, for a repository with no vault.

Clients start the registered server in every project. This one spares those the second that importing the SDK takes.
"""

import json
from typing import Any, BinaryIO

_NO_SUCH_METHOD = {"code": -32601, "message": "Method not found"}


def serve(requests: BinaryIO, answers: BinaryIO) -> None:
    for line in requests:
        try:
            request = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(request, dict) and "id" in request and "method" in request:
            answers.write(json.dumps({"jsonrpc": "2.0", "id": request["id"], **_answer(request)}).encode() + b"\n")
            answers.flush()


def _answer(request: dict[str, Any]) -> dict[str, Any]:
    match request:
        case {"method": "initialize", "params": {"protocolVersion": offered}}:
            about = {"name": "vaultmind", "version": "idle"}
            return {"result": {"protocolVersion": offered, "capabilities": {"tools": {}}, "serverInfo": about}}
        case {"method": "tools/list"}:
            return {"result": {"tools": []}}
        case {"method": "ping"}:
            return {"result": {}}
    return {"error": _NO_SUCH_METHOD}
