#pragma once

#include "catalog/code_help.h"
#include "model/advice.h"
#include "model/audit.h"
#include "model/comparison.h"
#include "model/fit.h"
#include "model/inspection.h"
#include "model/matrix.h"
#include "model/plan.h"
#include "model/search_trace.h"
#include "privacy/home_folders.h"

namespace gpuvet {

std::string as_text(const Report& report, bool colour);
std::string as_text(const std::vector<Inspection>& files, bool colour);
std::string as_text(const std::vector<SearchTrace>& traces, bool colour);

std::string as_text(const Plan& plan, bool colour);
std::string as_text(const Undone& undone, bool colour);
std::string as_text(const Audit& audit, bool colour);
std::string as_text(const Advice& advice, bool colour);
std::string as_text(const Fit& fit, bool colour);

std::string as_text(const Matrix& matrix, bool colour);
std::string as_text(const Comparison& comparison, bool colour);

std::string as_text(const std::vector<CodeHelp>& pages, bool colour);
std::string as_text(const CodeHelp& page, bool colour);
std::string as_csv(const Matrix& matrix);
std::string as_html(const Matrix& matrix);
/// These two are meant to be posted, and so hide home folders.
std::string as_markdown(Report report, const Owner& owner);
std::string as_html(Report report, const Owner& owner);
/// The table at the top of a report: layer, value and detail.
std::vector<Strings> stack_rows(const Report& report);

/// Its summary, and what it needs and was checked against.
std::string summary_of(const Fix& fix, Shell shell);

/// These follow docs/schema.json.
std::string as_json(const Report& report);
std::string as_json(const Matrix& matrix);
std::string as_json(const Comparison& comparison);
std::string as_json(const Plan& plan);
std::string as_json(const Undone& undone);
std::string as_json(const Audit& audit);
std::string as_json(const Advice& advice);
std::string as_json(const Fit& fit);
std::string as_json(const std::vector<Inspection>& files);
std::string as_json(const std::vector<SearchTrace>& traces);

}  // namespace gpuvet
