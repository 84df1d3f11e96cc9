#pragma once

#include <functional>

#include "util/text.h"

namespace gpuvet {

/// A path that the user named for an output. It may replace only an empty file or an earlier output of the same kind;
/// a pipe or a device such as /dev/stdout is written to. A link stands for its target. Methods throw Error.
class OutputFile {
 public:
  struct Kind {
    const char* name;  ///< "a snapshot"
    std::function<bool(const std::string& path)> is_earlier_output;
  };

  /// Refuses at once, before any work is done, what may not be replaced. Neither may any of `inputs`.
  OutputFile(const std::string& path, Kind kind, Strings inputs = {});

  [[nodiscard]] bool is_stream() const { return is_stream_; }
  [[nodiscard]] const std::string& path() const { return path_; }

  void write(const std::string& text) const;

  // Only `bundle` uses these two, so Windows lacks them.
  [[nodiscard]] bool is_standard_output() const;
  /// Takes the contents of `file`, which lies beside the output unless that is a stream.
  void take(const std::string& file) const;

 private:
  /// Returns the permissions of the file that is there, if one is.
  [[nodiscard]] std::optional<unsigned> require_replaceable() const;
  void append(const std::string& text) const;

  std::string name_;
  std::string path_;
  Kind kind_;
  Strings inputs_;
  bool is_stream_ = false;
};

}  // namespace gpuvet
