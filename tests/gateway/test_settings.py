import socket
from types import SimpleNamespace

import psutil
import pytest

from stream_app.errors import MatchflowError
from stream_app.gateway.settings import Exposure, qr_code
from stream_app.tokens import operator_token
from tests.stack import matchflow


def join_networks(monkeypatch, *addresses):
    cards = {a: [SimpleNamespace(family=socket.AF_INET, address=a)] for a in addresses}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: cards)
    monkeypatch.setattr(
        psutil, "net_if_stats", lambda: dict.fromkeys(cards, SimpleNamespace(isup=True))
    )


def test_by_default_only_this_machine_is_served():
    assert Exposure().interfaces == ["127.0.0.1"]
    assert Exposure(public_url="https://scores.example").interfaces == ["127.0.0.1"]


def test_lan_prints_a_qr_code_of_the_scorers_link_on_the_home_network(monkeypatch, tmp_path):
    join_networks(monkeypatch, "127.0.0.1", "172.17.0.1", "192.168.1.20", "10.8.0.2")
    link = f"http://192.168.1.20:8765/score#token={operator_token(tmp_path)}"
    welcome = Exposure(lan=True).welcome(8765, tmp_path)
    assert link in welcome and qr_code(link) in welcome
    assert Exposure(lan=True).interfaces == ["0.0.0.0"]


def test_lan_without_a_network_says_so(monkeypatch):
    join_networks(monkeypatch, "127.0.0.1")
    with pytest.raises(MatchflowError, match="no network"):
        Exposure(lan=True).url(8765)


def test_a_log_gets_no_token(tmp_path):
    assert "token" not in Exposure(private=True).welcome(8765, tmp_path, secrets=False)


def test_a_public_url_must_be_one():
    done = matchflow("links", "operator", "--public-url", "scores.example")
    assert done.returncode == 2 and "such as https://" in done.stderr
