"""DL4J's published jars, fetched by the real Maven and Gradle, against what a real JVM loads."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import gpu_doubles
import pytest
from harness import check
from real.cache import CACHE, package
from real.lab import nvidia_files_in

pytestmark = pytest.mark.skipif(not shutil.which("mvn") or not shutil.which("javac"), reason="needs Maven and a JDK")

MAVEN_HOME = CACHE / "maven"
BETA7 = ["org.bytedeco.cuda.global.cudart", "org.nd4j.nativeblas.Nd4jCuda", "org.bytedeco.cuda.global.cudnn"]
M2 = ["org.bytedeco.cuda.global.cudart", "org.nd4j.linalg.jcublas.bindings.Nd4jCuda"]
BACKEND = "org.nd4j:nd4j-cuda-10.2-platform:1.0.0-beta7"
HELPERS = "org.deeplearning4j:deeplearning4j-cuda-10.2:1.0.0-beta7"
REDIST = "org.bytedeco:cuda-platform-redist:10.2-7.6-1.5.3"


def dependencies(*coordinates):
    def element(text):
        fields = zip(("groupId", "artifactId", "version", "classifier"), text.split(":"), strict=False)
        return "<dependency>" + "".join(f"<{tag}>{value}</{tag}>" for tag, value in fields) + "</dependency>"

    return f"<dependencies>{''.join(map(element, coordinates))}</dependencies>"


def write_pom(folder, body):
    folder.mkdir(parents=True, exist_ok=True)
    name = f"<groupId>example</groupId><artifactId>{folder.name}</artifactId><version>1</version>"
    (folder / "pom.xml").write_text(f"<project><modelVersion>4.0.0</modelVersion>{name}{body}</project>")
    return folder


def maven(folder, *arguments):
    options = [f"-Dmaven.repo.local={MAVEN_HOME}/.m2/repository", "-Djavacpp.platform=linux-x86_64"]
    subprocess.run(["mvn", "--batch-mode", "--quiet", *options, *arguments], cwd=folder, check=True)


def class_path_of(folder):
    maven(folder, "dependency:build-classpath", "-Dmdep.outputFile=class-path")
    return (folder / "class-path").read_text().split(":")


class User:
    """Someone with a home of their own, in which JavaCPP unpacks the jars, and with the shared Maven repository."""

    def __init__(self, lab):
        self.lab = lab
        (MAVEN_HOME / ".m2").mkdir(parents=True, exist_ok=True)
        (lab.folder / ".m2").symlink_to(MAVEN_HOME / ".m2")

    def check(self, target, gpu="rtx 2080", **env):
        return check(
            target, "--gpu", gpu, "--driver", "580", env={"HOME": self.lab.folder} | env, wrapper=self.lab.wrapper
        )

    def java(self, jars, classes, library_path=""):
        folder = self.lab.folder
        driver = gpu_doubles.driver(folder / "driver")
        class_path = ":".join(map(str, jars))
        source = Path(__file__).with_name("LoadAndList.java")
        subprocess.run(["javac", "-proc:none", "-cp", class_path, "-d", folder / "classes", source], check=True)
        command = [
            shutil.which("java"),
            f"-Duser.home={folder}",
            "-cp",
            f"{folder}/classes:{class_path}",
            "LoadAndList",
        ]
        return self.lab.run(*command, *classes, env={"LD_LIBRARY_PATH": f"{driver}:{library_path}".rstrip(":")})

    def loads(self, jars, classes, library_path=""):
        result = self.java(jars, classes, library_path)
        assert result.returncode == 0, result.stderr
        return {path for path in nvidia_files_in(result.stdout) if "/libcuda.so" not in path}


@pytest.fixture
def user(lab):
    return User(lab)


def predicted(report):
    return {os.path.realpath(each["path"]) for each in report.json["libraries"] if each["component"] != "driver"}


def inside_jars(paths):
    """The same for a library in a jar and for its copy in JavaCPP's cache."""
    return {re.search(r"[^/]+\.jar/.*", path.replace("!", ""))[0] for path in paths}


def assert_founding_pair(report):
    assert (report.verdict, report.faults) == ("degraded", ["known-issue"]), report
    assert not [each for each in report.json["not_checked"] if "class path" in each["what"]]
    assert {each["version"] for each in report.json["libraries"] if each["component"] == "cudnn"} == {"7.6.5"}


def coordinates_in(report, code):
    return re.findall(r"org\.\w+:[\w.:-]+\w", report.finding(code)["fixes"][0]["summary"])


def test_the_founding_project_and_its_fix(user):
    project = write_pom(user.lab.folder / "app", dependencies(BACKEND, HELPERS, REDIST))
    jars = class_path_of(project)
    report = user.check(project)
    assert_founding_pair(report)
    loaded = user.loads(jars, BETA7)
    assert inside_jars(predicted(report)) == inside_jars(loaded)
    assert predicted(user.check(project)) == loaded
    assert_founding_pair(user.check(user.lab.folder / ".javacpp"))

    write_pom(project, dependencies(*coordinates_in(report, "known-issue")))
    loaded = user.loads(class_path_of(project), BETA7)
    mended = user.check(project)
    assert (mended.verdict, mended.json["workloads"][0]["cuda"], predicted(mended)) == ("ok", "10.1", loaded), mended


def test_the_fix_for_a_gpu_that_cuda_10_does_not_know(user):
    project = write_pom(user.lab.folder / "app", dependencies(BACKEND, HELPERS, REDIST))
    class_path_of(project)
    report = user.check(project, gpu="a100")
    assert (report.verdict, report.faults[0]) == ("broken", "gpu-too-new")

    write_pom(project, dependencies(*coordinates_in(report, "gpu-too-new")))
    loaded = user.loads(class_path_of(project), M2)
    mended = user.check(project, gpu="a100")
    assert (mended.verdict, predicted(mended)) == ("ok", loaded), mended


def test_libraries_on_the_system_and_their_absence(user):
    project = write_pom(user.lab.folder / "app", dependencies(BACKEND, HELPERS))
    jars = class_path_of(project)
    assert "UnsatisfiedLinkError" in user.java(jars, BETA7).stderr
    assert user.check(project).faults[0] == "library-missing"

    (redist,) = [
        jar
        for jar in class_path_of(write_pom(user.lab.folder / "other", dependencies(REDIST)))
        if jar.endswith("-redist.jar")
    ]
    toolkit = user.lab.folder / "toolkit"
    wanted = [f"*/lib{name}*" for name in ("cudart", "cublas", "cusolver", "cusparse", "cudnn")]
    subprocess.run(["unzip", "-qj", redist, *wanted, "-d", toolkit], check=True)
    loaded = user.loads(jars, BETA7, toolkit)
    report = user.check(project, LD_LIBRARY_PATH=toolkit)
    assert_founding_pair(report)
    assert predicted(report) == loaded


def test_a_module_with_a_parent_and_jars_for_windows_beside_it(user):
    """The helpers come through a sibling, their name from a property, and their version from the parent."""
    top = user.lab.folder / "top"
    helpers = "org.deeplearning4j:deeplearning4j-cuda-${cuda}"
    managed = f"<dependencyManagement>{dependencies(helpers + ':1.0.0-beta7')}</dependencyManagement>"
    modules = "<packaging>pom</packaging><modules><module>model</module><module>app</module></modules>"
    write_pom(top, f"{modules}<properties><cuda>10.2</cuda></properties>{managed}")
    parent = "<parent><groupId>example</groupId><artifactId>top</artifactId><version>1</version></parent>"
    write_pom(top / "model", parent + dependencies(helpers))
    others = [f"org.bytedeco:cuda:10.2-7.6-1.5.3:{system}" for system in ("windows-x86_64", "linux-ppc64le")]
    app = write_pom(top / "app", parent + dependencies("example:model:1", REDIST, *others))
    maven(top, "package", "dependency:copy-dependencies")
    loaded = user.loads(sorted(app.glob("target/dependency/*.jar")), BETA7)
    for target in (app, app / "target/dependency"):
        report = user.check(target)
        assert_founding_pair(report)
        assert predicted(report) == loaded
    assert user.check(top).verdict == "unknown"


def test_a_gradle_project(user):
    project = user.lab.folder / "app"
    project.mkdir()
    (project / "settings.gradle").write_text("")
    (project / "build.gradle").write_text(f"""
        plugins {{ id 'application' }}
        repositories {{ mavenCentral() }}
        application {{ mainClass = 'App' }}
        dependencyLocking {{ lockAllConfigurations() }}
        dependencies {{
          implementation('{HELPERS}') {{ transitive = false }}
          implementation 'org.nd4j:nd4j-cuda-10.2:1.0.0-beta7:linux-x86_64@jar'
          implementation 'org.bytedeco:cuda:10.2-7.6-1.5.3:linux-x86_64-redist'
        }}""")
    home = {"GRADLE_USER_HOME": CACHE / "gradle-home"}
    assert "gradle installDist" in str(user.check(project, **home))
    gradle = [package("gradle") / "bin/gradle", "--no-daemon", "--quiet", "installDist", "--write-locks"]
    subprocess.run(gradle, cwd=project, env=os.environ | home, check=True)
    locked = user.check(project, **home)
    (project / "gradle.lockfile").unlink()
    installed = user.check(project, **home)
    assert_founding_pair(locked)
    assert_founding_pair(installed)
    assert inside_jars(predicted(locked)) == inside_jars(predicted(installed))
