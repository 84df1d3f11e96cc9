#pragma once

#include "commands/context.h"

namespace gpuvet {

/// Serves the Model Context Protocol, with one JSON-RPC message to a line, until `next_piece` gives an empty piece.
/// `context` needs its catalog. Only what `next_piece` or `send` throws ends it early.
void serve_mcp(const std::function<std::string()>& next_piece, const std::function<void(const std::string&)>& send,
               const Context& context);

}  // namespace gpuvet
