#pragma once

#include "commands/context.h"
#include "util/document.h"

namespace gpuvet {

/// The tools of data/mcp.toml. Each Document is in the form that the Model Context Protocol gives it.
class McpTools {
 public:
  explicit McpTools(Context context);

  [[nodiscard]] const std::string& instructions() const { return rows_["instructions"].text(); }
  [[nodiscard]] Strings names() const;
  [[nodiscard]] Document list() const;
  /// `name` is one of `names`. Arguments that cannot be used give a result with `isError`, which the assistant can read
  /// and correct.
  [[nodiscard]] Document call(const std::string& name, const Document& arguments) const;

 private:
  Context context_;
  Document rows_;
};

}  // namespace gpuvet
