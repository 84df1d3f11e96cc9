"""A project's class path, followed through small Maven repositories and Gradle caches."""

import zipfile

import pytest
from harness import check, gpuvet, library
from samples import container
from situations import cudart, gpu_code

BACKEND = "org.nd4j:nd4j-cuda-11.6"


def dependency(coordinates, extra=""):
    fields = zip(("groupId", "artifactId", "version", "classifier"), coordinates.split(":"), strict=False)
    return "<dependency>" + "".join(f"<{tag}>{value}</{tag}>" for tag, value in fields) + f"{extra}</dependency>"


def needs(*elements):
    return f"<dependencies>{''.join(each if '<' in each else dependency(each) for each in elements)}</dependencies>"


def manages(*elements):
    return f"<dependencyManagement>{needs(*elements)}</dependencyManagement>"


def write_pom(path, coordinates, body=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(dependency(coordinates, body).replace("dependency>", "project>", 1)[:-11] + "project>")


def publish(home, coordinates, body=""):
    group, name, version = coordinates.split(":")
    folder = home / ".m2/repository" / group.replace(".", "/") / name / version
    write_pom(folder / f"{name}-{version}.pom", coordinates, body)
    return folder


def native_jar(path, system="linux-x86_64", target="sm_80"):
    """ND4J's library with the NVIDIA libraries that it needs."""
    built = path.parent / "built"
    files = [cudart(built, "11.6"), library(built / "libcublas.so.11")]
    files.append(library(built / "libnd4jcuda.so", gpu_code(container(target))))
    with zipfile.ZipFile(path, "w") as jar:
        for file in files:
            jar.write(file, f"org/nd4j/nativeblas/{system}/{file.name}")
    return path


def check_at(home, target, **env):
    return check(target, "--gpu", "a100", "--driver", "580", env={"HOME": home} | env)


def check_project(home, body, **env):
    write_pom(home / "app/pom.xml", "example:app:1", body)
    return check_at(home, home / "app", **env)


def release_in(report):
    return report.json["workloads"][0]["version"] if report.json["workloads"] else None


@pytest.fixture
def home(tmp_path):
    """Two releases of the backend, and a library that needs the first."""
    for version in "12":
        publish(tmp_path, f"{BACKEND}:{version}")
    publish(tmp_path, "example:model:1", needs(f"{BACKEND}:1"))
    publish(tmp_path, "example:bom:1", manages(f"{BACKEND}:2"))
    publish(tmp_path, "example:base:1", "<properties><nd4j>1</nd4j></properties>" + needs(BACKEND + ":${nd4j}"))
    publish(tmp_path, "example:optional:1", needs(dependency(f"{BACKEND}:1", "<optional>true</optional>")))
    publish(tmp_path, "example:provided:1", needs(dependency(f"{BACKEND}:1", "<scope>provided</scope>")))
    publish(tmp_path, "example:circle:1", needs("example:circle:1", "example:model:1"))
    return tmp_path


PARENT = "<parent><groupId>example</groupId><artifactId>base</artifactId><version>1</version></parent>"
EXCLUSION = "<exclusions><exclusion><groupId>org.nd4j</groupId><artifactId>*</artifactId></exclusion></exclusions>"
IMPORT = dependency("example:bom:1", "<type>pom</type><scope>import</scope>")


@pytest.mark.parametrize(
    ("body", "release"),
    [
        pytest.param(needs("example:model:1"), "1", id="transitive"),
        pytest.param(needs("example:model:1", f"{BACKEND}:2"), "2", id="nearest wins"),
        pytest.param(needs("example:model:1") + manages(f"{BACKEND}:2"), "2", id="managed"),
        pytest.param(needs(BACKEND) + manages(IMPORT), "2", id="imported"),
        pytest.param(PARENT, "1", id="inherited"),
        pytest.param(PARENT + "<properties><nd4j>2</nd4j></properties>", "2", id="the child's property"),
        pytest.param(needs("example:circle:1"), "1", id="circle"),
        pytest.param(needs(dependency("example:model:1", EXCLUSION)), None, id="excluded"),
        pytest.param(needs(dependency("example:model:1", "<scope>test</scope>")), None, id="for tests"),
        pytest.param(needs("example:optional:1", "example:provided:1"), None, id="optional and provided"),
    ],
)
def test_mavens_rules_choose_the_release(home, body, release):
    report = check_project(home, body)
    assert release_in(report) == release
    assert "class path" not in str(report)


def test_a_profile_counts_once_it_is_asked_for(home):
    publish(home, "org.nd4j:nd4j-native:1")
    profile = f"<profiles><profile><id>gpu</id>{needs(f'{BACKEND}:2')}</profile></profiles>"
    report = check_project(home, needs("org.nd4j:nd4j-native:1") + profile)
    assert report.verdict == "unknown" and "MAVEN_ARGS=-Pgpu" in str(report)
    assert release_in(check_at(home, home / "app", MAVEN_ARGS="-Pgpu")) == "2"


def test_a_repository_in_another_place(home):
    (home / ".m2/repository").rename(home / "elsewhere")
    assert "example:model:1" in str(check_project(home, needs("example:model:1")))
    assert release_in(check_at(home, home / "app", MAVEN_OPTS=f"-Dmaven.repo.local={home}/elsewhere")) == "1"
    settings = "<settings><localRepository>${user.home}/elsewhere</localRepository></settings>"
    (home / ".m2/settings.xml").write_text(settings)
    assert release_in(check_at(home, home / "app")) == "1"


def test_ok_needs_every_pom_and_the_native_jar(home):
    body = needs(f"{BACKEND}:1:linux-x86_64", f"{BACKEND}:1:windows-x86_64", "example:extra:1")
    publish(home, "example:extra:1")
    assert "mvn dependency:copy-dependencies" in str(check_project(home, body))
    native_jar(publish(home, f"{BACKEND}:1") / "nd4j-cuda-11.6-1-linux-x86_64.jar")
    assert check_project(home, body).verdict == "ok"
    (publish(home, "example:extra:1") / "extra-1.pom").write_text("<project>")
    assert check_project(home, body).verdict == "unknown"


def test_jars_for_other_systems_are_left_aside(tmp_path):
    native_jar(tmp_path / "nd4j-cuda-10.2-1-windows-x86_64.jar", "windows-x86_64", "sm_35")
    native_jar(tmp_path / "nd4j-cuda-11.6-1-linux-ppc64le.jar", "linux-ppc64le", "sm_35")
    assert "no jar here has it for linux-x86_64" in str(check_at(tmp_path, tmp_path))
    native_jar(tmp_path / "nd4j-cuda-11.6-1-linux-x86_64.jar")
    assert check_at(tmp_path, tmp_path).verdict == "ok"


def test_the_class_path_in_a_manifest(tmp_path):
    (tmp_path / "libs").mkdir()
    native_jar(tmp_path / "libs/nd4j-cuda-11.6-1-linux-x86_64.jar", target="sm_70")
    with zipfile.ZipFile(tmp_path / "app.jar", "w") as jar:
        jar.writestr(
            "META-INF/MANIFEST.MF", "Class-Path: libs/other.jar libs/nd4j-cuda-1\r\n 1.6-1-linux-x86_64.jar\r\n"
        )
    assert check_at(tmp_path, tmp_path / "app.jar").faults == ["gpu-too-new"]


def test_gradles_lock_file_and_cache(tmp_path):
    project = tmp_path / "app"
    project.mkdir()
    (project / "build.gradle.kts").write_text("")
    assert "gradle installDist" in str(check_at(tmp_path, project))
    lock = [
        f"{BACKEND}:1=compileClasspath,runtimeClasspath",
        "org.nd4j:nd4j-cuda-10.2:1=testRuntimeClasspath",
        "empty=",
    ]
    (project / "gradle.lockfile").write_text("\r\n".join(lock))
    assert check_at(tmp_path, project).verdict == "unknown"
    cache = tmp_path / ".gradle/caches/modules-2/files-2.1/org.nd4j/nd4j-cuda-11.6/1/5ab1"
    cache.mkdir(parents=True)
    native_jar(cache / "nd4j-cuda-11.6-1-linux-x86_64.jar")
    native_jar(cache / "nd4j-cuda-11.6-1-linux-x86_64-compat.jar", "linux-x86_64-compat", "sm_35")
    assert check_at(tmp_path, project).verdict == "ok"


def test_no_fix_names_a_build_that_was_never_released(tmp_path):
    jar = native_jar(tmp_path / "nd4j-cuda-11.6-1.0.0-M2.1-linux-x86_64.jar")
    report = check(jar.parent, "--gpu", "rtx5090", "--driver", "580")
    assert [fix["summary"] for fix in report.finding("gpu-too-new")["fixes"]] == [
        "build DL4J from source with CUDA 12.8 to 13.0; the releases that gpuvet knows end at CUDA 11.6"
    ]


def test_jars_are_not_judged_as_linux_for_another_system(tmp_path):
    jar = native_jar(tmp_path / "nd4j-cuda-11.6-1.0.0-M2.1-linux-x86_64.jar")
    result = gpuvet("check", jar.parent, "--gpu", "a100", "--driver", "580", "--platform", "windows-x86_64")
    assert result.returncode == 2 and "for Linux only" in result.stderr
