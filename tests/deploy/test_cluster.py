"""Helm against a real kube-apiserver. With no kubelet, pods are admitted but never run."""

import json
import secrets
import ssl
import subprocess
from contextlib import ExitStack, suppress
from http.client import HTTPSConnection

import pytest

from bench.rig import free_port, wait_for
from tests.deploy.rig import CHART, EXAMPLES, pod_spec, render, run

pytestmark = pytest.mark.deployment


class Cluster:
    def __init__(self, folder):
        self.port, self.token = free_port(), secrets.token_hex()
        self._authority, self._kubeconfig = folder / "apiserver.crt", folder / "kubeconfig"
        server = {
            "server": f"https://127.0.0.1:{self.port}",
            "certificate-authority": str(self._authority),
        }
        settings = {
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": "test", "user": {"token": self.token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        self._kubeconfig.write_text(json.dumps(settings))

    def ask(self, path, body=None):
        trust = ssl.create_default_context(cafile=self._authority)
        connection = HTTPSConnection("127.0.0.1", self.port, context=trust, timeout=30)
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        try:
            connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def answers(self, path):
        with suppress(OSError):
            return self.ask(path)[0] == 200

    def create(self, path, **body):
        status, answer = self.ask(path, body)
        assert status == 201, answer

    def namespace(self, name, level):
        labels = {"pod-security.kubernetes.io/enforce": level}
        self.create("/api/v1/namespaces", metadata={"name": name, "labels": labels})
        self.create(f"/api/v1/namespaces/{name}/serviceaccounts", metadata={"name": "default"})

    def helm(self, verb, namespace, *arguments):
        where = "--kubeconfig", self._kubeconfig, "--namespace", namespace
        return run("helm", verb, "v", CHART, *where, *arguments).stdout


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    cluster, port, key = Cluster(folder), free_port(), folder / "accounts.key"
    (folder / "tokens").write_text(f"{cluster.token},admin,1,system:masters\n")
    run("openssl", "genrsa", "-out", key, 2048)
    store, peers = (f"http://127.0.0.1:{each}" for each in (port, port + 1))
    commands = (
        f"etcd --data-dir={folder}/etcd --listen-client-urls={store} --listen-peer-urls={peers} "
        f"--advertise-client-urls={store}",
        f"kube-apiserver --etcd-servers={store} --cert-dir={folder} --bind-address=127.0.0.1 "
        f"--secure-port={cluster.port} --advertise-address=127.0.0.1 "
        f"--endpoint-reconciler-type=none --service-cluster-ip-range=10.96.0.0/24 "
        f"--token-auth-file={folder}/tokens --authorization-mode=RBAC "
        f"--service-account-issuer=test --service-account-key-file={key} "
        f"--service-account-signing-key-file={key}",
    )
    with ExitStack() as running, (folder / "log").open("w") as log:
        for command in commands:
            process = running.enter_context(subprocess.Popen(command.split(), stderr=log))
            running.callback(process.kill)
        wait_for(lambda: cluster.answers("/readyz"), 90, 0.3)
        for kind in ("ServiceMonitor", "PrometheusRule"):
            define(cluster, kind)
        cluster.create(
            "/apis/node.k8s.io/v1/runtimeclasses", metadata={"name": "nvidia"}, handler="nvidia"
        )
        yield cluster


def define(cluster, kind):
    """Stands in for a definition of the Prometheus operator, without its schema."""
    group, plural = "monitoring.coreos.com", f"{kind.lower()}s"
    anything = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    cluster.create(
        "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
        metadata={"name": f"{plural}.{group}"},
        spec={
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": anything}],
        },
    )
    wait_for(lambda: cluster.answers(f"/apis/{group}/v1/{plural}"))


@pytest.mark.parametrize("example", [None, *sorted(path.stem for path in EXAMPLES.iterdir())])
def test_it_installs_and_upgrades(cluster, example):
    namespace = f"with-{example or 'defaults'}"
    cluster.namespace(namespace, "privileged")
    values = ["-f", EXAMPLES / f"{example}.yaml"] if example else []
    notes = cluster.helm("install", namespace, *values)
    assert "create secret generic vedette-" in notes
    assert ("action lift" in notes) == (example == "enforcing")
    cluster.helm("upgrade", namespace, *values)
    changes = "common.image.tag=next,agents.sites.added.node=gateway-added"
    cluster.helm("upgrade", namespace, *values, "--set", changes)
    sets = json.loads(cluster.ask(f"/apis/apps/v1/namespaces/{namespace}/statefulsets")[1])["items"]
    assert "v-agent-added" in {each["metadata"]["name"] for each in sets}
    assert all(":next-" in pod_spec(each)["containers"][0]["image"] for each in sets)


def test_every_pod_but_the_enforcer_meets_the_restricted_standard(cluster):
    cluster.namespace("restricted", "restricted")
    resources, refused = render("enforcing"), {}
    for kind in ("StatefulSet", "Deployment", "Job", "Pod"):
        for name, resource in resources[kind].items():
            spec = pod_spec(resource)
            for claim in resource["spec"].get("volumeClaimTemplates", []):
                source = {"persistentVolumeClaim": {"claimName": name}}
                spec["volumes"].append({"name": claim["metadata"]["name"], **source})
            path = "/api/v1/namespaces/restricted/pods?fieldValidation=Strict"
            status, answer = cluster.ask(path, {"metadata": {"name": name}, "spec": spec})
            if status != 201:
                refused[name] = answer
    assert refused.keys() == {"v-enforcer-plant"}, refused
    assert "PodSecurity" in refused["v-enforcer-plant"]
