import json

import pytest

from takedowns.models import Policy, Recipient
from takedowns.models.memory import Memory
from takedowns.sites import directory, directory_files, rdap
from tests import material
from tests.ledger import drain
from tests.sites import Reply, Site
from tests.takedowns.builders import listed, recipient


def published(name):
    return json.loads(material.evaluation_data(f"rdap/{name}.json").read_bytes())


def entity(role, name, email):
    return {
        "roles": [role],
        "vcardArray": ["vcard", [["fn", {}, "text", name], ["email", {}, "text", email]]],
    }


@pytest.mark.parametrize(
    ("file", "kind", "name", "email"),
    [
        ("autnum_arin_13335", "cdn", "Cloudflare", "abuse@cloudflare.com"),
        ("ip6_arin_2001-4860", "host", "Google LLC", "network-abuse@google.com"),
        ("ip_apnic_1.1.1.0", "host", "APNIC-LABS", "helpdesk@apnic.net"),
        ("ip_arin_13.64.0.0", "host", "Microsoft Corporation", "abuse@microsoft.com"),
        ("ip_ripe_130.59.0.0", "host", "SWITCH-LAN", "abuse@switch.ch"),
        ("domain_norid_norway.no", "registrar", "Domeneshop AS", ""),
        ("domain_verisign_google.com", "registrar", "MarkMonitor Inc.", "abusecomplaints@markmonitor.com"),
        (
            "domain_verisign_themarquetry.com",
            "registrar",
            "Hosting Concepts B.V. d/b/a Registrar.eu",
            "abuse@registrar.eu",
        ),
    ],
)
def test_a_registrys_answer_gives_the_abuse_contact_or_none(file, kind, name, email):
    found = (rdap.of_domain if kind == "registrar" else rdap.of_network)(published(file), "board.test")
    assert (found.kind, found.name, found.email) == (kind, name, email)


@pytest.mark.parametrize(
    ("subject", "url"),
    [
        ("example.com", "https://rdap.verisign.com/com/v1/domain/example.com"),
        ("example.co.jp", None),
        ("130.59.0.1", "https://rdap.arin.net/registry/ip/130.59.0.1"),
        ("2001:4860::1", "https://rdap.arin.net/registry/ip/2001:4860::1"),
        ("10.0.0.1", None),
    ],
)
def test_the_bootstrap_files_say_where_to_ask(subject, url):
    bootstrap = published(f"bootstrap/{rdap.bootstrap_name(subject).removesuffix('.json')}")
    assert rdap.query_url(bootstrap, subject) == url


@pytest.mark.parametrize(
    ("subject", "url"),
    [
        ("board.test", "https://names.test/v1/domain/board.test"),
        ("board.co.test", "https://near.test/domain/board.co.test"),
        ("board.contest", None),
        ("192.0.2.1", "https://wide.test/ip/192.0.2.1"),
        ("192.0.2.200", "https://narrow.test/ip/192.0.2.200"),
        ("2001:db8::1", "https://wide.test/ip/2001:db8::1"),
        ("10.0.0.1", None),
    ],
)
def test_the_closest_entry_of_a_bootstrap_file_is_asked_and_over_https(subject, url):
    files = {
        "dns.json": [
            [["test"], ["http://names.test/v1/", "https://names.test/v1/"]],
            [["co.test"], ["https://near.test"]],
        ],
        "ipv4.json": [
            [["192.0.2.0/24"], ["https://wide.test/"]],
            [["192.0.2.128/25"], ["https://narrow.test/"]],
        ],
        "ipv6.json": [[["2001:db8::/32"], ["https://wide.test/"]]],
    }
    assert rdap.query_url({"services": files[rdap.bootstrap_name(subject)]}, subject) == url


def test_a_desk_for_abuse_alone_is_preferred_and_a_cdn_is_known_by_its_name():
    general = entity("abuse", "Everything", "noc@host.test") | {"roles": ["abuse", "technical"]}
    owner = entity("registrant", "Cloudflare, Inc.", "") | {"entities": [entity("abuse", "", "a@host.test")]}
    found = rdap.of_network({"entities": [general, owner]}, "board.test")
    assert (found.kind, found.name, found.email) == ("cdn", "Cloudflare", "a@host.test")


@pytest.mark.parametrize(
    "entities",
    [
        None,
        [1, {"roles": "abuse"}],
        [{"roles": ["abuse"], "vcardArray": ["vcard", [["email"], 3, ["email", 1, 2, ["x"]]]]}],
        [entity("abuse", "Desk", "a@b.test\r\nBcc: c@d.test")],
        [entity("technical", "Desk", "a@b.test")],
    ],
)
def test_an_odd_answer_gives_no_contact(entities):
    assert rdap.of_network({"entities": entities, "name": 7}, "board.test").email == ""


def test_a_look_up_sends_only_the_domain_and_address(api, case, settings):
    (finding,) = listed(case, ("https://www.board.test/secret", "https://img.board.test/secret.jpg"))
    servers = {"img.board.test": "127.0.0.8", "www.board.test": "127.0.0.9"}
    finding.change(memory=Memory(servers=servers, cdns={"www.board.test": "Fastly"}).dump())
    address = f"/api/v1/findings/{finding.pk}/lookup/"
    assert api.post(address).json()["code"] == "switched_off"
    Policy.objects.create(pk=1, ask_registries=True)
    with Site() as registry:
        settings.RDAP_BOOTSTRAP = registry.url()
        desk = {"entities": [entity("abuse", "", "abuse@registrar.test")]}
        answers = {
            "/dns.json": {"services": [[["test"], [registry.url()]]]},
            "/ipv4.json": {"services": [[["127.0.0.0/8"], [registry.url()]]]},
            "/ip/127.0.0.8": {
                "name": "NET-1",
                "country": "nl",
                "entities": [entity("abuse", "", "a@host.test")],
            },
            "/domain/board.test": {
                "entities": [entity("registrar", "Names Ltd", "sales@registrar.test") | desk]
            },
        }
        registry.routes = {path: json.dumps(each) for path, each in answers.items()} | {
            "*": Reply(status=503)
        }
        api.post(address)
        drain("jobs.casework")
    found = api.get(address).json()
    assert [tuple(each.values()) for each in found["suggestions"]] == [
        ("host", "img.board.test", "NET-1", "a@host.test", "NL"),
        ("cdn", "www.board.test", "Fastly", "", ""),
        ("registrar", "board.test", "Names Ltd", "abuse@registrar.test", ""),
    ]
    assert found["incomplete"]
    assert not any("secret" in f"{request.target}{request.headers}" for request in registry.requests)


def test_the_closest_host_wins(caseworker):
    whole, blog = recipient(caseworker), recipient(caseworker, "Blog", ["https://Blog.board.test/x"])
    hosts = ("www.board.test", "a.blog.board.test", "noboard.test")
    assert [directory.Directory().for_host(host) for host in hosts] == [whole, blog, None]


def test_a_new_address_must_be_confirmed_again(api):
    made = api.post(
        "/api/v1/recipients/", {"name": "B", "email": "a@b.test", "confirmed": True}, format="json"
    )
    address = f"/api/v1/recipients/{made.json()['id']}/"
    assert api.patch(address, {"note": "Slow"}, format="json").json()["confirmed_by"]
    assert not api.patch(address, {"email": "c@b.test"}, format="json").json()["confirmed_by"]


@pytest.mark.parametrize(
    "fields",
    [
        {"name": " "},
        {"email": "a@b.test\nBcc: x@y.test"},
        {"form_url": "javascript:alert(1)"},
        {"hosts": ["?"]},
        {"route": "x"},
    ],
)
def test_a_bad_recipient_is_refused(api, fields):
    assert api.post("/api/v1/recipients/", {"name": "B"} | fields, format="json").status_code == 400


def test_the_directory_survives_export_and_import(caseworker):
    fields = {"note": "一行目\n二行目", "route": "dsa", "country": "NL", "designated": True, "kind": "host"}
    before = recipient(caseworker, "=SUM(1)", ["a.test", "b.test"], **fields)
    data = directory_files.export(actor=caseworker).data
    assert b"'=SUM" in data
    assert directory_files.import_file(data, actor=caseworker) == directory_files.ImportedRecipients(0, 1, [])
    assert Recipient.objects.get().confirmed_by == caseworker
    Recipient.objects.all().delete()
    directory_files.import_file(data, actor=caseworker)
    after = Recipient.objects.get()
    assert [getattr(after, name) for name in directory.FIELDS] == [
        getattr(before, n) for n in directory.FIELDS
    ]
    assert after.confirmed_by is None


def test_a_japanese_spreadsheet_fills_the_directory(caseworker):
    text = "送付先一覧\n名称,種類,ドメイン,メール\n"
    text += "掲示板,サーバー事業者,ａ．ｔｅｓｔ、b.test,ｘ＠a.test\n別,その他,,\n"
    result = directory_files.import_file(text.encode("cp932"), actor=caseworker)
    made = Recipient.objects.get()
    assert (made.kind, made.hosts, made.email) == ("host", ["a.test", "b.test"], "x@a.test")
    assert [problem[:6] for problem in result.problems] == ["Row 4:"]


@pytest.mark.parametrize(
    ("remarks", "email"),
    [
        ([], ""),
        (["Email address for spam or abuse complaints : abuse@host.test"], "abuse@host.test"),
        (["Email address for spam or abuse complaints:", "desk@host.test"], "desk@host.test"),
    ],
)
def test_a_national_registry_is_never_offered_as_the_host(remarks, email):
    answer = {
        "name": "HOST-NET",
        "entities": [entity("abuse", "IRT-JPNIC-JP", "hostmaster@nic.ad.jp")],
        "remarks": [{"title": "description", "description": ["Host Ltd."]}, {"description": remarks}],
    }
    found = rdap.of_network(answer, "board.test")
    assert (found.name, found.email) == ("Host Ltd.", email)
