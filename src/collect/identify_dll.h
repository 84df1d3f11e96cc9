#pragma once

#include "binary/pe_symbols.h"
#include "catalog/catalog.h"

namespace gpuvet {

/// Adds to what a DLL's name says the version and what else its bytes say. Throws Error on a damaged file.
Identity identify_dll(Identity identity, const PeFile& file, const PeSymbols& symbols, const Catalog& catalog);

}  // namespace gpuvet
