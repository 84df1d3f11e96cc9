#pragma once

// What the page shows. Each view is a piece of HTML that the page's script only puts in place, so the script has no
// rule and never builds markup from the user's text. Each function throws Error on input that cannot be used.

#include "commands/commands.h"
#include "render/html.h"
#include "render/option_names.h"
#include "util/document.h"

namespace gpuvet {

/// A file that was dropped on the page, or pasted text, which has no name.
struct PageFile {
  std::string name;
  std::string bytes;
};

/// `explain` or `check`, whichever suits the files. It has `html`, `json`, `markdown` and `verdict`.
Document report_view(std::vector<PageFile> files, const CheckRequest& machine, Context context,
                     const OptionSpelling& spell);
/// It has `html`, `json` and `verdict`.
Document advice_view(const AdviseRequest& request, const Context& context, const OptionSpelling& spell);
/// What the site's static pages are made of: `gpus` and `drivers` as options, the `index` of the finding
/// codes, and their pages as `codes`.
Document static_parts(const Context& context);

// The parts of those views.

/// The name under which `check` would read the file, such as uv.lock. Empty if it is a log or a report.
std::string project_file_name(const PageFile& file, const Catalog& catalog);
/// The lines of `text` that the findings rest on, marked and with their neighbours. `path` is the file that it came
/// from.
void add_excerpt(std::string_view text, const std::string& path, const Report& report, Page& page);
/// For each framework that is asked for, which of its releases run on the machine.
void add_release_grids(const AdviseRequest& request, const Context& context, Page& page);
void add_links_to_codes(const std::vector<Finding>& findings, Page& page);

}  // namespace gpuvet
