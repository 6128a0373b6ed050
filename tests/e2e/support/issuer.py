"""An OpenID Connect issuer on loopback, whose tokens PyJWT signs."""

import http.server
import json
import threading
import time
import uuid

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, rsa


class SigningKey:
    def __init__(self, algorithm, bits=2048):
        self.algorithm, self.id = algorithm, uuid.uuid4().hex
        self.private = (
            rsa.generate_private_key(65537, bits)
            if algorithm == "RS256"
            else ec.generate_private_key(ec.SECP256R1())
        )
        public = jwt.get_algorithm_by_name(algorithm).to_jwk(
            self.private.public_key(), as_dict=True
        )
        self.jwk = public | {"kid": self.id, "use": "sig"}

    def sign(self, claims, **headers):
        return jwt.encode(claims, self.private, self.algorithm, {"kid": self.id, **headers})


class Issuer:
    def __init__(self):
        self.keys, self.requests, self.is_up = [SigningKey("RS256"), SigningKey("ES256")], 0, True
        issuer = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                issuer.requests += 1
                configuration = {"issuer": issuer.url, "jwks_uri": f"{issuer.url}/keys"}
                documents = {
                    "/.well-known/openid-configuration": configuration,
                    "/keys": {"keys": [key.jwk for key in issuer.keys]},
                }
                self.send_response(200 if issuer.is_up else 500)
                self.end_headers()
                self.wfile.write(json.dumps(documents[self.path]).encode())

            def log_message(self, *_):
                pass

        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def claims(self, subject, **more):
        """A claim that is given as None is left out."""
        now = int(time.time())
        claims = {"iss": self.url, "aud": "tarn", "sub": subject, "iat": now, "exp": now + 600}
        return {name: value for name, value in (claims | more).items() if value is not None}
