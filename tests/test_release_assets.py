"""The files that the release workflow attaches."""

from harness import ROOT, run

BUILT = {
    "linux-x86_64": ["gpuvet", "gpuvet-1.2.0-py3-none-manylinux2014_x86_64.whl", "gpuvet_1.2.0_amd64.deb"],
    "linux-aarch64": ["gpuvet", "gpuvet-1.2.0-py3-none-manylinux2014_aarch64.whl"],
    "windows-x86_64": ["gpuvet.exe", "gpuvet-1.2.0-py3-none-win_amd64.whl"],
}


def gather(folder, version):
    for platform, names in BUILT.items():
        (folder / platform).mkdir()
        for name in [*names, "THIRD_PARTY_NOTICES.txt"]:
            (folder / platform / name).write_text(f"{platform}/{name}")
    return run([ROOT / "scripts/release-assets", version, folder / "assets", *(folder / each for each in BUILT)])


def test_every_file_keeps_a_name_of_its_own_and_has_a_checksum(tmp_path):
    assert gather(tmp_path, "1.2.0").returncode == 0
    assets = {path.name: path.read_text() for path in (tmp_path / "assets").iterdir()}
    assert {f"{each}/{name}" for each in BUILT for name in [*BUILT[each], "THIRD_PARTY_NOTICES.txt"]} < {
        *assets.values()
    }
    assert assets["gpuvet-1.2.0-windows-x86_64.exe"] == "windows-x86_64/gpuvet.exe"
    checked = run(["sha256sum", "--check", "SHA256SUMS"], cwd=tmp_path / "assets")
    assert checked.stdout.count(": OK") == len(assets) - 1 and "LICENSE: OK" in checked.stdout


def test_a_tag_that_is_not_the_version_of_the_packages_is_refused(tmp_path):
    result = gather(tmp_path, "1.2")
    assert result.returncode == 1 and "no wheel of version 1.2" in result.stderr
