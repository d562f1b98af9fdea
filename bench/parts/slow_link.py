"""Forwards a loopback port to another, with a delay, and with a cap on each connection.

Usage: slow_link.py PORT TARGET_PORT ROUND_TRIP_MS MB_PER_SECOND
"""

import asyncio
import contextlib
import sys
import time

CHUNK = 256 * 1024


async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, delay: float, rate: float) -> None:
    in_flight: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue(64)

    async def send() -> None:
        free_at = 0.0
        with contextlib.suppress(ConnectionError):
            while data := await reader.read(CHUNK):
                free_at = max(free_at, time.monotonic()) + len(data) / rate
                await in_flight.put((free_at + delay, data))
                await asyncio.sleep(free_at - time.monotonic() - 0.01)  # early, as timers run late
        await in_flight.put((0, b""))

    sender = asyncio.create_task(send())
    with contextlib.suppress(ConnectionError):
        while (item := await in_flight.get())[1]:
            await asyncio.sleep(item[0] - time.monotonic())
            writer.write(item[1])
            await writer.drain()
    sender.cancel()
    writer.close()


async def serve(port: int, target: int, round_trip_ms: int, megabytes: int) -> None:
    delay, rate = round_trip_ms / 2000, megabytes * 1e6

    async def connect(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await asyncio.sleep(2 * delay)  # TCP's handshake
        replies, requests = await asyncio.open_connection("127.0.0.1", target, limit=CHUNK)
        await asyncio.gather(relay(reader, requests, delay, rate), relay(replies, writer, delay, rate))

    server = await asyncio.start_server(connect, "127.0.0.1", port, limit=CHUNK)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(*map(int, sys.argv[1:])))
