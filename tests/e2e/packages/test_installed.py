"""Each package, installed in a minimal Debian that has no checkout and no compiler."""

import re
import shlex

import pytest

from client import Client, unique
from containers import Container, is_ready, output_of, podman, variables
from daemon import ROOT, wait_until
from main_job import run_main_job
from postgres import Postgres
from stores import free_port

TOOL_JOB = """
    tarn namespace create tool >&2
    printf 'n\\n1\\n2\\n3\\n' | tarn append tool.numbers - --create >&2
    tarn download tool.numbers /tmp/numbers/ --filter 'n > 1' >&2
    tarn append tool.copy /tmp/numbers/*.parquet --create >&2
    tarn head tool.copy --filter 'n > 2' --json
"""

PYTHON_JOB = """
import sys, tarn
client = tarn.Client()
client.create_namespace(sys.argv[1])
table = client.create_table(sys.argv[1] + ".numbers", {"n": [0]})
table.append({"n": [1, 2, 3]})
print(table.scan("n > 1").to_arrow()["n"].to_pylist(), tarn.__file__.startswith("/opt/venv/"))
"""


@pytest.mark.parametrize(
    ("image", "user", "prefix"),
    [("deb", "tarn", "/usr"), ("tarball", "nobody", "/srv/some where")],
)
def test_the_daemon_and_the_tool_do_the_main_job(image, user, prefix):
    """PostgreSQL stays outside, since its packages would bring libraries that ours might lack."""
    address = f"127.0.0.1:{free_port()}"
    with Postgres() as postgres:
        env = {
            "TARN_DATABASE": postgres.uri(),
            "TARN_URL": f"http://{address}",
            "PATH": f"{prefix}/bin:/bin",
        }
        command = ["tarnd", "--data-dir=/tmp/tarn", f"--listen={address}"]
        with Container(f"--user={user}", *variables(env), image, *command) as root:
            root.await_daemon(env["TARN_URL"])
            token = root.shell("cat /tmp/tarn/admin.token")
            run_main_job(Client(env["TARN_URL"], token))
            assert root.shell(TOOL_JOB, TARN_TOKEN=token).replace(" ", "") == '{"n":3}'
            assert "not found" not in root.shell(f"ldd '{prefix}/lib/libtarn.so'")
            root.shell(f"! grep -q {ROOT}/.deps/duckdb: '{prefix}/lib/tarn/tarn-worker'")
            assert root.stop() == 0


def test_a_program_builds_against_the_tarballs_libtarn_wherever_that_is(program, tmp_path):
    version = output_of(program, "--version").split()[1]
    [tarball] = program.parent.glob(f"tarn-{version}-linux-*.tar.gz")
    output_of("tar", "--extract", "--strip-components=1", "--file", tarball, cwd=tmp_path)
    package = tmp_path / "lib/pkgconfig/tarn.pc"
    flags = shlex.split(output_of("pkg-config", "--cflags", "--libs", package))
    flags = ["-Wl,--no-as-needed", f"-Wl,-rpath,{tmp_path}/lib", *flags]
    source = "#include <tarn.h>\nint main(void) { return 0; }\n"
    output_of("cc", "-xc", "-", *flags, cwd=tmp_path, input=source)
    assert f"{tmp_path}/lib/tarn/libcurl.so" in output_of("ldd", tmp_path / "a.out")


def test_each_package_carries_the_notices(program, tmp_path):
    version = output_of(program, "--version").split()[1]
    [tarball] = program.parent.glob(f"tarn-{version}-linux-*.tar.gz")
    [package] = program.parent.glob(f"tarn_{version}_*.deb")
    output_of("tar", "--extract", "--strip-components=1", "--file", tarball, cwd=tmp_path)
    output_of("dpkg-deb", "--extract", package, tmp_path)
    notices = output_of("make", "--silent", "-C", ROOT, "notices")
    for prefix in tmp_path, tmp_path / "usr":
        assert (prefix / "share/doc/tarn/copyright").read_text().strip() == notices

    texts = "".join(path.read_text() for path in tmp_path.glob("share/doc/tarn/*.copyright"))
    referred = set(re.findall(r"share/common-licenses/[\w.-]*\w", texts))
    assert referred
    assert [name for name in referred if not (tmp_path / name).is_file()] == []


def test_the_service_runs_under_systemd_and_its_data_outlives_the_package():
    url, install = "http://127.0.0.1:7070", "dpkg --install /root/tarn_*.deb"
    # Without this capability, systemd would leave out the unit's own confinement.
    with Container("--systemd=always", "--cap-add=SYS_ADMIN", "systemd", "/bin/systemd") as root:

        def unit(name):
            return root.shell(f"systemctl show --value --property={name} tarnd || true")

        wait_until(lambda: unit("ActiveState") == "inactive", "systemd to start")
        root.shell("echo TARN_URL_TTL=77 >>/etc/tarn/tarnd.env; systemctl enable --now tarnd")
        root.await_daemon(url)
        table = run_main_job(Client(url, root.shell("cat /var/lib/tarn/admin.token")))
        first = unit("MainPID")
        assert root.shell(f"stat --format=%U /proc/{first}") == "tarn"
        assert root.shell(f"findmnt --task {first} -no VFS-OPTIONS /").startswith("ro,")

        root.shell(install)
        root.await_daemon(url)
        assert unit("MainPID") != first
        assert "TARN_URL_TTL=77" in root.shell("cat /etc/tarn/tarnd.env")

        root.shell("dpkg --purge tarn; test ! -e /etc/tarn")
        assert not is_ready(url)
        root.shell(f"{install}; systemctl start tarnd")
        root.await_daemon(url)
        assert table.rows() == [{"n": n} for n in (1, 2, 3, 11, 13)]


@pytest.mark.parametrize("image", ["wheel", "git"])
def test_the_python_package_does_the_main_job(image, daemon):
    env = variables({"TARN_URL": daemon.url, "TARN_TOKEN": daemon.token})
    command = ["python", "-c", PYTHON_JOB, unique("space")]
    assert podman("run", "--rm", "--network=host", *env, image, *command) == "[2, 3] True"
