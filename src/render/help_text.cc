#include "render/render.h"
#include "render/terminal.h"
#include "util/format.h"

namespace gpuvet {

std::string as_text(const std::vector<CodeHelp>& pages, bool colour) {
  Terminal out(colour);
  out.put("A report names each finding by one of these codes. `gpuvet help CODE` explains it:", Ink::bold).end_line();
  std::vector<Strings> rows;
  for (const CodeHelp& page : pages) rows.push_back({std::string(name_of(page.code)), page.title});
  out.table(rows);
  return out.str();
}

std::string as_text(const CodeHelp& page, bool colour) {
  Terminal out(colour);
  out.put(formatted("{}: {}", name_of(page.code), page.title), Ink::bold).end_line().end_line();
  out.paragraph(page.meaning);
  if (!page.seen_as.empty()) out.end_line().put("How it shows", Ink::bold).end_line();
  for (const std::string& message : page.seen_as) out.put("  ").put(message).end_line();
  out.end_line().put("What to do", Ink::bold).end_line();
  out.paragraph(page.remedy, "  ");
  return out.str();
}

}  // namespace gpuvet
