"""CI jobs trade their identity for an upload token."""

import hashlib
import json
import time

import pytest
from jwt.utils import base64url_encode, to_base64url_uint

from tests.support.issuer import COMMIT, Issuer, key_named
from tests.support.wheels import make_wheel

WORKFLOWS = "Lab/Demo/.github/workflows"


def trusted(server, host, kind="github"):
    issuer = Issuer(host, kind)
    issuer.audience = server.get("/_/oidc/audience").json()["audience"]
    issuer.trust(server, "--environment", "release")
    return issuer


def mint(server, token):
    return server.request("POST", "/_/oidc/mint-token", json={"token": token})


def refusal(server, token):
    response = mint(server, token)
    assert response.status_code == 422, response.text
    [error] = response.json()["errors"]
    return f"{error['code']}: {error['description']}"


@pytest.mark.parametrize("kind", ["github", "gitlab"])
def test_uv_publishes_without_a_secret(start_secure, host, clients, kind):
    server = start_secure("--private")
    issuer = trusted(server, host, kind)
    wheels = [make_wheel(), make_wheel(version="2")]
    output = clients.run(
        *("uv", "publish", "--trusted-publishing", "always"),
        *("--publish-url", f"{server.url}/legacy/", *(w.save(clients.folder) for w in wheels)),
        env={**issuer.job_environment(), "SSL_CERT_FILE": server.certificate},
    )
    assert "warning" not in output
    workflow = "release.yml" if kind == "github" else ".gitlab-ci.yml"
    for wheel in wheels:
        assert server.api("GET", f"builds/{wheel.sha256}")["publisher"] == {
            "kind": kind,
            "issuer": issuer.url,
            "repository": "Lab/Demo",
            "workflow": workflow,
            "ref": "refs/tags/v1",
            "commit": COMMIT,
            "environment": "release",
        }
    page = server.get(f"/builds/{wheels[0].sha256}/", token=server.admin).text
    assert "Lab/Demo" in page and workflow in page and COMMIT in page
    log = json.loads(server.command("log", "--json").stdout)["changes"]
    assert [entry["action"] for entry in log[2:]] == [
        *("publisher.add", "token.mint", "build.upload", "build.upload", "token.revoke")
    ]


def test_a_token_that_is_not_the_issuers_or_not_for_us_is_refused(server, host, other_host):
    issuer, stranger, now = trusted(server, host), Issuer(other_host), int(time.time())
    for changes, expected in [
        ({"iss": stranger.url}, "invalid-publisher: no trusted publisher has the issuer"),
        ({"iss": None}, "has the issuer"),
        ({"aud": "pypi"}, "invalid-token: the token's audience"),
        ({"aud": [issuer.audience, "pypi"]}, "audience"),
        ({"alg": "none"}, "algorithm"),
        ({"alg": "HS256", "key": "k" * 32}, "algorithm"),
        ({"alg": "RS512"}, "algorithm"),
        ({"alg": "PS256"}, "algorithm"),
        ({"key": key_named("two")}, "signature is not"),
        ({"kid": "two"}, "no key named 'two'"),
        ({"exp": now - 31}, "expired"),
        ({"nbf": now + 600}, "not valid yet"),
        ({"iat": now + 600}, "not valid yet"),
        ({"exp": 1e300}, "lacks"),
        *(({claim: None}, "lacks") for claim in ("exp", "iat", "jti")),
    ]:
        assert expected in refusal(server, issuer.token(**changes)), changes
    head, _, signature = issuer.token().split(".")
    assert "signature is not" in refusal(
        server, f"{head}.{issuer.token().split('.')[1]}.{signature}"
    )
    for junk in ("", "a.b.c", "..", "a===.b.c", f"{head}.a=.c", f"{head}.e30.a=", None, 7):
        assert refusal(server, junk).startswith("invalid-")
    assert not other_host.seen and len(host.asked("/keys")) == 1
    assert len(server.api("GET", "tokens")["tokens"]) == 1
    assert mint(server, issuer.token(exp=now - 1, nbf=None)).ok


WRONG_JOBS = {
    "github": {
        "repository": ["Lab/Other", None],
        "repository_owner_id": ["43", 42, None],
        "repository_owner": ["Other"],
        "job_workflow_ref": [
            f"{WORKFLOWS}/other.yml@refs/tags/v1",
            f"{WORKFLOWS}/release.yml@refs/heads/other",
            f"{WORKFLOWS}/release.yml@x.yml@refs/tags/v1",
            "Other/Demo/.github/workflows/release.yml@refs/tags/v1",
        ],
        "event_name": ["pull_request_target", None],
        "environment": ["staging", None],
    },
    "gitlab": {
        "project_path": ["Lab/Other", None],
        "namespace_id": ["43", None],
        "sub": ["project_path:Lab/Demo2:ref_type:tag:ref:v1", None],
        "ci_config_ref_uri": ["other.test/Lab/Demo//.gitlab-ci.yml@refs/tags/v1", None],
        "environment": ["Release", None],
    },
}


@pytest.mark.parametrize("kind", WRONG_JOBS)
def test_another_job_is_refused(server, host, kind):
    issuer = trusted(server, host, kind)
    for place, (claim, values) in enumerate(WRONG_JOBS[kind].items()):
        for value in values:
            said = refusal(server, issuer.token(**{claim: value}))
            assert said.startswith("invalid-publisher")
            # A stranger's repository learns nothing of the publisher.
            assert ("owner number" if place < 2 else f"whose {claim} is") in said, (claim, value)
    by_commit = {"job_workflow_ref": f"{WORKFLOWS}/release.yml@{COMMIT}", "environment": "RELEASE"}
    assert mint(server, issuer.token(**(by_commit if kind == "github" else {}))).ok


def test_an_identity_is_spent_once_even_across_a_restart(server, host):
    identity = trusted(server, host).token()
    assert mint(server, identity).ok
    assert refusal(server, identity).startswith("invalid-reuse-token")
    server.stop()
    server.start()
    assert refusal(server, identity).startswith("invalid-reuse-token")


def test_a_minted_token_is_brief_and_narrow_and_ends_with_its_publisher(server, host):
    issuer = trusted(server, host)
    issuer.trust(server, project="extra-*")
    first, second = (mint(server, issuer.token()).json() for _ in range(2))
    assert abs(first["expires"] - time.time() - 900) < 60
    statuses = [
        server.post(make_wheel(name), token=first["token"]).status_code
        for name in ("demo", "extra-ops", "other")
    ]
    assert statuses == [200, 200, 403]
    for secret in (first["token"], server.admin, "nonsense"):
        assert (
            server.request("POST", "/_/oidc/burn-token", json={"token": secret}).status_code == 202
        )
    assert server.post(make_wheel(), token=first["token"]).status_code == 401
    assert server.post(make_wheel(), token=second["token"]).status_code == 200
    assert [t["name"] for t in server.api("GET", "tokens")["tokens"]] == [
        None,
        "lab/demo release.yml",
    ]
    assert server.command("publisher", "remove", "2").returncode == 0
    assert server.post(make_wheel(), token=second["token"]).status_code == 401
    assert "extra-*" not in server.command("publisher", "list").stdout


def test_an_issuer_that_is_down_is_not_flooded_and_a_weak_key_is_no_key(server, host):
    issuer = trusted(server, host)
    issuer.serve("/keys", {"keys": []})
    for _ in range(3):
        response = mint(server, issuer.token())
        assert response.status_code == 503 and response.json()["errors"]
    assert len(host.asked("/keys")) == 1 and "it lists no keys" in server.log.read_text()
    issuer.list_keys({"one": key_named("weak", 1024)})
    server.stop()
    server.start()
    with pytest.warns(Warning):
        assert "signature is not" in refusal(server, issuer.token(key_named("weak", 1024)))


def test_a_key_that_is_broken_or_for_another_use_is_no_key(server, host):
    issuer = trusted(server, host)
    modulus = to_base64url_uint(key_named("one").public_key().public_numbers().n).decode()
    changes = {
        "good": {},
        "no-modulus": {"n": None},
        "no-exponent": {"e": ""},
        "garbled": {"n": "!"},
        "padded": {"n": "A==="},
        "secret": {"kty": "oct", "k": modulus},
        "encrypts": {"use": "enc"},
        "other-hash": {"alg": "RS512"},
        "identity": {"e": "AQ"},
    }
    whole = {"kty": "RSA", "n": modulus, "e": "AQAB"}
    issuer.serve("/keys", {"keys": [{**whole, **c, "kid": kid} for kid, c in changes.items()]})
    for kid in list(changes)[1:]:
        assert "signature is not" in refusal(server, issuer.token(kid=kid)), kid
    # Under an exponent of 1, the padded digest is its own signature.
    signed = issuer.token(kid="identity").rpartition(".")[0]
    digest = bytes.fromhex("003031300d060960864801650304020105000420")
    digest += hashlib.sha256(signed.encode()).digest()
    signature = base64url_encode(b"\0\1" + digest.rjust(254, b"\xff")).decode()
    assert "signature is not" in refusal(server, f"{signed}.{signature}")
    assert mint(server, issuer.token(kid="good")).ok


def test_the_audience_is_the_servers_own(start_server):
    one, other, named = start_server(), start_server(), start_server("--oidc-audience", "yard:lab")
    audiences = [s.get("/_/oidc/audience", headers={"Host": "a.test"}).json() for s in (one, other)]
    assert audiences[0] != audiences[1] and "a.test" not in str(audiences)
    assert named.get("/_/oidc/audience").json() == {"audience": "yard:lab"}


def test_a_publisher_must_be_whole(server):
    whole = {"project": "demo", "repository": "a/b", "owner_id": "1", "workflow": "r.yml"}
    for key, value in [
        ("owner_id", "lab"),
        ("owner_id", 1),
        ("repository", "b"),
        ("workflow", None),
        ("kind", "jenkins"),
        ("issuer", "http://ci.example"),
        ("environment", ""),
    ]:
        response = server.request(
            "POST", "/api/v1/publishers", server.admin, json={**whole, key: value}
        )
        assert response.status_code == 400 and key in response.json()["detail"]
    added = server.api("POST", "publishers", {**whole, "workflow": ".github/workflows/r.yml"})
    assert added["workflow"] == "r.yml" and added["issuer"].startswith("https://token.actions.")
