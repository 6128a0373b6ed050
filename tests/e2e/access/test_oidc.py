"""Whom an issuer's token stands for, and the tokens that real issuers send."""

import json
import uuid
from contextlib import contextmanager
from urllib.parse import quote

import pytest

from client import Client, refused, unique
from daemon import Daemon
from issuer import Issuer
from released import make_released_catalog


@pytest.fixture(scope="module")
def issuer():
    with Issuer() as running:
        yield running


def options_for(issuer):
    return ["--oidc-issuer", issuer.url, "--oidc-audience", "tarn"]


def bearer(daemon, issuer, subject, **claims):
    return Client(daemon.url, issuer.keys[1].sign(issuer.claims(subject, **claims)))


@contextmanager
def signing_in(daemon, issuer, *options):
    with daemon.twin(*options_for(issuer), *options) as twin:
        yield lambda subject, **claims: bearer(twin, issuer, subject, **claims)


@pytest.fixture(scope="module")
def by_subject(daemon, issuer):
    with signing_in(daemon, issuer, "--oidc-attributes", "email") as sign_in:
        yield sign_in


@pytest.fixture(scope="module")
def by_email(daemon, issuer):
    with signing_in(daemon, issuer, "--oidc-name", "email") as sign_in:
        yield sign_in


@pytest.fixture
def email():
    return f"{unique('ann')}@example.com"


def me(client):
    return client.call("GET", "/v1/me")


def is_turned_away(client, *words):
    refused(client.send("GET", "/v1/me"), 401, "unauthenticated", *words)


@pytest.mark.parametrize(
    "says", [{"email_verified": False}, {"email_verified": "false"}, {"xms_edov": False}], ids=str
)
def test_an_unverified_address_is_neither_a_name_nor_an_attribute(
    by_email, by_subject, email, says
):
    is_turned_away(by_email(unique("sub"), email=email, **says), "not verified")
    assert me(by_subject(unique("sub"), email=email, **says))["attributes"] == {}
    owner = by_email(unique("sub"), email=email, email_verified="true")
    assert me(owner)["name"] == f"oidc:{email}"


def test_unverified_addresses_can_be_allowed_and_are_still_bound(daemon, issuer, email):
    with signing_in(daemon, issuer, "--oidc-name=email", "--oidc-allow-unverified") as sign_in:
        assert me(sign_in("first", email=email, email_verified=False))["subject"] == "first"
        is_turned_away(sign_in("second", email=email, email_verified=False), "another subject")


def test_a_name_stays_with_its_subject_until_an_admin_rebinds_it(admin, by_email, email, numbers):
    group, path = unique("group"), f"/v1/principals/oidc:{email}"
    admin.grant(f"oidc:{group}", numbers.name, "append")
    owner = by_email("first", email=email, groups=[group])
    numbers.by(owner).insert({"n": 1})
    for subject, verified in [("second", None), ("second", True), ("FIRST", True), (None, True)]:
        other = by_email(subject, email=email, email_verified=verified, groups=["x"], iat=2**40)
        is_turned_away(other, "another subject", "rebind")
    assert me(owner)["roles"] == [f"oidc:{group}"]

    assert admin.call("PATCH", path, {"subject": "second"})["subject"] == "second"
    refused(numbers.by(owner).send("append", [{"n": 2}]), 401, "unauthenticated", "rebind")
    assert me(by_email("second", email=email, groups=["y"], iat=1))["roles"] == ["oidc:y"]
    response = admin.send("PATCH", "/v1/principals/admin", {"subject": "second"})
    refused(response, 400, "invalid_request", "issuer")


def test_a_disabled_user_does_not_return_under_another_address(admin, by_email, email):
    subject = unique("sub")
    me(by_email(subject, email=email))
    admin.call("PATCH", f"/v1/principals/oidc:{email}", {"disabled": True})
    is_turned_away(by_email(subject, email=f"new.{email}"), "disabled")


def test_another_issuers_subject_is_another_user(admin, daemon, by_email, email):
    me(by_email("1", email=email))
    with Issuer() as other, signing_in(daemon, other, "--oidc-name", "email") as elsewhere:
        is_turned_away(elsewhere("1", email=email), "issuer")
        admin.call("PATCH", f"/v1/principals/oidc:{email}", {"subject": "1"})
        assert me(elsewhere("1", email=email))["issuer"] == other.url


def test_users_named_by_subject_follow_an_issuer_that_has_moved(daemon, by_subject):
    subject = unique("sub")
    me(by_subject(subject))
    with Issuer() as moved, signing_in(daemon, moved) as sign_in:
        assert me(sign_in(subject))["issuer"] == moved.url


@pytest.mark.parametrize(("given", "like"), [("Finance", "finance"), ("Maße", "Masse")])
def test_a_group_is_given_access_only_in_its_own_spelling(admin, by_subject, numbers, given, like):
    staff = unique("staff")
    numbers.append({"n": [1, 2]})
    admin.grant(f"oidc:{given}", numbers.name, "select")
    member, other = (by_subject(unique("sub"), groups=[g, staff]) for g in (given, like))
    assert numbers.by(member).values("n") == [1, 2]
    refused(numbers.by(other).send("plan"), 404, "not_found")

    admin.grant(f"OIDC:{like}", numbers.name, "select")
    admin.revoke(f"oidc:{given.upper()}", numbers.name, "select")
    numbers.policy("true", roles=[f"oidc:{given}"])
    assert [numbers.by(user).values("n") for user in (member, other)] == [[1, 2], []]

    numbers.policy("n = 1", name="only", roles=[f"oidc:{like}"], restrictive=True)
    numbers.mask("n", "null", roles=[f"oidc:{like}"])
    assert numbers.by(member).values("n") == [None], "what restricts goes by any spelling"


def test_released_grants_policies_and_users_go_on_working(program, daemon, issuer, tmp_path):
    def admit(name, *groups):
        roles = [f"oidc:{group}" for group in groups]
        keys = ",".join(roles).lower()
        return (
            f"SELECT admit_principal('oidc:{name}', 'oidc:{name}', '{json.dumps(roles)}',"
            f" '{{{keys}}}', '{{}}', 1)"
        )

    def grant(role):
        return f"SELECT change_grant(0, '{role}', lower('{role}'), 1, 0)"

    columns = {"columns": [{"id": 1, "name": "n", "type": "int64", "nullable": True}]}
    name = unique("released")
    with daemon.connect() as database:
        database.execute(f"CREATE DATABASE {name}")
    make_released_catalog(
        daemon.database_uri(name),
        *(admit("ann", "Sales"), admit("bob", "Finance"), admit("eve", "finance")),
        *(grant("oidc:SALES"), grant("oidc:Finance"), grant("oidc:Unseen")),
        "SELECT create_namespace('a', 'a')",
        f"SELECT create_table(1, 1, 't', 't', '{json.dumps(columns)}', 1, true, false, 99999,"
        " 99999, 99999)",
        """SELECT put_policy(2, 0, 'p', 'p', '["oidc:sales"]', '{oidc:sales}', false,
           'true', NULL)""",
        """SELECT put_mask(2, 1, 1, '["oidc:SALES"]', '{oidc:sales}', 'constant', '7')""",
    )
    options = ["--database", daemon.database_uri(name), "--new-admin-token", *options_for(issuer)]
    with Daemon(program, tmp_path, *options) as upgraded:
        admin = Client(upgraded.url, upgraded.token)
        table = admin.table("a.t")
        table.insert({"n": 1})
        assert table.by(admin.acting_as("oidc:ann")).values("n") == [7]
        for user, group, rows in [
            ("ann", "Sales", [7]),
            ("bob", "Finance", []),
            ("new", "Unseen", []),
        ]:
            assert table.by(bearer(upgraded, issuer, user, groups=[group])).values("n") == rows
        eve = bearer(upgraded, issuer, "eve", groups=["finance"])
        refused(table.by(eve).send("plan"), 404, "not_found")
        assert admin.call("GET", "/v1/principals/oidc:ann")["subject"] == "ann"


@pytest.mark.parametrize(
    "claims",
    [
        {"_claim_names": {"groups": "src1"}, "_claim_sources": {"src1": {"endpoint": "unused"}}},
        {"_claim_names": {"groups": "src1"}, "groups": ["some"]},
        {"hasgroups": True},
        {"hasgroups": "true", "groups": []},
    ],
)
def test_a_token_whose_groups_did_not_fit_is_refused(admin, by_subject, claims):
    subject = unique("sub")
    me(by_subject(subject, groups=["masked"], iat=1))
    is_turned_away(by_subject(subject, **claims), "overage")
    assert admin.call("GET", f"/v1/principals/oidc:{subject}")["roles"] == ["oidc:masked"]


def test_overage_counts_only_for_the_claim_that_gives_roles(daemon, issuer):
    with signing_in(daemon, issuer, "--oidc-roles", "roles") as sign_in:
        user = sign_in(unique("sub"), roles=["r"], _claim_names={"groups": "src1"})
        assert me(user)["roles"] == ["oidc:r"]
        is_turned_away(sign_in(unique("sub"), _claim_names={"roles": "src1"}), "overage")
        is_turned_away(sign_in(unique("sub"), hasgroups=True), "overage")


@pytest.mark.parametrize(("count", "size"), [(1, 260), (1, 2048), (450, 36), (1100, 36)])
def test_long_groups_and_many_groups_work(admin, by_subject, numbers, count, size):
    groups = ["".join(uuid.uuid4().hex for _ in range(64))[:size] for _ in range(count)]
    role = f"oidc:{groups[-1]}"
    admin.grant(role, numbers.name, "select", "append")
    numbers.policy("n > 0", roles=[role])
    numbers.mask("n", "constant", value=7, roles=[role])
    user = by_subject(unique("sub"), groups=groups)
    numbers.by(user).insert({"n": 1})
    assert (len(me(user)["roles"]), numbers.by(user).values("n")) == (count, [7])
    admin.grant(role, numbers.name.partition(".")[0], "select")
    pages = admin.pages(f"/v1/grants?page_size=1&role={quote(role)}", "grants")
    assert [page[0]["role"] for page in pages] == [role, role]


def test_a_user_in_many_groups_has_their_grants_among_few_or_many(admin, by_subject, numbers):
    groups = [f"g{n}" for n in range(20)]
    table = numbers.by(by_subject(unique("sub"), groups=groups))
    for others in (0, 2 * len(groups) + 1):
        for n in range(others):
            admin.grant(f"oidc:a{n}", numbers.name, "admin")
        refused(table.send("plan"), 404, "not_found")
        admin.grant("oidc:g9", numbers.name, "append")
        table.insert({"n": 1})
        refused(table.send("plan"), 403, "forbidden", "select")
        admin.revoke("oidc:g9", numbers.name, "append")


def test_a_group_past_the_limit_is_named_as_the_cause(by_subject):
    is_turned_away(by_subject(unique("sub"), groups=["g" * 2049]), "a role", "bytes long")


def test_cognitos_access_tokens_are_taken_on_request(daemon, issuer, by_subject):
    claims = {"aud": None, "client_id": "tarn", "token_use": "access", "cognito:groups": ["g"]}
    is_turned_away(by_subject(unique("sub"), **claims), "--oidc-audience-claim")
    options = ["--oidc-audience-claim", "client_id", "--oidc-roles", "cognito:groups"]
    with signing_in(daemon, issuer, *options) as sign_in:
        assert me(sign_in(unique("sub"), **claims))["roles"] == ["oidc:g"]
        assert me(sign_in(unique("sub")))["roles"] == []
        for change in ({"client_id": "other"}, {"client_id": None}, {"aud": "another-api"}):
            is_turned_away(sign_in(unique("sub"), **claims | change), "another audience")
