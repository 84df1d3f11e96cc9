"""Writes small Windows DLLs that the real loader accepts, and lays out Windows disks and Pythons around them."""

import struct

BASE = 0x1000


class Image:
    """The one section that holds code, tables and names."""

    def __init__(self):
        self.data = bytearray()

    def add(self, content):
        self.data += bytes(-len(self.data) % 8)
        address = BASE + len(self.data)
        self.data += content
        return address

    def text(self, text):
        return self.add(text.encode() + b"\0")

    def thunks(self, names):
        entries = [
            1 << 63 | each if isinstance(each, int) else self.add(b"\0\0" + each.encode() + b"\0") for each in names
        ]
        return [self.add(struct.pack(f"<{len(entries) + 1}Q", *entries, 0)) for _ in range(2)]

    def exports(self, name, exports):
        names = sorted(exports)
        returns = {
            each: b"\xb8" + struct.pack("<I", value) + b"\xc3\xcc"
            for each, value in exports.items()
            if isinstance(value, int)
        }
        code = {each: self.add(content) for each, content in returns.items()}
        header = self.add(bytes(40))
        functions = [code.get(each) or self.text(exports[each]) for each in names]
        texts = [self.text(each) for each in names]
        tables = [
            self.add(struct.pack(f"<{len(names)}{kind}", *values))
            for kind, values in (("I", functions), ("I", texts), ("H", range(len(names))))
        ]
        fields = struct.pack("<12x7I", self.text(name), 1, len(names), len(names), *tables)
        self.data[header - BASE : header - BASE + 40] = fields
        return header, BASE + len(self.data) - header

    def imports(self, imports):
        rows = [(*self.thunks(names), self.text(dll)) for dll, names in imports.items()]
        table = b"".join(struct.pack("<I8xII", lookup, name, bound) for lookup, bound, name in rows) + bytes(20)
        return self.add(table), len(table)

    def delayed(self, imports):
        rows = [(self.text(dll), self.add(bytes(8)), *self.thunks(names)) for dll, names in imports.items()]
        table = b"".join(struct.pack("<5I12x", 1, *row) for row in rows) + bytes(32)
        return self.add(table), len(table)

    def version(self, version, description):
        a, b, c, d = [*map(int, version.split(".")), 0, 0, 0][:4]
        info = bytes(6) + "VS_VERSION_INFO\0\0".encode("utf-16-le") + struct.pack("<II4H36x", 0xFEEF04BD, 0, b, a, d, c)
        info += f"FileDescription\0{description}\0".encode("utf-16-le")
        folders = b"".join(
            struct.pack("<14xHII", 1, name, at) for name, at in ((16, 1 << 31 | 24), (1, 1 << 31 | 48), (0, 72))
        )
        tree = folders + struct.pack("<II8x", self.add(info), len(info))
        return self.add(tree), len(tree)


def dll(path, imports=None, exports=None, **options):
    """`imports` and `delayed` map DLLs to names or ordinals. An export is the number that it returns, or a forward such
    as "other.function". The other options are `version`, `description`, `linker`, `gpu_code` and `is_32_bit`."""
    image = Image()
    image.add(b"\xcc" * 8)
    tables = [(0, 0)] * 16
    if exports:
        tables[0] = image.exports(path.name, exports)
    if imports:
        tables[1] = image.imports(imports)
    if "version" in options:
        tables[2] = image.version(options["version"], options.get("description", ""))
    if "delayed" in options:
        tables[13] = image.delayed(options["delayed"])
    sections = {b".text": bytes(image.data)} | ({b".nv_fatb": options["gpu_code"]} if "gpu_code" in options else {})
    headers, body, address = b"", b"", BASE
    for name, content in sections.items():
        padded = content + bytes(-len(content) % 512)
        headers += struct.pack("<8s4I12xI", name, len(content), address, len(padded), 512 + len(body), 0xE0000060)
        body += padded
        address += len(content) + -len(content) % 0x1000
    layout = struct.pack("<II6H4xII4xHH", 0x1000, 512, 6, 0, 0, 0, 6, 0, address, 512, 3, 0x140)
    linker = options.get("linker", (14, 29))
    if options.get("is_32_bit"):
        machine, optional = 0x14C, struct.pack("<HBB24xI", 0x10B, *linker, 0x10000000) + layout + bytes(20)
    else:
        machine, optional = 0x8664, struct.pack("<HBB20xQ", 0x20B, *linker, 0x180000000) + layout + bytes(36)
    optional += struct.pack("<I", 16) + b"".join(struct.pack("<II", *table) for table in tables)
    flags = 0x22 if path.suffix == ".exe" else 0x2022
    start = b"MZ".ljust(60, b"\0") + struct.pack("<I4sHH12xHH", 64, b"PE", machine, len(sections), len(optional), flags)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((start + optional + headers).ljust(512, b"\0") + body)
    return path


def toolkit_dll(path, version, **options):
    return dll(path, version="6.14.11", description=f"NVIDIA CUDA Library, Version {version} ", **options)


def cudnn_dlls(folder, version="9.1.0", cuda=12040):
    """The front library and the parts that it opens. Returns the front library."""
    major = version.split(".")[0]
    nine = ["graph", "ops", "cnn", "adv", "engines_precompiled", "engines_runtime_compiled", "heuristic"]
    eight = [f"{kind}_{use}" for use in ("infer", "train") for kind in ("ops", "cnn", "adv")]
    for number, part in enumerate(nine if major == "9" else eight):
        dll(
            folder / f"cudnn_{part}64_{major}.dll",
            exports={"cudnnGetCudartVersion" if number == 0 else "f": cuda},
            version=version,
        )
    return dll(folder / f"cudnn64_{major}.dll", exports={"cudnnCreate": 0}, version=version)


def windows_disk(folder, runtime="14.44"):
    """Drive C: as WSL mounts it, with that Visual C++ runtime or none."""
    drive = folder / "mnt/c"
    (drive / "Windows/System32").mkdir(parents=True)
    for name in ("msvcp140.dll", "vcruntime140.dll") if runtime else ():
        dll(drive / "Windows/System32" / name, exports={"_Mtx_lock": 0, "_Mtx_init_in_situ": 0}, version=runtime)
    return drive


def windows_python(prefix, version="311"):
    """Returns its site-packages."""
    dll(prefix / "python.exe", {f"python{version}.dll": ["Py_Main"], "api-ms-win-crt-heap-l1-1-0.dll": ["free"]})
    dll(prefix / f"python{version}.dll", {"KERNEL32.dll": ["Sleep"]}, {"Py_Main": 0})
    (prefix / "Lib/site-packages/pip").mkdir(parents=True)
    return prefix / "Lib/site-packages"


def add_wheel(site, name, version, files=(), requires=()):
    metadata = site / f"{name.replace('-', '_')}-{version}.dist-info"
    metadata.mkdir(parents=True)
    lines = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {each}" for each in requires)]
    (metadata / "METADATA").write_text("\r\n".join(lines) + "\r\n")
    (metadata / "WHEEL").write_text("Wheel-Version: 1.0\r\nTag: py3-none-win_amd64\r\n")
    (metadata / "RECORD").write_text("".join(f"{file.relative_to(site)},,{file.stat().st_size}\r\n" for file in files))


def add_onnxruntime(site, imports, module_imports=None, release="1.22.0", **options):
    """As much of onnxruntime-gpu as gpuvet reads. `imports` are those of its CUDA provider."""
    capi = site / "onnxruntime/capi"
    files = [
        dll(
            capi / "onnxruntime_pybind11_state.pyd", {"python311.dll": ["Py_Main"]} | (module_imports or {}), **options
        ),
        dll(capi / "onnxruntime_providers_shared.dll"),
        dll(capi / "onnxruntime_providers_cuda.dll", imports),
    ]
    (capi.parent / "__init__.py").write_text(f'__version__ = "{release}"\n')
    (capi / "build_and_package_info.py").write_text("cuda_version = '12.2'\n")
    add_wheel(site, "onnxruntime-gpu", release, files)


def add_windows_torch(site, release="2.6.0", cuda="12.4"):
    """As much of PyTorch as gpuvet reads. Without `cuda` it is the build that PyPI has."""
    lib = site / "torch/lib"
    files = [dll(lib / "c10.dll", exports={"old": 0})]
    if cuda:
        files.append(toolkit_dll(lib / "cudart64_12.dll", cuda, exports={"cudaMalloc": 0}))
        files.append(dll(lib / "torch_cuda.dll", {"cudart64_12.dll": ["cudaMalloc"]}, {"f": 0}))
    files.append(
        dll(lib.parent / "_C.cp311-win_amd64.pyd", {"c10.dll": ["old"]} | ({"torch_cuda.dll": ["f"]} if cuda else {}))
    )
    (lib.parent / "__init__.py").write_text('dlls = glob.glob(os.path.join(th_dll_path, "*.dll"))\n')
    tag = "cu" + cuda.replace(".", "") if cuda else "cpu"
    (lib.parent / "version.py").write_text(f"__version__ = '{release}+{tag}'\ncuda = {cuda!r}\n")
    add_wheel(site, "torch", release, files)


def add_toolkit(drive, release, first_refused_msvc=1950):
    """Returns its bin folder."""
    root = drive / f"Program Files/NVIDIA GPU Computing Toolkit/CUDA/v{release}"
    major, minor = map(int, release.split("."))
    toolkit_dll(root / f"bin/cudart64_{110 if major == 11 else major}.dll", release, exports={"cudaMalloc": 0})
    for name in ("cublas", "cublasLt"):
        toolkit_dll(root / f"bin/{name}64_{major}.dll", f"{release}.1", exports={"f": 0})
    dll(root / "bin/nvcc.exe")
    (root / "include/crt").mkdir(parents=True)
    (root / "include/cuda_runtime_api.h").write_text(f"#define CUDART_VERSION  {major * 1000 + minor * 10}\r\n")
    (root / "include/crt/host_config.h").write_text(f"#if _MSC_VER < 1910 || _MSC_VER >= {first_refused_msvc}\r\n")
    return root / "bin"
