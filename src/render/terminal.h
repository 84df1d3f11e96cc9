#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace gpuvet {

enum class Ink { plain, bold, dim, red, yellow, green, blue };

/// Builds terminal output. All text passes through `put`, so no file name or quoted line can steer the terminal.
class Terminal {
 public:
  explicit Terminal(bool colour) : colour_(colour) {}

  Terminal& put(std::string_view text, Ink ink = Ink::plain);
  Terminal& end_line();
  /// Indented rows in aligned columns. The first column is dim, as is the third.
  void table(const std::vector<Strings>& rows);
  /// Text broken at spaces to fit 100 columns.
  void paragraph(std::string_view text, std::string_view indent = "");

  [[nodiscard]] const std::string& str() const { return output_; }

 private:
  bool colour_;
  std::string output_;
};

/// How many columns it takes.
std::size_t width_of(std::string_view text);
/// Control characters as visible escapes.
std::string harmless(std::string_view text);

}  // namespace gpuvet
