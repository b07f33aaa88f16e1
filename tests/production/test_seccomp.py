"""docker/browser-seccomp.json, loaded into the kernel by libseccomp, as a container engine loads it."""

import ctypes
import errno
import json
import os
import shutil
import subprocess
import sys
import tempfile

import pytest

from tests import chromium
from tests.services import DOCKER

PROFILE = json.loads((DOCKER / "browser-seccomp.json").read_text())
ACTIONS = {"SCMP_ACT_ALLOW": 0x7FFF0000, "SCMP_ACT_ERRNO": 0x00050000 | PROFILE["defaultErrnoRet"]}
OPERATORS = {"SCMP_CMP_EQ": 4, "SCMP_CMP_MASKED_EQ": 7}


class Condition(ctypes.Structure):
    _fields_ = [
        ("index", ctypes.c_uint),
        ("op", ctypes.c_int),
        ("value", ctypes.c_uint64),
        ("value_two", ctypes.c_uint64),
    ]


def confinement(without=()):
    """Returns what a child process calls to take the profile on."""
    library = ctypes.CDLL("libseccomp.so.2")
    library.seccomp_init.restype = ctypes.c_void_p
    context = ctypes.c_void_p(library.seccomp_init(ACTIONS[PROFILE["defaultAction"]]))
    for rule in PROFILE["syscalls"]:
        given = [
            Condition(each["index"], OPERATORS[each["op"]], each["value"], each.get("valueTwo", 0))
            for each in rule.get("args", [])
        ]
        for name in set(rule["names"]) - set(without):
            assert (number := library.seccomp_syscall_resolve_name(name.encode())) != -1, name
            conditions = (Condition * len(given))(*given)
            action = ACTIONS[rule["action"]]
            assert not library.seccomp_rule_add_array(context, action, number, len(given), conditions)

    def load():
        assert not library.seccomp_load(context)

    return load


def draw_with_sandbox(confine):
    """Chromium refuses to start if it cannot make its sandbox."""
    user = "nobody" if os.geteuid() == 0 else None
    program = chromium.program(("chromium",))
    with tempfile.TemporaryDirectory() as home:
        if user:
            shutil.chown(home, user)
        page = "data:text/html,<script>document.write(6 * 7)</script>"
        no_network = "--host-resolver-rules=MAP * ~NOTFOUND"
        return subprocess.run(
            [program or "chromium", "--headless", no_network, *chromium.QUIET, "--dump-dom", page],
            env={"PATH": os.defpath, "HOME": home, "TMPDIR": home},
            cwd=home,
            user=user,
            preexec_fn=confine,
            capture_output=True,
            text=True,
            timeout=120,
        )


def test_chromium_makes_its_sandbox_under_the_profile_and_not_without_namespaces():
    if not shutil.which("chromium") or "42" not in draw_with_sandbox(None).stdout:
        pytest.skip("this machine has no Chromium that can make its sandbox even without a profile")
    assert "<body>42</body>" in draw_with_sandbox(confinement()).stdout
    assert "No usable sandbox" in draw_with_sandbox(confinement(without=["unshare"])).stderr


@pytest.mark.parametrize(
    "call",
    [
        "unshare(0x10000000 | 0x20000)",  # a mount namespace within a user namespace
        "socket(16, 3, 0)",  # netlink
        "setns(-1, 0)",
        "mount(None, None, None, 0, None)",
        "ptrace(-1, 0, None, None)",
    ],
)
def test_the_profile_refuses_what_the_sandbox_does_not_need(call):
    program = f"import ctypes; print(ctypes.CDLL(None, use_errno=True).{call}, ctypes.get_errno())"
    done = subprocess.run([sys.executable, "-c", program], preexec_fn=confinement(), capture_output=True)
    assert done.stdout.split() == [b"-1", b"%d" % errno.ENOSYS]
