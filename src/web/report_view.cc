#include "commands/project_target.h"
#include "files/input_kind.h"
#include "files/memory_tree.h"
#include "render/render.h"
#include "util/encoding.h"
#include "util/error.h"
#include "util/path.h"
#include "util/pattern.h"
#include "web/views.h"

namespace gpuvet {
namespace {

// The program tells a project's files by their names. Pasted text has none, and a log may well end in .txt.
std::string name_to_judge_by(const PageFile& file) {
  static const std::vector<std::pair<Pattern, const char*>> starts = {
      {Pattern(R"(\A(?:\s*(?:#|ARG ).*\n)*\s*FROM +\S)"), "Dockerfile"},
      {Pattern(R"(\A(?:\s*#.*\n)*\s*version = \d+\s+(?:revision|requires-python) = )"), "uv.lock"},
      {Pattern(R"(\A(?:\s*#.*\n)*\s*\[\[package\]\]\s+name = )"), "poetry.lock"},
      {Pattern(R"(\A(?:\s*#.*\n)*\s*lock-version = )"), "pylock.toml"},
      {Pattern(R"(\Aversion: \d+\s+(?:environments|platforms):)"), "pixi.lock"}};
  const std::string lower = lowered(file.name);
  const bool may_be_log = lower.ends_with(".txt") && !matches_any({"*requirements*", "*constraints*"}, lower);
  if (is_named_like_a_project_file(file.name) && !may_be_log) return file.name;
  const std::string start = file.bytes.substr(0, 4096);
  for (const auto& [pattern, name] : starts) {
    if (pattern.occurs_in(start)) return name;
  }
  return "";
}

bool is_snapshot_file(const PageFile& file, Context context) {
  MemoryTree files;
  // A list of packages or a log may end in .json too, so only the contents count.
  files.add_file("/start", file.bytes.substr(0, 4096));
  context.files = &files;
  const bool is_json = trimmed(decoded(file.bytes.substr(0, 64))).starts_with('{');
  return is_json && names_snapshot("/start", context);
}

// Unlike the program, the page cannot see which libraries the machine has, and so must not call any of them missing.
Report judge_dropped_project(const CheckRequest& request, const Context& context) {
  Session session(request, context);
  const std::optional<Project> project = open_project(session);
  if (!project) throw Error("this is not a lock file, a list of requirements or a Dockerfile");
  if (request.gpus.empty() || request.driver.empty())
    throw Error(formatted("to judge {}, fill in the GPU and the driver that will run it", name_of(project->path())));
  session.read_machine(false);
  const Machine& machine = session.scenario().machine;
  Selection selection = {platform_for(request.platform, machine, {}, session.catalog())};
  if (!project->settings().python.empty()) selection.python = python_named(project->settings().python);
  const auto has_library = [](const std::string& /*soname*/) -> std::optional<bool> { return std::nullopt; };
  return project->judge(selection, {machine, selection.platform, "that machine", has_library}, {});
}

Document view_of(const Report& report, std::string_view text, const std::string& path) {
  Page page;
  add_verdict("h2", report.verdict, report.headline, page);
  page.open("div", {{"class", "columns"}}).open("div");
  add_stack(report.table, report.findings, page);
  std::vector<Strings> rest = stack_rows(report);
  rest.erase(rest.begin(), rest.begin() + std::ssize(report.table));
  page.table(rest);
  add_excerpt(text, path, report, page);
  page.close().open("div");
  add_findings("h3", report.findings, report.not_checked, report.shell(), page);
  add_links_to_codes(report.findings, page);
  page.close().close();
  return Document::table()
      .set("verdict", name_of(report.verdict))
      .set("html", page.fragment())
      .set("json", as_json(report))
      .set("markdown", as_markdown(report, {}));
}

}  // namespace

Document report_view(std::vector<PageFile> files, const CheckRequest& machine, Context context) {
  if (files.empty()) throw Error("there is nothing to read");
  if (any(files, [](const PageFile& file) {
        return contains(std::array{InputKind::elf, InputKind::zip, InputKind::tar, InputKind::compressed},
                        kind_of_input(file.bytes));
      }))
    throw Error("this page reads only text. For a library, an archive or an image, use the program gpuvet");
  MemoryTree tree;
  context.files = &tree;
  CheckRequest request = machine;
  const PageFile& first = files.front();
  if (files.size() == 1 && is_snapshot_file(first, context)) {
    request.target = "/snapshot.json";
    tree.add_file(request.target, first.bytes);
    return view_of(check(request, context), "", "");
  }
  if (files.size() == 1 && name_to_judge_by(first).empty()) {
    const Report report = explain({request, false, first.bytes}, context);
    return Decoder(first.bytes).is_wide() ? view_of(report, decoded(first.bytes), "")
                                          : view_of(report, first.bytes, "");
  }
  // Several files are a project: a Dockerfile may install from the requirements beside it.
  for (const PageFile& file : files)
    tree.add_file("/" + (files.size() == 1 ? name_to_judge_by(file) : file.name), file.bytes);
  FileSystem project_files(tree);
  const Strings known = project_files_in(project_files, "/");
  const std::string* dockerfile = find_first(known, is_named_like_a_dockerfile);
  if (files.size() > 1 && known.empty()) throw Error("drop one log or snapshot at a time, or the files of one project");
  request.target = files.size() == 1       ? "/" + name_to_judge_by(first)
                   : dockerfile != nullptr ? *dockerfile
                                           : known.front();
  const Report report = judge_dropped_project(request, context);
  const File judged = project_files.open(request.target);
  return view_of(report, decoded(judged.read(0, judged.size())), request.target);
}

}  // namespace gpuvet
