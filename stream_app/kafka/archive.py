"""The permanent copy of every live match's input."""

import msgspec

from stream_app.messages import VERSION, Message, encode

DELETE_HEADER = "matchflow-delete"


def key(match_id: str, run: int, seq: int) -> bytes:
    """A message's identity, so that writing it twice stores it once."""
    return encode((match_id, run, seq))


def record(message: Message) -> tuple[bytes, bytes]:
    """The key and value under which `message` is archived."""
    value = encode({**msgspec.to_builtins(message), "v": VERSION})
    return key(message.match_id, message.run, message.seq), value
