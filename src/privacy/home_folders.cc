#include "privacy/home_folders.h"

#include <cctype>

#include "privacy/secrets.h"
#include "util/data_file.h"
#include "util/format.h"
#include "util/path.h"
#include "util/pattern.h"

namespace gpuvet {
namespace {

// A path may be followed by prose, so further words belong to the name only if a slash follows them, if they start
// with capitals, or if one word ends the entry.
std::size_t name_size_at(std::string_view text) {
  static const std::string word = R"([^/\\:;,'"`<>|)\]\s]+)";
  static const std::string next = "(?:,? |')";
  static const Pattern name(formatted(R"(^(?:({0}(?:{1}{0}){{1,3}})[/\\]|({0}(?:{1}[A-Z\x80-\xff]{0}){{1,3}})|)"
                                      R"(({0}{1}{0})(?:$|[:;"'])|({0})))",
                                      word, next));
  constexpr std::size_t longest_name = 256;
  const std::vector<std::string_view> found = name.groups_in(text.substr(0, longest_name));
  return found.empty() ? 0 : found.front().find_last_not_of('.') + 1;
}

bool is_word_at(std::string_view text, std::size_t at) {
  return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || (text[at] & 0x80) != 0);
}

bool is_one_of(std::string_view text, std::size_t at, std::string_view characters) {
  return at < text.size() && mentions(characters, text.substr(at, 1));
}

// Whether `at` lies in a path that is not in a URL or an installed package. If so, it is moved to that path's start.
bool starts_a_path(std::string_view text, std::size_t& at) {
  const std::size_t word = text.find_last_of(" \t\n'\"(=", at) + 1;
  if (mentions(text.substr(word, at - word), "://") && !text.substr(word).starts_with("file:")) return false;
  const std::size_t entry = std::max(word, text.find_last_of(":;,", at) + 1);
  const bool is_in_package = mentions(text.substr(entry, at - entry), "-packages");
  at = std::min(text.find_first_of("/\\", entry), at);
  return !is_in_package;
}

// Users are called ubuntu or test too, so a name counts only in a prompt, or in a path outside packages: as a folder,
// or as the end of one such as /tmp/torchinductor_alice.
bool names_a_person(std::string_view text, std::size_t at, std::size_t size) {
  if (is_one_of(text, at + size, "@")) return !is_word_at(text, at - 1);
  std::size_t start = at;
  return is_one_of(text, at - 1, "/\\_-") && starts_a_path(text, start) && start < at;
}

template <class Visit>
void each_place_of(std::string_view text, std::string_view part, Visit visit) {
  for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) visit(at);
}

}  // namespace

std::vector<HomeFolder> home_folders_in(std::string_view text, const Owner& owner) {
  // /home/NAME, /home/n/NAME, /home1/01234/NAME, /home/users/NAME, C:\\Users\\NAME, /u/NAME, AFS's /user/n/NAME, ~NAME
  static const Pattern usual(
      R"(((?:[/\\](?:home[s\d]*|(?i:users)|Documents and Settings))+[/\\]+(?:(?:\d+|\w)/)?|/user/\w/)|)"
      R"((?:^|[\s'"=:])(?:(/u/)|(~)[A-Za-z][\w.-]*/))");
  // A group or a domain may stand first: /home/lab/a/alice, /home/CORP/alice.
  static const Pattern group(R"(^([^/]+/\w/|[A-Z][A-Z.]+/)\w)");
  std::vector<HomeFolder> homes;
  const auto add_one = [&](std::size_t start, std::size_t name) {
    const std::size_t size = name_size_at(text.substr(name));
    if (size > 0 && starts_a_path(text, start)) homes.push_back({start, {name, size}});
  };
  const auto add = [&](std::size_t start, std::size_t name) {
    add_one(start, name);
    for (const std::string_view above : group.groups_in(text.substr(name))) {
      const bool is_shelf = mentions(above.substr(0, above.size() - 1), "/");
      if (is_shelf ? above[above.size() - 2] == text[name + above.size()] : !above.starts_with("USER"))
        add_one(start, name + above.size());
    }
  };
  for (const std::string_view parent : usual.groups_in(text)) {
    const auto start = static_cast<std::size_t>(parent.data() - text.data());
    add(start, start + parent.size());
  }
  for (const std::string& home : owner.homes) {
    const std::string parent = folder_of(home) + "/";
    if (words(parent, "/").empty() || !contains(owner.users, name_of(home))) continue;
    each_place_of(text, parent, [&](std::size_t at) {
      if (!is_word_at(text, at - 1)) add(at, at + parent.size());
    });
  }
  return homes;
}

Strings common_names() { return built_in_files("snapshot.toml").front().parse()["common_names"].texts(); }

HomeMask::HomeMask(Owner owner) : owner_(std::move(owner)), common_names_(common_names()) {
  // These tell of nobody.
  std::erase_if(owner_.homes, [](const std::string& home) { return home == "/" || home == "/root"; });
  for (const std::string& user : owner_.users) learn(user);
}

void HomeMask::learn(std::string_view name) {
  static const Pattern nobody(R"(^(?:|root|USER\d*|\$.*|%.*%|\.\.\.)$)");
  if (!nobody.occurs_in(name)) add_once(names_, std::string(name));
}

void HomeMask::learn_from(std::string_view text) {
  static const Pattern prompt(R"(([\w.-]+)@[\w.-]+(?::[~/]\S*| [^\s\]]+\])[$#] )");
  const std::string plain = replaced(text, "'\\''", "'");
  for (const HomeFolder& home : home_folders_in(plain, owner_)) learn(plain.substr(home.name.start, home.name.size));
  for (const std::string_view name : prompt.groups_in(text)) learn(name);
}

std::vector<Span> HomeMask::spans_in(std::string_view text) const {
  std::vector<Span> spans;
  const auto spellings = [](const std::string& plain) { return Strings{plain, replaced(plain, "'", "'\\''")}; };
  for (const std::string& home : owner_.homes) {
    for (const std::string& spelling : spellings(home)) {
      each_place_of(text, spelling, [&](std::size_t at) {
        const std::size_t end = at + spelling.size();
        const bool goes_on = is_word_at(text, end) || (is_one_of(text, end, "._-") && is_word_at(text, end + 1));
        if (!is_word_at(text, at - 1) && !goes_on) spans.push_back({at, spelling.size(), "~"});
      });
    }
  }
  const std::vector<HomeFolder> homes = home_folders_in(text, owner_);
  for (std::size_t i = 0; i < names_.size(); ++i) {
    const bool is_common = matches_any(common_names_, names_[i]);
    for (const std::string& name : spellings(names_[i])) {
      each_place_of(text, name, [&](std::size_t at) {
        const bool is_home = any(homes, [&](const HomeFolder& home) { return home.name.start == at; });
        if ((is_home || (!is_common && names_a_person(text, at, name.size()))) && !is_word_at(text, at + name.size()))
          spans.push_back({at, name.size(), i == 0 ? "USER" : formatted("USER{}", i + 1)});
      });
    }
  }
  return merged(std::move(spans));
}

std::string HomeMask::windows_command(std::string_view command, Shell shell) const {
  std::vector<Span> spans = spans_in(command);
  for (Span& span : spans) {
    const bool is_owner = contains(owner_.users, command.substr(span.start, span.size));
    span.replacement = variable_in(shell, span.replacement == "~" ? "USERPROFILE"
                                          : is_owner              ? "USERNAME"
                                                                  : "NAME_OF_" + span.replacement);
  }
  return with_replacements(command, spans);
}

std::string HomeMask::command(std::string_view command, Shell shell) const {
  if (shell != Shell::posix) return windows_command(command, shell);
  std::vector<Span> spans = spans_in(command);
  for (Span& span : spans) {
    // A variable that holds the whole environment reads better than a piece of one that holds the name.
    std::size_t start = span.start;
    starts_a_path(command, start);
    const std::string value = replaced(command.substr(span.start, span.size), "'\\''", "'");
    const std::optional<Span> whole =
        variable_expansion_for(command.substr(start, span.end() - start), command.substr(start));
    if (whole && !whole->replacement.starts_with("$(")) {
      span = {start, whole->size, whole->replacement};
    } else if (const std::optional<Span> part = variable_expansion_for(value, value)) {
      span.replacement = part->replacement;
    } else if (contains(owner_.users, value)) {
      span.replacement = "$(id -un)";
    } else {
      span.replacement = span.replacement == "~" ? "$HOME" : formatted("${{NAME_OF_{}:?}}", span.replacement);
    }
  }
  return with_expansions(command, merged(std::move(spans)));
}

}  // namespace gpuvet
