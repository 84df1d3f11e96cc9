import pytest
from harness import check, gpuvet

POM = """<?xml version="1.0"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <properties>
    <nd4j.backend>nd4j-native-platform</nd4j.backend>
    <nd4j.backend>nd4j-cuda-10.2-platform</nd4j.backend>
    <!-- <nd4j.backend>nd4j-cuda-9.2-platform</nd4j.backend> -->
    <dl4j.version>1.0.0-beta7</dl4j.version>
  </properties>
  <dependencies>
    <dependency>
      <groupId>org.nd4j</groupId>
      <artifactId>${nd4j.backend}</artifactId>
      <version>${dl4j.version}</version>
    </dependency>
    <dependency>
      <groupId>org.deeplearning4j</groupId>
      <artifactId>
        deeplearning4j-cuda-10.2
      </artifactId>
      <version>${dl4j.version}</version>
    </dependency>
  </dependencies>
</project>
"""
FOR_CPU = POM.replace("nd4j-cuda-10.2-platform", "nd4j-native").replace("deeplearning4j-cuda-10.2", "deeplearning4j-nn")


def check_pom(folder, text, encoding="utf-8"):
    (folder / "pom.xml").write_text(text, encoding=encoding)
    return check(folder, "--gpu", "rtx 2080", "--driver", "450")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_founding_project(tmp_path, encoding):
    report = check_pom(tmp_path, POM.replace("\n", "\r\n"), encoding)
    assert (report.verdict, report.codes) == ("degraded", ["known-issue"])
    assert report.json["workloads"][0]["version"] == "1.0.0-beta7"


def test_libraries_that_maven_may_yet_bring_are_not_missing(tmp_path):
    report = check_pom(tmp_path, POM.replace("10.2", "10.1"))
    assert (report.verdict, report.codes) == ("unknown", [])


def test_artifacts_for_different_cudas(tmp_path):
    report = check_pom(tmp_path, POM.replace("deeplearning4j-cuda-10.2", "deeplearning4j-cuda-10.1"))
    assert (report.verdict, report.codes[0]) == ("broken", "package-conflict")


def test_the_cpu_backend(tmp_path):
    assert check_pom(tmp_path, FOR_CPU).faults == ["cpu-only-build"]


def test_the_cudnn_helpers_bring_the_gpu_backend_with_them(tmp_path):
    report = check_pom(tmp_path, POM.replace("nd4j-cuda-10.2-platform", "nd4j-native"))
    assert report.json["workloads"][0]["cuda"] == "10.2"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [("pom.xml", POM[:400], "pom.xml, line"), ("pom.xml", "<a>" * 100, "nested"), ("app.jar", "PK", "not a zip")],
)
def test_a_damaged_file_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    result = gpuvet(tmp_path / name)
    assert result.returncode == 2 and message in result.stderr


def test_a_parent_may_add_the_gpu_backend(tmp_path):
    pom = FOR_CPU.replace("<properties>", "<parent><version>1</version></parent><properties>")
    assert check_pom(tmp_path, pom).verdict == "unknown"


def test_what_older_versions_left_in_a_cache_is_no_conflict(tmp_path):
    for name in ("nd4j-cuda-9.2-1.0.0-beta4", "nd4j-cuda-10.2-1.0.0-beta7"):
        (tmp_path / f"cache/{name}-linux-x86_64.jar").mkdir(parents=True)
    report = check(tmp_path)
    assert report.json["workloads"][0]["cuda"] == "10.2" and "package-conflict" not in report.codes


def test_a_pom_of_more_than_5_mb_is_read_to_its_end(tmp_path):
    names = [*(f"library{number}" for number in range(25_000)), "nd4j-cuda-10.2"]
    properties = "".join(f"<{name}.version>1.0.0-beta7</{name}.version>" for name in names)
    start = "<dependency><groupId>org.example</groupId><artifactId>{}</artifactId>".format
    managed = "".join(f"{start(name)}<version>${{{name}.version}}</version></dependency>" for name in names)
    used = "".join(f"{start(name)}</dependency>" for name in names)
    pom = f"""<project><properties>{properties}</properties><dependencies>{used}</dependencies>
              <dependencyManagement><dependencies>{managed}</dependencies></dependencyManagement></project>"""
    assert len(pom) > 5 << 20
    (workload,) = check_pom(tmp_path, pom).json["workloads"]
    assert (workload["version"], workload["cuda"]) == ("1.0.0-beta7", "10.2")


def test_a_property_that_is_too_long_for_a_version_is_refused(tmp_path):
    (tmp_path / "pom.xml").write_text(POM.replace("1.0.0-beta7", "1" * 1001))
    result = gpuvet(tmp_path / "pom.xml")
    assert result.returncode == 2 and "version has more than 1,000 characters" in result.stderr
