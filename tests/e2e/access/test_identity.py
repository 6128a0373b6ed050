"""Tokens, an issuer's users, acting as another, and the key that seals URLs."""

import base64
import json
import time

import jwt
import pytest

from client import Client, refused, unique
from daemon import Daemon, wait_until
from issuer import Issuer, SigningKey

pytestmark = pytest.mark.concurrent


def status(client):
    return client.send("GET", "/v1/me").status_code


def test_a_principal_has_several_tokens_that_end_one_by_one(admin, daemon, numbers):
    user = admin.principal(numbers.name, ["append"])
    path, key = f"/v1/principals/{user.name}/tokens", unique("key")
    refused(user.send("POST", path, {}), 403, "forbidden")
    made = admin.call("POST", path, {"name": "laptop", "ttl": 2}, key=key)
    brief = Client(daemon.url, made.pop("token"))
    assert admin.call("POST", path, {"name": "laptop", "ttl": 2}, key=key) == made
    first, second = user.call("GET", path)["tokens"]
    assert (first["expires_at"], second) == (None, made)

    numbers.by(brief).insert({"n": 1})
    wait_until(lambda: status(brief) == 401, "the token to expire")
    refused(numbers.by(brief).send("append", [{"n": 2}]), 401, "unauthenticated", "expired")
    assert user.call("GET", path)["tokens"] == [first]
    user.call("DELETE", f"{path}/{first['id']}")
    assert status(user) == 401
    refused(admin.send("DELETE", f"{path}/{first['id']}"), 404, "not_found")


def test_a_rotated_token_lasts_for_its_grace_and_has_one_successor(admin, daemon, numbers):
    old = admin.principal(numbers.name, ["append"])
    path = f"/v1/principals/{old.name}/tokens"
    [token] = old.call("GET", path)["tokens"]
    numbers.by(old).insert({"n": 1})
    rotated = old.call("POST", f"{path}/{token['id']}/rotate", {"grace": 2})
    new = Client(daemon.url, rotated["token"])
    assert (status(old), status(new), rotated["expires_at"]) == (200, 200, None)
    refused(new.send("POST", f"{path}/{token['id']}/rotate"), 400, "invalid_request", "already")

    wait_until(lambda: status(old) == 401, "the grace to end")
    refused(numbers.by(old).send("append", [{"n": 2}]), 401, "unauthenticated")
    third = new.call("POST", f"{path}/{rotated['id']}/rotate")
    assert (status(new), status(Client(daemon.url, third["token"]))) == (401, 200)


def test_a_lost_admin_token_can_be_replaced(program, tmp_path):
    with Daemon(program, tmp_path) as first:
        admin = Client(first.url, first.token)
        [token] = admin.call("GET", "/v1/principals/admin/tokens")["tokens"]
        refused(admin.send("PATCH", "/v1/principals/admin", {"disabled": True}), 409, "last_admin")
        admin.call("DELETE", f"/v1/principals/admin/tokens/{token['id']}")
        with first.twin("--new-admin-token") as second:
            assert Client(second.url, second.token).call("GET", "/v1/principals")["principals"]
        assert status(admin) == 401


def test_an_engine_gets_the_rows_of_the_user_that_it_acts_as(admin, second_daemon, numbers):
    numbers.append({"n": [1, 2]})
    numbers.policy("n = attr('n')")
    name = unique("zoë 100%")
    admin.call("POST", "/v1/principals", {"name": name, "roles": [name], "attributes": {"n": 2}})
    admin.grant(name, numbers.name, "select", "append")
    engine = admin.principal("*", ["impersonate"])
    table = numbers.by(engine.at(second_daemon).acting_as(name))

    assert table.values("n") == numbers.by(admin.acting_as(name)).values("n") == [2]
    table.insert({"n": 2})
    assert numbers.history()[0]["author"] == name
    refused(table.send("append", [{"n": 1}]), 403, "policy_violation")
    refused(numbers.by(engine).send("plan"), 403, "forbidden", "select")
    refused(numbers.by(engine.acting_as("nobody")).send("plan"), 403, "forbidden", "nobody")

    admin.call("PATCH", f"/v1/principals/{name.replace('%', '%25')}", {"disabled": True})
    refused(table.send("plan"), 403, "forbidden", "disabled")
    admin.call("PATCH", f"/v1/principals/{name.replace('%', '%25')}", {"disabled": False})
    table.insert({"n": 2})
    admin.revoke(engine.name, "*", "impersonate")
    refused(table.send("append", [{"n": 2}]), 403, "forbidden", "impersonate")

    body = {"role": engine.name, "on": numbers.name, "privileges": ["impersonate"]}
    refused(admin.send("POST", "/v1/grants", body), 400, "invalid_request", '"*"')


@pytest.fixture
def issuer():
    with Issuer() as running:
        yield running


@pytest.fixture
def sign_in(daemon, issuer):
    options = ["--oidc-issuer", issuer.url, "--oidc-audience", "tarn", "--oidc-refresh", "3"]
    options += ["--oidc-roles", "realm.roles", "--oidc-attributes", "n,https://x.example/org"]
    with daemon.twin(*options) as twin:
        yield lambda token: Client(twin.url, token)


@pytest.mark.parametrize("key", [0, 1], ids=["RS256", "ES256"])
def test_an_issuers_claims_become_roles_and_attributes(admin, issuer, sign_in, numbers, key):
    numbers.append({"n": [1, 2, 3]})
    numbers.policy("n = attr('n')")
    subject, group = unique("Sub"), unique("group")
    admin.grant(f"oidc:{group}", numbers.name, "select", "append")
    claims = issuer.claims(subject, realm={"roles": [group, "admin"]}, n=[1, 3], aud=["x", "tarn"])
    user = sign_in(issuer.keys[key].sign(claims | {"https://x.example/org": "o"}))

    me = user.call("GET", "/v1/me")
    assert (me["name"], me["roles"]) == (f"oidc:{subject}", [f"oidc:{group}", "oidc:admin"])
    assert me["attributes"] == {"n": [1, 3], "https://x.example/org": "o"}
    assert numbers.by(user).values("n") == [1, 3]
    numbers.by(user).insert({"n": 1})
    refused(user.send("GET", "/v1/principals"), 403, "forbidden")
    assert status(sign_in(admin.token)) == 200

    demoted = sign_in(issuer.keys[key].sign(issuer.claims(subject, iat=claims["iat"] + 1)))
    for client in (demoted, user):
        refused(numbers.by(client).send("append", [{"n": 1}]), 404, "not_found")
    refused(
        sign_in(issuer.keys[key].sign(issuer.claims(subject.lower()))).send("GET", "/v1/me"),
        401,
        "unauthenticated",
    )

    path = f"/v1/principals/oidc:{subject}"
    refused(admin.send("PATCH", path, {"roles": []}), 400, "invalid_request", "issuer")
    refused(admin.send("POST", f"{path}/tokens", {}), 400, "invalid_request", "issuer")
    refused(admin.send("POST", "/v1/principals", {"name": "OIDC:x"}), 400, "invalid_request")
    admin.call("PATCH", path, {"disabled": True})
    assert status(user) == 401


def encode(part):
    return base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=")


@pytest.mark.filterwarnings("ignore::jwt.warnings.InsecureKeyLengthWarning")
def test_a_token_that_is_not_the_issuers_own_and_current_is_refused(issuer, sign_in):
    rsa, ec = issuer.keys
    stranger, weak = SigningKey("RS256"), SigningKey("RS256", 1024)
    issuer.keys += [weak]
    good, now = issuer.claims("x"), int(time.time())
    head, _, signature = rsa.sign(good).split(".")
    assert status(sign_in(rsa.sign(good))) == 200

    for token, cause in [
        (rsa.sign(good | {"iss": issuer.url + "/"}), "another issuer"),
        (rsa.sign(good | {"aud": "other"}), "another audience"),
        (rsa.sign(issuer.claims("x", aud=None)), "another audience"),
        (rsa.sign(good | {"exp": now - 60}), "expired"),
        (rsa.sign(issuer.claims("x", exp=None)), "expired"),
        (rsa.sign(good | {"nbf": now + 600}), "not valid yet"),
        (rsa.sign(issuer.claims(None)), '"sub"'),
        (rsa.sign(issuer.claims("a\nb")), "control"),
        (f"{head}.{encode(good | {'sub': 'y'})}.{signature}", "not signed"),
        (stranger.sign(good, kid=rsa.id, jwk=stranger.jwk), "not signed"),
        (ec.sign(good, kid=rsa.id), "not signed"),
        (ec.sign(good)[:-42], ""),
        (weak.sign(good), "not signed"),
        (jwt.encode(good, rsa.jwk["n"], "HS256", {"kid": rsa.id}), "RS256 or ES256"),
        (f"{encode({'alg': 'none'})}.{encode(good)}.", ""),
        (f"{encode({'alg': 'RS256', 'crit': ['x']})}.{encode(good)}.{signature}", "crit"),
        ("e.e=.A", "not valid"),
        ("abcde=.e30.AA", "not valid"),
    ]:
        refused(sign_in(token).send("GET", "/v1/me"), 401, "unauthenticated", cause)


def test_the_issuers_keys_are_followed_as_they_change(issuer, sign_in):
    old, new = issuer.keys[0], SigningKey("ES256")
    with_old, with_new = (sign_in(key.sign(issuer.claims("x"))) for key in (old, new))
    issuer.is_up = False
    refused(with_old.send("GET", "/v1/me"), 503, "unavailable")
    issuer.is_up = True
    wait_until(lambda: status(with_old) == 200, "the keys")

    asked, started = issuer.requests, time.monotonic()
    assert {status(with_new) for _ in range(30)} == {401}
    assert issuer.requests - asked <= 2 + time.monotonic() - started
    issuer.keys.append(new)
    wait_until(lambda: status(with_new) == 200, "the new key")
    issuer.keys.remove(old)
    wait_until(lambda: status(with_old) == 401, "the old key to go")

    issuer.is_up, asked = False, issuer.requests
    while issuer.requests == asked:
        assert status(with_new) == 200
    assert status(with_new) == 200, "the keys outlast an outage"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--oidc-issuer", "https://id.example"], "--oidc-audience"),
        (["--oidc-issuer", "http://127.0.0.1.example", "--oidc-audience", "x"], "https"),
    ],
)
def test_an_unsafe_issuer_is_refused_at_start(daemon, options, cause):
    twin = daemon.twin(*options)
    assert (twin.process.wait(30), cause in twin.log) == (1, True)


@pytest.mark.local_store("the key seals only the daemon's own URLs")
def test_rotating_the_signing_key_ends_old_urls_and_ids_on_every_daemon(own_daemon):
    admin = Client(own_daemon.url, own_daemon.token)
    admin.call("POST", "/v1/namespaces", {"name": "a"})
    table = admin.create("a.t", {"n": "int64"})
    table.append({"n": [1]})
    with own_daemon.twin() as twin:
        other = table.by(admin.at(twin))
        [old] = other.plan()["files"]
        admin.call("POST", "/v1/signing-key/rotate")

        def is_rotated():
            [file] = table.plan()["files"]
            admin.download({"url": file["url"].replace(own_daemon.url, twin.url)})
            return file["id"] != old["id"]

        wait_until(is_rotated, "the new key")
        admin.download(old)
        other.call("sign", {"files": [old["id"]]})

        admin.call("POST", "/v1/signing-key/rotate", {"grace": 0})
        wait_until(lambda: admin.send("GET", old["url"]).status_code == 403, "the old key to end")
        refused(other.send("sign", {"files": [old["id"]]}), 404, "not_found")
        assert other.values("n") == [1]
