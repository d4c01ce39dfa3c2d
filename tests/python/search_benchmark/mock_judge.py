"""A chat server on loopback that looks its grades up."""

import asyncio
import json
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

# Takes the model's name, the query and the document.
Grader = Callable[[str, int, int], int]


def completion(body: bytes, grader: Grader) -> bytes:
    request = json.loads(body)
    pair = json.loads(request["messages"][1]["content"])
    grade = grader(request["model"], int(pair["query"]), int(pair["document"]["title"]))
    message = {"content": json.dumps({"grade": grade})}
    answer = json.dumps({"choices": [{"message": message}]}).encode()
    return b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%s" % (len(answer), answer)


@contextmanager
def judging(grader: Grader) -> Iterator[str]:
    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while head := await reader.readuntil(b"\r\n\r\n"):
                length = int(re.findall(rb"content-length: (\d+)", head)[0])
                writer.write(completion(await reader.readexactly(length), grader))
        writer.close()

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(serve, "127.0.0.1", 0))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    finally:
        loop.call_soon_threadsafe(loop.stop)
