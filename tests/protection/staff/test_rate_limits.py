from ipaddress import ip_network

import pytest
from django.core.cache import cache

from protection.web.security import client_ip, ratelimit


@pytest.fixture
def request_from(rf, settings):
    settings.TRUSTED_PROXIES = [ip_network("10.0.0.0/24")]
    return lambda peer, forwarded="": rf.get("/", REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=forwarded)


@pytest.mark.parametrize(
    ("peer", "forwarded", "expected"),
    [
        ("192.0.2.1", "198.51.100.9", "192.0.2.1"),
        ("10.0.0.1", "198.51.100.9, 192.0.2.1", "192.0.2.1"),
        ("10.0.0.1", "10.0.0.7, 192.0.2.1:5100, 10.0.0.2", "192.0.2.1"),
        ("::ffff:10.0.0.1", "[2001:db8::1]:443", "2001:db8::1"),
        ("10.0.0.1", "", "10.0.0.1"),
        ("10.0.0.1", "192.0.2.1, nonsense", "None"),
    ],
)
def test_forwarded_address_is_believed_only_from_our_proxies(request_from, peer, forwarded, expected):
    assert str(client_ip.client_address(request_from(peer, forwarded))) == expected


@pytest.mark.parametrize(
    "varied",
    [
        lambda n: ("192.0.2.1", f"198.51.100.{n}"),
        lambda n: ("10.0.0.1", f"198.51.100.{n}, 192.0.2.1"),
        lambda n: (f"2001:db8::{n}", ""),
    ],
)
def test_forged_header_or_neighbouring_address_does_not_dodge_a_limit(request_from, varied):
    for number in range(3):
        ratelimit.check(request_from(*varied(number)), "test", 3, 60)
    with pytest.raises(ratelimit.TooMany) as refusal:
        ratelimit.check(request_from(*varied(3)), "test", 3, 60)
    assert refusal.value.status == 429
    ratelimit.check(request_from("192.0.2.2"), "test", 3, 60)
    ratelimit.check(request_from(*varied(4)), "other", 3, 60)


def test_counts_are_kept_under_a_hash_of_the_address(request_from):
    request = request_from("192.0.2.1")
    ratelimit.check(request, "test", 3, 60)
    assert "192.0" not in client_ip.visitor(request)
    assert cache.get(f"rate:test:{client_ip.visitor(request)}") == 1
