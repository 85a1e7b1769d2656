"""A CI system's token issuer on loopback, in the shapes of GitHub's and GitLab's."""

import json
import time
import uuid
from functools import cache
from typing import Any

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.server import Server
from tests.support.upstream import Answer, Host

COMMIT = "0123456789abcdef0123456789abcdef01234567"


@cache
def key_named(name: str, bits: int = 2048) -> rsa.RSAPrivateKey:
    return rsa.generate_private_key(65537, bits)


class Issuer:
    def __init__(self, host: Host, kind: str = "github") -> None:
        self.host, self.kind, self.url = host, kind, host.url
        self.audience = ""
        self.serve("/.well-known/openid-configuration", {"jwks_uri": f"{self.url}/keys"})
        self.list_keys({"one": key_named("one")})

    def serve(self, path: str, document: Any) -> None:
        headers = {"Content-Type": "application/json"}
        self.host.answers[path] = Answer(json.dumps(document).encode(), headers=headers)

    def list_keys(self, keys: dict[str, rsa.RSAPrivateKey]) -> None:
        export = jwt.algorithms.RSAAlgorithm.to_jwk
        listed = [{**export(key.public_key(), as_dict=True), "kid": n} for n, key in keys.items()]
        self.serve("/keys", {"keys": listed})

    def trust(self, server: Server, *flags: str, project: str = "demo") -> None:
        workflow = ["--workflow", "release.yml"] if self.kind == "github" else []
        result = server.command(
            *("publisher", "add", "--project", project, "--kind", self.kind, "--issuer", self.url),
            *("--repository", "lab/demo", "--owner-id", "42", *workflow, *flags),
        )
        assert result.returncode == 0, result.stderr

    def claims(self) -> dict[str, Any]:
        now, ref = int(time.time()), "refs/tags/v1"
        common = {"iss": self.url, "aud": self.audience, "jti": str(uuid.uuid4()), "sha": COMMIT}
        common |= {"environment": "release"}
        github = {
            "sub": "repo:Lab/Demo:environment:release",
            "repository": "Lab/Demo",
            "repository_owner": "Lab",
            "repository_owner_id": "42",
            "job_workflow_ref": f"Lab/Demo/.github/workflows/release.yml@{ref}",
            "ref": ref,
            "event_name": "push",
        }
        gitlab = {
            "sub": "project_path:Lab/Demo:ref_type:tag:ref:v1",
            "project_path": "Lab/Demo",
            "namespace_id": "42",
            "ci_config_ref_uri": f"{self.url.split('//')[1]}/Lab/Demo//.gitlab-ci.yml@{ref}",
            "ref_path": ref,
        }
        times = {"iat": now, "nbf": now, "exp": now + 300}
        return {**common, **times, **(github if self.kind == "github" else gitlab)}

    def token(self, key: Any = None, kid: str = "one", alg: str = "RS256", **changes: Any) -> str:
        """A change to None takes the claim away."""
        claims = {k: v for k, v in {**self.claims(), **changes}.items() if v is not None}
        signer: Any = None if alg == "none" else key or key_named("one")
        return jwt.PyJWS().encode(json.dumps(claims).encode(), signer, alg, {"kid": kid})

    def job_environment(self) -> dict[str, str]:
        """GitLab gives a job one token, and GitHub a new one for each request."""
        if self.kind == "gitlab":
            name = "".join(c if c.isalnum() else "_" for c in self.audience).upper()
            return {"GITLAB_CI": "true", f"{name}_ID_TOKEN": self.token()}
        for audience in (self.audience, self.audience.replace(":", "%3A")):
            self.host.answers[f"/job?run=1&audience={audience}"] = lambda _: Answer(
                json.dumps({"value": self.token()}).encode()
            )
        return {
            "GITHUB_ACTIONS": "true",
            "ACTIONS_ID_TOKEN_REQUEST_URL": f"{self.url}/job?run=1",
            "ACTIONS_ID_TOKEN_REQUEST_TOKEN": "of-the-job",
        }
