#pragma once

#include <functional>

#include "privacy/spans.h"
#include "util/shells.h"

namespace gpuvet {

/// Who runs gpuvet, and where.
struct Owner {
  Strings users;
  Strings hosts;
  Strings homes;
  /// Whether a person has an account of that name here. It may be empty.
  std::function<bool(const std::string&)> is_account;
};

/// A home folder that a text names.
struct HomeFolder {
  std::size_t start = 0;  ///< Of the whole path.
  Span name;
};

/// Those in the usual places of Linux, clusters, macOS and Windows, and those beside the owner's. A name may have
/// several words, as in C:\Users\Alice Smith.
std::vector<HomeFolder> home_folders_in(std::string_view text, const Owner& owner = {});

/// Patterns for the names of users that tell of nobody and are part of the system's own paths, such as nvidia.
Strings common_names();

/// Hides the names of people in a report that is to be posted. Show it every text first: a name that is learnt from
/// /home/alice is also hidden in /scratch/alice.
class HomeMask {
 public:
  explicit HomeMask(Owner owner);

  void learn_from(std::string_view text);
  /// The owner's home becomes ~, and a name becomes USER, USER2 and so on.
  [[nodiscard]] std::string text(std::string_view text) const { return with_replacements(text, spans_in(text)); }
  /// The command refers to the owner's variables instead. Where none holds the name, it stops and asks for one.
  [[nodiscard]] std::string command(std::string_view command, Shell shell) const;

 private:
  [[nodiscard]] std::vector<Span> spans_in(std::string_view text) const;
  [[nodiscard]] std::string windows_command(std::string_view command, Shell shell) const;
  void learn(std::string_view name);

  Owner owner_;
  Strings common_names_;
  Strings names_;
};

}  // namespace gpuvet
