#include "catalog/catalog.h"
#include "render/json_parts.h"
#include "util/data_file.h"
#include "web/views.h"

namespace gpuvet {
namespace {

std::string as_options(const Strings& values) {
  Page page;
  for (const std::string& value : values) page.element("option", value);
  return page.fragment();
}

// The example is answered as the site is built, so it shows what this release says.
void add_example(const CodeHelp& help, const Document& row, const Context& context, Page& page) {
  if (row["example_command"]) {
    page.element("h2", "Example").element("p", row["example"].text());
    page.command(row["example_command"].text(), Shell::posix);
    return;
  }
  for (const std::string& text : row["example"] ? row["example"].texts() : help.seen_as) {
    const Report report = explain({{}, false, text}, context);
    if (report.findings.empty() || report.findings.front().code != help.code) continue;
    page.element("h2", "Example")
        .element("p", "For this text:")
        .element("blockquote", trimmed(text), {{"class", "sample"}});
    page.element("p", "gpuvet answers:").open("div", {{"class", "answer"}});
    add_findings("h3", {report.findings.front()}, {}, report.shell(), page);
    page.close();
    return;
  }
}

std::string code_page(const CodeHelp& help, const Document& row, const Context& context) {
  Page page;
  page.open("h1").element("code", name_of(help.code)).text(": " + help.title).close();
  page.element("p", join(words(help.meaning), " "));
  if (!help.seen_as.empty()) {
    page.element("h2", "How it shows").open("ul");
    for (const std::string& message : help.seen_as) page.open("li").element("code", message).close();
    page.close();
  }
  page.element("h2", "What to do").open("p");
  bool is_code = true;
  for (const std::string& piece : split(join(words(help.remedy), " "), "`"))
    (is_code = !is_code) ? page.element("code", piece) : page.text(piece);
  page.close();
  add_example(help, row, context, page);
  return page.fragment();
}

}  // namespace

void add_links_to_codes(const std::vector<Finding>& findings, Page& page) {
  Strings codes;
  for (const Finding& finding : findings) {
    if (!finding.is_effect) add_once(codes, std::string(name_of(finding.code)));
  }
  if (codes.empty()) return;
  page.open("p", {{"class", "hint"}});
  for (const std::string& code : codes)
    page.text(&code == codes.data() ? "More about " : ", ").element("a", code, {{"href", "codes/" + code + ".html"}});
  page.close();
}

Document static_parts(const Context& context) {
  Strings gpus;
  for (const GpuModel& model : context.catalog->gpus) append(gpus, model.names);
  Strings drivers;
  for (const Toolkit& toolkit : context.catalog->toolkits) add_once(drivers, toolkit.driver.first(1).str());
  std::reverse(drivers.begin(), drivers.end());

  const Document examples = built_in_files("code_examples.toml").front().parse();
  Page index;
  index.open("dl", {{"class", "codes"}});
  const Document codes = array_of(load_code_help(), [&](const CodeHelp& help) {
    const std::string name(name_of(help.code));
    index.open("dt").element("a", name, {{"href", name + ".html"}}).close().element("dd", help.title);
    return Document::table()
        .set("name", name)
        .set("title", Page().text(name + ": " + help.title).fragment())
        .set("html", code_page(help, examples[name], context));
  });
  return Document::table()
      .set("gpus", as_options(gpus))
      .set("drivers", as_options(drivers))
      .set("index", index.close().fragment())
      .set("codes", codes);
}

}  // namespace gpuvet
