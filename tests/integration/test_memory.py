"""Memory grows with the job, and an input that is too large gets a refusal and not a crash."""

import pytest
from harness.memory import DIR, TASKS, measure


@pytest.mark.parametrize("megabytes", [pytest.param(100, marks=pytest.mark.long), 15])
@pytest.mark.parametrize("module", TASKS)
def test_a_task_takes_at_most_four_times_its_input_or_output(lab, module, megabytes):
    peak, result, _ = measure(lab, module, megabytes)
    assert peak <= 4 * max(megabytes, result) + 50


@pytest.mark.parametrize("cap", ["ulimit -d 1048576;", "ulimit -v 2097152;", pytest.param("", marks=pytest.mark.long)])
def test_an_endless_input_is_refused_by_the_name_of_its_limit(lab, cap):
    lab.sh(f"mkdir -p {DIR}/www/cgi-bin && truncate -s 2G {DIR}/huge")
    lab.put(f"{DIR}/www/cgi-bin/endless", "#!/bin/sh\nprintf 'Content-Type: text/plain\\r\\n\\r\\n'\nexec yes\n", "755")
    lab.put(f"{DIR}/podman", "#!/bin/sh\nexec yes\n", "755")
    lab.sh(f"systemd-run --collect -u endless busybox httpd -f -p 127.0.0.1:8258 -h {DIR}/www")
    lab.sh("timeout 60 bash -c 'until : </dev/tcp/127.0.0.1/8258; do sleep 0.1; done'")
    try:
        for module, arguments, limit in [
            ("command", {"cmd": "yes"}, "a program's output"),
            ("podman_container_info", {"executable": f"{DIR}/podman"}, "a program's output"),
            ("uri", {"url": "http://127.0.0.1:8258/cgi-bin/endless", "return_content": True}, "a response"),
            ("replace", {"path": f"{DIR}/huge", "regexp": "a"}, "a file"),
            ("slurp", {"src": "/dev/zero"}, "a file"),
        ]:
            assert f" MiB for {limit}" in lab.module(module, arguments, under=cap)["msg"], module
    finally:
        lab.sh(f"systemctl stop endless; rm -rf {DIR}")
