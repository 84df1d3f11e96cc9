#include "mcp/server.h"

#include "mcp/tools.h"
#include "render/terminal.h"
#include "util/error.h"

namespace gpuvet {
namespace {

// As JSON-RPC numbers them.
enum class RpcError { parse = -32700, invalid_request = -32600, no_such_method = -32601, invalid_params = -32602 };

Document rpc_reply(const Document& id, const char* kind, Document content) {
  return Document::table().set("jsonrpc", "2.0").set("id", id).set(kind, std::move(content));
}

Document rpc_failure(const Document& id, RpcError code, std::string_view message) {
  return rpc_reply(
      id, "error",
      Document::table().set("code", Document::number(static_cast<int>(code))).set("message", printable(message)));
}

// A client of a later revision asks for `server/discover` first, and falls back to this when that is refused.
Document handshake(const Document& parameters, const McpTools& tools) {
  const Strings revisions = {"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"};
  const std::string& wanted = parameters["protocolVersion"].text();
  return Document::table()
      .set("protocolVersion", contains(revisions, wanted) ? wanted : revisions.back())
      .set("capabilities", Document::table().set("tools", Document::table()))
      .set("serverInfo", Document::table().set("name", "gpuvet").set("version", GPUVET_VERSION))
      .set("instructions", tools.instructions());
}

// Null where the protocol wants no reply.
Document reply_to_message(const Document& message, const McpTools& tools) {
  using Kind = Document::Kind;
  const bool has_id = message["id"].kind() == Kind::number || message["id"].kind() == Kind::string;
  const Document id = has_id ? message["id"] : Document();
  const std::string& method = message["method"].text();
  if (method.empty() && (message["result"] || message["error"])) return Document();
  if (message["jsonrpc"].text() != "2.0" || method.empty() || (!has_id && contains(message.keys(), "id")))
    return rpc_failure(id, RpcError::invalid_request, "this is not a request of JSON-RPC 2.0");
  if (!has_id) return Document();

  const Document& parameters = message["params"];
  if (method == "initialize") return rpc_reply(id, "result", handshake(parameters, tools));
  if (method == "ping") return rpc_reply(id, "result", Document::table());
  if (method == "tools/list") return rpc_reply(id, "result", Document::table().set("tools", tools.list()));
  if (method != "tools/call") return rpc_failure(id, RpcError::no_such_method, "there is no method " + method);
  const std::string& name = parameters["name"].text();
  if (!contains(tools.names(), name))
    return rpc_failure(id, RpcError::invalid_params, "the tools are " + listed(tools.names()));
  return rpc_reply(id, "result", tools.call(name, parameters["arguments"]));
}

Document reply_to_line(std::string_view line, const McpTools& tools) {
  if (trimmed(line).empty()) return Document();
  Document message;
  try {
    message = parse_json(line, "the message");
  } catch (const Error& error) {
    return rpc_failure(Document(), RpcError::parse, error.what());
  }
  if (message.kind() != Document::Kind::array || message.items().empty()) return reply_to_message(message, tools);
  // The revision 2025-03-26 has batches.
  Document replies = Document::array();
  for (const Document& each : message.items()) {
    if (Document reply = reply_to_message(each, tools)) replies.add(std::move(reply));
  }
  return replies.items().empty() ? Document() : replies;
}

}  // namespace

void serve_mcp(const std::function<std::string()>& next_piece, const std::function<void(const std::string&)>& send,
               const Context& context) {
  constexpr std::size_t longest_message = 16U << 20U;
  const McpTools tools(context);
  std::string line;
  const auto end_line = [&] {
    const Document reply = line.size() <= longest_message
                               ? reply_to_line(line, tools)
                               : rpc_failure(Document(), RpcError::invalid_request,
                                             "the message is larger than 16 MiB. Give a long log to explain as `file`");
    std::string().swap(line);
    if (reply) send(to_json(reply, false));
  };
  for (std::string piece = next_piece(); !piece.empty(); piece = next_piece()) {
    for (std::string_view rest = piece; !rest.empty();) {
      const std::size_t end = rest.find('\n');
      if (line.size() <= longest_message) line += rest.substr(0, end);
      if (end == std::string_view::npos) break;
      rest.remove_prefix(end + 1);
      end_line();
    }
  }
  end_line();
}

}  // namespace gpuvet
