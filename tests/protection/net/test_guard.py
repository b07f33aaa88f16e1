"""No test here opens a socket: names come from a table and the connector only records."""

import socket
from ipaddress import ip_network

import httpcore
import pytest

from protection.net import Client, FetchError, FetchReason, Guard

PUBLIC = "93.184.215.14"
OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nConnection: close\r\n\r\nhi"


def redirect(to):
    return f"HTTP/1.1 302 Found\r\nLocation: {to}\r\nConnection: close\r\n\r\n".encode()


def offline(resolver, replies=(), **guard):
    replies, connected = list(replies), []

    def connector(address, port, timeout):
        connected.append(address)
        return httpcore.MockStream([replies.pop(0)])

    return Client(Guard(resolver=resolver, **guard), connector=connector), connected


def refusal(client, url):
    with pytest.raises(FetchError) as caught:
        client.get(url)
    return caught.value


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.169.254", "100.64.0.1", "0.0.0.0"),
        *("224.0.0.1", "255.255.255.255", "192.0.0.170", "198.18.0.1", "168.63.129.16"),
        *("::", "::1", "fe80::1", "fe80::1%eth0", "fd00::1", "fec0::1", "ff0e::1", "2001::1"),
        *(
            "::ffff:127.0.0.1",
            "::10.0.0.1",
            "64:ff9b::a00:1",
            "64:ff9b:1::1",
            "2002:a00:1::",
            "::ffff:0:a00:1",
        ),
    ],
)
def test_a_name_for_a_non_public_address_is_refused_before_any_connection(address):
    client, connected = offline(lambda host, port: [address])
    error = refusal(client, "http://site.test/")
    assert (error.reason, error.passing, connected) == (FetchReason.FORBIDDEN_ADDRESS, False, [])


@pytest.mark.parametrize("address", [PUBLIC, "2606:2800:21f::1", f"64:ff9b::{PUBLIC}"])
def test_a_public_address_is_fetched_and_reported(address):
    client, _ = offline(lambda host, port: [address], [OK])
    response = client.get("http://site.test/")
    assert (response.body, response.address) == (b"hi", address)


def test_a_redirect_inwards_is_refused():
    names = {"site.test": [PUBLIC], "inner.test": ["10.0.0.1"]}
    client, connected = offline(lambda host, port: names[host], [redirect("http://inner.test/")])
    assert refusal(client, "http://site.test/").reason == FetchReason.FORBIDDEN_ADDRESS
    assert connected == [PUBLIC]


def test_a_name_that_changes_its_address_is_checked_again():
    answers = iter([["10.0.0.1", PUBLIC], ["10.0.0.1"]])
    client, connected = offline(lambda host, port: next(answers), [redirect("/next")])
    assert refusal(client, "http://site.test/").reason == FetchReason.FORBIDDEN_ADDRESS
    assert connected == [PUBLIC]


def test_only_listed_networks_are_exempt():
    guard = Guard([ip_network("10.1.0.0/16")])
    assert guard.permits("10.1.2.3") and guard.permits("::ffff:10.1.2.3")
    assert not guard.permits("10.2.0.1")


def test_a_confined_client_does_not_even_look_up_other_hosts():
    asked = []
    client, _ = offline(
        lambda host, port: asked.append(host) or [PUBLIC],
        [redirect("http://other.test/")],
        only_origins=["http://site.test:80"],
    )
    assert refusal(client, "http://site.test/").reason == FetchReason.FORBIDDEN_ORIGIN
    assert refusal(client, "http://site.test:81/").reason == FetchReason.FORBIDDEN_ORIGIN
    assert asked == ["site.test"]


@pytest.mark.parametrize(
    "url",
    [
        *("", "file:///etc/hosts", "ftp://site.test/", "http://", "http://a:b@site.test/", "http://[::1"),
        *("http://site.test:99999/", "http://si te.test/", "http://site.test/\ud800"),
        pytest.param("http://site.test/" + "a" * 9000, id="long"),
    ],
    ids=ascii,
)
def test_what_is_not_a_plain_web_address_is_refused(url):
    client, connected = offline(lambda host, port: [PUBLIC])
    assert (refusal(client, url).reason, connected) == (FetchReason.BAD_URL, [])


@pytest.mark.parametrize(
    ("code", "reason", "passing"),
    [(socket.EAI_NONAME, "unknown_host", False), (socket.EAI_AGAIN, "dns_failed", True)],
)
def test_an_unknown_name_is_told_apart_from_a_failing_resolver(code, reason, passing):
    def resolver(host, port):
        raise socket.gaierror(code, "no")

    error = refusal(offline(resolver)[0], "http://site.test/")
    assert (str(error), error.passing) == (reason, passing)
