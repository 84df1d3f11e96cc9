"""Images as they are shipped answer as their unpacked files do. umoci, skopeo and mksquashfs make them."""

import gzip
import http.server
import json
import os
import pty
import random
import shutil
import struct
import subprocess
import tarfile
import threading

import pytest
from harness import (
    GPUVET,
    ROOT,
    check,
    compile_to,
    gpuvet,
    gpuvet_json,
    library,
    stored_search_path,
    without_privileges,
)
from images import add_blob, add_c_library, add_manifest, layer_of, oci_layout, write_index

V100 = ("--gpu", "v100", "--driver", "470.82.01")
SEARCH = "LD_LIBRARY_PATH=/old:/emptied:/usr/local/cuda/lib64"
RUNTIME = "libcudart.so.11.0"
SKOPEO = ("skopeo", "--insecure-policy", "copy", "--quiet")


def tool(*command, **options):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("files") / "root"
    runtime = library(root / "usr/local/cuda-11.2/lib64" / RUNTIME)
    (root / "usr/local/cuda").symlink_to("cuda-11.2")
    add_c_library(root, compile_to(root / "app/train", "int main(void) {}", runtime))
    return root


@pytest.fixture(scope="module")
def built(root, tmp_path_factory):
    """A folder with the layout `oci` and its unpacked `bundle`. The second layer deletes a library that would win."""
    folder = tmp_path_factory.mktemp("built")
    image = ("--image", f"{folder}/oci:app")
    tool("umoci", "init", "--layout", folder / "oci")
    tool("umoci", "new", *image)
    tool("umoci", "unpack", "--rootless", *image, folder / "work")
    files = folder / "work/rootfs"
    shutil.copytree(root, files, symlinks=True, dirs_exist_ok=True)
    for name in ("old", "emptied"):
        library(files / name / RUNTIME)
    tool("umoci", "repack", "--refresh-bundle", *image, folder / "work")
    (files / "old" / RUNTIME).unlink()
    tool("umoci", "repack", *image, folder / "work")
    (folder / "nothing").mkdir()
    tool("umoci", "insert", "--rootless", *image, "--opaque", folder / "nothing", "/emptied")
    tool("umoci", "config", *image, "--config.env", SEARCH)
    tool("umoci", "unpack", "--rootless", *image, folder / "bundle")
    return folder


def shipped(built, form, path):
    source = f"oci:{built}/oci:app"
    if form == "layout":
        return built / "oci"
    if form == "zstd layers":
        tool(
            *SKOPEO,
            "--dest-compress-format=zstd",
            f"oci-archive:{shipped(built, 'oci', path.with_suffix('.1'))}",
            f"oci:{path}",
        )
    elif form in ("docker", "oci"):
        tool(*SKOPEO, source, f"{form}-archive:{path}:app:1")
    elif form.startswith("squashfs"):
        tool("mksquashfs", built / "bundle/rootfs", path, "-quiet", "-comp", form.split()[1])
    else:
        inner, compressor = form.split(" | ")
        path.write_bytes(tool(compressor, "-c", shipped(built, inner, path.with_suffix(".1"))))
    return path


def answer(image, *arguments):
    result = gpuvet(*arguments, *V100, "--root", image)
    assert result.stdout, result.stderr
    return result.returncode, result.stdout


def refusal(image, **options):
    result = gpuvet("check", "--root", image, "/app/train", *V100, **options)
    assert (result.returncode, result.stdout) == (2, "")
    assert str(image) in result.stderr
    return result.stderr


ARCHIVES = ["docker", "oci", "docker | gzip", "docker | zstd", "oci | gzip", "squashfs gzip"]


@pytest.mark.parametrize("form", [*ARCHIVES, "layout", "zstd layers", "squashfs zstd", "squashfs xz"])
def test_an_image_answers_as_its_unpacked_root_with_its_variables(built, tmp_path, form):
    image = shipped(built, form, tmp_path / "image")
    own = ("--env", SEARCH) if form.startswith("squashfs") else ()
    for command in (["check", "/app/train", "--format", "json"], ["why", "libcudart", "/app/train"], ["snapshot"]):
        expected = answer(built / "bundle/rootfs", *command, "--env", SEARCH)
        assert expected[0] == 0 and "/usr/local/cuda" in expected[1]
        assert answer(image, *command, *own) == expected


def test_an_image_may_be_the_target(built, tmp_path):
    images = [shipped(built, form, tmp_path / form) for form in ("layout", "docker")]
    for image in images:
        assert gpuvet("check", image, *V100).stdout == answer(image, "check")[1]
        assert gpuvet("snapshot", image, *V100).stdout == answer(image, "snapshot")[1]
    assert all(str(image) in gpuvet("matrix", *images, *V100).stdout for image in images)
    assert gpuvet("matrix", *images, *V100).returncode == answer(images[0], "check")[0]
    assert gpuvet("diff", *images, *V100).returncode == 0
    assert "not on an image" in gpuvet("probe", images[1]).stderr


@pytest.mark.parametrize("form", ARCHIVES)
@pytest.mark.parametrize("part", [0.01, 0.5, 0.9])
def test_an_image_that_is_cut_short(built, tmp_path, form, part):
    image = shipped(built, form, tmp_path / "image")
    os.truncate(image, int(image.stat().st_size * part))
    assert "cut short" in refusal(image)


@pytest.mark.parametrize("compressor", ["gzip", "zstd"])
def test_a_layer_with_a_changed_byte(root, tmp_path, compressor):
    layer = bytearray(tool(compressor, "-c", input=layer_of(root)))
    layer[len(layer) // 2] ^= 1
    message = refusal(oci_layout(tmp_path, bytes(layer)))
    assert "layer 1" in message and "damaged" in message


@pytest.mark.parametrize("command", ["check", "snapshot", "fix", "matrix"])
def test_a_squashfs_with_a_damaged_library(root, tmp_path, command):
    image = tmp_path / "image"
    tool("mksquashfs", root, image, "-quiet", "-no-fragments")
    # This spares the superblock at the start and the tables at the end.
    content = bytearray(image.read_bytes())
    content[4096 : len(content) - 8192 : 512] = bytes(len(range(4096, len(content) - 8192, 512)))
    image.write_bytes(content)
    result = gpuvet(command, "--root", image, "/app/train", *V100)
    assert result.returncode == 2 and "the squashfs is damaged" in result.stderr


@pytest.mark.parametrize(
    ("harm", "message"), [("delete", "no such file"), ("cut", "cut short"), ("forbid", "permission denied")]
)
def test_a_layer_that_cannot_be_read(root, tmp_path, harm, message):
    layer = max((oci_layout(tmp_path, layer_of(root)) / "blobs/sha256").iterdir(), key=os.path.getsize)
    {"delete": layer.unlink, "cut": lambda: os.truncate(layer, 10240), "forbid": lambda: layer.chmod(0)}[harm]()
    said = refusal(tmp_path, wrapper=without_privileges())
    assert message in said and layer.name in said


def test_an_archive_that_may_not_be_read(root, tmp_path):
    (tmp_path / "image.tar").write_bytes(layer_of(root))
    (tmp_path / "image.tar").chmod(0)
    assert "permission denied" in refusal(tmp_path / "image.tar", wrapper=without_privileges())
    assert "permission denied" in gpuvet("check", tmp_path / "image.tar", wrapper=without_privileges()).stderr


def test_a_configuration_that_was_changed(root, tmp_path):
    blobs = (oci_layout(tmp_path, layer_of(root), Env=[SEARCH]) / "blobs/sha256").iterdir()
    configuration = next(each for each in blobs if SEARCH.encode() in each.read_bytes())
    configuration.write_text(configuration.read_text().replace("/old", "/new"))
    assert "does not match its digest" in refusal(tmp_path)


def test_a_layer_that_claims_a_terabyte(tmp_path):
    header = bytearray(layer_of(("big", b""))[:512])
    header[124:136] = b"\x80" + (1 << 40).to_bytes(11, "big")
    header[148:156] = b"%06o\0 " % (sum(header) - sum(header[148:156]) + 8 * ord(" "))
    assert "more than 256 GiB" in refusal(oci_layout(tmp_path, gzip.compress(header)))


def found_in(image):
    return [each["path"] for each in check("--root", image, "/app/train", *V100).json["libraries"]]


@pytest.mark.parametrize("whiteout", [f"old/.wh.{RUNTIME}", "old/.wh..wh..opq", ".wh.old"])
def test_a_whiteout_hides_only_what_lies_below_its_layer(root, tmp_path, whiteout):
    copy = (f"old/{RUNTIME}", (root / "usr/local/cuda/lib64" / RUNTIME).read_bytes())
    below = oci_layout(tmp_path / "below", layer_of(root, copy), layer_of((whiteout, b"")), Env=[SEARCH])
    assert found_in(below) == [f"/usr/local/cuda/lib64/{RUNTIME}"]
    beside = oci_layout(tmp_path / "beside", layer_of(root), layer_of(copy, (whiteout, b"")), Env=[SEARCH])
    assert found_in(beside) == [f"/old/{RUNTIME}"]


def test_a_whiteout_follows_a_link_unless_its_layer_replaces_that(root, tmp_path):
    through = layer_of((f"usr/local/cuda/lib64/.wh.{RUNTIME}", b""))
    assert found_in(oci_layout(tmp_path / "through", layer_of(root), through, Env=[SEARCH])) == []
    (tmp_path / "files/usr/local/cuda").mkdir(parents=True)
    replacing = layer_of(tmp_path / "files", ("usr/local/cuda/.wh..wh..opq", b""))
    real = "/usr/local/cuda-11.2/lib64"
    image = oci_layout(tmp_path / "replaced", layer_of(root), replacing, Env=[f"LD_LIBRARY_PATH={real}"])
    assert found_in(image) == [f"{real}/{RUNTIME}"]


@pytest.mark.parametrize(
    ("user", "may_read"),
    [("", True), ("app", True), ("1000", True), ("app:users", False), ("2000", False), ("2000:44", True)],
)
def test_files_are_read_with_the_rights_of_the_images_user(root, tmp_path, user, may_read):
    closed = tarfile.TarInfo("usr/local/cuda-11.2")
    closed.type, closed.mode, closed.gid = tarfile.DIRTYPE, 0o750, 44
    accounts = ("etc/passwd", b"app:x:1000:1000::/home/app:/bin/sh\n"), ("etc/group", b"video:x:44:app\nusers:x:100:\n")
    image = oci_layout(tmp_path, layer_of(root, *accounts), closed.tobuf(), Env=[SEARCH], User=user)
    assert (check("--root", image, "/app/train", *V100).verdict == "ok") == may_read


@pytest.mark.parametrize(("closed", "verdict"), [("usr/local/cuda-11.2", "unknown"), ("private", "ok")])
def test_a_squashfs_is_not_ok_if_only_its_owner_may_read_a_library(root, tmp_path, closed, verdict):
    files = shutil.copytree(root, tmp_path / "files", symlinks=True)
    (files / closed).mkdir(exist_ok=True)
    (files / closed).chmod(0o700)
    tool("mksquashfs", files, tmp_path / "image", "-all-root", "-quiet")
    report = check("--root", tmp_path / "image", "/app/train", "--env", SEARCH, *V100)
    reasons = [each["what"] for each in report.json["not_checked"] if each["decisive"]]
    assert report.verdict == verdict
    assert [each.split(",")[0] for each in reasons] == ["/usr/local/cuda: not every user may read it"][
        : verdict != "ok"
    ]


def test_a_fix_for_an_image_is_a_line_of_its_dockerfile(root, tmp_path):
    target = ("--root", oci_layout(tmp_path, layer_of(root)), "/app/train")
    line = "ENV LD_LIBRARY_PATH=/usr/local/cuda/lib64"
    for call in (["check"], ["fix"], ["check", "--format", "markdown"], ["check", "--format", "html"]):
        output = gpuvet(*call, *target, *V100).stdout
        assert (line in output, "Dockerfile, and rebuild it" in output, "export" in output) == (True, True, False)
    search, driver = gpuvet_json("fix", *target, "--gpu", "v100", "--driver", "418")["plan"]
    assert (search["dockerfile"], search["command"]) == ([line], "export LD_LIBRARY_PATH=/usr/local/cuda/lib64")
    assert (driver["kind"], "image" in driver["summary"], "dockerfile" in driver) == ("driver", False, False)


def test_an_install_for_an_image_names_the_images_own_folders(root, tmp_path):
    image = oci_layout(tmp_path, layer_of(root), layer_of(("usr/local/.wh.cuda-11.2", b"")))
    report = check("--root", image, "/app/train", *V100, env={"HOME": tmp_path})
    assert report.findings[0]["fixes"][0]["dockerfile"] == [
        "RUN python3 -m pip install --upgrade --target /root/.gpuvet/cuda-11-cudart nvidia-cuda-runtime-cu11",
        "ENV LD_LIBRARY_PATH=/root/.gpuvet/cuda-11-cudart/nvidia/cuda_runtime/lib",
    ]


@pytest.mark.parametrize(("harm", "words"), [("lib64/.wh..wh..opq", "its loader"), ("app/train", "not executable")])
def test_a_program_that_cannot_start_is_not_ok(root, tmp_path, harm, words):
    layer = layer_of((harm, (root / "app/train").read_bytes()))
    report = check("--root", oci_layout(tmp_path, layer_of(root), layer, Env=[SEARCH]), "/app/train", *V100)
    assert (report.verdict != "ok", words in str(report.json["not_checked"])) == (True, True)


def test_nothing_in_an_image_leads_outside_it(root, tmp_path):
    outside = root / "usr/local/cuda/lib64"
    links = layer_of(("old", outside), ("emptied", "../" * 20 + str(outside)), ("usr/local/.wh.cuda", b""))
    assert found_in(oci_layout(tmp_path / "links", layer_of(root), links, Env=[f"{SEARCH}:{outside}"])) == []
    layer = max((oci_layout(tmp_path / "blob", layer_of(root)) / "blobs/sha256").iterdir(), key=os.path.getsize)
    layer.symlink_to(layer.rename(tmp_path / "moved"))
    assert "no such file" in refusal(tmp_path / "blob")
    assert "no valid digest" in refusal(write_index(tmp_path / "blob", {"digest": "sha256:../../../moved"}))


@pytest.mark.parametrize("frames", [1, 7])
@pytest.mark.parametrize("compressor", ["gzip", "zstd"])
def test_files_far_apart_in_a_large_layer(root, tmp_path, compressor, frames):
    # Each repeats what came a little before, so it decodes only from a checkpoint that has the right window.
    filler = random.Random(1).randbytes(20_000) * 1500
    layer = layer_of(("first", filler), root, *((f"more{number}", filler) for number in range(2)))
    step = len(layer) // frames + 1
    packed = b"".join(tool(compressor, "-1c", input=layer[at : at + step]) for at in range(0, len(layer), step))
    image = oci_layout(tmp_path, packed, Env=[SEARCH])
    assert answer(image, "snapshot", "/app/train") == answer(root, "snapshot", "/app/train", "--env", SEARCH)


def test_one_of_several_images_is_chosen_by_name_and_processor(root, tmp_path):
    def manifest(system, architecture, *variables):
        return add_manifest(tmp_path, [layer_of(root)], Env=variables) | {
            "platform": {"os": system, "architecture": architecture}
        }

    def named(name, descriptor):
        return descriptor | {"annotations": {"org.opencontainers.image.ref.name": name}}

    several = [manifest("linux", "arm64"), manifest("linux", "amd64", SEARCH), manifest("unknown", "unknown", "A=1")]
    index = add_blob(tmp_path, {"manifests": several}) | {"mediaType": "application/vnd.oci.image.index.v1+json"}
    write_index(tmp_path, named("app:good", index), named("app:bad", manifest("linux", "amd64")))
    assert "app:good or app:bad" in refusal(tmp_path)
    assert "no image called other" in refusal(f"{tmp_path}:other")
    assert found_in(f"{tmp_path}:good") and found_in(f"{tmp_path}:app:good") and not found_in(f"{tmp_path}:bad")


def test_an_entrypoint_is_named_as_not_checked(root, tmp_path):
    image = oci_layout(tmp_path, layer_of(root), Env=[SEARCH], WorkingDir="/app", Entrypoint=["/start.sh", "hunter2"])
    report = check("--root", image, "train", *V100)
    assert report.verdict == "ok"
    assert "/start.sh" in str(report.json["not_checked"]) and "hunter2" not in str(report.json)


def sif_around(squashfs, *partitions):
    """Each partition is its file system and its role, as Apptainer numbers them."""
    header = struct.pack("<32s10s46x2Q", b"#!/usr/bin/env run-singularity\n", b"SIF_MAGIC", len(partitions), 4096)
    table = b"".join(struct.pack("<I?12x2Q168x2I376x", 0x4004, True, 8192, len(squashfs), *each) for each in partitions)
    return header.ljust(4096, b"\0") + table.ljust(4096, b"\0") + squashfs


def test_a_sif_file(built, tmp_path):
    squashfs = shipped(built, "squashfs gzip", tmp_path / "squashfs").read_bytes()
    image = tmp_path / "image.sif"
    image.write_bytes(sif_around(squashfs, (1, 2)))
    assert answer(image, "snapshot") == answer(built / "bundle/rootfs", "snapshot")
    for content, message in [
        (sif_around(squashfs, (1, 2))[:-5000], "cut short"),
        (sif_around(squashfs, (5, 2)), "encrypted"),
        (sif_around(squashfs, (1, 2), (2, 4)), "overlay"),
    ]:
        image.write_bytes(content)
        assert message in refusal(image)


def test_progress_is_shown_only_on_a_terminal(built):
    assert gpuvet("check", built / "oci", *V100).stderr == ""
    screen, terminal = pty.openpty()
    subprocess.run([GPUVET, "check", built / "oci", *V100], stdout=subprocess.DEVNULL, stderr=terminal)
    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"reading layer 3 of 3" in shown and shown.endswith(b"\r\x1b[K")


@pytest.fixture
def server(built, tmp_path):
    """The address of a registry and of a Docker daemon, as far as getting the image `app` takes."""
    blobs = built / "oci/blobs/sha256"
    digest = json.loads((built / "oci/index.json").read_text())["manifests"][0]["digest"]
    files = {f"/v2/app/blobs/sha256:{each.name}": each for each in blobs.iterdir()}
    files["/v2/app/manifests/latest"] = blobs / digest.removeprefix("sha256:")
    files["/v1.43/images/get?names=app"] = shipped(built, "docker", tmp_path / "saved.tar")

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in (*files, "/v2/") else 404)
            self.send_header("Content-Type", "application/vnd.oci.image.manifest.v1+json")
            self.end_headers()
            self.wfile.write(files[self.path].read_bytes() if self.path in files else b"")

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.01]).start()
        yield f"127.0.0.1:{listener.server_port}"
        listener.shutdown()


@pytest.mark.parametrize("program", ["skopeo", "docker"])
def test_a_name_goes_through_the_users_own_tool(built, server, tmp_path, program):
    for folder in ("bin", "scratch", ".config/containers"):
        (tmp_path / folder).mkdir(parents=True)
    registries = tmp_path / ".config/containers/registries.conf"
    registries.write_text(f'[[registry]]\nlocation = "{server}"\ninsecure = true\n')
    env = {"PATH": tmp_path / "bin", "HOME": tmp_path, "TMPDIR": tmp_path / "scratch"}
    env |= {"CONTAINERS_REGISTRIES_CONF": registries, "DOCKER_HOST": f"tcp://{server}", "DOCKER_API_VERSION": "1.43"}
    name = "docker://app" if program == "docker" else f"docker://{server}/app"
    assert "none is on PATH" in refusal(name, env=env)
    (tmp_path / "bin" / program).symlink_to(shutil.which(program) or pytest.skip(f"{program} is not installed"))
    result = gpuvet("check", "--root", name, "/app/train", *V100, env=env)
    assert (result.returncode, result.stdout) == answer(built / "oci", "check", "/app/train"), result.stderr
    assert f"{program} says" in refusal(name + "-absent", env=env)
    assert list((tmp_path / "scratch").iterdir()) == []


def test_a_sif_file_that_apptainer_built():
    # From "Bootstrap: scratch", with only this variable in its %environment.
    assert stored_search_path(ROOT / "tests/fixtures/images/apptainer-1.4.5.sif", *V100) == "/opt/from-the-image"
