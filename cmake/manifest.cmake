# Every library that gpuvet uses, in the order of linking. docs/building.md says how to add or update one.
#
#   SOURCE      The upstream source that a release builds, as a path below pool/main on a Debian mirror.
#   NOTICE      The files in that source which go into THIRD_PARTY_NOTICES.txt.
#   HEADER      What CMake looks for, with LIBRARY.
#   POSIX_ONLY  gpuvet.exe does without it. WINDOWS_ONLY is the reverse.
#   APT, CONDA  The packages of a developer's build. scripts/toolchain.sh reads these, so keep each on its own line.

# A day on which Debian had all of these sources.
set(sources_date 2026-10-30)

# The web page opens no archives, and does without these.
set(archive_libraries libzip libarchive squashfuse zstd xz bzip2 zlib)

# Parses the command line. Version 2.6 lays out --help differently, with a space at the end of its lines.
dependency(cli11
  VERSION 2.4.1
  LICENCE BSD-3-Clause
  NOTICE LICENSE
  SOURCE c/cli11/cli11_2.4.1+ds.orig.tar.xz
  SHA256 0b8fbf2398875f15f30a675c7f412123a2aaa38df2863e991de72004fd5f1292
  HEADER CLI/CLI.hpp
  APT libcli11-dev
  CONDA cli11
)

# Formats text.
dependency(fmt
  VERSION 11.1.1
  LICENCE MIT
  NOTICE LICENSE
  SOURCE f/fmtlib/fmtlib_11.1.1+ds1.orig.tar.xz
  SHA256 7d8550c9c5fdc4d03d50b55e0697176a19d3f34a3070580fb54e282da1aca555
  HEADER fmt/core.h
  APT libfmt-dev
  CONDA fmt
)

# Reads and writes JSON.
dependency(nlohmann_json
  VERSION 3.11.3
  LICENCE MIT
  NOTICE LICENSE.MIT
  SOURCE n/nlohmann-json3/nlohmann-json3_3.11.3.orig.tar.gz
  SHA256 0d8ef5af7f9794e3263480193c491549b2ba6cc74bb018906202ada498a79406
  HEADER nlohmann/json.hpp
  APT nlohmann-json3-dev
  CONDA nlohmann_json
)

# Reads TOML.
dependency(tomlplusplus
  VERSION 3.4.0
  LICENCE MIT
  NOTICE LICENSE
  SOURCE t/tomlplusplus/tomlplusplus_3.4.0+ds.orig.tar.xz
  SHA256 0ae736e13a49cc8a0aa7799705cf18bd93f5f56624613e6aa554b65fe2d72768
  HEADER toml++/toml.h
  APT libtomlplusplus-dev
  CONDA tomlplusplus
)

# Checks UTF-8 and converts UTF-16.
dependency(utfcpp
  VERSION 4.0.5
  LICENCE BSL-1.0
  NOTICE LICENSE
  SOURCE u/utfcpp/utfcpp_4.0.5.orig.tar.gz
  SHA256 ffc668a310e77607d393f3c18b32715f223da1eac4c4d6e0579a11df8e6b59cf
  HEADER utf8.h
  APT libutfcpp-dev
  CONDA utfcpp
)

# Matches regular expressions in linear time.
dependency(re2
  VERSION 20240702
  LICENCE BSD-3-Clause
  NOTICE LICENSE
  SOURCE r/re2/re2_20240702.orig.tar.gz
  SHA256 eb2df807c781601c14a260a507a5bb4509be1ee626024cb45acbd57cb9d4032b
  HEADER re2/re2.h
  LIBRARY re2
  APT libre2-dev
  CONDA re2
)

# For RE2, whose packages bring it where they need it.
dependency(abseil
  VERSION 20260526.0
  LICENCE Apache-2.0
  NOTICE LICENSE
  SOURCE a/abseil/abseil_20260526.0.orig.tar.gz
  SHA256 6e1aee535473414164bf83e4ebc40240dec71a4701f8a642d906e95bea1aea0c
)

# Reads Maven's XML.
dependency(expat
  VERSION 2.8.3
  LICENCE MIT
  NOTICE expat/COPYING
  SOURCE e/expat/expat_2.8.3.orig.tar.gz
  SHA256 533659a16e0184035a99fd8e783f1ad61a887a7bf8586a8681740b9d7ed42389
  HEADER expat.h
  LIBRARY expat
  APT libexpat1-dev
  CONDA expat
)

# Reads conda's YAML.
dependency(libyaml
  VERSION 0.2.5
  LICENCE MIT
  NOTICE License
  SOURCE liby/libyaml/libyaml_0.2.5.orig.tar.gz
  SHA256 fa240dbf262be053f3898006d502d514936c818e422afdcf33921c63bed9bf2e
  HEADER yaml.h
  LIBRARY yaml
  APT libyaml-dev
  CONDA yaml
)

# Reads and writes zip files.
dependency(libzip
  VERSION 1.11.3
  LICENCE BSD-3-Clause
  NOTICE LICENSE
  SOURCE libz/libzip/libzip_1.11.3.orig.tar.xz
  SHA256 9509d878ba788271c8b5abca9cfde1720f075335686237b7e9a9e7210fe67c1b
  HEADER zip.h
  LIBRARY zip
  APT libzip-dev
  CONDA libzip
)

# Reads tar files. The packaged builds of it also refer to Nettle or OpenSSL.
dependency(libarchive
  VERSION 3.8.9
  LICENCE BSD-2-Clause
  NOTICE COPYING
  SOURCE liba/libarchive/libarchive_3.8.9.orig.tar.xz
  SHA256 888c934f9d95648ecb9163dc8e23ab80a476ecb81a8f1154704a227b5b676dde
  HEADER archive.h
  LIBRARY archive
  APT libarchive-dev nettle-dev
  CONDA libarchive openssl
)

# Reads squashfs, and with it SIF files. Only its reader is used, which needs no FUSE. The packaged builds of it also
# refer to LZ4 and LZO; a release leaves both out, as LZO is under the GPL.
dependency(squashfuse
  POSIX_ONLY
  VERSION 0.5.2
  LICENCE BSD-2-Clause
  NOTICE LICENSE
  SOURCE s/squashfuse/squashfuse_0.5.2.orig.tar.xz
  SHA256 f5c405ff9ecd32d0dbefb10b2ab932542ac6f6c1ffd2a51a33b79aa7f01c2afd
  HEADER squashfuse/squashfuse.h
  LIBRARY squashfuse
  APT libsquashfuse-dev liblz4-dev liblzo2-dev
  CONDA squashfuse
)

# This and the next three decompress for libarchive. libzip, squashfuse and the reader of images also use some.
dependency(zstd
  VERSION 1.5.7
  LICENCE BSD-3-Clause
  NOTICE LICENSE
  SOURCE libz/libzstd/libzstd_1.5.7+dfsg.orig.tar.xz
  SHA256 0c092ef267edce57ba7f3f2645c861f72eaf5e76273c6c3632869423464b90a5
  HEADER zstd.h
  LIBRARY zstd
  APT libzstd-dev
  CONDA zstd
)

dependency(xz
  VERSION 5.8.4
  LICENCE 0BSD
  NOTICE COPYING.0BSD
  SOURCE x/xz-utils/xz-utils_5.8.4.orig.tar.xz
  SHA256 4ce24038fd4221e0d13bc1a2de7a4db56e90b92b3bf75321f6c14be73f65de4b
  HEADER lzma.h
  LIBRARY lzma
  APT liblzma-dev
  CONDA liblzma-devel
)

dependency(bzip2
  VERSION 1.0.8
  LICENCE bzip2-1.0.6
  NOTICE LICENSE
  SOURCE b/bzip2/bzip2_1.0.8.orig.tar.gz
  SHA256 ab5a03176ee106d3f0fa90e381da478ddae405918153cca248e682cd0c4a2269
  HEADER bzlib.h
  LIBRARY bz2
  APT libbz2-dev
  CONDA bzip2
)

dependency(zlib
  VERSION 1.3.2
  LICENCE Zlib
  NOTICE LICENSE
  SOURCE z/zlib/zlib_1.3.dfsg+really1.3.2.orig.tar.gz
  SHA256 7b6903eb019983987b7112eccf90f1703f1c6c0e0cede36564bf611d19ca579d
  HEADER zlib.h
  LIBRARY z
  APT zlib1g-dev
  CONDA zlib
)

# Computes SHA-256.
dependency(libmd
  VERSION 1.1.0
  LICENCE BSD-3-Clause
  NOTICE COPYING
  SOURCE libm/libmd/libmd_1.1.0.orig.tar.xz
  SHA256 1bd6aa42275313af3141c7cf2e5b964e8b1fd488025caf2f971f43b00776b332
  HEADER sha2.h
  LIBRARY md
  APT libmd-dev
  CONDA libmd
)

# The runtime that the compiler links into gpuvet.exe. Its conda package lacks these notices.
dependency(mingw_w64
  WINDOWS_ONLY
  VERSION 12.0.0
  LICENCE ZPL-2.1
  NOTICE COPYING.MinGW-w64-runtime/COPYING.MinGW-w64-runtime.txt mingw-w64-libraries/winpthreads/COPYING
  SOURCE m/mingw-w64/mingw-w64_12.0.0.orig.tar.bz2
  SHA256 cc41898aac4b6e8dd5cffd7331b9d9515b912df4420a3a612b5ea2955bbeed2f
)
