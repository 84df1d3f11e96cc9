"""Whether a program and its libraries have code that the GPU can run."""

from harness import check
from rule_cases import rule
from samples import container
from situations import T4, cuda_program, cudnn, for_arm, gpu_code


def built_for(folder, *targets, **options):
    return cuda_program(folder, source=gpu_code(container(*targets, **options)))


@rule("no-kernel-image", "gpu-too-new", "error")
def test_native_code_for_an_earlier_generation_only(tmp_path, fault):
    return check(built_for(tmp_path, "sm_61" if fault else "sm_70"), *T4)


@rule("no-kernel-image", "gpu-too-old", "error")
def test_code_for_later_gpus_only(tmp_path, fault):
    return check(built_for(tmp_path, "sm_80" if fault else "sm_75", "compute_80"), *T4)


@rule("some-kernels-missing", "gpu-too-new", "warning")
def test_one_source_file_was_built_for_another_gpu(tmp_path, fault):
    code = gpu_code(container("sm_75"), container("sm_75"), container("sm_61" if fault else "sm_70"))
    return check(cuda_program(tmp_path, source=code), *T4)


@rule("ptx-only", "jit-only", "warning")
def test_only_the_ptx_fits(tmp_path, fault):
    return check(built_for(tmp_path, "sm_61" if fault else "sm_70", "compute_61"), *T4)


@rule("ptx-isa", "ptx-too-new", "error", otherwise="jit-only")
def test_ptx_from_a_toolkit_after_the_driver(tmp_path, fault):
    # Driver 550 offers CUDA 12.4, whose PTX has the ISA 8.4.
    app = built_for(tmp_path, "compute_61", isa="8.5" if fault else "8.4")
    return check(app, "--gpu", "t4", "--driver", "550.54.14")


@rule("jit-disabled", "jit-only", "error")
def test_only_the_ptx_fits_and_may_not_be_compiled(tmp_path, fault):
    app = built_for(tmp_path, "sm_61" if fault else "sm_70", "compute_61")
    return check(app, *T4, env={"CUDA_DISABLE_PTX_JIT": 1})


@rule("jit-forced", "jit-only", "warning")
def test_the_native_code_is_ignored(tmp_path, fault):
    return check(built_for(tmp_path, "sm_75", "compute_75"), *T4, env={"CUDA_FORCE_PTX_JIT": int(fault)})


@rule("tegra-needs-own-code", "gpu-too-new", "warning")
def test_a_jetson_with_code_for_its_generation_only(tmp_path, fault):
    return check(for_arm(built_for(tmp_path, "sm_86" if fault else "sm_87")), "--gpu", "jetson orin", "--driver", "540")


@rule("toolkit-dropped-gpu", "gpu-too-old", "error")
def test_volta_after_cuda_12(tmp_path, fault):
    return check(cuda_program(tmp_path, cuda="13.0" if fault else "12.9"), "--gpu", "v100", "--driver", "580.65.06")


@rule("library-support", "gpu-too-new", "warning")
def test_cudnn_7_after_turing(tmp_path, fault):
    app = cuda_program(tmp_path, cudnn(tmp_path / "lib", "7.6.5"), cuda="10.2")
    return check(app, "--gpu", "a100" if fault else "t4", "--driver", "580.65.06")
