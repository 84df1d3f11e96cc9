"""Files for the other processor, and Jetson's own CUDA."""

from harness import check
from rule_cases import rule
from samples import container
from situations import cuda_program, for_arm, gpu_code, released

ORIN = ("--gpu", "jetson orin", "--driver")


@rule("other-processor", "abi-mismatch", "error")
def test_an_x86_program_for_a_gpu_that_comes_with_arm(tmp_path, fault):
    program = cuda_program(tmp_path)
    return check(program if fault else for_arm(program), "--gpu", "gh200", "--driver", "580")


@rule("server-library-on-jetson", "gpu-too-new", "error")
def test_a_cublas_without_code_for_the_jetson(tmp_path, fault):
    code = gpu_code(container("sm_80", "sm_86", "sm_90") if fault else container("sm_87"))
    cublas = released(tmp_path / "lib/libcublas.so.12", "12.6.4", code)
    return check(for_arm(cuda_program(tmp_path, cublas)), *ORIN, "r36.4")


@rule("driver-floor", "driver-too-old", "error")
def test_cuda_13_on_a_jetson(tmp_path, fault):
    return check(for_arm(cuda_program(tmp_path, cuda="13.0")), *ORIN, "r36.4" if fault else "r39.2")
