"""The administrator of a broker from `deploy/kafka.sh start-secure`: certificates, users, ACLs."""

import json
import secrets
import subprocess
import time
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path
from typing import Any

from confluent_kafka import admin
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

_AUTHORITY = "Vedette tests"


class SecureKafka:
    """A real Kafka with TLS, SASL and an authorizer."""

    def __init__(self, script: Path, folder: Path, port: int) -> None:
        self._script, self.folder, self._port = script, folder, port
        self.brokers, self.mutual_brokers = f"127.0.0.1:{port}", f"127.0.0.1:{port + 2}"
        self.ca_file, self._ca_key = folder / "ca.pem", ec.generate_private_key(ec.SECP256R1())
        self.ca_file.write_bytes(self._certificate(_AUTHORITY, self._ca_key))
        (folder / "broker.pem").write_bytes(b"".join(self._issue("broker")))

    def start(self) -> None:
        command = [str(self._script), "start-secure", str(self.folder), str(self._port)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    def stop(self) -> None:
        subprocess.run([self._script, "stop", self.folder], check=True)

    def client(self) -> admin.AdminClient:
        """One that may do anything."""
        return admin.AdminClient(
            {"bootstrap.servers": f"127.0.0.1:{self._port + 3}", "log_level": 3}
        )

    def bus(self, user: str, mechanism: str = "SCRAM-SHA-512") -> dict[str, Any]:
        """Only `admin` can also use PLAIN."""
        password_file = str(self.folder / f"{user}.password")
        sasl = {"mechanism": mechanism, "username": user, "password_file": password_file}
        return {"brokers": self.brokers, "tls": {"ca_file": str(self.ca_file)}, "sasl": sasl}

    def admin_config(self, prefix: str = "vedette") -> Path:
        path = self.folder / f"admin-{prefix}.yaml"
        path.write_text(json.dumps({"bus": self.bus("admin") | {"prefix": prefix}}))
        return path

    def add_user(self, user: str, password: str = "") -> dict[str, Any]:
        password, client = password.strip() or secrets.token_hex(16), self.client()
        (self.folder / f"{user}.password").write_text(password)
        for mechanism in (admin.ScramMechanism.SCRAM_SHA_256, admin.ScramMechanism.SCRAM_SHA_512):
            how = admin.ScramCredentialInfo(mechanism, 4096)
            change = admin.UserScramCredentialUpsertion(user, how, password.encode())
            client.alter_user_scram_credentials([change])[user].result()
        return self.bus(user)

    def add_certificate(self, user: str) -> dict[str, Any]:
        files = {"key_file": self.folder / f"{user}.key", "cert_file": self.folder / f"{user}.crt"}
        for path, content in zip(files.values(), self._issue(user), strict=True):
            path.write_bytes(content)
        tls = {name: str(path) for name, path in (files | {"ca_file": self.ca_file}).items()}
        return {"brokers": self.mutual_brokers, "tls": tls}

    def allow(self, acls: Iterable[Mapping[str, str]]) -> None:
        """Takes rows as `vedette topics --acls --json` prints them."""
        client = self.client()
        bindings = {
            admin.AclBinding(
                acl["resource"],
                acl["name"],
                acl.get("pattern", "literal"),
                f"User:{acl['user']}",
                "*",
                acl["operation"],
                "allow",
            )
            for acl in acls
        }
        for outcome in client.create_acls(list(bindings)).values():
            outcome.result()
        anything: Any = None
        every = admin.AclBindingFilter("any", anything, "any", anything, anything, "any", "any")
        while not bindings <= set(client.describe_acls(every).result()):
            time.sleep(0.05)  # the broker hears of them a moment after its controller

    def _issue(self, name: str) -> tuple[bytes, bytes]:
        key = ec.generate_private_key(ec.SECP256R1())
        private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        return private, self._certificate(name, key)

    def _certificate(self, name: str, key: ec.EllipticCurvePrivateKey) -> bytes:
        issuer, subject = (x509.Name.from_rfc4514_string(f"CN={n}") for n in (_AUTHORITY, name))
        now, day, is_ca = datetime.now(UTC), timedelta(days=1), name == _AUTHORITY
        builder = x509.CertificateBuilder(
            issuer,
            subject,
            key.public_key(),
            x509.random_serial_number(),
            now - day,
            now + 90 * day,
        ).add_extension(x509.BasicConstraints(is_ca, None), critical=True)
        # Python 3.13 verifies strictly, and then wants the key identifiers and the usage.
        for extension in (
            x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]),
            x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self._ca_key.public_key()),
            x509.KeyUsage(True, False, False, False, False, is_ca, False, False, False),
        ):
            builder = builder.add_extension(extension, critical=False)
        return builder.sign(self._ca_key, hashes.SHA256()).public_bytes(Encoding.PEM)
