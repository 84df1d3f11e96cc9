#pragma once

#include <set>

#include "snapshot/snapshot.h"

namespace gpuvet {

/// The files, by index, that could answer a request for each name.
using FilesByName = std::map<std::string, std::vector<std::size_t>, std::less<>>;

/// Fills in the symbols of `files`, whose tables are `symbols`. A framework imports tens of thousands, so those that
/// every candidate library defines are left out, and of those that the same files define one stands for all.
/// Those named in `kept` always stay.
void record_symbols(std::vector<RecordedFile>& files, const std::vector<const Symbols*>& symbols,
                    const FilesByName& answering, const std::set<std::string, std::less<>>& kept);

}  // namespace gpuvet
