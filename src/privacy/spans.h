#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuvet {

/// A part of a text, and what is to stand in its place.
struct Span {
  std::size_t start = 0;
  std::size_t size = 0;
  std::string replacement;

  [[nodiscard]] std::size_t end() const { return start + size; }
};

/// In order. One that overlaps an earlier one is joined to it.
std::vector<Span> merged(std::vector<Span> spans);

/// These take merged spans. In a shell command, each replacement is an expansion such as $HOME, and is quoted as its
/// place demands.
std::string with_replacements(std::string_view text, const std::vector<Span>& spans);
std::string with_expansions(std::string_view command, const std::vector<Span>& spans);

}  // namespace gpuvet
