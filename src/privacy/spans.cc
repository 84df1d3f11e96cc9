#include "privacy/spans.h"

#include <algorithm>

namespace gpuvet {
namespace {

// The quote that is open at the end of `command`, or a space.
char open_quote_after(std::string_view command) {
  std::string open = " ";  // One for each level of $( ).
  for (std::size_t i = 0; i < command.size(); ++i) {
    const char c = command[i];
    if (open.back() == '\'') {
      if (c == '\'') open.back() = ' ';
    } else if (c == '\\') {
      ++i;
    } else if (command.substr(i).starts_with("$(")) {
      open += ' ';
    } else if (open.back() == '"') {
      if (c == '"') open.back() = ' ';
    } else if (c == '"' || c == '\'') {
      open.back() = c;
    } else if (c == ')' && open.size() > 1) {
      open.pop_back();
    }
  }
  return open.back();
}

}  // namespace

std::vector<Span> merged(std::vector<Span> spans) {
  std::stable_sort(spans.begin(), spans.end(), [](const Span& a, const Span& b) {
    return a.start != b.start ? a.start < b.start : a.size > b.size;
  });
  std::vector<Span> apart;
  for (Span& span : spans) {
    if (apart.empty() || span.start >= apart.back().end()) {
      apart.push_back(std::move(span));
    } else {
      apart.back().size = std::max(apart.back().end(), span.end()) - apart.back().start;
    }
  }
  return apart;
}

std::string with_replacements(std::string_view text, const std::vector<Span>& spans) {
  std::string result;
  std::size_t done = 0;
  for (const Span& span : spans) {
    result.append(text.substr(done, span.start - done)).append(span.replacement);
    done = span.end();
  }
  return result.append(text.substr(done));
}

std::string with_expansions(std::string_view command, const std::vector<Span>& spans) {
  std::vector<Span> quoted = spans;
  for (Span& span : quoted) {
    const char quote = open_quote_after(command.substr(0, span.start));
    const std::string outside = quote == ' ' ? "" : std::string(1, quote);
    span.replacement = outside + '"' + span.replacement + '"' + outside;
  }
  return with_replacements(command, quoted);
}

}  // namespace gpuvet
