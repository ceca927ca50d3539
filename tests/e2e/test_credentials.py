"""TLS, client certificates and the file of tokens."""

import os
import re
import signal
import subprocess

import lowdim
import pytest

from tests.support.certificates import Certificates
from tests.support.server import BIN, ROOT, Server

TOKEN, OTHER = "0123456789abcdef", "fedcba9876543210"


@pytest.fixture
def ours(tmp_path):
    return Certificates(tmp_path / "ours")


@pytest.fixture
def refusal(tmp_path):
    """Why the server does not start. If it does start, it stops at once and fails the test."""

    def run(*flags, status=1):
        place = ["--data-dir", tmp_path / "refused", "--stop-with-stdin"]
        listen = [] if "--listen" in flags else ["--listen", "127.0.0.1:0"]
        done = subprocess.run(
            [BIN / "lowdim-server", *place, *listen, *flags],
            input="",
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stderr
        return done.stderr

    return run


def admitted(server, **files):
    """Whether the CLI gets in, which the Python client must agree with."""
    flags = [f"--{name.replace('_', '-')}={path}" for name, path in files.items()]
    status = subprocess.run(server.command("models", *flags), capture_output=True).returncode
    try:
        lowdim.Client(server.address, retry_for=0, **files).models()
    except (lowdim.UnavailableError, lowdim.UnauthenticatedError):
        assert status == 1
        return False
    assert status == 0
    return True


def test_tls_needs_the_right_authority_and_name(tmp_path, ours):
    with Server(tmp_path / "server", *ours.server_flags(mutual=False)) as server:
        assert admitted(server, ca_cert=ours.ca)
        assert not admitted(server)
        assert "pass --tls or --ca-cert" in server.refusal("models")
        assert not admitted(server, tls=True)
        assert not admitted(server, ca_cert=Certificates(tmp_path / "theirs").ca)
        server.address = server.address.replace("127.0.0.1", "localhost")
        assert not admitted(server, ca_cert=ours.ca)


def test_a_client_that_asks_for_tls_never_falls_back(server, ours, monkeypatch):
    assert not admitted(server, ca_cert=ours.ca)
    monkeypatch.setenv("LOWDIM_TLS", "1")
    assert not admitted(server)
    monkeypatch.setenv("LOWDIM_TLS", "0")
    assert admitted(server)


def test_client_certificates_and_tokens_are_both_checked(tmp_path, ours, monkeypatch):
    theirs = Certificates(tmp_path / "theirs")
    flags = [*ours.server_flags(mutual=True), "--token", TOKEN, "--health-listen", "127.0.0.1:0"]
    with Server(tmp_path / "server", *flags) as server:
        (probes,) = re.findall(r"health checks at (\S+)", server.log.read_text())
        subprocess.run([BIN / "lowdim", "--server", probes, "health"], check=True)
        with pytest.raises(lowdim.LowdimError) as unknown:
            lowdim.Client(probes, token=TOKEN).models()
        assert unknown.value.code.name == "UNIMPLEMENTED"
        done = subprocess.run([BIN / "lowdim", "--server", probes, "models"], capture_output=True)
        assert b"a port for health checks" in done.stderr

        assert not admitted(server, token=TOKEN, ca_cert=ours.ca)
        for name, value in ours.client_variables().items():
            monkeypatch.setenv(name, value)
        assert admitted(server, token=TOKEN)
        assert not admitted(server, token=OTHER)
        for key in [theirs.client_key, ours.client_key]:
            assert not admitted(server, token=TOKEN, client_cert=theirs.client, client_key=key)


def test_a_faulty_certificate_is_named(refusal, ours, server):
    assert "both --tls-cert and --tls-key" in refusal("--tls-cert", ours.server)
    assert "both --tls-cert and --tls-key" in refusal("--tls-client-ca", ours.ca)
    assert "No such file" in refusal("--tls-cert", "", "--tls-key", "")
    assert "no certificate" in refusal("--tls-cert", ours.server_key, "--tls-key", ours.server_key)
    assert "no unencrypted key" in refusal("--tls-cert", ours.server, "--tls-key", ours.server)
    assert "is not the key" in refusal("--tls-cert", ours.server, "--tls-key", ours.client_key)
    flags = ours.server_flags(mutual=False)
    assert "--tls-client-ca" in refusal(*flags, "--tls-client-ca", ours.client_key)
    assert "not a PEM file" in server.refusal("models", "--ca-cert", ours.client_key)
    assert "--client-key" in server.refusal("models", "--client-cert", ours.client)


def test_an_open_address_needs_more_than_tls(refusal, ours):
    assert "--insecure" in refusal("--listen", "0.0.0.0:0")
    assert "--insecure" in refusal("--listen", "0.0.0.0:0", *ours.server_flags(mutual=False))
    assert "at least 16" in refusal("--listen", "0.0.0.0:0", "--token", "")


@pytest.mark.parametrize("flag", ["token", "token-file", "tls-cert", "tls-key", "tls-client-ca"])
def test_a_missing_value_does_not_switch_a_guard_off(refusal, monkeypatch, flag):
    refusal(f"--{flag}=", "--log-format=json")
    monkeypatch.setenv(f"LOWDIM_{flag.upper().replace('-', '_')}", "")
    refusal()


def test_a_secret_in_the_wrong_place_is_not_printed(refusal, ours, server):
    key = ours.client_key.read_text()
    messages = [
        refusal("--token-file", TOKEN),
        refusal("--tls-cert", ours.server, f"--tls-key={key}"),
        refusal(f"--tokn={TOKEN}", status=2),
        refusal("--tokn", TOKEN, status=2),
        refusal(TOKEN, status=2),
        server.refusal("models", "--client-cert", ours.client, f"--client-key={key}"),
    ]
    assert not any(secret in "".join(messages) for secret in [TOKEN, key[28:44]])
    assert "--tokn is unknown" in messages[2]


def test_an_encrypted_client_key_is_named(ours, server, tmp_path):
    locked = tmp_path / "locked.key"
    encrypt = ["pkey", "-in", ours.client_key, "-aes128", "-passout", "pass:word", "-out", locked]
    subprocess.run(["openssl", *encrypt], check=True)
    flags = ["--client-cert", ours.client, "--client-key", locked]
    assert "is encrypted" in server.refusal("models", *flags)
    with pytest.raises(lowdim.InvalidArgumentError, match="is encrypted"):
        lowdim.Client(server.address, client_cert=ours.client, client_key=locked)


def test_other_users_cannot_read_the_store(server):
    assert server.data_dir.stat().st_mode & 0o077 == 0


def test_a_socket_is_taken_over_only_from_a_dead_server(refusal, server, tmp_path_factory):
    address = f"unix:{tmp_path_factory.mktemp('s')}/socket"
    for _ in range(2):
        server.kill()
        server.start(address)
    assert "cannot listen" in refusal("--listen", address)
    assert admitted(server)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (TOKEN, "1 words"),
        (f"a read-only {TOKEN} shop/ more", "5 words"),
        (f"a {TOKEN} read-only", "second word"),
        (f"{TOKEN} read-only a", "at least 16"),
        (f'a read-only "{TOKEN}"', "at least 16"),
        (f"a read-only {TOKEN} shop/*", "no *"),
        (f"a read-only {TOKEN} 'shop/'", "no quotes"),
        (f"a read-only customers/acme-corp/ {TOKEN * 2}", "third word"),
        (f"{TOKEN * 2} read-only production-service", "third word"),
        (f"a read-only {TOKEN} #note", "comment"),
        (f"b read-write {OTHER}", "already given"),
    ],
)
def test_a_faulty_line_of_tokens_is_named_and_not_shown(refusal, tmp_path, line, reason):
    (tmp_path / "tokens").write_text(f"a read-only {OTHER}\n\n{line}\n")
    message = refusal("--token-file", tmp_path / "tokens")
    assert "line 3" in message
    assert reason in message
    assert TOKEN not in message
    assert OTHER not in message


def test_sighup_reads_the_tokens_again(tmp_path, wait_until):
    tokens = tmp_path / "tokens"
    documented = re.findall(r"```\n(# NAME.*?)```", (ROOT / "docs/security.md").read_text(), re.S)
    tokens.write_text(f"\ufeffold\tRead-Only\t{TOKEN}\n{documented[0]}", newline="\r\n")
    with Server(tmp_path / "server", "--token-file", tokens) as server:

        def reload(text, logged):
            tokens.write_text(text)
            count = server.log.read_text().count(logged)
            server.process.send_signal(signal.SIGHUP)
            wait_until(lambda: server.log.read_text().count(logged) > count)
            return [admitted(server, token=token) for token in [TOKEN, OTHER, " "]]

        assert reload(f"new read-only {OTHER}\nhalf", "kept the old") == [True, False, False]
        assert reload(f"new read-only {OTHER}", "in force: 1") == [False, True, False]
        assert reload("", "warning tokens in force: 0") == [False, False, False]


def test_no_library_calls_the_openssl_inside_arrow():
    tracing = os.environ | {"LD_BIND_NOW": "1", "LD_DEBUG": "bindings"}
    done = subprocess.run(
        [BIN / "lowdim", "--version"], env=tracing, capture_output=True, text=True
    )
    bound = re.findall(r"file \S*/(lib\w+)\S* .* to \S*/(lib\w+)\S* .* `(\w+)'", done.stderr)
    assert ("libssl", "libcrypto", "X509_verify_cert") in bound
    arrows = {"libarrow", "libparquet"}
    # Templates of the C++ library are the same in every copy.
    taken = [one for one in bound if one[0] not in arrows and one[1] in arrows]
    assert [one for one in taken if not one[2].startswith("_Z")] == []
