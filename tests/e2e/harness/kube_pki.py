"""A certificate authority for one test cluster."""

import ssl
import subprocess
from pathlib import Path
from typing import NamedTuple

SERVICE = "10.96.0.1"  # The API server's address for pods.


class Identity(NamedTuple):
    certificate: Path
    key: Path


class Authority:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True)
        self._issued = 0
        self.root = self._make("/CN=test-ca")
        self.server = self.issue("/CN=kube-apiserver", "-addext", f"subjectAltName=IP:127.0.0.1,IP:{SERVICE}")

    def issue(self, subject, *options):
        return self._make(subject, "-CA", self.root.certificate, "-CAkey", self.root.key,
                          "-addext", "basicConstraints=critical,CA:FALSE", *options)

    def client_context(self, identity):
        context = ssl.create_default_context(cafile=self.root.certificate)
        context.load_cert_chain(*identity)
        return context

    def _make(self, subject, *options):
        self._issued += 1
        made = Identity(self.folder / f"{self._issued}.crt", self.folder / f"{self._issued}.key")
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                        "-nodes", "-days", "2", "-subj", subject, "-out", made.certificate,
                        "-keyout", made.key, *options], check=True, capture_output=True)
        return made
