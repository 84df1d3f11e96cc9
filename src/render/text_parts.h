#pragma once

#include "model/catalog_age.h"
#include "model/finding.h"
#include "render/terminal.h"

// The pieces that the text of several commands is made of.
namespace gpuvet {

Ink ink_of(Verdict verdict);
/// Its summary, and how sure it is.
std::string heading_of(const Finding& finding);
std::string line_of(const NotChecked& item);
/// "2026-12-29 (3 days old)"
std::string text_of(const CatalogAge& age);

void print_verdict(Verdict verdict, const std::string& headline, Terminal& out);
/// The command and the administrator's message, below a line that has the summary.
void print_commands(const Fix& fix, Shell shell, Terminal& out);
/// Unless `is_verbose`, effects are left out, and what only an optional feature meets gets one line.
void print_findings(const std::vector<Finding>& findings, Shell shell, Terminal& out, bool is_verbose = false);
void print_not_checked(const std::vector<NotChecked>& not_checked, Terminal& out);

}  // namespace gpuvet
