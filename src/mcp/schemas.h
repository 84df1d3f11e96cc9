#pragma once

#include "util/document.h"

// The little of JSON Schema that data/mcp.toml uses.
namespace gpuvet {

Document only_keys(const Document& table, const Strings& keys);

/// The schema of an object that may have the properties `names`, whose own schemas are in `properties`, and no others.
Document object_schema(const Document& properties, const Strings& names, const Strings& required);

/// Throws Error unless `arguments` suit such a schema. A null counts as absent, since assistants often send one for
/// that. The commands themselves refuse a text that is outside its `enum`.
void require_arguments(const Document& arguments, const Document& schema);

}  // namespace gpuvet
