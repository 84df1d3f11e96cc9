#pragma once

#include <deque>
#include <unordered_map>

#include "model/symptom.h"
#include "util/data_file.h"

namespace gpuvet {

/// A fix as a row gives it, with its placeholders.
struct FixRule {
  std::string when;
  std::string summary;
  std::string command;  ///< For a POSIX shell, unless it starts with a placeholder.
  std::string windows;  ///< The same for Windows.
  bool needs_root = false;
};

/// What a message means in some circumstances.
struct Meaning {
  std::string when;
  Symptom symptom;  ///< Without a cause if the message then means nothing.
  std::string framework;
  std::vector<FixRule> fixes;
  Strings advice;
  bool is_by_words = false;  ///< The words of the whole text choose its causes.
};

struct Message {
  Meaning usual;
  std::vector<Meaning> cases;  ///< The first that holds replaces `usual`.
};

/// The rows of data/explain/messages and advice.toml. A text needs a handful of them, so a row is read when it is asked
/// for.
class MessageTable {
 public:
  static const MessageTable& built_in();

  struct Entry {
    ParsedView row;
    std::string_view statuses;
    bool is_hint = false;
  };
  struct Wording {
    std::string_view pattern;
    const Entry* message;
  };
  [[nodiscard]] const std::vector<Wording>& wordings() const { return wordings_; }
  /// Throws Error if no message has that id.
  [[nodiscard]] const Entry& message(std::string_view id) const;
  /// The message that says what a status means, or null.
  [[nodiscard]] const Entry* message_of_status(const std::string& name) const;
  /// Throws Error on a mistake in its row.
  [[nodiscard]] static Message read(const Entry& entry);
  [[nodiscard]] std::vector<FixRule> advice(std::string_view id) const;
  /// The condition under which a cause is unlikely, or nothing.
  [[nodiscard]] std::string unlikely_if(Code cause) const;

 private:
  MessageTable();
  /// Returns its id.
  std::string_view add_message(const ParsedView& row);

  std::vector<DataFile> files_;
  Document advice_;
  std::deque<Entry> messages_;
  std::unordered_map<std::string_view, const Entry*> by_id_;
  std::vector<Wording> wordings_;
};

}  // namespace gpuvet
