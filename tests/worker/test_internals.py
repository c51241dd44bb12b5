import struct

import pytest
from aiokafka.protocol.produce import ProduceRequest
from aiokafka.record.default_records import _DefaultRecordBatchBuilderPy

from stream_app.worker.internals import Fetched, Produce

GZIP = 1


class HeaderName(str):
    def encode(self, _):
        return super().encode("latin-1")


def batch(first_offset, header_name, compression):
    builder = _DefaultRecordBatchBuilderPy(2, compression, 0, -1, -1, -1, 9_999)
    for n in range(3):
        value = str(first_offset + n).ljust(99).encode()
        builder.append(n, 1, b"m", value, [(HeaderName(header_name), b"1")] * (n == 1))
    data = builder.build()
    struct.pack_into(">q", data, 0, first_offset)
    return bytes(data)


@pytest.mark.parametrize("compression", [0, GZIP])
def test_a_header_name_that_is_not_utf8_loses_no_record(compression):
    names = ("plain", "café", "plain")
    data = b"".join(batch(3 * n, name, compression) for n, name in enumerate(names))
    fetched = Fetched(0, 1, data, None)
    assert [(r.offset, int(r.value)) for r in fetched] == [(n, n) for n in range(1, 9)]
    assert fetched.next_fetch_offset == 9


@pytest.mark.parametrize("version", [v for v in ProduceRequest._CLASSES if v.API_VERSION >= 3])
def test_a_produce_request_is_byte_for_byte_aiokafkas_own(version):
    fields = (None, -1, 10_000, [("a", [(0, b"one"), (3, b"two")]), ("b.c", [(1, b"three")])])
    assert (
        Produce(*fields).build(version).encode() == ProduceRequest(*fields).build(version).encode()
    )
